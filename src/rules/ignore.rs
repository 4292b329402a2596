//! Reads the `# terraform-doctor:ignore RULE` comments with which users silence a finding.
//!
//! A comment that follows code covers its own line. A comment on a line by itself covers the next
//! line of code instead, and the whole block if that line opens one. Only the text of the file is
//! looked at, so comments also work in a file that does not parse.

use std::ops::RangeInclusive;

use super::RULES;
use crate::model::finding::{Excerpt, Location, RuleId};
use crate::value::source::Source;

const MARKER: &str = "terraform-doctor:ignore";

/// Whether `pattern` is a rule's id, or its first words, as `lock` is for `lock-invalid`. The
/// pattern may also be written `lock-` or `lock-*`.
pub fn matches(pattern: &str, id: &str) -> bool {
    let prefix = pattern.trim_end_matches(['*', '-']);

    id.strip_prefix(prefix)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// Whether a comment silences a rule's findings at this place.
pub fn is_ignored(location: &Location, rule: RuleId) -> bool {
    let (Excerpt::Code(span) | Excerpt::Withheld(span)) = &location.excerpt else {
        return false;
    };
    let source = &span.source;

    memchr::memmem::find_iter(source.text.as_bytes(), MARKER)
        .filter_map(|offset| IgnoreComment::at(source, offset))
        .filter(|comment| comment.names(rule))
        .any(|comment| {
            comment
                .covered_lines(source)
                .contains(&span.position().line)
        })
}

struct IgnoreComment<'a> {
    line: usize,
    follows_code: bool,
    /// The rest of the line after the marker: rule patterns, and then perhaps a reason.
    arguments: &'a str,
}

impl<'a> IgnoreComment<'a> {
    /// The comment whose marker is at `offset`, unless the marker does not start a comment.
    fn at(source: &'a Source, offset: usize) -> Option<Self> {
        let line = source.position(offset).line;
        let line_range = source.line(line);

        let before_marker = source.text[line_range.start..offset].trim_end();
        let code = ["#", "//", "/*"]
            .iter()
            .find_map(|opener| before_marker.strip_suffix(opener))?;

        Some(Self {
            line,
            follows_code: !code.trim().is_empty(),
            arguments: &source.text[offset + MARKER.len()..line_range.end],
        })
    }

    /// Whether one of its patterns matches `rule`. The patterns end at `--`, or at the first word
    /// that matches no rule at all. What follows is a reason, and may be anything.
    fn names(&self, rule: RuleId) -> bool {
        self.arguments
            .split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
            .take_while(|word| !word.starts_with("--") && matches_some_rule(word))
            .any(|pattern| matches(pattern, rule.0))
    }

    fn covered_lines(&self, source: &Source) -> RangeInclusive<usize> {
        let own_line = self.line..=self.line;
        if self.follows_code {
            return own_line;
        }
        next_item_lines(source, self.line).unwrap_or(own_line)
    }
}

fn matches_some_rule(pattern: &str) -> bool {
    RULES.iter().any(|rule| matches(pattern, rule.id.0))
}

/// The first line of code below `comment_line`, together with the block that it opens, if any.
fn next_item_lines(source: &Source, comment_line: usize) -> Option<RangeInclusive<usize>> {
    let from_comment = &source.text[source.line(comment_line).start..];
    let mut lines_below = (comment_line..).zip(from_comment.lines()).skip(1);

    let (first, code) = lines_below.find(|(_, text)| is_code(text))?;
    if !code.trim_end().ends_with(['{', '[', '(']) {
        return Some(first..=first);
    }

    // The block ends at the first closing bracket that is indented as its opening line is.
    let indent = &code[..code.len() - code.trim_start().len()];
    let last = lines_below
        .find(|(_, text)| closes_block(text, indent))
        .map_or(first, |(number, _)| number);
    Some(first..=last)
}

fn is_code(line: &str) -> bool {
    let text = line.trim();
    !text.is_empty() && !text.starts_with('#') && !text.starts_with("//")
}

fn closes_block(line: &str, indent: &str) -> bool {
    line.strip_prefix(indent)
        .is_some_and(|rest| rest.starts_with(['}', ']', ')']))
}
