//! What a Terragrunt unit runs and where it keeps its state. No command is ever run: `run_cmd()`
//! and every other function that is not implemented here give an unknown value under their name.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::backend::{Argument, BackendConfig, TERRAGRUNT_ROLE};
use super::file::{ConfigFile, WrittenConstraint};
use super::functions;
use super::names::TERRAGRUNT;
use super::unreadable::Unreadable;
use crate::syntax::eval::{self, MISSING, Scope, Value};
use crate::syntax::view::{Body, Expr, SyntaxTree};
use crate::value::addr::ProviderSource;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::limits::{NESTING, TEXT_BYTES};
use crate::value::path::{normalize, relative, slashed};
use crate::value::source::{Source, Span, Spanned};

/// How much evaluation one unit may take, in references followed.
const STEPS: usize = 20_000;

pub struct File {
    source: Arc<Source>,
    tree: Result<SyntaxTree, Unreadable>,
}

impl File {
    pub fn parse(source: Arc<Source>) -> Self {
        Self {
            tree: SyntaxTree::parse(&source)
                .map_err(|error| Unreadable::from_syntax(&source, error)),
            source,
        }
    }
}

/// What evaluation may ask of the outside.
pub trait Environment {
    fn file(&self, path: &Path) -> Option<Arc<File>>;
    fn exists(&self, path: &Path) -> bool;
    fn variable(&self, name: &str) -> Option<String>;
}

#[derive(Default)]
pub struct Unit {
    /// `terraform { source }`, or what kept it from being evaluated.
    pub source: Option<Spanned<Result<String, String>>>,
    pub backend: Option<BackendConfig>,
    /// A `generate` block, whose file may require more providers.
    pub generates: Option<Span>,
    /// An `include` that could not be followed, and why.
    pub broken_include: Option<Spanned<String>>,
    pub unreadable: Vec<Unreadable>,
    pub included: Vec<PathBuf>,
    /// From `terraform_version_constraint` and generated files.
    pub core_constraints: Vec<WrittenConstraint>,
    /// The provider sources in generated files, by local name.
    pub sources: BTreeMap<String, Spanned<ProviderSource>>,
    iam_role: Option<Value>,
}

struct Evaluation<'a> {
    surroundings: &'a dyn Environment,
    unit_dir: &'a Path,
    steps: Cell<usize>,
    depth: Cell<usize>,
}

/// One file, evaluated on behalf of a unit.
struct FileScope<'a> {
    run: &'a Evaluation<'a>,
    file: Arc<File>,
    /// What `get_terragrunt_dir()` gives: the unit's folder, or that of a file read as a value.
    dir: PathBuf,
    /// The included files by label; for an included file, itself.
    includes: Vec<(String, Arc<File>)>,
    locals: RefCell<HashMap<String, Value>>,
}

pub fn evaluate(file: Arc<File>, unit_dir: &Path, surroundings: &dyn Environment) -> Unit {
    let run = Evaluation {
        surroundings,
        unit_dir,
        steps: Cell::new(0),
        depth: Cell::new(0),
    };
    let mut unit = Unit::default();
    let mut scope = FileScope::new(&run, Arc::clone(&file), unit_dir.to_owned(), Vec::new());
    let mut merged = Vec::new();
    for block in scope.body().iter().flat_map(|body| {
        body.blocks("include", 0)
            .into_iter()
            .chain(body.blocks("include", 1))
    }) {
        let path = scope
            .attribute(block.body, "path")
            .text()
            .map(|path| normalize(&unit_dir.join(path)));
        match path.and_then(|path| Ok((surroundings.file(&path).ok_or(MISSING)?, path))) {
            Ok((parent, path)) => {
                unit.included.push(path);
                merged.push((
                    block.labels.concat(),
                    parent,
                    block.body.string("merge_strategy").unwrap_or_default(),
                ));
            }
            Err(why) => {
                unit.broken_include = Some(Spanned {
                    value: why,
                    span: file.source.span(block.header),
                })
            }
        }
    }
    scope.includes = merged
        .iter()
        .map(|(label, parent, _)| (label.clone(), Arc::clone(parent)))
        .collect();
    scope.locals.take();
    for (label, parent, _) in merged
        .iter()
        .filter(|(_, _, strategy)| strategy != "no_merge")
    {
        scope.included(label, parent).read_into(&mut unit, false);
    }
    scope.read_into(
        &mut unit,
        merged.iter().any(|(_, _, strategy)| strategy == "deep"),
    );
    if let Some((backend, value)) = unit.backend.as_mut().zip(unit.iam_role.take()) {
        backend.arguments.insert(
            TERRAGRUNT_ROLE.into(),
            Argument {
                value,
                written: None,
            },
        );
    }
    unit
}

impl<'a> FileScope<'a> {
    fn new(
        run: &'a Evaluation<'a>,
        file: Arc<File>,
        dir: PathBuf,
        includes: Vec<(String, Arc<File>)>,
    ) -> Self {
        Self {
            run,
            file,
            dir,
            includes,
            locals: RefCell::default(),
        }
    }

    fn included(&self, label: &str, parent: &Arc<File>) -> Self {
        Self::new(
            self.run,
            Arc::clone(parent),
            self.dir.clone(),
            vec![(label.to_owned(), Arc::clone(parent))],
        )
    }

    fn body(&self) -> Option<Body<'_>> {
        self.file.tree.as_ref().ok().map(SyntaxTree::body)
    }

    fn value(&self, expr: Expr) -> Value {
        let Expr::Native(expression) = expr else {
            return expr.constant();
        };
        let Evaluation { steps, depth, .. } = self.run;
        if steps.replace(steps.get() + 1) > STEPS || depth.get() > NESTING / 4 {
            return Value::Unknown("references that go round in a circle or too deep".into());
        }
        depth.set(depth.get() + 1);
        let value = eval::evaluate(expression, self);
        depth.set(depth.get() - 1);
        if value.size() as u64 > TEXT_BYTES / 64 {
            Value::Unknown("a value that is too large".into())
        } else {
            value
        }
    }

    fn attribute(&self, body: Body, name: &str) -> Value {
        body.attribute(name)
            .map_or(Value::Null, |attribute| self.value(attribute.value))
    }

    /// A block such as `remote_state`, which may also be written as an attribute.
    fn object(&self, body: Body, name: &str) -> Option<(Value, Span)> {
        let (value, range) = match body.blocks(name, 0).pop() {
            Some(block) => {
                let entries = block
                    .body
                    .attributes()
                    .into_iter()
                    .map(|entry| (entry.name.to_owned(), self.value(entry.value)));
                (Value::Object(entries.collect()), block.header)
            }
            None => body
                .attribute(name)
                .map(|attribute| (self.value(attribute.value), attribute.name_range))?,
        };
        Some((value, self.file.source.span(range)))
    }

    /// The file as `read_terragrunt_config()` and an exposed `include` show it.
    fn as_value(&self) -> Value {
        let Some(body) = self.body() else {
            return Value::Unknown("a file that does not parse".into());
        };
        let names = body
            .nested("locals")
            .flat_map(Body::attributes)
            .map(|local| local.name);
        let locals = names
            .map(|name| (name.to_owned(), self.variable("local", name)))
            .collect();
        let mut entries = BTreeMap::from([("locals".to_owned(), Value::Object(locals))]);
        for name in ["inputs", "remote_state", "terraform"] {
            entries.extend(
                self.object(body, name)
                    .map(|(value, _)| (name.to_owned(), value)),
            );
        }
        Value::Object(entries)
    }

    fn read_into(&self, unit: &mut Unit, deep: bool) {
        let body = match &self.file.tree {
            Ok(tree) => tree.body(),
            Err(unreadable) => return unit.unreadable.push(unreadable.clone()),
        };
        let source = &self.file.source;
        if let Some(attribute) = body
            .nested("terraform")
            .find_map(|block| block.attribute("source"))
        {
            unit.source = Some(Spanned {
                value: self.value(attribute.value).text(),
                span: source.span(attribute.name_range),
            });
        }
        if let Some(attribute) = body.attribute("terraform_version_constraint") {
            let value = self
                .value(attribute.value)
                .text()
                .and_then(|text| Constraint::parse(&text, Dialect::Core));
            unit.core_constraints.push(Spanned {
                value,
                span: source.span(attribute.range()),
            });
        }
        unit.iam_role = body
            .attribute("iam_role")
            .map(|role| self.value(role.value))
            .or(unit.iam_role.take());
        if let Some(attribute) = body.attribute("generate") {
            unit.generates = Some(source.span(attribute.name_range));
        }
        for block in body.blocks("generate", 1) {
            let contents = self
                .attribute(block.body, "contents")
                .text()
                .unwrap_or_default();
            let generated = ConfigFile::parse(
                Source::new(source.path.clone(), contents.into()),
                "generated.tf",
            );
            let span = source.span(block.header.clone());
            let cores = generated.core_versions.into_iter().map(|core| Spanned {
                span: span.clone(),
                ..core.constraint
            });
            unit.core_constraints.extend(cores);
            for entry in generated.requirements {
                let written = entry.source.and_then(|written| written.value.ok());
                unit.sources.extend(written.map(|value| {
                    (
                        entry.name,
                        Spanned {
                            value,
                            span: span.clone(),
                        },
                    )
                }));
            }
            if let Some(backend) = generated.backend {
                let values = backend
                    .arguments
                    .into_iter()
                    .map(|(name, argument)| (name, argument.value));
                unit.backend = Some(unwritten(
                    backend.kind,
                    source.span(block.header.clone()),
                    values,
                ));
            }
            unit.generates = Some(source.span(block.header));
        }
        if let Some((state, span)) = self.object(body, "remote_state") {
            let parent = unit.backend.take().filter(|_| deep);
            let kind = state
                .get("backend")
                .text()
                .ok()
                .or(parent.as_ref().map(|parent| parent.kind.clone()));
            let inherited = parent
                .into_iter()
                .flat_map(|parent| parent.arguments)
                .map(|(name, argument)| (name, argument.value));
            let own = Some(state.get("config"))
                .filter(|config| *config != Value::Unknown(MISSING.into()));
            let config = match functions::merge(
                Value::Object(inherited.collect()),
                own.unwrap_or(Value::Null),
                true,
            ) {
                Value::Object(entries) => entries,
                unknown => BTreeMap::from([("bucket".to_owned(), unknown)]),
            };
            unit.backend = Some(unwritten(
                kind.unwrap_or("unknown".into()),
                span,
                config.into_iter(),
            ));
        }
    }

    fn include_dir(&self, label: Option<String>) -> &Path {
        let chosen = self
            .includes
            .iter()
            .find(|(name, _)| label.as_ref().is_none_or(|label| label == name));
        chosen
            .and_then(|(_, file)| file.source.path.real().parent())
            .unwrap_or(&self.dir)
    }
}

/// A backend whose arguments were computed, and so have no place of their own.
fn unwritten(
    kind: String,
    span: Span,
    values: impl Iterator<Item = (String, Value)>,
) -> BackendConfig {
    BackendConfig {
        kind,
        span,
        arguments: values
            .map(|(name, value)| {
                (
                    name,
                    Argument {
                        value,
                        written: None,
                    },
                )
            })
            .collect(),
    }
}

impl Scope for FileScope<'_> {
    fn variable(&self, root: &str, name: &str) -> Value {
        let exposed = |label: &str| {
            let (label, file) = self
                .includes
                .iter()
                .find(|(own, file)| own == label && !Arc::ptr_eq(file, &self.file))?;
            Some(self.included(label, file).as_value())
        };
        let found = match root {
            "local" if self.locals.borrow().contains_key(name) => {
                self.locals.borrow().get(name).cloned()
            }
            "local" => {
                let local = self.body().and_then(|body| {
                    body.nested("locals")
                        .find_map(|locals| locals.attribute(name))
                });
                local.map(|local| self.value(local.value)).inspect(|value| {
                    self.locals
                        .borrow_mut()
                        .insert(name.to_owned(), value.clone());
                })
            }
            "include" => exposed(name).or_else(|| Some(exposed("")?.get(name))),
            _ => None,
        };
        found.unwrap_or_else(|| eval::unknown_variable(root, name))
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        if let Some(value) = functions::call(name, &arguments) {
            return value;
        }
        if let Some(unknown) = arguments.iter().find(|argument| argument.is_unknown()) {
            return unknown.clone();
        }
        let outside = self.run.surroundings;
        let first = arguments.first().and_then(|argument| argument.text().ok());
        let or_default = |found: Option<Value>, why: String| {
            found
                .or(arguments.get(1).cloned())
                .unwrap_or(Value::Unknown(why))
        };
        let path = |path: &Path| Value::String(slashed(path));
        let top = || {
            self.dir
                .ancestors()
                .find(|dir| outside.exists(&dir.join(".git")))
        };
        let found = match name {
            "find_in_parent_folders" => {
                let mut candidates = self
                    .dir
                    .ancestors()
                    .skip(1)
                    .map(|dir| dir.join(first.as_deref().unwrap_or(TERRAGRUNT)));
                Some(or_default(
                    candidates
                        .find(|candidate| outside.exists(candidate))
                        .map(|found| path(&found)),
                    MISSING.into(),
                ))
            }
            "get_env" => first.map(|name| {
                or_default(
                    outside.variable(&name).map(Value::String),
                    format!("the unset variable {name}"),
                )
            }),
            "read_terragrunt_config" => first.map(|name| {
                let file = outside.file(&normalize(&self.dir.join(name)));
                let dir = |file: &File| {
                    file.source
                        .path
                        .real()
                        .parent()
                        .unwrap_or(&self.dir)
                        .to_owned()
                };
                or_default(
                    file.map(|file| {
                        Self::new(self.run, Arc::clone(&file), dir(&file), Vec::new()).as_value()
                    }),
                    MISSING.into(),
                )
            }),
            "path_relative_to_include" => Some(path(&relative(&self.dir, self.include_dir(first)))),
            "path_relative_from_include" => {
                Some(path(&relative(self.include_dir(first), &self.dir)))
            }
            "get_parent_terragrunt_dir" => Some(path(self.include_dir(first))),
            "get_terragrunt_dir" => Some(path(&self.dir)),
            "get_original_terragrunt_dir" => Some(path(self.run.unit_dir)),
            "get_repo_root" => top().map(path),
            "get_path_from_repo_root" => top().map(|top| path(&relative(&self.dir, top))),
            "get_path_to_repo_root" => top().map(|top| path(&relative(top, &self.dir))),
            _ => None,
        };
        found.unwrap_or_else(|| Value::Unknown(format!("{name}()")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Files(Vec<(&'static str, &'static str)>);

    impl Environment for Files {
        fn file(&self, path: &Path) -> Option<Arc<File>> {
            let (name, text) = self.0.iter().find(|(name, _)| Path::new(name) == path)?;
            Some(Arc::new(File::parse(Source::of(name, *text))))
        }

        fn exists(&self, path: &Path) -> bool {
            self.file(path).is_some()
        }

        fn variable(&self, name: &str) -> Option<String> {
            (name == "TEAM").then(|| "Web".into())
        }
    }

    fn unit(root: &'static str, unit: &'static str) -> Unit {
        let path = "/r/prod/app/terragrunt.hcl";
        let files = Files(vec![
            ("/r/root.hcl", root),
            (
                "/r/prod/env.hcl",
                "locals { name = basename(get_terragrunt_dir()) }",
            ),
            (path, unit),
        ]);
        evaluate(
            files.file(Path::new(path)).unwrap(),
            Path::new("/r/prod/app"),
            &files,
        )
    }

    const INCLUDE: &str = "include \"root\" { path = find_in_parent_folders(\"root.hcl\") }";

    #[test]
    fn the_location_comes_through_includes_locals_and_functions() {
        let root = r#"
            locals {
              env    = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.name
              bucket = format("%s-%s", lower(get_env("TEAM")), local.env)
            }
            remote_state {
              backend = "s3"
              config  = { bucket = local.bucket, key = "${path_relative_to_include()}/s.tfstate", region = get_env("R", "eu") }
            }"#;
        let backend = unit(root, INCLUDE).backend.unwrap();
        assert_eq!(
            ["bucket", "key", "region"].map(|name| backend.text(name).unwrap()),
            ["web-prod", "prod/app/s.tfstate", "eu"]
        );
    }

    #[test]
    fn what_cannot_be_evaluated_is_named() {
        let root = "locals {\nc = jsondecode(run_cmd(\"x\"))\nl = local.l\n}\nremote_state {\nbackend = \"s3\"\nconfig = { bucket = local.c.b, key = local.l }\n}";
        let backend = unit(root, INCLUDE).backend.unwrap();
        assert_eq!(
            backend.get("bucket").unwrap().text().unwrap_err(),
            "run_cmd()"
        );
        assert!(
            backend
                .get("key")
                .unwrap()
                .text()
                .unwrap_err()
                .contains("circle")
        );
    }
}
