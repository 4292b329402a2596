//! A place in a file, with how much of it a report may show.

use std::fmt::{self, Display};
use std::ops::Range;

use crate::state::ProviderField;
use crate::value::path::FilePath;
use crate::value::source::{Position, Span};
use crate::value::words::clip;

/// Where a finding points.
#[derive(Clone)]
pub struct Location {
    pub path: FilePath,
    /// None for a whole file or folder.
    pub position: Option<Position>,
    pub excerpt: Excerpt,
}

/// What a report may show of the place.
#[derive(Clone)]
pub enum Excerpt {
    Nothing,
    /// Its line, with other literals masked.
    Code(Span),
    /// Nothing, because its line could hold a secret that is not a literal. The span is kept so that
    /// an ignore comment can still apply.
    Withheld(Span),
    /// A line made up for the purpose, and the part of it to underline. The real line of a state
    /// could be the whole state.
    Made {
        line: String,
        marked: Range<usize>,
    },
}

impl Location {
    pub fn at(path: &FilePath, position: Option<Position>) -> Self {
        Self {
            path: path.clone(),
            position,
            excerpt: Excerpt::Nothing,
        }
    }

    /// The place of a `provider` string in a state.
    pub fn provider_field(path: &FilePath, field: &ProviderField) -> Self {
        const NAME: &str = "\"provider\": ";
        let line = format!(
            "{NAME}{}",
            serde_json::Value::from(clip(&field.value.text, 200))
        );
        let value = NAME.len()..line.len();
        Self {
            path: path.clone(),
            position: Some(field.position),
            excerpt: Excerpt::Made {
                line,
                marked: value,
            },
        }
    }

    /// The code that it points at, if that may be shown.
    pub fn code_without_spaces(&self) -> String {
        match &self.excerpt {
            Excerpt::Code(span) => span.text().split_whitespace().collect(),
            _ => String::new(),
        }
    }

    /// The place of a span, with nothing of its line shown.
    pub fn unquoted(span: &Span) -> Self {
        Self {
            excerpt: Excerpt::Withheld(span.clone()),
            ..Self::at(&span.source.path, Some(span.position()))
        }
    }
}

impl From<&Span> for Location {
    fn from(span: &Span) -> Self {
        Self {
            excerpt: Excerpt::Code(span.clone()),
            ..Self::unquoted(span)
        }
    }
}

impl From<&FilePath> for Location {
    fn from(path: &FilePath) -> Self {
        Self::at(path, None)
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.position {
            Some(Position { line, column }) => write!(f, "{}:{line}:{column}", self.path),
            None => self.path.fmt(f),
        }
    }
}
