//! Changes to a valid lock file. On a file that Terraform wrote they give what Terraform would
//! write; on any other, comments and line endings stay.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use semver::Version;

use super::{LockEntry, LockFile, parse};
use crate::syntax::lexical::lex;
use crate::value::addr::Provider;
use crate::value::edit::{self, Edit};
use crate::value::hash::PackageHash;
use crate::value::release::Tool;
use crate::value::source::Source;
use crate::value::words::join;

#[derive(Clone, PartialEq)]
pub enum LockChange {
    AddHashes(Provider, BTreeSet<PackageHash>),
    SetConstraints(Provider, String),
    Add(NewEntry),
    Remove(Provider),
}

#[derive(Clone, PartialEq)]
pub struct NewEntry {
    pub provider: Provider,
    pub version: Version,
    pub constraints: String,
    pub hashes: BTreeSet<PackageHash>,
}

/// The text after `changes`. An empty file gets the header of `tool`.
pub fn apply(source: &Arc<Source>, changes: &[LockChange], tool: Tool) -> String {
    let mut text = source.text.clone();
    if text.is_empty() {
        let command = tool.command();
        text = format!(
            "# This file is maintained automatically by \"{command} init\".\n# Manual edits may be lost in future updates.\n"
        );
    }
    for change in changes {
        let file = parse(Source::new(source.path.clone(), text.into()));
        text = edit::apply(&file.source.text, edits(&file, change).unwrap_or_default());
    }
    text
}

fn edits(file: &LockFile, change: &LockChange) -> Option<Vec<Edit>> {
    let source = &file.source;
    Some(match change {
        LockChange::AddHashes(provider, hashes) => {
            add_hashes(source, file.entry(provider)?, hashes)
        }
        LockChange::SetConstraints(provider, constraints) => {
            set_constraints(source, file.entry(provider)?, constraints)
        }
        LockChange::Remove(provider) => vec![remove(source, file.entry(provider)?)],
        LockChange::Add(new) if file.entry(&new.provider).is_some() => return None,
        LockChange::Add(new) => {
            let newline = source.newline();
            let block = render(new, newline);
            vec![match file
                .entries
                .iter()
                .position(|entry| entry.provider > new.provider)
            {
                Some(0) => Edit::insert(
                    file.entries[0].layout.block.start,
                    format!("{block}{newline}{newline}"),
                ),
                Some(next) => {
                    let end = source
                        .line(
                            source
                                .position(file.entries[next - 1].layout.block.end)
                                .line,
                        )
                        .end;
                    Edit::insert(end, format!("{newline}{newline}{block}"))
                }
                None => {
                    let gap = newline.repeat(2 - usize::from(source.text.ends_with('\n')));
                    Edit::insert(source.text.len(), format!("{gap}{block}{newline}"))
                }
            }]
        }
    })
}

fn quoted(hash: &PackageHash) -> String {
    hcl::edit::expr::Expression::from(hash.to_string()).to_string()
}

fn hashes_argument<'a>(hashes: impl IntoIterator<Item = &'a PackageHash>, newline: &str) -> String {
    format!(
        "hashes = [{newline}{}  ]",
        join(
            hashes
                .into_iter()
                .map(|hash| format!("    {},{newline}", quoted(hash))),
            ""
        )
    )
}

/// An entry's block as Terraform writes it, with no line ending after it.
pub(super) fn render(entry: &NewEntry, newline: &str) -> String {
    let NewEntry {
        provider,
        version,
        constraints,
        hashes,
    } = entry;
    let mut lines = vec![format!("provider \"{provider}\" {{")];
    if constraints.is_empty() {
        lines.push(format!("  version = \"{version}\""));
    } else {
        lines.extend([
            format!("  version     = \"{version}\""),
            format!("  constraints = \"{constraints}\""),
        ]);
    }
    if !hashes.is_empty() {
        lines.push(format!("  {}", hashes_argument(hashes, newline)));
    }
    format!("{}{newline}}}", lines.join(newline))
}

/// Takes an entry out with the blank line before it.
pub(super) fn remove(source: &Source, entry: &LockEntry) -> Edit {
    let block = entry.layout.block.clone();
    let lines = source.whole_lines(block.clone()).unwrap_or(block);
    let blank = source.text[..lines.start].ends_with(&source.newline().repeat(2));
    Edit::delete(lines.start - if blank { source.newline().len() } else { 0 }..lines.end)
}

/// Adds an argument on a line of its own after `after`, and opens up a block that has one line.
fn add_argument(
    source: &Source,
    entry: &LockEntry,
    after: &Range<usize>,
    argument: &str,
) -> Vec<Edit> {
    let (newline, Range { start, end }) = (source.newline(), entry.layout.block.clone());
    if source.text[start..end].contains('\n') {
        let line_end = source.line(source.position(after.end).line).end;
        return vec![Edit::insert(line_end, format!("{newline}  {argument}"))];
    }
    let open = source.text[..after.start].trim_end().len();
    vec![
        Edit::replace(open..after.start, format!("{newline}  ")),
        Edit::replace(
            after.end..end - 1,
            format!("{newline}  {argument}{newline}"),
        ),
    ]
}

fn set_constraints(source: &Source, entry: &LockEntry, new: &str) -> Vec<Edit> {
    let layout = &entry.layout;
    let version = |pad: &str| {
        Edit::replace(
            layout.version.clone(),
            format!("version {pad}= \"{}\"", entry.version),
        )
    };
    let argument = format!("constraints = \"{new}\"");
    match &layout.constraints {
        _ if entry.constraints == new || !source.text[layout.block.clone()].contains('\n') => {
            Vec::new()
        }
        Some(old) if new.is_empty() => {
            vec![version(""), Edit::delete(source.removal(old.clone()))]
        }
        Some(old) => vec![Edit::replace(old.clone(), argument)],
        None => [
            vec![version("    ")],
            add_argument(source, entry, &layout.version, &argument),
        ]
        .concat(),
    }
}

pub(super) fn add_hashes(
    source: &Source,
    entry: &LockEntry,
    hashes: &BTreeSet<PackageHash>,
) -> Vec<Edit> {
    let (layout, newline) = (&entry.layout, source.newline());
    let new: Vec<&PackageHash> = hashes.difference(&entry.hashes).collect();
    let Some(((_, last), argument)) = layout
        .items
        .last()
        .zip(layout.hashes.as_ref())
        .filter(|_| !new.is_empty())
    else {
        let after = layout
            .constraints
            .as_ref()
            .filter(|old| old.start > layout.version.start)
            .unwrap_or(&layout.version);
        return if new.is_empty() {
            Vec::new()
        } else {
            add_argument(source, entry, after, &hashes_argument(new, newline))
        };
    };
    let has_comments = !lex(&source.text[argument.clone()]).comments.is_empty();
    let is_tidy =
        layout.items.is_sorted_by(|a, b| a.0 < b.0) && source.text[argument.clone()].contains('\n');
    if !has_comments && !is_tidy {
        return vec![Edit::replace(
            argument.clone(),
            hashes_argument(hashes.union(&entry.hashes), newline),
        )];
    }
    let indent = source.indent(last.start);
    let mut edits = Vec::new();
    let mut needs_comma = !source.text[last.end..].trim_start().starts_with(',');
    for hash in new {
        if let Some((_, next)) = layout.items.iter().find(|(old, _)| old > hash) {
            edits.push(Edit::insert(
                next.start,
                format!("{},{newline}{indent}", quoted(hash)),
            ));
            continue;
        }
        if std::mem::take(&mut needs_comma) {
            edits.push(Edit::insert(last.end, ","));
        }
        let end = source.text[..argument.end - 1].trim_end().len();
        edits.push(Edit::insert(
            end,
            format!("{newline}{indent}{},", quoted(hash)),
        ));
    }
    edits
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn entry(name: &str, constraints: &str, hashes: &BTreeSet<String>) -> NewEntry {
        NewEntry {
            provider: Provider::implied(name, Tool::Terraform),
            version: Version::new(1, 0, 0),
            constraints: constraints.to_owned(),
            hashes: hashes.iter().map(|hash| hash.parse().unwrap()).collect(),
        }
    }

    fn written(entries: &[NewEntry], newline: &str) -> String {
        let header = apply(&Source::of("l", ""), &[], Tool::Terraform).replace('\n', newline);
        entries.iter().fold(header, |text, entry| {
            format!("{text}{newline}{}{newline}", render(entry, newline))
        })
    }

    #[test]
    fn comments_and_odd_layouts_survive() {
        let NewEntry {
            provider, hashes, ..
        } = entry("a", "", &["h1:a", "h1:c"].map(String::from).into());
        let changes = [LockChange::AddHashes(provider, hashes)];
        let extended = |body: &str| {
            let text = apply(
                &Source::of(
                    "l",
                    format!("provider \"registry.terraform.io/hashicorp/a\" {body}"),
                ),
                &changes,
                Tool::Terraform,
            );
            text.split_once("a\" ").unwrap().1.to_owned()
        };
        assert_eq!(
            extended("{\n  version = \"1.0.0\"\n  hashes = [\n    \"h1:b\" # mac\n  ]\n}"),
            "{\n  version = \"1.0.0\"\n  hashes = [\n    \"h1:a\",\n    \"h1:b\", # mac\n    \"h1:c\",\n  ]\n}"
        );
        assert_eq!(
            extended("{ version = \"1.0.0\" }"),
            "{\n  version = \"1.0.0\"\n  hashes = [\n    \"h1:a\",\n    \"h1:c\",\n  ]\n}"
        );
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn edits_give_what_writing_afresh_gives(
            old in prop::collection::btree_set("(h1|zh):[a-cA]", 0..5),
            new in prop::collection::btree_set("(h1|zh):[a-cA]", 0..5),
            (before, after) in (r"(~> 1\.0)?", r"(~> 1\.[01])?"),
            added in "[ace]",
            newline in "\r?\n",
        ) {
            let start = [entry("b", &before, &old), entry("d", "", &old), entry("f", "", &old)];
            let extended = entry("b", &after, &old.union(&new).cloned().collect());
            let changes = [
                LockChange::AddHashes(extended.provider.clone(), entry("b", "", &new).hashes),
                LockChange::SetConstraints(extended.provider.clone(), after),
                LockChange::Remove(start[2].provider.clone()),
                LockChange::Add(entry(&added, "", &new)),
            ];
            let mut end = [extended, start[1].clone(), entry(&added, "", &new)];
            end.sort_by_key(|entry| entry.provider.clone());
            prop_assert_eq!(apply(&Source::of("l", written(&start, &newline)), &changes, Tool::Terraform), written(&end, &newline));
        }
    }
}
