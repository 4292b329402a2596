//! What a module declares twice, and what it refers to and does not declare.
//!
//! Many roots may share a module, so it is worked out once.

use std::collections::{BTreeSet, HashMap};

use super::blocks::Blocks;
use super::mentions::{self, Mention};
use crate::value::source::Span;

/// The blocks that may share an address.
const REPEATABLE: [&str; 5] = ["terraform", "moved", "removed", "import", "provider"];

pub struct Declarations {
    pub duplicates: Vec<Duplicate>,
    pub undeclared: Vec<Mention>,
}

pub struct Duplicate {
    /// As a reference spells it.
    pub name: String,
    pub first: Span,
    pub again: Span,
}

impl Declarations {
    pub fn of(blocks: Blocks) -> Self {
        let mut found = Self {
            duplicates: duplicates(blocks),
            undeclared: Vec::new(),
        };

        for file in blocks.files() {
            let mut of_blocks = file
                .mentioned
                .iter()
                .filter(|name| call_and_output(name).is_none());
            if of_blocks.any(|name| blocks.at(name).is_none()) {
                let all = mentions::all_in(&file.source).into_iter();
                found.undeclared.extend(all.filter(|mention| {
                    blocks.at(&mention.to.to_string()).is_none() && counts(blocks, mention)
                }));
            }
        }
        found
    }
}

fn call_and_output(mentioned: &str) -> Option<(&str, &str)> {
    mentioned.strip_prefix("module.")?.split_once('.')
}

/// The places at which a module asks a call for an output that is missing. `lacks` is given both names.
pub fn uses_of_missing_outputs(blocks: Blocks, lacks: impl Fn(&str, &str) -> bool) -> Vec<Mention> {
    let mentioned = blocks.files().iter().flat_map(|file| file.mentioned.iter());
    let names: BTreeSet<&str> = mentioned
        .filter(|name| call_and_output(name).is_some_and(|(call, output)| lacks(call, output)))
        .collect();
    if names.is_empty() {
        return Vec::new();
    }

    let files = blocks
        .files()
        .iter()
        .filter(|file| file.mentioned.iter().any(|name| names.contains(name)));

    let is_use = |mention: &Mention| {
        mention
            .output
            .as_ref()
            .is_some_and(|output| names.contains(format!("{}.{output}", mention.to).as_str()))
    };
    files
        .flat_map(|file| mentions::all_in(&file.source))
        .filter(|mention| is_use(mention) && counts(blocks, mention))
        .collect()
}

fn counts(blocks: Blocks, mention: &Mention) -> bool {
    blocks.is_in_force(&mention.from, mention.member.as_deref(), &mention.span)
}

fn duplicates(blocks: Blocks) -> Vec<Duplicate> {
    let mut found = Vec::new();

    for block in blocks.merged() {
        let mut declarations = block.declarations();
        let name = block.first().address();
        let is_repeatable = || REPEATABLE.contains(&name.split('.').next().unwrap_or_default());

        if let Some(first) = declarations.next() {
            found.extend(
                declarations
                    .filter(|_| !is_repeatable())
                    .map(|again| Duplicate {
                        name: name.to_owned(),
                        first: first.span(),
                        again: again.span(),
                    }),
            );
        }
    }

    let mut configurations: HashMap<_, &Span> = HashMap::new();
    for block in blocks
        .files()
        .iter()
        .filter(|file| !file.is_override)
        .flat_map(|file| &file.provider_blocks)
    {
        if let Some(first) = configurations.insert((&block.name, &block.alias), &block.span) {
            let alias = block
                .alias
                .as_ref()
                .map(|alias| format!(".{alias}"))
                .unwrap_or_default();
            found.push(Duplicate {
                name: format!("provider.{}{alias}", block.name),
                first: first.clone(),
                again: block.span.clone(),
            });
        }
    }
    found
}
