//! Tells whether a value can be converted to a type. Nothing that it answers quotes the value.

use super::types::{Role, Shapes, Type, TypeId};
use crate::syntax::eval::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Configuration,
    /// An object there may lack any attribute.
    State,
}

/// The first part of a value that does not fit.
pub struct Refused {
    /// The attributes that lead to it, innermost first. Keys of maps are left out.
    names: Vec<Box<str>>,
    /// As in "must be a string".
    why: String,
}

impl Refused {
    fn because(why: String) -> Option<Self> {
        Some(Self {
            names: Vec::new(),
            why,
        })
    }

    /// As in "must be a string", or "has `a.b`, which must be a string".
    pub fn describe(&self) -> String {
        if self.names.is_empty() {
            return self.why.clone();
        }
        let names: Vec<&str> = self.names.iter().rev().map(AsRef::as_ref).collect();
        format!("has `{}`, which {}", names.join("."), self.why)
    }
}

pub fn refusal(shapes: &Shapes, wanted: TypeId, value: &Value, origin: Origin) -> Option<Refused> {
    let first_among = |items: &mut dyn Iterator<Item = &Value>, element| {
        let mut refusals = items.filter_map(|item| refusal(shapes, element, item, origin));
        refusals.next().map(|mut refused| {
            if refused.names.is_empty() {
                refused.why = format!("has an element that {}", refused.why);
            }
            refused
        })
    };

    let fits = match (&shapes[wanted], value) {
        (Type::Any, _) | (_, Value::Null | Value::Unknown(_)) => true,
        (Type::String, value) => !value.is_collection(),
        (Type::Number, Value::String(text)) => text.parse::<f64>().is_ok(),
        (Type::Number, value) => matches!(value, Value::Number(_)),
        (Type::Bool, Value::Number(_)) => origin == Origin::State,
        (Type::Bool, value) => value.as_bool().is_some(),
        (Type::Tuple, value) => value.elements().is_ok(),
        (Type::List(element) | Type::Set(element), Value::List(items) | Value::Set(items)) => {
            return first_among(&mut items.iter(), *element);
        }
        (Type::Map(element), Value::Object(entries)) => {
            return first_among(&mut entries.values(), *element);
        }
        (Type::Object(fields), Value::Object(entries)) => {
            return fields
                .iter()
                .find_map(|field| match entries.get(&*field.name) {
                    Some(part) => {
                        refusal(shapes, field.type_id, part, origin).map(|mut refused| {
                            refused.names.push(field.name.clone());
                            refused
                        })
                    }
                    None if origin == Origin::Configuration && field.role == Role::Required => {
                        Refused::because(format!("must have the key `{}`", field.name))
                    }
                    None => None,
                });
        }
        _ => false,
    };

    if fits {
        None
    } else {
        Refused::because(format!("must be {}", shapes[wanted].noun()))
    }
}
