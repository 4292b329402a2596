//! The pins of a root: everything that limits which release of Terraform or OpenTofu may run it.
//!
//! Pipeline files are left out. They say what one job installs, and stop nobody else.

use semver::Version;

use super::answers::PinBelow;
pub use super::answers::PinKind;
use super::root::Root;
use super::since::Since;
use crate::config::terragrunt::Unit;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::source::Span;

pub struct RootPin<'a> {
    pub kind: PinKind,
    pub allowed: &'a Constraint,
    pub span: &'a Span,
}

/// What keeps `--move-pins` from moving a root. Each text is a clause that follows "because".
pub enum Obstacle {
    ByHand(String),
    UnreadCode,
    UnreadState(String),
}

impl Root {
    /// Its valid pins. A version file for the other tool counts only while there is none for the
    /// tool that the root is judged against.
    pub fn all_pins(&self) -> Vec<RootPin<'_>> {
        let mut pins = Vec::new();

        for (index, node) in self.tree.nodes.iter().enumerate() {
            for written in node.module.all_core_constraints() {
                if let Ok(allowed) = &written.value {
                    pins.push(match self.generator_of(&written.span.source.path) {
                        Some(block) => RootPin::new(PinKind::Terragrunt, allowed, block),
                        None => {
                            let kind = PinKind::RequiredVersion { node: index };
                            RootPin::new(kind, allowed, &written.span)
                        }
                    });
                }
            }
        }

        for written in self.unit.iter().flat_map(|unit| &unit.version_constraint) {
            if let Ok(allowed) = &written.value {
                pins.push(RootPin::new(PinKind::Terragrunt, allowed, &written.span));
            }
        }

        let has_own_file = self.pins.iter().any(|pin| pin.tool == self.release.tool);
        for pin in &self.pins {
            if pin.tool == self.release.tool || !has_own_file {
                let kind = PinKind::VersionFile(pin.tool);
                pins.push(RootPin::new(kind, &pin.allowed, &pin.span));
            }
        }
        pins
    }

    /// The newest release in the series of its release that its pins allow. A pin to another series or to
    /// the other tool has no say, since it must move anyway.
    pub fn pinned_version_in_series(&self) -> Version {
        let newest = &self.release.version;
        let first = Version::new(newest.major, newest.minor, 0);
        let is_in_series =
            |version: &Version| (version.major, version.minor) == (newest.major, newest.minor);

        let mut pins = self.all_pins();
        pins.retain(
            |pin| !matches!(pin.kind, PinKind::VersionFile(tool) if tool != self.release.tool),
        );
        if pins.iter().all(|pin| pin.allowed.allows(newest)) {
            return newest.clone();
        }

        pins.retain(|pin| {
            pin.allowed
                .lowest_from(&first)
                .is_some_and(|lowest| is_in_series(&lowest))
        });
        let allowed = Constraint::all(Dialect::Core, pins.iter().map(|pin| pin.allowed));

        let known = (0..=newest.patch).rev().map(|patch| Version {
            patch,
            ..first.clone()
        });
        known
            .chain(allowed.lowest_from(newest).filter(is_in_series))
            .find(|version| allowed.allows(version))
            .unwrap_or_else(|| newest.clone())
    }

    /// The first place that may be a pin, and that could not be worked out.
    pub fn unclear_pin(&self) -> Option<&Span> {
        self.unclear_version_file
            .as_ref()
            .or_else(|| unclear_pin_of(self.unit.as_deref()?))
    }

    /// The first pin under which the root may be run by a release that is older than `since`.
    pub fn pin_below(&self, since: &Since) -> Option<PinBelow> {
        if *since == Since::ALWAYS {
            return None;
        }
        self.answers.pin_below.get(since.clone(), || {
            let pin = self
                .all_pins()
                .into_iter()
                .find(|pin| pin.is_below(since))?;
            Some(PinBelow {
                kind: pin.kind,
                span: pin.span.clone(),
            })
        })
    }
}

impl<'a> RootPin<'a> {
    fn new(kind: PinKind, allowed: &'a Constraint, span: &'a Span) -> Self {
        Self {
            kind,
            allowed,
            span,
        }
    }

    fn is_below(&self, since: &Since) -> bool {
        let oldest = match self.kind {
            PinKind::VersionFile(tool) => since.of(tool),
            PinKind::RequiredVersion { .. } | PinKind::Terragrunt => {
                Some(since.terraform_or_tofu())
            }
        };
        oldest.is_none_or(|oldest| stays_below(self.allowed, oldest))
    }
}

fn unclear_pin_of(unit: &Unit) -> Option<&Span> {
    let computed = unit
        .version_constraint
        .iter()
        .find(|pin| pin.value.is_err());
    let generated = unit
        .generated
        .iter()
        .find(|file| file.may_hide("required_version"));

    computed
        .map(|pin| &pin.span)
        .or(generated.map(|file| &file.span))
        .or(unit.broken_include.as_ref().map(|include| &include.span))
}

/// Whether a constraint keeps a root on releases before `oldest`. One that ends within the series of
/// `oldest` does so if it allows any earlier release: `~> 0.12.0` does not promise 0.12.26.
fn stays_below(allowed: &Constraint, oldest: &Version) -> bool {
    let next_series = Version::new(oldest.major, oldest.minor + 1, 0);
    if allowed.lowest_from(&next_series).is_some() {
        return false;
    }

    let this_series = Version::new(oldest.major, oldest.minor, 0);
    allowed
        .lowest_from(&this_series)
        .is_none_or(|lowest| lowest < *oldest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::constraint::Dialect;

    #[test]
    fn a_pin_is_below_a_release_if_it_does_not_lead_to_it() {
        for (pin, oldest, expected) in [
            ("~> 1.5.0", "1.6.0", true),
            ("1.5.7", "1.6.0", true),
            ("< 1.6", "1.6.0", true),
            ("~> 1.5", "1.6.0", false),
            ("1.6.2", "1.6.0", false),
            (">= 1.0, < 1.7", "1.6.0", false),
            ("~> 0.12.0", "0.12.26", true),
            ("~> 0.12.26", "0.12.26", false),
            ("0.12.31", "0.12.26", false),
            (">= 0.12", "0.12.26", false),
        ] {
            let allowed = Constraint::parse(pin, Dialect::Core).unwrap();
            let oldest = oldest.parse().unwrap();
            assert_eq!(stays_below(&allowed, &oldest), expected, "{pin}");
        }
    }
}
