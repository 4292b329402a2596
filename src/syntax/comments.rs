//! Finds the comments that belong to an argument, so that they can move with it.
//!
//! Those are the comments on its own lines, and the lines of comments directly above it.

use std::ops::Range;

use super::tokens::{Kind, Token, tokenize};
use crate::value::source::Source;

/// Comments as they are written, with their delimiters.
#[derive(Clone, Default)]
pub struct Comments {
    /// Those that get a line each, above the argument.
    pub above: Vec<String>,
    /// The one at the end of the argument's line.
    pub trailing: Option<String>,
}

impl Comments {
    pub fn is_empty(&self) -> bool {
        self.above.is_empty() && self.trailing.is_none()
    }

    /// The comments in the text that follows a value on its line.
    pub fn after_value(text: &str) -> Self {
        let mut above = within(text);
        let trailing = above.pop();
        Self { above, trailing }
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.above.iter().chain(&self.trailing)
    }

    /// Adds the comments of an argument that merges with this one. A line has room for only one
    /// trailing comment, so a second goes above.
    pub fn join(&mut self, other: &Self) {
        let added = other.unless_repeated(|comment| self.all().any(|own| own == comment));

        self.above.extend(added.above);
        match self.trailing {
            Some(_) => self.above.extend(added.trailing),
            None => self.trailing = added.trailing,
        }
    }

    /// No comments if `is_present` finds every one of them, and otherwise all. Comments that
    /// share only a line with others, such as a rule of dashes, are thus kept whole.
    pub fn unless_repeated(&self, is_present: impl Fn(&String) -> bool) -> Self {
        if self.all().all(is_present) {
            Self::default()
        } else {
            self.clone()
        }
    }

    /// The lines of `argument` with these comments, with no indentation or line endings.
    pub fn around(&self, argument: &str) -> Vec<String> {
        let mut lines = self.above.clone();
        lines.push(match &self.trailing {
            Some(comment) => format!("{argument} {comment}"),
            None => argument.to_owned(),
        });
        lines
    }
}

/// An argument, together with its comments.
pub struct Commented {
    pub comments: Comments,
    /// What to delete in order to remove both neatly.
    pub removal: Range<usize>,
    /// Whether nothing else stands on its lines. If so, `removal` is whole lines.
    pub stands_alone: bool,
}

impl Commented {
    /// The argument that has its name at `name` and its value at `value`. Comments inside the value
    /// are part of that.
    pub fn find(source: &Source, name: usize, value: &Range<usize>) -> Self {
        let tokens = tokenize(&source.text);
        let name = index_at(&tokens, name);
        let value = index_at(&tokens, value.start)..index_at(&tokens, value.end);

        let mut first = name - count_comments(tokens[..name].iter().rev());
        let end = value.end + count_comments(tokens[value.end..].iter());
        let stands_alone = is_line_edge(tokens[..first].last()) && is_line_edge(tokens.get(end));
        if stands_alone {
            first = first_comment_above(&tokens, first);
        }

        let mut above = comment_texts(&tokens[first..value.start]);
        let mut after = comment_texts(&tokens[value.end..end]);
        let trailing = after.pop();
        above.append(&mut after);

        Self {
            comments: Comments { above, trailing },
            removal: source.removal(tokens[first].start..tokens[end - 1].end()),
            stands_alone,
        }
    }

    /// Whether the comments can be written elsewhere as they are. Bytes that are not UTF-8, such
    /// as a Latin-1 letter, are kept only while they stay in their place.
    pub fn can_move(&self) -> bool {
        !self
            .comments
            .all()
            .any(|comment| comment.contains(char::REPLACEMENT_CHARACTER))
    }
}

/// All the comments in a piece of code.
pub fn within(code: &str) -> Vec<String> {
    comment_texts(&tokenize(code))
}

/// The index of the first token that starts at `offset` or later.
fn index_at(tokens: &[Token], offset: usize) -> usize {
    tokens.partition_point(|token| token.start < offset)
}

fn count_comments<'a>(tokens: impl Iterator<Item = &'a Token<'a>>) -> usize {
    tokens.take_while(|token| token.is_comment()).count()
}

fn is_line_edge(neighbour: Option<&Token>) -> bool {
    neighbour.is_none_or(|token| token.kind == Kind::Newline)
}

/// Goes up from the token that starts a line, for as long as lines hold comments and nothing else.
fn first_comment_above(tokens: &[Token], mut first: usize) -> usize {
    while let Some(line_ending) = first.checked_sub(1) {
        let start = line_ending - count_comments(tokens[..line_ending].iter().rev());
        if start == line_ending || !is_line_edge(tokens[..start].last()) {
            break;
        }
        first = start;
    }
    first
}

fn comment_texts(tokens: &[Token]) -> Vec<String> {
    tokens
        .iter()
        .filter(|token| token.is_comment())
        .map(|token| token.text.to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The lines that `key = 1` would get in a new place, and the text that is left without it.
    #[track_caller]
    fn assert_moved(text: &str, lines: &[&str], left: &str) {
        let value = text.find('1').unwrap();
        let source = Source::of("a.tf", text);
        let found = Commented::find(&source, text.find("key").unwrap(), &(value..value + 1));

        let mut rest = text.to_owned();
        rest.replace_range(found.removal, "");
        assert_eq!(found.comments.around("key = 1"), lines);
        assert_eq!(rest, left);
    }

    #[test]
    fn comments_on_the_line_and_directly_above_belong_to_it() {
        assert_moved(
            "# far\n\n// a\n/* b\r\n c */\nkey = /* d */ 1 # e \r\n# next\n",
            &["// a", "/* b\r\n c */", "/* d */", "key = 1 # e"],
            "# far\n\n# next\n",
        );
    }

    #[test]
    fn the_comments_of_other_lines_stay() {
        assert_moved("a { # b\n  key = 1\n}", &["key = 1"], "a { # b\n}");
        assert_moved(
            "a = <<E\n# b\nE\nkey = 1",
            &["key = 1"],
            "a = <<E\n# b\nE\n",
        );
        assert_moved(
            "# a\nb { key = 1 /* c */ } # d\n",
            &["key = 1 /* c */"],
            "# a\nb {} # d\n",
        );
    }
}
