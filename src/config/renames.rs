//! Finds the resources and calls that have another name in a later version of a module.

use std::collections::{HashMap, HashSet};

use super::block_address::BlockAddress;
use super::module::Module;
use super::outline::OutlinedBlock;
use crate::known::identifiers::identifies;
use crate::syntax::tokens::{Kind, tokenize};
use crate::value::addr::Mode;
use crate::value::source::Span;

/// How often the search is repeated, since a body may refer to a block that was renamed too.
const MOST_PASSES: usize = 8;

pub struct Rename {
    pub from: BlockAddress,
    pub to: BlockAddress,
    /// The header of the new block.
    pub span: Span,
    /// Whether the whole body is the same, and not only an argument that identifies the object.
    pub has_same_body: bool,
    /// `count` or `for_each`, if the old block has one, and likewise for the new.
    pub repetitions: [Option<&'static str>; 2],
}

/// A block that only one of the versions has.
struct Lone<'a> {
    address: BlockAddress,
    /// Its resource type, or the source of a call.
    kind: &'a str,
    block: OutlinedBlock<'a>,
}

/// Only the pairs that match nothing else count.
pub fn between(old: &Module, new: &Module) -> Vec<Rename> {
    if !old.is_complete() || !new.is_complete() {
        return Vec::new();
    }
    let (mut gone, mut added) = (only_in(old, new), only_in(new, old));

    let mut renames = Vec::new();
    for _ in 0..MOST_PASSES {
        let new_names: HashMap<String, String> = renames
            .iter()
            .map(|rename: &Rename| (rename.from.to_string(), rename.to.to_string()))
            .collect();
        let as_now = |lone: &Lone| Some(code_of(lone.block, &new_names));
        let as_written = |lone: &Lone| Some(code_of(lone.block, &HashMap::new()));

        let found = take_pairs(&mut gone, as_now, &mut added, as_written, true);
        if found.is_empty() {
            break;
        }
        renames.extend(found);
    }

    renames.extend(take_pairs(
        &mut gone, identifier, &mut added, identifier, false,
    ));
    renames
}

fn only_in<'a>(module: &'a Module, other: &Module) -> Vec<Lone<'a>> {
    let resources = module
        .resources
        .keys()
        .filter(|resource| resource.mode == Mode::Managed);
    let resources =
        resources.map(|resource| (BlockAddress::Resource(resource.clone()), &*resource.kind));
    let calls = module.calls.values().filter_map(|call| {
        let without_version = call.source.as_deref()?.split('?').next()?;
        Some((BlockAddress::Module(call.name.clone()), without_version))
    });

    let mut lone: Vec<Lone> = resources
        .chain(calls)
        .filter(|(address, _)| other.block(address).is_none())
        .filter_map(|(address, kind)| {
            let block = module.block(&address)?.first();
            Some(Lone {
                address,
                kind,
                block,
            })
        })
        .collect();
    lone.sort_by(|a, b| a.address.cmp(&b.address));
    lone
}

/// The body without its comments and white space, and with the new names of the blocks that it refers to.
fn code_of(block: OutlinedBlock, new_names: &HashMap<String, String>) -> String {
    let mut tokens = tokenize(block.body_text());
    tokens.retain(|token| !token.is_comment() && token.kind != Kind::Newline);

    let mut code = String::new();
    let mut rest = &tokens[..];
    while let [first, after @ ..] = rest {
        let renamed = match after {
            [dot, name, ..] if dot.is(".") => {
                new_names.get(&format!("{}.{}", first.text, name.text))
            }
            _ => None,
        };
        code += renamed.map_or(first.text, String::as_str);
        rest = if renamed.is_some() {
            &after[2..]
        } else {
            after
        };
    }
    code
}

/// The arguments that identify the block's objects, as they are written.
fn identifier(lone: &Lone) -> Option<String> {
    let arguments = lone.block.body().arguments();
    let mut identifying: Vec<String> = arguments
        .filter(|argument| identifies(lone.kind, argument.name))
        .map(|argument| format!("{}={}", argument.name, argument.text()))
        .collect();

    identifying.sort();
    (!identifying.is_empty()).then(|| identifying.join("\n"))
}

/// Takes out the blocks that share their kind and their key with just one block of the other side.
fn take_pairs(
    gone: &mut Vec<Lone>,
    key_of_gone: impl Fn(&Lone) -> Option<String>,
    added: &mut Vec<Lone>,
    key_of_added: impl Fn(&Lone) -> Option<String>,
    has_same_body: bool,
) -> Vec<Rename> {
    let mut sides: HashMap<(&str, String), [Vec<&Lone>; 2]> = HashMap::new();
    for lone in gone.iter() {
        if let Some(key) = key_of_gone(lone) {
            sides.entry((lone.kind, key)).or_default()[0].push(lone);
        }
    }
    for lone in added.iter() {
        if let Some(key) = key_of_added(lone) {
            sides.entry((lone.kind, key)).or_default()[1].push(lone);
        }
    }

    let mut renames = Vec::new();
    for [before, after] in sides.into_values() {
        if let ([before], [after]) = (&before[..], &after[..]) {
            renames.push(Rename {
                from: before.address.clone(),
                to: after.address.clone(),
                span: after.block.span(),
                has_same_body,
                repetitions: [before, after].map(|lone| {
                    ["count", "for_each"]
                        .into_iter()
                        .find(|name| lone.block.body().argument(name).is_some())
                }),
            });
        }
    }

    let paired: HashSet<&BlockAddress> = renames
        .iter()
        .flat_map(|rename| [&rename.from, &rename.to])
        .collect();
    gone.retain(|lone| !paired.contains(&lone.address));
    added.retain(|lone| !paired.contains(&lone.address));
    renames
}
