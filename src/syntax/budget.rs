//! Bounds the work of evaluating expressions that refer to each other.
//!
//! A few lines can describe a value of any size, or a circle. Past a bound, a value is unknown.

use std::cell::Cell;

use super::value::Value;
use crate::value::limits::{NESTING, VALUE_BYTES};

/// How many arguments and local values may be evaluated.
const MOST_STEPS: usize = 20_000;
/// How long a chain of references may be.
const MOST_DEPTH: usize = NESTING / 4;
/// The size of all the values together, since one list may repeat a large value many times.
const MOST_BYTES: usize = 32 * VALUE_BYTES;

pub const TOO_LARGE: &str = "a value that is too large";

#[derive(Default)]
pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
    bytes: Cell<usize>,
}

impl Budget {
    /// Evaluates one argument or local value, which may lead to others.
    pub fn step(&self, evaluate: impl FnOnce() -> Value) -> Value {
        let steps = self.steps.get();
        let depth = self.depth.get();
        self.steps.set(steps + 1);
        if steps > MOST_STEPS || depth > MOST_DEPTH {
            return Value::Unknown("references that go round in a circle or too deep".into());
        }

        self.depth.set(depth + 1);
        let value = self.measure(evaluate);
        self.depth.set(depth);
        value
    }

    /// Makes one value, such as the result of a function or the copy that a reference gives.
    pub fn measure(&self, make: impl FnOnce() -> Value) -> Value {
        if self.bytes.get() > MOST_BYTES {
            return Value::Unknown(TOO_LARGE.into());
        }

        let value = make();
        let size = value.size();
        self.bytes.set(self.bytes.get() + size);
        if size > VALUE_BYTES {
            return Value::Unknown(TOO_LARGE.into());
        }
        value
    }
}
