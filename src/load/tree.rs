//! Follows a root's module calls, breadth first.
//!
//! Each folder is entered once, so cycles, and modules that are reached along exponentially many
//! paths, cost nothing extra.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::loader::Loader;
use super::tree_cycles::find_cycles;
use super::variant::Variant;
use crate::config::file::{ConfigFile, Doubt, ModuleCall};
use crate::config::module::Module;
use crate::model::tree::{Gap, GapKind, ModuleNode, ModuleTree, RemoteCall};
use crate::modules::{self, Manifest, ModuleDir, ModuleRequest, ModuleSource, NotResolved, Writer};
use crate::value::addr::{ModuleAddress, ModulePath, RemoteSource};
use crate::value::limits::MODULE_DEPTH;
use crate::value::path::FilePath;
use crate::value::release::Release;

impl Loader<'_> {
    /// The tree of a root module. `root_dir` is where `init` runs, which under Terragrunt is another
    /// folder than the module's.
    pub fn read_tree(
        &self,
        root_dir: &FilePath,
        module: Arc<Module>,
        manifest: &Manifest,
        release: &Release,
    ) -> ModuleTree {
        let module_dir = &module.dir.clone();
        let mut builder = TreeBuilder {
            loader: self,
            release,
            root_dir,
            manifest,
            tree: ModuleTree::default(),
            index_by_dir: HashMap::new(),
            followed: 0,
        };
        builder.add_node(module, module_dir.is_fetched(), ModulePath::default());
        builder.follow_new_nodes();
        builder.tree.called = builder.tree.nodes.len();

        // From 1.6 on, both tools also install the modules that tests call.
        if release.is_from(release.tool, 1, 6) {
            for test in self.modules.tests(module_dir, release.tool) {
                builder.add_test(test, module_dir);
            }
        }

        let mut tree = builder.tree;
        // A large estate has many thousands of trees, most of them small.
        tree.nodes.shrink_to_fit();
        tree.gaps.shrink_to_fit();
        tree.gaps.extend(find_cycles(&tree));
        tree
    }
}

struct TreeBuilder<'a> {
    loader: &'a Loader<'a>,
    release: &'a Release,
    root_dir: &'a FilePath,
    manifest: &'a Manifest,
    tree: ModuleTree,
    index_by_dir: HashMap<FilePath, usize>,
    /// How many nodes have had their calls followed.
    followed: usize,
}

impl TreeBuilder<'_> {
    /// The index of the node for a folder, which is added if it is new.
    fn enter(&mut self, found: &ModuleDir, path: ModulePath) -> usize {
        if let Some(index) = self.index_by_dir.get(&found.dir) {
            return *index;
        }

        let module = self.loader.modules.module(&found.dir, self.release.tool);
        self.add_node(module, found.is_remote, path)
    }

    fn add_node(&mut self, module: Arc<Module>, is_remote: bool, path: ModulePath) -> usize {
        let index = self.tree.nodes.len();
        let top = self.tree.nodes.first().map_or(&module, |top| &top.module);
        let templates = self.loader.templates(&module, &top.dir);
        let provider_templates = self.loader.provider_templates(&module, &top.dir);

        self.index_by_dir.insert(module.dir.clone(), index);
        self.tree.nodes.push(ModuleNode {
            module,
            provider_templates,
            templates: templates.paths,
            template_features: templates.features,
            path,
            children: BTreeMap::new(),
            is_remote,
        });
        index
    }

    /// Follows the calls of every node that was added, until that adds no more.
    fn follow_new_nodes(&mut self) {
        while let Some(node) = self.tree.nodes.get(self.followed) {
            let caller = self.followed;
            let module = Arc::clone(&node.module);
            let path = node.path.clone();

            for call in module.calls.values() {
                if let Some(child) = self.follow(caller, call, path.child(&call.name)) {
                    self.tree.nodes[caller]
                        .children
                        .insert(call.name.clone(), child);
                }
            }
            self.followed += 1;
        }
    }

    fn add_test(&mut self, test: Arc<ConfigFile>, module_dir: &FilePath) {
        for call in &test.calls {
            self.follow(0, call, test_call_path(&test, module_dir, call));
        }
        self.follow_new_nodes();
        self.tree.tests.push(test);
    }

    /// The index of the node that a call leads to. If there is none, the tree gets a gap.
    fn follow(&mut self, caller: usize, call: &ModuleCall, path: ModulePath) -> Option<usize> {
        let Callee { found, address } = match self.resolve(caller, call, &path) {
            Ok(callee) => callee,
            Err(NotResolved {
                kind,
                reason,
                wanted,
            }) => {
                self.tree.wanted.extend(wanted.map(|address| *address));
                self.tree.gaps.push(Gap {
                    span: call.span.clone(),
                    kind,
                    reason: format!("{path} {reason}"),
                });
                return None;
            }
        };

        let callee = self.enter(&found, path);
        if found.is_remote && callee > 0 && self.writer(caller, call) == Writer::ScannedCode {
            self.tree.remote_calls.push(Arc::new(RemoteCall {
                span: call.span.clone(),
                callee,
                address,
                version: found.version,
            }));
        }
        Some(callee)
    }

    /// Terragrunt may lay files of the user's own over a root module that was fetched.
    fn writer(&self, caller: usize, call: &ModuleCall) -> Writer {
        let span = call.source_span.as_ref().unwrap_or(&call.span);
        if span.source.path.is_fetched() || (caller > 0 && self.tree.nodes[caller].is_remote) {
            Writer::ThirdParty
        } else {
            Writer::ScannedCode
        }
    }

    fn resolve(
        &self,
        caller: usize,
        call: &ModuleCall,
        path: &ModulePath,
    ) -> Result<Callee, NotResolved> {
        if path.0.len() > MODULE_DEPTH {
            let reason = format!("lies deeper than the limit of {MODULE_DEPTH} modules");
            return Err(NotResolved::new(GapKind::TooDeep, reason));
        }

        let site = CallSite {
            caller,
            writer: self.writer(caller, call),
            path,
        };
        match (&call.doubt, &call.source) {
            (Some(doubt), _) => self.resolve_in_doubt(&site, doubt),
            (None, Some(source)) => self.resolve_source(&site, source, call.version.as_deref()),
            (None, None) => Err(NotResolved::new(
                GapKind::NotInstalled,
                "has no source that can be read",
            )),
        }
    }

    /// The defaults are trusted only if `init` has installed just what they give.
    fn resolve_in_doubt(&self, site: &CallSite, doubt: &Doubt) -> Result<Callee, NotResolved> {
        let reason = format!("has a source or version that depends on {}", doubt.reason);
        let Some(guess) = &doubt.by_default else {
            return Err(NotResolved::new(GapKind::NotInstalled, reason));
        };

        let guessed = self.resolve_source(site, &guess.source, guess.version.as_deref());
        let is_on_trial = matches!(self.loader.variant, Variant::WithDefaults) && site.caller == 0;
        let is_installed = guessed
            .as_ref()
            .is_ok_and(|callee| callee.found.is_remote && !callee.found.dir.is_fetched());

        if is_on_trial || is_installed {
            return guessed;
        }
        Err(NotResolved::new(GapKind::KnownByDefault, reason))
    }

    fn resolve_source(
        &self,
        site: &CallSite,
        source: &str,
        version: Option<&str>,
    ) -> Result<Callee, NotResolved> {
        let source = ModuleSource::parse(source);
        let mut address = match source {
            ModuleSource::Remote(text) => {
                let parsed = RemoteSource::parse(text, self.release.tool);
                Some(modules::address_of(parsed, version, self.release))
            }
            ModuleSource::Local(_) | ModuleSource::BarePath(_) => None,
        };

        // No installed copy may stand in for a version that is on trial.
        let no_manifest = Manifest::default();
        let mut manifest = self.manifest;
        if site.writer == Writer::ScannedCode
            && let Some(Ok(written)) = &address
            && let Some(replacement) = self.loader.variant.replacement(written)
        {
            address = Some(Ok(replacement));
            manifest = &no_manifest;
        }

        let caller = &self.tree.nodes[site.caller];
        let found = modules::resolve(&ModuleRequest {
            source,
            version,
            address: address.as_ref(),
            writer: site.writer,
            call_path: site.path,
            caller: &ModuleDir {
                dir: caller.module.dir.clone(),
                is_remote: caller.is_remote,
                version: None,
            },
            root_dir: self.root_dir,
            release: self.release,
            manifest,
            disk: self.loader.files.disk,
            packages: &self.loader.shared.packages,
        })?;

        let address = address.and_then(Result::ok);
        Ok(Callee { found, address })
    }
}

struct CallSite<'a> {
    /// The index of the calling module's node.
    caller: usize,
    writer: Writer,
    path: &'a ModulePath,
}

/// Where a call leads.
struct Callee {
    found: ModuleDir,
    /// None unless its source is of a kind that can be fetched.
    address: Option<ModuleAddress>,
}

/// The key under which `init` installs a test's module: for the run `setup` in
/// `tests/main.tftest.hcl`, it is `test.tests.main.setup`.
fn test_call_path(test: &ConfigFile, module_dir: &FilePath, call: &ModuleCall) -> ModulePath {
    let shown = test.source.path.shown();
    let file = shown
        .strip_prefix(&format!("{module_dir}/"))
        .unwrap_or(shown);
    let without_endings = file.rsplitn(3, '.').last().unwrap_or(file);

    let parts = ["test"]
        .into_iter()
        .chain(without_endings.split('/'))
        .chain([call.name.as_str()]);
    ModulePath(parts.map(str::to_owned).collect())
}
