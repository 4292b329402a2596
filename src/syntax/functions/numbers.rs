//! The functions on numbers and bools, and on the addresses of networks.

use std::net::Ipv4Addr;

use super::call::{Call, Outcome};
use crate::syntax::value::{Reason, Value};

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

pub fn named(name: &str) -> Option<fn(&Call) -> Outcome> {
    Some(match name {
        "tonumber" => |call| match call.value(0)? {
            Value::Null => Ok(Value::Null),
            value => Ok(Value::number(&value.as_number()?.to_string())),
        },
        "tobool" => |call| match call.value(0)? {
            Value::Null => Ok(Value::Null),
            value => value.as_condition().map(Value::Bool),
        },
        "abs" => |call| Ok(Value::calculated(call.number(0)?.abs())),
        "ceil" => |call| Ok(Value::calculated(call.number(0)?.ceil())),
        "floor" => |call| Ok(Value::calculated(call.number(0)?.floor())),
        "min" => |call| extreme(call, f64::min),
        "max" => |call| extreme(call, f64::max),
        "range" => range,
        "cidrsubnet" => cidrsubnet,
        _ => return None,
    })
}

fn extreme(call: &Call, choose: fn(f64, f64) -> f64) -> Outcome {
    let mut chosen = call.number(0)?;
    for value in call.arguments {
        chosen = choose(chosen, value.as_number()?);
    }
    Ok(Value::calculated(chosen))
}

/// Only a range that counts up from a number that is not negative is known.
fn range(call: &Call) -> Outcome {
    let numbers: Vec<usize> = call
        .arguments
        .iter()
        .map(Value::as_count)
        .collect::<Result<_, _>>()?;
    let (start, end, step) = match numbers[..] {
        [end] => (0, end, 1),
        [start, end] if start <= end => (start, end, 1),
        [start, end, step] if start <= end && step > 0 => (start, end, step),
        _ => return Err(call.unsupported()),
    };

    let numbers = (start..end).step_by(step);
    if numbers.len() > LONGEST_RANGE {
        return Err(Reason::Fails);
    }
    Ok(Value::List(numbers.map(Value::count).collect()))
}

/// Only IPv4 is known.
fn cidrsubnet(call: &Call) -> Outcome {
    let (network, added, number) = (
        call.text(0)?,
        call.value(1)?.as_count()?,
        call.value(2)?.as_count()?,
    );
    let parsed = network.split_once('/').and_then(|(address, length)| {
        Some((
            address.parse::<Ipv4Addr>().ok()?,
            length.parse::<u8>().ok()?,
        ))
    });
    let (address, length) = parsed.ok_or_else(|| call.unsupported())?;

    let new_length = usize::from(length) + added;
    if new_length > 32 || number as u64 >= 1 << added {
        return Err(Reason::Fails);
    }
    let first = u64::from(address.to_bits()) >> (32 - length) << (32 - length);
    let subnet = Ipv4Addr::from_bits((first + ((number as u64) << (32 - new_length))) as u32);
    Ok(Value::String(format!("{subnet}/{new_length}")))
}
