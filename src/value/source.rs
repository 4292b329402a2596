//! Decoded text files, and places in them.
//!
//! Every offset and range refers to the decoded text, which is UTF-8 with no byte order mark. A
//! [`Source`] also remembers the stored bytes, so that an edit does not change how the rest of the
//! file is encoded.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::path::FilePath;

pub const BYTE_ORDER_MARK: &str = "\u{feff}";

const SMALL_FILE_BYTES: usize = 4096;

/// What decoding puts in place of bytes that are not valid.
const REPLACEMENT_CHARACTER: &str = "\u{fffd}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8Bom,
    Utf16,
}

impl Encoding {
    /// The encoding that the byte order mark names. With no mark, it is UTF-8.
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

/// The text of a file, decoded by its byte order mark. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A line, and a column in characters. Both are counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A text file that has been read.
pub struct Source {
    pub path: FilePath,
    pub text: String,
    pub encoding: Encoding,
    /// The file's bytes, where they are not simply those of `text`.
    stored: Option<Vec<u8>>,
    has_crlf: OnceLock<bool>,
    /// The offset of each line. Most files never need it, so it is worked out on first use.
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
            has_crlf: OnceLock::new(),
            line_starts: OnceLock::new(),
        })
    }

    /// The bytes as they are stored.
    pub fn bytes(&self) -> &[u8] {
        self.stored.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// The bytes to store for an edited `text`. A UTF-8 byte order mark is put back, and so are
    /// invalid bytes such as a Latin-1 letter in a comment. UTF-16, which Terraform cannot read,
    /// becomes UTF-8.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let Some(stored) = &self.stored else {
            return text.into();
        };
        let mut bytes = match self.encoding {
            Encoding::Utf8 => Vec::new(),
            Encoding::Utf8Bom => BYTE_ORDER_MARK.into(),
            Encoding::Utf16 => return text.into(),
        };

        // The nth U+FFFD of the edited text is taken to be the nth of the original.
        let mut originals = bytes_decoded_as_replacement(stored).into_iter();
        for (index, piece) in text.split(REPLACEMENT_CHARACTER).enumerate() {
            if index > 0 {
                bytes.extend(originals.next().unwrap_or(REPLACEMENT_CHARACTER.as_bytes()));
            }
            bytes.extend(piece.as_bytes());
        }
        bytes
    }

    /// The line ending that the file uses. It is CRLF if any line ends in that.
    pub fn newline(&self) -> &'static str {
        if *self.has_crlf.get_or_init(|| self.text.contains("\r\n")) {
            "\r\n"
        } else {
            "\n"
        }
    }

    /// `lines` as text for this file, each with `indent` before it and the file's line ending after
    /// it. A line break inside one, as in a comment, gets that ending too, but no indentation.
    pub fn lines_of(&self, indent: &str, lines: &[String]) -> String {
        let newline = self.newline();

        let mut text = String::new();
        for line in lines {
            let line = line.replace("\r\n", "\n").replace('\n', newline);
            text.extend([indent, &line, newline]);
        }
        text
    }

    /// For a small file they are worked out each time, since keeping them would take a third more memory.
    fn line_starts(&self) -> Cow<'_, [usize]> {
        if self.text.len() < SMALL_FILE_BYTES {
            return find_line_starts(&self.text).into();
        }
        self.line_starts
            .get_or_init(|| find_line_starts(&self.text))
            .into()
    }

    /// The position of the character that holds `offset`, or of the end of the text.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let (line, line_start) = if self.text.len() < SMALL_FILE_BYTES {
            let before = &self.text.as_bytes()[..offset];
            let start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
            (memchr::memchr_iter(b'\n', before).count() + 1, start)
        } else {
            let line_starts = self.line_starts();
            let line = line_starts.partition_point(|&start| start <= offset);
            (line, line_starts[line - 1])
        };
        let column = self.text[line_start..offset].chars().count() + 1;
        Position { line, column }
    }

    /// The range of a line, counted from 1, without its ending. Past the last line it is empty.
    pub fn line(&self, number: usize) -> Range<usize> {
        let Some(&start) = self.line_starts().get(number - 1) else {
            return self.text.len()..self.text.len();
        };

        let line = self.text[start..].lines().next().unwrap_or_default();
        start..start + line.len()
    }

    /// The white space at the start of the line that holds `offset`.
    pub fn indent(&self, offset: usize) -> &str {
        let line = &self.text[self.line(self.position(offset).line)];
        &line[..line.len() - line.trim_start().len()]
    }

    /// `range` widened to whole lines, with the last line ending, if nothing else stands on them.
    pub fn whole_lines(&self, range: Range<usize>) -> Option<Range<usize>> {
        let start = self.line(self.position(range.start).line).start;
        let end = match self.text[range.end..].find('\n') {
            Some(newline) => range.end + newline + 1,
            None => self.text.len(),
        };

        let before = &self.text[start..range.start];
        let after = &self.text[range.end..end];
        let stands_alone = before.trim().is_empty() && after.trim().is_empty();
        stands_alone.then_some(start..end)
    }

    /// What to delete in order to remove `range` neatly. That is its lines if it has them to
    /// itself, and otherwise the range with the spaces around it.
    pub fn removal(&self, range: Range<usize>) -> Range<usize> {
        if let Some(lines) = self.whole_lines(range.clone()) {
            return lines;
        }

        let kept_before = self.text[..range.start].trim_end_matches(' ');
        let kept_after = self.text[range.end..].trim_start_matches(' ');
        kept_before.len()..self.text.len() - kept_after.len()
    }

    /// The span of `range`, widened to whole characters and cut off at the end of the text.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let end = self.text.ceil_char_boundary(range.end);
        let start = self.text.floor_char_boundary(range.start).min(end);

        Span {
            source: Arc::clone(self),
            range: start..end,
        }
    }
}

fn find_line_starts(text: &str) -> Vec<usize> {
    let newlines = memchr::memchr_iter(b'\n', text.as_bytes());
    let mut starts = vec![0];
    starts.extend(newlines.map(|newline| newline + 1));
    starts
}

/// For each U+FFFD in the decoded text, the stored bytes that it stands for. Those are invalid
/// bytes, or a U+FFFD that the file really holds.
fn bytes_decoded_as_replacement(stored: &[u8]) -> Vec<&[u8]> {
    let mut originals = Vec::new();
    for chunk in stored.utf8_chunks() {
        for genuine in chunk.valid().matches(REPLACEMENT_CHARACTER) {
            originals.push(genuine.as_bytes());
        }
        if !chunk.invalid().is_empty() {
            originals.push(chunk.invalid());
        }
    }
    originals
}

/// A range of a file, together with that file.
#[derive(Clone)]
pub struct Span {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Span {
    pub fn text(&self) -> &str {
        &self.source.text[self.range.clone()]
    }

    /// The text of a name, without the quotes that it has in JSON.
    pub fn name(&self) -> &str {
        self.text().trim_matches('"')
    }

    /// Whether it lies in a file of HCL's JSON syntax.
    pub fn is_json(&self) -> bool {
        self.source.path.name().ends_with(".json")
    }

    /// Where the span starts.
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
    /// A file that exists only in a test.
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
