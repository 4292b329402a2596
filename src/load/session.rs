//! One run's access to its inputs: it loads the model, and hands out the stores that a repair writes to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::files::Overlay;
use super::inputs::Found;
use super::loader::{Loader, Shared};
use super::one_state::OneState;
use super::options::LoadOptions;
use super::survey::Affected;
use super::upgrades::WantedEntry;
use super::variant::Variant;
use crate::backends::{Backends, ConfiguredBackend, Destination, RemoteStore, Store};
use crate::model::Model;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::stored::Snapshot;
use crate::model::tree::RemoteCall;
use crate::model::upgrade::Upgrade;
use crate::modules::{Freshness, NewerVersions, holds_installed_modules};
use crate::providers::SchemaResult;
use crate::syntax::eval::Value;
use crate::value::addr::{PackageAddress, Provider};
use crate::value::path::FilePath;
use crate::value::source::Source;

pub struct Session<'a> {
    pub options: &'a LoadOptions,
    pub policy: &'a Policy,
    shared: Shared,
    config_dir_root: OnceLock<Root>,
    neighbours: OnceLock<Vec<FilePath>>,
    /// What the changes of a narrowed run affect. A plan must not alter that.
    affected: OnceLock<Affected>,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a LoadOptions, policy: &'a Policy) -> Self {
        Self {
            options,
            policy,
            shared: Shared::new(options),
            config_dir_root: OnceLock::new(),
            neighbours: OnceLock::new(),
            affected: OnceLock::new(),
        }
    }

    /// The model as it would be with `overlay` written.
    pub fn load(&self, overlay: &Overlay) -> Model {
        self.shared
            .with_loader(self.options, self.policy, overlay, |loader| {
                self.load_with(loader, self.find_inputs(loader))
            })
    }

    fn find_inputs(&self, loader: &Loader) -> Found {
        let walked = loader.walk_inputs();
        let changes = self.options.changes.as_ref();
        let affected = changes.map(|changes| {
            self.affected
                .get_or_init(|| Affected::find(loader, changes, &walked))
        });
        loader.find_inputs(&walked, affected)
    }

    fn load_with(&self, loader: &Loader, found: Found) -> Model {
        let mut model = Model::default();
        model.has_left_out_inputs = found.has_left_out_inputs();
        loader.add_roots(&mut model, &found);
        loader.add_states(&mut model, &found);
        loader.refuse_unused_var_files(&mut model);
        let earlier = loader.earlier_modules(&model);
        loader.add_whereabouts(&mut model, &earlier);
        loader.add_readers(&mut model);
        loader.add_outlooks(&mut model);
        loader.add_schemas(&mut model);
        loader.note_unknown_upgrades(&mut model);
        loader.add_renames(&mut model, &earlier);
        loader.add_destinations(&mut model);
        loader.add_availability(&mut model);
        loader.add_locks(&mut model, &found);
        loader.add_jobs(&mut model, &found);
        loader.add_unfinished_repairs(&mut model, &found);

        model.failures.extend(self.options.failures.iter().cloned());
        model.failures.extend(loader.files.failures());
        model.failures.sort();
        model.failures.dedup();
        model.notices.extend(self.shared.providers.notices());
        model.notices.extend(self.shared.packages.notices());
        model
    }

    /// A model that has only the configuration of some roots, read with a change.
    pub fn load_variant(&self, dirs: &[FilePath], variant: Variant) -> Model {
        let overlay = Overlay::default();
        let mut model = Model::default();

        self.shared
            .with_variant(self.options, self.policy, &overlay, variant, |loader| {
                model.roots = loader.read_roots(dirs);
                for root in &mut model.roots {
                    root.in_scope = true;
                }
                loader.add_schemas(&mut model);
            });
        model
    }

    /// The schema of the package that `init` has just installed in `folder`, if there is one.
    pub fn installed_schema(&self, folder: &FilePath, provider: &Provider) -> Option<SchemaResult> {
        self.shared.providers.installed_schema(folder, provider)
    }

    /// The lock entries for versions that some roots are to move to, in the order of `wanted`.
    pub fn new_entries(&self, model: &Model, wanted: &[WantedEntry]) -> Vec<Upgrade> {
        self.shared
            .with_loader(self.options, self.policy, &Overlay::default(), |loader| {
                loader.new_entries(model, wanted)
            })
    }

    /// The versions of a remote module after the one that a call gets, if they can be told.
    pub fn newer_versions(&self, call: &RemoteCall, freshness: Freshness) -> Option<NewerVersions> {
        let address = &call.address.as_ref()?.package;
        self.shared
            .packages
            .newer_versions(address, call.version.as_ref(), freshness)
    }

    /// With `--online`, fetches packages that are about to be needed one after another.
    pub fn fetch_ahead(&self, addresses: Vec<&PackageAddress>) {
        self.shared.fetch_all(addresses);
    }

    /// Adds the roots outside the inputs that use something inside them. What cannot be read there
    /// is no failure of this run.
    pub fn add_neighbours(&self, model: &mut Model, overlay: &Overlay) {
        self.shared
            .with_loader(self.options, self.policy, overlay, |loader| {
                let dirs = self
                    .neighbours
                    .get_or_init(|| loader.find_neighbours(model));
                loader.add_neighbours(model, dirs);
            });
    }

    /// Whether a file lies among the modules that `init` has installed, wherever `TF_DATA_DIR` put them.
    pub fn is_in_installed_modules(&self, path: &Path) -> bool {
        path.ancestors()
            .any(|folder| holds_installed_modules(&self.shared.disk, folder))
    }

    /// Whether a mirror, or with `--online` the registry, has some version of `provider`.
    pub fn is_offered(&self, provider: &Provider) -> bool {
        self.shared
            .with_loader(self.options, self.policy, &Overlay::default(), |loader| {
                let mut model = Model::default();
                loader.add_roots(&mut model, &self.find_inputs(loader));
                if let Some(dir) = &self.options.config_dir {
                    loader.root_for_context(&mut model, dir);
                }
                loader.is_offered(&model.roots, provider)
            })
    }

    /// The `inputs` of the Terragrunt unit in `dir`, or what keeps even their names from being known.
    pub fn unit_inputs(&self, dir: &FilePath) -> Result<BTreeMap<String, Value>, String> {
        self.shared
            .with_loader(self.options, self.policy, &Overlay::default(), |loader| {
                loader
                    .modules
                    .unit_inputs(&loader.files.folder(dir), &loader.modules)
            })
    }

    /// A text file as it is on the disk.
    pub fn text(&self, path: &FilePath) -> Option<Arc<Source>> {
        self.shared.disk.read(path).ok()
    }

    pub fn backends(&self) -> &Backends {
        &self.shared.backends
    }

    /// The backend of the root that `--config-dir` names.
    pub fn config_dir_backend(&self) -> Option<ConfiguredBackend<'_>> {
        let dir = self.options.config_dir.as_ref()?;
        ConfiguredBackend::of(self.config_dir_root.get_or_init(|| {
            self.shared
                .with_loader(self.options, self.policy, &Overlay::default(), |loader| {
                    loader.read_root(dir)
                })
        }))
    }

    /// The state that the one input stands for.
    pub fn one_state(&self) -> anyhow::Result<OneState> {
        let config_dir = self.config_dir_backend();
        self.shared
            .with_loader(self.options, self.policy, &Overlay::default(), |loader| {
                loader.one_state(config_dir)
            })
    }

    /// The store of a state that was loaded from a remote backend.
    pub fn remote_store(&self, path: &FilePath) -> Option<Arc<dyn RemoteStore>> {
        self.shared.states.remote_store(path)
    }

    /// The store of a state that was loaded. With `out`, it writes there and leaves the state alone.
    pub fn store(&self, path: &FilePath, out: Option<&Destination>) -> Arc<dyn Store> {
        self.shared
            .states
            .store(self.options.origin(path), path, out)
    }

    /// Records what a state holds after it was written, so that it need not be read again.
    pub fn remember_state(&self, path: &FilePath, snapshot: Snapshot) {
        self.shared.states.remember(path, snapshot);
    }

    /// Makes the next loading read a text file from the disk again.
    pub fn forget_file(&self, path: &FilePath) {
        self.shared.disk.forget(path);
    }

    /// Runs `work` with as many threads as `--parallelism` allows.
    pub fn in_parallel<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.shared.remote_pool.run(work)
    }
}
