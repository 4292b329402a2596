//! Parses native HCL, including the valid forms that hcl-rs rejects.
//!
//! When hcl-rs stops at one of those forms, a workaround overwrites a few bytes in a copy of the
//! text and the copy is parsed again. A workaround never changes the length of the text, so the
//! spans of the result fit the original.

use std::borrow::Cow;
use std::ops::Range;

use hcl::edit::expr::Expression;

use hcl::edit::parser::{Error, parse_body};
use hcl::edit::structure::Body;
use hcl::edit::template::Template;

use super::error::SyntaxError;
use super::large_objects;

/// How many bytes to parse again for one file. Each workaround costs a whole parse, so a larger
/// file gets fewer of them, within the two bounds below.
const RETRY_BYTES: usize = 16 << 20;
const MIN_RETRIES: usize = 4;
const MAX_RETRIES: usize = 256;

pub fn parse(text: &str) -> Result<Body, SyntaxError> {
    let flattened = large_objects::flatten_in_body(text);
    parse_body(&flattened)
        .or_else(|error| parse_with_workarounds(&flattened, error, workaround))
        .map_err(|error| SyntaxError {
            message: describe(text, &error),
            offset: error.location().offset(),
        })
}

/// Parses the value of an argument for evaluation, so with no workaround that changes what it means.
pub fn parse_value(text: &str) -> Option<Expression> {
    let argument = format!("value = {text}\n");
    if let Cow::Owned(_) = large_objects::flatten_in_body(&argument) {
        return None;
    }

    let join = |text: &str, error: &Error, _| {
        let offset = text.floor_char_boundary(error.location().offset());
        join_lines(text, offset).filter(|_| !is_repeated_key(error))
    };
    let body =
        parse_body(&argument).or_else(|error| parse_with_workarounds(&argument, error, join));
    Some(body.ok()?.into_attributes().next()?.value)
}

/// Parses text that is a template from its first character to its last.
pub fn parse_template(text: &str) -> Option<Template> {
    hcl::edit::parser::parse_template(&large_objects::flatten_in_template(text)).ok()
}

/// The bytes from which a node was parsed.
pub fn range_of(node: &impl hcl::edit::Span) -> Range<usize> {
    node.span().unwrap_or_default()
}

/// Works around one error after another, starting with `error`. Fails with the last one.
fn parse_with_workarounds(
    text: &str,
    mut error: Error,
    workaround: fn(&str, &Error, usize) -> Option<Overwrite>,
) -> Result<Body, Error> {
    let retries = (RETRY_BYTES / text.len()).clamp(MIN_RETRIES, MAX_RETRIES);

    let mut copy = text.to_owned();
    for attempt in 0..retries {
        let Some(Overwrite { start, text }) = workaround(&copy, &error, attempt) else {
            break;
        };
        copy.replace_range(start..start + text.len(), &text);

        match parse_body(&copy) {
            Ok(body) => return Ok(body),
            Err(next) => error = next,
        }
    }
    Err(error)
}

fn describe(text: &str, error: &Error) -> String {
    if text.contains('\r') && !text.contains('\n') {
        "its lines end with a carriage return alone; save it with LF or CRLF".to_owned()
    } else if is_repeated_key(error) {
        // This is the one message of the parser's that may quote the file.
        "an object has the same key twice".to_owned()
    } else {
        error.message().to_owned()
    }
}

fn is_repeated_key(error: &Error) -> bool {
    let message = error.message();
    message.contains("object key")
        && (message.contains("duplicate") || message.contains("redefined"))
}

/// Text that takes the place of the same number of bytes.
struct Overwrite {
    start: usize,
    text: String,
}

fn workaround(text: &str, error: &Error, attempt: usize) -> Option<Overwrite> {
    let offset = text.floor_char_boundary(error.location().offset());
    if is_repeated_key(error) {
        return rename_key(text, offset, attempt);
    }
    join_lines(text, offset).or_else(|| hide_heredoc_delimiter(text, offset))
}

/// Renames the repeated object key at `offset`. Terraform accepts such a key and lets the last win.
fn rename_key(text: &str, offset: usize, attempt: usize) -> Option<Overwrite> {
    let rest = &text[offset..];
    let key_length = match rest.strip_prefix('"') {
        Some(inside) => inside.find('"')? + 2,
        None => rest.find(|c: char| c.is_whitespace() || "=:".contains(c))?,
    };

    Some(Overwrite {
        start: offset,
        text: placeholder_key(key_length, attempt),
    })
}

/// A key that differs from one attempt to the next: the attempt in base 26, with `Z` for 0.
fn placeholder_key(length: usize, attempt: usize) -> String {
    let mut key = String::with_capacity(length);
    let mut remaining = attempt;
    for _ in 0..length {
        key.push(char::from(b'Z' - (remaining % 26) as u8));
        remaining /= 26;
    }
    key
}

/// Turns a line break next to an operator into spaces. hcl-rs refuses some that Terraform allows.
fn join_lines(text: &str, offset: usize) -> Option<Overwrite> {
    let before = text[..offset].trim_end();
    let after = text[offset..].trim_start();
    let gap = &text[before.len()..text.len() - after.len()];

    let is_next_to_operator = before.ends_with(['!', '-', '&', '|', '?', ':', '+', '*', '>', '<'])
        || after.starts_with(['?', ':', '&', '|', '+', '*', '>']);
    if !gap.contains('\n') || !is_next_to_operator {
        return None;
    }

    // Joining would make the next line part of a comment.
    let first_line = before.rsplit('\n').next().unwrap_or_default();
    if first_line.contains('#') || first_line.contains(" //") {
        return None;
    }

    Some(Overwrite {
        start: before.len(),
        text: " ".repeat(gap.len()),
    })
}

/// Overwrites the delimiter in a heredoc line that starts with it and goes on. hcl-rs takes such a
/// line for the end of the heredoc.
fn hide_heredoc_delimiter(text: &str, offset: usize) -> Option<Overwrite> {
    let line_start = text[..offset].rfind('\n')? + 1;
    let line = text[line_start..].lines().next()?;

    let (_, after_opener) = text[..line_start].rsplit_once("<<")?;
    let delimiter = after_opener.trim_start_matches('-').lines().next()?;

    let after_delimiter = line.trim().strip_prefix(delimiter)?;
    if delimiter.is_empty() || after_delimiter.is_empty() {
        return None;
    }

    let indent = line.len() - line.trim_start().len();
    Some(Overwrite {
        start: line_start + indent,
        text: "?".repeat(delimiter.len()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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

            let last = body.get_attribute("last").unwrap();
            assert_eq!(&text[range_of(last)], "last = 1");
        }
    }

    #[test]
    fn lone_carriage_returns_are_named() {
        let error = parse("a {\r  b = 1\r}\r").unwrap_err();
        assert!(error.message.contains("carriage return"));
    }

    #[test]
    fn invalid_files_stay_invalid_and_are_not_quoted() {
        for text in [
            "a = {",
            "a = \"hunter2\nb = 1",
            "a = hunter2 hunter2",
            "a = 1\na = \"hunter2\"",
        ] {
            let error = parse(text).unwrap_err();
            assert!(!error.message.contains("hunter2"), "{text}");
        }
    }
}
