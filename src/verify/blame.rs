//! Decides what each of the binary's errors means for a root: a refusal at some place, or an obstacle.

use std::path::Path;

use super::cases::Case;
use super::diagnostics::Diagnostic;
use super::places::Places;
use super::{causes, summary};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::io::files;
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::model::verification::{Obstacle, Refusal, Stage};
use crate::value::addr::Provider;
use crate::value::source::decode;

pub struct Blame<'a> {
    pub places: Places<'a>,
}

impl Blame<'_> {
    /// The obstacle that an error stands for, unless it is the root's fault.
    pub fn obstacle(&self, stage: Stage, error: &Diagnostic, case: &Case) -> Option<Obstacle> {
        let of_copy = self
            .file_not_copied(error)
            .or_else(|| self.needs_a_workspace(case, error))
            .or_else(|| needs_a_caller(self.places.root, error));
        match of_copy {
            Some(obstacle) => Some(causes::with_detail(obstacle, error)),
            None => causes::obstacle(stage, error),
        }
    }

    /// A unit's missing file may be one that Terragrunt generates, or that a hook writes.
    fn file_not_copied(&self, error: &Diagnostic) -> Option<Obstacle> {
        let named = Path::new(missing_path(&error.detail)?);

        let is_really_missing = self.places.copy.real_dir.as_ref().is_some_and(|real_dir| {
            let real = match named.strip_prefix(&self.places.copy.top) {
                Ok(inside) => Path::new("/").join(inside),
                Err(_) => real_dir.join(named),
            };
            !real.exists()
        });
        (!is_really_missing).then(|| {
            Obstacle::new(
                "it reads a file that its copy does not have",
                "run the binary in the root itself",
            )
        })
    }

    fn needs_a_workspace(&self, case: &Case, error: &Diagnostic) -> Option<Obstacle> {
        let place = error.place.as_ref().filter(|_| case.is_workspace_guessed)?;
        let bytes = files::read_text(&self.places.copy.working_dir.join(&place.file)).ok()?;
        let text = decode(&bytes);
        let line = text.lines().nth(place.line.checked_sub(1)?)?;

        line.contains("terraform.workspace").then(|| {
            Obstacle::new(
                "it does not run in the workspace `default`, and no other is known",
                "name one with --workspace, or have its states read, as with --remote",
            )
        })
    }

    pub fn refusal(&self, stage: Stage, error: &Diagnostic, case: &Case) -> Refusal {
        let state = case.state.map(|file| file.path.clone());
        let mut refusal = Refusal {
            stage,
            summary: summary::without_values(&error.summary),
            detail: Some(causes::whole_text(error)),
            location: Location::from(&self.places.root.dir),
            lines: None,
            in_module: None,
            workspace: Some(case.workspace.clone()).filter(|name| name != DEFAULT_WORKSPACE),
            provider: None,
            state: None,
        };

        if let Some(found) = self.places.of(error) {
            refusal.location = found.location;
            refusal.lines = found.lines;
            refusal.in_module = found.in_module;
            // A plan can fail in one environment and pass in another.
            refusal.state = state.filter(|_| stage == Stage::Plan && case.environment.is_some());
        } else if let Some(state) = state.filter(|_| is_about_a_state(stage, error)) {
            refusal.location = Location::from(&state);
            refusal.state = Some(state);
        } else if let Some(provider) = self.provider_named_in(error) {
            refusal.location = self
                .places
                .of_provider(provider)
                .unwrap_or(refusal.location);
            refusal.provider = Some(provider.clone());
        }
        refusal
    }

    fn provider_named_in(&self, error: &Diagnostic) -> Option<&Provider> {
        let text = causes::whole_text(error);
        let words: Vec<&str> = text
            .split(|c: char| !c.is_alphanumeric() && !"/.-_".contains(c))
            .collect();

        let mut needed = self.places.root.needs.keys();
        needed.find(|provider| {
            let names = [provider.to_string(), provider.short()];
            names.iter().any(|name| words.contains(&name.as_str()))
        })
    }
}

/// The path that an error says is not there. `file()` has words of its own, and all else has Go's.
fn missing_path(detail: &str) -> Option<&str> {
    if let Some((_, rest)) = detail.split_once("no file exists at ") {
        return Some(rest.split(';').next()?.trim_matches('"'));
    }

    let (before, _) = detail.split_once(": no such file or directory")?;
    let (_, call) = before.rsplit_once(": ")?;
    let (_, path) = call.split_once(' ')?;
    Some(path)
}

/// For an error that names no file.
fn is_about_a_state(stage: Stage, error: &Diagnostic) -> bool {
    let summary = error.summary.to_lowercase();
    stage == Stage::Plan || summary.contains("state") || summary.contains("legacy provider")
}

/// A module may leave its providers' settings to the caller, and hand it a sensitive value.
fn needs_a_caller(root: &Root, error: &Diagnostic) -> Option<Obstacle> {
    const ONLY_IN_A_ROOT: [&str; 3] = [
        "Provider configuration not present",
        "missing provider",
        "Output refers to sensitive values",
    ];

    (ONLY_IN_A_ROOT.contains(&&*error.summary) && root.may_be_module()).then(|| {
        Obstacle::new(
            "it may be a module, and cannot run without a caller",
            "verify a root that calls it",
        )
    })
}
