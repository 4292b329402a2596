//! Finds what a root uses that some release of Terraform removed.
//!
//! Such a use works like a pin: only the releases before that one can run the root.

use semver::Version;

use crate::known::features::{self, Feature, Form};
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

    for node in &root.tree.nodes {
        let module = &node.module;
        let in_files = module.features().map(|found| found.feature_use);

        for found in in_files.chain(&node.template_features) {
            if let Some(removed) =
                RemovedUse::of(found.feature, root.as_written(&found.span), release)
            {
                uses.push(RemovedUse {
                    is_guarded: found.evaluation.guard.is_some(),
                    ..removed
                });
            }
        }

        if let Some(span) = module.extra_requirement_blocks().next() {
            let feature = Feature::Form(Form::SecondRequiredProviders);
            uses.extend(RemovedUse::of(feature, root.as_written(&span), release));
        }
    }

    for backend in root.backends() {
        for name in backend.arguments.keys() {
            let feature = Feature::BackendArgument {
                backend: &backend.kind,
                name,
            };
            uses.extend(RemovedUse::of(
                feature,
                root.as_written(&backend.span),
                release,
            ));
        }
    }
    uses
}

impl RemovedUse {
    fn of(feature: Feature, span: &Span, release: &Release) -> Option<Self> {
        let retirement = features::retirement(feature, release)?;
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
