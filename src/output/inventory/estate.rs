//! All that the inventory has to say, in no particular format.

use std::collections::BTreeSet;

use crate::known::backends::READ_IN_PLACE;
use crate::model::dependencies::{Dependency, Kind};
use crate::model::finding::Finding;
use crate::model::pins::Obstacle;
use crate::model::policy::{Policy, RemoteKinds};
use crate::model::progress::Progress;
use crate::model::root::Root;
use crate::model::tree::GapKind;
use crate::model::verdict::{RootVerdict, group_by_root, judge_roots};
use crate::model::{Failure, Model};
use crate::repair::move_pins;
use crate::value::path::FilePath;
use crate::value::release::{Release, Tool};
use crate::value::words::{count, join};

pub struct Inventory<'a> {
    pub roots: Vec<ListedRoot<'a>>,
    /// What the roots are to move to, as in "Terraform 1.15" and "aws 6".
    pub moves: Vec<String>,
    /// How many roots have a state that was not read.
    pub unread_states: usize,
    pub were_states_asked_for: bool,
    would_remote_help: bool,
    lacks_schemas: bool,
    /// How many roots call a module that `--online` would fetch.
    unfetched: usize,
    pub failures: &'a [Failure],
    pub notices: &'a [String],
}

pub struct ListedRoot<'a> {
    pub path: &'a FilePath,
    pub dependencies: BTreeSet<Dependency>,
    /// Only for the moves that concern it.
    pub steps: Vec<Step>,
    /// These two are there only if the rules were run.
    pub verdict: Option<RootVerdict>,
    pub findings: Vec<&'a Finding>,
}

/// Where one root stands in one move.
pub struct Step {
    pub wanted: String,
    /// The provider's name in the inventory. None for the tool.
    pub provider: Option<String>,
    pub progress: Progress,
    /// Why it has come no further, where its verdict does not say so.
    pub reason: Option<String>,
}

impl<'a> Inventory<'a> {
    /// `findings` is None if the rules were not run.
    pub fn new(model: &'a Model, policy: &Policy, findings: Option<&'a [Finding]>) -> Self {
        let in_scope: Vec<&Root> = model.roots.iter().filter(|root| root.in_scope).collect();
        let (dependencies, verdicts) = rayon::join(
            || model.dependencies(&in_scope),
            || findings.map(|findings| judge_roots(model, policy, findings)),
        );
        let listed = |(root, dependencies): (&&'a Root, _)| ListedRoot {
            path: &root.dir,
            dependencies,
            steps: Vec::new(),
            verdict: None,
            findings: Vec::new(),
        };
        let mut roots: Vec<ListedRoot> = in_scope.iter().zip(dependencies).map(listed).collect();

        if let Some((findings, verdicts)) = findings.zip(verdicts) {
            let mut by_root = group_by_root(findings);
            for ((listed, root), verdict) in roots.iter_mut().zip(&in_scope).zip(verdicts) {
                listed.findings = by_root.remove(&root.dir).unwrap_or_default();
                listed.steps = steps_of(model, policy, root, &verdict, &listed.findings);
                listed.verdict = Some(verdict);
            }
        }

        let were_states_asked_for = !matches!(policy.remote, RemoteKinds::None);
        let mut backends = in_scope.iter().flat_map(|root| root.backends());
        let upgrades = policy.upgrades.versions.iter().map(|wanted| wanted.label());
        Self {
            roots,
            moves: target_of(policy).into_iter().chain(upgrades).collect(),
            unread_states: in_scope
                .iter()
                .filter(|root| model.unread_state_in_use(root).is_some())
                .count(),
            were_states_asked_for,
            would_remote_help: !were_states_asked_for
                && backends.any(|backend| READ_IN_PLACE.contains(&backend.kind.as_str())),
            lacks_schemas: policy.lacks_schemas(),
            unfetched: in_scope
                .iter()
                .filter(|root| root.tree.has_gap(GapKind::NotFetched))
                .count(),
            failures: &model.failures,
            notices: &model.notices,
        }
    }

    /// What the figures leave out, each as a sentence.
    pub fn caveats(&self) -> Vec<String> {
        let roots = count(self.unread_states, "root");
        let step = match (self.would_remote_help, self.moves.is_empty()) {
            (false, _) => "; `scan` says why",
            (true, true) => "; --remote reads it",
            (true, false) => ", so only the configuration is judged; --remote reads it",
        };

        let of_states =
            (self.unread_states > 0).then(|| format!("The state of {roots} was not read{step}."));
        let of_schemas = self
            .lacks_schemas
            .then(|| "An upgrade is checked only with --schemas.".to_owned());
        let of_modules = (self.unfetched > 0).then(|| {
            format!(
                "The remote modules of {} were not read; --online fetches them.",
                count(self.unfetched, "root")
            )
        });
        [of_schemas, of_modules, of_states]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl ListedRoot<'_> {
    pub fn progress_to(&self, wanted: &str) -> Option<Progress> {
        let steps = self.steps.iter().filter(|step| step.wanted == wanted);
        steps.map(|step| step.progress).max()
    }

    /// None unless it is the tool or a provider that is to move.
    pub fn progress_of(&self, dependency: &Dependency) -> Option<Progress> {
        let provider = match dependency.kind {
            Kind::Tool => None,
            Kind::Provider => Some(&dependency.name),
            Kind::Module | Kind::Backend | Kind::State => return None,
        };
        Some(
            self.steps
                .iter()
                .find(|step| step.provider.as_ref() == provider)?
                .progress,
        )
    }
}

/// Any release of its series counts as having moved.
fn target_of(policy: &Policy) -> Option<String> {
    let Release { tool, version } = policy.target.as_ref()?;
    Some(format!("{tool} {}.{}", version.major, version.minor))
}

fn steps_of(
    model: &Model,
    policy: &Policy,
    root: &Root,
    verdict: &RootVerdict,
    findings: &[&Finding],
) -> Vec<Step> {
    // What only a provider's new version refuses does not stand in the way of the tool.
    let mut today = findings.to_vec();
    today.retain(|finding| finding.upgrade.is_none());
    let of_tool = target_of(policy).into_iter().map(|wanted| {
        let obstacle = move_pins::obstacle(model, root);
        let progress = Progress::of_root(model, policy, root, verdict, &today, obstacle.as_ref());
        let reason = match (progress, obstacle) {
            (Progress::Blocked, Some(Obstacle::ByHand(reason)))
            | (Progress::NotChecked, Some(Obstacle::UnreadState(reason))) => Some(reason),
            _ => None,
        };
        Step {
            wanted,
            provider: None,
            progress,
            reason,
        }
    });

    let upgraded = root
        .versions
        .iter()
        .filter(|(_, versions)| versions.upgrade.is_some());
    let of_providers = upgraded
        .zip(&verdict.upgrades)
        .map(|((provider, _), upgrade)| Step {
            wanted: upgrade.wanted.clone(),
            provider: Some(provider.on_registry_of(Tool::Terraform).short()),
            progress: Progress::of_upgrade(upgrade.takes),
            reason: (!upgrade.causes.is_empty())
                .then(|| format!("{}: {}", upgrade.wanted, join(&upgrade.causes, ", "))),
        });
    of_tool.chain(of_providers).collect()
}
