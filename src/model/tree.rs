//! A root's module with all the modules that it calls, and the parts of that which were not seen.
//!
//! A rule may conclude something from an absence only where the tree says that it saw everything.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use crate::config::features::FeatureUse;
use crate::config::file::{ConfigFile, ModuleCall};
use crate::config::module::Module;
use crate::config::unreadable::Unreadable;
use crate::value::addr::{ModulePath, Provider};
use crate::value::release::Tool;
use crate::value::source::Span;

#[derive(Default)]
pub struct ModuleTree {
    /// The root module first. A folder appears once, however many calls lead to it.
    pub nodes: Vec<ModuleNode>,
    /// The root's test files, if the release reads any.
    pub tests: Vec<Arc<ConfigFile>>,
    pub gaps: Vec<Gap>,
    /// Terragrunt files that do not parse.
    pub unreadable: Vec<Unreadable>,
    /// How many nodes, from the first on, the root itself reaches. Only tests call the rest.
    pub called: usize,
}

pub struct ModuleNode {
    pub module: Arc<Module>,
    /// The shortest chain of calls that leads to it.
    pub path: ModulePath,
    /// The index of the node that each of its calls leads to, by the call's name.
    pub children: BTreeMap<String, usize>,
    /// Whether it is `init`'s copy of a remote module.
    pub installed: bool,
    /// The uses of changed features in the files that its calls of `templatefile()` read.
    pub template_features: Vec<FeatureUse>,
}

/// A `module` block, with the indexes of the nodes on either side of it.
pub struct CallInTree<'a> {
    pub block: &'a ModuleCall,
    pub caller: usize,
    /// None if the module was not read.
    pub callee: Option<usize>,
}

/// A module's need for a provider.
pub struct ProviderUse {
    /// The index of the module's node.
    pub node: usize,
    /// What that module calls the provider.
    pub local_name: String,
}

/// Something that belongs to the configuration and was not seen.
pub struct Gap {
    pub span: Span,
    pub kind: GapKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// A remote module that `init` has not installed.
    NotInstalled,
    /// A local module whose folder is not there.
    Missing,
    /// A source that is neither a path nor an address, such as `stage`, and names no folder either.
    InvalidSource,
    /// A module below the deepest level that is followed.
    TooDeep,
    /// A call that leads back to one of its callers.
    Cycle,
    /// Terragrunt adds files to the root module.
    Generated,
}

/// The answer to whether the configuration has a module at some address.
pub enum ModuleLookup {
    /// The index of its node.
    Found(usize),
    /// The configuration certainly has no such module.
    Gone,
    NotSeen,
}

impl ModuleTree {
    /// The providers that `init` must install, each with the nodes and local names that need it.
    pub fn needs(&self, tool: Tool) -> BTreeMap<Provider, Vec<ProviderUse>> {
        let mut needs: BTreeMap<Provider, Vec<_>> = BTreeMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            for (name, local) in &node.module.providers {
                // A name with no source may get one from a file that was not seen.
                let is_certain = local.has_source() || self.is_whole(index);
                if is_certain && let Some(provider) = node.module.provider(name, tool) {
                    needs.entry(provider).or_default().push(ProviderUse {
                        node: index,
                        local_name: name.clone(),
                    });
                }
            }
        }

        // Only OpenTofu counts the provider blocks of test files.
        if tool == Tool::Tofu {
            for block in self.tests.iter().flat_map(|test| &test.provider_blocks) {
                if let Some(provider) = self.nodes[0].module.provider(&block.name, tool) {
                    needs.entry(provider).or_default();
                }
            }
        }

        needs.retain(|provider, _| !provider.is_builtin());
        needs
    }

    /// Whether all the files of one node were read.
    pub fn is_whole(&self, node: usize) -> bool {
        let gets_generated_files = node == 0 && self.has_gap(GapKind::Generated);
        self.nodes[node].module.is_complete() && !gets_generated_files
    }

    /// Whether every module and test was read.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.unreadable_files().next().is_none()
    }

    /// The `module` blocks of every node.
    pub fn calls(&self) -> impl Iterator<Item = CallInTree<'_>> {
        self.nodes.iter().enumerate().flat_map(|(caller, node)| {
            node.module.calls.values().map(move |block| CallInTree {
                block,
                caller,
                callee: node.children.get(&block.name).copied(),
            })
        })
    }

    /// The nodes that `start` leads to, itself first. A call is followed only if `follows` agrees.
    pub fn reached_from(&self, start: usize, follows: impl Fn(&ModuleCall) -> bool) -> Vec<usize> {
        let mut seen = HashSet::from([start]);
        let mut reached = vec![start];

        let mut next = 0;
        while let Some(&index) = reached.get(next) {
            let node = &self.nodes[index];
            for (name, &child) in &node.children {
                if follows(&node.module.calls[name]) && seen.insert(child) {
                    reached.push(child);
                }
            }
            next += 1;
        }
        reached
    }

    pub fn has_gap(&self, kind: GapKind) -> bool {
        self.gaps.iter().any(|gap| gap.kind == kind)
    }

    pub fn unreadable_files(&self) -> impl Iterator<Item = &Unreadable> {
        let files = self
            .nodes
            .iter()
            .flat_map(|node| &node.module.files)
            .chain(&self.tests);
        files
            .filter_map(|file| file.unreadable.as_ref())
            .chain(&self.unreadable)
    }

    pub fn find(&self, path: &ModulePath) -> ModuleLookup {
        let mut index = 0;
        for call in &path.0 {
            let node = &self.nodes[index];
            let Some(child) = node.children.get(call) else {
                let is_gone = self.is_whole(index) && !node.module.calls.contains_key(call);
                return if is_gone {
                    ModuleLookup::Gone
                } else {
                    ModuleLookup::NotSeen
                };
            };
            index = *child;
        }
        ModuleLookup::Found(index)
    }
}
