//! Decoded text files, and places in them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::path::FilePath;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16,
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Self {
        match encoding_rs::Encoding::for_bom(bytes) {
            None => Self::Utf8,
            Some((encoding, _)) if encoding == encoding_rs::UTF_8 => Self::Utf8Bom,
            Some(_) => Self::Utf16,
        }
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Utf8 => "UTF-8",
            Self::Utf8Bom => "UTF-8 with a byte order mark",
            Self::Utf16 => "UTF-16",
        })
    }
}

/// The text of a file. Bytes that are not valid in its encoding become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A line and a column in characters, both from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

pub struct Source {
    pub path: FilePath,
    pub text: String,
    pub encoding: Encoding,
    /// The file's bytes, where they are not simply those of `text`.
    stored: Option<Vec<u8>>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: FilePath, bytes: Vec<u8>) -> Arc<Self> {
        let text = decode(&bytes).into_owned();
        let encoding = Encoding::of(&bytes);
        let stored = (text.as_bytes() != bytes).then_some(bytes);
        Arc::new(Self {
            path,
            text,
            encoding,
            stored,
            line_starts: OnceLock::new(),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.stored.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The bytes to store for an edited `text`. A UTF-8 byte order mark and stray bytes, such as a
    /// Latin-1 letter in a comment, are put back; UTF-16, which Terraform cannot read, becomes UTF-8.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let (Some(stored), false) = (&self.stored, self.encoding == Encoding::Utf16) else {
            return text.into();
        };
        let mut originals = stored.utf8_chunks().flat_map(|chunk| {
            let genuine = chunk
                .valid()
                .matches(char::REPLACEMENT_CHARACTER)
                .map(str::as_bytes);
            genuine.chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
        });
        let mut bytes = if self.encoding == Encoding::Utf8Bom {
            "\u{feff}".into()
        } else {
            Vec::new()
        };
        for (index, piece) in text.split(char::REPLACEMENT_CHARACTER).enumerate() {
            if index > 0 {
                bytes.extend(originals.next().unwrap_or("\u{fffd}".as_bytes()));
            }
            bytes.extend(piece.as_bytes());
        }
        bytes
    }

    /// The line ending that the file uses.
    pub fn newline(&self) -> &'static str {
        if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        }
    }

    fn line_starts(&self) -> &[usize] {
        let after_newlines = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
        self.line_starts
            .get_or_init(|| [0].into_iter().chain(after_newlines()).collect())
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_starts().partition_point(|&start| start <= offset);
        Position {
            line,
            column: self.text[self.line_starts()[line - 1]..offset]
                .chars()
                .count()
                + 1,
        }
    }

    /// The range of a line, counted from 1, without its ending.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start = self
            .line_starts()
            .get(number - 1)
            .copied()
            .unwrap_or(self.text.len());
        start..start + self.text[start..].lines().next().map_or(0, str::len)
    }

    /// The white space at the start of the line that holds `offset`.
    pub fn indent(&self, offset: usize) -> &str {
        let line = &self.text[self.line(self.position(offset).line)];
        &line[..line.len() - line.trim_start().len()]
    }

    /// `range` widened to whole lines, if nothing else stands on them.
    pub fn whole_lines(&self, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.line(self.position(range.start).line).start;
        let end = self.text[range.end..]
            .find('\n')
            .map_or(self.text.len(), |at| range.end + at + 1);
        let alone = self.text[start..range.start].trim().is_empty()
            && self.text[range.end..end].trim().is_empty();
        alone.then_some(start..end)
    }

    /// What to delete in order to be rid of `range`: its lines if it has them to itself, else the spaces around it too.
    pub fn removal(&self, range: Range<usize>) -> Range<usize> {
        let after = &self.text[range.end..];
        let spaced = self.text[..range.start].trim_end_matches(' ').len()
            ..self.text.len() - after.trim_start_matches(' ').len();
        self.whole_lines(range).unwrap_or(spaced)
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let end = self.text.ceil_char_boundary(range.end);
        Span {
            range: self.text.floor_char_boundary(range.start).min(end)..end,
            source: Arc::clone(self),
        }
    }
}

#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    pub fn position(&self) -> Position {
        self.source.position(self.range.start)
    }
}

/// A value and where it was written.
#[derive(Clone)]
pub struct Spanned<T> {
    pub value: T,
    pub span: Span,
}

#[cfg(test)]
impl Source {
    pub fn of(name: &str, bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        Self::new(FilePath::of(name), bytes.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_keeps_the_mark_and_stray_bytes() {
        let source = Source::of("a.tf", &b"\xef\xbb\xbf# caf\xe9 \xef\xbf\xbd\na = 1\n"[..]);
        assert_eq!(
            source.encode(&source.text.replace('1', "2")),
            b"\xef\xbb\xbf# caf\xe9 \xef\xbf\xbd\na = 2\n"
        );
    }

    #[test]
    fn columns_count_characters() {
        let source = Source::of("a.tf", "a\r\né = 1");
        assert_eq!(source.position(6), Position { line: 2, column: 3 });
        assert_eq!(source.line(1), 0..1);
    }
}
