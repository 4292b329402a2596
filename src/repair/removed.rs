//! Finds what a root uses that some release of Terraform removed.
//!
//! Such a use works like a pin: only the releases before that one can run the root.

use semver::Version;

use crate::known::removals::{self, Construct, Feature};
use crate::model::root::Root;
use crate::value::release::Release;
use crate::value::source::Span;

pub struct RemovedUse {
    /// The release that removed it.
    pub removed_in: Release,
    pub span: Span,
    /// Whether Terraform may never evaluate it, as in a conditional.
    pub is_guarded: bool,
}

/// The uses in a root's modules and backend of all that its target no longer accepts. What a later
/// release brought back is not among them.
pub fn removed_uses(root: &Root) -> Vec<RemovedUse> {
    let release = &root.release;
    let mut uses = Vec::new();

    for module in root.tree.nodes.iter().map(|node| &node.module) {
        for found in module.old_syntax().map(|found| found.feature_use) {
            if let Some(removed) = RemovedUse::of(found.feature, &found.span, release) {
                uses.push(RemovedUse {
                    is_guarded: found.guard.is_some(),
                    ..removed
                });
            }
        }

        if let Some(span) = module.extra_requirement_blocks().next() {
            let feature = Feature::Syntax(Construct::SecondRequiredProviders);
            uses.extend(RemovedUse::of(feature, &span, release));
        }
    }

    for generated in root.unit.iter().flat_map(|unit| &unit.generated) {
        for feature in &generated.old_syntax {
            uses.extend(RemovedUse::of(*feature, &generated.span, release));
        }
    }

    if let Some(backend) = &root.backend {
        for name in backend.arguments.keys() {
            let feature = Feature::Argument(&backend.kind, name);
            uses.extend(RemovedUse::of(feature, &backend.span, release));
        }
    }
    uses
}

impl RemovedUse {
    fn of(feature: Feature, span: &Span, release: &Release) -> Option<Self> {
        let retirement = removals::status(feature, release)?;
        retirement.removed.then(|| Self {
            removed_in: retirement.release,
            span: span.clone(),
            is_guarded: false,
        })
    }

    pub fn version(&self) -> &Version {
        &self.removed_in.version
    }
}
