//! Gathers the values that a plan of one root would be given, in Terraform's order of precedence.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::Path;
use std::sync::Arc;

use super::loader::Loader;
use super::modules::Modules;
use super::var_file::{VarFile, selected_workspace};
use crate::config::names::{self, DEFAULT_WORKSPACE};
use crate::config::terragrunt::{Environment, TerragruntFile, Unit};
use crate::config::variable_file;
use crate::model::evaluation::{Given, Inputs};
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::model::{Failure, Model};
use crate::syntax::eval::Value;
use crate::value::path::FilePath;
use crate::value::source::Source;

impl Loader<'_> {
    /// With no `state`, they are those that every run of the root gets.
    pub fn inputs_of(&self, root: &Root, state: Option<&StateFile>) -> Inputs {
        let mut inputs = Inputs::default();
        if let Some(unit) = &root.unit {
            self.add_unit_inputs(&mut inputs, root, unit);
        }
        add_environment(&mut inputs, root);

        let (automatic, others) = self.variable_files(root);
        let environment = state.and_then(|state| root.environment_of(state));
        let workspace = state
            .and_then(|state| state.workspace.as_deref())
            .or(self.policy.workspace.as_deref());
        let named: Vec<FilePath> = (self.options.var_files.iter())
            .filter_map(|file| {
                file.find(
                    root,
                    environment,
                    workspace.unwrap_or(DEFAULT_WORKSPACE),
                    &self.options.naming.working_dir,
                )
            })
            .filter_map(|path| self.files.disk.resolve(&path))
            .collect();
        for path in automatic.iter().chain(&named) {
            self.add_file(&mut inputs, path);
        }

        // HCP Terraform has variables of its own, and its own name for the workspace.
        let is_run_remotely = root
            .backends()
            .any(|backend| ["remote", "cloud"].contains(&backend.kind.as_str()));
        let has_several_runs = !root.environments.is_empty()
            || root.may_have_other_states
            || workspace.is_some_and(|name| name != DEFAULT_WORKSPACE);
        let has_options = ["TF_CLI_ARGS", "TF_CLI_ARGS_plan"]
            .iter()
            .any(|name| env::var(name).is_ok_and(|options| options.contains("-var")));

        inputs.has_unnamed_file = named.is_empty() && !others.is_empty();
        inputs.may_be_overridden = is_run_remotely
            || has_options
            || inputs.has_unnamed_file
            || (named.is_empty() && has_several_runs);
        inputs.workspace = workspace.filter(|_| !is_run_remotely).map(str::to_owned);
        inputs
    }

    /// A `--var-file` that no root has is most likely a typing error.
    pub fn refuse_unused_var_files(&self, model: &mut Model) {
        // The roots that a change affects may be any few.
        if self.options.changes.is_some() {
            return;
        }

        for file in &self.options.var_files {
            if !model
                .roots
                .iter()
                .any(|root| self.has_var_file(model, root, file))
            {
                model.failures.push(Failure {
                    path: file.0.clone(),
                    message: "this --var-file is in no root and not in the working folder; check the path".to_owned(),
                });
            }
        }
    }

    fn has_var_file(&self, model: &Model, root: &Root, file: &VarFile) -> bool {
        let of_states = model
            .states_of(root)
            .filter_map(|state| state.workspace.clone());
        let chosen = self
            .policy
            .workspace
            .clone()
            .or_else(|| selected_workspace(root));
        let workspaces: BTreeSet<String> = of_states
            .chain([chosen.unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned())])
            .collect();

        let mut environments = root.environments.iter().map(Some).chain([None]);
        environments.any(|environment| {
            let working_dir = &self.options.naming.working_dir;
            workspaces.iter().any(|workspace| {
                file.find(root, environment, workspace, working_dir)
                    .is_some()
            })
        })
    }

    fn add_unit_inputs(&self, inputs: &mut Inputs, root: &Root, unit: &Unit) {
        let watched = Watched {
            modules: &self.modules,
            has_told: Cell::new(false),
        };
        let Ok(values) = self
            .modules
            .unit_inputs(&self.files.folder(&root.dir), &watched)
        else {
            inputs.is_open = true;
            return;
        };
        if unit.gives_other_variables() {
            inputs.is_open = true;
            return;
        }

        for (name, value) in values {
            let given = Given {
                value,
                is_in_environment: true,
                is_private: watched.has_told.get(),
            };
            inputs.variables.insert(name, given);
        }
    }

    /// Those that Terraform reads by itself, in order, and the others. Terragrunt copies a unit's files over
    /// those of its module.
    fn variable_files(&self, root: &Root) -> (Vec<FilePath>, Vec<FilePath>) {
        let mut by_name = BTreeMap::new();
        for folder in [&root.module().dir, &root.dir].map(|dir| self.files.folder(dir)) {
            for entry in folder
                .entries
                .iter()
                .filter(|entry| names::is_variable_file(&entry.text()))
            {
                let name = entry.text().into_owned();
                by_name.insert(
                    (!name.starts_with("terraform.tfvars"), name),
                    folder.path_of(entry),
                );
            }
        }

        let (mut automatic, mut others) = (Vec::new(), Vec::new());
        for ((_, name), path) in by_name {
            let name = name.trim_end_matches(".json");
            if name == "terraform.tfvars" || name.ends_with(".auto.tfvars") {
                automatic.push(path);
            } else {
                others.push(path);
            }
        }
        (automatic, others)
    }

    /// A file that cannot be read may replace any earlier value.
    fn add_file(&self, inputs: &mut Inputs, path: &FilePath) {
        let source = self
            .files
            .disk
            .read(path)
            .map_err(|failure| failure.message);
        let parsed = source.and_then(|source| {
            variable_file::parse(&source).map_err(|error| {
                format!(
                    "line {}: {}",
                    source.position(error.offset).line,
                    error.message
                )
            })
        });
        let values = match parsed {
            Ok(values) => values,
            Err(cause) => {
                inputs.variables.clear();
                inputs.is_open = true;
                inputs.notices.push(format!("{path} was not read, so no destroy that rests on a variable is reported: {cause}"));
                return;
            }
        };

        for (name, value) in values {
            let given = Given {
                value,
                is_in_environment: false,
                is_private: false,
            };
            inputs.variables.insert(name, given);
        }
    }
}

fn add_environment(inputs: &mut Inputs, root: &Root) {
    for variable in root.module().files.iter().flat_map(|file| &file.variables) {
        if let Ok(text) = env::var(format!("TF_VAR_{}", variable.name)) {
            let given = Given {
                value: Value::String(text),
                is_in_environment: true,
                is_private: true,
            };
            inputs.variables.insert(variable.name.clone(), given);
        }
    }
}

/// Notes whether a unit has read an environment variable or the text of a file.
struct Watched<'a> {
    modules: &'a Modules<'a>,
    has_told: Cell<bool>,
}

impl Environment for Watched<'_> {
    fn file(&self, path: &Path) -> Option<Arc<TerragruntFile>> {
        self.modules.file(path)
    }

    fn text(&self, path: &Path) -> Option<Arc<Source>> {
        self.modules.text(path).inspect(|_| self.has_told.set(true))
    }

    fn exists(&self, path: &Path) -> bool {
        self.modules.exists(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.modules
            .variable(name)
            .inspect(|_| self.has_told.set(true))
    }
}
