//! Finds the place in the user's own files that an error in a copy is about.
//!
//! A repair that the binary refuses is not written. So a line of a repaired file is traced back to the
//! file as it is on the disk.

use std::ops::RangeInclusive;
use std::path::{Component, Path};
use std::sync::Arc;

use similar::TextDiff;

use super::diagnostics::{Diagnostic, Place};
use super::installed_modules::INSTALLED_MODULES;
use super::working_copy::WorkingCopy;
use crate::config::names::{self, CONFIGURATION};
use crate::load::{Overlay, Session};
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::syntax::tokens::{Kind, tokenize};
use crate::value::addr::Provider;
use crate::value::path::{FilePath, normalize, slashed};
use crate::value::source::{Position, Source, Span};

pub struct Places<'a> {
    pub session: &'a Session<'a>,
    pub overlay: &'a Overlay,
    pub root: &'a Root,
    pub copy: &'a WorkingCopy,
}

pub struct Found {
    pub location: Location,
    pub lines: Option<RangeInclusive<usize>>,
    pub in_module: Option<String>,
}

impl Places<'_> {
    /// None if the error names no file, or one of ours.
    pub fn of(&self, error: &Diagnostic) -> Option<Found> {
        let place = error.place.as_ref()?;
        let path = normalize(&self.copy.working_dir.join(&place.file));

        let installed = self.copy.working_dir.join(INSTALLED_MODULES);
        if let Ok(inside) = path.strip_prefix(installed) {
            return self.call_of_installed(inside, place.line);
        }

        let origins = &self.copy.origins;
        let origin = origins
            .get(&path)
            .or_else(|| origins.get(&dunce::canonicalize(&path).ok()?))?;
        Some(self.in_file(origin, place))
    }

    /// Where the root asks for a provider.
    pub fn of_provider(&self, provider: &Provider) -> Option<Location> {
        let (_, local) = self.root.uses(provider).next()?;
        Some(self.of_span(&local.span).location)
    }

    fn of_span(&self, span: &Span) -> Found {
        let Position { line, column } = span.position();
        let place = Place {
            file: String::new(),
            line,
            last_line: line,
            column: Some(column),
        };
        self.in_file(&span.source.path, &place)
    }

    /// `inside` starts with the names of the calls that lead to the module, as in `network.vpc/main.tf`.
    fn call_of_installed(&self, inside: &Path, line: usize) -> Option<Found> {
        let mut parts = inside.components();
        let Component::Normal(key) = parts.next()? else {
            return None;
        };
        let key = key.to_str()?;

        let mut node = &self.root.tree.nodes[0];
        let mut last_own_call = None;
        for name in key.split('.') {
            last_own_call = node.module.calls.get(name).or(last_own_call);
            let callee = node.children.get(name);
            match callee.map(|&index| &self.root.tree.nodes[index]) {
                Some(callee) if !callee.is_remote => node = callee,
                _ => break,
            }
        }

        let address = key.replace('.', ".module.");
        let file = slashed(parts.as_path());
        Some(Found {
            in_module: Some(format!("line {line} of {file} in module.{address}")),
            ..self.of_span(&last_own_call?.span)
        })
    }

    fn in_file(&self, path: &FilePath, place: &Place) -> Found {
        // For a provider with no block, the binary gives line 0.
        let (line, last_line) = (place.line.max(1), place.last_line.max(1));

        let Some(source) = self.session.text(path) else {
            let is_new = self.overlay.texts.contains_key(path);
            let position = Position { line, column: 1 };
            return Found {
                location: if is_new {
                    Location::from(&self.root.dir)
                } else {
                    Location::at(path, Some(position))
                },
                lines: (!is_new).then_some(line..=last_line),
                in_module: None,
            };
        };

        let (first, column) = match self.overlay.texts.get(path) {
            Some(repaired) => line_before_repair(&source, repaired, line, place.column),
            None => (line, place.column),
        };
        let last = (first + last_line.saturating_sub(line)).max(closing_line(&source, first));

        Found {
            location: location_in(&source, first, column),
            lines: Some(first..=last),
            in_module: None,
        }
    }
}

/// The line on which the brackets that open on `line` are closed. An error at the header of a block is
/// about all of it.
fn closing_line(source: &Source, line: usize) -> usize {
    let start = source.line(line).start;
    let tokens = tokenize(&source.text);

    let mut depth = 0;
    for token in tokens.iter().skip_while(|token| token.start < start) {
        depth += token.nesting();
        if depth <= 0 && token.kind == Kind::Newline {
            return source.position(token.start).line;
        }
    }
    source.position(source.text.len()).line
}

/// The column is kept only if the line is unchanged.
fn line_before_repair(
    original: &Source,
    repaired: &Source,
    line: usize,
    column: Option<usize>,
) -> (usize, Option<usize>) {
    let diff = TextDiff::from_lines(&original.text, &repaired.text);
    let mut operations = diff.ops().iter();
    let Some(operation) = operations.find(|found| found.new_range().contains(&(line - 1))) else {
        return (1, None);
    };

    let (old, new) = (operation.old_range(), operation.new_range());
    let offset = (line - 1 - new.start).min(old.len().saturating_sub(1));
    let before = old.start + offset + 1;

    let is_unchanged = original.text[original.line(before)] == repaired.text[repaired.line(line)];
    (before, column.filter(|_| is_unchanged))
}

/// A report shows the literals that a span covers, so this one covers a name at most. A file of
/// variables has only values, and none of it is shown.
fn location_in(source: &Arc<Source>, line: usize, column: Option<usize>) -> Location {
    let range = source.line(line);
    let text = &source.text[range.clone()];
    let offset = match column {
        Some(column) => text.char_indices().nth(column.saturating_sub(1)),
        None => text.char_indices().find(|(_, c)| !c.is_whitespace()),
    };
    let start = range.start + offset.map_or(0, |(offset, _)| offset);

    let is_native = names::is_one_of(source.path.name(), &CONFIGURATION)
        && !source.path.name().ends_with(".json");
    match name_at(source, start).filter(|_| is_native) {
        Some(span) => Location::from(&span),
        None => Location::unquoted(&source.span(start..start)),
    }
}

/// A word that stands alone may be a secret that lacks its quotes, so something must follow it.
fn name_at(source: &Arc<Source>, start: usize) -> Option<Span> {
    let tokens = tokenize(&source.text);
    let index = tokens.iter().position(|token| token.start == start)?;
    let (word, next) = (tokens[index], tokens.get(index + 1)?);
    if word.is(".") && next.kind == Kind::Word {
        return Some(source.span(start..next.end()));
    }

    let is_name = word.kind == Kind::Word
        && (next.kind == Kind::OpenQuote || [".", "=", "(", "{"].iter().any(|sign| next.is(sign)));
    is_name.then(|| source.span(word.range()))
}
