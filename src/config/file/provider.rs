//! What a file says about providers: the entries of `required_providers`, and `provider` blocks.

use std::ops::Range;
use std::sync::Arc;

use super::constraint::{self, WrittenConstraint};
use crate::syntax::view::{Attribute, Block, Expr};
use crate::value::addr::ProviderSource;
use crate::value::constraint::Dialect;
use crate::value::source::{Source, Span, Spanned};

/// An entry of `required_providers`.
#[derive(Clone)]
pub struct Requirement {
    /// The provider's local name.
    pub name: String,
    /// Where that name is written.
    pub span: Span,
    /// The range of the entry's value.
    pub value: Range<usize>,
    /// False if the value is a bare constraint, as Terraform 0.12 wrote it.
    pub is_object: bool,
    /// The `source`, or the reason why Terraform refuses it.
    pub source: Option<Spanned<Result<ProviderSource, String>>>,
    pub version: Option<WrittenConstraint>,
    /// The aliases in `configuration_aliases`.
    pub aliases: Vec<String>,
}

impl Requirement {
    pub(super) fn read(file: &Arc<Source>, entry: &Attribute) -> Self {
        let fields = entry.value.entries();
        let is_object = fields.is_some();
        let fields = fields.unwrap_or_default();

        let version = if is_object {
            field(&fields, "version").map(|expr| constraint::read_string_only(file, expr))
        } else {
            Some(constraint::read(file, entry.value, Dialect::Provider))
        };
        let source = field(&fields, "source").map(|expr| Spanned {
            value: provider_source(expr),
            span: file.span(expr.range()),
        });
        let aliases = field(&fields, "configuration_aliases").map(aliases);

        Self {
            name: entry.name.to_owned(),
            span: file.span(entry.name_range.clone()),
            value: entry.value.range(),
            is_object,
            source,
            version,
            aliases: aliases.unwrap_or_default(),
        }
    }
}

/// The value of one key of an object. As in Terraform, the last of two equal keys wins.
fn field<'a>(fields: &[Attribute<'a>], name: &str) -> Option<Expr<'a>> {
    fields
        .iter()
        .rfind(|field| field.name == name)
        .map(|field| field.value)
}

fn provider_source(expr: Expr) -> Result<ProviderSource, String> {
    let source: ProviderSource = constraint::constant_text(expr)?.parse()?;
    if source.is_legacy() {
        return Err("the namespace `-` is only for states from before 0.13".to_owned());
    }
    Ok(source)
}

/// The aliases in a list such as `[aws.east, aws.west]`.
fn aliases(list: Expr) -> Vec<String> {
    let items = list.items().unwrap_or_default();
    items
        .into_iter()
        .filter_map(|item| item.reference().into_iter().nth(1))
        .collect()
}

/// A `provider` block.
#[derive(Clone)]
pub struct ProviderBlock {
    /// The provider's local name.
    pub name: String,
    pub alias: Option<String>,
    pub span: Span,
    pub version: Option<WrittenConstraint>,
    /// The whole of `version = "..."`, even if its value is `null`.
    pub version_argument: Option<Span>,
    /// Whether it has nothing but an `alias`, and so only stands for what the caller passes.
    pub is_empty: bool,
}

impl ProviderBlock {
    pub(super) fn read(source: &Arc<Source>, block: Block) -> Self {
        let argument = block.body.attribute("version");
        let version = argument.as_ref().and_then(|argument| {
            constraint::read_optional(source, argument.value, Dialect::Provider)
        });

        let has_alias = block.body.attribute("alias").is_some();

        Self {
            is_empty: block.body.names().len() == usize::from(has_alias),
            name: block.labels[0].to_owned(),
            alias: block.body.string("alias"),
            span: source.span(block.header),
            version,
            version_argument: argument.map(|argument| source.span(argument.range())),
        }
    }
}
