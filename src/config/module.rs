//! A module: the configuration files of one folder, with its override files applied.
//!
//! The fields hold the merged view that Terraform works with. The files keep what each of them
//! says, for the rules that report on, or edit, the place where something is written.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use super::backend::BackendConfig;
use super::block_address::BlockAddress;
use super::blocks::{BlockOrder, Blocks, MergedBlock};
use super::computed_calls;
use super::declarations::Declarations;
use super::features::{CountedResources, FeatureUse};
use super::file::{
    ConfigFile, CoreOrigin, CoreVersion, ModuleCall, Output, ProviderBlock, Requirement,
    ResourceBlock, Variable, WrittenConstraint,
};
use super::index::{Flow, ModuleIndex};
use crate::known::features::Feature;
use crate::value::addr::{Provider, ProviderSource, ResourceAddr};
use crate::value::path::FilePath;
use crate::value::release::{Release, Tool};
use crate::value::source::Span;

pub struct Module {
    pub dir: FilePath,
    /// Ordinary files first, then override files.
    pub files: Vec<Arc<ConfigFile>>,
    /// Whether the folder has files that only one of the tools reads.
    pub has_variants: bool,
    /// The `.tofu` files in its folder, if it was read for Terraform.
    pub tofu_only_files: Vec<Arc<ConfigFile>>,
    pub core_versions: Vec<CoreVersion>,
    /// The providers by local name. Nothing is inherited from a calling module.
    pub providers: BTreeMap<String, Box<LocalProvider>>,
    /// The resources, and the targets of `import` blocks that have no `resource` block.
    pub resources: HashMap<ResourceAddr, Arc<ResourceBlock>>,
    /// The `module` blocks by name.
    pub calls: BTreeMap<String, Arc<ModuleCall>>,
    pub backend: Option<BackendConfig>,
    /// The uses of changed features that no file shows by itself, each with the index of its file.
    features_across_files: Vec<(usize, FeatureUse)>,
    block_order: BlockOrder,
    declarations: OnceLock<Declarations>,
}

/// All that a module says about one local name of a provider, such as `aws`.
pub struct LocalProvider {
    /// Its `required_providers` entry, or else its first mention.
    pub span: Span,
    pub requirement: Option<Requirement>,
    pub blocks: Vec<ProviderBlock>,
}

#[derive(Clone, Copy)]
pub struct MergedOutput<'a> {
    /// The block in an ordinary file.
    pub block: &'a Output,
    pub is_sensitive: bool,
    pub value: &'a Flow,
}

/// A use of a feature that a release changed, and the file that makes it.
pub struct FeatureUseInFile<'a> {
    pub file: &'a ConfigFile,
    pub feature_use: &'a FeatureUse,
}

impl LocalProvider {
    fn first_mentioned_at(span: &Span) -> Self {
        Self {
            span: span.clone(),
            requirement: None,
            blocks: Vec::new(),
        }
    }

    /// Whether a `source` is written, valid or not.
    pub fn has_source(&self) -> bool {
        self.requirement
            .as_ref()
            .is_some_and(|requirement| requirement.source.is_some())
    }

    /// The `source`, if there is a valid one.
    pub fn source(&self) -> Option<&ProviderSource> {
        let written = self.requirement.as_ref()?.source.as_ref()?;
        written.value.as_ref().ok()
    }

    /// The constraint in `required_providers`, and then those in `provider` blocks.
    pub fn constraints(&self) -> impl Iterator<Item = &WrittenConstraint> {
        let required = self
            .requirement
            .as_ref()
            .and_then(|entry| entry.version.as_ref());
        let in_blocks = self
            .blocks
            .iter()
            .filter_map(|block| block.version.as_ref());
        required.into_iter().chain(in_blocks)
    }
}

impl Module {
    pub fn new(dir: FilePath, mut files: Vec<Arc<ConfigFile>>) -> Self {
        files.sort_by_key(|file| file.is_override);

        let mut module = Self {
            dir,
            files: Vec::new(),
            has_variants: false,
            tofu_only_files: Vec::new(),
            features_across_files: Vec::new(),
            block_order: BlockOrder::of(&files),
            declarations: OnceLock::new(),
            core_versions: Vec::new(),
            providers: BTreeMap::new(),
            resources: HashMap::new(),
            calls: BTreeMap::new(),
            backend: None,
        };
        for file in &files {
            module.merge_file(file);
        }

        // Only after the overrides is it known which provider each resource ends up with.
        for block in files.iter().flat_map(|file| &file.resources) {
            let name = module.resources[&block.address].local_name();
            if !module.providers.contains_key(name) {
                let local = LocalProvider::first_mentioned_at(&block.span);
                module.providers.insert(name.to_owned(), Box::new(local));
            }
        }

        computed_calls::fill_in(&mut module.calls, Blocks::all(&files, &module.block_order));
        module.features_across_files = features_across(&files);
        module.files = files;
        // A large estate has many thousands of modules, and a list grows by four items at least.
        module.core_versions.shrink_to_fit();
        module
            .providers
            .values_mut()
            .for_each(|local| local.blocks.shrink_to_fit());
        module
    }

    /// Lays one file over those that came before it.
    fn merge_file(&mut self, file: &ConfigFile) {
        // The core constraints of an override file replace all earlier ones.
        if file.is_override && !file.core_versions.is_empty() {
            self.core_versions.clear();
        }
        self.core_versions.extend_from_slice(&file.core_versions);

        for requirement in &file.requirements {
            let local = self.local_provider(&requirement.name, &requirement.span);
            local.span = requirement.span.clone();
            local.requirement = Some(requirement.clone());
        }
        for block in &file.provider_blocks {
            self.merge_provider_block(block, file.is_override);
        }
        for block in &file.resources {
            self.merge_resource(block);
        }
        for call in &file.calls {
            self.merge_call(call);
        }

        if file.backend.is_some() {
            self.backend.clone_from(&file.backend);
        }
    }

    /// The provider with this local name. It is added if `span` is its first mention.
    fn local_provider(&mut self, name: &str, span: &Span) -> &mut LocalProvider {
        self.providers
            .entry(name.to_owned())
            .or_insert_with(|| Box::new(LocalProvider::first_mentioned_at(span)))
    }

    fn merge_provider_block(&mut self, block: &ProviderBlock, is_override: bool) {
        let blocks = &mut self.local_provider(&block.name, &block.span).blocks;

        if is_override && let Some(base) = blocks.iter_mut().find(|base| base.alias == block.alias)
        {
            if block.version.is_some() {
                base.version.clone_from(&block.version);
            }
            base.is_empty &= block.is_empty;
            return;
        }
        blocks.push(block.clone());
    }

    /// Adds a resource. An `import` block counts only while its target has no `resource` block.
    fn merge_resource(&mut self, block: &Arc<ResourceBlock>) {
        let Some(base) = self.resources.get_mut(&block.address) else {
            self.resources.insert(block.address.clone(), block.clone());
            return;
        };
        if block.is_import {
            return;
        }

        if base.is_import {
            *base = block.clone();
        } else if block.provider.is_some() {
            Arc::make_mut(base).provider.clone_from(&block.provider);
        }
    }

    fn merge_call(&mut self, call: &Arc<ModuleCall>) {
        let Some(base) = self.calls.get_mut(&call.name) else {
            self.calls.insert(call.name.clone(), call.clone());
            return;
        };

        Arc::make_mut(base).merge(call);
    }

    /// Its input variables by name, with the override files applied.
    pub fn variables(&self) -> BTreeMap<&str, Variable> {
        let mut variables: BTreeMap<&str, Variable> = BTreeMap::new();
        for variable in self.files.iter().flat_map(|file| &file.variables) {
            variables
                .entry(&variable.name)
                .and_modify(|base| base.merge(variable))
                .or_insert_with(|| variable.clone());
        }
        variables
    }

    /// One input variable, with the override files applied.
    pub fn variable(&self, name: &str) -> Option<Variable> {
        let files = self.files_with(&BlockAddress::Variable(name.to_owned()));
        let mut blocks =
            files.flat_map(|file| named(&file.variables, name, |variable| &variable.name));

        let mut variable = blocks.next()?.clone();
        for block in blocks {
            variable.merge(block);
        }
        Some(variable)
    }

    /// Its outputs by name, with the override files applied.
    pub fn outputs(&self) -> BTreeMap<&str, MergedOutput<'_>> {
        merge_outputs(self.files.iter().flat_map(|file| &file.outputs))
    }

    /// One output, with the override files applied.
    pub fn output(&self, name: &str) -> Option<MergedOutput<'_>> {
        let files = self.files_with(&BlockAddress::Output(name.to_owned()));
        merge_outputs(files.flat_map(|file| named(&file.outputs, name, |output| &output.name)))
            .remove(name)
    }

    /// Whether `path` is its folder, or one of its files. A link counts as the file that it leads to.
    pub fn contains(&self, path: &FilePath) -> bool {
        self.dir == *path || self.files.iter().any(|file| file.source.path == *path)
    }

    /// The start of each `required_providers` block after the first. Override files may have their own.
    pub fn extra_requirement_blocks(&self) -> impl Iterator<Item = Span> {
        let files = self.files.iter().filter(|file| !file.is_override);
        files
            .flat_map(|file| {
                let blocks = file.requirement_blocks.iter();
                blocks.map(|block| file.source.span(block.start..block.start))
            })
            .skip(1)
    }

    /// Whether every file was read. Only then is something that was not found certainly absent.
    pub fn is_complete(&self) -> bool {
        self.files.iter().all(|file| file.unreadable.is_none())
    }

    pub fn blocks(&self) -> Blocks<'_> {
        Blocks::all(&self.files, &self.block_order)
    }

    pub fn block(&self, address: &BlockAddress) -> Option<MergedBlock<'_>> {
        self.blocks().at(&address.to_string())
    }

    pub fn declarations(&self) -> &Declarations {
        self.declarations
            .get_or_init(|| Declarations::of(self.blocks()))
    }

    /// The index of its blocks and references. The first query that reaches a file parses it again.
    pub fn index(&self) -> ModuleIndex<'_> {
        ModuleIndex::new(self.files.iter().map(|file| &file.index))
    }

    /// The index of only the files that have the block at `address`.
    pub fn index_of(&self, address: &BlockAddress) -> ModuleIndex<'_> {
        ModuleIndex::new(self.files_with(address).map(|file| &file.index))
    }

    fn files_with(&self, address: &BlockAddress) -> impl Iterator<Item = &ConfigFile> + use<'_> {
        self.block(address).into_iter().flat_map(MergedBlock::files)
    }

    /// Every use of a feature about which the releases differ.
    pub fn features(&self) -> impl Iterator<Item = FeatureUseInFile<'_>> {
        let in_files = self.files.iter().flat_map(|file| {
            let uses = file.features.iter();
            uses.map(move |feature_use| FeatureUseInFile { file, feature_use })
        });
        let across = self.features_across_files.iter();

        in_files.chain(across.map(|(index, feature_use)| FeatureUseInFile {
            file: &self.files[*index],
            feature_use,
        }))
    }

    /// Whether Terraform 0.11 could not parse it.
    pub fn has_0_12_syntax(&self) -> bool {
        self.files.iter().any(|file| file.has_0_12_syntax)
    }

    /// Whether it uses this feature, which must be one about which the releases differ.
    pub fn uses(&self, feature: Feature) -> bool {
        self.features()
            .any(|found| found.feature_use.feature == feature)
    }

    /// The provider that a local name stands for, unless its `source` is invalid.
    pub fn provider(&self, name: &str, tool: Tool) -> Option<Provider> {
        match self.providers.get(name) {
            Some(local) if local.has_source() => local.source().map(|source| source.resolve(tool)),
            _ => Some(Provider::implied(name, tool)),
        }
    }

    /// The constraints that `release` checks against its own version.
    ///
    /// From 1.12, OpenTofu takes a `required_version` in a `.tf` file to be about Terraform, and
    /// reads the `language` block, which other releases do not.
    pub fn core_constraints(
        &self,
        release: &Release,
    ) -> impl Iterator<Item = &WrittenConstraint> + use<'_> {
        let ignored = if release.is_from(Tool::Tofu, 1, 12) {
            CoreOrigin::TerraformFile
        } else {
            CoreOrigin::LanguageBlock
        };

        self.core_versions
            .iter()
            .filter(move |core| core.origin != ignored)
            .map(|core| &core.constraint)
    }

    /// Every constraint on the tool's version, whichever release would check it.
    pub fn all_core_constraints(&self) -> impl Iterator<Item = &WrittenConstraint> {
        self.core_versions.iter().map(|core| &core.constraint)
    }
}

fn features_across(files: &[Arc<ConfigFile>]) -> Vec<(usize, FeatureUse)> {
    let blocks = files.iter().flat_map(|file| &file.resources);
    let counted = blocks.filter(|block| block.has_count);
    let Some(counted) = CountedResources::new(counted.map(|block| &block.address).collect()) else {
        return Vec::new();
    };

    let mut uses = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let found = counted.uses_in(&file.source, &file.index).into_iter();
        uses.extend(found.map(|found| (index, found)));
    }
    uses
}

/// The items with this name, of some that are sorted by name.
fn named<'a, T>(items: &'a [T], name: &str, name_of: fn(&T) -> &str) -> &'a [T] {
    let start = items.partition_point(|item| name_of(item) < name);
    &items[start..items.partition_point(|item| name_of(item) <= name)]
}

fn merge_outputs<'a>(
    blocks: impl Iterator<Item = &'a Output>,
) -> BTreeMap<&'a str, MergedOutput<'a>> {
    let mut outputs: BTreeMap<&str, MergedOutput> = BTreeMap::new();
    for block in blocks {
        let merged = outputs.entry(&block.name).or_insert(MergedOutput {
            block,
            is_sensitive: false,
            value: &Flow::Nothing,
        });
        merged.is_sensitive = block.is_sensitive.unwrap_or(merged.is_sensitive);
        merged.value = block.value.as_ref().unwrap_or(merged.value);
    }
    outputs
}

#[cfg(test)]
impl Module {
    /// A module made of files that are given by name and text.
    pub fn of(files: &[(&str, &str)]) -> Self {
        use crate::value::source::Source;

        let files = files
            .iter()
            .map(|(name, text)| Arc::new(ConfigFile::parse(Source::of(name, *text), name)));
        Self::new(FilePath::of("."), files.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_override_replaces_the_whole_entry_and_the_provider_argument() {
        let base = r#"
            terraform {
              required_providers { a = { source = "acme/a" } }
            }
            resource "b_x" "y" {}"#;
        let overriding = r#"
            terraform {
              required_providers { a = { version = "2" } }
            }
            resource "b_x" "y" { provider = a }"#;

        let module = Module::of(&[("a_override.tf", overriding), ("main.tf", base)]);

        assert_eq!(module.providers.keys().collect::<Vec<_>>(), ["a"]);
        assert_eq!(
            module.provider("a", Tool::Terraform).unwrap().short(),
            "hashicorp/a"
        );
    }

    #[test]
    fn the_index_lists_override_files_last() {
        let module = Module::of(&[
            ("a_override.tf", "locals { a = var.overriding }"),
            ("main.tf", "locals { a = var.base }"),
        ]);

        let index = module.index();
        let texts: Vec<_> = index.references().map(|found| found.span.text()).collect();
        assert_eq!(texts, ["var.base", "var.overriding"]);
    }
}
