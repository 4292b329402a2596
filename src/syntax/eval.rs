//! Evaluates the plain expressions in which settings are written.
//!
//! Evaluation never fails. What cannot be worked out becomes [`Value::Unknown`] with the reason,
//! and affects only the values that depend on it. A reason never quotes a literal from the file.

use std::collections::BTreeMap;
use std::mem;

use hcl::edit::expr::{
    BinaryOp, BinaryOperator, Conditional, Expression, FuncCall, Object, ObjectKey, Traversal,
    TraversalOperator, UnaryOp, UnaryOperator,
};
use hcl::edit::template::{Directive, Element, ForDirective, IfDirective, Strip, Template};

use super::native;
pub use super::value::{MISSING, UNSET, Value};
use crate::value::limits::TEXT_BYTES;

/// How often the loops of one template may go round in all.
const MOST_ROUNDS: usize = 1000;

/// The words with which a reference starts in Terraform and Terragrunt.
const REFERENCE_ROOTS: [&str; 8] = [
    "var",
    "local",
    "include",
    "dependency",
    "values",
    "feature",
    "path",
    "terraform",
];

/// Gives meaning to variables and functions. By default they are all unknown.
pub trait EvalScope {
    /// The value of `root.name`. For a bare word, `name` is empty.
    fn variable(&self, root: &str, name: &str) -> Value {
        unknown_variable(root, name)
    }

    /// The result of calling the function `name`.
    fn call(&self, name: &str, _arguments: Vec<Value>) -> Value {
        Value::Unknown(format!("{name}()"))
    }
}

/// The value of a variable that a scope does not know. Only a real reference is named in the
/// reason, because any other word is more likely a credential that lacks its quotes.
pub fn unknown_variable(root: &str, name: &str) -> Value {
    if REFERENCE_ROOTS.contains(&root) {
        Value::Unknown(format!("{root}.{name}"))
    } else {
        unknown("a word that is not in quotes")
    }
}

struct EmptyScope;

impl EvalScope for EmptyScope {}

/// Evaluates an expression with no variables and no functions.
pub fn constant(expression: &Expression) -> Value {
    evaluate(expression, &EmptyScope)
}

pub fn evaluate(expression: &Expression, scope: &dyn EvalScope) -> Value {
    match expression {
        Expression::Null(_) => Value::Null,
        Expression::Bool(flag) => Value::Bool(*flag.value()),
        Expression::Number(number) => Value::number(&number.value().to_string()),
        Expression::String(text) => Value::String(text.value().clone()),
        Expression::Array(items) => {
            Value::List(items.iter().map(|item| evaluate(item, scope)).collect())
        }
        Expression::Object(object) => evaluate_object(object, scope).unwrap_or_else(Value::Unknown),
        Expression::StringTemplate(template) => match template.as_single_element() {
            // `"${x}"` has the value of `x`, even if that is not a string.
            Some(Element::Interpolation(only)) => evaluate(&only.expr, scope),
            _ => render(template, scope).into(),
        },
        Expression::HeredocTemplate(heredoc) => render(&heredoc.template, scope).into(),
        Expression::Parenthesis(parenthesis) => evaluate(parenthesis.inner(), scope),
        Expression::Variable(name) => scope.variable(name.as_str(), ""),
        Expression::Conditional(conditional) => evaluate_conditional(conditional, scope),
        Expression::FuncCall(call) => evaluate_call(call, scope),
        Expression::Traversal(traversal) => {
            evaluate_traversal(traversal, scope).unwrap_or_else(Value::Unknown)
        }
        Expression::UnaryOp(operation) => evaluate_unary(operation, scope),
        Expression::BinaryOp(operation) => evaluate_binary(operation, scope),
        Expression::ForExpr(_) => unknown("a for expression"),
    }
}

fn unknown(why: &str) -> Value {
    Value::Unknown(why.to_owned())
}

/// An unknown value stays inside the object, but an unknown key makes the whole object unknown.
fn evaluate_object(object: &Object, scope: &dyn EvalScope) -> Result<Value, String> {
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

fn evaluate_conditional(conditional: &Conditional, scope: &dyn EvalScope) -> Value {
    let condition = match as_condition(evaluate(&conditional.cond_expr, scope)) {
        Ok(condition) => condition,
        Err(why) => return Value::Unknown(why),
    };

    if condition {
        evaluate(&conditional.true_expr, scope)
    } else {
        evaluate(&conditional.false_expr, scope)
    }
}

/// A value as a bool, or the reason why it cannot be one.
fn as_condition(value: Value) -> Result<bool, String> {
    if let Value::Unknown(why) = value {
        return Err(why);
    }
    value
        .as_bool()
        .ok_or_else(|| "a condition that is not true or false".into())
}

fn evaluate_call(call: &FuncCall, scope: &dyn EvalScope) -> Value {
    if call.args.expand_final() {
        return unknown("an argument expanded with ...");
    }

    let arguments = call.args.iter().map(|argument| evaluate(argument, scope));
    scope.call(call.name.name.as_str(), arguments.collect())
}

fn evaluate_traversal(traversal: &Traversal, scope: &dyn EvalScope) -> Result<Value, String> {
    let mut operators = traversal.operators.iter();

    // The scope is asked for `local.name` as a whole, so that it need not evaluate every local.
    let mut value = match traversal.expr.as_variable() {
        Some(root) => {
            let name = match operators.next() {
                Some(operator) => traversal_key(operator.value(), scope)?,
                None => String::new(),
            };
            scope.variable(root.as_str(), &name)
        }
        None => evaluate(&traversal.expr, scope),
    };

    for operator in operators {
        value = value.get(&traversal_key(operator.value(), scope)?);
    }
    Ok(value)
}

fn traversal_key(operator: &TraversalOperator, scope: &dyn EvalScope) -> Result<String, String> {
    match operator {
        TraversalOperator::GetAttr(name) => Ok(name.as_str().to_owned()),
        TraversalOperator::Index(key) => evaluate(key, scope).text(),
        TraversalOperator::LegacyIndex(index) => Ok(index.value().to_string()),
        _ => Err("a splat expression".to_owned()),
    }
}

fn evaluate_unary(operation: &UnaryOp, scope: &dyn EvalScope) -> Value {
    if *operation.operator.value() != UnaryOperator::Not {
        return unknown("arithmetic");
    }

    match as_condition(evaluate(&operation.expr, scope)) {
        Ok(operand) => Value::Bool(!operand),
        Err(why) => Value::Unknown(why),
    }
}

/// An unknown operand makes the result unknown, even where the other one would decide it.
fn evaluate_binary(operation: &BinaryOp, scope: &dyn EvalScope) -> Value {
    let left = evaluate(&operation.lhs_expr, scope);
    let right = evaluate(&operation.rhs_expr, scope);
    if left.is_unknown() {
        return left;
    }
    if right.is_unknown() {
        return right;
    }

    match operation.operator.value() {
        BinaryOperator::Eq => Value::Bool(left == right),
        BinaryOperator::NotEq => Value::Bool(left != right),
        BinaryOperator::And => match as_condition(left) {
            Ok(true) => right,
            Ok(false) => Value::Bool(false),
            Err(why) => Value::Unknown(why),
        },
        BinaryOperator::Or => match as_condition(left) {
            Ok(true) => Value::Bool(true),
            Ok(false) => right,
            Err(why) => Value::Unknown(why),
        },
        _ => unknown("arithmetic"),
    }
}

/// Evaluates the strings in a value that was written in JSON, where each of them is a template.
pub fn evaluate_json(value: Value, scope: &dyn EvalScope) -> Value {
    match value {
        Value::String(text) if text.contains('{') => match native::parse_template(&text) {
            Some(template) => evaluate(&Expression::StringTemplate(template.into()), scope),
            None => unknown("a template that does not parse"),
        },
        Value::List(items) => {
            let items = items.into_iter().map(|item| evaluate_json(item, scope));
            Value::List(items.collect())
        }
        Value::Object(entries) => {
            let entries = entries.into_iter();
            let entries = entries.map(|(key, item)| (key, evaluate_json(item, scope)));
            Value::Object(entries.collect())
        }
        other => other,
    }
}

fn render(template: &Template, scope: &dyn EvalScope) -> Result<String, String> {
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
    rounds: usize,
}

impl Renderer {
    fn template(&mut self, template: &Template, scope: &dyn EvalScope) -> Result<(), String> {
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

    fn choose(&mut self, choice: &IfDirective, scope: &dyn EvalScope) -> Result<(), String> {
        let (start, end) = (&choice.if_expr, choice.endif_expr.strip);
        self.pass_marker(start.strip);

        if as_condition(evaluate(&start.cond_expr, scope))? {
            self.template(&start.template, scope)?;
            self.open_marker(choice.else_expr.as_ref().map_or(end, |other| other.strip));
        } else if let Some(other) = &choice.else_expr {
            self.pass_marker(other.strip);
            self.template(&other.template, scope)?;
        }
        self.pass_marker(end);
        Ok(())
    }

    fn repeat(&mut self, repetition: &ForDirective, scope: &dyn EvalScope) -> Result<(), String> {
        let (start, end) = (&repetition.for_expr, repetition.endfor_expr.strip);
        self.pass_marker(start.strip);

        for (key, value) in entries_of(evaluate(&start.collection_expr, scope))? {
            self.rounds += 1;
            if self.rounds > MOST_ROUNDS {
                return Err("a loop that is too long".into());
            }

            let mut variables = BTreeMap::from([(start.value_var.as_str(), value)]);
            variables.extend(start.key_var.as_ref().map(|name| (name.as_str(), key)));
            self.pass_marker(start.strip);
            self.template(&start.template, &LoopScope { variables, scope })?;
            self.open_marker(end);
        }
        self.pass_marker(end);
        Ok(())
    }
}

/// The keys and values over which a loop goes.
fn entries_of(collection: Value) -> Result<Vec<(Value, Value)>, String> {
    match collection {
        Value::List(items) => {
            let indexes = (0usize..).map(|index| Value::Number(index.to_string()));
            Ok(indexes.zip(items).collect())
        }
        Value::Object(entries) => Ok(entries
            .into_iter()
            .map(|(key, value)| (Value::String(key), value))
            .collect()),
        Value::Unknown(why) => Err(why),
        _ => Err("a loop over something that is no collection".into()),
    }
}

/// A scope with the variables of a loop added.
struct LoopScope<'a> {
    variables: BTreeMap<&'a str, Value>,
    scope: &'a dyn EvalScope,
}

impl EvalScope for LoopScope<'_> {
    fn variable(&self, root: &str, name: &str) -> Value {
        match self.variables.get(root) {
            Some(value) if name.is_empty() => value.clone(),
            Some(value) => value.get(name),
            None => self.scope.variable(root, name),
        }
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        self.scope.call(name, arguments)
    }
}
