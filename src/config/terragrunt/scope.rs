//! Gives meaning to the variables and functions in a Terragrunt file.
//!
//! An included file is evaluated on behalf of the unit that includes it, so the same file gives
//! different values to different units. All the work for one unit shares one [`Budget`].

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::{Environment, TerragruntFile};
use crate::config::names::TERRAGRUNT;
use crate::syntax::budget::Budget;
use crate::syntax::eval::{self, EvalScope, Reason, Value};
use crate::syntax::functions;
use crate::syntax::view::{Body, Expr, SyntaxTree};
use crate::value::path::{normalize, relative, slashed};
use crate::value::source::{Span, Spanned};

/// The file in which a stack leaves the `values` of a unit that it has generated.
const VALUES_FILE: &str = "terragrunt.values.hcl";

/// What all the files that are evaluated for one unit share.
pub struct Evaluation<'a> {
    pub environment: &'a dyn Environment,
    pub unit_dir: &'a Path,
    budget: Budget,
}

impl<'a> Evaluation<'a> {
    pub fn new(environment: &'a dyn Environment, unit_dir: &'a Path) -> Self {
        Self {
            environment,
            unit_dir,
            budget: Budget::default(),
        }
    }
}

/// An `include` block that led to a file.
#[derive(Clone)]
pub struct Include {
    /// Empty if the block has no label.
    pub label: String,
    pub file: Arc<TerragruntFile>,
    pub strategy: MergeStrategy,
}

/// The `merge_strategy` of an `include` block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MergeStrategy {
    NoMerge,
    Shallow,
    Deep,
}

/// One file, evaluated on behalf of a unit.
pub struct FileScope<'a> {
    evaluation: &'a Evaluation<'a>,
    pub file: Arc<TerragruntFile>,
    /// What `get_terragrunt_dir()` gives: the unit's folder, or, for a file that is read by
    /// `read_terragrunt_config()`, that file's folder.
    dir: PathBuf,
    /// The unit's includes. An included file has only the one that leads to itself.
    includes: Vec<Include>,
    /// The local values that have been evaluated so far.
    locals: RefCell<HashMap<String, Value>>,
}

impl<'a> FileScope<'a> {
    pub fn new(
        evaluation: &'a Evaluation<'a>,
        file: Arc<TerragruntFile>,
        dir: &Path,
        includes: Vec<Include>,
    ) -> Self {
        Self {
            evaluation,
            file,
            dir: dir.to_owned(),
            includes,
            locals: RefCell::default(),
        }
    }

    /// The scope of a file that this one includes.
    pub fn of_include(&self, include: &Include) -> Self {
        let file = Arc::clone(&include.file);
        Self::new(self.evaluation, file, &self.dir, vec![include.clone()])
    }

    /// The body of the file, unless it does not parse.
    pub fn body(&self) -> Option<Body<'_>> {
        self.file.tree.as_ref().ok().map(SyntaxTree::body)
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        self.file.source.span(range)
    }

    /// Evaluates an expression of this file, within the unit's bounds.
    pub fn value(&self, expr: Expr) -> Value {
        self.evaluation.budget.step(|| match expr {
            Expr::Native(expression) => eval::evaluate(expression, self),
            Expr::Json(_) => eval::evaluate_json(expr.constant(), self),
        })
    }

    /// The value of an attribute of `body`, which is `null` if it is not set.
    pub fn attribute(&self, body: Body, name: &str) -> Value {
        match body.attribute(name) {
            Some(attribute) => self.value(attribute.value),
            None => Value::Null,
        }
    }

    /// All the attributes of `body`, as an object.
    pub fn attributes(&self, body: Body) -> Value {
        let mut entries = BTreeMap::new();
        for attribute in body.attributes() {
            entries.insert(attribute.name.to_owned(), self.value(attribute.value));
        }
        Value::Object(entries)
    }

    /// The value of a block such as `remote_state`, which may also be written as an attribute.
    pub fn block_or_attribute(&self, body: Body, name: &str) -> Option<Spanned<Value>> {
        let Some(block) = body.blocks(name, 0).pop() else {
            let attribute = body.attribute(name)?;
            return Some(Spanned {
                value: self.value(attribute.value),
                span: self.span(attribute.name_range),
            });
        };

        Some(Spanned {
            value: self.attributes(block.body),
            span: self.span(block.header),
        })
    }

    /// The whole file, as `read_terragrunt_config()` and an exposed `include` show it.
    fn as_value(&self) -> Value {
        let Some(body) = self.body() else {
            return Value::Unknown("a file that does not parse".into());
        };

        let mut locals = BTreeMap::new();
        for local in body.nested("locals").flat_map(Body::attributes) {
            locals.insert(local.name.to_owned(), self.variable("local", local.name));
        }

        let mut entries = BTreeMap::new();
        for attribute in body.attributes() {
            entries.insert(attribute.name.to_owned(), self.value(attribute.value));
        }
        entries.insert("locals".to_owned(), Value::Object(locals));

        // Were these left out, `try()` would take them for absent and go on to its fallback.
        for name in ["dependency", "dependencies", "feature"] {
            let reason = format!("the `{name}` of another file");
            entries.insert(name.to_owned(), Value::unknown(reason));
        }
        for name in ["remote_state", "terraform"] {
            if let Some(found) = self.block_or_attribute(body, name) {
                entries.insert(name.to_owned(), found.value);
            }
        }

        let mut generate = BTreeMap::new();
        for block in body.blocks("generate", 1) {
            generate.insert(block.labels[0].to_owned(), self.attributes(block.body));
        }
        entries.insert("generate".to_owned(), Value::Object(generate));
        Value::Object(entries)
    }

    /// The value of `values.NAME`, which is known once a stack has generated the unit.
    fn stack_value(&self, name: &str) -> Option<Value> {
        let path = self.evaluation.unit_dir.join(VALUES_FILE);
        let file = self.evaluation.environment.file(&path)?;

        let values = file.tree.as_ref().ok()?.body();
        Some(match values.attribute(name) {
            Some(attribute) => attribute.value.constant(),
            None => Value::Unknown(Reason::Fails),
        })
    }

    /// The value of `local.NAME`, which is evaluated only once.
    fn local(&self, name: &str) -> Option<Value> {
        if let Some(known) = self.locals.borrow().get(name) {
            return Some(known.clone());
        }

        let mut blocks = self.body()?.nested("locals");
        let attribute = blocks.find_map(|locals| locals.attribute(name))?;
        let value = self.value(attribute.value);

        self.locals
            .borrow_mut()
            .insert(name.to_owned(), value.clone());
        Some(value)
    }

    /// The value of `include.NAME`: the include with that label, or a part of the one with none.
    fn include(&self, name: &str) -> Option<Value> {
        if let Some(file) = self.included_file_as_value(name) {
            return Some(file);
        }
        Some(self.included_file_as_value("")?.get(name))
    }

    fn included_file_as_value(&self, label: &str) -> Option<Value> {
        let include = self
            .includes
            .iter()
            .find(|include| include.label == label && !Arc::ptr_eq(&include.file, &self.file))?;
        Some(self.of_include(include).as_value())
    }

    /// Calls one of Terragrunt's own functions. None if it is not implemented or has no result.
    fn call_terragrunt_function(&self, name: &str, arguments: &[Value]) -> Option<Value> {
        let first = arguments.first().and_then(|argument| argument.text().ok());
        let first = first.as_deref();

        let result = match name {
            "find_in_parent_folders" => self.find_in_parent_folders(first.unwrap_or(TERRAGRUNT)),
            "get_env" => self.get_env(first?),
            "file" => return self.read_file(first?),
            "read_terragrunt_config" => self.read_terragrunt_config(first?),
            _ => {
                return self
                    .call_path_function(name, first)
                    .map(|path| path_value(&path));
            }
        };

        // These three take a second argument, which is their result if they find nothing.
        Some(match result {
            Ok(value) => value,
            Err(reason) => arguments.get(1).cloned().unwrap_or(Value::Unknown(reason)),
        })
    }

    fn find_in_parent_folders(&self, name: &str) -> Result<Value, Reason> {
        let parents = self.dir.ancestors().skip(1);
        let found = parents
            .map(|dir| dir.join(name))
            .find(|candidate| self.evaluation.environment.exists(candidate))
            .ok_or(Reason::Fails)?;
        Ok(path_value(&found))
    }

    fn get_env(&self, name: &str) -> Result<Value, Reason> {
        match self.evaluation.environment.variable(name) {
            Some(text) => Ok(Value::String(text)),
            None => Err(Reason::Unset(name.to_owned())),
        }
    }

    /// A relative path counts from the file in which it is written.
    fn read_file(&self, name: &str) -> Option<Value> {
        let path = normalize(&self.dir_of(&self.file).join(name));
        let source = self.evaluation.environment.text(&path)?;
        Some(Value::String(source.text.clone()))
    }

    fn read_terragrunt_config(&self, name: &str) -> Result<Value, Reason> {
        let path = normalize(&self.dir.join(name));
        let file = self
            .evaluation
            .environment
            .file(&path)
            .ok_or(Reason::Fails)?;

        let scope = Self::new(
            self.evaluation,
            Arc::clone(&file),
            self.dir_of(&file),
            Vec::new(),
        );
        Ok(scope.as_value())
    }

    /// Calls one of the functions that give a folder. Some take the `label` of an include.
    fn call_path_function(&self, name: &str, label: Option<&str>) -> Option<PathBuf> {
        let path = match name {
            "path_relative_to_include" => relative(&self.dir, self.include_dir(label)),
            "path_relative_from_include" => relative(self.include_dir(label), &self.dir),
            "get_parent_terragrunt_dir" => self.include_dir(label).to_owned(),
            "get_terragrunt_dir" => self.dir.clone(),
            "get_original_terragrunt_dir" => self.evaluation.unit_dir.to_owned(),
            "get_repo_root" => self.repository()?.to_owned(),
            "get_path_from_repo_root" => relative(&self.dir, self.repository()?),
            "get_path_to_repo_root" => relative(self.repository()?, &self.dir),
            _ => return None,
        };
        Some(path)
    }

    /// The folder of the include with this label, or of the first include if no label is given.
    fn include_dir(&self, label: Option<&str>) -> &Path {
        let chosen = self
            .includes
            .iter()
            .find(|include| label.is_none_or(|label| label == include.label));

        match chosen {
            Some(include) => self.dir_of(&include.file),
            None => &self.dir,
        }
    }

    fn dir_of<'f>(&'f self, file: &'f TerragruntFile) -> &'f Path {
        file.source.path.real().parent().unwrap_or(&self.dir)
    }

    /// The top folder of the Git repository.
    fn repository(&self) -> Option<&Path> {
        self.dir
            .ancestors()
            .find(|dir| self.evaluation.environment.exists(&dir.join(".git")))
    }
}

impl EvalScope for FileScope<'_> {
    fn variable(&self, root: &str, name: &str) -> Value {
        self.evaluation.budget.measure(|| {
            let found = match root {
                "local" => self.local(name),
                "include" => self.include(name),
                "values" => self.stack_value(name),
                _ => None,
            };
            found.unwrap_or_else(|| eval::unknown_variable(root, name))
        })
    }

    fn budget(&self) -> Option<&Budget> {
        Some(&self.evaluation.budget)
    }

    fn call(&self, name: &str, arguments: Vec<Value>) -> Value {
        self.evaluation.budget.measure(|| {
            if let Some(value) = functions::call(name, &arguments) {
                return value;
            }
            if let Some(unknown) = arguments.iter().find(|argument| argument.is_unknown()) {
                return unknown.clone();
            }

            self.call_terragrunt_function(name, &arguments)
                .unwrap_or_else(|| Value::unknown(format!("{name}()")))
        })
    }
}

fn path_value(path: &Path) -> Value {
    Value::String(slashed(path))
}
