//! Reads backend settings from wherever they are written: a `backend` block, the copy that `init`
//! caches in `.terraform`, or `--backend-config`. Terragrunt's settings take the same form.
//!
//! Any value may be a credential, so none is printed from here.

use std::collections::BTreeMap;
use std::sync::Arc;

use hcl::edit::parser::parse_expr;

use super::edit;
use crate::syntax::eval::Value;
use crate::syntax::view::{Attribute, Block, Body, Expr, SyntaxTree};
use crate::syntax::{SyntaxError, json, range_of};
use crate::value::edit::Edit;
use crate::value::source::{Source, Span};

/// The argument in which a backend carries the role that Terragrunt assumes before it starts
/// Terraform.
pub const TERRAGRUNT_ROLE: &str = "iam_role";

/// The block in which `remote` and `cloud` say which workspaces are theirs.
const WORKSPACES: &str = "workspaces";

#[derive(Clone)]
pub struct BackendConfig {
    /// `s3`, `local` and so on. It is `cloud` or `state_store` for the blocks of those names.
    pub kind: String,
    pub span: Span,
    pub arguments: Arguments,
    /// The blocks inside it, in native syntax.
    pub blocks: Vec<NestedBlock>,
}

#[derive(Clone)]
pub struct NestedBlock {
    /// Its type, such as `workspaces`.
    pub name: Span,
    /// The edits that turn it into a valid argument. There are none if that cannot be done.
    pub to_object: Vec<Edit>,
}

/// The arguments of a backend, by name.
pub type Arguments = BTreeMap<String, Argument>;

#[derive(Clone)]
pub struct Argument {
    pub value: Value,
    /// None unless it was written in a file.
    pub written: Option<ArgumentSpans>,
}

#[derive(Clone)]
pub struct ArgumentSpans {
    pub name: Span,
    pub value: Span,
}

impl Argument {
    /// One that has no place in a file that a fix could edit.
    pub fn computed(value: Value) -> Self {
        Self {
            value,
            written: None,
        }
    }
}

impl BackendConfig {
    /// The backend in the body of a `terraform` block. If there are several, the last counts.
    pub fn from_settings(source: &Arc<Source>, settings: Body) -> Option<Self> {
        if let Some(block) = settings.blocks("backend", 1).pop() {
            return Some(Self::from_block(source, block.labels[0], block));
        }
        if let Some(block) = settings.blocks("cloud", 0).pop() {
            return Some(Self::from_block(source, "cloud", block));
        }

        let block = settings.blocks("state_store", 1).pop()?;
        Some(Self::from_block(source, "state_store", block))
    }

    fn from_block(source: &Arc<Source>, kind: &str, block: Block) -> Self {
        Self {
            kind: kind.to_owned(),
            span: source.span(block.header),
            arguments: read_body(source, block.body),
            blocks: read_blocks(source, block.body),
        }
    }

    /// The backend that the last `init` recorded in `.terraform/terraform.tfstate`. That file lists
    /// every argument, with `null` for those that are not set.
    pub fn from_cache(source: &Arc<Source>) -> Option<Self> {
        let json = json::parse(&source.text).ok()?;
        let backend = Body::Json(&json).nested("backend").next()?;
        let config = backend
            .attribute("config")
            .and_then(|config| config.value.entries());

        Some(Self {
            kind: backend.string("type")?,
            span: source.span(backend.attribute("type")?.range()),
            arguments: read_arguments(source, config.unwrap_or_default()),
            blocks: Vec::new(),
        })
    }

    /// The value of an argument, unless it is missing or `null`.
    pub fn get(&self, name: &str) -> Option<&Value> {
        match &self.arguments.get(name)?.value {
            Value::Null => None,
            value => Some(value),
        }
    }

    /// The text of an argument, unless it is unset, empty or unknown.
    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.text().ok().filter(|text| !text.is_empty())
    }

    /// Whether it has an argument of each of these names.
    pub fn sets_all(&self, names: &[&str]) -> bool {
        names.iter().all(|name| {
            self.get(name)
                .is_some_and(|value| !value.text().is_ok_and(|text| text.is_empty()))
        })
    }

    pub fn is_local(&self) -> bool {
        self.kind == "local"
    }
}

/// The settings in a file that is given to `-backend-config`.
pub fn parse_arguments(source: &Arc<Source>) -> Result<Arguments, SyntaxError> {
    let tree = SyntaxTree::parse(source)?;
    Ok(read_body(source, tree.body()))
}

/// The value in `-backend-config=NAME=VALUE`. It is plain text, unless it is an object or a list.
pub fn parse_value(text: &str) -> Value {
    if text.starts_with(['{', '['])
        && let Ok(expression) = parse_expr(text)
    {
        return Expr::Native(&expression).constant();
    }
    Value::String(text.to_owned())
}

/// The arguments, with a `workspaces` block among them as an object, which is how JSON has it.
fn read_body(source: &Arc<Source>, body: Body) -> Arguments {
    let mut arguments = read_arguments(source, body.attributes());

    if let (Body::Native(_), Some(block)) = (body, body.nested(WORKSPACES).next()) {
        let attributes = block.attributes().into_iter();
        let entries = attributes.map(|found| (found.name.to_owned(), found.value.constant()));
        let value = Value::Object(entries.collect());
        arguments.insert(WORKSPACES.to_owned(), Argument::computed(value));
    }
    arguments
}

fn read_blocks(source: &Arc<Source>, body: Body) -> Vec<NestedBlock> {
    let Body::Native(body) = body else {
        return Vec::new();
    };

    body.blocks()
        .map(|block| NestedBlock {
            name: source.span(range_of(&block.ident)),
            to_object: edit::block_to_object(body, block).unwrap_or_default(),
        })
        .collect()
}

pub(super) fn read_arguments(source: &Arc<Source>, attributes: Vec<Attribute>) -> Arguments {
    let mut arguments = Arguments::new();

    for attribute in attributes {
        let name_span = source.span(attribute.name_range);
        let value_span = source.span(attribute.value.range());
        let argument = Argument {
            value: attribute.value.constant(),
            written: Some(ArgumentSpans {
                name: name_span,
                value: value_span,
            }),
        };
        arguments.insert(attribute.name.to_owned(), argument);
    }
    arguments
}
