//! Asks whether `init` could install the providers about which a rule has a doubt.
//!
//! Without `--online`, only folders are looked into, and only for addresses that are known not to
//! be in the registry.

use rayon::prelude::*;

use super::loader::Loader;
use crate::known;
use crate::model::Model;
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::value::addr::Provider;

impl Loader<'_> {
    pub fn add_availability(&self, model: &mut Model) {
        let in_states: Vec<Vec<Provider>> = model
            .roots
            .par_iter()
            .map(|root| unpublished_in_states(model, root))
            .collect();
        for (root, providers) in model.roots.iter_mut().zip(in_states) {
            for provider in providers {
                self.add_if_mirrored(root, provider);
            }
        }

        if self.policy.online && self.policy.needs.contains(&Need::PublishedVersions) {
            self.shared.download_pool.run(|| {
                let roots = model.roots.par_iter_mut();
                roots.for_each(|root| self.add_published_versions(root));
            });
        }
    }

    fn add_published_versions(&self, root: &mut Root) {
        let folders = self.plugin_folders(Some(root), root.release.tool);

        for provider in root.needs.keys() {
            let is_locked = root.lock_entry(provider).is_some() && !root.release.is_0_13();
            if !is_locked && !root.constraint(provider).is_empty() {
                let offered = self.shared.providers.offered_versions(provider, &folders);
                root.offered.insert(provider.clone(), offered);
            }
        }
    }
}

fn unpublished_in_states(model: &Model, root: &Root) -> Vec<Provider> {
    let every_workspace = true;
    model
        .state_providers(root, every_workspace)
        .into_iter()
        .filter(|provider| known::providers::wrongly_under_hashicorp(provider).is_some())
        .collect()
}
