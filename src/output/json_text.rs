//! JSON that is also safe to print on a terminal.

use serde::Serialize;

use crate::value::words::{is_unprintable, opens_log_command};

const PLAIN: &str = "reports hold only strings, numbers and lists";

/// Indented JSON with a final newline. JSON itself only escapes the ASCII control characters; the
/// others that a terminal or a CI system acts on are escaped here.
pub fn to_json(value: &impl Serialize) -> String {
    inert(serde_json::to_string_pretty(value).expect(PLAIN) + "\n")
}

/// The same with no white space, and so on one line.
pub fn to_json_line(value: &impl Serialize) -> String {
    inert(serde_json::to_string(value).expect(PLAIN))
}

fn inert(text: String) -> String {
    if !text.contains(needs_escape) && !text.contains("##") {
        return text;
    }

    let mut escaped = String::with_capacity(text.len());
    for (offset, c) in text.char_indices() {
        if needs_escape(c) || opens_log_command(&text[..offset], c) {
            escaped += &format!("\\u{:04x}", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// A raw newline can only be part of the indentation.
fn needs_escape(c: char) -> bool {
    c != '\n' && is_unprintable(c)
}
