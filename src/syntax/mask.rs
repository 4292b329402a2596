//! Shows a line of configuration without the literals and comments that could be secrets.

use std::ops::Range;

use crate::syntax::lexical::Lexed;
use crate::value::source::Source;

const MASK: &str = "…";

/// One line with its comments, and the literals that `is_shown` refuses, masked. The function that
/// comes with it takes an offset in the file to one in that text.
pub fn line(
    source: &Source,
    lexed: &Lexed,
    number: usize,
    is_shown: &dyn Fn(&Range<usize>) -> bool,
) -> (String, impl Fn(usize) -> usize + use<>) {
    let line = source.line(number);
    let on_line = |ranges: &[Range<usize>]| {
        let first = ranges.partition_point(|range| range.end <= line.start);
        ranges[first..]
            .iter()
            .take_while(|range| range.start < line.end)
            .cloned()
            .collect::<Vec<_>>()
    };
    let mut hidden: Vec<Range<usize>> = on_line(&lexed.literals)
        .into_iter()
        .filter(|range| {
            !is_shown(range) && !is_label(&source.text[line.start..range.start.max(line.start)])
        })
        .chain(on_line(&lexed.comments))
        .collect();
    hidden
        .iter_mut()
        .for_each(|range| *range = range.start.max(line.start)..range.end.min(line.end));
    hidden.retain(|range| !source.text[range.clone()].trim().is_empty());
    hidden.sort_by_key(|range| range.start);
    let (mut text, mut from) = (String::new(), line.start);
    for range in &hidden {
        text = text + &source.text[from..range.start] + MASK;
        from = range.end;
    }
    text += &source.text[from..line.end];
    let place = move |offset: usize| {
        let offset = offset.clamp(line.start, line.end);
        let before = hidden.iter().filter(|range| range.start < offset);
        before.fold(offset - line.start, |place, range| {
            place + MASK.len() - (range.end.min(offset) - range.start)
        })
    };
    (text, place)
}

/// Whether what follows `before` on a line is a block's label.
fn is_label(before: &str) -> bool {
    const BLOCKS: [&str; 8] = [
        "resource",
        "data",
        "module",
        "provider",
        "provisioner",
        "variable",
        "output",
        "backend",
    ];
    let (kind, labels) = before.trim_start().split_once(' ').unwrap_or_default();
    BLOCKS.contains(&kind)
        && labels.ends_with('"')
        && labels
            .chars()
            .all(|c| c.is_alphanumeric() || "_- \"".contains(c))
}
