//! Follows a root's module calls. Each folder is entered once, so cycles and modules that are
//! reached along exponentially many paths cost nothing extra.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::Loader;
use crate::config::file::ModuleCall;
use crate::model::root::{Gap, GapKind, ModuleNode, ModuleTree};
use crate::modules::manifest::Manifest;
use crate::value::addr::ModulePath;
use crate::value::limits::MODULE_DEPTH;
use crate::value::path::FilePath;
use crate::value::release::{Release, Tool};

struct Builder<'a> {
    loader: &'a Loader<'a>,
    tool: Tool,
    root_dir: &'a FilePath,
    manifest: &'a Manifest,
    tree: ModuleTree,
    by_dir: HashMap<FilePath, usize>,
}

impl Loader<'_> {
    /// The tree of the module in `module_dir`. `root_dir` is where `init` runs.
    pub fn tree(
        &self,
        root_dir: &FilePath,
        module_dir: &FilePath,
        manifest: &Manifest,
        release: &Release,
    ) -> ModuleTree {
        let mut builder = Builder {
            loader: self,
            tool: release.tool,
            root_dir,
            manifest,
            tree: ModuleTree::default(),
            by_dir: HashMap::new(),
        };
        builder.enter(module_dir.clone(), ModulePath::default(), false);
        let mut done = builder.follow_from(0);
        builder.tree.called = done;
        if release.is_from(release.tool, 1, 6) {
            builder.tree.tests = self.modules.tests(module_dir, release.tool);
        }
        for test in builder.tree.tests.clone() {
            let file = test
                .source
                .path
                .shown()
                .strip_prefix(&format!("{module_dir}/"))
                .unwrap_or(test.source.path.shown());
            let stem = file.rsplitn(3, '.').last().unwrap_or(file);
            for call in &test.calls {
                let key = ["test"]
                    .into_iter()
                    .chain(stem.split('/'))
                    .chain([call.name.as_str()]);
                builder.follow(0, call, ModulePath(key.map(str::to_owned).collect()));
            }
            done = builder.follow_from(done);
        }
        let mut tree = builder.tree;
        let cycles = cycles(&tree, 0, &mut vec![None; tree.nodes.len()]);
        tree.gaps.extend(cycles);
        tree
    }
}

impl Builder<'_> {
    fn enter(&mut self, dir: FilePath, path: ModulePath, installed: bool) -> usize {
        *self.by_dir.entry(dir).or_insert_with_key(|dir| {
            let module = self.loader.modules.module(dir, self.tool);
            self.tree.nodes.push(ModuleNode {
                module,
                path,
                children: BTreeMap::new(),
                installed,
            });
            self.tree.nodes.len() - 1
        })
    }

    /// Follows the calls of the nodes from `index` on, breadth first, and returns how many nodes there then are.
    fn follow_from(&mut self, mut index: usize) -> usize {
        while let Some(node) = self.tree.nodes.get(index) {
            let (module, path) = (Arc::clone(&node.module), node.path.clone());
            for call in module.calls.values() {
                let child = self.follow(index, call, path.child(&call.name));
                self.tree.nodes[index]
                    .children
                    .extend(child.map(|child| (call.name.clone(), child)));
            }
            index += 1;
        }
        index
    }

    fn follow(&mut self, from: usize, call: &ModuleCall, path: ModulePath) -> Option<usize> {
        let (parent, modules) = (&self.tree.nodes[from], &self.loader.modules);
        let installed =
            || modules.local_dir(self.root_dir, &self.manifest.dir(&path.0.join("."), call)?);
        let found = match crate::modules::local_source(call) {
            _ if path.0.len() > MODULE_DEPTH => Err((
                GapKind::Missing,
                format!("lies deeper than the limit of {MODULE_DEPTH} modules"),
            )),
            Some(source) => (modules
                .local_dir(&parent.module.dir, &source)
                .map(|dir| (dir, parent.installed)))
            .ok_or_else(|| {
                (
                    GapKind::Missing,
                    format!("is at {source}, which does not exist"),
                )
            }),
            None => installed()
                .map(|dir| (dir, true))
                .ok_or_else(|| (GapKind::NotInstalled, "is not installed".to_owned())),
        };
        match found {
            Ok((dir, installed)) => return Some(self.enter(dir, path, installed)),
            Err((kind, reason)) => self.tree.gaps.push(Gap {
                span: call.span.clone(),
                kind,
                reason: format!("{path} {reason}"),
            }),
        }
        None
    }
}

/// The calls that lead back to a module on the way to them. `open` is true for those, and false for finished ones.
fn cycles(tree: &ModuleTree, start: usize, open: &mut [Option<bool>]) -> Vec<Gap> {
    let mut found = Vec::new();
    let mut stack = vec![(start, tree.nodes[start].children.iter())];
    open[start] = Some(true);
    while let Some((index, children)) = stack.last_mut() {
        let Some((name, &child)) = children.next() else {
            open[*index] = Some(false);
            stack.pop();
            continue;
        };
        match open[child] {
            Some(true) => {
                let reason = format!(
                    "module.{name} leads back to {}, which calls it",
                    tree.nodes[child].module.dir
                );
                found.push(Gap {
                    span: tree.nodes[*index].module.calls[name].span.clone(),
                    kind: GapKind::Cycle,
                    reason,
                });
            }
            Some(false) => {}
            None => {
                open[child] = Some(true);
                stack.push((child, tree.nodes[child].children.iter()));
            }
        }
    }
    found
}
