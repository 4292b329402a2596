//! Takes whatever could be a value out of the first line of an error.
//!
//! The binary's own summaries are fixed texts, but many providers put their whole message there, with
//! the value that they refuse. Such a value follows a colon or "got", or it is quoted, or it does not
//! look like a word.

const MASK: &str = "…";
const LONGEST_WORD: usize = 24;
const LONGEST_ABBREVIATION: usize = 4;
const MOST_WORDS: usize = 16;

/// The words after which a value or a quoted message follows.
const BEFORE_A_VALUE: [&str; 4] = ["got", "received", "found:", "given:"];
/// The words in the tools' own summaries that have a hyphen or an inner capital.
const UNUSUAL_WORDS: [&str; 8] = [
    "OpenTofu",
    "built-in",
    "multi-line",
    "single-argument",
    "non-existent",
    "read-only",
    "write-only",
    "Write-only",
];
/// Each opening mark with its closing one.
const QUOTES: [(char, char); 6] = [
    ('"', '"'),
    ('\'', '\''),
    ('`', '`'),
    ('(', ')'),
    ('[', ']'),
    ('{', '}'),
];

pub fn without_values(summary: &str) -> String {
    let mut kept: Vec<&str> = Vec::new();
    let mut awaited = None;

    for word in summary.lines().next().unwrap_or("").split_whitespace() {
        let bare = word.trim_end_matches([',', '.', ':', ';']);
        if kept.len() == MOST_WORDS || BEFORE_A_VALUE.contains(&word) {
            break;
        }

        let closing = awaited.or_else(|| closing_mark(bare));
        let is_shown = closing.is_none() && is_plain(bare);
        awaited = closing.filter(|mark| !closes(bare, *mark, awaited.is_some()));

        if is_shown {
            kept.push(word);
        } else if kept.last() != Some(&MASK) {
            kept.push(MASK);
        }

        // What stands alone before a colon is the name of an argument, and the message follows it.
        if awaited.is_none() && word.ends_with(':') && kept.len() > 1 {
            break;
        }
    }
    kept.join(" ").trim_end_matches([',', ':']).to_owned()
}

fn closing_mark(word: &str) -> Option<char> {
    let mut pairs = QUOTES.into_iter();
    let (_, closing) = pairs.find(|(opening, _)| word.starts_with(*opening))?;
    Some(closing)
}

/// Whether a quotation ends with `word`. A mark that opens one cannot also close it.
fn closes(word: &str, mark: char, was_open: bool) -> bool {
    let inside = word.strip_suffix(mark);
    inside.is_some_and(|inside| !inside.ends_with('\\') && (was_open || !inside.is_empty()))
}

fn is_plain(word: &str) -> bool {
    let mut letters = word.chars();
    let is_word = letters.next().is_some_and(|c| c.is_ascii_alphabetic())
        && letters.all(|c| c.is_ascii_lowercase() || c == '_');
    let is_abbreviation =
        word.len() <= LONGEST_ABBREVIATION && word.chars().all(|c| c.is_ascii_uppercase());

    (is_word && word.len() <= LONGEST_WORD) || is_abbreviation || UNUSUAL_WORDS.contains(&word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tools_own_summaries_stay_whole() {
        for summary in [
            "Unsupported block type",
            "Invalid for_each argument",
            "Unsupported OpenTofu Core version",
            "Invalid JSON keyword",
        ] {
            assert_eq!(without_values(summary), summary);
        }
    }

    #[test]
    fn a_value_goes_wherever_a_provider_puts_it() {
        let cases = [
            (
                "expected type to be one of [a b], got secret",
                "expected type to be one of …",
            ),
            (
                r#""policy" contains an invalid JSON: invalid character 's'"#,
                "… contains an invalid JSON",
            ),
            (
                r#"invalid value "my \" secret words" for name"#,
                "invalid value … for name",
            ),
            (
                "invalid value for name (secret)",
                "invalid value for name …",
            ),
            ("AKIAIOSFODNN7 is-not valid\nsecret", "… valid"),
            (
                r#""length": required field is not set"#,
                "… required field is not set",
            ),
        ];

        for (summary, expected) in cases {
            assert_eq!(without_values(summary), expected);
        }
    }
}
