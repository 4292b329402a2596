//! A root module with the modules that it calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::plugins::Vendored;
use crate::config::backend::BackendConfig;
use crate::config::file::ConfigFile;
use crate::config::file::WrittenConstraint;
use crate::config::module::{LocalProvider, Module};
use crate::config::pins::Pin;
use crate::config::terragrunt::Unit;
use crate::config::unreadable::Unreadable;
use crate::lockfile::LockFile;
use crate::value::addr::{ModulePath, Provider};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::{Release, Tool, V0_13};
use crate::value::source::Span;

pub struct Root {
    pub dir: FilePath,
    /// False if it was read only because a state or lock file that was given belongs to it.
    pub in_scope: bool,
    /// The tool that it uses today, which `--target` may differ from.
    pub tool: Tool,
    pub release: Release,
    pub tree: ModuleTree,
    /// The nodes and local names that need each provider. The built-in one is left out.
    pub needs: BTreeMap<Provider, Vec<(usize, String)>>,
    /// As `init` would see it, with `--backend-config`, the pointer and Terragrunt taken in.
    pub backend: Option<BackendConfig>,
    pub cached_backend: Option<BackendConfig>,
    pub unit: Option<Arc<Unit>>,
    pub pins: Vec<Pin>,
    pub lock: Option<Arc<LockFile>>,
    /// Indexes into the model's states.
    pub states: Vec<usize>,
    pub state_not_read: Option<String>,
    pub vendored: Vendored,
    /// The providers that some filesystem mirror holds, with their platforms.
    pub mirrored: BTreeMap<Provider, BTreeSet<Platform>>,
    /// Locked providers that `.terraform` exists but lacks.
    pub not_installed: Vec<Provider>,
}

#[derive(Default)]
pub struct ModuleTree {
    /// The root first. A folder appears once, however many paths lead to it.
    pub nodes: Vec<ModuleNode>,
    pub tests: Vec<Arc<ConfigFile>>,
    pub gaps: Vec<Gap>,
    /// Terragrunt files that do not parse.
    pub unreadable: Vec<Unreadable>,
    /// How many nodes the root itself calls. Only tests call the rest.
    pub called: usize,
}

pub struct ModuleNode {
    pub module: Arc<Module>,
    /// The shortest way to it.
    pub path: ModulePath,
    pub children: BTreeMap<String, usize>,
    /// Whether it is `init`'s copy of a remote module.
    pub installed: bool,
}

/// Something that belongs to the configuration and was not seen.
pub struct Gap {
    pub span: Span,
    pub kind: GapKind,
    pub reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapKind {
    NotInstalled,
    Missing,
    Cycle,
    /// Terragrunt adds files to the root module.
    Generated,
}

/// A constraint on a provider, and the module that makes it.
pub struct ModuleConstraint<'a> {
    pub node: &'a ModuleNode,
    pub span: &'a Span,
    pub constraint: &'a Constraint,
}

impl<'a> ModuleConstraint<'a> {
    fn valid((node, written): (&'a ModuleNode, &'a WrittenConstraint)) -> Option<Self> {
        Some(Self {
            node,
            span: &written.span,
            constraint: written.value.as_ref().ok()?,
        })
    }
}

impl ModuleTree {
    pub fn needs(&self, tool: Tool) -> BTreeMap<Provider, Vec<(usize, String)>> {
        let mut needs: BTreeMap<Provider, Vec<_>> = BTreeMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            // A name with no source in a module that is not wholly known may have one after all.
            let known = node
                .module
                .providers
                .iter()
                .filter(|(_, local)| local.has_source() || self.is_whole(index));
            for (provider, name) in
                known.filter_map(|(name, _)| Some((node.module.provider(name, tool)?, name)))
            {
                needs
                    .entry(provider)
                    .or_default()
                    .push((index, name.clone()));
            }
        }
        // Only OpenTofu counts the provider blocks of test files.
        let blocks = self
            .tests
            .iter()
            .flat_map(|test| &test.provider_blocks)
            .filter(|_| tool == Tool::Tofu);
        for provider in blocks.filter_map(|block| self.nodes[0].module.provider(&block.name, tool))
        {
            needs.entry(provider).or_default();
        }
        needs.retain(|provider, _| !provider.is_builtin());
        needs
    }

    /// Whether all the files of one node were read.
    pub fn is_whole(&self, node: usize) -> bool {
        self.nodes[node].module.is_complete()
            && (node > 0 || self.gaps.iter().all(|gap| gap.kind != GapKind::Generated))
    }

    /// Whether every module and test was read, so that the absence of something means something.
    pub fn is_complete(&self) -> bool {
        self.gaps.is_empty() && self.unreadable_files().next().is_none()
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
            index = match self.nodes[index].children.get(call) {
                Some(child) => *child,
                None if self.is_whole(index)
                    && !self.nodes[index].module.calls.contains_key(call) =>
                {
                    return ModuleLookup::Gone;
                }
                None => return ModuleLookup::NotSeen,
            };
        }
        ModuleLookup::Found(index)
    }
}

pub enum ModuleLookup {
    Found(usize),
    /// The configuration certainly has no such module.
    Gone,
    NotSeen,
}

impl Root {
    pub fn module(&self) -> &Arc<Module> {
        &self.tree.nodes[0].module
    }

    pub fn module_at(&self, path: &ModulePath) -> Option<&Module> {
        match self.tree.find(path) {
            ModuleLookup::Found(index) => Some(&self.tree.nodes[index].module),
            ModuleLookup::Gone | ModuleLookup::NotSeen => None,
        }
    }

    /// Whether it is certainly run as a root, and is not just a module that nothing here calls.
    pub fn is_deployed(&self) -> bool {
        self.backend.is_some() || self.lock.is_some() || !self.states.is_empty()
    }

    /// Whether it lies where reusable modules are kept, and shows no sign of being run by itself.
    pub fn is_library(&self) -> bool {
        !self.is_deployed()
            && self
                .dir
                .real()
                .iter()
                .rev()
                .skip(1)
                .take(3)
                .any(|part| part == "modules")
    }

    pub fn uses<'a>(
        &'a self,
        provider: &Provider,
    ) -> impl Iterator<Item = (&'a ModuleNode, &'a LocalProvider)> + use<'a> {
        let uses = self.needs.get(provider).into_iter().flatten();
        uses.map(|(index, name)| {
            (
                &self.tree.nodes[*index],
                &self.tree.nodes[*index].module.providers[name],
            )
        })
    }

    /// The valid constraints on a provider, throughout the tree.
    pub fn terms(&self, provider: &Provider) -> Vec<ModuleConstraint<'_>> {
        let written = self
            .uses(provider)
            .flat_map(|(node, local)| local.constraints().map(move |written| (node, written)));
        written.filter_map(ModuleConstraint::valid).collect()
    }

    pub fn constraint(&self, provider: &Provider) -> Constraint {
        Constraint::all(
            Dialect::Provider,
            self.terms(provider).into_iter().map(|term| term.constraint),
        )
    }

    /// The valid `required_version` constraints that the release checks, throughout the tree.
    pub fn core_terms(&self) -> Vec<ModuleConstraint<'_>> {
        let written = self.tree.nodes.iter().flat_map(|node| {
            node.module
                .core_constraints(&self.release)
                .map(move |written| (node, written))
        });
        written.filter_map(ModuleConstraint::valid).collect()
    }

    /// The `required_version` or version file that allows nothing from 0.13 on. No release could
    /// run such a root once its state had source addresses.
    pub fn pinned_before_0_13(&self) -> Option<&Span> {
        let written = self
            .tree
            .nodes
            .iter()
            .flat_map(|node| node.module.all_core_constraints());
        let written = written.chain(self.unit.iter().flat_map(|unit| &unit.core_constraints));
        let required =
            written.filter_map(|written| Some((written.value.as_ref().ok()?, &written.span)));
        let mut all = required.chain(
            self.pins
                .iter()
                .filter(|pin| pin.tool == self.tool)
                .map(|pin| (&pin.allowed, &pin.span)),
        );
        all.find(|(allowed, _)| allowed.lowest_from(&V0_13).is_none())
            .map(|(_, span)| span)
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

    /// The words that run the release's command in this root.
    pub fn command_words(&self) -> Vec<String> {
        self.command_words_of(self.release.tool)
    }

    pub fn command_words_of(&self, tool: Tool) -> Vec<String> {
        if self.unit.is_some() {
            return [
                "terragrunt",
                "run",
                "--working-dir",
                &self.dir.argument(),
                "--",
            ]
            .map(String::from)
            .into();
        }
        let chdir = (self.dir.shown() != ".").then(|| format!("-chdir={}", self.dir));
        [tool.command().to_owned()]
            .into_iter()
            .chain(chdir)
            .collect()
    }
}
