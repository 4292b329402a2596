//! Works out the spaces that `terraform fmt` puts before each token of a file.
//!
//! A line ends at a line break in code, so a heredoc belongs to the line that opens it.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::spacing;
use crate::syntax::tokens::{Kind, Token, tokenize};
use crate::value::edit::Edit;

const INDENT_WIDTH: usize = 2;

/// A top-level block, a run of top-level arguments, or a line between those.
pub struct Section {
    pub range: Range<usize>,
    /// What `terraform fmt` would change in its white space.
    pub corrections: Vec<Edit>,
}

pub fn sections(text: &str) -> Vec<Section> {
    let tokens = tokenize(text);
    let lines = lay_out(&tokens);

    let mut sections = Vec::new();
    let mut corrections = Vec::new();
    let mut start = 0;
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate() {
        corrections.extend(line.corrections(text));
        depth += nesting(line.tokens);

        if index + 1 == lines.len() || (depth == 0 && line.aligned_equals().is_none()) {
            let end = line.tokens.last().map_or(start, Token::end);
            sections.push(Section {
                range: start..end,
                corrections: std::mem::take(&mut corrections),
            });
            start = end;
        }
    }
    sections
}

fn lay_out<'a>(tokens: &'a [Token<'a>]) -> Vec<Line<'a>> {
    let mut lines = Vec::new();
    let mut indentation = Indentation::default();
    let mut start = 0;

    for tokens in tokens.split_inclusive(|token| token.kind == Kind::Newline) {
        let mut line = Line::new(tokens, start);
        if tokens[0].kind != Kind::Newline {
            line.spaces[0] = Some(INDENT_WIDTH * indentation.level_of(line.opened_brackets()));
        }
        start = tokens.last().map_or(start, Token::end);
        lines.push(line);
    }

    // Where a comment stands depends on where the `=` before it does.
    align(&mut lines, Line::aligned_equals);
    align(&mut lines, Line::trailing_comment);
    lines
}

/// In each run of lines in which `find` gives a token, moves those tokens into one column.
fn align<'a>(lines: &mut [Line<'a>], find: fn(&Line<'a>) -> Option<usize>) {
    for run in lines.split_mut(|line| find(line).is_none()) {
        let widths = run
            .iter()
            .filter_map(|line| Some(line.width_before(find(line)?)));
        let column = widths.max().unwrap_or_default() + 1;

        for line in run {
            if let Some(index) = find(line) {
                line.spaces[index] = Some(column - line.width_before(index));
            }
        }
    }
}

fn nesting(tokens: &[Token]) -> isize {
    tokens.iter().map(Token::nesting).sum()
}

struct Line<'a> {
    /// At least one. The last is the line ending, if there is one.
    tokens: &'a [Token<'a>],
    start: usize,
    /// The spaces before each token, or None where what is written stays.
    spaces: Vec<Option<usize>>,
}

impl<'a> Line<'a> {
    fn new(tokens: &'a [Token<'a>], start: usize) -> Self {
        let mut spaces = vec![Some(0)];
        for index in 1..tokens.len() {
            spaces.push(spacing::spaces_before(&tokens[index], &tokens[..index]));
        }

        Self {
            tokens,
            start,
            spaces,
        }
    }

    /// The index of the first `=`, if the value after it closes all its brackets on this line.
    fn aligned_equals(&self) -> Option<usize> {
        let index = self.tokens.iter().position(|token| token.is("="))?;
        (index > 0 && nesting(&self.tokens[index..]) == 0).then_some(index)
    }

    /// The index of a `#` or `//` comment that follows something.
    fn trailing_comment(&self) -> Option<usize> {
        self.tokens
            .iter()
            .position(|token| token.kind == Kind::LineComment)
            .filter(|&index| index > 0)
    }

    /// How many more brackets it opens than it closes. Terraform does not count those in a heredoc,
    /// which shows when an interpolation there spans lines.
    fn opened_brackets(&self) -> isize {
        let equals = self.aligned_equals().unwrap_or(self.tokens.len());
        self.tokens[..equals]
            .iter()
            .take_while(|token| token.kind != Kind::OpenHeredoc)
            .map(Token::nesting)
            .sum()
    }

    /// The white space that is written before a token.
    fn gap(&self, index: usize) -> Range<usize> {
        let start = self.tokens[..index].last().map_or(self.start, Token::end);
        start..self.tokens[index].start
    }

    /// The columns that the tokens before `end` take up once they are laid out.
    fn width_before(&self, end: usize) -> usize {
        let mut width = 0;
        for (index, token) in self.tokens[..end].iter().enumerate() {
            width += self.spaces[index].unwrap_or(self.gap(index).len());
            width += token.text.graphemes(true).count();
        }
        width
    }

    fn corrections(&self, text: &str) -> Vec<Edit> {
        let mut corrections = Vec::new();
        for (index, spaces) in self.spaces.iter().enumerate() {
            if let Some(wanted) = spaces.map(|count| " ".repeat(count))
                && text[self.gap(index)] != wanted
            {
                corrections.push(Edit::replace(self.gap(index), wanted));
            }
        }
        corrections
    }
}

/// A line that leaves brackets open indents what follows by one level, however many they are. The
/// level ends when all of them are closed.
#[derive(Default)]
struct Indentation {
    /// For each bracket that is open, the level of the lines in it.
    open: Vec<usize>,
}

impl Indentation {
    /// The level of the next line, which opens that many brackets, or closes them if it is negative.
    fn level_of(&mut self, opened_brackets: isize) -> usize {
        let still_open = self.open.len().saturating_add_signed(opened_brackets);
        self.open.truncate(still_open);

        let level = self.open.last().copied().unwrap_or_default();
        self.open.resize(still_open, level + 1);
        level
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::edit;

    fn formatted(text: &str) -> String {
        let corrections = sections(text)
            .into_iter()
            .flat_map(|section| section.corrections);
        edit::apply(text, corrections.collect())
    }

    /// `tests/real` checks that the real binaries make the same of these files.
    #[test]
    fn the_layout_is_that_of_terraform_fmt() {
        let untidy = include_str!("../../../testdata/format/untidy.hcl");
        let tidy = include_str!("../../../testdata/format/tidy.hcl");

        assert_eq!(formatted(untidy), tidy);
        assert_eq!(formatted(tidy), tidy);
        assert_eq!(
            formatted(&untidy.replace('\n', "\r\n")),
            tidy.replace('\n', "\r\n")
        );
    }

    #[test]
    fn the_space_after_a_negation_is_left_to_the_release_in_use() {
        let text = "a = ! b # old\nc = !d  # new\n";
        assert_eq!(formatted(text), text);
    }
}
