//! Looks through the blocks of a file for the forms of Terraform 0.11 and 0.12.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::Expression;

use super::destroy;
use super::feature_use::FeatureUse;
use crate::config::edit::block_to_object;
use crate::known::features::Form;
use crate::syntax::native::range_of;
use crate::syntax::view::{Block, Body, Expr};
use crate::value::edit::Edit;
use crate::value::source::Source;

/// The block types that Terraform reserves inside a `module` block. Any other is an input variable.
const RESERVED_IN_MODULE_CALLS: [&str; 5] = ["_", "lifecycle", "locals", "provider", "dynamic"];

pub fn find(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    let mut finder = FeatureFinder {
        source,
        uses: Vec::new(),
    };

    for variable in body.blocks("variable", 1) {
        finder.find_quoted_type(variable.body);
        finder.find_default_block(variable.body);
    }
    for output in body.blocks("output", 1) {
        finder.find_blocks_for_arguments(output.body, |name| name == "value");
    }
    for call in body.blocks("module", 1) {
        finder.find_in_module_call(&call);
    }
    for locals in body.nested("locals") {
        finder.find_blocks_for_arguments(locals, |_| true);
    }

    for block_type in ["data", "resource"] {
        for resource in body.blocks(block_type, 2) {
            finder.find_in_resource(&resource);
        }
    }
    for removed in body.nested("removed") {
        finder.find_in_provisioners(removed);
    }

    finder.uses
}

struct FeatureFinder<'a> {
    source: &'a Arc<Source>,
    uses: Vec<FeatureUse>,
}

impl FeatureFinder<'_> {
    fn record(&mut self, form: Form, range: Range<usize>, edits: impl IntoIterator<Item = Edit>) {
        let found = FeatureUse::of_form(form, self.source.span(range));
        self.uses.push(found.with_edits(edits));
    }

    /// Finds a type such as `type = "list"`. In JSON every type is quoted, so JSON is left alone.
    fn find_quoted_type(&mut self, variable: Body) {
        let Some(attribute) = variable.attribute("type") else {
            return;
        };
        let Expr::Native(Expression::String(text)) = attribute.value else {
            return;
        };

        // Terraform 0.11 knew only these three types.
        let form = match text.as_str() {
            "string" | "list" | "map" => Form::QuotedType,
            _ => Form::UnknownQuotedType,
        };
        let range = attribute.value.range();
        let edit = unquoted_type(text).map(|new| Edit::replace(range.clone(), new));
        self.record(form, range, edit);
    }

    /// Finds `name { ... }` where releases from 0.12 on accept only `name = { ... }`.
    fn find_blocks_for_arguments(&mut self, body: Body, is_argument: impl Fn(&str) -> bool) {
        let Body::Native(body) = body else {
            return;
        };

        for block in body.blocks() {
            if !is_argument(block.ident.as_str()) {
                continue;
            }
            let name = range_of(&block.ident);
            let edits = block_to_object(body, block).unwrap_or_default();
            self.record(Form::BlockForArgument, name, edits);
        }
    }

    /// In 0.11 a block also stands for a list of one map, which `=` would not make of it.
    fn find_default_block(&mut self, variable: Body) {
        let first = self.uses.len();
        self.find_blocks_for_arguments(variable, |name| name == "default");

        let type_argument = variable.attribute("type");
        if type_argument
            .is_some_and(|written| !accepts_map(&self.source.text[written.value.range()]))
        {
            for found in &mut self.uses[first..] {
                found.edits.clear();
            }
        }
    }

    fn find_in_module_call(&mut self, call: &Block) {
        let first = self.uses.len();
        self.find_blocks_for_arguments(call.body, |name| !RESERVED_IN_MODULE_CALLS.contains(&name));

        for found in &mut self.uses[first..] {
            found.module_call = Some(call.labels[0].to_owned());
        }
    }

    fn find_in_resource(&mut self, resource: &Block) {
        let maps = map_arguments(resource.labels[0]);
        self.find_blocks_for_arguments(resource.body, |name| maps.contains(&name));

        for lifecycle in resource.body.nested("lifecycle") {
            if let Some(ignore_changes) = lifecycle.attribute("ignore_changes") {
                self.find_wildcard(ignore_changes.value);
            }
        }

        self.find_in_provisioners(resource.body);
    }

    /// Finds `"*"` in the value of `ignore_changes`.
    fn find_wildcard(&mut self, list: Expr) {
        let items = list.items().unwrap_or_default();
        let Some(wildcard) = items.iter().find(|item| is_text(**item, "*")) else {
            return;
        };

        let form = if items.len() > 1 {
            Form::IgnoreChangesMixed
        } else {
            Form::IgnoreChangesStar
        };
        let all = match list {
            Expr::Native(_) => "all",
            Expr::Json(_) => "\"all\"",
        };
        let edit = Edit::replace(list.range(), all);
        self.record(form, wildcard.range(), Some(edit));
    }

    /// Looks at the provisioners and connections of a resource or of a `removed` block.
    fn find_in_provisioners(&mut self, resource: Body) {
        let provisioners = resource.blocks("provisioner", 1);

        for range in destroy::forbidden_references(resource, &provisioners) {
            self.record(Form::DestroyReference, range, None);
        }

        for provisioner in &provisioners {
            self.find_winrm_connections(provisioner.body);
        }
        self.find_winrm_connections(resource);
    }

    fn find_winrm_connections(&mut self, body: Body) {
        for connection in body.nested("connection") {
            if let Some(kind) = connection.attribute("type")
                && is_text(kind.value, "winrm")
            {
                self.record(Form::WinrmConnection, kind.range(), None);
            }
        }
    }
}

/// Whether a variable's `type`, as it is written, takes a value such as `{ a = 1 }`.
pub fn accepts_map(written_type: &str) -> bool {
    let name = written_type.trim_matches('"').split('(').next();
    matches!(name, Some("map" | "object" | "any"))
}

/// What to write in place of a quoted type, if that is clear.
fn unquoted_type(quoted: &str) -> Option<&str> {
    match quoted {
        // Terraform suggests list(string), but only `any` accepts all that the quoted form did.
        "list" => Some("list(any)"),
        "map" => Some("map(any)"),
        "string" | "number" | "bool" | "any" | "list(string)" | "map(string)" => Some(quoted),
        _ => None,
    }
}

/// The arguments of a resource type that are known to be maps. Provider schemas are not read, so
/// nothing is known of other types.
fn map_arguments(resource_type: &str) -> &'static [&'static str] {
    match resource_type {
        "terraform_remote_state" => &["config", "defaults"],
        "template_file" | "template_dir" => &["vars"],
        "null_resource" => &["triggers"],
        // Its `tags` were a list of maps.
        "aws_autoscaling_group" => &[],
        // The only one with a block of that name, in the schemas of 5.100 and 6.46.
        "aws_devopsguru_resource_collection" => &[],
        _ if resource_type.starts_with("aws_") => &["tags"],
        _ => &[],
    }
}

fn is_text(expr: Expr, expected: &str) -> bool {
    expr.constant().text().is_ok_and(|text| text == expected)
}
