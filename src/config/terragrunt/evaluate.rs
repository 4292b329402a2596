//! Evaluates a unit: follows its `include` blocks, and merges what each file sets.
//!
//! The included files are read first and the unit's own file last, so that its settings win.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::environment::{Environment, TerragruntFile};
use super::functions;
use super::scope::{Evaluation, FileScope, Include, MergeStrategy};
use super::unit::{GeneratedFile, Unit};
use crate::config::backend::{Argument, BackendConfig, TERRAGRUNT_ROLE};
use crate::config::file::ConfigFile;
use crate::syntax::eval::{MISSING, Value};
use crate::syntax::view::{Block, Body};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::normalize;
use crate::value::source::{Source, Span, Spanned};

/// Evaluates `file`, which is the `terragrunt.hcl` in `unit_dir`.
pub fn evaluate(file: Arc<TerragruntFile>, unit_dir: &Path, environment: &dyn Environment) -> Unit {
    let evaluation = Evaluation::new(environment, unit_dir);
    let mut builder = UnitBuilder::default();

    // The paths of the includes get a scope of their own, because a local value may change once
    // the includes are known.
    let before_includes = FileScope::new(&evaluation, Arc::clone(&file), unit_dir, Vec::new());
    let includes = builder.follow_includes(&evaluation, &before_includes);
    let scope = FileScope::new(&evaluation, file, unit_dir, includes.clone());

    for include in &includes {
        if include.strategy != MergeStrategy::NoMerge {
            builder.read_file(&scope.of_include(include), MergeStrategy::Shallow);
        }
    }

    let is_deep = includes
        .iter()
        .any(|include| include.strategy == MergeStrategy::Deep);
    let strategy = if is_deep {
        MergeStrategy::Deep
    } else {
        MergeStrategy::Shallow
    };
    builder.read_file(&scope, strategy);

    builder.finish()
}

#[derive(Default)]
struct UnitBuilder {
    unit: Unit,
    /// The last `iam_role` that was set. It joins the backend at the end, whichever file gave that.
    iam_role: Option<Value>,
}

impl UnitBuilder {
    /// The includes of the unit's own file that lead to a file.
    fn follow_includes(&mut self, evaluation: &Evaluation, scope: &FileScope) -> Vec<Include> {
        let Some(body) = scope.body() else {
            return Vec::new();
        };
        let mut blocks = body.blocks("include", 0);
        blocks.extend(body.blocks("include", 1));

        let mut includes = Vec::new();
        for block in blocks {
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
        let file = evaluation.environment.file(&path).ok_or(MISSING)?;
        self.unit.included.push(path);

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
            self.unit.binary = Some(scope.value(binary.value).text());
        }
        if let Some(role) = body.attribute("iam_role") {
            self.iam_role = Some(scope.value(role.value));
        }

        if let Some(attribute) = body.attribute("generate") {
            let span = scope.span(attribute.name_range);
            self.unit
                .generated
                .push(GeneratedFile::unread(span, None, None));
        }
        for block in body.blocks("generate", 1) {
            self.read_generated_file(scope, block);
        }

        if let Some(remote_state) = scope.block_or_attribute(body, "remote_state") {
            self.read_remote_state(remote_state, strategy);
        }
    }

    fn read_source(&mut self, scope: &FileScope, body: Body) {
        let source = body
            .nested("terraform")
            .find_map(|block| block.attribute("source"));

        if let Some(attribute) = source {
            self.unit.source = Some(Spanned {
                value: scope.value(attribute.value).text(),
                span: scope.span(attribute.name_range),
            });
        }
    }

    fn read_version_constraint(&mut self, scope: &FileScope, body: Body) {
        let Some(attribute) = body.attribute("terraform_version_constraint") else {
            return;
        };

        let text = scope.value(attribute.value).text();
        self.unit.core_constraints.push(Spanned {
            value: text.and_then(|text| Constraint::parse(&text, Dialect::Core)),
            span: scope.span(attribute.range()),
        });
    }

    /// Reads the file that a `generate` block would write. That file is not on disk, so all of its
    /// facts take the span of the block.
    fn read_generated_file(&mut self, scope: &FileScope, block: Block) {
        let span = scope.span(block.header);
        let name = scope.attribute(block.body, "path").text().ok();
        let Some(generated) = parse_contents(scope, block.body) else {
            let template = written_template(scope, block.body);
            self.unit
                .generated
                .push(GeneratedFile::unread(span, name, template));
            return;
        };

        self.unit.generated.push(GeneratedFile {
            span: span.clone(),
            name,
            was_read: true,
            may_require_providers: !generated.requirement_blocks.is_empty(),
            may_hide_pin: false,
            features: generated
                .features
                .iter()
                .map(|found| found.feature)
                .collect(),
        });

        for core in generated.core_versions {
            self.unit.core_constraints.push(Spanned {
                value: core.constraint.value,
                span: span.clone(),
            });
        }

        for requirement in generated.requirements {
            if let Some(written) = requirement.source
                && let Ok(value) = written.value
            {
                let span = span.clone();
                self.unit
                    .provider_sources
                    .insert(requirement.name, Spanned { value, span });
            }
        }

        if let Some(backend) = generated.backend {
            let values = argument_values(&backend);
            self.unit.backend = Some(computed_backend(backend.kind, span, values));
        }
    }

    /// Replaces the backend. A deep merge keeps the parts of the old one that are not set again.
    fn read_remote_state(&mut self, remote_state: Spanned<Value>, strategy: MergeStrategy) {
        let inherited = match strategy {
            MergeStrategy::Deep => self.unit.backend.as_ref(),
            MergeStrategy::Shallow | MergeStrategy::NoMerge => None,
        };

        let kind = match remote_state.value.get("backend").text() {
            Ok(kind) => kind,
            Err(_) => inherited
                .map_or("unknown", |backend| &backend.kind)
                .to_owned(),
        };

        let base = Value::Object(inherited.map(argument_values).unwrap_or_default());
        let config = remote_state.value.get("config");
        let merged = if functions::is_missing(&config) {
            base
        } else {
            functions::merge_deep(base, config)
        };
        let values = match merged {
            Value::Object(values) => values,
            // Every S3 location needs a bucket, so this is where a report finds the reason.
            unknown => BTreeMap::from([("bucket".to_owned(), unknown)]),
        };

        self.unit.backend = Some(computed_backend(kind, remote_state.span, values));
    }

    fn finish(mut self) -> Unit {
        if let Some(backend) = &mut self.unit.backend
            && let Some(role) = self.iam_role
        {
            backend
                .arguments
                .insert(TERRAGRUNT_ROLE.into(), computed_argument(role));
        }
        self.unit
    }
}

/// The file that the body of a `generate` block writes, if it can be worked out and parsed.
fn parse_contents(scope: &FileScope, generate: Body) -> Option<ConfigFile> {
    let contents = scope.attribute(generate, "contents").text().ok()?;
    let source = Source::new(scope.file.source.path.clone(), contents.into());

    let file = ConfigFile::parse(source, "generated.tf");
    file.unreadable.is_none().then_some(file)
}

/// The `contents` of a `generate` block as they are written, if they are a string or a heredoc.
fn written_template<'a>(scope: &'a FileScope, generate: Body) -> Option<&'a str> {
    let written = &scope.file.source.text[generate.attribute("contents")?.value.range()];
    (written.starts_with('"') || written.starts_with("<<")).then_some(written)
}

fn argument_values(backend: &BackendConfig) -> BTreeMap<String, Value> {
    backend
        .arguments
        .iter()
        .map(|(name, argument)| (name.clone(), argument.value.clone()))
        .collect()
}

fn computed_backend(kind: String, span: Span, values: BTreeMap<String, Value>) -> BackendConfig {
    let arguments = values
        .into_iter()
        .map(|(name, value)| (name, computed_argument(value)))
        .collect();

    BackendConfig {
        kind,
        span,
        arguments,
        blocks: Vec::new(),
    }
}

/// An argument that was computed, and so has no place in a file that a fix could edit.
fn computed_argument(value: Value) -> Argument {
    Argument {
        value,
        written: None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        assert_eq!(bucket.text().unwrap_err(), "run_cmd()");

        let key = backend.get("key").unwrap();
        assert!(key.text().unwrap_err().contains("circle"));
    }
}
