//! Byte-range edits: the only way in which a file is ever changed.

use std::ops::Range;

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

    pub fn overlaps(&self, other: &Self) -> bool {
        self.range.start < other.range.end && other.range.start < self.range.end
    }
}

/// Puts edits in the order in which they apply. Insertions at one place keep their order.
pub fn sort(edits: &mut [Edit]) {
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
}

/// The stretches that sorted `edits` leave alone: each one's range before, and its start after.
pub fn kept(length: usize, edits: &[Edit]) -> Vec<(Range<usize>, usize)> {
    let (mut from, mut to) = (0, 0);
    let mut stretches = Vec::with_capacity(edits.len() + 1);
    for edit in edits {
        stretches.push((from..edit.range.start, to));
        to += edit.range.start - from + edit.text.len();
        from = edit.range.end;
    }
    stretches.push((from..length, to));
    stretches
}

/// Applies sorted edits that do not overlap, without a second copy of `bytes`.
pub fn splice(bytes: &mut Vec<u8>, edits: &[Edit]) {
    let stretches = kept(bytes.len(), edits);
    let length = stretches.last().map_or(0, |(range, to)| to + range.len());
    bytes.reserve_exact(length.saturating_sub(bytes.len()));
    bytes.resize(length.max(bytes.len()), 0);
    // Stretches that move left go first to last and the others last to first, so that none is
    // overwritten before it has moved.
    let leftwards = stretches.iter().filter(|(range, to)| *to < range.start);
    let rightwards = stretches
        .iter()
        .rev()
        .filter(|(range, to)| *to > range.start);
    for (range, to) in leftwards.chain(rightwards) {
        bytes.copy_within(range.clone(), *to);
    }
    for (edit, (range, to)) in edits.iter().zip(&stretches) {
        bytes[to + range.len()..][..edit.text.len()].copy_from_slice(edit.text.as_bytes());
    }
    bytes.truncate(length);
}

/// Applies edits that do not overlap to a copy of `text`.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    sort(&mut edits);
    let replacements = edits.iter().map(|edit| edit.text.as_str()).chain([""]);
    kept(text.len(), &edits)
        .into_iter()
        .zip(replacements)
        .flat_map(|((range, _), new)| [&text[range], new])
        .collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn splicing_in_place_equals_rebuilding(pieces in prop::collection::vec(("[a-z]{0,9}", "[0-9]{0,9}", "[A-Z]{0,9}"), 0..9)) {
            let (mut before, mut after, mut edits) = (String::new(), String::new(), Vec::new());
            for (same, old, new) in &pieces {
                before += same;
                edits.push(Edit::replace(before.len()..before.len() + old.len(), new));
                before += old;
                after += &format!("{same}{new}");
            }
            prop_assert_eq!(&apply(&before, edits.clone()), &after);
            let mut bytes = before.into_bytes();
            splice(&mut bytes, &edits);
            prop_assert_eq!(bytes, after.into_bytes());
        }
    }
}
