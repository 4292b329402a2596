//! What a rule reports.
//!
//! A rule builds a [`Finding`] with the chained methods here and never prints. A finding holds no
//! secret: its place says how much of the line a report may show.

use std::fmt::{self, Display};
use std::mem;

use semver::Version;
use serde::{Deserialize, Serialize};

use super::fix::Fix;
use super::hold::Hold;
use super::remote_finding::InRemoteModule;
use crate::state::Resource;
use crate::state::flaw::Flaw;
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::platform::Platform;

pub use super::location::{Excerpt, Location};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct RuleId(pub &'static str);

impl Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

impl Severity {
    /// An error if Terraform is certain to fail, and otherwise a warning.
    pub fn error_if(certain: bool) -> Self {
        if certain { Self::Error } else { Self::Warning }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// What other parts of the program need to know about all the findings of a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// They count against a root's state, even if they are about no one state.
    State,
    /// They are about a lock file.
    Lock,
    /// They come only with `--schemas`, or with a version in `--upgrade`.
    Schema,
    /// They report something as unread or unknown.
    BlindSpot,
    /// Its notes are good practice that most roots of an estate lack alike, so a report only counts them.
    Advice,
}

/// A state entry that a finding or a change concerns, or one instance that would be destroyed.
#[derive(Clone, Serialize)]
pub struct AffectedResource {
    pub address: String,
    pub instances: usize,
    #[serde(flatten)]
    pub loss: Option<Box<LossDetails>>,
}

#[derive(Clone, Serialize)]
pub struct LossDetails {
    pub cause: &'static str,
    /// The address at which a `moved` block would keep it.
    pub new_address: Option<String>,
    /// Some new addresses that may be meant for it, if none is known to be.
    pub candidates: Vec<String>,
}

impl AffectedResource {
    /// Each entry or output once, with the number of its flaws.
    pub fn of_flaws(flaws: &[&Flaw]) -> Vec<Self> {
        let names: Vec<String> = flaws
            .iter()
            .filter_map(|flaw| flaw.subject.name())
            .collect();
        let groups = names.chunk_by(|a, b| a == b);
        groups
            .map(|group| Self::named(group[0].clone(), group.len()))
            .collect()
    }

    pub fn named(address: String, instances: usize) -> Self {
        Self {
            address,
            instances,
            loss: None,
        }
    }
    pub fn of(resource: &Resource) -> Self {
        Self::named(resource.address.to_string(), resource.instances.len())
    }
}

/// A release that a root must pass through on its way to the target.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct UpgradeStop {
    pub version: Version,
    /// What to do with that release.
    pub action: &'static str,
}

/// Another place that has a part in a finding.
#[derive(Clone)]
pub struct Related {
    pub location: Location,
    pub message: String,
}

impl Display for Related {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.location, self.message)
    }
}

/// What a finding knows if it stands for a cause that many roots share.
#[derive(Clone)]
pub struct Summary {
    /// Makes the message from the number of roots.
    pub headline: fn(usize) -> String,
    /// One for each related place.
    pub places: Vec<SummarisedPlace>,
}

#[derive(Clone)]
pub struct SummarisedPlace {
    pub root: FilePath,
    /// What it shares with many others, such as a module's source.
    pub cause: Option<String>,
    /// Whether a change to the code can mend it. Such places come first.
    pub is_mistake: bool,
}

/// What a finding knows if it comes only with the provider version that `--upgrade` names.
#[derive(Clone)]
pub struct UpgradeCause {
    pub provider: Provider,
    /// A few words that are the same in every root, such as `aws_eip.vpc`.
    pub cause: String,
}

#[derive(Clone)]
pub struct Finding {
    pub rule: RuleId,
    pub tags: &'static [Tag],
    pub severity: Severity,
    pub location: Location,
    /// The headline, in lower case and with the concrete value.
    pub message: String,
    /// A few words that stand under the underlined code.
    pub label: String,
    /// What Terraform will do or print.
    pub notes: Vec<String>,
    /// The next step.
    pub help: String,
    /// Commands that take that step, ready to paste.
    pub commands: Vec<String>,
    pub related: Vec<Related>,
    /// What it is about, where neither a provider nor the code at its place tells that.
    pub topic: Option<String>,
    /// The provider that it is about, and the address that this should have.
    pub provider: Option<String>,
    pub replacement: Option<String>,
    pub platform: Option<Platform>,
    pub resources: Vec<AffectedResource>,
    /// The roots that it affects.
    pub roots: Vec<FilePath>,
    /// The states that it was found in.
    pub states: Vec<FilePath>,
    pub remote: Option<Box<InRemoteModule>>,
    pub summary: Option<Box<Summary>>,
    pub upgrade: Option<Box<UpgradeCause>>,
    /// Whether all those with its message become one, which lists their places.
    pub is_for_all_places: bool,
    pub stops: Vec<UpgradeStop>,
    pub fix: Option<Fix>,
    /// Why the repair is not made. A finding may have one without a `fix`, if none could be put together.
    pub hold: Option<Hold>,
}

impl Finding {
    /// The rule's id, the roots and the states are filled in by whoever runs the rule.
    pub fn new(
        severity: Severity,
        location: impl Into<Location>,
        message: impl Into<String>,
    ) -> Self {
        Self {
            rule: RuleId(""),
            tags: &[],
            topic: None,
            severity,
            location: location.into(),
            message: message.into(),
            label: String::new(),
            notes: Vec::new(),
            help: String::new(),
            commands: Vec::new(),
            related: Vec::new(),
            provider: None,
            replacement: None,
            platform: None,
            resources: Vec::new(),
            roots: Vec::new(),
            states: Vec::new(),
            remote: None,
            summary: None,
            upgrade: None,
            is_for_all_places: false,
            stops: Vec::new(),
            fix: None,
            hold: None,
        }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: help.into(),
            ..self
        }
    }

    pub fn command(mut self, command: String) -> Self {
        self.commands.push(command);
        self
    }

    pub fn related(mut self, location: impl Into<Location>, message: impl Into<String>) -> Self {
        self.related.push(Related {
            location: location.into(),
            message: message.into(),
        });
        self
    }

    /// Baselines store a hash of `topic`, so a rule must never word it anew.
    pub fn about(self, topic: impl Display) -> Self {
        Self {
            topic: Some(topic.to_string()),
            ..self
        }
    }

    pub fn provider(self, provider: impl Display) -> Self {
        Self {
            provider: Some(provider.to_string()),
            ..self
        }
    }

    pub fn with_upgrade(self, provider: &Provider, cause: impl Into<String>) -> Self {
        let upgrade = UpgradeCause {
            provider: provider.clone(),
            cause: cause.into(),
        };
        Self {
            upgrade: Some(Box::new(upgrade)),
            ..self
        }
    }

    pub fn for_all_places(self) -> Self {
        Self {
            is_for_all_places: true,
            ..self
        }
    }

    pub fn replacement(self, provider: impl Display) -> Self {
        Self {
            replacement: Some(provider.to_string()),
            ..self
        }
    }

    pub fn platform(self, platform: Option<&Platform>) -> Self {
        Self {
            platform: platform.cloned(),
            ..self
        }
    }

    pub fn resources<'a>(mut self, resources: impl IntoIterator<Item = &'a Resource>) -> Self {
        self.resources = resources.into_iter().map(AffectedResource::of).collect();
        // With provider `for_each`, one entry comes once for each of its instances.
        self.resources.dedup_by(|a, b| a.address == b.address);
        self
    }

    pub fn stop(mut self, version: Version, action: &'static str) -> Self {
        self.stops.push(UpgradeStop { version, action });
        self
    }

    pub fn fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self {
            fix: fix.into(),
            ..self
        }
    }

    pub fn hold(self, hold: Hold) -> Self {
        Self {
            hold: Some(hold),
            ..self
        }
    }

    /// A summary without the roots that `is_dropped` picks, or None if no root is left.
    pub fn without_roots(mut self, is_dropped: impl Fn(&FilePath) -> bool) -> Option<Self> {
        let summary = self.summary.as_mut()?;
        let places = mem::take(&mut self.related).into_iter();
        (self.related, summary.places) = places
            .zip(mem::take(&mut summary.places))
            .filter(|(_, place)| !is_dropped(&place.root))
            .unzip();

        self.roots.retain(|root| !is_dropped(root));
        self.message = (summary.headline)(self.roots.len());
        self.location = self.related.first()?.location.clone();
        Some(self)
    }

    /// The places of a summary that a change to the code can mend, each with its root.
    pub fn mistakes(&self) -> impl Iterator<Item = (&FilePath, &Related)> {
        let places = self.summary.iter().flat_map(|summary| &summary.places);
        let mistakes = places.take_while(|place| place.is_mistake);
        mistakes.map(|place| &place.root).zip(&self.related)
    }

    /// Whether it sums up what this run did not read.
    pub fn is_blind_spot(&self) -> bool {
        self.summary.is_some()
            && self.tags.contains(&Tag::BlindSpot)
            && self.severity != Severity::Error
    }

    pub fn is_advice(&self) -> bool {
        self.tags.contains(&Tag::Advice) && self.severity == Severity::Note
    }

    /// `state-not-read` is about no one state, and the settings file can make it an error.
    pub fn is_about_state(&self) -> bool {
        !self.states.is_empty() || self.tags.contains(&Tag::State)
    }

    /// Whether it is about a constraint on the release that `--move-pins` may change.
    pub fn is_own_pin(&self) -> bool {
        self.rule.0 == "required-version" && self.remote.is_none()
    }

    /// Its fix, unless that is held.
    pub fn offered_fix(&self) -> Option<&Fix> {
        if self.hold.is_some() {
            None
        } else {
            self.fix.as_ref()
        }
    }

    /// Where its cause lies. That is its location, unless it points at the call of a fetched module.
    pub fn origin(&self) -> &Location {
        self.remote
            .as_ref()
            .map_or(&self.location, |remote| &remote.location)
    }

    pub fn has_same_cause(&self, other: &Self) -> bool {
        let (own, others) = (self.origin(), other.origin());
        self.rule == other.rule
            && own.path == others.path
            && own.position == others.position
            && self.message == other.message
    }

    /// What tells it from the other findings of its rule in its file, wherever its line moves and
    /// however the message is worded. Baselines store a hash of it, so it must never change.
    pub fn subject(&self) -> String {
        if let Some(topic) = &self.topic {
            return topic.clone();
        }
        let provider = self.provider.as_deref().unwrap_or_default();
        let platform = self
            .platform
            .as_ref()
            .map(Platform::to_string)
            .unwrap_or_default();
        let code = match self.provider {
            Some(_) => String::new(),
            None => self.origin().code_without_spaces(),
        };
        format!("{provider}\n{platform}\n{code}")
    }
}
