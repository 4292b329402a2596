//! Compares each state with the schemas of the providers that would read it.
//!
//! It happens here and not in a rule, because it reads a state's values once more.

use std::cell::LazyCell;
use std::sync::Arc;

use rayon::prelude::*;

use super::loader::Loader;
use crate::model::Model;
use crate::model::root::Root;
use crate::model::schema::{self, ProviderSchema, StoredMisfit};
use crate::model::stored::StateFile;
use crate::state::Resource;
use crate::state::mend::as_mended;
use crate::value::hash::Fingerprint;
use crate::value::memo::ByIdentity;

impl Loader<'_> {
    pub fn add_stored_misfits(&self, model: &mut Model) {
        let found: Vec<Option<Vec<StoredMisfit>>> = (model.states.par_iter())
            .map(
                |file| match model.root(file.root).filter(|root| root.plans_from(file)) {
                    Some(root) => self.misfits_in(root, file),
                    None => Some(Vec::new()),
                },
            )
            .collect();

        for (file, found) in model.states.iter_mut().zip(found) {
            match (found, file.root) {
                (None, Some(root)) => {
                    let reason = format!(
                        "{} could not be read a second time, for its values",
                        file.path
                    );
                    model.roots[root].miss_state(file.environment, reason);
                }
                (found, _) => file.misfits = found.unwrap_or_default(),
            }
        }
    }

    /// None if the state could not be read again.
    fn misfits_in(&self, root: &Root, file: &StateFile) -> Option<Vec<StoredMisfit>> {
        let bytes = LazyCell::new(|| self.bytes_again(file));
        let compare = |schema: &Arc<ProviderSchema>, entries: &[&Resource]| {
            let key = (file.snapshot.document.fingerprint, ByIdentity::of(schema));
            let values = self.shared.unreadable_values.get(key, || {
                Some(Arc::new(schema::unreadable_values(
                    schema,
                    file.state()?,
                    bytes.as_ref()?,
                )))
            })?;
            Some(schema::stored_misfits(
                schema,
                &root.release,
                entries,
                &values,
            ))
        };

        let mut all = Vec::new();
        for (provider, entries) in root.entries_to_read(file) {
            let Some((versions, schema)) = root
                .versions
                .get(&provider)
                .and_then(|versions| Some((versions, versions.schema()?)))
            else {
                continue;
            };

            let mut misfits = compare(schema, &entries)?;
            if versions.wanted_schema().is_some() && !misfits.is_empty() {
                let today = versions
                    .present_schema()
                    .map_or(Some(Vec::new()), |present| compare(present, &entries))?;
                for misfit in &mut misfits {
                    misfit.comes_with_upgrade = today
                        .iter()
                        .all(|known| known.resource_type != misfit.resource_type);
                }
            }
            all.append(&mut misfits);
        }
        Some(all)
    }

    /// The bytes of a state, unless they have changed since it was parsed.
    pub fn bytes_again(&self, file: &StateFile) -> Option<Vec<u8>> {
        let store = self
            .shared
            .states
            .store(self.options.origin(&file.path), &file.path, None);
        store
            .bytes()
            .ok()
            .filter(|bytes| Fingerprint::of(bytes) == file.snapshot.document.fingerprint)
            .and_then(|bytes| as_mended(bytes, &file.snapshot.document).ok())
    }
}
