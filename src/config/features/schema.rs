//! Compares the blocks and arguments of a file with those that the table lists.
//!
//! It goes only as deep as the table does. What a provider defines is never looked at.

use std::ops::Range;
use std::sync::Arc;

use super::feature_use::FeatureUse;
use crate::known::features::{self, BodySchema, Feature, Form};
use crate::syntax::view::{Block, Body};
use crate::value::source::Source;

/// The arguments that Terraform 0.11 also took as blocks, which `old_blocks` reports.
const ARGUMENTS_AS_BLOCKS: [&str; 2] = ["default", "value"];

/// `top` is the table's name for the body of the whole file.
pub fn find(source: &Arc<Source>, body: Body, top: &str) -> Vec<FeatureUse> {
    let mut walker = SchemaWalker {
        source,
        uses: Vec::new(),
    };
    if let Some(schema) = features::body_schema(top) {
        walker.read_body(body, schema);
    }
    walker.uses
}

struct SchemaWalker<'a> {
    source: &'a Arc<Source>,
    uses: Vec<FeatureUse>,
}

impl SchemaWalker<'_> {
    fn read_body(&mut self, body: Body, schema: BodySchema) {
        match body {
            Body::Native(native) => {
                for attribute in body.attributes() {
                    self.read_argument(schema, attribute.name, attribute.name_range);
                }
                for block in native.blocks() {
                    self.read_block(schema, block.ident.as_str(), &Block::native(block));
                }
            }
            Body::Json(_) => self.read_json_body(body, schema),
        }
    }

    /// In JSON a key holds blocks if the table says that it does.
    fn read_json_body(&mut self, body: Body, schema: BodySchema) {
        let mut block_types = Vec::new();
        for key in body.attributes() {
            let (path, name) = (schema.path, key.name);
            if features::known(Feature::Block { body: path, name }).is_none() {
                self.read_argument(schema, name, key.name_range);
            } else if !block_types.contains(&name) {
                block_types.push(name);
            }
        }

        for name in block_types {
            for block in body.blocks(name, label_count(schema, name)) {
                self.read_block(schema, name, &block);
            }
        }
    }

    fn read_argument(&mut self, schema: BodySchema, name: &str, range: Range<usize>) {
        let body = schema.path;
        let is_known = self.record_if_known(Feature::Argument { body, name }, &range);
        if !is_known && !schema.is_open {
            self.record_unknown(Form::UnknownArgument, name, range);
        }
    }

    fn read_block(&mut self, schema: BodySchema, name: &str, block: &Block) {
        let body = schema.path;
        if !self.record_if_known(Feature::Block { body, name }, &block.header) {
            let is_old_form = ARGUMENTS_AS_BLOCKS.contains(&name)
                && features::known(Feature::Argument { body, name }).is_some();
            if !schema.is_open && !is_old_form {
                self.record_unknown(Form::UnknownBlock, name, block.header.clone());
            }
            return;
        }

        match (body, name, block.labels.first()) {
            ("config", "variable", Some(label)) => {
                self.record_if_known(Feature::VariableName(label), &block.header);
            }
            ("config", "resource", Some(label)) if block.body.attribute("provider").is_none() => {
                self.record_if_known(Feature::ResourceType(label), &block.header);
            }
            (_, "provisioner", Some(label)) => {
                self.record_if_known(Feature::Provisioner(label), &block.header);
            }
            _ => {}
        }

        if let Some(inner) = features::body_schema(&format!("{body}.{name}")) {
            self.read_body(block.body, inner);
        }
    }

    /// Records a feature if the releases differ about it. Returns whether the table has it.
    fn record_if_known(&mut self, feature: Feature, range: &Range<usize>) -> bool {
        let Some(known) = features::known(feature) else {
            return false;
        };
        if known.has_changed {
            let span = self.source.span(range.clone());
            self.uses.push(FeatureUse::new(known.feature, span));
        }
        true
    }

    fn record_unknown(&mut self, form: Form, name: &str, range: Range<usize>) {
        let span = self.source.span(range);
        self.uses.push(FeatureUse::of_form(form, span).named(name));
    }
}

/// How many labels a block has, which JSON does not show.
fn label_count(parent: BodySchema, block_type: &str) -> usize {
    match block_type {
        "resource" | "data" | "ephemeral" | "action" => 2,
        "module" if parent.path == "test.run" => 0,
        "variable" | "output" | "module" | "provider" | "check" | "provisioner" | "backend"
        | "provider_meta" | "run" | "mock_provider" | "mock_resource" | "mock_data" => 1,
        _ => 0,
    }
}
