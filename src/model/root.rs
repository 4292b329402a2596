//! A root: a folder in which Terraform is run, with its modules, backend, lock file and states.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use semver::Version;

use super::answers::Answers;
use super::destination::{Move, OfferedVersions};
use super::environment::Environment;
use super::outlook::Fault;
use super::plugins::{MirrorPackage, Vendored};
use super::schema::{ProviderSchema, VersionsInRoot};
use super::stored::StateFile;
use super::tree::{Gap, GapKind, ModuleLookup, ModuleNode, ModuleTree, ProviderUse};
use super::unfinished::UnfinishedRepair;
use super::whereabouts::ErroredState;
use super::whereabouts::Whereabouts;
use crate::config::backend::BackendConfig;
use crate::config::file::WrittenConstraint;
use crate::config::module::{LocalProvider, Module};
use crate::config::pins::Pin;
use crate::config::terragrunt::{GeneratedFile, Unit};
use crate::lockfile::{LockEntry, LockFile};
use crate::state::Resource;
use crate::value::addr::{ModulePath, Provider, ResourceAddr};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::{Release, Tool};
use crate::value::source::{Span, Spanned};

/// How many folders above a module one called `modules` may be for it to count as a library.
const LIBRARY_DEPTH: usize = 3;

/// What to say of a root that [may have other states](Root::may_have_other_states).
pub const OTHER_STATES: &str = "its backend block leaves open where the state is, so it may have several; name them \
    with --environments or --backend-config";

pub struct Root {
    pub dir: FilePath,
    /// False if it was read only because a state or lock file that was given belongs to it.
    pub in_scope: bool,
    /// Whether another root calls its folder as a module, and nothing but a backend block suggests
    /// that it is also run by itself.
    pub is_also_called: bool,
    /// The tool that it uses today.
    pub tool: Tool,
    /// Whether version files or Terragrunt name that tool and no other, so that it is more than a guess.
    pub is_tool_named: bool,
    /// The release that it is judged against: `--target`, or else the newest of its tool.
    pub release: Release,
    pub tree: ModuleTree,
    /// The nodes and local names that need each provider. The built-in one is left out.
    pub needs: BTreeMap<Provider, Vec<ProviderUse>>,
    /// As `init` would see it, with Terragrunt, the cached backend and `--backend-config` taken in.
    pub backend: Option<BackendConfig>,
    /// The backend that the last `init` recorded in `.terraform/terraform.tfstate`.
    pub cached_backend: Option<BackendConfig>,
    /// Those that `--environments` names. If it has any, its states are looked for only in them.
    pub environments: Vec<Environment>,
    /// The files that look like environments of its incomplete backend, and that nobody named.
    pub unread_environments: Vec<FilePath>,
    /// Whether its backend is incomplete, and this run was not told of all its environments.
    pub may_have_other_states: bool,
    /// Its `.terraform`, or the folder that `TF_DATA_DIR` names, if that is there.
    pub data_dir: Option<FilePath>,
    /// The folders in `.terragrunt-cache` in which Terragrunt has run the tool for it.
    pub cache_copies: Vec<FilePath>,
    /// Its `terragrunt.hcl`, if Terragrunt runs it.
    pub unit: Option<Arc<Unit>>,
    /// From the nearest version files, such as `.terraform-version`.
    pub pins: Vec<Pin>,
    /// A word in a version file that limits the release in a way that cannot be read.
    pub unclear_version_file: Option<Span>,
    pub lock: Option<Arc<LockFile>>,
    /// Indexes into the model's states.
    pub states: Vec<usize>,
    /// The index of the `errored.tfstate` in its folder, which is not among those.
    pub errored_state: Option<ErroredState>,
    pub whereabouts: Whereabouts,
    /// Its `terraform.lock.hcl`, which lacks the first dot.
    pub misnamed_lock: Option<FilePath>,
    /// Why some state of it was not read, if one was not.
    pub state_not_read: Option<String>,
    /// What lies in its `terraform.d/plugins`.
    pub vendored: Vendored,
    /// The providers that some filesystem mirror holds, with their platforms.
    pub mirrored: BTreeMap<Provider, BTreeSet<Platform>>,
    /// The locked providers that are missing from `.terraform`, if that folder exists.
    pub not_installed: Vec<Provider>,
    /// The packages in `.terraform` that match no hash of their lock entry.
    pub altered_plugins: Vec<MirrorPackage>,
    /// The providers that the `init` of Terraform 0.12 chose, by name, with their versions if those show.
    pub plugins_of_0_12: BTreeMap<String, Option<Version>>,
    /// The changes of address that the user asked for.
    pub moves: Vec<Move>,
    /// What is offered at the addresses that a repair would write, and with `--online` at those
    /// that are constrained and not locked.
    pub offered: BTreeMap<Provider, OfferedVersions>,
    /// The addresses that `--map` gives it, and that no table, lock file, mirror or registry knows.
    pub unknown_addresses: Vec<Provider>,
    /// Set if a `fix` was stopped while it had changes left for its files.
    pub unfinished_repair: Option<Arc<UnfinishedRepair>>,
    /// What a plan refuses in its `moved`, `removed` and `import` blocks.
    pub faults: Vec<Fault>,
    /// With `--schemas`, what is known of each of its providers. Otherwise only of those that `--upgrade` gives a version.
    pub versions: BTreeMap<Provider, VersionsInRoot>,
    pub answers: Answers,
}

/// A valid version constraint, and the module that makes it.
pub struct ModuleConstraint<'a> {
    pub node: &'a ModuleNode,
    pub span: &'a Span,
    pub constraint: &'a Constraint,
}

impl<'a> ModuleConstraint<'a> {
    fn if_valid(node: &'a ModuleNode, written: &'a WrittenConstraint) -> Option<Self> {
        Some(Self {
            node,
            span: &written.span,
            constraint: written.value.as_ref().ok()?,
        })
    }
}

impl Root {
    /// The root module itself.
    pub fn module(&self) -> &Arc<Module> {
        &self.tree.nodes[0].module
    }

    pub fn module_at(&self, path: &ModulePath) -> Option<&Module> {
        match self.tree.find(path) {
            ModuleLookup::Found(index) => Some(&self.tree.nodes[index].module),
            ModuleLookup::Gone | ModuleLookup::NotSeen => None,
        }
    }

    /// Whether the configuration certainly has no block for a resource.
    pub fn lacks_block(&self, path: &ModulePath, resource: &ResourceAddr) -> bool {
        match self.tree.find(path) {
            ModuleLookup::Found(node) => {
                self.tree.is_whole(node)
                    && !self.tree.nodes[node]
                        .module
                        .resources
                        .contains_key(resource)
            }
            ModuleLookup::Gone => true,
            ModuleLookup::NotSeen => false,
        }
    }

    /// Its backend, and that of each environment.
    pub fn backends(&self) -> impl Iterator<Item = &BackendConfig> {
        let of_environments = self.environments.iter().flat_map(|found| &found.backend);
        self.backend.iter().chain(of_environments)
    }

    /// The backend of each environment with its index, or its own if it has none.
    pub fn backends_in_use(&self) -> impl Iterator<Item = (Option<usize>, &BackendConfig)> {
        let own = self.backend.iter().filter(|_| self.environments.is_empty());
        let environments = self.environments.iter().enumerate();
        let of_environments =
            environments.filter_map(|(index, found)| Some((Some(index), found.backend.as_ref()?)));
        own.map(|backend| (None, backend)).chain(of_environments)
    }

    /// Whether a plan starts from one of its states, which is not so for a file left beside a remote backend.
    pub fn plans_from(&self, file: &StateFile) -> bool {
        let is_left_over = file.workspace.is_some()
            && file.snapshot.remote.is_none()
            && self
                .backend
                .as_ref()
                .is_some_and(|backend| !backend.is_local());
        !file.is_stray && !is_left_over
    }

    /// The first of its environments that has this state.
    pub fn environment_of(&self, state: &StateFile) -> Option<&Environment> {
        self.environments.get(state.environment?)
    }

    /// Records why a state was not read, for the root and for the environment with this index.
    pub fn miss_state(&mut self, environment: Option<usize>, reason: String) {
        let Some(index) = environment else {
            self.state_not_read = Some(reason);
            return;
        };

        let environment = &mut self.environments[index];
        self.state_not_read = Some(format!("in {}, {reason}", environment.name));
        environment.state_not_read = Some(reason);
    }

    /// The folders of its modules, and every file that it is read from but for its states.
    pub fn paths_used(&self) -> Vec<&FilePath> {
        let modules = self.tree.nodes.iter().map(|node| &node.module);
        let files = modules.clone().flat_map(|module| &module.files);
        let terragrunt_pins = self
            .unit
            .iter()
            .flat_map(|unit| unit.version_constraint.as_ref());

        let mut paths: Vec<&FilePath> = modules.map(|module| &module.dir).collect();
        paths.extend(files.chain(&self.tree.tests).map(|file| &file.source.path));
        paths.extend(self.tree.nodes.iter().flat_map(|node| &node.templates));
        paths.extend(self.lock.iter().map(|lock| &lock.source.path));
        paths.extend(self.pins.iter().map(|pin| &pin.span.source.path));
        paths.extend(terragrunt_pins.map(|written| &written.span.source.path));
        let tables = self
            .backends()
            .filter_map(|backend| Some((backend, backend.arguments.get("dynamodb_table")?)));
        paths.extend(tables.map(|(backend, table)| {
            &table
                .written
                .as_ref()
                .map_or(&backend.span, |spans| &spans.name)
                .source
                .path
        }));

        let generated = self.unit.iter().flat_map(|unit| &unit.generated);
        paths.extend(generated.map(|file| &file.span.source.path));
        paths
    }

    /// Whether it is a unit that may bring a `required_providers` block to the module in `dir`, although
    /// its tree does not lead there. A git source that ends in the module's path may be this repository.
    pub fn may_add_requirements_to(&self, dir: &FilePath) -> bool {
        let Some(unit) = self.unit.as_deref().filter(|_| dir.on_disk().is_some()) else {
            return false;
        };

        match unit.source.as_ref().map(|source| &source.value) {
            None => false,
            Some(Err(_)) => self.adds_requirements(),
            Some(Ok(_)) => unit.git_subfolder().is_some_and(|subfolder| {
                dir.real().ends_with(subfolder)
                    && (!subfolder.is_empty() || self.adds_requirements())
            }),
        }
    }

    /// Whether it is a unit that may run one of the modules of `other` from a branch of this repository, and
    /// so get a change to it once that is committed.
    pub fn may_follow(&self, other: &Self) -> bool {
        let unit = self.unit.as_deref().filter(|unit| unit.follows_a_branch());
        let subfolder = unit.and_then(Unit::git_subfolder);

        subfolder.is_some_and(|subfolder| {
            let mut dirs = other
                .tree
                .nodes
                .iter()
                .flat_map(|node| node.module.dir.on_disk());
            !subfolder.is_empty() && dirs.any(|dir| dir.ends_with(subfolder))
        })
    }

    /// Whether it is a unit that may run modules of the inputs which are not in its tree.
    pub fn may_run_other_modules(&self) -> bool {
        self.unit.as_ref().is_some_and(|unit| {
            let is_computed = unit
                .source
                .as_ref()
                .is_some_and(|source| source.value.is_err());
            unit.git_subfolder().is_some() || (is_computed && self.adds_requirements())
        })
    }

    /// Whether it is a unit that generates a `required_providers` block, or has one in its own files.
    pub fn adds_requirements(&self) -> bool {
        let mut generated = self.unit.iter().flat_map(|unit| &unit.generated);
        let mut own_files = self
            .module()
            .files
            .iter()
            .filter(|file| !file.source.path.is_fetched());

        generated.any(GeneratedFile::may_require_providers)
            || own_files.any(|file| !file.requirement_blocks.is_empty())
    }

    /// The `generate` block that writes the file at `path`, if Terragrunt generates that.
    pub fn generator_of(&self, path: &FilePath) -> Option<&Span> {
        let mut generated = self.unit.iter().flat_map(|unit| &unit.generated);
        let found = generated.find(|file| {
            file.parsed()
                .is_some_and(|parsed| parsed.source.path == *path)
        })?;
        Some(&found.span)
    }

    /// `span`, or the `generate` block if it lies in a generated file.
    pub fn as_written<'a>(&'a self, span: &'a Span) -> &'a Span {
        self.generator_of(&span.source.path).unwrap_or(span)
    }

    /// Terragrunt's `terraform_version_constraint`, if that is valid and excludes the release.
    pub fn excluding_terragrunt_constraint(&self) -> Option<Spanned<&Constraint>> {
        let written = self.unit.as_ref()?.version_constraint.as_ref()?;
        let constraint = written.value.as_ref().ok()?;

        (!constraint.allows(&self.release.version)).then(|| Spanned {
            value: constraint,
            span: written.span.clone(),
        })
    }

    /// Whether `gap` is a module's folder that `init` will not find either. Terragrunt may yet copy
    /// or generate one.
    pub fn lacks_folder(&self, gap: &Gap) -> bool {
        gap.kind == GapKind::InvalidSource || (gap.kind == GapKind::Missing && self.unit.is_none())
    }

    /// Whether it is certainly run as a root, and is not just a module that nothing here calls.
    fn is_deployed(&self) -> bool {
        self.backend.is_some() || self.lock.is_some() || !self.states.is_empty()
    }

    /// Whether it may only ever be called as a module, wherever it lies. What fails only in a root is then
    /// no error.
    pub fn may_be_module(&self) -> bool {
        let mut blocks = self
            .module()
            .files
            .iter()
            .flat_map(|file| &file.provider_blocks);
        let has_sign_of_root = self.is_deployed() || self.unit.is_some() || blocks.next().is_some();

        !has_sign_of_root || self.is_also_called || self.is_library()
    }

    /// Whether it lies where reusable modules are kept, and shows no sign of being run by itself.
    pub fn is_library(&self) -> bool {
        let mut folders_above = self.dir.real().iter().rev().skip(1).take(LIBRARY_DEPTH);
        !self.is_deployed() && folders_above.any(|name| name == "modules")
    }

    /// Whether one of its modules has a resource or a data source of this type.
    pub fn has_resource_type(&self, kind: &str) -> bool {
        let modules = self.tree.nodes.iter().map(|node| &node.module);
        modules
            .flat_map(|module| module.resources.keys())
            .any(|address| &*address.kind == kind)
    }

    /// Each module that needs a provider, with what it says about it.
    pub fn uses<'a>(
        &'a self,
        provider: &Provider,
    ) -> impl Iterator<Item = (&'a ModuleNode, &'a LocalProvider)> + use<'a> {
        self.needs.get(provider).into_iter().flatten().map(|used| {
            let node = &self.tree.nodes[used.node];
            (node, &*node.module.providers[&used.local_name])
        })
    }

    /// A provider's lock entry, or else the one that it has on the other tool's registry.
    pub fn lock_entry(&self, provider: &Provider) -> Option<&LockEntry> {
        let lock = self.lock.as_ref()?;
        lock.entry(provider)
            .or_else(|| lock.entry(&provider.on_registry_of(Tool::Terraform)))
            .or_else(|| lock.entry(&provider.on_registry_of(Tool::Tofu)))
    }

    /// The move that was asked for away from `provider`, if there is one.
    pub fn move_from(&self, provider: &Provider) -> Option<&Move> {
        self.moves.iter().find(|found| found.from == *provider)
    }

    /// The valid constraints on a provider, throughout the tree.
    pub fn terms(&self, provider: &Provider) -> Vec<ModuleConstraint<'_>> {
        let mut terms = Vec::new();
        for (node, local) in self.uses(provider) {
            terms.extend(
                local
                    .constraints()
                    .filter_map(|written| ModuleConstraint::if_valid(node, written)),
            );
        }
        terms
    }

    /// All the constraints on a provider as one.
    pub fn constraint(&self, provider: &Provider) -> Constraint {
        Constraint::all(
            Dialect::Provider,
            self.terms(provider).into_iter().map(|term| term.constraint),
        )
    }

    /// The valid `required_version` constraints that the release checks, throughout the tree.
    pub fn core_terms(&self) -> Vec<ModuleConstraint<'_>> {
        let mut terms = Vec::new();
        for node in &self.tree.nodes {
            let written = node.module.core_constraints(&self.release);
            terms.extend(written.filter_map(|written| ModuleConstraint::if_valid(node, written)));
        }
        terms
    }

    /// A provider from a state as the tool sees it. OpenTofu moves it from Terraform's registry to
    /// its own, unless the configuration names the former.
    pub fn translate(&self, provider: Provider) -> Provider {
        let moves = self.release.tool == Tool::Tofu && !self.needs.contains_key(&provider);
        if moves {
            provider.on_registry_of(Tool::Tofu)
        } else {
            provider
        }
    }

    /// The providers in some of its states, as its tool sees them. The built-in one is left out.
    pub fn providers_in<'a>(
        &self,
        files: impl IntoIterator<Item = &'a StateFile>,
    ) -> BTreeSet<Provider> {
        // Thousands of entries share a few provider strings.
        let mut seen = HashSet::new();
        let mut providers = BTreeSet::new();
        for (_, field) in files.into_iter().flat_map(StateFile::fields) {
            if !seen.insert(field.value.text.as_str()) {
                continue;
            }
            let provider = field
                .reference()
                .and_then(|reference| reference.provider(self.release.tool));
            if let Some(provider) = provider
                && !provider.is_builtin()
            {
                providers.insert(self.translate(provider));
            }
        }
        providers
    }

    /// The entries of a state that each provider has to read. Data sources are read anew, whatever the state has.
    pub fn entries_to_read<'a>(
        &self,
        file: &'a StateFile,
    ) -> BTreeMap<Provider, Vec<&'a Resource>> {
        let states = file.state().filter(|state| !state.has_old_format());
        let entries = states.into_iter().flat_map(|state| &state.resources);

        let mut by_text: HashMap<&str, Vec<&Resource>> = HashMap::new();
        for entry in entries.filter(|entry| entry.has_objects() && !file.is_converted(entry)) {
            by_text
                .entry(&entry.providers[0].value.text)
                .or_default()
                .push(entry);
        }

        let mut by_provider: BTreeMap<Provider, Vec<&Resource>> = BTreeMap::new();
        for entries in by_text.into_values() {
            let provider = entries[0].providers[0]
                .reference()
                .and_then(|reference| reference.provider(self.release.tool));
            if let Some(provider) = provider.filter(|provider| !provider.is_builtin()) {
                by_provider
                    .entry(self.translate(provider))
                    .or_default()
                    .extend(entries);
            }
        }
        by_provider
            .values_mut()
            .for_each(|entries| entries.sort_by_key(|entry| entry.index));
        by_provider
    }

    /// The provider of a resource in the module with this index.
    pub fn provider_of(&self, node: usize, resource: &ResourceAddr) -> Option<Provider> {
        let module = &self.tree.nodes[node].module;
        module.provider(
            module.resources.get(resource)?.local_name(),
            self.release.tool,
        )
    }

    /// The schema against which its use of a provider is judged, if there is one.
    pub fn schema_of(&self, provider: &Provider) -> Option<&Arc<ProviderSchema>> {
        self.versions.get(provider)?.schema()
    }

    /// Whether Terragrunt's constraint, or some `required_version` that the release checks, excludes
    /// that release.
    pub fn excludes_release(&self) -> bool {
        let terms = self.core_terms();
        terms
            .iter()
            .any(|term| !term.constraint.allows(&self.release.version))
            || self.excluding_terragrunt_constraint().is_some()
    }
}
