//! Finds the modules that call themselves, directly or through others.

use crate::model::tree::{Gap, GapKind, ModuleTree};

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    /// It is on the way from the root to the node that is being looked at.
    Open,
    Finished,
}

/// The calls that lead back to one of their callers. The search keeps its own stack, since a chain
/// of modules may be longer than the thread's would allow.
pub fn find_cycles(tree: &ModuleTree) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut visits = vec![Visit::NotYet; tree.nodes.len()];
    visits[0] = Visit::Open;
    let mut stack = vec![(0, tree.nodes[0].children.iter())];

    while let Some((caller, remaining_calls)) = stack.last_mut() {
        let Some((name, &callee)) = remaining_calls.next() else {
            visits[*caller] = Visit::Finished;
            stack.pop();
            continue;
        };

        match visits[callee] {
            Visit::Open => gaps.push(Gap {
                span: tree.nodes[*caller].module.calls[name].span.clone(),
                kind: GapKind::Cycle,
                reason: format!(
                    "module.{name} leads back to {}, which calls it",
                    tree.nodes[callee].module.dir
                ),
            }),
            Visit::Finished => {}
            Visit::NotYet => {
                visits[callee] = Visit::Open;
                stack.push((callee, tree.nodes[callee].children.iter()));
            }
        }
    }
    gaps
}
