//! Reads one root: its tool, its modules, its backend and its lock file. Its states come later.

use std::collections::BTreeMap;
use std::slice;
use std::sync::Arc;

use super::backend::{BackendSources, MissingFile};
use super::loader::Loader;
use super::versions::NamedTool;
use crate::config::module::Module;
use crate::config::names::{self, DATA_DIR, LOCK_FILE, STATE_FILE};
use crate::config::terragrunt::Unit;
use crate::io::disk::Folder;
use crate::known::features::{self, Feature};
use crate::lockfile::LockFile;
use crate::model::Model;
use crate::model::answers::Answers;
use crate::model::plugins::Vendored;
use crate::model::root::Root;
use crate::model::tree::ModuleTree;
use crate::model::whereabouts::Whereabouts;
use crate::providers::RootFolders;
use crate::state;
use crate::value::path::FilePath;
use crate::value::release::{Release, Tool};
use crate::value::source::Source;

const TOFU_VERSION_FILE: &str = ".opentofu-version";

impl Loader<'_> {
    /// Completes a root that is among the inputs, and so gets findings of its own.
    pub fn take_as_input(&self, root: &mut Root) {
        root.in_scope = true;
        self.add_vendored_plugins(root);
        self.add_altered_plugins(root);
    }

    /// The index of the root in `dir`. If it is not among the inputs, it is read now, so that a
    /// state or lock file can be judged with it.
    pub fn root_for_context(&self, model: &mut Model, dir: &FilePath) -> usize {
        if let Some(index) = model.roots.iter().position(|root| root.dir == *dir) {
            return index;
        }
        model.roots.extend(self.read_roots(slice::from_ref(dir)));
        model.roots.len() - 1
    }

    /// Fetches nothing, so its tree may want packages. [`Self::read_roots`] gets those too.
    pub fn read_root(&self, dir: &FilePath) -> Root {
        let folder = self.files.folder(dir);
        let lock = self.read_lock_file(&folder);
        let named_tools = self.versions.applying_to(dir);
        let unit = self.modules.unit(&folder);
        let unit_tool = unit.as_ref().and_then(|unit| unit.tool());
        let tool =
            unit_tool.unwrap_or_else(|| self.tool_of(&folder, &named_tools, lock.as_deref()));
        let release = self.policy.release(tool);

        let tree = self.read_modules(dir, &folder, unit.as_deref(), &release);

        let pointer = self.read_in_data_dir(&folder, STATE_FILE);
        let cached_backend = pointer
            .as_ref()
            .and_then(|source| self.shared.parsed.cached_backend(source));
        let overwritten_pointer = pointer.filter(|source| {
            cached_backend.is_none()
                && state::parse(source.text.as_bytes())
                    .state()
                    .is_some_and(|state| !state.has_old_format())
        });
        let sources = BackendSources {
            dir,
            module: &tree.nodes[0].module,
            unit: unit.as_deref(),
            cached: cached_backend.as_ref(),
            other_environments: &[],
        };
        let backend = self.complete_backend(&sources, MissingFile::HidesTheState);

        let data_dir = self.data_dir(&folder);

        let mut root = Root {
            dir: dir.clone(),
            in_scope: false,
            is_also_called: false,
            tool,
            is_tool_named: unit_tool.or(only_named_tool(&folder, &named_tools)) == Some(tool),
            needs: tree.needs(release.tool),
            release,
            tree,
            backend,
            cached_backend,
            environments: Vec::new(),
            unread_environments: Vec::new(),
            may_have_other_states: false,
            cache_copies: unit
                .as_ref()
                .map_or(Vec::new(), |unit| self.cache_copies(&folder, unit)),
            unit,
            pins: named_tools
                .iter()
                .filter_map(|named| named.pin.clone())
                .collect(),
            unclear_version_file: named_tools.iter().find_map(|named| named.unclear.clone()),
            lock,
            states: Vec::new(),
            errored_state: None,
            whereabouts: Whereabouts {
                overwritten_pointer: overwritten_pointer.map(|source| source.path.clone()),
                ..Whereabouts::default()
            },
            misnamed_lock: folder.file(&LOCK_FILE[1..]),
            state_not_read: None,
            vendored: Vendored::default(),
            mirrored: BTreeMap::new(),
            not_installed: Vec::new(),
            altered_plugins: Vec::new(),
            plugins_of_0_12: data_dir
                .as_ref()
                .map(|data_dir| self.plugins_of_0_12(dir, data_dir))
                .unwrap_or_default(),
            data_dir,
            unknown_addresses: Vec::new(),
            moves: Vec::new(),
            offered: BTreeMap::new(),
            unfinished_repair: None,
            faults: Vec::new(),
            versions: BTreeMap::new(),
            answers: Answers::default(),
        };
        if !self.policy.is_target_exact {
            root.release.version = root.pinned_version_in_series();
        }
        self.add_mirrored_and_installed_plugins(&mut root);
        root
    }

    /// Where no file names a tool, a block or argument that only OpenTofu has does so.
    fn tool_of(&self, folder: &Folder, named_tools: &[NamedTool], lock: Option<&LockFile>) -> Tool {
        let tool = tool_in_use(folder, named_tools, lock);
        let is_guess = tool == Tool::Terraform && named_tools.is_empty() && lock.is_none();

        if is_guess && is_written_for_tofu(&self.modules.module(&folder.path, tool)) {
            Tool::Tofu
        } else {
            tool
        }
    }

    fn read_lock_file(&self, folder: &Folder) -> Option<Arc<LockFile>> {
        let source = self.files.read(&folder.file(LOCK_FILE)?)?;
        Some(self.shared.parsed.lock_file(source))
    }

    fn read_modules(
        &self,
        dir: &FilePath,
        folder: &Folder,
        unit: Option<&Unit>,
        release: &Release,
    ) -> ModuleTree {
        let manifest = self
            .read_in_data_dir(folder, "modules/modules.json")
            .map(|source| self.shared.parsed.manifest(&source))
            .unwrap_or_default();

        match unit {
            Some(unit) => self.read_unit_tree(folder, unit, &manifest, release),
            None => self.read_tree(
                dir,
                self.modules.module(dir, release.tool),
                &manifest,
                release,
            ),
        }
    }

    /// `.terraform`, or the folder that `TF_DATA_DIR` names, if it is there.
    fn data_dir(&self, folder: &Folder) -> Option<FilePath> {
        // An absolute `TF_DATA_DIR` can serve one root only: the one in which it was set.
        if let Some(path) = &self.options.data_dir
            && (path.is_relative() || folder.path.real() == self.options.naming.working_dir)
        {
            return self.files.disk.resolve(&folder.path.real().join(path));
        }
        folder.has(DATA_DIR).then(|| folder.path.join(DATA_DIR))
    }

    fn read_in_data_dir(&self, folder: &Folder, name: &str) -> Option<Arc<Source>> {
        let path = self.data_dir(folder)?.join(name);
        if !path.real().is_file() {
            return None;
        }
        self.files.read(&path)
    }

    /// The folders of a root in which provider packages may lie.
    pub fn plugin_folders(&self, root: Option<&Root>, tool: Tool) -> RootFolders {
        let Some(root) = root else {
            return RootFolders {
                tool,
                vendored: None,
                installed: None,
            };
        };

        let folder = self.files.folder(&root.dir);
        RootFolders {
            tool,
            vendored: folder
                .has("terraform.d")
                .then(|| folder.path.join("terraform.d").join("plugins")),
            installed: self.data_dir(&folder).map(|dir| dir.join("providers")),
        }
    }
}

/// Terraform, unless something in or above the folder shows that the root is run with OpenTofu.
/// A version file outranks a `.tofu` file, which may be there only for those who try OpenTofu.
fn tool_in_use(folder: &Folder, named_tools: &[NamedTool], lock: Option<&LockFile>) -> Tool {
    let is_tofu = match only_named_tool(folder, named_tools) {
        Some(Tool::Tofu) => true,
        Some(Tool::Terraform) => folder.has_tofu_files() && !has_terraform_files(folder),
        None => folder.has_tofu_files() || folder.has(TOFU_VERSION_FILE),
    };

    if is_tofu {
        Tool::Tofu
    } else {
        lock.map_or(Tool::Terraform, tool_that_wrote)
    }
}

fn is_written_for_tofu(module: &Module) -> bool {
    let mut used = module.features().map(|found| found.feature_use.feature);

    used.any(|feature| {
        matches!(feature, Feature::Block { .. } | Feature::Argument { .. })
            && features::refuses(feature, &Tool::Terraform.newest())
            && !features::refuses(feature, &Tool::Tofu.newest())
    })
}

/// The tool that the version files name, unless they name both or none. OpenTofu's own file in
/// the folder outranks those for Terraform above it.
fn only_named_tool(folder: &Folder, named_tools: &[NamedTool]) -> Option<Tool> {
    if folder.has(TOFU_VERSION_FILE) && !folder.has(".terraform-version") {
        return Some(Tool::Tofu);
    }

    let tool = named_tools.first()?.tool;
    let is_only = named_tools.iter().all(|named| named.tool == tool);
    is_only.then_some(tool)
}

fn has_terraform_files(folder: &Folder) -> bool {
    folder
        .files(&names::CONFIGURATION)
        .any(|entry| !names::is_tofu_only(&entry.text()))
}

/// The tool that wrote a lock file, by its registry or by the comment at its top.
pub fn tool_that_wrote(lock: &LockFile) -> Tool {
    let has_tofu_entry = lock
        .entries
        .iter()
        .any(|entry| entry.provider.host() == Tool::Tofu.registry());
    if has_tofu_entry || lock.source.text.contains("\"tofu init\"") {
        Tool::Tofu
    } else {
        Tool::Terraform
    }
}
