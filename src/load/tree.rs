//! Follows a root's module calls, breadth first.
//!
//! Each folder is entered once, so cycles, and modules that are reached along exponentially many
//! paths, cost nothing extra.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::loader::Loader;
use crate::config::file::{ConfigFile, ModuleCall};
use crate::model::tree::{Gap, GapKind, ModuleNode, ModuleTree};
use crate::modules::{self, Manifest, ModuleDir, ModuleRequest, ModuleSource, NotResolved};
use crate::value::addr::ModulePath;
use crate::value::limits::MODULE_DEPTH;
use crate::value::path::FilePath;
use crate::value::release::{Release, Tool};

impl Loader<'_> {
    /// The tree of the module in `module_dir`. `root_dir` is where `init` runs, which under
    /// Terragrunt is another folder.
    pub fn read_tree(
        &self,
        root_dir: &FilePath,
        module_dir: &FilePath,
        manifest: &Manifest,
        release: &Release,
    ) -> ModuleTree {
        let mut builder = TreeBuilder {
            loader: self,
            tool: release.tool,
            root_dir,
            manifest,
            tree: ModuleTree::default(),
            index_by_dir: HashMap::new(),
            followed: 0,
        };
        builder.enter(
            ModuleDir {
                dir: module_dir.clone(),
                installed: false,
            },
            ModulePath::default(),
        );
        builder.follow_new_nodes();
        builder.tree.called = builder.tree.nodes.len();

        // From 1.6 on, both tools also install the modules that tests call.
        if release.is_from(release.tool, 1, 6) {
            for test in self.modules.tests(module_dir, release.tool) {
                builder.add_test(test, module_dir);
            }
        }

        let mut tree = builder.tree;
        tree.gaps.extend(find_cycles(&tree));
        tree
    }
}

struct TreeBuilder<'a> {
    loader: &'a Loader<'a>,
    tool: Tool,
    root_dir: &'a FilePath,
    manifest: &'a Manifest,
    tree: ModuleTree,
    index_by_dir: HashMap<FilePath, usize>,
    /// How many nodes have had their calls followed.
    followed: usize,
}

impl TreeBuilder<'_> {
    /// The index of the node for a folder, which is added if it is new.
    fn enter(&mut self, found: ModuleDir, path: ModulePath) -> usize {
        if let Some(index) = self.index_by_dir.get(&found.dir) {
            return *index;
        }

        let index = self.tree.nodes.len();
        let module = self.loader.modules.module(&found.dir, self.tool);
        let top_dir = self
            .tree
            .nodes
            .first()
            .map_or(&found.dir, |top| &top.module.dir);
        let template_features = self.loader.template_features(&module, top_dir);

        self.tree.nodes.push(ModuleNode {
            module,
            template_features,
            path,
            children: BTreeMap::new(),
            installed: found.installed,
        });
        self.index_by_dir.insert(found.dir, index);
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
        match self.resolve(caller, call, &path) {
            Ok(found) => Some(self.enter(found, path)),
            Err(NotResolved { kind, reason }) => {
                self.tree.gaps.push(Gap {
                    span: call.span.clone(),
                    kind,
                    reason: format!("{path} {reason}"),
                });
                None
            }
        }
    }

    fn resolve(
        &self,
        caller: usize,
        call: &ModuleCall,
        path: &ModulePath,
    ) -> Result<ModuleDir, NotResolved> {
        if path.0.len() > MODULE_DEPTH {
            let reason = format!("lies deeper than the limit of {MODULE_DEPTH} modules");
            return Err(NotResolved {
                kind: GapKind::TooDeep,
                reason,
            });
        }

        let caller = &self.tree.nodes[caller];
        modules::resolve(&ModuleRequest {
            source: ModuleSource::of(call),
            call_path: path,
            caller: &ModuleDir {
                dir: caller.module.dir.clone(),
                installed: caller.installed,
            },
            root_dir: self.root_dir,
            manifest: self.manifest,
            disk: self.loader.files.disk,
        })
    }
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

#[derive(Clone, Copy)]
enum Visit {
    NotYet,
    /// It is on the way from the root to the node that is being looked at.
    Open,
    Finished,
}

/// The calls that lead back to one of their callers. The search keeps its own stack, since a chain
/// of modules may be longer than the thread's would allow.
fn find_cycles(tree: &ModuleTree) -> Vec<Gap> {
    let mut gaps = Vec::new();
    let mut visits = vec![Visit::NotYet; tree.nodes.len()];
    visits[0] = Visit::Open;
    let mut stack = vec![(0, tree.nodes[0].children.iter())];

    while let Some((caller, remaining_calls)) = stack.last_mut() {
        let Some((name, &callee)) = remaining_calls.next() else {
            visits[*caller] = Visit::Finished;
            stack.pop();
            continue;
        };

        match visits[callee] {
            Visit::Open => gaps.push(Gap {
                span: tree.nodes[*caller].module.calls[name].span.clone(),
                kind: GapKind::Cycle,
                reason: format!(
                    "module.{name} leads back to {}, which calls it",
                    tree.nodes[callee].module.dir
                ),
            }),
            Visit::Finished => {}
            Visit::NotYet => {
                visits[callee] = Visit::Open;
                stack.push((callee, tree.nodes[callee].children.iter()));
            }
        }
    }
    gaps
}
