//! Writes sources and constraints into a module's `required_providers`.
//!
//! The result is a set of edits that leaves the rest of each file as it is. New lines follow the
//! file's line endings and indentation, and are laid out as `terraform fmt` would lay them out.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::file::{ConfigFile, Requirement};
use super::module::Module;
use crate::value::edit::Edit;
use crate::value::path::FilePath;
use crate::value::source::{Encoding, Source};

/// What to add to the entry of one local name.
#[derive(Clone, Default)]
pub struct Declaration {
    pub source: Option<String>,
    /// Constraints as they were written, without quotes.
    pub versions: Vec<String>,
}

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
                edits: amend(entry, declaration),
            });
        } else {
            let fields = field_lines(declaration, None);
            new_entries.extend(in_braces(&format!("{name} ="), fields));
        }
    }
    if new_entries.is_empty() {
        return changes;
    }

    if let Some(file) = file_for_new_entries(module) {
        let edit = add_entries(file, new_entries);
        changes.push(SourceEdits {
            source: Arc::clone(&file.source),
            edits: vec![edit],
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
    file.source.path.name().ends_with(".tf") && !file.is_link && !file.terraform_blocks.is_empty()
}

/// Adds the lines of new entries to a file, with those of the enclosing blocks that it lacks.
fn add_entries(file: &ConfigFile, entries: Vec<String>) -> Edit {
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
    append_terraform_block(&file.source, entries)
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

    let block = in_braces("terraform", in_braces("required_providers", entries)).join(newline);
    Edit::insert(source.text.len(), format!("{gap}{block}{newline}"))
}

/// Adds lines at the end of a block, and opens up a block that stands on one line.
fn append_to_block(source: &Source, block: &Range<usize>, lines: &[String]) -> Edit {
    let newline = source.newline();
    let indent = source.indent(block.start);
    let added: String = lines
        .iter()
        .map(|line| format!("{indent}  {line}{newline}"))
        .collect();

    let closing_brace = block.end - 1;
    if let Some(last_line) = source.whole_lines(closing_brace..block.end) {
        return Edit::insert(last_line.start, added);
    }

    let after_opening_brace = source.text[block.clone()].find('{').map_or(0, |at| at + 1);
    let inside = block.start + after_opening_brace..closing_brace;
    let kept = match source.text[inside.clone()].trim() {
        "" => String::new(),
        text => format!("{indent}  {text}{newline}"),
    };
    Edit::replace(inside, format!("{newline}{kept}{added}{indent}"))
}

/// Adds what `declaration` asks for to an entry that exists. A `source` that is there is kept.
fn amend(entry: &Requirement, declaration: &Declaration) -> Vec<Edit> {
    if !entry.is_object {
        return vec![replace_bare_constraint(entry, declaration)];
    }

    let mut edits = Vec::new();
    let mut missing = Declaration::default();

    if entry.source.is_none() {
        missing.source.clone_from(&declaration.source);
    }
    if let Some(written) = &entry.version {
        if let Some(joined) = joined_versions(Some(written.span.text()), declaration) {
            edits.push(Edit::replace(written.span.range.clone(), joined));
        }
    } else {
        missing.versions.clone_from(&declaration.versions);
    }

    for field in field_lines(&missing, None) {
        edits.push(insert_field(entry, field));
    }
    edits
}

/// Turns an entry of the 0.12 form, `name = "CONSTRAINT"`, into an object.
fn replace_bare_constraint(entry: &Requirement, declaration: &Declaration) -> Edit {
    let file = &entry.span.source;
    let existing = entry.version.as_ref().map(|version| version.span.text());
    let line_break = format!("{}{}", file.newline(), file.indent(entry.value.start));

    let object = in_braces("", field_lines(declaration, existing)).join(&line_break);
    Edit::replace(entry.value.clone(), object.trim_start())
}

/// Inserts a field at the start of an entry's object: on a new line if the `{` ends its line.
fn insert_field(entry: &Requirement, field: String) -> Edit {
    let file = &entry.span.source;
    let newline = file.newline();
    let after_brace = entry.value.start + 1;

    let line_end = match file.text[after_brace..entry.value.end].split_once(newline) {
        Some((rest_of_line, _)) if rest_of_line.trim().is_empty() => {
            after_brace + rest_of_line.len()
        }
        _ => return Edit::insert(after_brace, format!(" {field},")),
    };

    // `terraform fmt` lines up the `=` of `source` with that of the `version` that is there.
    let field = if entry.version.is_some() {
        field.replace("source =", "source  =")
    } else {
        field
    };
    let indent = file.indent(entry.value.start);
    Edit::insert(line_end, format!("{newline}{indent}  {field}"))
}

/// `head {`, then `lines` indented, then `}`.
fn in_braces(head: &str, lines: Vec<String>) -> Vec<String> {
    let mut block = vec![format!("{head} {{")];
    for line in lines {
        block.push(format!("  {line}"));
    }
    block.push("}".to_owned());
    block
}

/// The `source` and `version` lines of an entry, aligned as `terraform fmt` aligns them.
/// `existing` is the constraint that the entry has already, with its quotes.
fn field_lines(declaration: &Declaration, existing: Option<&str>) -> Vec<String> {
    let version = joined_versions(existing, declaration);
    let mut lines = Vec::new();

    if let Some(source) = &declaration.source {
        let padding = if version.is_some() { " " } else { "" };
        lines.push(format!("source {padding}= \"{source}\""));
    }
    if let Some(version) = version {
        lines.push(format!("version = {version}"));
    }
    lines
}

/// One quoted string with the constraint that is there and those to be added, if there are any.
fn joined_versions(existing: Option<&str>, declaration: &Declaration) -> Option<String> {
    let mut constraints = Vec::new();
    if let Some(quoted) = existing {
        constraints.push(quoted.trim_matches('"'));
    }
    for version in &declaration.versions {
        if !constraints.contains(&version.as_str()) {
            constraints.push(version);
        }
    }

    if constraints.is_empty() {
        return None;
    }
    Some(format!("\"{}\"", constraints.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::edit;

    /// `text` after `a` has been declared with the source `acme/a` and with `versions`.
    fn declared(text: &str, versions: &[&str]) -> String {
        let module = Module::of(&[("main.tf", text)]);
        let declaration = Declaration {
            source: Some("acme/a".into()),
            versions: versions.iter().map(|version| version.to_string()).collect(),
        };
        let declarations = BTreeMap::from([("a".to_owned(), declaration)]);

        let SourceEdits { source, edits } = edits(&module, &declarations).remove(0);
        edit::apply(&source.text, edits)
    }

    fn file_with(entries: &str) -> String {
        format!("terraform {{\n  required_providers {{\n{entries}  }}\n}}\n")
    }

    fn file_with_source_and(version: &str) -> String {
        file_with(&format!(
            "    a = {{\n      source  = \"acme/a\"\n      version = \"{version}\"\n    }}\n"
        ))
    }

    #[test]
    fn an_entry_is_written_into_whatever_is_there() {
        let expected = file_with("    a = {\n      source = \"acme/a\"\n    }\n");

        for text in [
            "",
            "terraform {}\n",
            "terraform {\n}\n",
            "terraform {\n  required_providers {}\n}\n",
            &file_with(""),
        ] {
            assert_eq!(declared(text, &[]), expected, "{text}");
        }

        let with_crlf = file_with("").replace('\n', "\r\n");
        assert_eq!(declared(&with_crlf, &[]), expected.replace('\n', "\r\n"));
    }

    #[test]
    fn constraints_are_kept_and_joined() {
        let bare = file_with("    a = \"~> 1.0\"\n");
        assert_eq!(declared(&bare, &[]), file_with_source_and("~> 1.0"));

        let object = file_with("    a = {\n      version = \"~> 1.0\"\n    }\n");
        assert_eq!(
            declared(&object, &["!= 1.2"]),
            file_with_source_and("~> 1.0, != 1.2")
        );

        let on_one_line = file_with("    a = { version = \"1\" }\n");
        assert_eq!(
            declared(&on_one_line, &["1"]),
            file_with("    a = { source = \"acme/a\", version = \"1\" }\n")
        );
    }
}
