//! Byte-range edits, which are the only way in which a file is ever changed.
//!
//! All the ranges in a list of edits refer to the text before any of them is applied, and they must
//! not overlap.

use std::ops::Range;

/// Puts `text` in place of the bytes in `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }

    /// Whether the two cannot both be applied. Edits that only touch do not overlap.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }
}

/// Puts edits in the order in which they apply. Insertions at one place keep their order.
pub fn sort(edits: &mut [Edit]) {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
}

/// Whether any two of sorted `edits` overlap.
pub fn any_overlap(edits: &[Edit]) -> bool {
    edits.windows(2).any(|pair| pair[0].overlaps(&pair[1]))
}

/// Where `range` lies after sorted `edits`. It takes in all that an edit puts in place of a part of
/// it, but not what is inserted at either of its ends.
pub fn range_after(range: &Range<usize>, edits: &[Edit]) -> Range<usize> {
    let mut start = range.start;
    let mut end = range.end;

    // From the last to the first, so that each edit's own offsets are still true.
    for edit in edits.iter().rev() {
        let new_end = edit.range.start + edit.text.len();
        if edit.range.start >= range.end {
            continue;
        }
        end = new_end + end.saturating_sub(edit.range.end);
        start = match start.checked_sub(edit.range.end) {
            Some(distance) if edit.range.end <= range.start => new_end + distance,
            _ => start.min(edit.range.start),
        };
    }
    start..end
}

/// Bytes that a list of edits leaves as they are, although it may move them.
pub struct KeptRange {
    /// Where they are before the edits.
    pub before: Range<usize>,
    new_start: usize,
}

impl KeptRange {
    /// Where they are after the edits.
    pub fn after(&self) -> Range<usize> {
        self.new_start..self.new_start + self.before.len()
    }
}

/// What sorted `edits` keep of a text of `length` bytes: one range before each edit, and one after
/// the last. Any of them may be empty.
pub fn kept_ranges(length: usize, edits: &[Edit]) -> Vec<KeptRange> {
    let mut kept = Vec::with_capacity(edits.len() + 1);
    let mut old_start = 0;
    let mut new_start = 0;

    for edit in edits {
        kept.push(KeptRange {
            before: old_start..edit.range.start,
            new_start,
        });
        new_start += edit.range.start - old_start + edit.text.len();
        old_start = edit.range.end;
    }

    kept.push(KeptRange {
        before: old_start..length,
        new_start,
    });
    kept
}

/// Applies sorted edits in place. A state can be too large for a second copy of it.
pub fn splice(bytes: &mut Vec<u8>, edits: &[Edit]) {
    let kept = kept_ranges(bytes.len(), edits);
    let new_length = kept.last().map_or(0, |range| range.after().end);
    if new_length > bytes.len() {
        // `resize` alone could double the allocation.
        bytes.reserve_exact(new_length - bytes.len());
        bytes.resize(new_length, 0);
    }

    // Ranges that move left go from first to last, and those that move right from last to first,
    // so that none is overwritten before it has moved.
    for range in &kept {
        if range.new_start < range.before.start {
            bytes.copy_within(range.before.clone(), range.new_start);
        }
    }
    for range in kept.iter().rev() {
        if range.new_start > range.before.start {
            bytes.copy_within(range.before.clone(), range.new_start);
        }
    }

    for (edit, preceding) in edits.iter().zip(&kept) {
        let start = preceding.after().end;
        bytes[start..start + edit.text.len()].copy_from_slice(edit.text.as_bytes());
    }
    bytes.truncate(new_length);
}

/// Applies edits, in any order, to a copy of `text`.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    sort(&mut edits);

    let mut edited = String::with_capacity(text.len());
    let mut kept_from = 0;
    for edit in &edits {
        edited += &text[kept_from..edit.range.start];
        edited += &edit.text;
        kept_from = edit.range.end;
    }
    edited += &text[kept_from..];
    edited
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_range_follows_the_edits_before_and_in_it() {
        let edits = [
            Edit::replace(0..1, "one"),
            Edit::insert(2, "<"),
            Edit::replace(3..4, "three"),
            Edit::insert(5, ">"),
            Edit::replace(6..9, "rest"),
        ];
        let text = apply("0123456789", edits.to_vec());

        assert_eq!(&text[range_after(&(2..5), &edits)], "2three4");
        assert_eq!(&text[range_after(&(7..8), &edits)], "rest");
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn splicing_in_place_equals_rebuilding(
            pieces in prop::collection::vec(("[a-z]{0,9}", "[0-9]{0,9}", "[A-Z]{0,9}"), 0..9),
        ) {
            let mut before = String::new();
            let mut after = String::new();
            let mut edits = Vec::new();
            for (kept, old, new) in &pieces {
                let start = before.len() + kept.len();
                edits.push(Edit::replace(start..start + old.len(), new));
                before += &format!("{kept}{old}");
                after += &format!("{kept}{new}");
            }

            prop_assert_eq!(&apply(&before, edits.clone()), &after);

            let mut bytes = before.into_bytes();
            splice(&mut bytes, &edits);
            prop_assert_eq!(bytes, after.into_bytes());
        }
    }
}
