//! What it takes to bring a root to the provider version that `--upgrade` names.

use std::collections::BTreeSet;

use semver::Version;
use serde::Serialize;

use super::finding::{Finding, Severity, Tag};
use super::hold::HoldKind;
use super::pinned::PinnedVersion;
use super::policy::Policy;
use super::root::{ModuleConstraint, Root};
use super::schema::VersionsInRoot;
use crate::value::addr::Provider;
use crate::value::wanted::WantedVersion;

/// The rules without which no schema has had its say.
const SCHEMA_RULES: [&str; 2] = ["provider-schema", "state-schema"];

const UNREAD: &str = "not every module and file was read";

/// From the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Takes {
    Nothing,
    Pin,
    Fix,
    Module,
    Person,
    AlreadyBroken,
    NotChecked,
}

/// Its fields are those of `roots[].upgrades[]` in the JSON report.
#[derive(Serialize)]
pub struct UpgradeVerdict {
    pub provider: String,
    /// As in "aws 6".
    pub wanted: String,
    pub from: Option<Version>,
    pub to: Option<Version>,
    pub takes: Takes,
    /// What makes it take that.
    pub causes: BTreeSet<String>,
    /// As in "aws 6.46.0", if that schema has seen all the root's modules.
    #[serde(skip)]
    pub judge: Option<String>,
}

impl Takes {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Nothing => "it is there already",
            Self::Pin => "only the pin must move",
            Self::Fix => "`fix` can repair it",
            Self::Module => "a module must be upgraded first",
            Self::Person => "it needs a person",
            Self::AlreadyBroken => "it was already broken",
            Self::NotChecked => "it could not be checked",
        }
    }
}

impl Root {
    /// The providers that have yet to reach the version that `--upgrade` names.
    pub fn pending_upgrades(&self) -> impl Iterator<Item = (&Provider, &WantedVersion)> {
        self.versions.iter().filter_map(|(provider, versions)| {
            let upgrade = versions
                .upgrade
                .as_ref()
                .filter(|upgrade| upgrade.to.is_some())?;
            Some((provider, &upgrade.request))
        })
    }

    /// Whether a module that was not read may hold the root on another version than the one that it is judged at.
    pub fn is_version_a_guess(&self, provider: &Provider) -> bool {
        !self.tree.is_complete()
            && matches!(PinnedVersion::in_root(self, provider), PinnedVersion::Allowed(allowed) if !allowed.is_exact())
    }

    pub fn terms_in_the_way(
        &self,
        provider: &Provider,
        request: &WantedVersion,
    ) -> Vec<ModuleConstraint<'_>> {
        let mut terms = self.terms(provider);
        terms.retain(|term| request.is_refused_by(term.constraint));
        terms
    }
}

/// `findings` has at least the root's errors, and those of its findings that come with an upgrade.
pub fn judge_upgrades(root: &Root, policy: &Policy, findings: &[&Finding]) -> Vec<UpgradeVerdict> {
    let verdicts = root.versions.iter().filter_map(|(provider, versions)| {
        let upgrade = versions.upgrade.as_ref()?;
        let target = upgrade.to.as_ref().unwrap_or(&versions.present);

        let mut steps: Vec<(Takes, String)> = findings
            .iter()
            .filter_map(|finding| step_for(finding, provider, versions))
            .collect();
        let hardest = steps.iter().map(|(takes, _)| *takes).max();

        // What is known to be in the way says more than that something else may be.
        if let Some(reason) = why_not_checked(root, policy, provider, versions)
            .filter(|_| hardest <= Some(Takes::Fix))
        {
            steps.push((Takes::NotChecked, reason));
        }
        let least = if upgrade.to.is_some() {
            Takes::Pin
        } else {
            Takes::Nothing
        };
        let takes = steps.iter().map(|(takes, _)| *takes).max().unwrap_or(least);

        Some(UpgradeVerdict {
            provider: provider.to_string(),
            wanted: upgrade.request.label(),
            from: versions.present.version.clone(),
            to: target.version.clone(),
            takes,
            causes: steps
                .into_iter()
                .filter(|(own, _)| *own == takes)
                .map(|(_, cause)| cause)
                .collect(),
            judge: target
                .schema
                .as_ref()
                .ok()
                .filter(|_| root.tree.is_complete())
                .map(ToString::to_string),
        })
    });
    verdicts.collect()
}

/// None if the finding is not in the way of this provider.
fn step_for(
    finding: &Finding,
    provider: &Provider,
    versions: &VersionsInRoot,
) -> Option<(Takes, String)> {
    let is_repaired = finding.fix.is_some()
        && finding
            .hold
            .as_ref()
            .is_none_or(|hold| hold.kind == HoldKind::ProviderVersion);

    let Some(upgrade) = &finding.upgrade else {
        // The move replaces the lock entry, with all that is wrong with it.
        let is_replaced = versions.wanted().is_some()
            && finding.tags.contains(&Tag::Lock)
            && finding.provider == Some(provider.to_string());
        let takes = if is_repaired {
            Takes::Fix
        } else {
            Takes::AlreadyBroken
        };
        return (finding.severity == Severity::Error && !is_replaced)
            .then(|| (takes, finding.rule.to_string()));
    };

    (upgrade.provider == *provider).then(|| match &finding.remote {
        Some(remote) => match &remote.upgrade_to {
            Some(version) => (
                Takes::Module,
                format!("{}, which {version} clears", remote.called),
            ),
            None => (Takes::Module, remote.called.to_string()),
        },
        None => (
            if is_repaired {
                Takes::Fix
            } else {
                Takes::Person
            },
            upgrade.cause.clone(),
        ),
    })
}

fn why_not_checked(
    root: &Root,
    policy: &Policy,
    provider: &Provider,
    versions: &VersionsInRoot,
) -> Option<String> {
    let Some(wanted) = versions.wanted() else {
        return root.is_version_a_guess(provider).then(|| UNREAD.to_owned());
    };

    if let Err(lack) = &wanted.schema {
        Some(lack.reason().to_owned())
    } else if policy
        .rules_off
        .iter()
        .any(|rule| SCHEMA_RULES.contains(&rule.0))
    {
        Some("a rule about schemas is turned off".to_owned())
    } else {
        (!root.tree.is_complete()).then(|| UNREAD.to_owned())
    }
}
