//! A module: the files of one folder, with override files applied.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::backend::BackendConfig;
use super::file::{
    ConfigFile, CoreOrigin, CoreVersion, ModuleCall, ProviderBlock, Requirement, ResourceBlock,
    WrittenConstraint,
};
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
    pub core_versions: Vec<CoreVersion>,
    /// By local name. Nothing is inherited from a calling module.
    pub providers: BTreeMap<String, LocalProvider>,
    pub resources: HashMap<ResourceAddr, ResourceBlock>,
    pub calls: BTreeMap<String, ModuleCall>,
    pub backend: Option<BackendConfig>,
}

pub struct LocalProvider {
    /// Its `required_providers` entry, else its first mention.
    pub span: Span,
    pub requirement: Option<Requirement>,
    pub blocks: Vec<ProviderBlock>,
}

impl LocalProvider {
    pub fn has_source(&self) -> bool {
        self.requirement
            .as_ref()
            .is_some_and(|requirement| requirement.source.is_some())
    }

    pub fn source(&self) -> Option<&ProviderSource> {
        self.requirement
            .as_ref()?
            .source
            .as_ref()?
            .value
            .as_ref()
            .ok()
    }

    pub fn constraints(&self) -> impl Iterator<Item = &WrittenConstraint> {
        let required = self
            .requirement
            .iter()
            .filter_map(|requirement| requirement.version.as_ref());
        required.chain(
            self.blocks
                .iter()
                .filter_map(|block| block.version.as_ref()),
        )
    }
}

impl Module {
    pub fn new(dir: FilePath, mut files: Vec<Arc<ConfigFile>>) -> Self {
        files.sort_by_key(|file| file.is_override);
        let mut module = Self {
            dir,
            files: Vec::new(),
            has_variants: false,
            core_versions: Vec::new(),
            providers: BTreeMap::new(),
            resources: HashMap::new(),
            calls: BTreeMap::new(),
            backend: None,
        };
        files.iter().for_each(|file| module.merge(file));
        // Only now is it known which provider each resource ends up with.
        for block in files.iter().flat_map(|file| &file.resources) {
            let name = module.resources[&block.address].local_name();
            if !module.providers.contains_key(name) {
                let local = LocalProvider {
                    span: block.span.clone(),
                    requirement: None,
                    blocks: Vec::new(),
                };
                module.providers.insert(name.to_owned(), local);
            }
        }
        Self { files, ..module }
    }

    fn local(&mut self, name: &str, span: &Span) -> &mut LocalProvider {
        let new = || LocalProvider {
            span: span.clone(),
            requirement: None,
            blocks: Vec::new(),
        };
        self.providers.entry(name.to_owned()).or_insert_with(new)
    }

    fn merge(&mut self, file: &ConfigFile) {
        if file.is_override && !file.core_versions.is_empty() {
            self.core_versions.clear();
        }
        self.core_versions
            .extend(file.core_versions.iter().cloned());
        for requirement in &file.requirements {
            let local = self.local(&requirement.name, &requirement.span);
            (local.span, local.requirement) = (requirement.span.clone(), Some(requirement.clone()));
        }
        for block in &file.provider_blocks {
            let blocks = &mut self.local(&block.name, &block.span).blocks;
            match blocks
                .iter_mut()
                .find(|base| file.is_override && base.alias == block.alias)
            {
                Some(base) if block.version.is_some() => base.version.clone_from(&block.version),
                Some(_) => {}
                None => blocks.push(block.clone()),
            }
        }
        for block in &file.resources {
            match self.resources.get_mut(&block.address) {
                Some(_) if block.is_import => {}
                Some(base) if !base.is_import => {
                    base.provider = block.provider.clone().or(base.provider.take())
                }
                _ => drop(self.resources.insert(block.address.clone(), block.clone())),
            }
        }
        for call in &file.calls {
            let merged = self
                .calls
                .entry(call.name.clone())
                .or_insert_with(|| call.clone());
            merged.source = call.source.clone().or(merged.source.take());
            merged.passes_providers |= call.passes_providers;
            merged.version = call.version.clone().or(merged.version.take());
        }
        self.backend = file.backend.clone().or(self.backend.take());
    }

    /// Whether every file was read, so that the absence of something means something.
    pub fn is_complete(&self) -> bool {
        self.files.iter().all(|file| file.unreadable.is_none())
    }

    /// The provider that a local name stands for, unless its `source` is invalid.
    pub fn provider(&self, name: &str, tool: Tool) -> Option<Provider> {
        match self.providers.get(name).filter(|local| local.has_source()) {
            Some(local) => local.source().map(|source| source.resolve(tool)),
            None => Some(Provider::implied(name, tool)),
        }
    }

    /// The constraints that `release` checks against its own version. From 1.12, OpenTofu takes a
    /// `required_version` in a `.tf` file to be about Terraform.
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

#[cfg(test)]
impl Module {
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
        let module = Module::of(&[
            (
                "a_override.tf",
                "terraform {\nrequired_providers { a = { version = \"2\" } }\n}\nresource \"b_x\" \"y\" { provider = a }",
            ),
            (
                "main.tf",
                "terraform {\nrequired_providers { a = { source = \"acme/a\" } }\n}\nresource \"b_x\" \"y\" {}",
            ),
        ]);
        assert_eq!(module.providers.keys().collect::<Vec<_>>(), ["a"]);
        assert_eq!(
            module.provider("a", Tool::Terraform).unwrap().short(),
            "hashicorp/a"
        );
    }
}
