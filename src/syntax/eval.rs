//! Evaluates expressions.
//!
//! Evaluation never fails. What cannot be worked out becomes [`Value::Unknown`] with the reason,
//! and affects only the values that depend on it.

use std::collections::BTreeMap;
use std::mem;

use hcl::edit::expr::{
    Conditional, Expression, ForExpr, FuncCall, Object, ObjectKey, Traversal, TraversalOperator,
};
use hcl::edit::template::{Directive, Element, ForDirective, IfDirective, Strip, Template};
use hcl::edit::{Decorated, Ident};

use super::scope::{EmptyScope, LoopScope};
pub use super::scope::{EvalScope, unknown_variable};
use super::unification::unify;
pub use super::value::{Reason, Value};
use super::{native, operators};
use crate::value::limits::TEXT_BYTES;

/// Evaluates an expression with no variables and no functions.
pub fn constant(expression: &Expression) -> Value {
    evaluate(expression, &EmptyScope)
}

pub fn evaluate(expression: &Expression, scope: &dyn EvalScope) -> Value {
    value_of(expression, scope).unwrap_or_else(Value::Unknown)
}

fn value_of(expression: &Expression, scope: &dyn EvalScope) -> Result<Value, Reason> {
    Ok(match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => Value::Bool(*flag.value()),
        Expression::Number(number) => Value::number(&number.value().to_string()),
        Expression::String(text) => Value::String(text.value().clone()),
        Expression::Array(items) => {
            Value::List(items.iter().map(|item| evaluate(item, scope)).collect())
        }
        Expression::Object(object) => evaluate_object(object, scope)?,
        Expression::StringTemplate(template) => match template.as_single_element() {
            // `"${x}"` has the value of `x`, even if that is not a string.
            Some(Element::Interpolation(only)) => evaluate(&only.expr, scope),
            _ => render(template, scope).into(),
        },
        // hcl-rs takes off the indentation before it knows what a `~` strips, and Terraform after.
        Expression::HeredocTemplate(heredoc)
            if scope.is_exact() && has_directive_or_strip(&heredoc.template) =>
        {
            Value::unknown("a heredoc with directives")
        }
        Expression::HeredocTemplate(heredoc) => render(&heredoc.template, scope).into(),
        Expression::Parenthesis(parenthesis) => evaluate(parenthesis.inner(), scope),
        Expression::Variable(name) => scope.reference(name.as_str(), &[]),
        Expression::Conditional(conditional) => evaluate_conditional(conditional, scope)?,
        Expression::FuncCall(call) => evaluate_call(call, scope)?,
        Expression::Traversal(traversal) => evaluate_traversal(traversal, scope)?,
        Expression::UnaryOp(operation) => {
            let operand = evaluate(&operation.expr, scope);
            operators::unary(*operation.operator.value(), &operand)?
        }
        Expression::BinaryOp(operation) => {
            let left = evaluate(&operation.lhs_expr, scope);
            let right = evaluate(&operation.rhs_expr, scope);
            operators::binary(*operation.operator.value(), &left, &right)?
        }
        Expression::ForExpr(repetition) => evaluate_for(repetition, scope)?,
    })
}

/// An unknown value stays inside the object, but an unknown key makes the whole object unknown.
fn evaluate_object(object: &Object, scope: &dyn EvalScope) -> Result<Value, Reason> {
    let mut entries = BTreeMap::new();
    for (key, value) in object.iter() {
        let key = match key {
            ObjectKey::Ident(name) => name.as_str().to_owned(),
            ObjectKey::Expression(key) => evaluate(key, scope).text()?,
        };
        entries.insert(key, evaluate(value.expr(), scope));
    }
    Ok(Value::Object(entries))
}

fn evaluate_conditional(conditional: &Conditional, scope: &dyn EvalScope) -> Result<Value, Reason> {
    let (mut chosen, mut other) = (&conditional.true_expr, &conditional.false_expr);
    if !evaluate(&conditional.cond_expr, scope).as_condition()? {
        (chosen, other) = (other, chosen);
    }

    // Both results get one type.
    let mut value = evaluate(chosen, scope);
    if scope.is_exact() || matches!(other, Expression::String(_)) {
        unify(vec![&mut value, &mut evaluate(other, scope)])?;
    }
    Ok(value)
}

fn evaluate_call(call: &FuncCall, scope: &dyn EvalScope) -> Result<Value, Reason> {
    if call.name.is_namespaced() {
        return Err("a provider's function".into());
    }

    let arguments = call.args.iter().map(|argument| evaluate(argument, scope));
    let mut arguments: Vec<Value> = arguments.collect();
    if call.args.expand_final()
        && let Some(last) = arguments.pop()
    {
        arguments.extend_from_slice(last.sequence()?);
    }
    Ok(scope.call(call.name.name.as_str(), arguments))
}

fn evaluate_traversal(traversal: &Traversal, scope: &dyn EvalScope) -> Result<Value, Reason> {
    let (keys, from_splat) = keys_before_splat(&traversal.operators, scope)?;

    // The scope is asked for `local.name` as a whole, so that it need not evaluate every local.
    let value = match traversal.expr.as_variable() {
        Some(root) => scope.reference(root.as_str(), &keys),
        None => evaluate(&traversal.expr, scope).part(&keys),
    };
    splat(value, from_splat, scope)
}

type Operators = [Decorated<TraversalOperator>];

/// The attributes and indexes up to the first splat, and the operators from that on.
fn keys_before_splat<'a>(
    operators: &'a Operators,
    scope: &dyn EvalScope,
) -> Result<(Vec<String>, &'a Operators), Reason> {
    let mut keys = Vec::new();
    for operator in operators {
        keys.push(match operator.value() {
            TraversalOperator::GetAttr(name) => name.as_str().to_owned(),
            TraversalOperator::Index(key) => evaluate(key, scope).text()?,
            TraversalOperator::LegacyIndex(index) => index.value().to_string(),
            TraversalOperator::AttrSplat(_) | TraversalOperator::FullSplat(_) => break,
        });
    }

    let rest = &operators[keys.len()..];
    Ok((keys, rest))
}

/// Applies `operators`, which are none or start with a splat.
fn splat(value: Value, operators: &Operators, scope: &dyn EvalScope) -> Result<Value, Reason> {
    let Some((kind, for_each_item)) = operators.split_first() else {
        return Ok(value);
    };
    let is_attribute = |operator: &Decorated<TraversalOperator>| {
        matches!(operator.value(), TraversalOperator::GetAttr(_))
    };
    if matches!(kind.value(), TraversalOperator::AttrSplat(_))
        && !for_each_item.iter().all(is_attribute)
    {
        return Err("a splat expression".into());
    }

    let items = match &value {
        Value::Null => &[],
        Value::List(_) | Value::Set(_) | Value::Unknown(_) => value.sequence()?,
        single => std::slice::from_ref(single),
    };
    let (keys, rest) = keys_before_splat(for_each_item, scope)?;

    let mut results = Vec::new();
    for item in items {
        results.push(without_failure(splat(item.part(&keys), rest, scope)?)?);
    }
    Ok(Value::List(results))
}

/// A part that fails makes the whole collection fail.
fn without_failure(value: Value) -> Result<Value, Reason> {
    match value {
        Value::Unknown(why) if why.is_failure() => Err(why),
        value => Ok(value),
    }
}

fn evaluate_for(repetition: &ForExpr, scope: &dyn EvalScope) -> Result<Value, Reason> {
    let intro = &repetition.intro;
    let collection = evaluate(&intro.collection_expr, scope);
    if repetition.key_expr.is_none() || repetition.grouping {
        check_order(&collection)?;
    }

    let mut items = Vec::new();
    let mut groups: BTreeMap<String, Vec<Value>> = BTreeMap::new();
    let variables = (intro.key_var.as_ref(), &intro.value_var);
    for_each_round(collection, variables, scope, |round| {
        if let Some(condition) = &repetition.cond
            && !evaluate(&condition.expr, round).as_condition()?
        {
            return Ok(());
        }

        let list = match &repetition.key_expr {
            Some(key) => groups.entry(evaluate(key, round).text()?).or_default(),
            None => &mut items,
        };
        list.push(without_failure(evaluate(&repetition.value_expr, round))?);
        Ok(())
    })?;

    if repetition.key_expr.is_none() {
        return Ok(Value::List(items));
    }
    let entries = groups
        .into_iter()
        .map(|(key, mut values)| match values.len() {
            _ if repetition.grouping => Ok((key, Value::List(values))),
            1 => Ok((key, values.remove(0))),
            _ => Err(Reason::Fails),
        });
    entries.collect::<Result<_, _>>().map(Value::Object)
}

fn check_order(collection: &Value) -> Result<(), Reason> {
    match collection {
        Value::Set(_) => collection.sequence().map(drop),
        _ => Ok(()),
    }
}

fn for_each_round(
    collection: Value,
    (key_name, value_name): (Option<&Decorated<Ident>>, &Decorated<Ident>),
    outer: &dyn EvalScope,
    mut round: impl FnMut(&dyn EvalScope) -> Result<(), Reason>,
) -> Result<(), Reason> {
    let entries: Vec<(Value, Value)> = match collection {
        Value::List(items) => (0..).map(Value::count).zip(items).collect(),
        Value::Set(items) => items.clone().into_iter().zip(items).collect(),
        Value::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (Value::String(key), value))
            .collect(),
        Value::Unknown(why) => return Err(why),
        _ => return Err(Reason::Fails),
    };

    let budget = outer.budget().ok_or("a loop")?;
    for (key, value) in entries {
        budget.go_round()?;
        round(&LoopScope {
            key: key_name.map(|name| (name.as_str(), key)),
            value: (value_name.as_str(), value),
            outer,
        })?;
    }
    Ok(())
}

/// Evaluates the strings in a value that was written in JSON, where each of them is a template.
pub fn evaluate_json(value: Value, scope: &dyn EvalScope) -> Value {
    match value {
        Value::String(text) if text.contains('{') => match native::parse_template(&text) {
            Some(template) => evaluate(&Expression::StringTemplate(template.into()), scope),
            None => Value::unknown("a template that does not parse"),
        },
        Value::List(items) => {
            let items = items.into_iter().map(|item| evaluate_json(item, scope));
            Value::List(items.collect())
        }
        Value::Object(entries) if entries.keys().any(|key| key.contains("${")) => {
            Value::unknown("a key in JSON that is a template")
        }
        Value::Object(entries) => {
            let entries = entries.into_iter();
            let entries = entries.map(|(key, item)| (key, evaluate_json(item, scope)));
            Value::Object(entries.collect())
        }
        other => other,
    }
}

fn has_directive_or_strip(template: &Template) -> bool {
    template.iter().any(|element| match element {
        Element::Literal(_) => false,
        Element::Interpolation(part) => part.strip != Strip::None,
        Element::Directive(_) => true,
    })
}

fn render(template: &Template, scope: &dyn EvalScope) -> Result<String, Reason> {
    let mut renderer = Renderer::default();
    renderer.template(template, scope)?;
    Ok(renderer.text)
}

#[derive(Default)]
struct Renderer {
    text: String,
    /// How much white space at the end of `text` a `~` after the next opening brace removes.
    strippable: usize,
    /// Whether a `~` before the last closing brace removes white space from the next literal.
    strips_next: bool,
}

impl Renderer {
    fn template(&mut self, template: &Template, scope: &dyn EvalScope) -> Result<(), Reason> {
        for element in template.iter() {
            match element {
                Element::Literal(literal) => self.literal(literal.value()),
                Element::Interpolation(part) => {
                    self.pass_marker(part.strip);
                    self.text += &evaluate(&part.expr, scope).text()?;
                }
                Element::Directive(directive) => match &**directive {
                    Directive::If(choice) => self.choose(choice, scope)?,
                    Directive::For(repetition) => self.repeat(repetition, scope)?,
                },
            }

            // Locals that each repeat the one before can make a huge string of a small file.
            if self.text.len() as u64 > TEXT_BYTES {
                return Err("a string that is too long".into());
            }
        }
        Ok(())
    }

    /// A `~` reaches no further than the line next to it.
    fn literal(&mut self, mut literal: &str) {
        if mem::take(&mut self.strips_next) {
            let first_line = literal.split_inclusive('\n').next().unwrap_or_default();
            literal = &literal[first_line.len() - first_line.trim_start().len()..];
        }

        let last_line = literal.split_inclusive('\n').next_back();
        self.strippable = last_line.map_or(0, |line| line.len() - line.trim_end().len());
        self.text += literal;
    }

    fn pass_marker(&mut self, strip: Strip) {
        self.open_marker(strip);
        self.strips_next = strip.strip_end();
    }

    fn open_marker(&mut self, strip: Strip) {
        let strippable = mem::take(&mut self.strippable);
        if strip.strip_start() {
            self.text.truncate(self.text.len() - strippable);
        }
    }

    fn choose(&mut self, choice: &IfDirective, scope: &dyn EvalScope) -> Result<(), Reason> {
        let (start, end) = (&choice.if_expr, choice.endif_expr.strip);
        self.pass_marker(start.strip);

        if evaluate(&start.cond_expr, scope).as_condition()? {
            self.template(&start.template, scope)?;
            self.open_marker(choice.else_expr.as_ref().map_or(end, |other| other.strip));
        } else if let Some(other) = &choice.else_expr {
            self.pass_marker(other.strip);
            self.template(&other.template, scope)?;
        }
        self.pass_marker(end);
        Ok(())
    }

    fn repeat(&mut self, repetition: &ForDirective, scope: &dyn EvalScope) -> Result<(), Reason> {
        let (start, end) = (&repetition.for_expr, repetition.endfor_expr.strip);
        let collection = evaluate(&start.collection_expr, scope);
        check_order(&collection)?;

        self.pass_marker(start.strip);
        let variables = (start.key_var.as_ref(), &start.value_var);
        for_each_round(collection, variables, scope, |round| {
            self.pass_marker(start.strip);
            self.template(&start.template, round)?;
            self.open_marker(end);
            Ok(())
        })?;
        self.pass_marker(end);
        Ok(())
    }
}
