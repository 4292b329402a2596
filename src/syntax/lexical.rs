//! Finds the comments and the literal text of an HCL or JSON file, whether or not it parses.
//!
//! Reports mask both, because either may hold a credential. Each list of ranges is in the order of
//! the file, and every range starts and ends on a character boundary.

use std::ops::Range;

#[derive(Default)]
pub struct Lexed {
    /// Text inside quotes or a heredoc, between any interpolations. None spans two lines.
    pub literals: Vec<Range<usize>>,
    /// Comments with their delimiters. A `/* ... */` comment may span lines.
    pub comments: Vec<Range<usize>>,
}

pub fn lex(text: &str) -> Lexed {
    let mut lexer = Lexer {
        text,
        offset: 0,
        modes: Vec::new(),
        found: Lexed::default(),
    };

    while lexer.offset < text.len() {
        match lexer.modes.last().copied() {
            None | Some(LexMode::Code) => lexer.step_in_code(),
            Some(LexMode::Quoted) => lexer.step_in_quotes(),
            Some(LexMode::Heredoc { delimiter }) => lexer.step_in_heredoc(delimiter),
        }
    }
    lexer.found
}

#[derive(Clone, Copy)]
enum LexMode<'a> {
    /// Between braces: in a block, an object, an interpolation or a directive.
    Code,
    Quoted,
    Heredoc {
        delimiter: &'a str,
    },
}

struct Lexer<'a> {
    text: &'a str,
    /// The next byte to read. In code it may be in the middle of a character.
    offset: usize,
    /// What has been opened and not closed yet, with the innermost last.
    modes: Vec<LexMode<'a>>,
    found: Lexed,
}

impl<'a> Lexer<'a> {
    fn step_in_code(&mut self) {
        match self.rest() {
            [b'#', ..] | [b'/', b'/', ..] => self.read_line_comment(),
            [b'/', b'*', ..] => self.read_block_comment(),
            [b'<', b'<', ..] => self.open_heredoc(),
            [b'"', ..] => self.open(LexMode::Quoted, 1),
            [b'{', ..] => self.open(LexMode::Code, 1),
            [b'}', ..] => self.close(),
            _ => self.offset += 1,
        }
    }

    fn step_in_quotes(&mut self) {
        match self.rest() {
            // A string that lacks its closing quote ends with its line.
            [b'"' | b'\n', ..] => self.close(),
            [b'$' | b'%', b'{', ..] => self.open(LexMode::Code, 2),
            rest => self.read_literal(literal_length(rest, LexMode::Quoted)),
        }
    }

    fn step_in_heredoc(&mut self, delimiter: &str) {
        match self.rest() {
            [b'\n', ..] => {
                self.offset += 1;

                let line_end = self.line_end();
                if self.text[self.offset..line_end].trim() == delimiter {
                    self.modes.pop();
                    self.offset = line_end;
                }
            }
            [b'$' | b'%', b'{', ..] => self.open(LexMode::Code, 2),
            rest => self.read_literal(literal_length(rest, LexMode::Heredoc { delimiter })),
        }
    }

    /// Enters `mode`, and passes the `length` bytes that open it.
    fn open(&mut self, mode: LexMode<'a>, length: usize) {
        self.modes.push(mode);
        self.offset += length;
    }

    /// Leaves the innermost mode, and passes the byte that closes it.
    fn close(&mut self) {
        self.modes.pop();
        self.offset += 1;
    }

    fn open_heredoc(&mut self) {
        let opener = &self.text[self.offset..self.line_end()];
        let delimiter = opener["<<".len()..].trim_start_matches('-').trim();
        self.open(LexMode::Heredoc { delimiter }, opener.len());
    }

    fn read_line_comment(&mut self) {
        let line_end = self.line_end();
        let comment = self.text[self.offset..line_end].trim_ascii_end();

        self.found.comments.push(self.range_of_next(comment.len()));
        self.offset = line_end;
    }

    /// A comment that is never closed runs to the end of the file.
    fn read_block_comment(&mut self) {
        let rest = self.rest();
        let length = match memchr::memmem::find(&rest["/*".len()..], b"*/") {
            Some(inside) => "/*".len() + inside + "*/".len(),
            None => rest.len(),
        };

        self.found.comments.push(self.range_of_next(length));
        self.offset += length;
    }

    /// Reads the next `length` bytes as a literal, but for the CR of a CRLF line ending.
    fn read_literal(&mut self, length: usize) {
        let literal = &self.rest()[..length];
        let literal = literal.strip_suffix(b"\r").unwrap_or(literal);

        self.found.literals.push(self.range_of_next(literal.len()));
        self.offset += length;
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn range_of_next(&self, length: usize) -> Range<usize> {
        self.offset..self.offset + length
    }

    /// The offset of the next line feed, or the end of the text.
    fn line_end(&self) -> usize {
        let rest = self.rest();
        self.offset + memchr::memchr(b'\n', rest).unwrap_or(rest.len())
    }
}

/// How much literal text there is at the start of `bytes`. It ends at a line feed, an
/// interpolation, a directive or a closing quote, unless that is escaped.
fn literal_length(bytes: &[u8], mode: LexMode) -> usize {
    let is_quoted = matches!(mode, LexMode::Quoted);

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

        assert_eq!(cut(text, lexed.literals), ["x\\\"", "y", "$${z}", " # h "]);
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
