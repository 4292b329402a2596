//! Runs `plan` in a copy, and reads what it would do to which address. No value of the plan is kept.

use serde::Deserialize;
use serde_json::Value as Json;

use super::causes::Stop;
use super::runner::Runner;
use super::{diagnostics, scratch};
use crate::model::verification::{Action, Obstacle, PlannedAction, Stage};
use crate::value::path::FilePath;
use crate::value::release::Release;

/// The path from the working folder.
const PLAN_FILE: &str = ".terraform/verify.tfplan";
/// The status of `plan -detailed-exitcode` for a plan with changes.
const HAS_CHANGES: i32 = 2;

#[derive(Deserialize)]
struct JsonPlan {
    #[serde(default)]
    resource_changes: Vec<ResourceChange>,
}

#[derive(Deserialize)]
struct ResourceChange {
    address: String,
    mode: String,
    #[serde(default)]
    provider_name: String,
    change: Change,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<String>,
    #[serde(default)]
    before: Json,
    #[serde(default)]
    after: Json,
    #[serde(default)]
    after_unknown: Json,
}

pub fn run(
    runner: &mut Runner,
    binary: &Release,
    state: Option<&FilePath>,
) -> Result<Vec<PlannedAction>, Stop> {
    let format = if binary.version.major > 0 {
        "-json"
    } else {
        "-no-color"
    };
    let output = runner.run(&[
        "plan",
        format,
        "-input=false",
        "-refresh=false",
        "-lock=false",
        "-detailed-exitcode",
        &format!("-out={PLAN_FILE}"),
    ])?;

    // A crash of 0.13 has the same status as a plan with changes, but leaves no plan.
    let has_plan = runner.working_dir.join(PLAN_FILE).is_file();
    match output.status.code() {
        Some(0) => return Ok(Vec::new()),
        Some(HAS_CHANGES) if has_plan => {}
        _ => {
            let errors = diagnostics::from_json_lines(&output.stdout()?);
            return Err(if errors.is_empty() {
                Stop::of(Stage::Plan, &output)
            } else {
                Stop::Errors(Stage::Plan, errors)
            });
        }
    }

    let output = runner.run(&["show", "-json", PLAN_FILE])?;
    let shown = output.json::<JsonPlan>();
    let plan = shown.filter(|_| output.status.success()).ok_or_else(|| {
        Obstacle::new(
            "its plan has changes, which `show -json` could not list",
            "run `plan` by hand to see them",
        )
    })?;
    scratch::remove(&runner.working_dir.join(PLAN_FILE))?;

    let changes = plan.resource_changes.into_iter();
    Ok(changes
        .filter(|found| found.mode == "managed" && !found.only_gains_a_region())
        .filter_map(|found| {
            Some(PlannedAction {
                action: found.change.action()?,
                address: found.address,
                state: state.cloned(),
            })
        })
        .collect())
}

impl ResourceChange {
    /// aws 6 gives most types a `region`. A refresh stores it, so only a plan without one takes it for a change.
    fn only_gains_a_region(&self) -> bool {
        let Change {
            actions,
            before,
            after,
            after_unknown,
        } = &self.change;
        let is_kept = |(name, value): (&String, &Json)| {
            name == "region" || after[name] == *value || after_unknown[name] == true
        };

        self.provider_name.ends_with("/hashicorp/aws")
            && actions == &["update"]
            && before["region"].is_null()
            && after["region"].is_string()
            && before
                .as_object()
                .is_some_and(|before| before.iter().all(is_kept))
    }
}

impl Change {
    /// None for an object that is only moved, imported or forgotten.
    fn action(&self) -> Option<Action> {
        match (self.has("delete"), self.has("create")) {
            (true, true) => Some(Action::Replace),
            (true, false) => Some(Action::Destroy),
            (false, true) if self.has("forget") => Some(Action::Replace),
            (false, true) => Some(Action::Create),
            (false, false) => self.has("update").then_some(Action::Change),
        }
    }

    fn has(&self, action: &str) -> bool {
        self.actions.iter().any(|found| found == action)
    }
}
