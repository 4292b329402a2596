//! The releases that added, deprecated and removed one feature.
//!
//! OpenTofu shares Terraform's history up to 1.5, and has its own from there on.

use semver::Version;

use crate::value::constraint::parse_version;
use crate::value::release::{FIRST_TOFU, Release, Tool};

pub struct History {
    /// Whether Terraform had the feature before its first change.
    starts_accepted: bool,
    /// Terraform's changes and then OpenTofu's, each in order of release.
    changes: Vec<Change>,
}

struct Change {
    effect: Effect,
    release: Release,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// The release loads the feature and does nothing with it.
    Ignored,
    Added,
    Deprecated,
    Removed,
}

/// A release that deprecated or removed a feature.
pub struct Retirement {
    /// Whether the feature is gone, and not merely deprecated.
    pub removed: bool,
    pub release: Release,
    /// The later release of the same tool that accepts the feature again, if one does.
    pub restored_in: Option<Release>,
}

/// Where to find a feature that a release does not have yet.
pub struct Absence {
    /// The first later release of the same tool that has it.
    pub added_in: Option<Release>,
    /// The first release of the other tool that has it.
    pub in_other_tool: Option<Release>,
    /// Whether the release passes over the feature in silence, where others refuse it.
    pub is_ignored: bool,
}

impl History {
    /// Reads the last two cells of a row.
    pub fn parse(terraform: &str, tofu: &str) -> Option<Self> {
        let mut changes = parse_changes(Tool::Terraform, terraform)?;
        changes.extend(parse_changes(Tool::Tofu, tofu)?);

        let starts_accepted = terraform != "never" && !terraform.starts_with(['+', '?']);
        Some(Self {
            starts_accepted,
            changes,
        })
    }

    /// Whether every release accepts the feature without complaint.
    pub fn is_uneventful(&self) -> bool {
        self.starts_accepted && self.changes.is_empty()
    }

    /// The change that deprecated or removed the feature, if it still stands in `target`.
    pub fn retirement(&self, target: &Release) -> Option<Retirement> {
        let last = self.last_change_up_to(target)?;

        matches!(last.effect, Effect::Deprecated | Effect::Removed).then(|| Retirement {
            removed: last.effect == Effect::Removed,
            release: last.release.clone(),
            restored_in: self.first_addition_after(target),
        })
    }

    /// Where the feature is, if neither `target` nor any release that it descends from has it.
    pub fn absence(&self, target: &Release) -> Option<Absence> {
        let last_effect = self.last_change_up_to(target).map(|change| change.effect);
        let is_ignored = last_effect == Some(Effect::Ignored);
        if self.starts_accepted || (last_effect.is_some() && !is_ignored) {
            return None;
        }

        let start_of_other_tool = Release {
            tool: target.tool.other(),
            version: Version::new(0, 0, 0),
        };
        Some(Absence {
            added_in: self.first_addition_after(target),
            in_other_tool: self.first_addition_after(&start_of_other_tool),
            is_ignored,
        })
    }

    fn last_change_up_to(&self, target: &Release) -> Option<&Change> {
        self.changes.iter().rfind(|change| change.is_in(target))
    }

    fn first_addition_after(&self, target: &Release) -> Option<Release> {
        let addition = self.changes.iter().find(|change| {
            change.effect == Effect::Added
                && change.release.tool == target.tool
                && !change.is_in(target)
        })?;
        Some(addition.release.clone())
    }
}

impl Change {
    /// Whether it was made in `target`, or in a release that `target` descends from.
    fn is_in(&self, target: &Release) -> bool {
        let Release { tool, version } = &self.release;
        let is_before_fork = *tool == Tool::Terraform && *version < FIRST_TOFU;

        (*tool == target.tool || is_before_fork) && *version <= target.version
    }
}

fn parse_changes(tool: Tool, cell: &str) -> Option<Vec<Change>> {
    if ["always", "never", "same"].contains(&cell) {
        return Some(Vec::new());
    }

    let changes: Vec<Change> = cell
        .split(' ')
        .map(|text| parse_change(tool, text))
        .collect::<Option<_>>()?;
    let is_in_order = changes.is_sorted_by_key(|change| &change.release);
    is_in_order.then_some(changes)
}

fn parse_change(tool: Tool, text: &str) -> Option<Change> {
    let (sign, version) = text.split_at_checked(1)?;
    let effect = match sign {
        "?" => Effect::Ignored,
        "+" => Effect::Added,
        "~" => Effect::Deprecated,
        "-" => Effect::Removed,
        _ => return None,
    };

    let version = parse_version(version)?;
    Some(Change {
        effect,
        release: Release { tool, version },
    })
}

impl Retirement {
    /// Such as `was removed in Terraform 0.15` or `is deprecated since Terraform 0.13.4`.
    pub fn phrase(&self) -> String {
        let verb = if self.removed {
            "was removed in"
        } else {
            "is deprecated since"
        };
        format!("{verb} {}", self.release.short_name())
    }

    /// The last release that came before this change.
    pub fn last_release_before(&self) -> Option<Version> {
        self.release
            .tool
            .releases()
            .rfind(|version| *version < self.release.version)
    }
}

impl Absence {
    /// Such as `needs Terraform 1.5 or later` or `exists only in OpenTofu, from 1.7`.
    pub fn phrase(&self) -> String {
        match (&self.added_in, &self.in_other_tool) {
            (Some(release), _) => format!("needs {} or later", release.short_name()),
            (None, Some(other)) => format!(
                "exists only in {}, from {}",
                other.tool,
                other.short_version()
            ),
            (None, None) => "is in no known release of Terraform or OpenTofu".to_owned(),
        }
    }
}
