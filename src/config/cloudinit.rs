//! Cloud-init documents, and the places to which their rendered text goes.

use std::sync::Arc;

use hcl::edit::expr::{Expression, FuncCall};
use hcl::edit::template::Element;
use hcl::edit::visit::{self, Visit};

use super::old_syntax::each_template;
use crate::syntax::range_of;
use crate::syntax::view::{Body, Expr, names};
use crate::value::source::{Source, Span};

#[derive(Default)]
pub struct Facts {
    pub documents: Vec<Document>,
    /// Local values that only pass on something that may be a rendered document.
    pub locals: Vec<(String, String)>,
    pub uses: Vec<Use>,
}

pub struct Document {
    /// Such as `data.cloudinit_config.web`.
    pub address: String,
    pub span: Span,
    /// Both default to true. None if the setting is not a constant.
    pub gzip: Option<bool>,
    pub base64: Option<bool>,
}

pub struct Use {
    /// The address of a document, or `local.NAME`.
    pub of: String,
    pub sink: Sink,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    VappProperty,
    Encoder,
}

const TYPES: [&str; 2] = ["template_cloudinit_config", "cloudinit_config"];

pub fn find(source: &Arc<Source>, body: Body) -> Facts {
    let mut facts = Facts::default();
    if !["cloudinit_config", "base64encode", "base64gzip", "vapp"]
        .iter()
        .any(|word| source.text.contains(word))
    {
        return facts;
    }
    for (kind, prefix) in [("data", "data."), ("resource", "")] {
        for block in body
            .blocks(kind, 2)
            .into_iter()
            .filter(|block| TYPES.contains(&block.labels[0]))
        {
            let flag = |name| {
                block
                    .body
                    .attribute(name)
                    .map_or(Some(true), |flag| flag.value.constant().truth())
            };
            let (gzip, base64) = (flag("gzip"), flag("base64_encode"));
            let address = format!("{prefix}{}", block.labels.join("."));
            facts.documents.push(Document {
                address,
                span: source.span(block.header),
                gzip,
                base64,
            });
        }
    }
    for local in body.nested("locals").flat_map(Body::attributes) {
        if let Expr::Native(expression) = local.value {
            facts
                .locals
                .extend(origin(expression).map(|of| (format!("local.{}", local.name), of)));
        }
    }
    let mut collect = |sink: Sink, visit: &dyn Fn(&mut Uses), string: Option<Span>| {
        let mut uses = Uses {
            source,
            sink,
            found: Vec::new(),
        };
        visit(&mut uses);
        facts.uses.extend(uses.found.into_iter().map(|found| Use {
            span: string.clone().unwrap_or(found.span),
            ..found
        }));
    };
    let machines = body
        .blocks("resource", 2)
        .into_iter()
        .filter(|block| block.labels[0] == "vsphere_virtual_machine");
    for properties in machines
        .flat_map(|machine| machine.body.nested("vapp"))
        .filter_map(|vapp| vapp.attribute("properties"))
    {
        match properties.value {
            Expr::Native(value) => {
                collect(Sink::VappProperty, &|uses| uses.visit_expr(value), None)
            }
            Expr::Json(json) => each_template(json, &mut |value, range| {
                collect(
                    Sink::VappProperty,
                    &|uses| uses.visit_expr(value),
                    Some(source.span(range)),
                );
            }),
        }
    }
    match body {
        Body::Native(body) => collect(Sink::Encoder, &|uses| uses.visit_body(body), None),
        Body::Json(json) => each_template(json, &mut |value, range| {
            collect(
                Sink::Encoder,
                &|uses| uses.visit_expr(value),
                Some(source.span(range)),
            );
        }),
    }
    facts
}

/// The document or local value that an expression is, unchanged.
fn origin(expression: &Expression) -> Option<String> {
    match expression {
        Expression::StringTemplate(template) => match template.as_single_element()? {
            Element::Interpolation(only) => origin(&only.expr),
            _ => None,
        },
        Expression::Parenthesis(inner) => origin(inner.inner()),
        Expression::FuncCall(call) if ["element", "one"].contains(&call.name.name.as_str()) => {
            origin(call.args.get(0)?)
        }
        _ => match names(expression)[..] {
            ["local", name] => Some(format!("local.{name}")),
            [ref address @ .., "rendered"] => Some(address.join(".")),
            _ => None,
        },
    }
}

struct Uses<'a> {
    source: &'a Arc<Source>,
    sink: Sink,
    found: Vec<Use>,
}

impl Uses<'_> {
    fn record(&mut self, expression: &Expression) -> bool {
        let found = origin(expression).map(|of| Use {
            of,
            sink: self.sink,
            span: self.source.span(range_of(expression)),
        });
        found.map(|found| self.found.push(found)).is_some()
    }
}

impl Visit for Uses<'_> {
    fn visit_expr(&mut self, expression: &Expression) {
        if self.sink != Sink::VappProperty || !self.record(expression) {
            visit::visit_expr(self, expression);
        }
    }

    fn visit_func_call(&mut self, call: &FuncCall) {
        let encodes = ["base64encode", "base64gzip"].contains(&call.name.name.as_str());
        if let Some(argument) = call
            .args
            .get(0)
            .filter(|_| encodes && self.sink == Sink::Encoder)
        {
            self.record(argument);
        }
        visit::visit_func_call(self, call);
    }
}
