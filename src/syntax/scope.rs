//! What gives meaning to the variables and functions of an expression.

use super::budget::Budget;
use super::value::Value;

/// The words with which a reference starts in Terraform and Terragrunt.
const REFERENCE_ROOTS: [&str; 8] = [
    "var",
    "local",
    "include",
    "dependency",
    "values",
    "feature",
    "path",
    "terraform",
];

/// By default, every variable and function is unknown.
pub trait EvalScope {
    /// The value of `root.name`. For a bare word, `name` is empty.
    fn variable(&self, root: &str, name: &str) -> Value {
        unknown_variable(root, name)
    }

    /// The value of `root` with these attributes and indexes after it. A scope that keeps large values
    /// can save copying them.
    fn reference(&self, root: &str, keys: &[String]) -> Value {
        match keys {
            [] => self.variable(root, ""),
            [name] => self.variable(root, name),
            [name, rest @ ..] => self.variable(root, name).part(rest),
        }
    }

    /// The result of calling the function `name`.
    fn call(&self, name: &str, _arguments: Vec<Value>) -> Value {
        Value::unknown(format!("{name}()"))
    }

    /// Whether a value must be unknown unless its type and its white space are certain too. Both results of a
    /// conditional are then evaluated.
    fn is_exact(&self) -> bool {
        false
    }

    /// Loops are evaluated only in a scope that has one.
    fn budget(&self) -> Option<&Budget> {
        None
    }
}

/// The value of a variable that a scope does not know. Only a real reference is named in the
/// reason, because any other word is more likely a credential that lacks its quotes.
pub fn unknown_variable(root: &str, name: &str) -> Value {
    if REFERENCE_ROOTS.contains(&root) {
        Value::unknown(format!("{root}.{name}"))
    } else {
        Value::unknown("a word that is not in quotes")
    }
}

pub struct EmptyScope;

impl EvalScope for EmptyScope {}

/// A scope with the variables of one round of a loop added.
pub struct LoopScope<'a> {
    pub key: Option<(&'a str, Value)>,
    pub value: (&'a str, Value),
    pub outer: &'a dyn EvalScope,
}

impl EvalScope for LoopScope<'_> {
    fn reference(&self, root: &str, keys: &[String]) -> Value {
        let mut variables = self.key.iter().chain([&self.value]);
        let Some((_, value)) = variables.find(|(name, _)| *name == root) else {
            return self.outer.reference(root, keys);
        };

        match self.budget() {
            Some(budget) => budget.measure(|| value.part(keys)),
            None => value.part(keys),
        }
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        self.outer.call(name, arguments)
    }

    fn budget(&self) -> Option<&Budget> {
        self.outer.budget()
    }

    fn is_exact(&self) -> bool {
        self.outer.is_exact()
    }
}
