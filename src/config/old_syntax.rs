//! Finds the places where a file uses something that a release deprecated or removed.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::Decorated;
use hcl::edit::expr::{Expression, ForExpr, TraversalOperator};
use hcl::edit::template::ForDirective;
use hcl::edit::visit::{self, Visit};

use super::old_calls;
use crate::known::removals::{Construct, Feature};
use crate::syntax::json::{Json, JsonValue};
use crate::syntax::range_of;
use crate::syntax::view::{Block, Body, Expr, names};
use crate::value::edit::Edit;
use crate::value::source::{Source, Span};

pub struct Site {
    pub feature: Feature<'static>,
    pub span: Span,
    /// What keeps Terraform from always evaluating it, such as "a conditional".
    pub guard: Option<&'static str>,
    /// For a call, the name of the argument that it stands in.
    pub argument: String,
    /// The rewrite, if it is mechanical.
    pub edits: Vec<Edit>,
}

struct Finder<'a> {
    source: &'a Arc<Source>,
    sites: Vec<Site>,
}

pub fn find(source: &Arc<Source>, body: Body) -> Vec<Site> {
    let mut finder = Finder {
        source,
        sites: old_calls::find(source, body),
    };
    for variable in body.blocks("variable", 1) {
        finder.quoted_type(variable.body);
        finder.blocks_for_arguments(variable.body, |name| name == "default");
    }
    for output in body.blocks("output", 1) {
        finder.blocks_for_arguments(output.body, |name| name == "value");
    }
    for call in body.blocks("module", 1) {
        finder.blocks_for_arguments(call.body, |name| {
            !["_", "lifecycle", "locals", "provider", "dynamic"].contains(&name)
        });
    }
    for locals in body.nested("locals") {
        finder.blocks_for_arguments(locals, |_| true);
    }
    for block in body
        .blocks("data", 2)
        .into_iter()
        .chain(body.blocks("resource", 2))
    {
        let maps: &[&str] = match block.labels[0] {
            "terraform_remote_state" => &["config", "defaults"],
            "template_file" | "template_dir" => &["vars"],
            "null_resource" => &["triggers"],
            _ => &[],
        };
        finder.blocks_for_arguments(block.body, |name| maps.contains(&name));
        finder.ignore_changes(block.body);
        finder.provisioners(block.body);
    }
    body.nested("removed")
        .for_each(|removed| finder.provisioners(removed));
    finder.sites
}

/// Calls `visit` with the expression in each string of a JSON value, and that string's range.
pub(super) fn each_template(json: &Json, visit: &mut dyn FnMut(&Expression, Range<usize>)) {
    match &json.kind {
        JsonValue::String(text) if text.contains('{') => {
            if let Ok(template) = hcl::edit::parser::parse_template(text) {
                visit(
                    &Expression::StringTemplate(template.into()),
                    json.range.clone(),
                );
            }
        }
        JsonValue::Array(items) => items.iter().for_each(|item| each_template(item, visit)),
        JsonValue::Object(members) => {
            // Terraform takes these literally.
            let evaluated = members
                .iter()
                .filter(|member| !["//", "variable", "description"].contains(&member.key.as_str()));
            evaluated.for_each(|member| each_template(&member.value, visit));
        }
        _ => {}
    }
}

impl Finder<'_> {
    fn push(&mut self, feature: Feature<'static>, range: Range<usize>, edit: Option<Edit>) {
        self.sites.push(Site {
            feature,
            span: self.source.span(range),
            guard: None,
            argument: String::new(),
            edits: edit.into_iter().collect(),
        });
    }

    fn quoted_type(&mut self, variable: Body) {
        let Some(Expr::Native(quoted @ Expression::String(text))) =
            variable.attribute("type").map(|kind| kind.value)
        else {
            return;
        };
        // Terraform suggests list(string), but only `any` accepts all that the quoted form did.
        let (construct, replacement) = match text.as_str() {
            "string" => (Construct::QuotedType, Some("string")),
            "list" => (Construct::QuotedType, Some("list(any)")),
            "map" => (Construct::QuotedType, Some("map(any)")),
            simple @ ("number" | "bool" | "any" | "list(string)" | "map(string)") => {
                (Construct::UnknownQuotedType, Some(simple))
            }
            _ => (Construct::UnknownQuotedType, None),
        };
        self.push(
            Feature::Syntax(construct),
            range_of(quoted),
            replacement.map(|new| Edit::replace(range_of(quoted), new)),
        );
    }

    fn blocks_for_arguments(&mut self, body: Body, is_argument: impl Fn(&str) -> bool) {
        let Body::Native(body) = body else { return };
        for block in body
            .blocks()
            .filter(|block| is_argument(block.ident.as_str()))
        {
            let name = range_of(&block.ident);
            let alone = body.get_blocks(block.ident.as_str()).count() == 1;
            let is_flat = alone
                && block.labels.is_empty()
                && block.body.blocks().next().is_none()
                && !block.body.has_attribute("for");
            self.push(
                Feature::Syntax(Construct::BlockForArgument),
                name.clone(),
                is_flat.then(|| Edit::insert(name.end, " =")),
            );
        }
    }

    fn ignore_changes(&mut self, resource: Body) {
        for list in resource
            .nested("lifecycle")
            .filter_map(|lifecycle| lifecycle.attribute("ignore_changes"))
        {
            let is_star = |item: &Expr| item.constant().text().is_ok_and(|text| text == "*");
            let items = list.value.items().unwrap_or_default();
            if let Some(star) = items.iter().copied().find(is_star) {
                let construct = if items.len() > 1 {
                    Construct::IgnoreChangesMixed
                } else {
                    Construct::IgnoreChangesStar
                };
                let all = if matches!(list.value, Expr::Json(_)) {
                    "\"all\""
                } else {
                    "all"
                };
                self.push(
                    Feature::Syntax(construct),
                    star.range(),
                    Some(Edit::replace(list.value.range(), all)),
                );
            }
        }
    }

    fn provisioners(&mut self, resource: Body) {
        let provisioners = resource.blocks("provisioner", 1);
        let on_destroy = |block: &&Block| {
            block
                .body
                .attribute("when")
                .is_some_and(|when| when.value.reference() == ["destroy"])
        };
        for provisioner in &provisioners {
            let vendors = ["chef", "habitat", "puppet", "salt-masterless"];
            if let Some(name) = vendors
                .into_iter()
                .find(|name| *name == provisioner.labels[0])
            {
                self.push(Feature::Provisioner(name), provisioner.header.clone(), None);
            }
        }
        for provisioner in provisioners.iter().filter(on_destroy) {
            [provisioner.body]
                .into_iter()
                .chain(provisioner.body.nested("connection"))
                .for_each(|body| self.outside_references(body));
        }
        if provisioners.iter().any(|block| on_destroy(&block)) {
            resource
                .nested("connection")
                .for_each(|body| self.outside_references(body));
        }
        let owners = provisioners
            .iter()
            .map(|block| block.body)
            .chain([resource]);
        for kind in owners
            .flat_map(|body| body.nested("connection"))
            .filter_map(|connection| connection.attribute("type"))
        {
            if kind
                .value
                .constant()
                .text()
                .is_ok_and(|text| text == "winrm")
            {
                self.push(
                    Feature::Syntax(Construct::WinrmConnection),
                    kind.range(),
                    None,
                );
            }
        }
    }

    fn outside_references(&mut self, body: Body) {
        for attribute in body
            .attributes()
            .iter()
            .filter(|a| !["when", "on_failure", "connection"].contains(&a.name))
        {
            let mut first = None;
            match attribute.value {
                Expr::Native(expression) => first = first_outside_reference(expression),
                Expr::Json(json) => each_template(json, &mut |expression, range| {
                    first = first
                        .take()
                        .or(first_outside_reference(expression).map(|_| range));
                }),
            }
            if let Some(range) = first {
                self.push(Feature::Syntax(Construct::DestroyReference), range, None);
            }
        }
    }
}

/// The first reference that a destroy provisioner may not make.
fn first_outside_reference(expression: &Expression) -> Option<Range<usize>> {
    let mut references = References::default();
    references.visit_expr(expression);
    references.first
}

#[derive(Default)]
struct References {
    /// The variables of the `for` loops that were entered.
    bound: Vec<String>,
    first: Option<Range<usize>>,
}

impl Visit for References {
    fn visit_expr(&mut self, expression: &Expression) {
        match names(expression)[..] {
            [] | ["null" | "self" | "path" | "terraform", ..] => {}
            ["count", "index"] | ["each", "key"] => return,
            [root, ..] if self.bound.iter().any(|name| name == root) => {}
            _ => {
                // An index may be a literal, which a report must not show.
                let operators = expression
                    .as_traversal()
                    .into_iter()
                    .flat_map(|traversal| &traversal.operators);
                let is_name = |operator: &&Decorated<TraversalOperator>| {
                    matches!(operator.value(), TraversalOperator::GetAttr(_))
                };
                let root = range_of(
                    expression
                        .as_traversal()
                        .map_or(expression, |traversal| &traversal.expr),
                );
                self.first.get_or_insert(
                    root.start
                        ..operators
                            .take_while(is_name)
                            .last()
                            .map_or(root.end, |last| range_of(last).end),
                );
            }
        }
        visit::visit_expr(self, expression);
    }

    fn visit_for_expr(&mut self, node: &ForExpr) {
        self.bound.extend(
            node.intro
                .key_var
                .iter()
                .chain([&node.intro.value_var])
                .map(|name| name.as_str().to_owned()),
        );
        visit::visit_for_expr(self, node);
    }

    fn visit_for_directive(&mut self, node: &ForDirective) {
        self.bound.extend(
            node.for_expr
                .key_var
                .iter()
                .chain([&node.for_expr.value_var])
                .map(|name| name.as_str().to_owned()),
        );
        visit::visit_for_directive(self, node);
    }
}
