//! Splits an address as Terraform does: by reading it as an HCL traversal.

use hcl::edit::expr::{Expression, TraversalOperator};

use super::instance::{CallInstance, InstanceAddr, InstanceKey, ModuleInstance};
use super::resource::{Mode, ResourceAddr};

pub enum Step {
    /// The first word, or `.name`.
    Name(String),
    /// `["key"]` or `[0]`.
    Key(InstanceKey),
}

pub fn steps_of_text(text: &str) -> Option<Vec<Step>> {
    // A large state has many thousands of addresses, and nearly all are only names.
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
    };
    if text.contains('.') && text.split('.').all(is_name) {
        return Some(
            text.split('.')
                .map(|name| Step::Name(name.to_owned()))
                .collect(),
        );
    }
    steps_of(
        &hcl::edit::parser::parse_expr(text.trim()).ok()?,
        &literal_key,
    )
}

/// `key_of` gives the key that an index stands for.
pub fn steps_of(
    address: &Expression,
    key_of: &dyn Fn(&Expression) -> Option<InstanceKey>,
) -> Option<Vec<Step>> {
    let traversal = address.as_traversal()?;
    let mut steps = vec![Step::Name(traversal.expr.as_variable()?.to_string())];

    for operator in &traversal.operators {
        steps.push(match operator.value() {
            TraversalOperator::GetAttr(name) => Step::Name(name.as_str().to_owned()),
            TraversalOperator::Index(key) => Step::Key(key_of(key)?),
            _ => return None,
        });
    }
    Some(steps)
}

pub fn literal_key(key: &Expression) -> Option<InstanceKey> {
    match key {
        Expression::String(name) => Some(InstanceKey::name(name)),
        Expression::Number(index) => index.value().as_i64().map(InstanceKey::Index),
        _ => None,
    }
}

/// The `module.NAME[KEY]` steps at the front of an address, and those that are left.
pub fn split_module(mut steps: &[Step]) -> (ModuleInstance, &[Step]) {
    let mut module = ModuleInstance::default();

    while let [Step::Name(keyword), Step::Name(name), rest @ ..] = steps
        && keyword == "module"
    {
        let key;
        (key, steps) = split_key(rest);
        module.0.push(CallInstance {
            name: name.as_str().into(),
            key,
        });
    }
    (module, steps)
}

pub fn split_key(steps: &[Step]) -> (InstanceKey, &[Step]) {
    match steps {
        [Step::Key(key), rest @ ..] => (key.clone(), rest),
        _ => (InstanceKey::None, steps),
    }
}

impl ModuleInstance {
    /// Reads an address such as `module.a["x"].module.b`. That of the root module is empty.
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() {
            return Some(Self::default());
        }

        let steps = steps_of_text(text)?;
        let (module, rest) = split_module(&steps);
        rest.is_empty().then_some(module)
    }

    /// Reads an address in which `module.`, or the quotes of a key, were left out.
    pub fn meant_by(text: &str) -> Option<Self> {
        let key_of = |key: &Expression| {
            literal_key(key).or_else(|| Some(InstanceKey::name(key.as_variable()?)))
        };
        let steps = steps_of(
            &hcl::edit::parser::parse_expr(&format!("_.{text}")).ok()?,
            &key_of,
        )?;

        let mut calls: Vec<CallInstance> = Vec::new();
        for step in steps.into_iter().skip(1) {
            match step {
                Step::Name(name) if name == "module" => {}
                Step::Name(name) => calls.push(CallInstance {
                    name: name.into(),
                    key: InstanceKey::None,
                }),
                Step::Key(key) => calls.last_mut().filter(|call| call.key.is_none())?.key = key,
            }
        }
        (!calls.is_empty()).then_some(Self(calls))
    }
}

impl InstanceAddr {
    /// Reads the address of a managed resource or a data source, with or without a key.
    pub fn parse(text: &str) -> Option<Self> {
        let steps = steps_of_text(text)?;
        let (module, rest) = split_module(&steps);
        let (mode, rest) = match rest {
            [Step::Name(first), rest @ ..] if first == "data" => (Mode::Data, rest),
            [Step::Name(first), rest @ ..] if first == "ephemeral" && rest.len() > 1 => {
                (Mode::Ephemeral, rest)
            }
            _ => (Mode::Managed, rest),
        };

        let [Step::Name(kind), Step::Name(name), rest @ ..] = rest else {
            return None;
        };
        let (key, rest) = split_key(rest);
        rest.is_empty().then(|| Self {
            module,
            resource: ResourceAddr::new(mode, kind, name),
            key,
        })
    }
}
