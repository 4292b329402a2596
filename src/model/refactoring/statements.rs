//! Gathers the `moved` and `removed` blocks of a root. A module's blocks count once for each chain of calls
//! that leads to it.

use std::collections::HashMap;

use super::pattern::Pattern;
use crate::config::refactoring::{Moved, Removed};
use crate::model::root::Root;
use crate::value::addr::{Endpoint, ModuleInstance, ModulePath};
use crate::value::limits::MOVES;
use crate::value::source::Span;

#[derive(Clone)]
pub struct Statements<'a> {
    pub(super) root: &'a Root,
    pub(super) moves: Vec<Move>,
    pub(super) removals: Vec<Removal>,
    /// Whether there are more than [`MOVES`], so that some were left out.
    pub is_cut_short: bool,
}

#[derive(Clone)]
pub struct Move {
    /// The module in which it stands.
    pub(super) home: ModulePath,
    /// Its `from` and its `to`, as they are written there.
    pub(super) written: [Endpoint; 2],
    /// Whether a resource or a call moves with all its instances.
    pub(super) is_whole: bool,
    pub(super) from: Pattern,
    pub(super) to: Pattern,
    /// None for a move that the tool implies, or that is only proposed.
    pub(super) block: Option<MoveBlock>,
}

#[derive(Clone)]
pub struct MoveBlock {
    pub header: Span,
    pub to: Span,
}

#[derive(Clone)]
pub struct Removal {
    pub written: Endpoint,
    /// All its keys are open.
    pub from: Pattern,
    pub destroys: Option<bool>,
    pub span: Span,
}

impl Move {
    pub(super) fn new(
        home: &ModulePath,
        from: Endpoint,
        to: Endpoint,
        block: Option<MoveBlock>,
    ) -> Self {
        let is_whole = from.key().is_none() && to.key().is_none();
        Self {
            home: home.clone(),
            from: Pattern::new(home, &from, is_whole),
            to: Pattern::new(home, &to, is_whole),
            written: [from, to],
            is_whole,
            block,
        }
    }

    /// A move that stands in the root module, and has no block yet.
    pub fn in_root(from: Endpoint, to: Endpoint) -> Self {
        Self::new(&ModulePath::default(), from, to, None)
    }

    /// The module to which it takes what it covers in `source`.
    pub(super) fn destination_of(&self, source: &ModuleInstance) -> ModuleInstance {
        let (moved, inside) = source.0.split_at(self.from.calls.len());
        let mut destination = source
            .truncated(self.home.0.len())
            .joined(&self.written[1].module().0);

        let keeps_key = self.is_whole && self.from.resource.is_none();
        if let Some((call, old)) = destination
            .0
            .last_mut()
            .zip(moved.last())
            .filter(|_| keeps_key)
        {
            call.key = old.key.clone();
        }
        destination.joined(inside)
    }

    /// Whether it gives a call other keys, and nothing else.
    pub(super) fn only_changes_keys_of_call(&self) -> bool {
        !self.is_whole && self.from.resource.is_none() && self.from.path() == self.to.path()
    }

    /// Whether an end lies inside a module that comes from another package than its block.
    pub(super) fn reaches_into_package(&self, root: &Root) -> bool {
        [&self.from, &self.to].into_iter().any(|end| {
            let mut node = Some(&root.tree.nodes[0]);
            let mut calls_passed = end.calls[..end.length() - 1].iter().enumerate();

            calls_passed.any(|(depth, (name, _))| {
                let call = node.and_then(|caller| caller.module.calls.get(&**name));
                node = node
                    .and_then(|caller| caller.children.get(&**name))
                    .map(|&callee| &root.tree.nodes[callee]);
                depth >= self.home.0.len() && call.is_some_and(|call| !call.is_local())
            })
        })
    }
}

impl<'a> Statements<'a> {
    pub fn of(root: &'a Root) -> Self {
        let mut statements = Self {
            root,
            moves: Vec::new(),
            removals: Vec::new(),
            is_cut_short: false,
        };

        let mut leads_to_blocks = HashMap::new();
        if has_blocks_below(root, 0, &mut leads_to_blocks) {
            statements.add_module(0, &ModulePath::default(), &leads_to_blocks);
        }
        statements
    }

    fn add_module(
        &mut self,
        node: usize,
        path: &ModulePath,
        leads_to_blocks: &HashMap<usize, bool>,
    ) {
        let node = &self.root.tree.nodes[node];
        let blocks = node.module.blocks();

        for moved in blocks.of_type("moved").flat_map(Moved::read) {
            let block = MoveBlock {
                header: moved.span,
                to: moved.to_span,
            };
            self.moves
                .push(Move::new(path, moved.from, moved.to, Some(block)));
        }
        for removed in blocks.of_type("removed").flat_map(Removed::read) {
            let mut from = Pattern::new(path, &removed.from, true);
            from.calls.iter_mut().for_each(|(_, key)| *key = None);
            self.removals.push(Removal {
                written: removed.from,
                from,
                destroys: removed.destroys,
                span: removed.span,
            });
        }

        self.is_cut_short |= self.moves.len() + self.removals.len() > MOVES
            || path.0.len() > self.root.tree.nodes.len();
        for (name, child) in &node.children {
            if !self.is_cut_short && leads_to_blocks[child] {
                self.add_module(*child, &path.child(name), leads_to_blocks);
            }
        }
    }

    /// Whether any block speaks of this resource or call of the module at `path`, or of one of its instances.
    pub fn speak_of(&self, path: &ModulePath, name: &Endpoint) -> bool {
        let named = Pattern::new(path, name, true);
        let moved = self.moves.iter().map(|statement| &statement.from);
        let mut sources = moved.chain(self.removals.iter().map(|removal| &removal.from));
        sources.any(|from| from.chains_from(&named) || from.is_nested_in(&named))
    }
}

/// A module may be reached in far more ways than there are modules, so only those with blocks are followed.
fn has_blocks_below(root: &Root, node: usize, known: &mut HashMap<usize, bool>) -> bool {
    if let Some(&has_blocks) = known.get(&node) {
        return has_blocks;
    }
    known.insert(node, false);

    let blocks = root.tree.nodes[node].module.blocks();
    let mut has_blocks = blocks.at("moved").is_some() || blocks.at("removed").is_some();
    for &child in root.tree.nodes[node].children.values() {
        has_blocks |= has_blocks_below(root, child, known);
    }
    known.insert(node, has_blocks);
    has_blocks
}
