//! Finds the comments and the literal text of an HCL or JSON file, whether or not it parses.
//!
//! Reports mask both, because either may hold a credential. Each list of ranges is in the order of
//! the file, and every range starts and ends on a character boundary.

use std::ops::Range;

use super::harmless::possible_secrets;
use super::tokens::{Kind, Token, tokenize, tokenize_template};

#[derive(Default)]
pub struct Lexed {
    /// Text inside quotes or a heredoc, between any interpolations, and numbers. None spans two lines.
    pub literals: Vec<Range<usize>>,
    /// Comments with their delimiters. A `/* ... */` comment may span lines.
    pub comments: Vec<Range<usize>>,
}

pub fn lex(text: &str) -> Lexed {
    gather(tokenize(text))
}

/// In a file that `templatefile()` reads, all that lies outside the interpolations is literal.
pub fn lex_template(text: &str) -> Lexed {
    gather(tokenize_template(text))
}

/// As [`lex`], without the literals that cannot be secrets.
pub fn lex_secrets(text: &str) -> Lexed {
    let tokens = tokenize(text);
    Lexed {
        literals: possible_secrets(&tokens).iter().map(Token::range).collect(),
        ..gather(tokens)
    }
}

fn gather(tokens: Vec<Token>) -> Lexed {
    let mut lexed = Lexed::default();
    for token in tokens {
        if matches!(token.kind, Kind::Literal | Kind::Number) {
            lexed.literals.push(token.range());
        } else if token.is_comment() {
            lexed.comments.push(token.range());
        }
    }
    lexed
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn cut(text: &str, ranges: Vec<Range<usize>>) -> Vec<&str> {
        ranges.into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn finds_text_in_templates_and_heredocs() {
        let text = r#"a = "x\"${f("y")}$${z}" # c
b = <<-E
 # h ${v}
 E
c = 1 /* d */"#;

        let lexed = lex(text);

        assert_eq!(
            cut(text, lexed.literals),
            ["x\\\"", "y", "$${z}", " # h ", "1"]
        );
        assert_eq!(cut(text, lexed.comments), ["# c", "/* d */"]);
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn every_range_can_be_cut_from_the_text(text in "[\"\\\\$%{}#/*<E\n\r é-]{0,40}") {
            let lexed = lex(&text);

            for range in lexed.literals.into_iter().chain(lexed.comments) {
                prop_assert!(text.get(range).is_some());
            }
        }
    }
}
