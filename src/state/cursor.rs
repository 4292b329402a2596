//! Turns offsets in a state into lines and columns.
//!
//! A state can be too large for a table of its lines, so the cursor only moves forward and counts
//! as it goes.

use crate::value::source::Position;

pub struct Cursor<'a> {
    buffer: &'a [u8],
    offset: usize,
    position: Position,
}

impl<'a> Cursor<'a> {
    pub fn new(buffer: &'a [u8]) -> Self {
        Self {
            buffer,
            offset: 0,
            position: Position { line: 1, column: 1 },
        }
    }

    /// Moves forward to `offset` and returns its position. If the cursor is already past `offset`,
    /// it stays where it is and returns that position.
    pub fn advance(&mut self, offset: usize) -> Position {
        let mut passed = self.buffer.get(self.offset..offset).unwrap_or_default();
        self.offset += passed.len();

        if let Some(last_newline) = memchr::memrchr(b'\n', passed) {
            self.position.line += memchr::memchr_iter(b'\n', passed).count();
            self.position.column = 1;
            passed = &passed[last_newline + 1..];
        }

        self.position.column += String::from_utf8_lossy(passed).chars().count();
        self.position
    }
}

/// The position of a single offset. Use a [`Cursor`] for several.
pub fn position_of(buffer: &[u8], offset: usize) -> Position {
    Cursor::new(buffer).advance(offset)
}
