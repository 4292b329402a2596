//! Parses HCL 1, the older language in which Terraform's CLI configuration is still written.
//!
//! Unlike today's HCL, it allows any name to be in quotes, and blocks to be nested on one line. It
//! does not tell a block from an object, and neither does JSON, so the result is a JSON tree.

use std::ops::Range;

use super::error::SyntaxError;
use super::json::{self, Json, JsonValue, Member};
use super::tokens::{Kind, Token, tokenize};
use crate::value::limits::NESTING;

/// As in HCL 1, text that starts with a brace is JSON, whatever its file is called.
pub fn parse(text: &str) -> Result<Json, SyntaxError> {
    if text.trim_start().starts_with('{') {
        return json::parse(text);
    }

    let mut tokens = tokenize(text);
    tokens.retain(|token| !token.is_comment() && token.kind != Kind::Newline);
    let mut parser = Parser {
        text,
        tokens,
        next: 0,
    };

    let members = parser.members(0)?;
    if parser.peek().is_some() {
        return Err(parser.error("a name"));
    }
    Ok(Json {
        range: 0..text.len(),
        kind: JsonValue::Object(members),
    })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<Token<'a>>,
    /// The index of the first token that has not been read.
    next: usize,
}

impl<'a> Parser<'a> {
    /// Reads up to a closing brace or the end of the text.
    fn members(&mut self, depth: usize) -> Result<Vec<Member>, SyntaxError> {
        let mut members = Vec::new();
        while self.peek().is_some_and(|token| !token.is("}")) {
            members.push(self.member(depth)?);
            self.skip(",");
        }
        Ok(members)
    }

    /// Reads `name = value` or `name { ... }`. Each label of a block makes one more object.
    fn member(&mut self, depth: usize) -> Result<Member, SyntaxError> {
        self.check_depth(depth)?;
        let start = self.offset();
        let key = self.word_or_string()?;
        let key_range = self.range_from(start);

        let value = if self.skip("=") || self.peek().is_some_and(|token| token.is("{")) {
            self.value(depth + 1)?
        } else {
            let labelled = self.member(depth + 1)?;
            Json {
                range: self.range_from(start),
                kind: JsonValue::Object(vec![labelled]),
            }
        };
        Ok(Member {
            key,
            key_range,
            value,
        })
    }

    fn value(&mut self, depth: usize) -> Result<Json, SyntaxError> {
        self.check_depth(depth)?;
        let start = self.offset();

        let kind = if self.skip("{") {
            let members = self.members(depth)?;
            self.expect("}")?;
            JsonValue::Object(members)
        } else if self.skip("[") {
            JsonValue::Array(self.items(depth)?)
        } else {
            // A bool or a number is kept as its text, which converts back where one is needed.
            JsonValue::String(self.word_or_string()?)
        };
        Ok(Json {
            range: self.range_from(start),
            kind,
        })
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Json>, SyntaxError> {
        let mut items = Vec::new();
        while !self.skip("]") {
            items.push(self.value(depth + 1)?);
            self.skip(",");
        }
        Ok(items)
    }

    fn word_or_string(&mut self) -> Result<String, SyntaxError> {
        match self.peek().map(|token| token.kind) {
            Some(Kind::OpenQuote) => {
                let inside = self.enclosed(Kind::OpenQuote, Kind::CloseQuote)?;
                // The escapes are Go's, which JSON shares but for some rare ones.
                let unescaped = serde_json::from_str(&format!("\"{inside}\""));
                Ok(unescaped.unwrap_or_else(|_| inside.to_owned()))
            }
            Some(Kind::OpenHeredoc) => {
                let inside = self.enclosed(Kind::OpenHeredoc, Kind::CloseHeredoc)?;
                Ok(inside.trim_start().to_owned())
            }
            _ => self.word(),
        }
    }

    /// Reads a name or a number, which may have dots in it.
    fn word(&mut self) -> Result<String, SyntaxError> {
        let start = self.offset();
        let mut end = start;
        while let Some(token) = self.peek()
            && token.start == end
            && (matches!(token.kind, Kind::Word | Kind::Number) || token.is(".") || token.is("-"))
        {
            end = token.end();
            self.next += 1;
        }

        if end == start {
            return Err(self.error("a name or a value"));
        }
        Ok(self.text[start..end].to_owned())
    }

    /// Reads a token of the kind `open` and all up to its `close`, and gives the text between them.
    fn enclosed(&mut self, open: Kind, close: Kind) -> Result<&'a str, SyntaxError> {
        let start = self.tokens[self.next].end();
        let mut depth = 0;

        while let Some(token) = self.peek() {
            // The lexer ends a string that lacks its closing quote with its line.
            if token.kind == Kind::CloseQuote && token.text == "\n" {
                break;
            }
            self.next += 1;
            depth += isize::from(token.kind == open) - isize::from(token.kind == close);
            if depth == 0 {
                return Ok(&self.text[start..token.start]);
            }
        }
        Err(self.error("the end of the string"))
    }

    fn peek(&self) -> Option<Token<'a>> {
        self.tokens.get(self.next).copied()
    }

    /// Reads the next token if it is `symbol`.
    fn skip(&mut self, symbol: &str) -> bool {
        let is_next = self.peek().is_some_and(|token| token.is(symbol));
        self.next += usize::from(is_next);
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Result<(), SyntaxError> {
        if self.skip(symbol) {
            return Ok(());
        }
        Err(self.error(symbol))
    }

    fn check_depth(&self, depth: usize) -> Result<(), SyntaxError> {
        if depth > NESTING {
            return Err(self.error("less nesting"));
        }
        Ok(())
    }

    /// Where the next token starts.
    fn offset(&self) -> usize {
        self.peek().map_or(self.text.len(), |token| token.start)
    }

    /// From `start` to the end of the last token that was read.
    fn range_from(&self, start: usize) -> Range<usize> {
        start..self.tokens[self.next - 1].end()
    }

    fn error(&self, expected: &str) -> SyntaxError {
        SyntaxError {
            message: format!("expected {expected}"),
            offset: self.offset(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::syntax::view::Body;

    #[test]
    fn names_may_be_quoted_and_blocks_may_share_a_line() {
        let json = parse(r#""a" "b" { c.d { "e/f" = "${HOME}\\x", g = true } }"#).unwrap();

        let block = Body::Json(&json).blocks("a", 1).remove(0);
        let inner = block.body.nested("c.d").next().unwrap();
        assert_eq!(block.labels, ["b"]);
        assert_eq!(inner.string("e/f").unwrap(), r"${HOME}\x");
        assert_eq!(inner.flag("g"), Some(true));
    }

    #[test]
    fn what_is_left_open_is_an_error() {
        for text in ["a {", "a = [1", "a = \"b\nc = 1", "a", "a = ", "}"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn no_text_panics(text in "[a1\"\\\\${}\\[\\]=,.<E#\n é]{0,30}") {
            if let Err(error) = parse(&text) {
                prop_assert!(error.offset <= text.len());
            }
        }
    }
}
