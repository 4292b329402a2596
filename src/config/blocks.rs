//! Finds the blocks of a module by their address, with the override files applied.

use std::sync::Arc;

use super::block_address::BlockAddress;
use super::file::ConfigFile;
use super::outline::{Argument, NestedBlock, OutlinedBlock};
use crate::value::source::Span;

/// The index of a file, and that of a block in its outline.
type BlockPlace = (u32, u32);

/// The places of a module's blocks, sorted by address. Those that share one stay in the order of the files.
pub struct BlockOrder(Box<[BlockPlace]>);

impl BlockOrder {
    pub fn of(files: &[Arc<ConfigFile>]) -> Self {
        let mut places = Vec::new();
        for (index, file) in (0..).zip(files) {
            places.extend((0..file.outline.block_count() as u32).map(|block| (index, block)));
        }
        places.sort_by_key(|&place| block_at(files, place).address());
        Self(places.into())
    }
}

fn block_at(files: &[Arc<ConfigFile>], (file, block): BlockPlace) -> OutlinedBlock<'_> {
    files[file as usize].outline.block(block as usize)
}

/// Some blocks of one module.
#[derive(Clone, Copy)]
pub struct Blocks<'a> {
    files: &'a [Arc<ConfigFile>],
    places: &'a [BlockPlace],
}

impl<'a> Blocks<'a> {
    pub fn all(files: &'a [Arc<ConfigFile>], order: &'a BlockOrder) -> Self {
        Self {
            files,
            places: &order.0,
        }
    }

    /// All those of the module.
    pub fn files(self) -> &'a [Arc<ConfigFile>] {
        self.files
    }

    /// `address` is a `BlockAddress` as text.
    pub fn at(self, address: &str) -> Option<MergedBlock<'a>> {
        let address_at = |place: &BlockPlace| block_at(self.files, *place).address();
        let start = self
            .places
            .partition_point(|place| address_at(place) < address);
        let count = self.places[start..].partition_point(|place| address_at(place) == address);

        let places = &self.places[start..start + count];
        (count > 0).then_some(MergedBlock(Self { places, ..self }))
    }

    /// The blocks of a type that has no labels, such as `moved`.
    pub fn of_type(self, block_type: &str) -> impl Iterator<Item = OutlinedBlock<'a>> + use<'a> {
        self.at(block_type)
            .into_iter()
            .flat_map(MergedBlock::declarations)
    }

    /// False where an override file may have replaced what stands at `span`, in a member of the block at `address`.
    pub fn is_in_force(self, address: &BlockAddress, member: Option<&str>, span: &Span) -> bool {
        let Some(block) = self
            .at(&address.to_string())
            .filter(|block| block.is_overridden())
        else {
            return true;
        };

        let argument = match (address, member) {
            (BlockAddress::Local(_), _) => block.local_value(),
            (_, Some("lifecycle")) => block.lifecycle("ignore_changes"),
            _ => member.and_then(|name| block.argument(name)),
        };
        argument.map(Argument::span).is_some_and(|value| {
            value.source.path == span.source.path && value.range.contains(&span.range.start)
        })
    }

    pub fn merged(self) -> impl Iterator<Item = MergedBlock<'a>> {
        let address_at = move |place: &BlockPlace| block_at(self.files, *place).address();
        let groups = self
            .places
            .chunk_by(move |a, b| address_at(a) == address_at(b));
        groups.map(move |places| MergedBlock(Self { places, ..self }))
    }
}

/// All the blocks that have one address. There is at least one.
#[derive(Clone, Copy)]
pub struct MergedBlock<'a>(Blocks<'a>);

impl<'a> MergedBlock<'a> {
    /// Those in ordinary files come first.
    pub fn parts(self) -> impl DoubleEndedIterator<Item = OutlinedBlock<'a>> {
        self.0
            .places
            .iter()
            .map(move |&place| block_at(self.0.files, place))
    }

    pub fn first(self) -> OutlinedBlock<'a> {
        block_at(self.0.files, self.0.places[0])
    }

    /// The files that have a part of it.
    pub fn files(self) -> impl Iterator<Item = &'a ConfigFile> {
        let by_file = self.0.places.chunk_by(|a, b| a.0 == b.0);
        by_file.map(move |places| &*self.0.files[places[0].0 as usize])
    }

    /// Those that are not in override files.
    pub fn declarations(self) -> impl Iterator<Item = OutlinedBlock<'a>> {
        let places = self.0.places.iter();
        let ordinary = places.filter(move |(file, _)| !self.0.files[*file as usize].is_override);
        ordinary.map(move |&place| block_at(self.0.files, place))
    }

    /// Each declaration as a block of its own, for a type whose blocks all share one address.
    pub fn one_by_one(self) -> impl Iterator<Item = Self> {
        let each = self
            .0
            .places
            .chunks(1)
            .map(move |places| Self(Blocks { places, ..self.0 }));
        each.filter(|block| !block.is_overridden())
    }

    pub fn is_overridden(self) -> bool {
        self.declarations().count() < self.0.places.len()
    }

    pub fn argument(self, name: &str) -> Option<Argument<'a>> {
        self.parts()
            .rev()
            .find_map(|block| block.body().argument(name))
    }

    pub fn lifecycle(self, name: &str) -> Option<Argument<'a>> {
        self.parts()
            .rev()
            .find_map(|block| block.body().lifecycle(name))
    }

    /// The value, if this is a local value.
    pub fn local_value(self) -> Option<Argument<'a>> {
        self.parts().next_back()?.body().arguments().next()
    }

    pub fn arguments(self) -> Vec<Argument<'a>> {
        let mut arguments: Vec<Argument> = self
            .parts()
            .rev()
            .flat_map(|block| block.body().arguments())
            .collect();
        arguments.sort_by_key(|argument| argument.name);
        arguments.dedup_by_key(|argument| argument.name);
        arguments
    }

    /// The nested blocks of an override replace all those of their type.
    pub fn nested_blocks(self) -> Vec<NestedBlock<'a>> {
        let mut nested: Vec<NestedBlock> = Vec::new();
        for part in self.parts() {
            nested.retain(|earlier| part.body().blocks().all(|block| block.name != earlier.name));
            nested.extend(part.body().blocks());
        }
        nested
    }
}
