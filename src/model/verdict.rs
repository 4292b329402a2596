//! The verdict on each root: blocked, not checked, or ready.
//!
//! Its configuration, its state and each of its environments get a verdict of their own too.
//! A root of which something was not seen is never ready, even if the warning about that is turned off.

use std::collections::{BTreeSet, HashMap, HashSet};

use semver::Version;
use serde::Serialize;

use super::coverage::PlatformCoverage;
use super::environment::Environment;
use super::finding::{Finding, RuleId, Severity, UpgradeStop};
use super::lock::Lock;
use super::policy::Policy;
use super::root::Root;
use super::tree::{Gap, GapKind};
use super::upgrade_verdict::{UpgradeVerdict, judge_upgrades};
use super::verification::{Depth, Verification};
use super::whole::Model;
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::release::Release;
use crate::value::words::{and, count, join};

/// What `not_seen` calls a root's states, and the rules that `--select` left out.
const STATE: &str = "state";
const OTHER_RULES: &str = "the rules that were not selected";

/// What only a run of Terragrunt can give: how a gap's reason shows it, and what `not_seen` calls it.
const TERRAGRUNT_NEEDS: [(&str, &str); 4] = [
    ("run_cmd()", "what needs run_cmd()"),
    ("dependency.", "what needs a dependency"),
    ("values.", "what needs a stack file"),
    ("stack file", "what needs a stack file"),
];

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Blocked,
    NotChecked,
    Ready,
}

impl Status {
    fn of(is_blocked: bool, is_all_seen: bool) -> Self {
        match (is_blocked, is_all_seen) {
            (true, _) => Self::Blocked,
            (false, false) => Self::NotChecked,
            (false, true) => Self::Ready,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Blocked => "blocked",
            Self::NotChecked => "not checked",
            Self::Ready => "ready",
        }
    }
}

/// Its fields are those of `roots[]` in the JSON report.
#[derive(Serialize)]
pub struct RootVerdict {
    pub path: FilePath,
    pub status: Status,
    /// All but its states: its modules, its lock file and its plugins.
    pub configuration: PartVerdict,
    pub state: PartVerdict,
    pub environments: Vec<EnvironmentVerdict>,
    pub target: String,
    pub blocked_by: BTreeSet<RuleId>,
    pub not_seen: Vec<String>,
    /// How many objects the next plan is known to destroy. None if there are none in what was read, and some
    /// state was not. Replacements are never counted, since only a provider can tell them.
    pub destroys: Option<usize>,
    /// Whether a `required_version` keeps the target from running it.
    pub excludes_target: bool,
    /// The releases that cannot be skipped on the way to the target, in order.
    pub stops: BTreeSet<UpgradeStop>,
    /// How far the real binary took it without an error.
    pub verified: Option<Depth>,
    /// What kept the binary from going as far as was asked, if that was no fault of the root.
    pub not_verified: Option<String>,
    /// With `--schemas`, one for each of its providers.
    pub schemas: Vec<SchemaVerdict>,
    /// One for each of its providers for which `--upgrade` names a version.
    pub upgrades: Vec<UpgradeVerdict>,
    /// The release of that binary, if it was run.
    #[serde(skip)]
    pub binary: Option<Release>,
}

/// The verdict on a root's configuration or on its state. In JSON it is only the status.
#[derive(Serialize)]
#[serde(transparent)]
pub struct PartVerdict {
    pub status: Status,
    #[serde(skip)]
    blocked_by: BTreeSet<RuleId>,
    #[serde(skip)]
    not_seen: Vec<String>,
}

#[derive(Serialize)]
pub struct SchemaVerdict {
    pub provider: String,
    /// The version that the root was judged at, or would have been.
    pub version: Option<Version>,
    /// Why its schema could not be had.
    pub not_checked: Option<String>,
    #[serde(skip)]
    pub name: String,
}

#[derive(Serialize)]
pub struct EnvironmentVerdict {
    pub name: String,
    pub status: Status,
}

impl PartVerdict {
    fn new<'a>(errors: impl IntoIterator<Item = &'a &'a Finding>, not_seen: Vec<String>) -> Self {
        let blocked_by: BTreeSet<RuleId> = errors.into_iter().map(|error| error.rule).collect();
        Self {
            status: Status::of(!blocked_by.is_empty(), not_seen.is_empty()),
            blocked_by,
            not_seen,
        }
    }

    /// The status in a word or two.
    pub fn name(&self) -> &'static str {
        if self.is_unread_state() {
            "not read"
        } else {
            self.status.name()
        }
    }

    /// The status with its cause, as in "blocked by removed-syntax".
    pub fn describe(&self) -> String {
        match self.status {
            Status::Blocked => format!("blocked by {}", and(&self.blocked_by)),
            Status::NotChecked if !self.is_unread_state() => {
                format!("not checked for {}", and(&self.not_seen))
            }
            Status::NotChecked | Status::Ready => self.name().to_owned(),
        }
    }

    /// What blocks it, or else what was not seen.
    pub fn reason(&self) -> String {
        match self.status {
            Status::Blocked => join(&self.blocked_by, ", "),
            Status::NotChecked | Status::Ready => self.not_seen.join(", "),
        }
    }

    pub fn not_seen(&self) -> &[String] {
        &self.not_seen
    }

    pub fn is_unread_state(&self) -> bool {
        self.status == Status::NotChecked && self.not_seen.iter().any(|part| part == STATE)
    }
}

impl RootVerdict {
    /// Whether `--select` left rules out, so that neither its configuration nor its state can be ready.
    pub fn is_narrowed(&self) -> bool {
        self.not_seen.iter().any(|part| part == OTHER_RULES)
    }

    /// Whether something of the root itself was not seen, whichever rules ran.
    pub fn has_unseen_parts(&self) -> bool {
        !self.not_seen.is_empty() && self.not_seen != [OTHER_RULES]
    }

    /// What blocks it, or else what was not seen, or else what its being ready depends on.
    pub fn reason(&self) -> String {
        match self.status {
            Status::Blocked => join(&self.blocked_by, ", "),
            Status::NotChecked => self.not_seen.join(", "),
            Status::Ready if self.excludes_target => {
                format!("once its required_version allows {}", self.target)
            }
            Status::Ready => String::new(),
        }
    }

    /// As in "would destroy 3 objects". None if no such object is known.
    pub fn losses(&self) -> Option<String> {
        let objects = self.destroys.filter(|&objects| objects > 0)?;
        Some(format!("would destroy {}", count(objects, "object")))
    }

    /// As in "verified with Terraform 1.15.5". None if the binary was not run, or refused the root.
    fn verification(&self) -> Option<String> {
        let binary = self.binary.as_ref()?;
        match (self.verified, &self.not_verified) {
            (Some(_), None) => Some(format!("verified with {binary}")),
            (Some(_), Some(_)) => Some(format!("validated with {binary}, not planned")),
            (None, Some(_)) => Some("not verified".to_owned()),
            (None, None) => None,
        }
    }

    /// The status, and for a root that is not blocked also what the real binary confirmed.
    pub fn standing(&self) -> String {
        match self.verification() {
            Some(words) if self.status != Status::Blocked => {
                format!("{}, {words}", self.status.name())
            }
            _ => self.status.name().to_owned(),
        }
    }

    /// `0.12.31 (...), then 0.13.7 (...), then Terraform 1.15.9`, unless it can go straight there.
    pub fn route(&self) -> Option<String> {
        if self.stops.is_empty() {
            return None;
        }
        let stops = self
            .stops
            .iter()
            .map(|stop| format!("{} ({})", stop.version, stop.action));
        Some(join(stops.chain([self.target.clone()]), ", then "))
    }
}

/// The verdict on each root that is among the inputs.
pub fn judge_roots(model: &Model, policy: &Policy, findings: &[Finding]) -> Vec<RootVerdict> {
    let findings_by_root = by_root(findings);
    let with_unknown_platforms: HashSet<usize> = model
        .locks
        .iter()
        .filter(|lock| has_unknown_platforms(lock, policy))
        .filter_map(|lock| lock.root)
        .collect();

    let mut verdicts = Vec::new();
    for (index, root) in model
        .roots
        .iter()
        .enumerate()
        .filter(|(_, root)| root.in_scope)
    {
        let (mut configuration, mut state) = (Vec::new(), Vec::new());
        if !was_planned(model, root) {
            configuration = configuration_not_seen(root);
            state.extend(model.unread_state_in_use(root).map(|_| STATE.to_owned()));
        }
        if !was_validated(model, root) {
            let unknown = root.unknown_addresses.iter().map(Provider::short);
            configuration.extend(unknown.map(|address| format!("whether {address} exists")));
        }
        for (provider, versions) in root
            .versions
            .iter()
            .filter(|(_, versions)| versions.lack().is_some())
        {
            if versions.wanted().is_some() || !was_planned(model, root) {
                configuration.push(format!("the schema of {}", provider.short()));
            }
        }
        if root.unfinished_repair.is_some() {
            configuration.push("an unfinished repair".into());
        }
        if with_unknown_platforms.contains(&index) {
            configuration.push("platforms".into());
        }
        if policy.is_narrowed {
            configuration.push(OTHER_RULES.into());
            state.push(OTHER_RULES.into());
        }

        let own_findings = findings_by_root.get(&root.dir).map(Vec::as_slice);
        let not_seen = NotSeen {
            configuration,
            state,
        };
        verdicts.push(judge(
            model,
            policy,
            root,
            own_findings.unwrap_or_default(),
            not_seen,
        ));
    }
    verdicts
}

fn verification_of<'a>(model: &'a Model, root: &Root) -> Option<&'a Verification> {
    model.verifications.get(&root.dir).map(AsRef::as_ref)
}

fn was_validated(model: &Model, root: &Root) -> bool {
    verification_of(model, root).is_some_and(|found| found.passed.is_some())
}

/// A real plan has seen whatever we could not read, such as a remote module or an encrypted state.
fn was_planned(model: &Model, root: &Root) -> bool {
    verification_of(model, root).is_some_and(|found| found.passed == Some(Depth::Plan))
}

/// The findings that bear on a verdict, under each root that they affect.
pub fn by_root(findings: &[Finding]) -> HashMap<&FilePath, Vec<&Finding>> {
    group_by_root(findings.iter().filter(|finding| {
        finding.severity == Severity::Error
            || !finding.stops.is_empty()
            || finding.upgrade.is_some()
    }))
}

/// Each finding under each root that it affects.
pub fn group_by_root<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> HashMap<&'a FilePath, Vec<&'a Finding>> {
    let mut by_root: HashMap<&FilePath, Vec<&Finding>> = HashMap::new();
    for finding in findings {
        for root in &finding.roots {
            by_root.entry(root).or_default().push(finding);
        }
    }
    by_root
}

struct NotSeen {
    configuration: Vec<String>,
    state: Vec<String>,
}

fn judge(
    model: &Model,
    policy: &Policy,
    root: &Root,
    findings: &[&Finding],
    not_seen: NotSeen,
) -> RootVerdict {
    let mut errors = findings.to_vec();
    errors.retain(|finding| finding.severity == Severity::Error);
    let stops = findings
        .iter()
        .flat_map(|finding| &finding.stops)
        .filter(|stop| stop.version < root.release.version)
        .cloned()
        .collect();

    let mut all_not_seen =
        Vec::from_iter(not_seen.state.iter().find(|part| *part == STATE).cloned());
    all_not_seen.extend_from_slice(&not_seen.configuration);
    let environments = judge_environments(model, root, &errors, &not_seen);

    let (in_state, in_configuration): (Vec<&Finding>, Vec<&Finding>) =
        errors.iter().partition(|error| error.is_about_state());
    let configuration = PartVerdict::new(&in_configuration, not_seen.configuration);
    let state = PartVerdict::new(&in_state, not_seen.state);

    let verification = verification_of(model, root);
    let obstacle = verification.and_then(|found| found.obstacle.as_ref());

    RootVerdict {
        path: root.dir.clone(),
        status: configuration.status.min(state.status),
        configuration,
        state,
        environments,
        target: root.release.to_string(),
        blocked_by: errors.iter().map(|error| error.rule).collect(),
        not_seen: all_not_seen,
        destroys: Some(model.destroys(root))
            .filter(|&found| found > 0 || model.unread_state_in_use(root).is_none()),
        excludes_target: root.excludes_release(),
        stops,
        verified: verification.and_then(|found| found.passed),
        not_verified: obstacle.map(|obstacle| obstacle.cause.clone()),
        schemas: schemas_of(root)
            .filter(|_| policy.schemas.is_some())
            .collect(),
        upgrades: judge_upgrades(root, policy, findings),
        binary: verification.map(|found| found.binary.clone()),
    }
}

fn schemas_of(root: &Root) -> impl Iterator<Item = SchemaVerdict> {
    root.versions
        .iter()
        .map(|(provider, versions)| SchemaVerdict {
            provider: provider.to_string(),
            version: versions
                .wanted()
                .unwrap_or(&versions.present)
                .version
                .clone(),
            not_checked: versions.lack().map(str::to_owned),
            name: provider.name().to_owned(),
        })
}

/// An environment is judged on the root's configuration, its own file and its own states.
fn judge_environments(
    model: &Model,
    root: &Root,
    errors: &[&Finding],
    not_seen: &NotSeen,
) -> Vec<EnvironmentVerdict> {
    let opaque = model.states_of(root).filter(|file| file.is_opaque());
    let opaque: HashSet<&FilePath> = opaque.map(|file| &file.path).collect();
    let own_files: HashSet<&FilePath> = root
        .environments
        .iter()
        .map(|environment| &environment.file)
        .collect();

    let (in_states, elsewhere): (Vec<&Finding>, Vec<&Finding>) =
        errors.iter().partition(|error| error.is_about_state());
    let blocked_states: HashSet<&FilePath> =
        in_states.iter().flat_map(|error| &error.states).collect();
    let blocked_files: HashSet<&FilePath> =
        elsewhere.iter().map(|error| &error.location.path).collect();
    let are_all_blocked = !blocked_files.is_subset(&own_files);

    let judge = |environment: &Environment| {
        let has_any = |states: &HashSet<&FilePath>| {
            environment
                .states
                .iter()
                .any(|state| states.contains(state))
        };
        let is_read =
            was_planned(model, root) || (environment.state_not_read.is_none() && !has_any(&opaque));
        let is_blocked = are_all_blocked
            || blocked_files.contains(&environment.file)
            || has_any(&blocked_states);

        EnvironmentVerdict {
            name: environment.name.clone(),
            status: Status::of(is_blocked, is_read && not_seen.configuration.is_empty()),
        }
    };
    root.environments.iter().map(judge).collect()
}

fn configuration_not_seen(root: &Root) -> Vec<String> {
    let mut parts = Vec::new();
    let (of_terragrunt, of_modules): (Vec<&Gap>, Vec<&Gap>) = root
        .tree
        .gaps
        .iter()
        .partition(|gap| matches!(gap.kind, GapKind::Generated | GapKind::Refused));

    if !of_terragrunt.is_empty() {
        parts.push("what Terragrunt adds".to_owned());
    }
    for (sign, part) in TERRAGRUNT_NEEDS {
        if of_terragrunt.iter().any(|gap| gap.reason.contains(sign))
            && !parts.contains(&part.into())
        {
            parts.push(part.to_owned());
        }
    }
    if !of_modules.is_empty() {
        parts.push(count(of_modules.len(), "module"));
    }

    let unreadable = root.tree.unreadable_files().count();
    if unreadable > 0 {
        parts.push(count(unreadable, "file"));
    }
    parts
}

/// Whether it is left open if the lock file works on some platform that the user named.
fn has_unknown_platforms(lock: &Lock, policy: &Policy) -> bool {
    let has_unchecked_entry =
        !policy.platforms.is_empty() && lock.coverage.len() < lock.file.entries.len();
    let mut platforms = lock
        .coverage
        .values()
        .flat_map(|entry| entry.by_platform.values());
    has_unchecked_entry
        || platforms.any(|coverage| matches!(coverage, PlatformCoverage::Unknown(_)))
}
