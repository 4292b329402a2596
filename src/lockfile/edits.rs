//! The byte-range edits that add, remove or change one entry of a lock file.
//!
//! On a file that Terraform wrote, they give what Terraform would write. On any other file,
//! comments and line endings stay as they are.

use std::collections::BTreeSet;
use std::ops::Range;

use super::file::{EntryLayout, HashItem, LockEntry, LockFile};
use super::render::{self, NewEntry};
use crate::syntax::lexical::lex;
use crate::value::edit::Edit;
use crate::value::hash::PackageHash;
use crate::value::source::Source;

/// Inserts an entry before the first one that sorts after it, or else at the end of the file.
pub fn add_entry(file: &LockFile, new: &NewEntry) -> Edit {
    let source = &file.source;
    let newline = source.newline();
    let block = render::block(new, newline);

    let next = file
        .entries
        .iter()
        .position(|entry| entry.provider > new.provider);

    match next {
        Some(0) => {
            let start = file.entries[0].layout.block.start;
            Edit::insert(start, format!("{block}{newline}{newline}"))
        }
        // It goes right after the previous entry, so that a comment on the next one stays with
        // that.
        Some(next) => {
            let end = line_end(source, file.entries[next - 1].layout.block.end);
            Edit::insert(end, format!("{newline}{newline}{block}"))
        }
        None => {
            let gap = newline.repeat(if source.text.ends_with('\n') { 1 } else { 2 });
            Edit::insert(source.text.len(), format!("{gap}{block}{newline}"))
        }
    }
}

/// Removes an entry, together with the blank line before it.
pub fn remove_entry(source: &Source, entry: &LockEntry) -> Edit {
    let block = entry.layout.block.clone();
    let mut range = source.whole_lines(block.clone()).unwrap_or(block);

    let newline = source.newline();
    if source.text[..range.start].ends_with(&newline.repeat(2)) {
        range.start -= newline.len();
    }
    Edit::delete(range)
}

/// Sets `constraints`, or removes it if `new` is empty. A block on one line is left as it is.
pub fn set_constraints(source: &Source, entry: &LockEntry, new: &str) -> Vec<Edit> {
    let layout = &entry.layout;
    if entry.constraints == new || !spans_lines(source, &layout.block) {
        return Vec::new();
    }

    let argument = render::constraints_argument(new);
    let realign_version = Edit::replace(
        layout.version.clone(),
        render::version_argument(&entry.version, new),
    );

    match layout.constraints.clone() {
        Some(old) if new.is_empty() => vec![realign_version, Edit::delete(source.removal(old))],
        Some(old) => vec![Edit::replace(old, argument)],
        None => {
            let mut edits = vec![realign_version];
            edits.extend(add_argument(source, layout, &layout.version, &argument));
            edits
        }
    }
}

/// Adds those of `hashes` that the entry does not have yet.
pub fn add_hashes(source: &Source, entry: &LockEntry, hashes: &BTreeSet<PackageHash>) -> Vec<Edit> {
    let missing: Vec<&PackageHash> = hashes.difference(&entry.hashes).collect();
    if missing.is_empty() {
        return Vec::new();
    }

    let layout = &entry.layout;
    let items = &layout.hash_items;
    let (Some(argument), Some(last)) = (&layout.hashes, items.last()) else {
        let argument = render::hashes_argument(missing, source.newline());
        return add_argument(source, layout, last_argument(layout), &argument);
    };

    // An untidy list is written afresh, unless that would lose a comment.
    let is_tidy = items.is_sorted_by(|a, b| a.hash < b.hash) && spans_lines(source, argument);
    let has_comments = !lex(&source.text[argument.clone()]).comments.is_empty();
    if !is_tidy && !has_comments {
        let text = render::hashes_argument(hashes.union(&entry.hashes), source.newline());
        return vec![Edit::replace(argument.clone(), text)];
    }

    insert_into_list(source, argument, items, last, &missing)
}

/// Inserts each hash before the first item that sorts after it, or else at the end of the list.
/// `argument` is the whole `hashes` argument, and `last` the last of its `items`.
fn insert_into_list(
    source: &Source,
    argument: &Range<usize>,
    items: &[HashItem],
    last: &HashItem,
    hashes: &[&PackageHash],
) -> Vec<Edit> {
    let newline = source.newline();
    let indent = source.indent(last.range.start);
    let closing_bracket = argument.end - 1;
    let list_end = source.text[..closing_bracket].trim_end().len();
    let mut ends_with_comma = source.text[last.range.end..].trim_start().starts_with(',');

    let mut edits = Vec::new();
    for &hash in hashes {
        let quoted = render::quoted(hash);
        if let Some(next) = items.iter().find(|item| item.hash > *hash) {
            let text = format!("{quoted},{newline}{indent}");
            edits.push(Edit::insert(next.range.start, text));
            continue;
        }

        if !ends_with_comma {
            edits.push(Edit::insert(last.range.end, ","));
            ends_with_comma = true;
        }
        edits.push(Edit::insert(
            list_end,
            format!("{newline}{indent}{quoted},"),
        ));
    }
    edits
}

/// Whichever of `version` and `constraints` is written later.
fn last_argument(layout: &EntryLayout) -> &Range<usize> {
    match &layout.constraints {
        Some(constraints) if constraints.start > layout.version.start => constraints,
        _ => &layout.version,
    }
}

/// Adds an argument on a line of its own after the argument `previous`.
fn add_argument(
    source: &Source,
    layout: &EntryLayout,
    previous: &Range<usize>,
    argument: &str,
) -> Vec<Edit> {
    let newline = source.newline();
    if spans_lines(source, &layout.block) {
        let end = line_end(source, previous.end);
        return vec![Edit::insert(end, format!("{newline}  {argument}"))];
    }

    // HCL allows only one argument in a block on one line, so the block has to be opened up.
    let after_opening_brace = source.text[..previous.start].trim_end().len();
    let closing_brace = layout.block.end - 1;
    vec![
        Edit::replace(after_opening_brace..previous.start, format!("{newline}  ")),
        Edit::replace(
            previous.end..closing_brace,
            format!("{newline}  {argument}{newline}"),
        ),
    ]
}

fn spans_lines(source: &Source, range: &Range<usize>) -> bool {
    source.text[range.clone()].contains('\n')
}

/// The end of the line that holds `offset`, before its line ending.
fn line_end(source: &Source, offset: usize) -> usize {
    source.line(source.position(offset).line).end
}
