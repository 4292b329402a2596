//! Cuts HCL into the tokens that Terraform sees, whether or not the text parses.
//!
//! The tokens are in the order of the text, and only white space lies between them. The code in
//! an interpolation or a directive is cut up like any other.

use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// An operator, a separator, or a character that HCL has no use for.
    Symbol,
    /// `(`, `[` or `{`.
    Open,
    /// `)`, `]` or `}`.
    Close,
    /// A line ending in code.
    Newline,
    /// From `#` or `//` to the last character of the line that is not white space.
    LineComment,
    BlockComment,
    OpenQuote,
    CloseQuote,
    OpenHeredoc,
    /// A line ending in a heredoc.
    HeredocNewline,
    /// The line with the delimiter, without its ending.
    CloseHeredoc,
    /// Text in quotes or a heredoc, between any interpolations. It never spans two lines.
    Literal,
    /// The `${` of an interpolation, or the `%{` of a directive.
    OpenTemplate,
    CloseTemplate,
}

#[derive(Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn range(&self) -> Range<usize> {
        self.start..self.end()
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }

    /// Whether it is this word, symbol or bracket of the code.
    pub fn is(&self, text: &str) -> bool {
        matches!(
            self.kind,
            Kind::Word | Kind::Symbol | Kind::Open | Kind::Close
        ) && self.text == text
    }

    /// 1 if it opens a bracket of any kind, -1 if it closes one, and otherwise 0.
    pub fn nesting(&self) -> isize {
        match self.kind {
            Kind::Open | Kind::OpenTemplate => 1,
            Kind::Close | Kind::CloseTemplate => -1,
            _ => 0,
        }
    }
}

pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    tokenize_in(text, Vec::new())
}

/// Cuts up text that is a template from its first character to its last.
pub fn tokenize_template(text: &str) -> Vec<Token<'_>> {
    // That is a heredoc which no line can end.
    tokenize_in(text, vec![Mode::Heredoc { delimiter: "\n" }])
}

fn tokenize_in<'a>(text: &'a str, modes: Vec<Mode<'a>>) -> Vec<Token<'a>> {
    let mut lexer = Lexer {
        text,
        offset: 0,
        modes,
        tokens: Vec::new(),
    };

    while lexer.offset < text.len() {
        match lexer.modes.last().copied() {
            None | Some(Mode::Braces | Mode::Template) => lexer.step_in_code(),
            Some(Mode::Quoted) => lexer.step_in_quotes(),
            Some(Mode::Heredoc { delimiter }) => lexer.step_in_heredoc(delimiter),
        }
    }
    lexer.tokens
}

/// Whether `tokens` have a line break outside all their brackets and heredocs. Such a break ends an
/// argument or an item of an object.
pub fn has_bare_line_break(tokens: &[Token]) -> bool {
    let mut depth = 0;
    for token in tokens {
        depth += token.nesting();
        if depth == 0 && token.kind == Kind::Newline {
            return true;
        }
    }
    false
}

/// Whether `tokens` end with the delimiter of a heredoc, after which nothing may stand on the line.
pub fn ends_with_heredoc(tokens: &[Token]) -> bool {
    tokens
        .last()
        .is_some_and(|token| token.kind == Kind::CloseHeredoc)
}

/// The first bracket, string or heredoc that is still open at the end of the text.
pub fn first_unclosed(text: &str) -> Option<Token<'_>> {
    let mut open = Vec::new();

    for token in tokenize(text) {
        match token.kind {
            Kind::Open | Kind::OpenTemplate | Kind::OpenQuote | Kind::OpenHeredoc => {
                open.push(token)
            }
            Kind::Close | Kind::CloseTemplate | Kind::CloseQuote | Kind::CloseHeredoc => {
                open.pop();
            }
            _ => {}
        }
    }
    let heredoc = open.iter().find(|token| token.kind == Kind::OpenHeredoc);
    heredoc.or(open.first()).copied()
}

/// The symbols of more than one character.
const LONG_SYMBOLS: [&str; 9] = ["...", "==", "!=", "<=", ">=", "&&", "||", "=>", "::"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode<'a> {
    /// In a block or an object.
    Braces,
    /// In an interpolation or a directive.
    Template,
    Quoted,
    Heredoc {
        delimiter: &'a str,
    },
}

struct Lexer<'a> {
    text: &'a str,
    /// The next byte to read.
    offset: usize,
    /// What has been opened and not closed yet, with the innermost last.
    modes: Vec<Mode<'a>>,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn step_in_code(&mut self) {
        let is_in_template = self.modes.last() == Some(&Mode::Template);

        match self.rest().as_bytes() {
            [b'\n', ..] => self.take(Kind::Newline, 1),
            [b'\r', b'\n', ..] => self.take(Kind::Newline, 2),
            [b' ' | b'\t' | b'\r', ..] => self.offset += 1,
            [b'#', ..] | [b'/', b'/', ..] => self.read_line_comment(),
            [b'/', b'*', ..] => self.read_block_comment(),
            [b'<', b'<', ..] => self.open_heredoc(),
            [b'"', ..] => self.open(Mode::Quoted, Kind::OpenQuote, 1),
            [b'{', ..] => self.open(Mode::Braces, Kind::Open, 1),
            [b'~', b'}', ..] if is_in_template => self.close(Kind::CloseTemplate, 2),
            [b'}', ..] if is_in_template => self.close(Kind::CloseTemplate, 1),
            [b'}', ..] => self.close(Kind::Close, 1),
            [b'(' | b'[', ..] => self.take(Kind::Open, 1),
            [b')' | b']', ..] => self.take(Kind::Close, 1),
            digits @ [b'0'..=b'9', ..] => self.take(Kind::Number, number_length(digits)),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] => self.read_word(),
            _ => self.read_symbol(),
        }
    }

    fn step_in_quotes(&mut self) {
        match self.rest().as_bytes() {
            // A string that lacks its closing quote ends with its line.
            [b'"' | b'\n', ..] => self.close(Kind::CloseQuote, 1),
            [b'$' | b'%', b'{', ..] => self.open_template(),
            rest => self.read_literal(literal_length(rest, Mode::Quoted)),
        }
    }

    fn step_in_heredoc(&mut self, delimiter: &str) {
        match self.rest().as_bytes() {
            [b'\n', ..] => {
                self.take(Kind::HeredocNewline, 1);

                let line = self.rest_of_line();
                if line.trim() == delimiter {
                    self.close(Kind::CloseHeredoc, line.len());
                }
            }
            [b'$' | b'%', b'{', ..] => self.open_template(),
            rest => self.read_literal(literal_length(rest, Mode::Heredoc { delimiter })),
        }
    }

    /// Makes a token of the next `length` bytes.
    fn take(&mut self, kind: Kind, length: usize) {
        self.tokens.push(Token {
            kind,
            text: &self.rest()[..length],
            start: self.offset,
        });
        self.offset += length;
    }

    /// Enters `mode` with the token that opens it.
    fn open(&mut self, mode: Mode<'a>, kind: Kind, length: usize) {
        self.modes.push(mode);
        self.take(kind, length);
    }

    /// Leaves the innermost mode with the token that closes it.
    fn close(&mut self, kind: Kind, length: usize) {
        self.modes.pop();
        self.take(kind, length);
    }

    fn open_heredoc(&mut self) {
        let opener = self.rest_of_line();
        let delimiter = opener["<<".len()..].trim_start_matches('-').trim();
        self.open(Mode::Heredoc { delimiter }, Kind::OpenHeredoc, opener.len());
    }

    fn open_template(&mut self) {
        let strips_space = self.rest()["${".len()..].starts_with('~');
        let length = "${".len() + usize::from(strips_space);
        self.open(Mode::Template, Kind::OpenTemplate, length);
    }

    fn read_line_comment(&mut self) {
        let comment = self.rest_of_line().trim_ascii_end();
        self.take(Kind::LineComment, comment.len());
    }

    /// A comment that is never closed runs to the end of the file.
    fn read_block_comment(&mut self) {
        let rest = self.rest();
        let length = match rest["/*".len()..].find("*/") {
            Some(inside) => "/*".len() + inside + "*/".len(),
            None => rest.len(),
        };
        self.take(Kind::BlockComment, length);
    }

    fn read_word(&mut self) {
        let rest = self.rest();
        let end = rest.find(|c: char| c.is_ascii() && !c.is_alphanumeric() && !"_-".contains(c));
        self.take(Kind::Word, end.unwrap_or(rest.len()));
    }

    fn read_symbol(&mut self) {
        let rest = self.rest();
        let long = LONG_SYMBOLS.iter().find(|long| rest.starts_with(**long));
        self.take(Kind::Symbol, long.map_or(1, |long| long.len()));
    }

    /// Reads the next `length` bytes as a literal, but for the CR of a CRLF line ending.
    fn read_literal(&mut self, length: usize) {
        let end = self.offset + length;
        let literal = &self.rest()[..length];
        let literal = literal.strip_suffix('\r').unwrap_or(literal);

        if !literal.is_empty() {
            self.take(Kind::Literal, literal.len());
        }
        self.offset = end;
    }

    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    /// The text up to the next line ending.
    fn rest_of_line(&self) -> &'a str {
        self.rest().lines().next().unwrap_or_default()
    }
}

/// The length of the digits, with any exponent, at the start of `bytes`. A decimal point is left
/// to be a symbol, as it is in `list.0.name`.
fn number_length(bytes: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [b'0'..=b'9', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
    }
}

/// How much literal text there is at the start of `bytes`. It ends at a line feed, an
/// interpolation, a directive or a closing quote, unless that is escaped.
fn literal_length(bytes: &[u8], mode: Mode) -> usize {
    let is_quoted = mode == Mode::Quoted;

    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [] | [b'\n', ..] | [b'$' | b'%', b'{', ..] => return length,
            [b'"', ..] if is_quoted => return length,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'\\', b'"' | b'\\', ..] if is_quoted => 2,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_a_break_outside_brackets_and_heredocs_is_bare() {
        for code in ["a ?\n1 : 2", "a # why\n+ 1", "a ? <<E\nx\nE\n: 2"] {
            assert!(has_bare_line_break(&tokenize(code)), "{code}");
        }
        for code in [
            "f(\n1).a",
            "a ? 1 : <<E\nx\nE",
            "\"${\na}\"",
            "a /*\n*/ + 1",
        ] {
            assert!(!has_bare_line_break(&tokenize(code)), "{code}");
        }
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn only_white_space_lies_between_tokens(text in "[\"\\\\$%{}~(#/*<E1e.=\n\r é-]{0,40}") {
            let mut end = 0;
            for token in tokenize(&text) {
                prop_assert_eq!(text[end..token.start].trim(), "");
                end = token.end();
            }
            prop_assert_eq!(text[end..].trim(), "");
        }
    }
}
