//! Converts a value to the type of an input variable.

use std::collections::BTreeMap;

use hcl::edit::expr::{Expression, FuncCall};

use super::eval::{Reason, Value, constant};
use super::unification::{unified, unify};
use super::view::Expr;

const OTHER_TYPE: &str = "a value that may not have its variable's type";

/// `constraint` is the expression of a variable's `type`.
pub fn convert(value: Value, constraint: &Expression) -> Value {
    if value == Value::Null || value.is_unknown() {
        return value;
    }

    let converted = match constraint {
        Expression::Variable(keyword) => to_keyword(value, keyword.as_str()),
        // Terraform 0.11 had the keywords in quotes.
        Expression::String(keyword) => to_keyword(value, keyword.as_str()),
        Expression::FuncCall(constructor) => to_constructed(value, constructor),
        _ => Err(OTHER_TYPE.into()),
    };

    // A value of another type stops the plan, and no `try()` catches that.
    converted.unwrap_or_else(|_| Value::unknown(OTHER_TYPE))
}

fn to_keyword(value: Value, keyword: &str) -> Result<Value, Reason> {
    match keyword {
        "string" => value.text().map(Value::String),
        "number" => Ok(Value::number(&value.as_number()?.to_string())),
        "bool" => value.as_condition().map(Value::Bool),
        "list" => unified(value.sequence()?.to_vec()).map(Value::List),
        "map" => to_map(value.entries()?.clone()),
        "any" => Ok(value),
        _ => Err(OTHER_TYPE.into()),
    }
}

fn to_constructed(value: Value, constructor: &FuncCall) -> Result<Value, Reason> {
    let inner = constructor.args.get(0).ok_or(OTHER_TYPE)?;
    let each =
        |items: &[Value]| Vec::from_iter(items.iter().map(|item| convert(item.clone(), inner)));

    match (constructor.name.name.as_str(), inner) {
        // The elements of any other type have it already, whatever `optional()` leaves out of them.
        ("list", _) if !has_any(inner) => Ok(Value::List(each(value.sequence()?))),
        ("list", _) => unified(each(value.sequence()?)).map(Value::List),
        ("set", _) => Value::set(each(value.elements()?)),
        ("map", _) => {
            let entries = value.entries()?.iter();
            let entries = entries.map(|(key, item)| (key.clone(), convert(item.clone(), inner)));
            if has_any(inner) {
                to_map(entries.collect())
            } else {
                Ok(Value::Object(entries.collect()))
            }
        }
        ("tuple", Expression::Array(types)) => {
            let pairs = value.sequence()?.iter().zip(types.iter());
            Ok(Value::List(
                pairs
                    .map(|(item, own)| convert(item.clone(), own))
                    .collect(),
            ))
        }
        ("object", Expression::Object(_)) => to_object(value.entries()?, inner),
        _ => Err(OTHER_TYPE.into()),
    }
}

fn has_any(constraint: &Expression) -> bool {
    constraint
        .to_string()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word == "any")
}

pub(super) fn to_map(mut entries: BTreeMap<String, Value>) -> Result<Value, Reason> {
    unify(entries.values_mut().collect())?;
    Ok(Value::Object(entries))
}

/// The attributes that the type lacks are dropped.
fn to_object(given: &BTreeMap<String, Value>, attributes: &Expression) -> Result<Value, Reason> {
    let mut entries = BTreeMap::new();

    for attribute in Expr::Native(attributes).entries().unwrap_or_default() {
        let Expr::Native(constraint) = attribute.value else {
            continue;
        };
        let value = given.get(attribute.name).cloned();
        let optional = constraint
            .as_func_call()
            .filter(|call| call.name.name.as_str() == "optional");

        let converted = match optional {
            None => convert(value.ok_or(OTHER_TYPE)?, constraint),
            Some(call) => {
                let value = value.filter(|value| *value != Value::Null);
                let value = value.or_else(|| call.args.get(1).map(constant));
                convert(
                    value.unwrap_or(Value::Null),
                    call.args.get(0).ok_or(OTHER_TYPE)?,
                )
            }
        };
        entries.insert(attribute.name.to_owned(), converted);
    }
    Ok(Value::Object(entries))
}
