//! Works out what the `import` blocks of a root bring in, and where to.

use std::collections::HashMap;

use crate::config::blocks::MergedBlock;
use crate::config::refactoring::{self, Import};
use crate::model::evaluation::{Based, Evaluator, Lack, Presence};
use crate::model::outlook::Fault;
use crate::model::tree::ModuleLookup;
use crate::syntax::eval::{self, Value};
use crate::value::addr::{Endpoint, InstanceAddr, InstanceKey};
use crate::value::limits::MOVES;
use crate::value::source::Span;

const NO_TARGET: &str = "Configuration for import target does not exist";

/// One object that is imported.
pub struct Imported {
    pub to: InstanceAddr,
    /// It is never shown.
    pub id: Option<String>,
    pub header: Span,
    /// The whole block, if it imports nothing else.
    pub whole: Option<Span>,
}

/// Those whose addresses can be worked out.
pub fn all(evaluator: &Evaluator) -> Vec<Based<Imported>> {
    let top = evaluator.top();
    let mut imported = Vec::new();

    for block in top
        .module
        .blocks()
        .at("import")
        .into_iter()
        .flat_map(MergedBlock::one_by_one)
    {
        let Ok(import) = Import::read(block.first()) else {
            continue;
        };
        let expansion = evaluator.expand(&top, block);

        for key in expansion
            .value
            .keys()
            .into_iter()
            .flatten()
            .take(MOVES.saturating_sub(imported.len()))
        {
            let found = evaluator.in_instance(&top, (&expansion, &key), |scope| {
                let to =
                    refactoring::endpoint(import.to, &|index| key_of(eval::evaluate(index, scope)));
                (
                    to,
                    block
                        .argument("id")
                        .and_then(|id| scope.value_of(id).text().ok()),
                )
            });

            if let (Ok(Endpoint::Resource(to)), id) = found.value {
                let mut basis = found.basis;
                basis.add(&expansion.basis);
                let value = Imported {
                    to,
                    id,
                    header: import.block.span(),
                    whole: (!import.is_repeated()).then(|| import.block.whole()),
                };
                imported.push(Based { value, basis });
            }
        }
    }
    imported
}

fn key_of(index: Value) -> Option<InstanceKey> {
    match index {
        Value::String(name) => Some(InstanceKey::name(&name)),
        Value::Number(index) => index.parse().ok().map(InstanceKey::Index),
        _ => None,
    }
}

/// An import into a module that is not called is left to the check of calls.
pub fn faults(evaluator: &Evaluator) -> Vec<Fault> {
    let root = evaluator.root;
    let blocks = root.module().blocks().of_type("import");
    let mut faults: Vec<Fault> = blocks
        .filter_map(|block| Import::read(block).err())
        .map(Fault::from)
        .collect();

    let imported = all(evaluator);
    let mut earlier: HashMap<&InstanceAddr, &Span> = HashMap::new();
    for Based {
        value: import,
        basis,
    } in &imported
    {
        let InstanceAddr {
            module,
            resource,
            key,
        } = &import.to;
        let name = if basis.is_private {
            format!("an instance of {resource}")
        } else {
            import.to.to_string()
        };
        let fault = |message, error, help| Fault {
            span: Some(import.header.clone()),
            message,
            error,
            help,
            other: None,
            is_certain: basis.is_certain(),
        };

        if let Some(first) = earlier.insert(&import.to, &import.header) {
            faults.push(Fault {
                other: Some((first.clone(), "this is the other import")),
                ..fault(
                    format!("{name} is imported twice"),
                    None,
                    "delete one of the imports",
                )
            });
        } else if let Presence::Absent(absence) = evaluator.find_resource(module, resource, key)
            && matches!(root.tree.find(&module.path()), ModuleLookup::Found(_))
        {
            let (error, help) = match absence.lack {
                Lack::Block => (
                    Some(NO_TARGET),
                    "add its `resource` block, which `plan -generate-config-out=FILE` can write, or delete the import",
                ),
                Lack::KindOfKey | Lack::Key => {
                    (None, "correct the keys in `to`, or delete the import")
                }
            };
            faults.push(Fault {
                is_certain: basis.is_certain() && absence.basis.is_certain(),
                ..fault(
                    format!("this imports to {name}, which is not declared"),
                    error,
                    help,
                )
            });
        }
    }

    faults
}
