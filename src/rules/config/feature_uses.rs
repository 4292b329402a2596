//! Gathers the uses of changed features in a root's modules, templates and tests, for the rules
//! that compare them with the target.
//!
//! A use is left out if the rest of its module shows that the target does not mind it.

use crate::config::features::FeatureUse;
use crate::config::module::Module;
use crate::known::features::{self, Feature, Form};
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::value::release::Tool;

const OPTIONAL_EXPERIMENT: Feature = Feature::Experiment("module_variable_optional_attrs");

/// The guard for whatever matters only in a root, when the folder may not be run as one.
pub const CALLED_FOLDER: &str = "a folder that may only ever be called as a module";

pub struct UseInRoot<'a> {
    pub found: &'a FeatureUse,
    /// The module that makes it. For a test that is the root module.
    pub node: &'a ModuleNode,
    pub is_in_template: bool,
    /// What may keep Terraform from reaching it, in the words of a report.
    pub guard: Option<&'static str>,
}

impl UseInRoot<'_> {
    pub fn location(&self) -> Location {
        // An expression in JSON lies somewhere in a string, whose other text must not be shown.
        // Nor may the text of a template, which no quotes mark as a literal.
        let span = &self.found.span;
        let is_json_string = span.text().starts_with('"') && span.text().contains('{');
        // An expression in a backend may be a credential that lacks its quotes.
        let is_in_backend = self.found.feature == Feature::Form(Form::BackendExpression);

        if is_json_string || self.is_in_template || is_in_backend {
            Location::unquoted(span)
        } else {
            Location::from(span)
        }
    }
}

pub fn all(root: &Root) -> Vec<UseInRoot<'_>> {
    let mut uses = Vec::new();

    for (index, node) in root.tree.nodes.iter().enumerate() {
        for in_file in node.module.features() {
            let found = in_file.feature_use;
            if matters(root, index, found) {
                let guard = guard_of(root, index, found, in_file.file.is_override);
                uses.push(UseInRoot {
                    found,
                    node,
                    is_in_template: false,
                    guard,
                });
            }
        }

        for found in &node.template_features {
            let is_in_override = false;
            let guard = guard_of(root, index, found, is_in_override);
            uses.push(UseInRoot {
                found,
                node,
                is_in_template: true,
                guard,
            });
        }
    }

    for found in root.tree.tests.iter().flat_map(|test| &test.features) {
        let node = &root.tree.nodes[0];
        uses.push(UseInRoot {
            found,
            node,
            is_in_template: false,
            guard: None,
        });
    }
    uses
}

fn matters(root: &Root, node: usize, found: &FeatureUse) -> bool {
    let module = &root.tree.nodes[node].module;
    let release = &root.release;

    match found.feature {
        // From 1.12, OpenTofu takes the experiments to be about Terraform.
        Feature::Experiment(_)
        | Feature::Form(Form::EmptyExperiments | Form::UnknownExperiment) => {
            !release.is_from(Tool::Tofu, 1, 12)
        }
        Feature::Form(Form::OptionalAttribute) => {
            features::refuses(OPTIONAL_EXPERIMENT, release) || !module.uses(OPTIONAL_EXPERIMENT)
        }
        Feature::Form(Form::BackendExpression)
        | Feature::Argument {
            body: "config.terraform.cloud.workspaces",
            ..
        } => node == 0 && is_in_backend_in_force(module, found),
        Feature::Form(Form::SourceVariableNotConst) => {
            !features::refuses(Feature::Form(Form::SourceExpression), release)
                && is_plain_variable(module, found)
        }
        _ => true,
    }
}

/// A backend that an override file replaces is never evaluated.
fn is_in_backend_in_force(module: &Module, found: &FeatureUse) -> bool {
    let backend = module.backend.as_ref();
    backend.is_some_and(|backend| backend.span.source.path == found.span.source.path)
}

fn is_plain_variable(module: &Module, found: &FeatureUse) -> bool {
    let name = found.name.as_deref().unwrap_or_default();
    module
        .variable(name)
        .is_some_and(|variable| !variable.is_const)
}

fn guard_of(
    root: &Root,
    node: usize,
    found: &FeatureUse,
    is_in_override: bool,
) -> Option<&'static str> {
    if let Some(guard) = found.evaluation.guard {
        return Some(guard);
    }
    if found.feature == Feature::Form(Form::BackendExpression) && root.is_also_called {
        return Some(CALLED_FOLDER);
    }

    let argument = found.evaluation.argument.as_ref()?;
    let files = &root.tree.nodes[node].module.files;
    let mut override_files = files.iter().filter(|file| file.is_override);
    if !is_in_override && override_files.any(|file| file.seems_to_set(argument)) {
        return Some("an argument that an override file also sets");
    }
    (node >= root.tree.called).then_some("a module that only tests call")
}
