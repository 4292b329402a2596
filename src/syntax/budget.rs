//! Bounds the work of evaluating expressions that refer to each other.
//!
//! A few lines can describe a value of any size, or a circle. Past a bound, a value is unknown.

use std::cell::Cell;

use super::value::{Reason, Value};
use crate::value::limits::{LOOP_ROUNDS, NESTING, VALUE_BYTES};

/// How many arguments and local values may be evaluated.
const MOST_STEPS: usize = 20_000;

/// How long a chain of references may be.
const MOST_DEPTH: usize = NESTING / 4;

/// The size of all the values together, since one list may repeat a large value many times.
const MOST_BYTES: usize = 32 * VALUE_BYTES;

/// How many whole budgets [`Budget::renew`] hands out.
const MOST_RENEWALS: f64 = 32.0;

#[derive(Default)]
pub struct Budget {
    steps: Cell<usize>,
    depth: Cell<usize>,
    bytes: Cell<usize>,
    rounds: Cell<usize>,
    /// How many whole budgets have been used up before this one.
    renewals: Cell<f64>,
}

impl Budget {
    /// Starts afresh for another question, so that one costly expression does not hide all later ones.
    pub fn renew(&self) {
        if self.renewals.get() > MOST_RENEWALS || self.depth.get() > 0 {
            return;
        }

        self.steps.set(0);
        let of_bytes = self.bytes.take() as f64 / MOST_BYTES as f64;
        let of_rounds = self.rounds.take() as f64 / LOOP_ROUNDS as f64;
        self.renewals
            .set(self.renewals.get() + of_bytes.max(of_rounds));
    }

    /// Evaluates one argument or local value, which may lead to others.
    pub fn step(&self, evaluate: impl FnOnce() -> Value) -> Value {
        let steps = self.steps.get();
        let depth = self.depth.get();
        self.steps.set(steps + 1);
        if steps > MOST_STEPS || depth > MOST_DEPTH {
            return Value::unknown("references that go round in a circle or too deep");
        }

        self.depth.set(depth + 1);
        let value = self.measure(evaluate);
        self.depth.set(depth);
        value
    }

    /// Makes one value, such as the result of a function or the copy that a reference gives.
    pub fn measure(&self, make: impl FnOnce() -> Value) -> Value {
        if self.bytes.get() > MOST_BYTES {
            return Value::Unknown(Reason::TooLarge);
        }

        let value = make();
        let size = value.size();
        self.bytes.set(self.bytes.get() + size);
        if size > VALUE_BYTES {
            return Value::Unknown(Reason::TooLarge);
        }
        value
    }

    /// Counts one round of a loop.
    pub fn go_round(&self) -> Result<(), Reason> {
        self.rounds.set(self.rounds.get() + 1);
        if self.rounds.get() > LOOP_ROUNDS || self.bytes.get() > MOST_BYTES {
            return Err("a loop that is too long".into());
        }
        Ok(())
    }
}
