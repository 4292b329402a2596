//! Works out a call's `source` and `version` where they are expressions, which OpenTofu allows from
//! 1.8 and Terraform from 1.15.
//!
//! A local value is certain. A variable's default is not, since a run may override it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::blocks::Blocks;
use super::file::{Doubt, ModuleCall, SourceAndVersion};
use super::outline::Argument;
use crate::syntax::budget::Budget;
use crate::syntax::eval::{self, EvalScope, Value};
use crate::syntax::functions;

/// Gives each computed call its source and version, or a doubt.
pub fn fill_in(calls: &mut BTreeMap<String, Arc<ModuleCall>>, blocks: Blocks) {
    let budget = Budget::default();
    let certain = ModuleScope {
        blocks,
        budget: &budget,
        takes_defaults: false,
    };
    let with_defaults = ModuleScope {
        takes_defaults: true,
        ..certain
    };

    for call in calls
        .values_mut()
        .filter(|call| call.is_computed())
        .map(Arc::make_mut)
    {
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

/// It comes before the tree of modules is known, and so cannot see the arguments of a caller.
struct ModuleScope<'a> {
    blocks: Blocks<'a>,
    budget: &'a Budget,
    takes_defaults: bool,
}

impl ModuleScope<'_> {
    fn source_and_version(&self, call: &str) -> Result<SourceAndVersion, String> {
        let block = self.blocks.at(&format!("module.{call}"));
        let value = |name| {
            let argument = block.and_then(|block| block.argument(name));
            argument.map_or(Value::Null, |argument| self.value_of(argument))
        };

        let source = value("source");
        let version = match value("version") {
            Value::Null => None,
            value => Some(value.text()?),
        };
        Ok(SourceAndVersion {
            source: source.text()?,
            version,
        })
    }

    fn value_of(&self, argument: Argument) -> Value {
        self.budget.step(|| argument.evaluate(self))
    }
}

impl EvalScope for ModuleScope<'_> {
    fn variable(&self, root: &str, name: &str) -> Value {
        let argument = self
            .blocks
            .at(&format!("{root}.{name}"))
            .and_then(|block| match root {
                "local" => block.local_value(),
                "var" if self.takes_defaults => block.argument("default"),
                _ => None,
            });
        argument.map_or_else(
            || eval::unknown_variable(root, name),
            |argument| self.value_of(argument),
        )
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        self.budget.measure(|| {
            functions::call(name, &arguments).unwrap_or_else(|| Value::unknown(format!("{name}()")))
        })
    }

    fn budget(&self) -> Option<&Budget> {
        Some(self.budget)
    }
}
