//! Finds a function by its name, and holds those that deal with failures and empty values.

use super::call::{Call, Outcome};
use super::{collections, encoding, numbers, text};
use crate::syntax::unification::unified;
use crate::syntax::value::{Reason, Value};

/// Calls a function. None if it is not implemented here.
pub fn call(name: &str, arguments: &[Value]) -> Option<Value> {
    let function: fn(&Call) -> Outcome = match name {
        "try" => first_that_works,
        "can" => can,
        "coalesce" => coalesce,
        "sensitive" | "nonsensitive" => |call| call.value(0).cloned(),
        _ => collections::named(name)
            .or_else(|| text::named(name))
            .or_else(|| numbers::named(name))
            .or_else(|| encoding::named(name))?,
    };
    Some(function(&Call { name, arguments }).unwrap_or_else(Value::Unknown))
}

fn fails(value: &Value) -> Result<bool, Reason> {
    if let Value::Unknown(why) = value {
        return if why.is_failure() {
            Ok(true)
        } else {
            Err(why.clone())
        };
    }

    // It is not known whether that part was written here, or came with a value that was evaluated before.
    match value.find_unknown(&Reason::is_failure) {
        Some(why) => Err(why.to_string().into()),
        None => Ok(false),
    }
}

fn first_that_works(call: &Call) -> Outcome {
    for value in call.arguments {
        if !fails(value)? {
            return Ok(value.clone());
        }
    }
    Err(Reason::Fails)
}

fn can(call: &Call) -> Outcome {
    let value = call.value(0)?;
    if fails(value)? {
        return Ok(Value::Bool(false));
    }
    value.check_known().map(|()| Value::Bool(true))
}

fn coalesce(call: &Call) -> Outcome {
    let arguments = unified(call.arguments.to_vec())?;
    let mut values = arguments.iter();
    if let Some(failure) = values.clone().find(|value| value.is_missing()) {
        return Ok(failure.clone());
    }

    let is_empty = |value: &Value| *value == Value::Null || *value == Value::String(String::new());
    values
        .find(|value| !is_empty(value))
        .cloned()
        .ok_or(Reason::Fails)
}
