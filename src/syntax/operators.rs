//! HCL's unary and binary operators.

use hcl::edit::expr::{BinaryOperator, UnaryOperator};

use super::unification::are_same;
use super::value::{Reason, Value};

pub fn unary(operator: UnaryOperator, operand: &Value) -> Result<Value, Reason> {
    Ok(match operator {
        UnaryOperator::Not => Value::Bool(!operand.as_condition()?),
        UnaryOperator::Neg => Value::calculated(-operand.as_number()?),
    })
}

pub fn binary(operator: BinaryOperator, left: &Value, right: &Value) -> Result<Value, Reason> {
    use BinaryOperator::{
        And, Div, Eq, Greater, GreaterEq, Less, LessEq, Minus, Mod, Mul, NotEq, Or, Plus,
    };

    let numbers = || Ok::<_, Reason>((left.as_number()?, right.as_number()?));
    let compare =
        |holds: fn(&f64, &f64) -> bool| numbers().map(|(a, b)| Value::Bool(holds(&a, &b)));
    let calculate =
        |result: fn(f64, f64) -> f64| numbers().map(|(a, b)| Value::calculated(result(a, b)));

    match operator {
        And => logic(false, left, right).map(Value::Bool),
        Or => logic(true, left, right).map(Value::Bool),
        Eq => are_equal(left, right).map(Value::Bool),
        NotEq => are_equal(left, right).map(|equal| Value::Bool(!equal)),
        Less => compare(f64::lt),
        LessEq => compare(f64::le),
        Greater => compare(f64::gt),
        GreaterEq => compare(f64::ge),
        Plus => calculate(|a, b| a + b),
        Minus => calculate(|a, b| a - b),
        Mul => calculate(|a, b| a * b),
        Div => calculate(|a, b| a / b),
        Mod => calculate(|a, b| a % b),
    }
}

/// One operand that has the `deciding` value settles the result, unless the other fails. Only newer
/// releases pass over that failure.
fn logic(deciding: bool, left: &Value, right: &Value) -> Result<bool, Reason> {
    match (left.as_condition(), right.as_condition()) {
        (Ok(left), Ok(right)) => Ok(if left == deciding { left } else { right }),
        (Ok(known), Err(why)) | (Err(why), Ok(known)) if known == deciding => {
            if why.is_failure() {
                return Err("an operand that fails".into());
            }
            Ok(known)
        }
        (Err(why), _) | (_, Err(why)) => Err(why),
    }
}

/// Collections with the same elements are equal only if their types are too, and those are not known:
/// an empty list is not `[]`.
fn are_equal(left: &Value, right: &Value) -> Result<bool, Reason> {
    left.check_not_unknown()?;
    right.check_not_unknown()?;
    if !left.is_collection() || !right.is_collection() {
        return are_same(left, right);
    }

    let size = |value: &Value| match value {
        Value::Object(entries) => entries.len(),
        other => other.elements().map_or(0, <[Value]>::len),
    };
    if size(left) == size(right) {
        return Err("a comparison of collections".into());
    }
    Ok(false)
}
