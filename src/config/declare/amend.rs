//! Adds a declaration to an entry of `required_providers` that exists.
//!
//! The entry keeps its `source`, its constraint and its comments, and an object keeps its layout.

use super::declaration::{Declaration, in_braces};
use crate::config::file::Requirement;
use crate::syntax::comments::{self, Commented, Comments};
use crate::value::edit::Edit;
use crate::value::source::Source;

pub fn edits(entry: &Requirement, declaration: &Declaration) -> Vec<Edit> {
    let file = &entry.span.source;
    let written = Commented::find(file, entry.span.range.start, &entry.value);

    // A run that was stopped between two files has brought the comments here already.
    let present = comments::within(&file.text[written.removal.clone()]);
    let mut wanted = declaration.clone();
    wanted.comments = wanted
        .comments
        .unless_repeated(|comment| present.contains(comment));

    if entry.source.is_some() {
        wanted.source = None;
    }
    if let Some(version) = &entry.version {
        let existing = version.span.text().trim_matches('"');
        wanted.versions.insert(0, existing.to_owned());
    }

    let amendment = Amendment {
        entry,
        file,
        stands_alone: written.stands_alone,
        end: file.text[..written.removal.end].trim_end().len(),
    };
    amendment.edits(wanted)
}

struct Amendment<'a> {
    entry: &'a Requirement,
    file: &'a Source,
    /// False in a block that stands on one line.
    stands_alone: bool,
    /// Where the entry ends, with any comment after it.
    end: usize,
}

impl Amendment<'_> {
    /// `wanted` has the whole constraint, and a `source` only if the entry lacks one.
    fn edits(&self, wanted: Declaration) -> Vec<Edit> {
        let value = &self.file.text[self.entry.value.clone()];
        let is_empty_object = value.trim_matches(['{', ' ', '}']).is_empty();
        if !self.entry.is_object || is_empty_object {
            return self.replace_value(wanted);
        }

        let mut edits = Vec::new();
        if let Some(source) = &wanted.source {
            edits.push(self.insert_source(source));
        }
        if let Some(constraint) = wanted.constraint() {
            edits.extend(self.set_version(constraint, &wanted.comments));
        }
        edits
    }

    /// Writes a whole object in place of `{}`, or of the bare constraint that 0.12 wrote.
    fn replace_value(&self, mut wanted: Declaration) -> Vec<Edit> {
        let value = &self.entry.value;
        if !self.stands_alone {
            let object = format!("{{ {} }}", wanted.on_one_line());
            let mut edits = vec![Edit::replace(value.clone(), object)];
            edits.extend(self.attach(&wanted.comments, value.end));
            return edits;
        }

        // The comment after a bare constraint goes into the object with it.
        let mut replaced = value.clone();
        if !self.entry.is_object {
            replaced.end = self.end;
            let mut comments = Comments::after_value(&self.file.text[value.end..self.end]);
            comments.join(&wanted.comments);
            wanted.comments = comments;
        }

        let indent = self.file.indent(value.start);
        let object = self.file.lines_of(indent, &in_braces("", wanted.lines()));
        vec![Edit::replace(replaced, object.trim())]
    }

    /// Inserts `source` at the start of the object: on a new line if no field is beside the `{`.
    fn insert_source(&self, source: &str) -> Edit {
        let after_brace = self.entry.value.start + 1;
        let rest = self.rest_of_line(after_brace).trim_start();
        if !rest.is_empty() && !rest.starts_with('#') && !rest.starts_with("//") {
            return Edit::insert(after_brace, format!(" source = \"{source}\","));
        }

        let next_line = self.file.position(after_brace).line + 1;
        let next_line = self.file.line(next_line);
        let is_above_version = self.file.text[next_line.clone()]
            .trim_start()
            .starts_with("version");
        let padding = if is_above_version { " " } else { "" };

        let line = format!("source {padding}= \"{source}\"");
        Edit::insert(next_line.start, self.field_lines(&[line]))
    }

    fn set_version(&self, constraint: String, comments: &Comments) -> Vec<Edit> {
        if let Some(version) = &self.entry.version {
            let mut edits = self.attach(comments, version.span.range.end);
            if constraint != version.span.text() {
                edits.push(Edit::replace(version.span.range.clone(), constraint));
            }
            return edits;
        }

        let value = &self.entry.value;
        let field = format!("version = {constraint}");
        let last_line = self.file.line(self.file.position(value.end - 1).line);
        if self.file.text[last_line.start..value.end].trim() == "}" {
            let lines = self.field_lines(&comments.around(&field));
            return vec![Edit::insert(last_line.start, lines)];
        }

        let insertion = match &self.entry.source {
            Some(source) => Edit::insert(source.span.range.end, format!(", {field}")),
            None => Edit::insert(value.start + 1, format!(" {field},")),
        };
        let attached = self.attach(comments, insertion.range.end);
        [vec![insertion], attached].concat()
    }

    /// Puts comments around the line of a value that ends at `end`. The trailing one goes above
    /// too, unless that value is the last thing on its line.
    fn attach(&self, comments: &Comments, end: usize) -> Vec<Edit> {
        let line = self.file.line(self.file.position(end).line);
        let rest = self.rest_of_line(end).trim_matches([' ', '\t', ',', '}']);

        let mut edits = Vec::new();
        let mut above = comments.above.clone();
        match &comments.trailing {
            Some(comment) if self.stands_alone && rest.is_empty() => {
                edits.push(Edit::insert(line.end, format!(" {comment}")));
            }
            trailing => above.extend(trailing.clone()),
        }

        let lines = self.file.lines_of(self.file.indent(end), &above);
        edits.push(Edit::insert(line.start, lines));
        edits
    }

    /// Whole lines, indented as fields of the entry's object.
    fn field_lines(&self, lines: &[String]) -> String {
        let indent = self.file.indent(self.entry.value.start);
        self.file.lines_of(&format!("{indent}  "), lines)
    }

    fn rest_of_line(&self, offset: usize) -> &str {
        self.file.text[offset..].lines().next().unwrap_or_default()
    }
}
