//! Parses native HCL, including the valid forms that hcl-rs rejects.
//!
//! Each remedy changes a copy of the text at the error without changing its length, so the spans
//! of the result fit the original.

use hcl::edit::parser::{Error, parse_body};
use hcl::edit::structure::Body;

use super::SyntaxError;

/// Each remedy costs a whole parse, so larger files get fewer.
const RETRY_BYTES: usize = 16 << 20;

pub fn parse(text: &str) -> Result<Body, SyntaxError> {
    let first = match parse_body(text) {
        Ok(body) => return Ok(body),
        Err(error) => error,
    };
    let (mut copy, mut error) = (text.to_owned(), first);
    for attempt in 0..(RETRY_BYTES / text.len()).clamp(4, 256) {
        let Some((at, replacement)) = remedy(&copy, &error, attempt) else {
            break;
        };
        copy.replace_range(at..at + replacement.len(), &replacement);
        match parse_body(&copy) {
            Ok(body) => return Ok(body),
            Err(next) => error = next,
        }
    }
    let is_old_mac = text.contains('\r') && !text.contains('\n');
    let message = if is_old_mac {
        "its lines end with a carriage return alone; save it with LF or CRLF".into()
    } else {
        message(&error)
    };
    Err(SyntaxError {
        message,
        offset: error.location().offset(),
    })
}

/// The parser's words, except for the one message that may quote the file.
fn message(error: &Error) -> String {
    if is_repeated_key(error) {
        "an object has the same key twice".to_owned()
    } else {
        error.message().to_owned()
    }
}

fn is_repeated_key(error: &Error) -> bool {
    error.message().contains("object key")
        && ["duplicate", "redefined"]
            .iter()
            .any(|word| error.message().contains(word))
}

fn remedy(text: &str, error: &Error, attempt: usize) -> Option<(usize, String)> {
    let at = text.floor_char_boundary(error.location().offset());
    if is_repeated_key(error) {
        return renamed_key(text, at, attempt);
    }
    joined_lines(text, at).or_else(|| disguised_delimiter(text, at))
}

/// Terraform lets the last of two equal keys win.
fn renamed_key(text: &str, at: usize, attempt: usize) -> Option<(usize, String)> {
    let rest = &text[at..];
    let length = match rest.strip_prefix('"') {
        Some(inside) => inside.find('"')? + 2,
        None => rest.find(|c: char| c.is_whitespace() || "=:".contains(c))?,
    };
    let letters = (0..length).scan(attempt, |rest, _| {
        let letter = char::from(b'Z' - (*rest % 26) as u8);
        *rest /= 26;
        Some(letter)
    });
    Some((at, letters.collect()))
}

/// A line break inside an expression where hcl-rs allows none.
fn joined_lines(text: &str, at: usize) -> Option<(usize, String)> {
    let start = text[..at].trim_end().len();
    let end = text.len() - text[at..].trim_start().len();
    let continues = text[..start].ends_with(['!', '-', '&', '|', '?', ':', '+', '*', '>', '<'])
        || text[end..].starts_with(['?', ':', '&', '|', '+', '*', '>']);
    let last_line = text[..start].rsplit('\n').next().unwrap_or_default();
    let commented = last_line.contains('#') || last_line.contains(" //");
    (text[start..end].contains('\n') && continues && !commented)
        .then(|| (start, " ".repeat(end - start)))
}

/// A heredoc line that starts with the delimiter and goes on.
fn disguised_delimiter(text: &str, at: usize) -> Option<(usize, String)> {
    let line_start = text[..at].rfind('\n')? + 1;
    let line = text[line_start..].lines().next()?;
    let (_, opener) = text[..line_start].rsplit_once("<<")?;
    let delimiter = opener.trim_start_matches('-').lines().next()?;
    let longer = !delimiter.is_empty()
        && line
            .trim()
            .strip_prefix(delimiter)
            .is_some_and(|rest| !rest.is_empty());
    longer.then(|| {
        (
            line_start + line.len() - line.trim_start().len(),
            "?".repeat(delimiter.len()),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::range_of;

    #[test]
    fn valid_files_that_hcl_rs_rejects_are_read_with_true_spans() {
        for expression in [
            "{ x = 1, x = 2, x = 3 }",
            "{\n\"k-1\" = 1\n\"k-1\" = 2\n}",
            "{for k, v in m : k => v\n? 1\n: 2}",
            "{for k, v in m : k => v\r\n? 1\r\n: 2}",
            "(!\nb)",
            "\"%{if x &&\ny}a%{endif}\"",
            "<<EOT\nx\nEOT is it\nEOT",
        ] {
            let text = format!("a = {expression}\nlast = 1\n");
            let body = parse(&text).unwrap_or_else(|error| panic!("{text}: {error:?}"));
            assert_eq!(
                &text[range_of(body.get_attribute("last").unwrap())],
                "last = 1"
            );
        }
    }

    #[test]
    fn lone_carriage_returns_are_named() {
        assert!(
            parse("a {\r  b = 1\r}\r")
                .unwrap_err()
                .message
                .contains("carriage return")
        );
    }

    #[test]
    fn invalid_files_stay_invalid_and_are_not_quoted() {
        for text in [
            "a = {",
            "a = \"hunter2\nb = 1",
            "a = hunter2 hunter2",
            "a = 1\na = \"hunter2\"",
        ] {
            assert!(
                !parse(text).unwrap_err().message.contains("hunter2"),
                "{text}"
            );
        }
    }
}
