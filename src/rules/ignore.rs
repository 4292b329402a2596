//! `# terraform-doctor:ignore RULE` comments. One covers its own line; if it stands alone, it covers
//! the next line instead, and the whole block if that line opens one.

use crate::model::finding::{Excerpt, Finding};
use crate::value::source::Source;

const MARKER: &str = "terraform-doctor:ignore";

/// Whether `pattern` is a rule's id, or its first words, as `lock` is for `lock-invalid`.
pub fn matches(pattern: &str, id: &str) -> bool {
    id.strip_prefix(pattern.trim_end_matches(['*', '-']))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

pub fn is_ignored(finding: &Finding) -> bool {
    let (Excerpt::Code(span) | Excerpt::Withheld(span)) = &finding.location.excerpt else {
        return false;
    };
    let (source, line) = (&span.source, span.position().line);
    memchr::memmem::find_iter(source.text.as_bytes(), MARKER).any(|at| {
        let own = source.position(at).line;
        let (before, after) = (
            &source.text[source.line(own).start..at],
            &source.text[at + MARKER.len()..source.line(own).end],
        );
        let Some(code) = ["#", "//", "/*"]
            .iter()
            .find_map(|opener| before.trim_end().strip_suffix(opener))
        else {
            return false;
        };
        let mut patterns = after
            .split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
            .take_while(|word| !word.starts_with("--"));
        // Words after the ids are a reason, and may be anything.
        let names_rule = patterns
            .by_ref()
            .take_while(|word| super::RULES.iter().any(|rule| matches(word, rule.id.0)))
            .any(|word| matches(word, finding.rule.0));
        names_rule
            && if code.trim().is_empty() {
                covered(source, own).contains(&line)
            } else {
                own == line
            }
    })
}

/// The lines that a comment which stands alone on line `own` covers.
fn covered(source: &Source, own: usize) -> std::ops::RangeInclusive<usize> {
    let mut lines = (own + 1..).zip(source.text[source.line(own).start..].lines().skip(1));
    let is_code = |text: &str| {
        !text.trim().is_empty()
            && !["#", "//"]
                .iter()
                .any(|opener| text.trim_start().starts_with(opener))
    };
    let Some((first, text)) = lines.find(|(_, text)| is_code(text)) else {
        return own..=own;
    };
    if !text.trim_end().ends_with(['{', '[', '(']) {
        return first..=first;
    }
    let indent = &text[..text.len() - text.trim_start().len()];
    let last = lines.find(|(_, text)| {
        text.strip_prefix(indent)
            .is_some_and(|rest| rest.starts_with(['}', ']', ')']))
    });
    first..=last.map_or(first, |(number, _)| number)
}
