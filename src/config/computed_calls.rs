//! Works out a call's `source` and `version` where they are expressions, which OpenTofu allows from
//! 1.8 and Terraform from 1.15.
//!
//! A local value is certain. A variable's default is not, since a run may override it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file::{ConfigFile, Doubt, ModuleCall, SourceAndVersion};
use crate::syntax::budget::Budget;
use crate::syntax::eval::{self, EvalScope, Value};
use crate::syntax::functions;
use crate::syntax::view::{Body, Expr, SyntaxTree};

/// Gives each computed call its source and version, or a doubt. Override files come last in `files`.
pub fn fill_in(calls: &mut BTreeMap<String, ModuleCall>, files: &[Arc<ConfigFile>]) {
    if !calls.values().any(ModuleCall::is_computed) {
        return;
    }

    // Few modules get here, so their files are simply parsed again.
    let trees: Vec<SyntaxTree> = files
        .iter()
        .filter_map(|file| SyntaxTree::parse(&file.source).ok())
        .collect();
    let budget = Budget::default();
    let certain = ModuleScope {
        trees: &trees,
        budget: &budget,
        takes_defaults: false,
    };
    let with_defaults = ModuleScope {
        takes_defaults: true,
        ..certain
    };

    for call in calls.values_mut().filter(|call| call.is_computed()) {
        match certain.source_and_version(&call.name) {
            Ok(found) => {
                call.source = Some(found.source);
                call.version = found.version;
            }
            Err(reason) => {
                let by_default = with_defaults.source_and_version(&call.name).ok();
                call.doubt = Some(Doubt { reason, by_default });
            }
        }
    }
}

struct ModuleScope<'a> {
    trees: &'a [SyntaxTree],
    budget: &'a Budget,
    takes_defaults: bool,
}

impl ModuleScope<'_> {
    fn source_and_version(&self, call: &str) -> Result<SourceAndVersion, String> {
        let source = self.argument("module", Some(call), "source");
        let version = match self.argument("module", Some(call), "version") {
            None | Some(Value::Null) => None,
            Some(value) => Some(value.text()?),
        };

        Ok(SourceAndVersion {
            source: source.unwrap_or(Value::Null).text()?,
            version,
        })
    }

    /// The value that the last file to set it gives an argument of a block.
    fn argument(&self, block_type: &str, label: Option<&str>, name: &str) -> Option<Value> {
        let bodies = self.trees.iter().rev().map(SyntaxTree::body);
        let attribute = bodies
            .flat_map(|body: Body| body.blocks(block_type, usize::from(label.is_some())))
            .filter(|block| block.labels.first().copied() == label)
            .find_map(|block| block.body.attribute(name))?;

        Some(self.budget.step(|| match attribute.value {
            Expr::Native(expression) => eval::evaluate(expression, self),
            Expr::Json(_) => json_value(attribute.value),
        }))
    }
}

/// A string in JSON is a template, which is not evaluated here.
fn json_value(expression: Expr) -> Value {
    match expression.constant() {
        Value::String(text) if text.contains("${") => Value::Unknown("a template in JSON".into()),
        value => value,
    }
}

impl EvalScope for ModuleScope<'_> {
    fn variable(&self, root: &str, name: &str) -> Value {
        let found = match root {
            "local" => self.argument("locals", None, name),
            "var" if self.takes_defaults => self.argument("variable", Some(name), "default"),
            _ => None,
        };
        found.unwrap_or_else(|| eval::unknown_variable(root, name))
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        self.budget.measure(|| {
            functions::call(name, &arguments).unwrap_or_else(|| Value::Unknown(format!("{name}()")))
        })
    }
}
