//! Tells whether Terraform's grammar accepts a file that a fix has made.
//!
//! Our parser is more lenient than Terraform's about where a line must end and where it must not.
//! That does no harm in reading, but nothing may be written on its word alone.

use std::ops::Range;

use hcl::edit::expr::{Expression, Object};
use hcl::edit::structure::{Attribute, Block};
use hcl::edit::visit::{self, Visit};

use super::native::range_of;
use super::tokens::{Kind, Token, has_bare_line_break, tokenize};
use super::view::SyntaxTree;
use crate::value::source::Source;

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Our parser cannot read it. It may not be HCL at all.
    Unreadable,
    /// Our parser reads it, and Terraform's does not.
    Refused,
    Accepted,
}

pub fn judge(source: &Source) -> Verdict {
    let body = match SyntaxTree::parse(source) {
        Ok(SyntaxTree::Native(body)) => body,
        Ok(SyntaxTree::Json(_)) => return Verdict::Accepted,
        Err(_) => return Verdict::Unreadable,
    };

    let mut checker = Checker {
        tokens: tokenize(&source.text),
        is_valid: true,
    };
    checker.visit_body(&body);

    if checker.is_valid {
        Verdict::Accepted
    } else {
        Verdict::Refused
    }
}

struct Checker<'a> {
    tokens: Vec<Token<'a>>,
    is_valid: bool,
}

impl<'a> Checker<'a> {
    /// The tokens that start at `offset` or later.
    fn tokens_from(&self, offset: usize) -> &[Token<'a>] {
        &self.tokens[self.tokens.partition_point(|token| token.start < offset)..]
    }

    fn tokens_in(&self, range: Range<usize>) -> &[Token<'a>] {
        let tokens = self.tokens_from(range.start);
        &tokens[..tokens.partition_point(|token| token.start < range.end)]
    }

    /// Whether Terraform too ends the heredoc at `range` there, which takes a line ending right
    /// after the delimiter.
    fn is_whole_heredoc(&self, range: Range<usize>) -> bool {
        let last = self.tokens_in(range.clone()).last();
        let next = self.tokens_from(range.end).first();

        last.is_some_and(|token| token.kind == Kind::CloseHeredoc)
            && next.is_some_and(|token| token.kind == Kind::Newline)
    }

    /// Whether the first thing in the brackets that open at `offset` is the word `for`. Terraform
    /// then expects a loop.
    fn starts_with_for(&self, offset: usize) -> bool {
        let mut inside = self.tokens_from(offset).iter().skip(1);
        inside
            .find(|token| !token.is_comment() && token.kind != Kind::Newline)
            .is_some_and(|token| token.is("for"))
    }

    /// Whether an item of an object ends at `offset`: with a comma, a line break or the brace. A
    /// comma on a later line would be a second separator.
    fn ends_item(&self, offset: usize) -> bool {
        let mut after = self
            .tokens_from(offset)
            .iter()
            .filter(|token| !token.is_comment());

        match after.next() {
            Some(token) if token.kind == Kind::Newline => after
                .find(|token| token.kind != Kind::Newline)
                .is_some_and(|token| !token.is(",")),
            Some(token) => token.is(",") || token.is("}"),
            None => false,
        }
    }

    /// Whether a block breaks the line both after its `{` and before its `}`, or nowhere.
    fn has_valid_lines(&self, block: &Block) -> bool {
        let mut tokens = self.tokens_in(range_of(block)).to_vec();
        tokens.retain(|token| !token.is_comment());
        let Some(brace) = tokens.iter().position(|token| token.is("{")) else {
            return false;
        };

        match &tokens[brace + 1..] {
            [first, .., last, _] if first.kind == Kind::Newline => last.kind == Kind::Newline,
            [only, _] if only.kind == Kind::Newline => true,
            inside => !has_bare_line_break(inside),
        }
    }
}

impl Visit for Checker<'_> {
    fn visit_block(&mut self, block: &Block) {
        self.is_valid &= self.has_valid_lines(block);
        visit::visit_block(self, block);
    }

    fn visit_attr(&mut self, attribute: &Attribute) {
        let whole = range_of(&attribute.key).start..range_of(&attribute.value).end;
        self.is_valid &= !has_bare_line_break(self.tokens_in(whole));
        visit::visit_attr(self, attribute);
    }

    fn visit_expr(&mut self, expression: &Expression) {
        let range = range_of(expression);
        self.is_valid &= match expression {
            Expression::HeredocTemplate(_) => self.is_whole_heredoc(range),
            Expression::Array(_) | Expression::Object(_) => !self.starts_with_for(range.start),
            _ => true,
        };
        visit::visit_expr(self, expression);
    }

    fn visit_object(&mut self, object: &Object) {
        for (key, value) in object.iter() {
            let item = range_of(key).start..range_of(value.expr()).end;
            self.is_valid &= self.ends_item(item.end) && !has_bare_line_break(self.tokens_in(item));
        }
        visit::visit_object(self, object);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `tests/real` checks that the real binaries give the same verdicts.
    #[test]
    fn the_verdicts_are_terraforms() {
        for row in include_str!("../../testdata/grammar-cases.tsv").lines() {
            let (verdict, escaped) = row.split_once('\t').unwrap();

            for newline in ["\n", "\r\n"] {
                let source = Source::of("a.tf", escaped.replace("\\n", newline));
                assert_eq!(
                    judge(&source) == Verdict::Accepted,
                    verdict == "accepted",
                    "{row}"
                );
            }
        }
    }
}
