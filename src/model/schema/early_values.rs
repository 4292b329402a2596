//! The values that `validate` knows: constants, and the local values that are made of them.
//!
//! To `validate` every variable is unknown, also in a called module, and so is all that a provider computes.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::config::module::Module;
use crate::config::outline::Argument;
use crate::syntax::budget::Budget;
use crate::syntax::eval::{EvalScope, Reason, Value};
use crate::syntax::functions;

/// The reason of a value that `validate` does not know either. It may know any other unknown one.
const LATE: &str = "what only a plan knows";

pub struct EarlyValues<'a> {
    module: &'a Module,
    budget: Budget,
    locals: RefCell<HashMap<String, Value>>,
}

pub fn is_late(reason: &Reason) -> bool {
    matches!(reason, Reason::Needs(what) if what == LATE)
}

impl<'a> EarlyValues<'a> {
    pub fn of(module: &'a Module) -> Self {
        Self {
            module,
            budget: Budget::default(),
            locals: RefCell::default(),
        }
    }

    pub fn value_of(&self, argument: Argument) -> Value {
        self.budget.renew();
        self.budget.step(|| argument.evaluate(self))
    }

    fn local(&self, name: &str, keys: &[String]) -> Value {
        if !self.locals.borrow().contains_key(name) {
            let block = self.module.blocks().at(&format!("local.{name}"));
            let value = block.and_then(|block| block.local_value());
            let value = value.map_or(Value::Unknown(Reason::Fails), |value| self.value_of(value));
            self.locals.borrow_mut().insert(name.to_owned(), value);
        }
        self.budget
            .measure(|| self.locals.borrow()[name].part(keys))
    }
}

impl EvalScope for EarlyValues<'_> {
    fn reference(&self, root: &str, keys: &[String]) -> Value {
        match (root, keys) {
            ("local", [name, rest @ ..]) => self.local(name, rest),
            ("module" | "path" | "terraform" | "tofu", _) => Value::unknown(root),
            _ => Value::unknown(LATE),
        }
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        let has_late_argument = arguments
            .iter()
            .any(|argument| matches!(argument, Value::Unknown(why) if is_late(why)));
        let unknown = || Value::unknown(if has_late_argument { LATE } else { name });
        self.budget
            .measure(|| functions::call(name, &arguments).unwrap_or_else(unknown))
    }

    fn budget(&self) -> Option<&Budget> {
        Some(&self.budget)
    }
}
