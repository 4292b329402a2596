//! The pure functions that Terragrunt files commonly use to put a bucket or a key together.

use std::collections::BTreeMap;

use crate::syntax::eval::{MISSING, Value};

/// None if the function is not one of ours.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let text = |index: usize| {
        arguments
            .get(index)
            .map_or(Err(format!("{name}() with too few arguments")), Value::text)
    };
    let one = |apply: fn(&str) -> &str| text(0).map(|text| apply(&text).to_owned()).into();
    let two = |apply: for<'a> fn(&'a str, &str) -> Option<&'a str>| {
        text(0)
            .and_then(|whole| Ok(apply(&whole, &text(1)?).unwrap_or(&whole).to_owned()))
            .into()
    };
    let is_missing = |value: &Value| *value == Value::Unknown(MISSING.into());
    Some(match (name, arguments) {
        ("try", _) => arguments.iter().find(|value| !is_missing(value))?.clone(),
        ("coalesce", _) => arguments
            .iter()
            .find(|value| **value != Value::Null && value.text() != Ok(String::new()))?
            .clone(),
        ("lookup", [map, _, default @ ..]) => {
            match text(1).map_or_else(Value::Unknown, |key| map.get(&key)) {
                found if is_missing(&found) && !map.is_unknown() => default.first()?.clone(),
                found => found,
            }
        }
        ("element", [list, _]) => text(1).map_or_else(Value::Unknown, |index| list.get(&index)),
        ("merge", _) => arguments
            .iter()
            .cloned()
            .fold(Value::Object(BTreeMap::new()), |base, over| {
                merge(base, over, false)
            }),
        ("tostring", _) => text(0).into(),
        ("lower", _) => text(0).map(|text| text.to_lowercase()).into(),
        ("upper", _) => text(0).map(|text| text.to_uppercase()).into(),
        ("trimspace", _) => one(str::trim),
        ("basename", _) => one(|path| {
            path.trim_end_matches('/')
                .rsplit('/')
                .next()
                .unwrap_or(path)
        }),
        ("dirname", _) => one(|path| path.rsplit_once('/').map_or(".", |(parent, _)| parent)),
        ("trimprefix", _) => two(|text, prefix| text.strip_prefix(prefix)),
        ("trimsuffix", _) => two(|text, suffix| text.strip_suffix(suffix)),
        // A pattern between slashes is a regular expression.
        ("replace", _)
            if !text(1).is_ok_and(|pattern| {
                pattern.len() > 1 && pattern.starts_with('/') && pattern.ends_with('/')
            }) =>
        {
            text(0)
                .and_then(|whole| Ok(whole.replace(&text(1)?, &text(2)?)))
                .into()
        }
        ("split", _) => match (text(0), text(1)) {
            (Ok(separator), Ok(whole)) => Value::List(
                whole
                    .split(&separator)
                    .map(|part| Value::String(part.into()))
                    .collect(),
            ),
            (Err(why), _) | (_, Err(why)) => Value::Unknown(why),
        },
        ("join", [_, Value::List(items)]) => items
            .iter()
            .map(Value::text)
            .collect::<Result<Vec<_>, _>>()
            .and_then(|items| Ok(items.join(&text(0)?)))
            .into(),
        ("format", _) => text(0)
            .and_then(|pattern| format(&pattern, &arguments[1..]))
            .into(),
        _ => return None,
    })
}

fn format(pattern: &str, arguments: &[Value]) -> Result<String, String> {
    let mut pieces = pattern.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for (index, piece) in pieces.enumerate() {
        let (rest, argument) = piece
            .strip_prefix(['s', 'v', 'd'])
            .zip(arguments.get(index))
            .ok_or("format()")?;
        text = text + &argument.text()? + rest;
    }
    Ok(text)
}

/// `over` laid on `base`: by their top-level keys, or all the way down if `deep`.
pub fn merge(base: Value, over: Value, deep: bool) -> Value {
    match (base, over) {
        (Value::Object(mut entries), Value::Object(more)) => {
            for (key, value) in more {
                let merged = match entries.remove(&key) {
                    Some(old @ Value::Object(_)) if deep => merge(old, value, true),
                    _ => value,
                };
                entries.insert(key, merged);
            }
            Value::Object(entries)
        }
        (base, Value::Null) | (base @ Value::Unknown(_), _) => base,
        (_, over) => over,
    }
}
