//! Builds the sentences in reports: plurals, lists, suggestions, and text that is safe to print.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt::Display;

/// A number with its noun: `1 root`, `2 roots`, `2 entries`, `2 hashes`.
pub fn count(n: usize, noun: &str) -> String {
    if n == 1 {
        format!("1 {noun}")
    } else if let Some(stem) = noun
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with(['a', 'e', 'o']))
    {
        format!("{n} {stem}ies")
    } else if noun.ends_with(['h', 's', 'x']) {
        format!("{n} {noun}es")
    } else {
        format!("{n} {noun}s")
    }
}

pub fn join<T: Display>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// A list as in a sentence: `a`, `a and b`, `a, b and c`.
pub fn and<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} and {last}", others.join(", ")),
    }
}

/// The same for a list that may be long: `a, b, c and 4 more`.
pub fn first_few<T: Display>(items: &[T]) -> String {
    const SHOWN: usize = 3;
    let rest = (items.len() > SHOWN).then(|| format!("{} more", items.len() - SHOWN));
    and(items.iter().take(SHOWN).map(T::to_string).chain(rest))
}

/// The first `limit` characters of `text`, with an ellipsis if there were more.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// At most the last `most` characters, after an ellipsis if more were cut.
pub fn clip_start(text: &str, most: usize) -> String {
    let excess = text.chars().count().saturating_sub(most);
    if excess == 0 {
        return text.to_owned();
    }

    let kept: String = text.chars().skip(excess).collect();
    format!("…{kept}")
}

/// Whether a character could move the cursor, start a line or reorder text on a terminal.
pub fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that is safe to print on one line: unprintable characters become escapes such as `\n` and
/// `\u{1b}`, and so does the bracket that would start a command of a CI system.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) && !text.contains("##") {
        return text.into();
    }

    let mut escaped = String::new();
    for (offset, c) in text.char_indices() {
        if is_unprintable(c) {
            escaped.extend(c.escape_default());
        } else if opens_log_command(&text[..offset], c) {
            escaped.extend(c.escape_unicode());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Azure Pipelines, GitHub Actions and TeamCity obey `##vso[`, `##[` and `##teamcity[` anywhere in
/// a line of their log.
pub fn opens_log_command(before: &str, c: char) -> bool {
    c == '['
        && before
            .trim_end_matches(|c: char| c.is_ascii_alphabetic())
            .ends_with("##")
}

/// GitHub Actions also takes a line that starts with `::` for a command, even if it is indented.
pub fn without_line_command(line: &str) -> Cow<'_, str> {
    if line.trim_start().starts_with("::") {
        line.replacen("::", ": :", 1).into()
    } else {
        line.into()
    }
}

/// `; did you mean ...?` if one of `known` is close to `typed`, else nothing.
pub fn did_you_mean<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    Suggestions::new(known).for_name(typed)
}

/// Suggests names for many mistakes. Each costs a comparison with every name, so only the first few get one.
pub struct Suggestions<'a> {
    known: Vec<&'a str>,
    left: Cell<usize>,
}

impl<'a> Suggestions<'a> {
    const MOST: usize = 20;
    /// A comparison takes the square of a name's length.
    const LONGEST_NAME: usize = 200;

    pub fn new(known: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            known: known.into_iter().collect(),
            left: Cell::new(Self::MOST),
        }
    }

    /// As [`did_you_mean`].
    pub fn for_name(&self, typed: &str) -> String {
        let left = self.left.replace(self.left.get().saturating_sub(1));
        if left == 0 || typed.len() > Self::LONGEST_NAME {
            return String::new();
        }

        let closest = (self.known.iter())
            .filter(|name| name.len().abs_diff(typed.len()) <= tolerated_typos(name))
            .map(|name| (strsim::damerau_levenshtein(typed, name), name))
            .filter(|(distance, name)| *distance <= tolerated_typos(name))
            .min();
        closest
            .map(|(_, name)| format!("; did you mean `{name}`?"))
            .unwrap_or_default()
    }
}

/// One typo for every three letters, and at least one.
fn tolerated_typos(name: &str) -> usize {
    let last_part = name.rsplit('.').next().unwrap_or(name);
    (last_part.len() / 3).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(printable("a\n\x1b[2J\u{202e}é"), r"a\n\u{1b}[2J\u{202e}é");
    }

    #[test]
    fn commands_of_ci_systems_become_text() {
        assert_eq!(
            printable("a/##vso[b] ##[c] #d[0]"),
            r"a/##vso\u{5b}b] ##\u{5b}c] #d[0]"
        );
        assert_eq!(without_line_command("  ::warning::x"), "  : :warning::x");
        assert_eq!(without_line_command("a::b"), "a::b");
    }

    #[test]
    fn plurals_and_lists() {
        assert_eq!(
            [count(1, "entry"), count(2, "entry"), count(0, "hash")],
            ["1 entry", "2 entries", "0 hashes"]
        );
        assert_eq!(and(["a", "b", "c"]), "a, b and c");
    }
}
