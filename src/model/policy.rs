//! What the user asked to have judged, and against what. It is settled before any work starts.

use std::collections::{BTreeMap, BTreeSet};

use super::evidence::Hashes;
use super::finding::{RuleId, Severity};
use super::scope::Scope;
use super::upgrade::Upgrades;
use super::verification::Depth;
use crate::value::addr::Mapping;
use crate::value::hash::PackageHash;
use crate::value::platform::Platform;
use crate::value::release::{Release, Tool};
use crate::value::shell::Shell;

pub struct Policy {
    pub target: Option<Release>,
    /// Whether that names one release. Otherwise any of its series will do.
    pub is_target_exact: bool,
    /// The platforms that every lock file must cover.
    pub platforms: Vec<Platform>,
    /// From `--map` and the settings file. The first that matches wins.
    pub maps: Vec<Mapping>,
    /// Whether CI runs `init -lockfile=readonly`.
    pub readonly: bool,
    pub prune_empty: bool,
    /// Whether a plan also takes the roots' pins to the target.
    pub move_pins: bool,
    /// Whether it may edit a provider's constraints, for the versions that `upgrades` names.
    pub move_constraints: bool,
    pub upgrades: Upgrades,
    pub locking: Option<Locking>,
    pub schemas: Option<SchemaMode>,
    /// False with `--out`, which leaves the input as it is.
    pub writes_in_place: bool,
    pub online: bool,
    /// Whether `--mirror` was given.
    pub names_a_mirror: bool,
    /// How far the real binary must take a root before a repair of it is written.
    pub verify: Option<Depth>,
    pub remote: RemoteKinds,
    /// Whether `--select` left rules out, so that no root can be called ready.
    pub is_narrowed: bool,
    pub workspace: Option<String>,
    /// The shell that printed commands are quoted for.
    pub shell: Shell,
    /// The rules that run.
    pub rules: BTreeMap<RuleId, RuleSetting>,
    /// The rules that `--ignore` or the settings file turn off, as opposed to those that were not selected.
    pub rules_off: BTreeSet<RuleId>,
    /// What the rules that run need, all together.
    pub needs: BTreeSet<Need>,
    pub scope: Scope,
    /// Whether `--exclude` leaves out more than the settings file does.
    pub has_exclude_flag: bool,
    /// This run's inputs and options, with which a printed command repeats it.
    pub echoed_arguments: Vec<String>,
    /// Those of them that say how a state is reached.
    pub echoed_state_arguments: Vec<String>,
    /// When the run began.
    pub now: jiff::Timestamp,
}

/// The two steps from DynamoDB to lock files.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Locking {
    /// Add use_lockfile, and keep the table
    Both,
    /// Remove the table and its digests
    Lockfile,
}

/// Where the schemas of providers come from.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum SchemaMode {
    /// Ask each provider whose schema is not in the cache, which runs its program
    Run,
    /// Use only the cache, and run nothing
    Cached,
}

#[derive(Clone, Copy, Default)]
pub struct RuleSetting {
    /// Whether `--select` gave its whole id, which some fixes wait for.
    pub chosen: bool,
    /// The severity that the settings file gives all its findings.
    pub severity: Option<Severity>,
}

/// Something that costs time to gather, and so is loaded only if a rule that runs declares it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// What mirrors, registries and the hash cache show about each locked provider.
    PackageHashes,
    /// The entries that `init` would add to a lock file that exists.
    NewLockEntries,
    /// The entries for a root that has no lock file. That can mean downloading every provider of
    /// every root, so it counts only if the rule was selected by its whole id.
    NewLockFiles,
    /// The hashes of all packages in `.terraform`, and not only of the small ones. It counts only
    /// if the rule was selected by its whole id.
    InstalledHashes,
    /// What it takes to leave the template provider: its template files, and a lock entry for the
    /// cloudinit provider. It counts only if the rule was selected by its whole id.
    TemplateMigration,
    /// With `--online`, the published versions of each provider that is constrained and not locked.
    PublishedVersions,
    /// The jobs in CI pipeline files.
    Pipelines,
    /// The new addresses of the objects that would be destroyed, for which a state is read a second time.
    Pairing,
    /// What git's history shows about those. It counts only if the rule was selected by its whole id.
    History,
    /// Under `--changed-since`, the blocks that were renamed.
    Renames,
    /// Where each root keeps its states, and where it kept them before.
    Places,
    /// The states that each `terraform_remote_state` reads.
    Readers,
    /// Nothing more. `--locking` selects the rule which has this.
    Locking,
    /// The entries that `--upgrade` would write. That flag selects the rules which need them.
    Upgrades,
}

impl Need {
    pub fn waits_to_be_chosen(self) -> bool {
        matches!(
            self,
            Self::NewLockFiles | Self::InstalledHashes | Self::TemplateMigration | Self::History
        )
    }
}

impl Policy {
    /// The release against which a root that uses `tool` is judged.
    pub fn release(&self, tool: Tool) -> Release {
        self.target.clone().unwrap_or_else(|| tool.newest())
    }

    /// Whether `--select` gave the rule's whole id.
    pub fn is_chosen(&self, rule: RuleId) -> bool {
        self.rules.get(&rule).is_some_and(|setting| setting.chosen)
    }

    /// A command line that runs `fix` as this run was made, with `more` added.
    pub fn fix_command(&self, more: &[&str]) -> String {
        self.command("fix", more)
    }

    pub fn scan_command(&self, more: &[&str]) -> String {
        self.command("scan", more)
    }

    /// Whether an upgrade is asked about, without the schemas that alone can judge it.
    pub fn lacks_schemas(&self) -> bool {
        !self.upgrades.versions.is_empty() && self.schemas.is_none()
    }

    /// A command line for a subcommand that takes one root or state, such as `history`.
    pub fn state_command(&self, words: &[&str], input: &str, more: &[&str]) -> String {
        let mut line = vec!["terraform-doctor", words[0], input];
        line.extend(&words[1..]);
        line.extend(self.echoed_state_arguments.iter().map(String::as_str));
        line.extend(more);
        self.shell.command(line)
    }

    fn command(&self, subcommand: &str, more: &[&str]) -> String {
        let mut words = vec!["terraform-doctor", subcommand];
        words.extend(self.echoed_arguments.iter().map(String::as_str));
        if !more.is_empty() && !words.windows(more.len()).any(|given| given == more) {
            words.extend(more);
        }
        self.shell.command(words)
    }

    /// Whether a lock entry may not be given just these hashes. With one h1 and no zh it fails on every
    /// other platform, so the user must have asked for that platform or that mirror.
    pub fn refuses_hashes(&self, hashes: &Hashes) -> bool {
        let is_for_one_platform = hashes.len() == 1 && hashes.iter().all(PackageHash::is_h1);
        is_for_one_platform && self.platforms.is_empty() && !self.names_a_mirror
    }

    /// The platforms that a repaired entry should cover: as in `providers lock`, this one if none is named.
    pub fn platforms_to_lock(&self) -> Vec<Platform> {
        if self.platforms.is_empty() {
            vec![Platform::current()]
        } else {
            self.platforms.clone()
        }
    }
}

/// The backends whose states `--remote` reads.
pub enum RemoteKinds {
    None,
    /// Every kind that can be read. One for which there are no credentials is passed over.
    All,
    /// These kinds, for each of which a lack of credentials is a failure.
    Named(Vec<String>),
}

impl RemoteKinds {
    /// `remote` and `cloud` are two ways to write one backend, so either name stands for both.
    pub fn includes(&self, kind: &str) -> bool {
        const HCP: [&str; 2] = ["remote", "cloud"];

        match self {
            Self::None => false,
            Self::All => true,
            Self::Named(names) => names
                .iter()
                .any(|name| name == kind || (HCP.contains(&name.as_str()) && HCP.contains(&kind))),
        }
    }
}
