//! The repair that a finding offers.
//!
//! A fix only describes changes; `repair` works out the bytes and writes them. Its steps belong
//! together: they are checked against the inputs, merged and planned as one.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::since::Since;
use crate::config::declare::Declaration;
use crate::config::module::Module;
use crate::lockfile::change::LockChange;
use crate::state::ProviderText;
use crate::value::addr::Provider;
use crate::value::edit::Edit;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::Source;

#[derive(Clone)]
pub struct Fix {
    /// Those that add something come before those that remove something.
    pub steps: Vec<Step>,
    /// The oldest releases that accept the result. A root that is pinned below them holds the fix.
    pub since: Since,
    /// Set if only newer versions of a provider accept the result, or plan no change for it.
    pub provider_since: Option<ProviderSince>,
    /// Set if it makes a call work whose failure does not stop Terraform.
    pub revives: Option<Revival>,
    /// Whether it changes what the code does. It then suits only the roots that have the finding.
    pub changes_meaning: bool,
    /// Set if it takes whole roots off a provider.
    pub migration: Option<Migration>,
    /// What to know before it is written.
    pub notices: Vec<String>,
}

#[derive(Clone)]
pub struct ProviderSince {
    pub provider: Provider,
    pub version: Version,
}

/// A fix that changes the code, the states and the lock files of some roots together.
///
/// It must have every root that uses one of its files. It also rewrites the user's own strings, so
/// its diff shows none of them.
#[derive(Clone, Default)]
pub struct Migration {
    /// What to know before it is written.
    pub notices: BTreeSet<&'static str>,
}

/// Where a call stands that may have been failing unnoticed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Revival {
    /// In `try` or `can`, where a failure gives another value.
    Caught,
    /// In a branch of a conditional, whose type counts even when it is not taken.
    InBranch,
}

/// A change to one file.
#[derive(Clone)]
pub enum Step {
    /// Edits a text file. With no edits, the file is only encoded again.
    Edit {
        source: Arc<Source>,
        edits: Vec<Edit>,
    },
    /// Stores a text file as UTF-8 with no byte order mark.
    Reencode(Arc<Source>),
    /// Adds to the `required_providers` entry of the local name `name`. It is not a plain edit
    /// because several declarations in one module must end up in one block.
    Declare {
        module: Arc<Module>,
        name: String,
        declaration: Declaration,
    },
    /// Adds top-level blocks at the end of a file in `dir`, which may be new. It is not a plain edit because
    /// a block that several fixes add must be written once.
    Append {
        dir: FilePath,
        source: Arc<Source>,
        /// The lines of each.
        blocks: Vec<Vec<String>>,
    },
    /// Changes a lock file, which gets the header of `tool` if it is new.
    Lock {
        source: Arc<Source>,
        tool: Tool,
        changes: Vec<LockChange>,
    },
    State {
        path: FilePath,
        edit: StateEdit,
    },
    MakeExecutable {
        path: FilePath,
        bits: ExecuteBits,
    },
}

/// The record of an unfinished repair stores these, so their names must not change.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StateEdit {
    /// Gives entries another provider, as `state replace-provider` does.
    ReplaceProvider {
        replacements: Vec<ProviderReplacement>,
        /// Where the new address came from, in words that follow "from".
        basis: String,
    },
    /// Turns format 3 into format 4. The same fix must give every entry a source address.
    Convert {
        /// The entries whose block has `count`, and whose one instance has no index yet.
        counted: Vec<usize>,
        /// The outputs that the configuration gives a tuple or an object.
        structural_outputs: Vec<String>,
    },
    /// Gives these entries nested attributes in place of flat ones.
    Unflatten(Vec<usize>),
    /// Drops these entries, which must be data sources. The indexes are sorted.
    DropData(Vec<usize>),
    /// Cures the flaws that have a cure.
    Mend,
    /// Drops the entries that have no instances.
    Prune,
    /// Stores the state as UTF-8 with no byte order mark.
    Reencode,
    /// Makes the digest that the backend keeps that of the state, or deletes it if there is no state.
    Digest,
    /// Deletes that digest, which a backend that no longer keeps one would leave stale.
    DropDigest,
}

/// A new provider string for one state entry.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "(usize, String, String)", into = "(usize, String, String)")]
pub struct ProviderReplacement {
    /// The entry's index in the file.
    pub entry: usize,
    pub from: Arc<ProviderText>,
    pub to: Arc<ProviderText>,
}

impl From<(usize, String, String)> for ProviderReplacement {
    fn from((entry, from, to): (usize, String, String)) -> Self {
        let [from, to] = [from, to].map(ProviderText::new);
        Self { entry, from, to }
    }
}

impl From<ProviderReplacement> for (usize, String, String) {
    fn from(ProviderReplacement { entry, from, to }: ProviderReplacement) -> Self {
        (entry, from.text.clone(), to.text.clone())
    }
}

/// The places in which a file's execute bit is to be set.
#[derive(Clone, Copy)]
pub struct ExecuteBits {
    pub on_disk: bool,
    pub in_git_index: bool,
}

impl Fix {
    /// A fix of one step.
    pub fn of(step: Step, since: Since) -> Self {
        Self::of_steps(vec![step], since)
    }

    pub fn of_steps(steps: Vec<Step>, since: Since) -> Self {
        Self {
            steps,
            since,
            provider_since: None,
            revives: None,
            changes_meaning: false,
            migration: None,
            notices: Vec::new(),
        }
    }

    /// Whether it converts a state of format 3.
    pub fn converts_state(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::State {
                    edit: StateEdit::Convert { .. },
                    ..
                }
            )
        })
    }

    pub fn changing_meaning(self) -> Self {
        Self {
            changes_meaning: true,
            ..self
        }
    }

    /// A fix that makes `edits` in one file, unless there are none.
    pub fn edits(source: &Arc<Source>, edits: Vec<Edit>, since: Since) -> Option<Self> {
        if edits.is_empty() {
            return None;
        }
        let source = Arc::clone(source);
        Some(Self::of(Step::Edit { source, edits }, since))
    }

    /// Adds what the same fix does for another root, such as the step for that root's lock file.
    /// A step that both have, such as the edit of a shared module, is kept once.
    pub fn joined_with(mut self, other: Self) -> Self {
        let own_paths: HashSet<&FilePath> = self.steps.iter().map(Step::path).collect();
        let mut added = other.steps;
        added.retain(|step| !own_paths.contains(step.path()));

        self.steps.extend(added);
        self.notices.extend(other.notices);
        self
    }

    /// A fix that changes one state.
    pub fn state(path: &FilePath, edit: StateEdit) -> Self {
        let since = match edit {
            StateEdit::ReplaceProvider { .. } | StateEdit::Convert { .. } => {
                Since::SOURCE_ADDRESSES
            }
            StateEdit::Unflatten(_) | StateEdit::DropData(_) => Since::HCL_2,
            StateEdit::Mend
            | StateEdit::Prune
            | StateEdit::Reencode
            | StateEdit::Digest
            | StateEdit::DropDigest => Since::ALWAYS,
        };
        let path = path.clone();
        Self::of(Step::State { path, edit }, since)
    }
}

impl Step {
    /// Whether it edits a text file other than by a change of lock entries.
    pub fn edits_text(&self) -> bool {
        matches!(
            self,
            Self::Edit { .. } | Self::Reencode(_) | Self::Declare { .. } | Self::Append { .. }
        )
    }

    /// Whether it changes a configuration or lock file.
    pub fn changes_text(&self) -> bool {
        self.edits_text() || matches!(self, Self::Lock { .. })
    }

    pub fn lock_changes(&self) -> &[LockChange] {
        match self {
            Self::Lock { changes, .. } => changes,
            _ => &[],
        }
    }

    /// The file that it changes. For a step that may create one, this is the folder.
    pub fn path(&self) -> &FilePath {
        match self {
            Self::Edit { source, .. } | Self::Reencode(source) | Self::Lock { source, .. } => {
                &source.path
            }
            Self::Declare { module, .. } => &module.dir,
            Self::Append { dir, .. } => dir,
            Self::State { path, .. } | Self::MakeExecutable { path, .. } => path,
        }
    }
}
