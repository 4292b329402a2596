//! Gives the binary the values of a root's variables: `--var-file`, and a Terragrunt unit's `inputs`.
//!
//! A file is copied as one that the binary reads by itself, and last. That has the same effect as
//! `-var-file`, and also reaches `init` in the releases that evaluate variables there.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::cases::Case;
use super::runner::Runner;
use super::scratch;
use super::working_copy::WorkingCopy;
use crate::config::names;
use crate::io::files;
use crate::load::Session;
use crate::model::root::Root;
use crate::model::verification::Obstacle;
use crate::syntax::eval::Value;

const RUN_TERRAGRUNT: &str = "run `terragrunt plan` in the unit, or use plain --verify";

/// A path as `--var-file` gives it, which may have placeholders.
#[derive(Clone)]
pub struct VarFile(pub String);

impl VarFile {
    /// The file for one run: the one in the root's folder, or else the one in the working folder.
    pub(super) fn find(&self, root: &Root, case: &Case, working_dir: &Path) -> Option<PathBuf> {
        let mut path = self.0.replace("{workspace}", &case.workspace);
        if let Some(environment) = case.environment {
            let (folder, name) = environment
                .name
                .rsplit_once('/')
                .unwrap_or((".", &environment.name));
            path = path
                .replace("{environment}", name)
                .replace("{folder}", folder);
        }

        let candidates = [root.dir.real(), working_dir].map(|base| base.join(&path));
        candidates.into_iter().find(|path| path.is_file())
    }
}

/// Puts the files of one run into the copy, in place of those of the run before.
pub fn put_files(
    copy: &mut WorkingCopy,
    session: &Session,
    found: &[Option<PathBuf>],
) -> Result<(), Obstacle> {
    for (index, file) in found.iter().enumerate() {
        let native = copy.sorting_last(&format!("_{index:04}.auto.tfvars"));
        let json = files::with_ending(&native, ".json");
        scratch::remove(&native)?;
        scratch::remove(&json)?;

        if let Some(file) = file {
            let is_json = file.extension().is_some_and(|ending| ending == "json");
            let place = if is_json { json } else { native };
            scratch::copy(file, &place)?;

            let origin = session.options.naming.name(dunce::canonicalize(file)?);
            copy.origins.insert(place, origin);
        }
    }
    Ok(())
}

/// Passes a unit's inputs on as Terragrunt does. The obstacle is one for `plan` only.
pub fn set_inputs(runner: &mut Runner, session: &Session, root: &Root) -> Option<Obstacle> {
    let unit = root.unit.as_ref()?;
    let mut unknown = None;

    match session.unit_inputs(&root.dir) {
        Err(why) => unknown = Some(format!("its `inputs` depend on {why}")),
        Ok(inputs) => {
            for (name, value) in inputs {
                let variable = format!("TF_VAR_{name}");
                if env::var_os(&variable).is_some() || root.module().variable(&name).is_none() {
                    continue;
                }
                match to_json(&value) {
                    Ok(Json::String(text)) => runner.set(variable, text),
                    // Inside any other value, the binary would take these for the start of a template.
                    Ok(other) => runner.set(variable, other.to_string().replace("${", "$${")),
                    Err(why) => unknown = Some(format!("its input `{name}` depends on {why}")),
                }
            }
        }
    }

    let mut generated = unit.generated.iter().flat_map(|file| &file.name);
    if unit.sets_variables_by_arguments {
        unknown = Some("its `extra_arguments` give variables".to_owned());
    } else if generated.any(|name| names::is_variable_file(name)) {
        unknown = Some("Terragrunt generates a file of variables for it".to_owned());
    }
    unknown.map(|cause| Obstacle::new(cause, RUN_TERRAGRUNT))
}

/// The error names what a part of the value depends on.
fn to_json(value: &Value) -> Result<Json, String> {
    Ok(match value {
        Value::Null => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Number(text) => text.parse().unwrap_or_else(|_| text.as_str().into()),
        Value::String(text) => text.as_str().into(),
        Value::List(items) => items.iter().map(to_json).collect::<Result<_, _>>()?,
        Value::Object(entries) => {
            let mut object = serde_json::Map::new();
            for (key, entry) in entries {
                object.insert(key.clone(), to_json(entry)?);
            }
            object.into()
        }
        Value::Unknown(why) => return Err(why.clone()),
    })
}
