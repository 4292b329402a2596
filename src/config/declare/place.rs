//! Chooses the file and the block that get a declaration, and adds the entries that are new.
//!
//! An entry that exists is amended where it takes effect. That may be in an override file, whose
//! entry replaces the whole of an ordinary one.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::amend;
use super::declaration::{Declaration, in_braces};
use crate::config::file::{ConfigFile, Requirement};
use crate::config::module::Module;
use crate::syntax::tokens::{Kind, tokenize};
use crate::value::edit::Edit;
use crate::value::path::FilePath;
use crate::value::source::{Encoding, Source};

/// Edits to one file.
pub struct SourceEdits {
    pub source: Arc<Source>,
    pub edits: Vec<Edit>,
}

/// The file that is created for new entries if the module has no better place for them.
const NEW_FILE: &str = "versions.tf";

/// Whether the entry for the local name `name` can be written safely.
pub fn is_possible(module: &Module, name: &str) -> bool {
    // Where the two tools read different files, no one place is right for both.
    if !module.is_complete() || module.has_variants {
        return false;
    }

    let file = match existing_entry(module, name) {
        Some(entry) if !has_plain_constraint(entry) => return false,
        Some(entry) => file_of_entry(module, entry),
        None => file_for_new_entries(module),
    };
    file.is_none_or(is_editable)
}

/// The file that the entry for the local name `name` is in, or would go into.
pub fn file_for(module: &Module, name: &str) -> FilePath {
    if let Some(entry) = existing_entry(module, name) {
        return entry.span.source.path.clone();
    }
    match file_for_new_entries(module) {
        Some(file) => file.source.path.clone(),
        None => module.dir.join(NEW_FILE),
    }
}

/// The edits that make the declarations, which are given by local name.
pub fn edits(module: &Module, declarations: &BTreeMap<String, Declaration>) -> Vec<SourceEdits> {
    let mut changes = Vec::new();
    let mut new_entries = Vec::new();

    for (name, declaration) in declarations {
        if let Some(entry) = existing_entry(module, name) {
            changes.push(SourceEdits {
                source: Arc::clone(&entry.span.source),
                edits: amend::edits(entry, declaration),
            });
        } else {
            new_entries.extend(in_braces(&format!("{name} ="), declaration.lines()));
        }
    }
    if new_entries.is_empty() {
        return changes;
    }

    if let Some(file) = file_for_new_entries(module) {
        changes.push(SourceEdits {
            source: Arc::clone(&file.source),
            edits: add_entries(file, new_entries),
        });
    } else {
        let source = Source::new(module.dir.join(NEW_FILE), Vec::new());
        let edit = append_terraform_block(&source, new_entries);
        changes.push(SourceEdits {
            source,
            edits: vec![edit],
        });
    }
    changes
}

fn existing_entry<'a>(module: &'a Module, name: &str) -> Option<&'a Requirement> {
    module.providers.get(name)?.requirement.as_ref()
}

/// Whether its constraint, if it has one, is in quotes. Only then can it be written again.
fn has_plain_constraint(entry: &Requirement) -> bool {
    entry.version.as_ref().is_none_or(|version| {
        let text = version.span.text();
        text.starts_with('"') && text.ends_with('"')
    })
}

fn file_of_entry<'a>(module: &'a Module, entry: &Requirement) -> Option<&'a ConfigFile> {
    let mut files = module.files.iter().map(Arc::as_ref);
    files.find(|file| Arc::ptr_eq(&file.source, &entry.span.source))
}

/// JSON is usually generated, a link is shared with other modules, and Terraform cannot read
/// UTF-16.
fn is_editable(file: &ConfigFile) -> bool {
    !file.is_json() && !file.is_link && file.source.encoding != Encoding::Utf16
}

/// The existing file that gets new entries, if any.
///
/// A module may have only one `required_providers` block, so a file that has one comes first. Then
/// comes `versions.tf`, and then a `.tf` file that has a `terraform` block.
fn file_for_new_entries(module: &Module) -> Option<&ConfigFile> {
    first_ordinary_file(module, |file| !file.requirement_blocks.is_empty())
        .or_else(|| first_ordinary_file(module, |file| file.source.path.name() == NEW_FILE))
        .or_else(|| first_ordinary_file(module, has_editable_terraform_block))
}

/// The first file that is not an override file and passes `test`.
fn first_ordinary_file(module: &Module, test: fn(&ConfigFile) -> bool) -> Option<&ConfigFile> {
    let mut files = module.files.iter().map(Arc::as_ref);
    files.find(|file| !file.is_override && test(file))
}

fn has_editable_terraform_block(file: &ConfigFile) -> bool {
    let path = &file.source.path;
    path.name().ends_with(".tf")
        && !path.is_generated()
        && !file.is_link
        && !file.terraform_blocks.is_empty()
}

/// Adds the lines of new entries to a file, with those of the enclosing blocks that it lacks.
fn add_entries(file: &ConfigFile, entries: Vec<String>) -> Vec<Edit> {
    if let Some(block) = file.requirement_blocks.first() {
        return append_to_block(&file.source, block, &entries);
    }
    if let Some(block) = file.terraform_blocks.first() {
        return append_to_block(
            &file.source,
            block,
            &in_braces("required_providers", entries),
        );
    }
    vec![append_terraform_block(&file.source, entries)]
}

/// Adds a `terraform` block with these entries at the end of a file, after a blank line.
fn append_terraform_block(source: &Source, entries: Vec<String>) -> Edit {
    let newline = source.newline();
    let gap = if source.text.is_empty() {
        String::new()
    } else if source.text.ends_with('\n') {
        newline.to_owned()
    } else {
        newline.repeat(2)
    };

    let block = in_braces("terraform", in_braces("required_providers", entries));
    Edit::insert(source.text.len(), gap + &source.lines_of("", &block))
}

/// Adds lines at the end of a block, and opens up a block that stands on one line. What the block
/// holds is not touched, so other edits may change that.
fn append_to_block(source: &Source, block: &Range<usize>, lines: &[String]) -> Vec<Edit> {
    let newline = source.newline();
    let indent = source.indent(block.start);
    let added = source.lines_of(&format!("{indent}  "), lines);

    let closing_brace = block.end - 1;
    let content_end = source.text[..closing_brace].trim_end().len();
    if let Some(last_break) = source.text[content_end..closing_brace].rfind('\n') {
        return vec![Edit::insert(content_end + last_break + 1, added)];
    }

    let mut edits = vec![Edit::replace(
        content_end..closing_brace,
        format!("{newline}{added}{indent}"),
    )];
    if let Some(gap) = gap_after_opening_brace(source, block) {
        edits.push(Edit::replace(gap, format!("{newline}{indent}  ")));
    }
    edits
}

/// The spaces between a block's `{` and what it holds, if that starts on the same line.
fn gap_after_opening_brace(source: &Source, block: &Range<usize>) -> Option<Range<usize>> {
    let tokens = tokenize(&source.text[block.clone()]);
    let brace = tokens.iter().position(|token| token.is("{"))?;
    let first = tokens.get(brace + 1)?;

    let gap = block.start + tokens[brace].end()..block.start + first.start;
    (first.kind != Kind::Newline && !first.is("}")).then_some(gap)
}
