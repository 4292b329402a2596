//! Calls of other modules, from a configuration file or from a test.

use std::fmt;
use std::sync::Arc;

use hcl::edit::expr::ObjectKey;

use crate::config::outline::Argument;
use crate::syntax::eval::Value;
use crate::syntax::range_of;
use crate::syntax::view::{Attribute, Block, Body, Expr};
use crate::value::source::{Source, Span};

/// The names in a `module` block that are Terraform's own, and so set no variable.
const META_ARGUMENTS: [&str; 9] = [
    "source",
    "version",
    "count",
    "for_each",
    "depends_on",
    "providers",
    "lifecycle",
    "ignore_nested_deprecations",
    "_",
];

/// A `module` block, at the top level of a file or inside a test's `run` block.
#[derive(Clone)]
pub struct ModuleCall {
    /// The block's label. In a test it is the label of the `run` block.
    pub name: String,
    pub span: Span,
    /// None if it cannot be worked out. It may hold a token, so it is never printed unless it is
    /// local.
    pub source: Option<String>,
    /// Where the value of `source` is written.
    pub source_span: Option<Span>,
    /// None if it is missing or cannot be worked out.
    pub version: Option<String>,
    /// Set if an expression keeps the source or the version from being known.
    pub doubt: Option<Doubt>,
    /// The whole of `version = "..."`, unless its value is `null`.
    pub version_argument: Option<Span>,
    /// The name of its `count`, `for_each`, `depends_on` or `enabled`, if it has one.
    pub repetition: Option<Span>,
    /// None if the block has no `providers` argument.
    pub providers: Option<Box<[PassedProvider]>>,
    /// The names of the variables that it sets.
    pub inputs: Vec<Span>,
}

/// Why it is not known which module a call leads to.
#[derive(Clone)]
pub struct Doubt {
    /// What it depends on, such as `var.release` or `timestamp()`.
    pub reason: String,
    /// What the defaults of the variables give, if they settle it.
    pub by_default: Option<SourceAndVersion>,
}

#[derive(Clone)]
pub struct SourceAndVersion {
    pub source: String,
    pub version: Option<String>,
}

/// One entry of a call's `providers`.
#[derive(Clone)]
pub struct PassedProvider {
    pub in_child: ProviderName,
    pub in_caller: ProviderName,
    /// Where the name in the child is written.
    pub span: Span,
}

/// A provider configuration as a module names it, such as `aws` or `aws.west`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProviderName {
    pub local_name: String,
    pub alias: Option<String>,
}

impl ModuleCall {
    pub(super) fn read(file: &Arc<Source>, name: &str, block: &Block) -> Self {
        let body = block.body;
        let version_argument = body
            .attribute("version")
            .filter(|argument| argument.value.constant() != Value::Null);

        Self {
            name: name.to_owned(),
            span: file.span(block.header.clone()),
            source: body.string("source"),
            source_span: body
                .attribute("source")
                .map(|source| file.span(source.value.range())),
            version: body.string("version"),
            doubt: None,
            version_argument: version_argument.map(|argument| file.span(argument.range())),
            repetition: repetition(body).map(|argument| file.span(argument.name_range)),
            providers: body
                .attribute("providers")
                .map(|map| passed_providers(file, map.value).into()),
            inputs: inputs(file, body),
        }
    }

    /// Lays a block of an override file over this one.
    pub fn merge(&mut self, other: &Self) {
        if other.source_span.is_some() {
            self.source.clone_from(&other.source);
            self.source_span.clone_from(&other.source_span);
        }
        if other.version_argument.is_some() {
            self.version.clone_from(&other.version);
            self.version_argument.clone_from(&other.version_argument);
        }
        if other.repetition.is_some() {
            self.repetition.clone_from(&other.repetition);
        }
        if other.providers.is_some() {
            self.providers.clone_from(&other.providers);
        }
        self.inputs.extend_from_slice(&other.inputs);
    }

    /// Whether its source or its version is an expression that is no constant.
    pub fn is_computed(&self) -> bool {
        (self.source_span.is_some() && self.source.is_none())
            || (self.version_argument.is_some() && self.version.is_none())
    }

    /// Whether it leads to a folder of its own package.
    pub fn is_local(&self) -> bool {
        self.source
            .as_deref()
            .is_some_and(|source| source.starts_with('.'))
    }

    /// Whether a reference to it must pick one of its instances.
    pub fn has_instances(&self) -> bool {
        self.repetition
            .as_ref()
            .is_some_and(|argument| ["count", "for_each"].contains(&argument.name()))
    }

    pub fn passed_providers(&self) -> &[PassedProvider] {
        self.providers.as_deref().unwrap_or_default()
    }
}

impl ProviderName {
    /// Reads the `provider` argument of a resource.
    pub fn of(argument: Argument) -> Option<Self> {
        Self::from_names(Expr::Native(&*argument.expression()?).reference())
    }

    pub fn default_of(local_name: &str) -> Self {
        Self {
            local_name: local_name.to_owned(),
            alias: None,
        }
    }
    fn from_names(names: Vec<String>) -> Option<Self> {
        let mut names = names.into_iter();
        Some(Self {
            local_name: names.next()?,
            alias: names.next(),
        })
    }
}

impl fmt::Display for ProviderName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.alias {
            Some(alias) => write!(f, "{}.{alias}", self.local_name),
            None => f.write_str(&self.local_name),
        }
    }
}

/// Terraform takes an empty `depends_on` for none.
fn repetition(body: Body<'_>) -> Option<Attribute<'_>> {
    let depends_on = body.attribute("depends_on").filter(|argument| {
        argument
            .value
            .items()
            .is_some_and(|items| !items.is_empty())
    });

    body.attribute("count")
        .or_else(|| body.attribute("for_each"))
        .or(depends_on)
        .or_else(|| {
            body.nested("lifecycle")
                .find_map(|lifecycle| lifecycle.attribute("enabled"))
        })
}

fn passed_providers(file: &Arc<Source>, map: Expr) -> Vec<PassedProvider> {
    let Expr::Native(expression) = map else {
        let entries = map.entries().unwrap_or_default().into_iter();
        return entries
            .filter_map(|entry| {
                let in_child = entry.name.split('.').map(str::to_owned).collect();
                passed_provider(in_child, entry.value, file.span(entry.name_range))
            })
            .collect();
    };

    // A key such as `aws.west` is an expression, which `Expr::entries` would leave out.
    let entries = expression.as_object().into_iter().flatten();
    entries
        .filter_map(|(key, value)| {
            let in_child = match key {
                ObjectKey::Ident(name) => vec![name.as_str().to_owned()],
                ObjectKey::Expression(reference) => Expr::Native(reference).reference(),
            };
            passed_provider(
                in_child,
                Expr::Native(value.expr()),
                file.span(range_of(key)),
            )
        })
        .collect()
}

fn passed_provider(in_child: Vec<String>, in_caller: Expr, span: Span) -> Option<PassedProvider> {
    Some(PassedProvider {
        in_child: ProviderName::from_names(in_child)?,
        in_caller: ProviderName::from_names(in_caller.reference())?,
        span,
    })
}

/// A `_` block sets variables too, and so did any other block in Terraform 0.11.
fn inputs(file: &Arc<Source>, body: Body) -> Vec<Span> {
    let mut names = body.names();
    names.retain(|name| !META_ARGUMENTS.contains(&file.text[name.clone()].trim_matches('"')));
    names.extend(body.nested("_").flat_map(Body::names));

    names.into_iter().map(|name| file.span(name)).collect()
}
