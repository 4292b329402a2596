//! Verifies many roots at once, and each form of a root only once.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use rayon::prelude::*;

use super::options::VerifyOptions;
use super::providers::ProviderStore;
use super::root_run::{self, Workshop};
use super::scratch::Scratch;
use crate::io::pool::WaitingPool;
use crate::io::progress;
use crate::load::{Overlay, Session};
use crate::model::Model;
use crate::model::root::Root;
use crate::model::verification::Verification;
use crate::value::hash::Fingerprint;
use crate::value::memo::Memo;
use crate::value::path::FilePath;

/// Dropping it deletes every copy and provider. It must be dropped before the process exits.
pub struct Verifier<'a> {
    options: &'a VerifyOptions,
    scratch: Scratch,
    store: ProviderStore<'a>,
    pool: WaitingPool,
    /// By the root's folder and the planned changes that reach it.
    results: Memo<(FilePath, Option<Fingerprint>), Arc<Verification>>,
}

impl<'a> Verifier<'a> {
    pub fn new(options: &'a VerifyOptions) -> Result<Self> {
        // A binary spends part of its time waiting, for its providers to start and to end.
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);

        Ok(Self {
            options,
            scratch: Scratch::new()?,
            store: ProviderStore::new(options),
            pool: WaitingPool::new(cores + 1),
            results: Memo::default(),
        })
    }

    /// What the binary says of each of `roots`, in their order. `model` was loaded with `overlay`.
    pub fn verify(
        &self,
        session: &Session,
        model: &Model,
        overlay: &Overlay,
        roots: &[&Root],
    ) -> Vec<Arc<Verification>> {
        let shop = Workshop {
            options: self.options,
            scratch: &self.scratch,
            store: &self.store,
            session,
            model,
            overlay,
        };
        let bar = progress::steps("roots verified", roots.len());

        self.pool.run(|| {
            let roots = roots.par_iter().with_max_len(1);
            roots
                .map(|root| self.result_for(shop, root))
                .inspect(|_| bar.inc(1))
                .collect()
        })
    }

    fn result_for(&self, shop: Workshop, root: &Root) -> Arc<Verification> {
        let changes = changes_to(shop.model, shop.overlay, root);
        self.results.get((root.dir.clone(), changes), || {
            Arc::new(root_run::verify(shop, root, changes.is_some()))
        })
    }
}

/// Tells one plan's changes to a root from another's. None if the plan leaves the root alone.
fn changes_to(model: &Model, overlay: &Overlay, root: &Root) -> Option<Fingerprint> {
    let mut parts: Vec<&[u8]> = Vec::new();

    for path in root.paths_used() {
        if let Some(text) = overlay.texts.get(path) {
            parts.extend([path.shown().as_bytes(), text.bytes()]);
        }
    }
    for file in model.states_of(root) {
        if overlay.states.contains_key(&file.path) {
            parts.push(file.path.shown().as_bytes());
            parts.extend(file.fields().map(|(_, field)| field.value.text.as_bytes()));
        }
    }
    for program in &overlay.executables {
        if program.real().starts_with(root.dir.real()) {
            parts.push(program.shown().as_bytes());
        }
    }

    (!parts.is_empty()).then(|| Fingerprint::of_parts(parts))
}
