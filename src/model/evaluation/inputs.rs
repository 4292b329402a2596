//! What one run of a root is given from outside its configuration.

use std::collections::HashMap;

use crate::config::outline::Argument;
use crate::config::variable_file;
use crate::syntax::eval::Value;

#[derive(Default)]
pub struct Inputs {
    pub variables: HashMap<String, Given>,
    /// Whether something that could not be read may set any other variable.
    pub is_open: bool,
    /// A sentence for each file of variables that could not be read.
    pub notices: Vec<String>,
    /// Whether there are signs of a `-var-file` that nobody named.
    pub may_be_overridden: bool,
    /// Whether one of those signs is another file of variables in the root's folder.
    pub has_unnamed_file: bool,
    /// None if it is not known.
    pub workspace: Option<String>,
}

/// The value that a variable of the root is given.
pub struct Given {
    pub value: Value,
    /// Whether it is passed as `TF_VAR_name`, which is also how Terragrunt passes its inputs.
    pub is_in_environment: bool,
    pub is_private: bool,
}

impl Given {
    /// The value before its conversion to the variable's `type`. The environment holds only text, which
    /// is parsed for a type that is not primitive.
    pub(super) fn read(&self, constraint: Option<Argument>) -> Value {
        if !self.is_in_environment {
            return self.value.clone();
        }

        let keyword = constraint.map(|written| written.text().trim_matches('"'));
        let is_parsed = !matches!(keyword, None | Some("string" | "number" | "bool"));
        match &self.value {
            Value::String(text) if is_parsed => variable_file::value_of(text),
            Value::Null => Value::unknown("an input that is null"),
            value if is_parsed => value.clone(),
            value => value.text().into(),
        }
    }
}
