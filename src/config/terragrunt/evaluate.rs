//! Evaluates a unit: follows its `include` blocks, and merges what each file sets.
//!
//! The included files are read first and the unit's own file last, so that its settings win.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::environment::{Environment, TerragruntFile};
use super::generated_file::GeneratedFile;
use super::scope::{Evaluation, FileScope, Include, MergeStrategy};
use super::unit::Unit;
use super::{generate, remote_state};
use crate::syntax::eval::{Reason, Value};
use crate::syntax::functions;
use crate::syntax::view::{Block, Body};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::normalize;
use crate::value::source::Spanned;

/// The variables that move Terragrunt's cache, under their present and their old name.
const CACHE_VARIABLES: [&str; 2] = ["TG_DOWNLOAD_DIR", "TERRAGRUNT_DOWNLOAD"];

/// The options with which `extra_arguments` can choose another state.
const STATE_OPTIONS: [&str; 2] = ["-backend-config", "-state="];

/// The settings with which `extra_arguments` can give variables, besides `-var` and `-var-file`.
const VARIABLE_SETTINGS: [&str; 3] = ["required_var_files", "optional_var_files", "env_vars"];

/// Evaluates `file`, which is the `terragrunt.hcl` in `unit_dir`.
pub fn evaluate(file: Arc<TerragruntFile>, unit_dir: &Path, environment: &dyn Environment) -> Unit {
    let evaluation = Evaluation::new(environment, unit_dir);
    let mut builder = UnitBuilder::default();

    for layer in builder.layers(&evaluation, file) {
        builder.read_file(&layer.scope, layer.strategy);
    }

    builder.unit.has_other_cache |= CACHE_VARIABLES
        .iter()
        .any(|name| environment.variable(name).is_some());
    builder.finish()
}

/// The unit's `inputs`, which only a real plan needs. The error names what keeps their names from
/// being known.
pub fn evaluate_inputs(
    file: Arc<TerragruntFile>,
    unit_dir: &Path,
    environment: &dyn Environment,
) -> Result<BTreeMap<String, Value>, String> {
    let evaluation = Evaluation::new(environment, unit_dir);
    let mut inputs = BTreeMap::new();

    for Layer { scope, strategy } in UnitBuilder::default().layers(&evaluation, file) {
        let own = match scope.body().map(|body| scope.attribute(body, "inputs")) {
            Some(Value::Object(own)) => own,
            Some(Value::Unknown(why)) => return Err(why.into()),
            _ => continue,
        };

        for (name, value) in own {
            let merged = match inputs.remove(&name) {
                Some(earlier) if strategy == MergeStrategy::Deep => {
                    functions::merge_deep(earlier, value)
                }
                _ => value,
            };
            inputs.insert(name, merged);
        }
    }
    Ok(inputs)
}

/// One of the files that make up a unit, and how it is merged into those before it.
struct Layer<'a> {
    scope: FileScope<'a>,
    strategy: MergeStrategy,
}

#[derive(Default)]
struct UnitBuilder {
    unit: Unit,
    /// By label.
    generated: BTreeMap<String, GeneratedFile>,
    remote_state: Option<Spanned<Value>>,
}

impl UnitBuilder {
    /// The included files, and then the unit's own.
    fn layers<'a>(
        &mut self,
        evaluation: &'a Evaluation<'a>,
        file: Arc<TerragruntFile>,
    ) -> Vec<Layer<'a>> {
        let unit_dir = evaluation.unit_dir;

        // The paths of the includes get a scope of their own, because a local value may change once
        // the includes are known.
        let before_includes = FileScope::new(evaluation, Arc::clone(&file), unit_dir, Vec::new());
        let mut includes = self.follow_includes(evaluation, &before_includes);
        let scope = FileScope::new(evaluation, file, unit_dir, includes.clone());
        includes.retain(|include| include.strategy != MergeStrategy::NoMerge);

        // What follows an include with a deep strategy is merged into it deeply.
        let mut layers = Vec::new();
        let mut strategy = MergeStrategy::Shallow;
        for include in &includes {
            let scope = scope.of_include(include);
            layers.push(Layer { scope, strategy });
            if include.strategy == MergeStrategy::Deep {
                strategy = MergeStrategy::Deep;
            }
        }
        layers.push(Layer { scope, strategy });
        layers
    }

    /// The includes of the unit's own file that lead to a file.
    fn follow_includes(&mut self, evaluation: &Evaluation, scope: &FileScope) -> Vec<Include> {
        let Some(body) = scope.body() else {
            return Vec::new();
        };

        let mut includes = Vec::new();
        for block in include_blocks(body) {
            match self.follow_include(evaluation, scope, &block) {
                Ok(include) => includes.push(include),
                Err(reason) => {
                    self.unit.broken_include = Some(Spanned {
                        value: reason,
                        span: scope.span(block.header),
                    });
                }
            }
        }
        includes
    }

    fn follow_include(
        &mut self,
        evaluation: &Evaluation,
        scope: &FileScope,
        block: &Block,
    ) -> Result<Include, String> {
        let written = scope.attribute(block.body, "path").text()?;
        let path = normalize(&evaluation.unit_dir.join(written));
        let file = evaluation.environment.file(&path).ok_or(Reason::Fails)?;
        self.unit.included.push(path);

        if let Ok(tree) = &file.tree
            && let Some(nested) = include_blocks(tree.body()).pop()
        {
            self.unit.refusals.push(Spanned {
                value: "a file that is included may not have an `include` of its own".into(),
                span: file.source.span(nested.header),
            });
        }

        let strategy = match block.body.string("merge_strategy").as_deref() {
            Some("no_merge") => MergeStrategy::NoMerge,
            Some("deep") => MergeStrategy::Deep,
            _ => MergeStrategy::Shallow,
        };
        Ok(Include {
            label: block.labels.concat(),
            file,
            strategy,
        })
    }

    /// Lays the settings of one file over those that have been read so far.
    fn read_file(&mut self, scope: &FileScope, strategy: MergeStrategy) {
        let body = match &scope.file.tree {
            Ok(tree) => tree.body(),
            Err(unreadable) => {
                self.unit.unreadable.push(unreadable.clone());
                return;
            }
        };

        self.read_source(scope, body);
        self.read_version_constraint(scope, body);
        if let Some(binary) = body.attribute("terraform_binary") {
            self.unit.binary = Some(scope.value(binary.value).text().map_err(String::from));
        }
        if let Some(role) = body.attribute("iam_role") {
            self.unit.iam_role = Some(scope.value(role.value));
        }
        self.unit.has_other_cache |= body.attribute("download_dir").is_some();

        self.unit.refusals.extend(generate::refusals(scope, body));
        for (label, file) in generate::read_all(scope, body) {
            self.add_generated_file(label, file, strategy);
        }
        if let Some(remote_state) = scope.block_or_attribute(body, "remote_state") {
            self.add_remote_state(remote_state, strategy);
        }
    }

    fn read_source(&mut self, scope: &FileScope, body: Body) {
        for block in body.nested("terraform") {
            if let Some(attribute) = block.attribute("source") {
                self.unit.source = Some(Spanned {
                    value: scope.value(attribute.value).text().map_err(String::from),
                    span: scope.span(attribute.name_range),
                });
            }

            self.unit.copies_more |= block.attribute("include_in_copy").is_some();
            for extra in block.blocks("extra_arguments", 1) {
                let arguments = extra.body.attribute("arguments");
                let written = arguments.map_or("", |found| &scope.file.source.text[found.range()]);
                self.unit.sets_backend_by_arguments |=
                    STATE_OPTIONS.iter().any(|option| written.contains(option));
                self.unit.sets_variables_by_arguments |= written.contains("-var")
                    || VARIABLE_SETTINGS
                        .iter()
                        .any(|name| extra.body.attribute(name).is_some());
            }

            if let Some(attribute) = block.attribute("exclude_from_copy")
                && may_match_configuration(&scope.value(attribute.value))
            {
                self.unit.unknowns.push(Spanned {
                    value: "Terragrunt's `exclude_from_copy` may leave configuration out".into(),
                    span: scope.span(attribute.name_range),
                });
            }
        }
    }

    /// An empty constraint counts as none, and so overrides nothing.
    fn read_version_constraint(&mut self, scope: &FileScope, body: Body) {
        let Some(attribute) = body.attribute("terraform_version_constraint") else {
            return;
        };
        let value = scope.value(attribute.value);
        if value == Value::Null || value.text().is_ok_and(|text| text.is_empty()) {
            return;
        }

        let constraint = value.text().and_then(|text| {
            Constraint::parse(&text, Dialect::Core)
                .map_err(|_| "a text that is no constraint".into())
        });
        self.unit.version_constraint = Some(Spanned {
            value: constraint.map_err(String::from),
            span: scope.span(attribute.range()),
        });
    }

    fn add_generated_file(&mut self, label: String, file: GeneratedFile, strategy: MergeStrategy) {
        if strategy != MergeStrategy::Deep && self.generated.contains_key(&label) {
            self.unit.refusals.push(Spanned {
                value: format!(
                    "an included file has a `generate` block named \"{label}\" too, which only a \
                     deep merge allows"
                ),
                span: file.span.clone(),
            });
        }
        self.generated.insert(label, file);
    }

    /// A deep merge keeps the parts of the earlier one that are not set again.
    fn add_remote_state(&mut self, mut remote_state: Spanned<Value>, strategy: MergeStrategy) {
        if strategy == MergeStrategy::Deep
            && let Some(earlier) = self.remote_state.take()
        {
            remote_state.value = functions::merge_deep(earlier.value, remote_state.value);
        }
        self.remote_state = Some(remote_state);
    }

    fn finish(self) -> Unit {
        let mut unit = self.unit;
        unit.generated = self.generated.into_values().collect();

        if let Some(settings) = &self.remote_state {
            unit.backend = Some(remote_state::backend(settings));
            unit.generates_backend = generate::writes_backend(&settings.value);
            unit.generated
                .extend(generate::backend_file(&settings.value, &settings.span));
        }
        unit
    }
}

/// JSON cannot tell a label from an argument, so only what has a `path` counts.
fn include_blocks(body: Body<'_>) -> Vec<Block<'_>> {
    let mut blocks = body.blocks("include", 0);
    blocks.extend(body.blocks("include", 1));
    blocks
        .retain(|block| matches!(body, Body::Native(_)) || block.body.attribute("path").is_some());
    blocks
}

/// Whether a list of globs may match a configuration file beside the unit's own.
fn may_match_configuration(globs: &Value) -> bool {
    let Value::List(globs) = globs else {
        return *globs != Value::Null;
    };
    let endings = [".tf", ".tofu", ".json", "*"];

    globs.iter().map(Value::text).any(|glob| match glob {
        Ok(glob) => {
            endings.iter().any(|ending| glob.ends_with(ending))
                && !glob.trim_start_matches("**/").contains('/')
        }
        Err(_) => true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::backend::BackendConfig;
    use crate::value::source::Source;

    const UNIT_FILE: &str = "/r/prod/app/terragrunt.hcl";

    /// A repository whose one unit includes `/r/root.hcl`.
    struct TestRepository {
        root_file: &'static str,
    }

    impl Environment for TestRepository {
        fn file(&self, path: &Path) -> Option<Arc<TerragruntFile>> {
            let name = ["/r/root.hcl", "/r/prod/env.hcl", UNIT_FILE]
                .into_iter()
                .find(|name| Path::new(name) == path)?;
            let text = match name {
                "/r/root.hcl" => self.root_file,
                "/r/prod/env.hcl" => "locals { name = basename(get_terragrunt_dir()) }",
                _ => r#"include "root" { path = find_in_parent_folders("root.hcl") }"#,
            };
            Some(Arc::new(TerragruntFile::parse(Source::of(name, text))))
        }

        fn text(&self, _: &Path) -> Option<Arc<Source>> {
            None
        }

        fn exists(&self, path: &Path) -> bool {
            self.file(path).is_some()
        }

        fn variable(&self, name: &str) -> Option<String> {
            (name == "TEAM").then(|| "Web".into())
        }
    }

    fn backend_from(root_file: &'static str) -> BackendConfig {
        let repository = TestRepository { root_file };
        let file = repository.file(Path::new(UNIT_FILE)).unwrap();

        let unit = evaluate(file, Path::new("/r/prod/app"), &repository);
        unit.backend.unwrap()
    }

    #[test]
    fn the_location_comes_through_includes_locals_and_functions() {
        let backend = backend_from(
            r#"
            locals {
              env    = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name
              bucket = format("%s-%s", lower(get_env("TEAM")), local.env)
            }
            remote_state {
              backend = "s3"
              config = {
                bucket = local.bucket
                key    = "${path_relative_to_include()}/s.tfstate"
                region = get_env("R", "eu")
              }
            }"#,
        );

        assert_eq!(backend.text("bucket").unwrap(), "web-prod");
        assert_eq!(backend.text("key").unwrap(), "prod/app/s.tfstate");
        assert_eq!(backend.text("region").unwrap(), "eu");
    }

    #[test]
    fn a_value_that_multiplies_is_given_up_before_it_is_made() {
        let backend = backend_from(
            r#"
            locals {
              ten      = "aaaaaaaaaa"
              thousand = replace(replace(local.ten, "a", local.ten), "a", local.ten)
              million  = replace(local.thousand, "a", local.thousand)
            }
            remote_state {
              backend = "s3"
              config  = { bucket = replace(local.million, "a", local.million) }
            }"#,
        );

        let reason = backend
            .get("bucket")
            .unwrap()
            .text()
            .unwrap_err()
            .to_string();
        assert!(reason.contains("too large"), "{reason}");
    }

    #[test]
    fn what_cannot_be_evaluated_is_named() {
        let backend = backend_from(
            r#"
            locals {
              command = jsondecode(run_cmd("x"))
              itself  = local.itself
            }
            remote_state {
              backend = "s3"
              config  = { bucket = local.command.b, key = local.itself }
            }"#,
        );

        let bucket = backend.get("bucket").unwrap();
        assert_eq!(bucket.text().unwrap_err().to_string(), "run_cmd()");

        let key = backend.get("key").unwrap();
        assert!(key.text().unwrap_err().to_string().contains("circle"));
    }
}
