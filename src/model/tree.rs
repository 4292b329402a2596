//! A root's module with all the modules that it calls, and the parts of that which were not seen.
//!
//! A rule may conclude something from an absence only where the tree says that it saw everything.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use semver::Version;

use crate::config::features::FeatureUse;
use crate::config::file::{ConfigFile, ModuleCall};
use crate::config::module::Module;
use crate::config::unreadable::Unreadable;
use crate::value::addr::{ModuleAddress, ModulePath, PackageAddress, Provider};
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::{Source, Span};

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
    /// Whether the module that a Terragrunt unit runs was not read. A gap says why.
    pub lacks_source: bool,
    /// The places at which the user's own code brings in a remote module that was read.
    pub remote_calls: Vec<Arc<RemoteCall>>,
    /// The packages that `--online` has yet to fetch. The loader then reads the tree again.
    pub wanted: Vec<PackageAddress>,
    /// For [`Self::nodes_with`], worked out on first use.
    pub by_path: OnceLock<HashMap<FilePath, Vec<usize>>>,
}

/// A `module` block or a Terragrunt `source` that the user can point at another version.
pub struct RemoteCall {
    pub span: Span,
    /// The index of the node that it leads to.
    pub callee: usize,
    /// None for a kind of source that is never fetched.
    pub address: Option<ModuleAddress>,
    /// The version that a registry gave for it.
    pub version: Option<Version>,
}

pub struct ModuleNode {
    pub module: Arc<Module>,
    /// The shortest chain of calls that leads to it.
    pub path: ModulePath,
    /// The index of the node that each of its calls leads to, by the call's name.
    pub children: BTreeMap<String, usize>,
    /// Whether it is a copy of a remote module, installed or fetched, which the user cannot edit.
    pub is_remote: bool,
    /// The files that its calls of `templatefile()` are known to read.
    pub templates: Vec<FilePath>,
    /// The uses of changed features in those files.
    pub template_features: Vec<FeatureUse>,
    /// The file that each of its `template_file` blocks reads, by the block's name. They are read
    /// only for a migration away from that provider.
    pub provider_templates: BTreeMap<String, Arc<Source>>,
}

impl ModuleNode {
    /// Whether `path` is its folder, one of its files, or one of its templates.
    pub fn contains(&self, path: &FilePath) -> bool {
        self.module.contains(path) || self.templates.contains(path)
    }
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

/// What stands between a module's address and its package in the reason for a failed fetch.
pub const NOT_FETCHED_FROM: &str = "was not fetched from ";

/// How a reason ends if the code most likely has a slip, as opposed to a part that this run could not get at.
const MISTAKES: [&str; 3] = [
    "does not exist",
    "understood",
    "has no source that can be read",
];

impl Gap {
    pub fn is_mistake(&self) -> bool {
        self.kind == GapKind::Missing || MISTAKES.iter().any(|ending| self.reason.ends_with(ending))
    }
    /// For a failed fetch, the package and the cause, without the name of the call.
    pub fn fetch_failure(&self) -> Option<&str> {
        let (_, failure) = self.reason.split_once(NOT_FETCHED_FROM)?;
        (self.kind == GapKind::FetchFailed).then_some(failure)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    /// A remote module that `--online` would fetch.
    NotFetched,
    /// A remote module that was refused, or whose fetch failed.
    FetchFailed,
    /// A remote module that only `init` can install.
    NotInstalled,
    /// A call whose source or version depends on a variable, and that has one by the defaults.
    KnownByDefault,
    /// A local module whose folder is not there.
    Missing,
    /// A source that is neither a path nor an address, such as `stage`, and names no folder either.
    InvalidSource,
    /// A module below the deepest level that is followed.
    TooDeep,
    /// A call that leads back to one of its callers.
    Cycle,
    /// Terragrunt adds something to the root module that could not be worked out.
    Generated,
    /// Terragrunt stops before it runs Terraform.
    Refused,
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
        let lacks_files = node == 0 && self.lacks_terragrunt_files();
        self.nodes[node].module.is_complete() && !lacks_files
    }

    /// Whether Terragrunt may put files into the root module that were not seen.
    pub fn lacks_terragrunt_files(&self) -> bool {
        self.lacks_source || self.has_gap(GapKind::Generated) || self.has_gap(GapKind::Refused)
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

    /// The nodes of which `path` is the folder, a file or a template.
    pub fn nodes_with(&self, path: &FilePath) -> impl Iterator<Item = &ModuleNode> {
        let by_path = self.by_path.get_or_init(|| {
            let mut by_path: HashMap<FilePath, Vec<usize>> = HashMap::new();
            for (index, node) in self.nodes.iter().enumerate() {
                let files = node.module.files.iter().map(|file| &file.source.path);
                for path in files.chain(&node.templates).chain([&node.module.dir]) {
                    by_path.entry(path.clone()).or_default().push(index);
                }
            }
            by_path
        });
        by_path
            .get(path)
            .into_iter()
            .flatten()
            .map(|&index| &self.nodes[index])
    }

    /// The calls in the user's own code through which a file of a remote module is reached.
    pub fn remote_calls_to(&self, path: &FilePath) -> Vec<&Arc<RemoteCall>> {
        // Most findings lie in the user's own files.
        if self.remote_calls.is_empty()
            || !(path.is_fetched() || self.nodes_with(path).any(|node| node.is_remote))
        {
            return Vec::new();
        }

        let (of_unit, of_blocks): (Vec<_>, Vec<_>) =
            self.remote_calls.iter().partition(|call| call.callee == 0);

        let mut calls = of_blocks;
        calls.retain(|call| {
            let reached = self.reached_from(call.callee, |_| true);
            reached.iter().any(|&node| self.nodes[node].contains(path))
        });

        // All else that was fetched came with Terragrunt's source.
        if calls.is_empty() && path.is_fetched() {
            return of_unit;
        }
        calls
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
