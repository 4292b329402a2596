//! Decides what each of the binary's errors means for a root: a refusal at some place, or an obstacle.

use std::path::Path;

use super::cases::Case;
use super::diagnostics::Diagnostic;
use super::places::Places;
use super::working_copy::WorkingCopy;
use super::{causes, summary};
use crate::model::finding::Location;
use crate::model::root::Root;
use crate::model::verification::{Obstacle, Refusal, Stage};
use crate::value::addr::Provider;

pub struct Blame<'a> {
    pub root: &'a Root,
    pub copy: &'a WorkingCopy,
    pub places: Places<'a>,
}

impl Blame<'_> {
    /// The obstacle that an error stands for, unless it is the root's fault.
    pub fn obstacle(&self, stage: Stage, error: &Diagnostic) -> Option<Obstacle> {
        let of_copy = self
            .file_not_copied(error)
            .or_else(|| needs_a_caller(self.root, error));
        match of_copy {
            Some(obstacle) => Some(causes::with_detail(obstacle, error)),
            None => causes::obstacle(stage, error),
        }
    }

    /// A unit's missing file may be one that Terragrunt generates, or that a hook writes.
    fn file_not_copied(&self, error: &Diagnostic) -> Option<Obstacle> {
        let (_, rest) = error.detail.split_once("no file exists at ")?;
        let named = Path::new(rest.split(';').next()?.trim_matches('"'));

        let is_really_missing = self.copy.real_dir.as_ref().is_some_and(|real_dir| {
            let in_copy = named.strip_prefix(&self.copy.top);
            let real = in_copy.map_or_else(|_| real_dir.join(named), |up| Path::new("/").join(up));
            !real.exists()
        });
        (!is_really_missing).then(|| {
            Obstacle::new(
                "it reads a file that its copy does not have",
                "run the binary in the root itself",
            )
        })
    }

    pub fn refusal(&self, stage: Stage, error: &Diagnostic, case: &Case) -> Refusal {
        let state = case.state.map(|file| file.path.clone());
        let mut refusal = Refusal {
            stage,
            summary: summary::without_values(&error.summary),
            detail: Some(causes::whole_text(error)),
            location: Location::from(&self.root.dir),
            lines: None,
            in_module: None,
            provider: None,
            state: None,
            entries: Vec::new(),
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

        let mut needed = self.root.needs.keys();
        needed.find(|provider| {
            let names = [provider.to_string(), provider.short()];
            names.iter().any(|name| words.contains(&name.as_str()))
        })
    }
}

/// For an error that names no file.
fn is_about_a_state(stage: Stage, error: &Diagnostic) -> bool {
    let summary = error.summary.to_lowercase();
    stage == Stage::Plan || summary.contains("state") || summary.contains("legacy provider")
}

/// A module that is meant to be called may leave its providers' settings to the caller.
fn needs_a_caller(root: &Root, error: &Diagnostic) -> Option<Obstacle> {
    let lacks_provider =
        ["Provider configuration not present", "missing provider"].contains(&&*error.summary);

    (lacks_provider && (root.is_library() || root.may_be_only_a_module)).then(|| {
        Obstacle::new(
            "it is a module that needs providers from its caller",
            "verify a root that calls it",
        )
    })
}
