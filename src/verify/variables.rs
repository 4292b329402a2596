//! Gives the binary the values of a root's variables: `--var-file`, and a Terragrunt unit's `inputs`.
//!
//! A file is copied as one that the binary reads by itself, and last. That has the same effect as
//! `-var-file`, and also reaches `init` in the releases that evaluate variables there.

use std::env;
use std::path::PathBuf;

use serde_json::Value as Json;

use super::runner::Runner;
use super::scratch;
use super::working_copy::WorkingCopy;
use crate::io::files;
use crate::load::Session;
use crate::model::root::Root;
use crate::model::verification::Obstacle;
use crate::syntax::functions::to_json;

const RUN_TERRAGRUNT: &str = "run `terragrunt plan` in the unit, or use plain --verify";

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

    if unit.sets_variables_by_arguments {
        unknown = Some("its `extra_arguments` give variables".to_owned());
    } else if unit.gives_other_variables() {
        unknown = Some("Terragrunt generates a file of variables for it".to_owned());
    }
    unknown.map(|cause| Obstacle::new(cause, RUN_TERRAGRUNT))
}
