//! Shows the line of a finding, with carets and a label under the part that it is about.
//!
//! `annotate-snippets` lays the excerpt out, but never sees a file. It is given one line, in which
//! comments and the literals outside the finding's span are already masked, since they may be
//! secrets, and in which nothing unprintable is left.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::renderer::AnsiColor;
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use colored::control::SHOULD_COLORIZE;

use crate::model::finding::{Excerpt, Finding, Severity};
use crate::syntax::lexical::{Lexed, lex_secrets};
use crate::syntax::mask;
use crate::value::source::{Source, Span};
use crate::value::words::clip_start;
use crate::value::words::{clip, printable};

/// How many characters of a line are shown before the marked part, in it, and after it.
const MAX_BEFORE: usize = 61;
const MAX_MARKED: usize = 240;
const MAX_AFTER: usize = 60;

/// Wider than any line that was shortened to those lengths, even if every character in it became
/// an escape. The renderer therefore never cuts a line again.
const RENDERER_WIDTH: usize = 10_000;

/// The renderer replaces an indentation of more than 26 columns with `...`, and has no setting for
/// that. It sees no indentation in a line that starts with a zero-width joiner, which it does not
/// print.
const KEEP_INDENTATION: char = '\u{200d}';

/// Renders the excerpts of one report, and lexes each file only once for them.
#[derive(Default)]
pub struct ExcerptRenderer {
    lexed_files: HashMap<*const Source, LexedFile>,
}

struct LexedFile {
    /// Held so that no other source can get the address under which this one is stored. The path
    /// would not do as a key, because a plan has a file both before and after its edits.
    _source: Arc<Source>,
    lexed: Lexed,
}

/// A line of text, and the bytes of it that get carets.
struct MarkedLine {
    text: String,
    marked: Range<usize>,
}

impl ExcerptRenderer {
    /// The excerpt of a finding, with no final newline. None if its line may not be shown.
    pub fn render(&mut self, finding: &Finding) -> Option<String> {
        let line_number = finding.location.position?.line;
        let line = match &finding.location.excerpt {
            Excerpt::Nothing | Excerpt::Withheld(_) => return None,
            Excerpt::Code(span) => self.masked_line(span, line_number),
            Excerpt::Made { line: text, marked } => MarkedLine {
                text: text.clone(),
                marked: marked.clone(),
            },
        };

        let renderer = if SHOULD_COLORIZE.should_colorize() {
            coloured_renderer(finding.severity)
        } else {
            Renderer::plain()
        };
        Some(draw(renderer, &line, line_number, &finding.label))
    }

    /// The line on which a span starts. Of its literals, only those within the span are shown.
    fn masked_line(&mut self, span: &Span, line_number: usize) -> MarkedLine {
        let file = self
            .lexed_files
            .entry(Arc::as_ptr(&span.source))
            .or_insert_with(|| LexedFile {
                _source: Arc::clone(&span.source),
                lexed: lex_secrets(&span.source.text),
            });

        let Range { start, end } = span.range;
        let masked = mask::line(&span.source, &file.lexed, line_number, &|literal| {
            start <= literal.start && literal.end <= end
        });

        let marked = masked.offset_of(start)..masked.offset_of(end);
        MarkedLine {
            text: masked.text,
            marked,
        }
    }
}

/// A renderer with the colours of the rest of the diagnostic.
fn coloured_renderer(severity: Severity) -> Renderer {
    let caret_colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };

    Renderer::plain()
        .line_num(AnsiColor::Blue.on_default().bold())
        .error(caret_colour.on_default().bold())
}

fn draw(renderer: Renderer, line: &MarkedLine, line_number: usize, label: &str) -> String {
    let MarkedLine { text, marked } = prepare(line);
    let label = printable(label);

    let mut carets = AnnotationKind::Primary.span(marked);
    if !label.trim_end().is_empty() {
        carets = carets.label(label.trim_end());
    }
    let snippet = Snippet::source(text)
        .line_start(line_number)
        .annotation(carets);

    // With no title, the level only selects the style of the carets.
    let group = Group::with_level(Level::ERROR).element(snippet);
    let mut excerpt = renderer.term_width(RENDERER_WIDTH).render(&[group]);

    // Our reports have a space after the line number's `|` even for an empty line. The renderer
    // leaves it out.
    if line.text.is_empty()
        && let Some(end_of_line) = excerpt.rfind('\n')
    {
        excerpt.insert(end_of_line, ' ');
    }
    excerpt
}

/// Shortens a line and makes it printable. The marked range of the result always lies within its
/// text, which matters because the renderer panics on one that does not.
fn prepare(line: &MarkedLine) -> MarkedLine {
    let before = &line.text[..line.marked.start];
    let marked = &line.text[line.marked.clone()];
    let after = &line.text[line.marked.end..];

    let mut text = String::from(KEEP_INDENTATION);
    text += &clip_start(&printable_with_spaces(before), MAX_BEFORE);

    let start = text.len();
    text += &printable_with_spaces(&clip(marked, MAX_MARKED));
    let marked = start..text.len();

    text += &printable_with_spaces(&clip(after, MAX_AFTER));
    MarkedLine { text, marked }
}

/// Printable text, in which a tab is four spaces and not an escape.
fn printable_with_spaces(text: &str) -> String {
    printable(&text.replace('\t', "    ")).into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn marked_line(before: &str, marked: &str, after: &str) -> MarkedLine {
        MarkedLine {
            text: format!("{before}{marked}{after}"),
            marked: before.len()..before.len() + marked.len(),
        }
    }

    /// The excerpt for line 7, with no colour and the label "here".
    fn excerpt(before: &str, marked: &str, after: &str) -> String {
        let line = marked_line(before, marked, after);
        draw(Renderer::plain(), &line, 7, "here")
    }

    #[test]
    fn the_gutter_is_as_wide_as_the_line_number_and_the_label_is_optional() {
        let line = marked_line("a = ", "bc", "");

        assert_eq!(
            draw(Renderer::plain(), &line, 1000, ""),
            "     |\n1000 | a = bc\n     |     ^^"
        );
    }

    #[test]
    fn an_empty_span_gets_one_caret() {
        assert_eq!(excerpt("", "", "ab"), "  |\n7 | ab\n  | ^ here");
        assert_eq!(excerpt("a", "", "b"), "  |\n7 | ab\n  |  ^ here");
        assert_eq!(excerpt("ab", "", ""), "  |\n7 | ab\n  |   ^ here");
        assert_eq!(excerpt("", "", ""), "  |\n7 | \n  | ^ here");
    }

    #[test]
    fn a_span_of_several_lines_is_marked_to_the_end_of_the_first() {
        let source = Source::of("a.tf", "a = {\r\n  b = 1\r\n}");
        let span = source.span(4..source.text.len());

        let line = ExcerptRenderer::default().masked_line(&span, 1);

        assert_eq!(
            draw(Renderer::plain(), &line, 1, ""),
            "  |\n1 | a = {\n  |     ^"
        );
    }

    #[test]
    fn a_long_line_is_cut_around_the_span() {
        let shown = excerpt(&"a".repeat(9000), &"b".repeat(9000), &"c".repeat(9000));

        let before = "a".repeat(61);
        let marked = "b".repeat(240);
        let after = "c".repeat(60);
        let carets = " ".repeat(62) + &"^".repeat(241);
        assert_eq!(
            shown,
            format!("  |\n7 | …{before}{marked}…{after}…\n  | {carets} here")
        );
    }

    #[test]
    fn a_line_of_escapes_is_not_cut_a_second_time() {
        let unprintable = "\u{202e}".repeat(500);

        let shown = excerpt(&unprintable, &unprintable, &unprintable);

        assert!(!shown.contains("...") && !shown.contains('\u{202e}'));
        assert_eq!(shown.matches('^').count(), 240 * r"\u{202e}".len() + 1);
    }

    #[test]
    fn tabs_become_spaces_and_deep_indentation_is_kept() {
        let indent = " ".repeat(40);

        assert_eq!(
            excerpt(&"\t".repeat(10), "a\tb", ""),
            format!("  |\n7 | {indent}a    b\n  | {indent}^^^^^^ here")
        );
    }

    #[test]
    fn carets_line_up_under_wide_characters() {
        assert_eq!(
            excerpt("名前 = ", "\"値\"", ""),
            "  |\n7 | 名前 = \"値\"\n  |        ^^^^ here"
        );
    }

    #[test]
    fn each_version_of_a_file_is_masked_by_its_own_literals() {
        let mut excerpts = ExcerptRenderer::default();

        for (text, masked) in [
            ("a = b # secret", "a = b …"),
            ("a = \"secret\"", "a = \"…\""),
        ] {
            let span = Source::of("a.tf", text).span(0..1);
            assert_eq!(excerpts.masked_line(&span, 1).text, masked);
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn any_span_gives_three_lines_with_a_caret(
            text in "[a \t\r\n\"#${}é名\u{301}\u{200d}\u{1b}]{0,40}",
            start in 0..60usize,
            length in 0..60usize,
        ) {
            let span = Source::of("a.tf", text).span(start..start + length);
            let line_number = span.position().line;

            let line = ExcerptRenderer::default().masked_line(&span, line_number);
            let shown = draw(Renderer::plain(), &line, line_number, "here");

            prop_assert_eq!(shown.lines().count(), 3);
            prop_assert!(shown.ends_with("^ here"));
        }
    }
}
