//! Finds the `moved` and `removed` blocks that contradict each other or the rest of the configuration.

use std::collections::HashMap;

use super::order;
use super::statements::{Move, Removal, Statements};
use crate::config::refactoring::{Moved, Removed};
use crate::known::features::{self, Situation};
use crate::model::evaluation::{Basis, Evaluator, Presence};
use crate::model::outlook::Fault;
use crate::model::root::Root;
use crate::value::addr::{Endpoint, ModuleInstance, ModulePath};
use crate::value::release::Tool;

/// A module's blocks are checked in this many of its instances, which rarely differ.
const INSTANCES_CHECKED: usize = 16;

pub fn of_moves_and_removals(statements: &Statements, evaluator: &Evaluator) -> Vec<Fault> {
    let root = statements.root;
    let mut faults = Vec::new();

    for node in &root.tree.nodes[..root.tree.called] {
        let blocks = node.module.blocks();
        faults.extend(
            blocks
                .of_type("moved")
                .filter_map(|block| Moved::read(block).err())
                .map(Fault::from),
        );
        faults.extend(
            blocks
                .of_type("removed")
                .filter_map(|block| Removed::read(block).err())
                .map(Fault::from),
        );
    }
    if !statements.is_cut_short {
        faults.extend(
            statements
                .removals
                .iter()
                .filter_map(|removal| still_declared(root, removal)),
        );
        faults.extend(of_moves(statements, evaluator));
    }
    faults
}

fn still_declared(root: &Root, removal: &Removal) -> Option<Fault> {
    let mut path = removal.from.path();
    let (address, error) = match (removal.written.resource(), root.release.tool) {
        (Some(resource), Tool::Terraform) => {
            (resource.to_string(), "Removed resource still exists")
        }
        (Some(resource), Tool::Tofu) => {
            (resource.to_string(), "Removed resource block still exists")
        }
        (None, Tool::Terraform) => (
            format!("module.{}", path.0.pop()?),
            "Removed module still exists",
        ),
        (None, Tool::Tofu) => (
            format!("module.{}", path.0.pop()?),
            "Removed module block still exists",
        ),
    };

    let block = root.module_at(&path)?.blocks().at(&address)?;
    Some(Fault {
        span: Some(removal.span.clone()),
        message: format!("{} is removed, but is still declared", removal.written),
        error: Some(error),
        help: "delete one of the two blocks",
        other: Some((block.first().span(), "it is declared here")),
        is_certain: true,
    })
}

/// An end of a move in one instance of its module, and whether the move is of a whole.
type End = (Endpoint, bool);

/// Those of proposed moves have no span.
pub fn of_moves(statements: &Statements, evaluator: &Evaluator) -> Vec<Fault> {
    let mut homes: HashMap<&ModulePath, Vec<ModuleInstance>> = HashMap::new();
    let mut earlier: [HashMap<End, (Endpoint, &Move)>; 2] = Default::default();
    let mut faults = Vec::new();

    for statement in &statements.moves {
        let home = homes.entry(&statement.home);
        let instances =
            home.or_insert_with(|| evaluator.instances_of(&statement.home, INSTANCES_CHECKED));

        let found = instances.iter().filter_map(|home| {
            let fault = in_instance(statement, home, evaluator, &mut earlier)?;
            let is_there = matches!(evaluator.find_module(home).0, Presence::Declared(basis) if basis.is_certain());
            Some(Fault {
                is_certain: fault.is_certain && is_there,
                ..fault
            })
        });
        faults.extend(found.max_by_key(|fault| fault.is_certain));
    }

    // The tools look for a cycle only once all else is in order.
    if !faults.iter().any(|fault| fault.is_certain)
        && let Err(cycle) = order::of(&Vec::from_iter(&statements.moves))
    {
        let [first, second] = [0, 1].map(|position| &statements.moves[cycle[position]]);
        faults.push(Fault {
            other: second
                .block
                .as_ref()
                .map(|block| (block.header.clone(), "this one is in the cycle too")),
            ..fault(
                first,
                format!("{} `moved` blocks form a cycle", cycle.len()),
                "Cyclic dependency in move statements",
                "delete the one that moves away from the address which is declared today",
            )
        });
    }
    faults
}

fn in_instance<'m>(
    statement: &'m Move,
    home: &ModuleInstance,
    evaluator: &Evaluator,
    earlier: &mut [HashMap<End, (Endpoint, &'m Move)>; 2],
) -> Option<Fault> {
    let [from, to] = &statement.written;
    let ends = [from.inside(home), to.inside(home)];
    let root = evaluator.root;

    if from == to {
        return Some(fault(
            statement,
            format!("this moves {from} to itself"),
            "Redundant move statement",
            "delete the block",
        ));
    }
    if features::refuses(Situation::MoveIntoPackage.into(), &root.release)
        && statement.reaches_into_package(root)
    {
        let message =
            "this reaches into a module of another package, which needs Terraform 1.3".to_owned();
        return Some(fault(
            statement,
            message,
            "Cross-package move statement",
            "use `state mv`, or a newer release",
        ));
    }
    if let Some(basis) = declaration(evaluator, &ends[0], statement.is_whole) {
        let help = "declare it under its new address only, or delete the `moved` block";
        return Some(Fault {
            is_certain: basis.is_certain(),
            ..fault(
                statement,
                format!("{from} is moved, but is still declared"),
                "Moved object still exists",
                help,
            )
        });
    }

    for (side, claims) in earlier.iter_mut().enumerate() {
        let (own, opposite) = ((ends[side].clone(), statement.is_whole), &ends[1 - side]);
        let (claimed, first) = claims
            .entry(own)
            .or_insert_with(|| (opposite.clone(), statement));
        if claimed != opposite {
            let message = [
                format!("{from} is moved to two addresses"),
                format!("two addresses are moved to {to}"),
            ];
            let help = "correct one of the blocks, or chain them, so that one moves to where the other moves from";
            return Some(Fault {
                other: first
                    .block
                    .as_ref()
                    .map(|block| (block.header.clone(), "this is the other move")),
                ..fault(
                    statement,
                    message[side].clone(),
                    "Ambiguous move statements",
                    help,
                )
            });
        }
    }
    None
}

/// What it rests on, if the configuration has this end. A block is there even if it has no instances.
pub fn declaration(evaluator: &Evaluator, end: &Endpoint, is_whole: bool) -> Option<Basis> {
    let (around, address) = match end {
        Endpoint::Resource(address) => (address.module.clone(), address.resource.to_string()),
        Endpoint::Module(module) => (
            module.truncated(module.0.len() - 1),
            format!("module.{}", module.0.last()?.name),
        ),
    };
    let (mut presence, frame) = evaluator.find_module(&around);
    let frame = frame?;
    let block = frame.module.blocks().at(&address)?;

    if !is_whole {
        presence = evaluator.find_instance(&presence, &frame, Some(block), end.key());
    }
    match presence {
        Presence::Declared(basis) => Some(basis),
        Presence::Possible if is_whole => Some(Basis::default()),
        _ => None,
    }
}

fn fault(statement: &Move, message: String, error: &'static str, help: &'static str) -> Fault {
    Fault {
        span: statement.block.as_ref().map(|block| block.header.clone()),
        message,
        error: Some(error),
        help,
        other: None,
        is_certain: true,
    }
}
