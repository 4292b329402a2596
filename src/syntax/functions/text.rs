//! The functions on strings.

use regex_lite::{Captures, Regex};
use unicode_segmentation::UnicodeSegmentation;

use super::call::{Call, Outcome, check_repetition};
use crate::syntax::value::{Reason, Value};

pub fn named(name: &str) -> Option<fn(&Call) -> Outcome> {
    Some(match name {
        "tostring" => |call| match call.value(0)? {
            Value::Null => Ok(Value::Null),
            value => string(value.text()?),
        },
        "lower" => |call| change_case(call, char::to_lowercase),
        "upper" => |call| change_case(call, char::to_uppercase),
        "trimspace" => |call| string(call.text(0)?.trim()),
        "chomp" => |call| string(call.text(0)?.trim_end_matches(['\r', '\n'])),
        "basename" => |call| string(basename(&call.text(0)?)),
        "dirname" => |call| string(dirname(&call.text(0)?)),
        "trimprefix" => |call| trim(call, |text, end| text.strip_prefix(end)),
        "trimsuffix" => |call| trim(call, |text, end| text.strip_suffix(end)),
        "startswith" => |call| Ok(Value::Bool(call.text(0)?.starts_with(&call.text(1)?))),
        "endswith" => |call| Ok(Value::Bool(call.text(0)?.ends_with(&call.text(1)?))),
        "strcontains" => |call| Ok(Value::Bool(call.text(0)?.contains(&call.text(1)?))),
        "substr" => substr,
        "replace" => replace,
        "split" => split,
        "join" => join,
        "format" => format,
        "formatlist" => formatlist,
        "regex" => regex,
        "regexall" => regexall,
        _ => return None,
    })
}

fn string(text: impl Into<String>) -> Outcome {
    Ok(Value::String(text.into()))
}

fn trim(call: &Call, strip: for<'a> fn(&'a str, &str) -> Option<&'a str>) -> Outcome {
    let text = call.text(0)?;
    string(strip(&text, &call.text(1)?).unwrap_or(&text))
}

/// Go changes each character by itself, and never into several.
fn change_case<I: ExactSizeIterator<Item = char>>(call: &Call, change: fn(char) -> I) -> Outcome {
    let text = call.text(0)?;
    if text.chars().any(|c| change(c).len() > 1) {
        return Err(call.unsupported());
    }
    string(String::from_iter(text.chars().flat_map(change)))
}

fn basename(path: &str) -> &str {
    match path.trim_end_matches('/').rsplit('/').next() {
        _ if path.is_empty() => ".",
        None | Some("") => "/",
        Some(name) => name,
    }
}

/// The result is cleaned of `.` and `..`, as in Go.
fn dirname(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut parts = Vec::new();

    for part in path
        .rsplit_once('/')
        .map_or("", |(parent, _)| parent)
        .split('/')
    {
        match part {
            "" | "." => {}
            ".." if is_absolute || parts.last().is_some_and(|last| *last != "..") => {
                parts.pop();
            }
            _ => parts.push(part),
        }
    }
    match (is_absolute, parts.join("/")) {
        (true, inner) => format!("/{inner}"),
        (false, inner) if inner.is_empty() => ".".to_owned(),
        (false, inner) => inner,
    }
}

/// A negative offset counts from the end, and a negative length reaches to it.
fn substr(call: &Call) -> Outcome {
    let (text, mut offset, length) = (call.text(0)?, call.number(1)?, call.number(2)?);
    if offset < 0.0 {
        offset += text.graphemes(true).count() as f64;
    }

    let length = if length < 0.0 {
        usize::MAX
    } else {
        length as usize
    };
    let characters = text.graphemes(true).skip(offset as usize).take(length);
    string(String::from_iter(characters))
}

/// A pattern between slashes is a regular expression.
fn replace(call: &Call) -> Outcome {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let Some(pattern) = old
        .strip_prefix('/')
        .and_then(|rest| rest.strip_suffix('/'))
    else {
        check_repetition(text.matches(&old).count(), new.len())?;
        return string(text.replace(&old, &new));
    };

    check_repetition(text.len() + 1, new.len())?;
    string(compile(call, pattern, &text)?.replace_all(&text, &new))
}

fn split(call: &Call) -> Outcome {
    let (separator, text) = (call.text(0)?, call.text(1)?);
    if separator.is_empty() {
        return Err(call.unsupported());
    }
    check_repetition(text.matches(&separator).count(), size_of::<Value>())?;

    let parts = text
        .split(&separator)
        .map(|part| Value::String(part.into()));
    Ok(Value::List(parts.collect()))
}

fn join(call: &Call) -> Outcome {
    let separator = call.text(0)?;
    let mut texts = Vec::new();
    for list in &call.arguments[1..] {
        for item in list.sequence()? {
            texts.push(item.text()?);
        }
    }

    check_repetition(texts.len(), separator.len())?;
    string(texts.join(&separator))
}

/// Only the verbs `%s`, `%v` and `%d` are known, and the last with a width of one digit, as in `%02d`.
fn format(call: &Call) -> Outcome {
    let pattern = call.text(0)?;
    let mut pieces = pattern.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();

    for (position, piece) in (1..).zip(pieces) {
        let (value, rest) = match piece.as_bytes() {
            [b's' | b'v', ..] => (call.text(position)?, &piece[1..]),
            [b'd', ..] => (call.value(position)?.as_count()?.to_string(), &piece[1..]),
            [b'0', width @ b'1'..=b'9', b'd', ..] => {
                let (number, width) =
                    (call.value(position)?.as_count()?, usize::from(width - b'0'));
                (format!("{number:0width$}"), &piece[3..])
            }
            _ => return Err(call.unsupported()),
        };
        text.extend([&value, rest]);
    }
    string(text)
}

/// An argument that is no list is repeated.
fn formatlist(call: &Call) -> Outcome {
    call.arguments
        .iter()
        .try_for_each(Value::check_not_unknown)?;
    let lists = call
        .arguments
        .iter()
        .filter_map(|argument| argument.elements().ok());
    let length = lists.clone().next().map_or(1, <[Value]>::len);
    if lists.into_iter().any(|items| items.len() != length) {
        return Err(Reason::Fails);
    }
    check_repetition(
        length,
        call.arguments
            .iter()
            .filter(|argument| !argument.is_collection())
            .map(Value::size)
            .sum(),
    )?;

    let row = |index: usize| {
        let arguments = call
            .arguments
            .iter()
            .map(|argument| argument.elements().map_or(argument, |items| &items[index]));
        let arguments: Vec<Value> = arguments.cloned().collect();
        format(&Call {
            arguments: &arguments,
            ..*call
        })
        .unwrap_or_else(Value::Unknown)
    };
    Ok(Value::List((0..length).map(row).collect()))
}

/// A search takes time in proportion to both lengths.
fn compile(call: &Call, pattern: &str, text: &str) -> Result<Regex, Reason> {
    check_repetition(pattern.len(), text.len())?;
    Regex::new(pattern).map_err(|_| call.unsupported())
}

fn regex(call: &Call) -> Outcome {
    let text = call.text(1)?;
    let pattern = compile(call, &call.text(0)?, &text)?;
    let found = pattern.captures(&text).ok_or(Reason::Fails)?;
    Ok(groups_of(&pattern, &found))
}

fn regexall(call: &Call) -> Outcome {
    let text = call.text(1)?;
    let pattern = compile(call, &call.text(0)?, &text)?;
    check_repetition(text.len(), pattern.captures_len())?;

    let all = pattern.captures_iter(&text);
    Ok(Value::List(
        all.map(|found| groups_of(&pattern, &found)).collect(),
    ))
}

/// The whole match if the pattern has no groups, an object if they have names, and otherwise a list.
fn groups_of(pattern: &Regex, found: &Captures) -> Value {
    let group = |index| {
        found
            .get(index)
            .map_or(Value::Null, |part| Value::String(part.as_str().into()))
    };
    let names = pattern.capture_names().enumerate();
    let mut named = names
        .filter_map(|(index, name)| Some((name?.to_owned(), group(index))))
        .peekable();

    if named.peek().is_some() {
        Value::Object(named.collect())
    } else if found.len() > 1 {
        Value::List((1..found.len()).map(group).collect())
    } else {
        group(0)
    }
}
