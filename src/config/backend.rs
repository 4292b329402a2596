//! Backend settings, from wherever they are written: a `backend` block, the pointer in
//! `.terraform`, a `--backend-config` file or Terragrunt. Values may be credentials.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Block, Body, Expr, SyntaxTree};
use crate::syntax::{SyntaxError, json};
use crate::value::source::{Source, Span};

#[derive(Clone)]
pub struct BackendConfig {
    /// `s3`, `local` and so on; `cloud` for a `cloud` block.
    pub kind: String,
    pub span: Span,
    pub arguments: Arguments,
}

/// The name under which a backend carries the role that Terragrunt assumes before it starts Terraform.
pub const TERRAGRUNT_ROLE: &str = "iam_role";

pub type Arguments = BTreeMap<String, Argument>;

#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    /// Its name, and its value, where it was written in a file.
    pub written: Option<(Span, Span)>,
}

fn arguments(source: &Arc<Source>, attributes: Vec<Attribute>) -> Arguments {
    let argument = |attribute: Attribute| {
        let written = Some((
            source.span(attribute.name_range),
            source.span(attribute.value.range()),
        ));
        (
            attribute.name.to_owned(),
            Argument {
                value: attribute.value.constant(),
                written,
            },
        )
    };
    attributes.into_iter().map(argument).collect()
}

/// The settings in a file given to `-backend-config`.
pub fn parse_arguments(source: &Arc<Source>) -> Result<Arguments, SyntaxError> {
    Ok(arguments(
        source,
        SyntaxTree::parse(source)?.body().attributes(),
    ))
}

/// The value in `-backend-config=NAME=VALUE`: text, unless it is an object or a list.
pub fn parse_value(text: &str) -> Value {
    let structured = text
        .starts_with(['{', '['])
        .then(|| hcl::edit::parser::parse_expr(text).ok())
        .flatten();
    structured.map_or_else(
        || Value::String(text.to_owned()),
        |expression| Expr::Native(&expression).constant(),
    )
}

impl BackendConfig {
    /// The backend in the body of a `terraform` block.
    pub fn from_settings(source: &Arc<Source>, settings: Body) -> Option<Self> {
        let backend = |kind: &str, block: Block| Self {
            kind: kind.to_owned(),
            span: source.span(block.header),
            arguments: arguments(source, block.body.attributes()),
        };
        (settings
            .blocks("backend", 1)
            .pop()
            .map(|block| backend(block.labels[0], block)))
        .or_else(|| {
            settings
                .blocks("cloud", 0)
                .pop()
                .map(|block| backend("cloud", block))
        })
        .or_else(|| {
            settings
                .blocks("state_store", 1)
                .pop()
                .map(|block| backend("state_store", block))
        })
    }

    /// The backend that the last `init` recorded. It lists every argument, `null` if unset.
    pub fn from_cache(source: &Arc<Source>) -> Option<Self> {
        let json = json::parse(&source.text).ok()?;
        let backend = Body::Json(&json).nested("backend").next()?;
        let config = backend
            .attribute("config")
            .map(|config| config.value)
            .and_then(Expr::entries);
        Some(Self {
            kind: backend.string("type")?,
            span: source.span(backend.attribute("type")?.range()),
            arguments: arguments(source, config.unwrap_or_default()),
        })
    }

    /// An argument that has a value.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.arguments
            .get(name)
            .map(|argument| &argument.value)
            .filter(|value| **value != Value::Null)
    }

    /// An argument's text, unless it is unset, empty or unknown.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.text().ok().filter(|text| !text.is_empty())
    }

    pub fn is_local(&self) -> bool {
        self.kind == "local"
    }
}
