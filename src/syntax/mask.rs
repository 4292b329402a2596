//! Shows a line of configuration without the literals and comments that could be secrets.
//!
//! Comments are always masked. A literal is masked unless it is a block's label or the caller asks
//! for it to be shown.

use std::ops::Range;

use super::lexical::Lexed;
use crate::value::source::Source;

const MASK: &str = "…";

/// The types of the blocks whose labels are names, and so are safe to show.
const LABELLED_BLOCKS: [&str; 8] = [
    "resource",
    "data",
    "module",
    "provider",
    "provisioner",
    "variable",
    "output",
    "backend",
];

pub struct MaskedLine {
    pub text: String,
    /// Where the line, and each part of it that was masked, lies in the file.
    line: Range<usize>,
    hidden: Vec<Range<usize>>,
}

impl MaskedLine {
    /// Where an offset in the file ends up in the masked line. One that is inside a hidden range ends
    /// up just after its mask.
    pub fn offset_of(&self, offset: usize) -> usize {
        let offset = offset.clamp(self.line.start, self.line.end);

        let mut masked = offset - self.line.start;
        for range in self.hidden.iter().filter(|range| range.start < offset) {
            let hidden_bytes = range.end.min(offset) - range.start;
            masked = masked + MASK.len() - hidden_bytes;
        }
        masked
    }
}

/// Masks the line with this `number`, counted from 1. `is_shown` is given the range of each
/// literal, and says whether it may stay.
pub fn line(
    source: &Source,
    lexed: &Lexed,
    number: usize,
    is_shown: &dyn Fn(&Range<usize>) -> bool,
) -> MaskedLine {
    let line = source.line(number);
    let hidden = hidden_ranges(source, lexed, &line, is_shown);

    let mut text = String::new();
    let mut shown_from = line.start;
    for range in &hidden {
        text += &source.text[shown_from..range.start];
        text += MASK;
        shown_from = range.end;
    }
    text += &source.text[shown_from..line.end];

    MaskedLine { text, line, hidden }
}

/// The parts of `line` to mask, in order.
fn hidden_ranges(
    source: &Source,
    lexed: &Lexed,
    line: &Range<usize>,
    is_shown: &dyn Fn(&Range<usize>) -> bool,
) -> Vec<Range<usize>> {
    let mut hidden = Vec::new();
    for literal in overlapping(&lexed.literals, line) {
        let part = part_within(literal, line);
        if !is_shown(literal) && !opens_label(&source.text[line.start..part.start]) {
            hidden.push(part);
        }
    }
    for comment in overlapping(&lexed.comments, line) {
        hidden.push(part_within(comment, line));
    }

    hidden.retain(|range| !source.text[range.clone()].trim().is_empty());
    hidden.sort_by_key(|range| range.start);
    hidden
}

/// Those of the sorted `ranges` that lie at least partly on `line`.
fn overlapping<'a>(
    ranges: &'a [Range<usize>],
    line: &Range<usize>,
) -> impl Iterator<Item = &'a Range<usize>> {
    let first = ranges.partition_point(|range| range.end <= line.start);
    ranges[first..]
        .iter()
        .take_while(|range| range.start < line.end)
}

fn part_within(range: &Range<usize>, line: &Range<usize>) -> Range<usize> {
    range.start.max(line.start)..range.end.min(line.end)
}

/// Whether a line that starts with `prefix` goes on with a block's label.
fn opens_label(prefix: &str) -> bool {
    let Some((block_type, labels)) = prefix.trim_start().split_once(' ') else {
        return false;
    };

    LABELLED_BLOCKS.contains(&block_type)
        && labels.ends_with('"')
        && labels
            .chars()
            .all(|c| c.is_alphanumeric() || "_- \"".contains(c))
}
