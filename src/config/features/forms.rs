//! Finds the forms that depend on what an argument of one of Terraform's own blocks holds.
//!
//! Where a release wants a constant, it takes a JSON string as it is. So only native syntax can
//! hold an expression that it refuses.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::Expression;

use super::feature_use::FeatureUse;
use super::references::Dependencies;
use crate::config::names::is_identifier_char;
use crate::known::features::{self, Feature, Form};
use crate::syntax::comments;
use crate::syntax::eval::Value;
use crate::syntax::native::range_of;
use crate::syntax::view::{Attribute, Block, Body, Expr};
use crate::value::edit::Edit;
use crate::value::source::Source;

const REQUIREMENT_KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];

pub fn in_configuration(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    let mut finder = FormFinder::new(source);

    for settings in body.nested("terraform") {
        finder.find_in_settings(settings);
    }
    for variable in body.blocks("variable", 1) {
        finder.find_in_variable(&variable);
    }
    for call in body.blocks("module", 1) {
        finder.find_in_module_call(call.body);
    }
    for moved in body.nested("moved") {
        finder.find_in_moved(moved);
    }
    for import in body.nested("import") {
        finder.find_expressions(Form::ImportIdExpression, import.attribute("id"));
    }
    for resource in body.blocks("resource", 2) {
        for lifecycle in resource.body.nested("lifecycle") {
            let argument = lifecycle.attribute("prevent_destroy");
            finder.find_expressions(Form::PreventDestroyExpression, argument);
        }
    }
    finder.uses
}

pub fn in_test(source: &Arc<Source>, body: Body) -> Vec<FeatureUse> {
    let mut finder = FormFinder::new(source);

    let mut names = HashSet::new();
    for run in body.blocks("run", 1) {
        let name = run.labels[0];
        if !names.insert(name) {
            finder.record(Form::DuplicateRunName, run.header.clone());
        }
        if !is_identifier(name) {
            finder.record(Form::RunNameNotIdentifier, run.header);
        }
    }
    finder.uses
}

struct FormFinder<'a> {
    source: &'a Arc<Source>,
    uses: Vec<FeatureUse>,
}

impl<'a> FormFinder<'a> {
    fn new(source: &'a Arc<Source>) -> Self {
        let uses = Vec::new();
        Self { source, uses }
    }

    fn record(&mut self, form: Form, range: Range<usize>) {
        self.uses
            .push(FeatureUse::of_form(form, self.source.span(range)));
    }

    fn record_named(&mut self, form: Form, name: &str, range: Range<usize>) {
        let found = FeatureUse::of_form(form, self.source.span(range));
        self.uses.push(found.named(name));
    }

    /// Records each of `arguments` that is not a constant.
    fn find_expressions<'b>(
        &mut self,
        form: Form,
        arguments: impl IntoIterator<Item = Attribute<'b>>,
    ) {
        for argument in arguments {
            if is_computed(argument.value) {
                self.record(form, argument.name_range);
            }
        }
    }

    fn find_in_settings(&mut self, settings: Body) {
        if let Some(experiments) = settings.attribute("experiments") {
            self.find_experiments(&experiments);
        }
        for entry in settings
            .nested("required_providers")
            .flat_map(Body::attributes)
        {
            self.find_in_requirement(entry.value);
        }
        for meta in settings.blocks("provider_meta", 1) {
            self.find_expressions(Form::ProviderMetaExpression, meta.body.attributes());
        }

        let backends = settings.blocks("backend", 1).into_iter();
        for backend in backends
            .map(|block| block.body)
            .chain(settings.nested("cloud"))
        {
            for body in [backend].into_iter().chain(backend.nested("workspaces")) {
                self.find_expressions(Form::BackendExpression, body.attributes());
            }
        }
    }

    fn find_experiments(&mut self, argument: &Attribute) {
        let Some(items) = argument.value.items() else {
            return;
        };

        // With several, the target may still need one of the others.
        let can_delete = items.len() <= 1
            && matches!(argument.value, Expr::Native(_))
            && comments::within(&self.source.text[argument.range()]).is_empty();
        let deletion = can_delete.then(|| Edit::delete(self.source.removal(argument.range())));

        if items.is_empty() {
            let span = self.source.span(argument.name_range.clone());
            let found = FeatureUse::of_form(Form::EmptyExperiments, span);
            self.uses.push(found.with_edits(deletion.clone()));
        }
        for item in items {
            let name = item.reference().join(".");
            match features::known(Feature::Experiment(&name)) {
                Some(known) => {
                    let found = FeatureUse::new(known.feature, self.source.span(item.range()));
                    self.uses.push(found.with_edits(deletion.clone()));
                }
                None => self.record_named(Form::UnknownExperiment, &name, item.range()),
            }
        }
    }

    fn find_in_requirement(&mut self, entry: Expr) {
        for field in entry.entries().unwrap_or_default() {
            let has_aliases = field.name == "configuration_aliases"
                && matches!(field.value, Expr::Native(_))
                && field.value.items().is_some_and(|items| !items.is_empty());

            if has_aliases {
                self.record(Form::ConfigurationAliases, field.name_range);
            } else if !REQUIREMENT_KEYS.contains(&field.name) {
                self.record_named(Form::UnknownRequirementKey, field.name, field.name_range);
            } else if field.name == "source" {
                self.find_builtin_provider(field.value);
            }
        }
    }

    fn find_builtin_provider(&mut self, source: Expr) {
        let address = source.constant().text().unwrap_or_default().to_lowercase();
        match address.strip_prefix("terraform.io/builtin/") {
            None | Some("terraform") => {}
            Some("test") => self.record(Form::BuiltinTestProvider, source.range()),
            Some(_) => self.record(Form::UnknownBuiltinProvider, source.range()),
        }
    }

    fn find_repeated_attributes(&mut self, written_type: &Expression) {
        let parts: Vec<&Expression> = match written_type {
            Expression::FuncCall(call) => call.args.iter().take(1).collect(),
            Expression::Array(items) => items.iter().collect(),
            Expression::Object(object) => {
                let mut seen = HashSet::new();
                // The parser renames a repeated key, so the name is taken from the text.
                for range in object.iter().map(|(key, _)| range_of(key)) {
                    let name = &self.source.text[range.clone()];
                    if !seen.insert(name) {
                        self.record_named(Form::RepeatedTypeAttribute, name, range);
                    }
                }
                object.iter().map(|(_, value)| value.expr()).collect()
            }
            _ => Vec::new(),
        };

        for part in parts {
            self.find_repeated_attributes(part);
        }
    }

    fn find_in_variable(&mut self, variable: &Block) {
        if let Some(written) = variable.body.attribute("type") {
            if self.has_optional_attribute(written.value) {
                self.record(Form::OptionalAttribute, written.name_range);
            }
            if let Expr::Native(written) = written.value {
                self.find_repeated_attributes(written);
            }
        }

        for validation in variable.body.nested("validation") {
            for argument in validation.attributes() {
                let references = Dependencies::of(argument.value).references;
                let own = ["var", variable.labels[0]];
                if let Some(other) = references.iter().find(|found| !found.starts_with(&own)) {
                    self.record(Form::ValidationOutsideReference, other.range.clone());
                }
            }
            if let Some(message) = validation.attribute("error_message") {
                self.find_in_error_message(message);
            }
        }
    }

    fn has_optional_attribute(&self, written_type: Expr) -> bool {
        let text = &self.source.text[written_type.range()];
        if !text.contains("optional") {
            return false;
        }

        match written_type {
            Expr::Native(_) => Dependencies::of(written_type)
                .calls
                .iter()
                .any(|name| name == "optional"),
            Expr::Json(_) => text.contains("optional("),
        }
    }

    fn find_in_error_message(&mut self, message: Attribute) {
        if is_computed(message.value) {
            self.record(Form::ValidationMessageExpression, message.name_range);
        } else if let Value::String(text) = message.value.constant()
            && !is_sentence(text.trim())
        {
            self.record(Form::ValidationMessageFragment, message.name_range);
        }
    }

    fn find_in_module_call(&mut self, call: Body) {
        for name in ["source", "version"] {
            let Some(argument) = call
                .attribute(name)
                .filter(|found| is_computed(found.value))
            else {
                continue;
            };
            let first = self.uses.len();
            self.record(Form::SourceExpression, argument.name_range);

            for reference in Dependencies::of(argument.value).references {
                if let [root, variable, ..] = &reference.names[..]
                    && root == "var"
                {
                    self.record_named(Form::SourceVariableNotConst, variable, reference.range);
                }
            }

            // An override file may replace the argument before it is evaluated.
            for found in &mut self.uses[first..] {
                found.evaluation.argument = Some(name.to_owned());
            }
        }
    }

    fn find_in_moved(&mut self, moved: Body) {
        if let Some(from) = moved.attribute("from")
            && let Some(to) = moved.attribute("to")
            && let Some(old_type) = resource_type(from.value)
            && resource_type(to.value).is_some_and(|new_type| new_type != old_type)
        {
            self.record(Form::MovedAcrossTypes, to.name_range);
        }
    }
}

/// The type in the address of a managed resource. None for any other address.
fn resource_type(address: Expr) -> Option<String> {
    let names = address.reference();
    let mut steps = names.chunks_exact(2);
    let resource = steps.find(|step| step[0] != "module")?;
    (resource[0] != "data").then(|| resource[0].clone())
}

fn is_computed(value: Expr) -> bool {
    matches!(value, Expr::Native(_)) && !Dependencies::of(value).is_empty()
}

/// Terraform's test: no small letter at the start, and a full stop or the like at the end.
fn is_sentence(text: &str) -> bool {
    !text.starts_with(char::is_lowercase) && text.ends_with(['.', '?', '!'])
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(is_identifier_char)
}
