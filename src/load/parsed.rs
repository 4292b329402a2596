//! The results of parsing, kept for the whole run.
//!
//! Each is filed under the identity of the text that it was made from. A file that a plan changes
//! is a new text, so it is parsed again and nothing else is; no entry ever needs to be invalidated.

use std::path::Path;
use std::sync::Arc;

use crate::config::backend::BackendConfig;
use crate::config::features::{self, FeatureUse};
use crate::config::file::ConfigFile;
use crate::config::module::Module;
use crate::config::pipeline::{self, Job};
use crate::config::terragrunt;
use crate::io::disk::{EntryKind, Folder, FolderEntry};
use crate::lockfile::{self, LockFile};
use crate::modules::Manifest;
use crate::value::memo::{ByIdentity, Memo};
use crate::value::path::FilePath;
use crate::value::source::Source;

type ByText<T> = Memo<ByIdentity<Source>, T>;

#[derive(Default)]
pub struct Parsed {
    config_files: Memo<ConfigFileKey, Arc<ConfigFile>>,
    modules: Memo<ModuleKey, Arc<Module>>,
    templates: ByText<Arc<[FeatureUse]>>,
    lock_files: ByText<Arc<LockFile>>,
    terragrunt_files: ByText<Arc<terragrunt::TerragruntFile>>,
    pipelines: ByText<Result<Vec<Arc<Job>>, String>>,
    manifests: ByText<Arc<Manifest>>,
    cached_backends: ByText<Option<BackendConfig>>,
}

#[derive(PartialEq, Eq, Hash)]
struct ConfigFileKey {
    text: ByIdentity<Source>,
    /// A link's own name decides how its target is read, for example as an override file.
    link_name: Option<String>,
}

#[derive(PartialEq, Eq, Hash)]
struct ModuleKey {
    dir: FilePath,
    files: Vec<ByIdentity<ConfigFile>>,
    tofu_only_files: Vec<ByIdentity<ConfigFile>>,
}

impl Parsed {
    /// The configuration or test file that `entry` leads to, whose text is `source`.
    pub fn config_file(&self, source: Arc<Source>, entry: &FolderEntry) -> Arc<ConfigFile> {
        let is_link = entry.kind == EntryKind::Link;
        let key = ConfigFileKey {
            text: ByIdentity::of(&source),
            link_name: is_link.then(|| entry.text().into_owned()),
        };

        self.config_files.get(key, || {
            let mut file = ConfigFile::parse(source, &entry.text());
            file.is_link = is_link;
            Arc::new(file)
        })
    }

    /// The module that these files of a folder make up.
    pub fn module(
        &self,
        dir: &FilePath,
        folder: &Folder,
        files: Vec<Arc<ConfigFile>>,
        tofu_only_files: Vec<Arc<ConfigFile>>,
    ) -> Arc<Module> {
        let key = ModuleKey {
            dir: dir.clone(),
            files: files.iter().map(ByIdentity::of).collect(),
            tofu_only_files: tofu_only_files.iter().map(ByIdentity::of).collect(),
        };

        self.modules.get(key, || {
            let mut module = Module::new(dir.clone(), files);
            module.has_variants = folder.has_tofu_files();
            module.tofu_only_files = tofu_only_files;
            Arc::new(module)
        })
    }

    /// The uses of changed features in a file that `templatefile()` reads.
    pub fn template(&self, source: &Arc<Source>) -> Arc<[FeatureUse]> {
        self.templates.get(ByIdentity::of(source), || {
            features::in_template(source).into()
        })
    }

    pub fn lock_file(&self, source: Arc<Source>) -> Arc<LockFile> {
        self.lock_files.get(ByIdentity::of(&source), || {
            Arc::new(lockfile::parse(source))
        })
    }

    pub fn terragrunt_file(&self, source: Arc<Source>) -> Arc<terragrunt::TerragruntFile> {
        self.terragrunt_files.get(ByIdentity::of(&source), || {
            Arc::new(terragrunt::TerragruntFile::parse(source))
        })
    }

    /// The jobs in a pipeline file, or why it does not parse.
    pub fn pipeline(
        &self,
        source: &Arc<Source>,
        repository: &Path,
    ) -> Result<Vec<Arc<Job>>, String> {
        self.pipelines.get(ByIdentity::of(source), || {
            let jobs = pipeline::parse(source, repository)?;
            Ok(jobs.into_iter().map(Arc::new).collect())
        })
    }

    pub fn manifest(&self, source: &Arc<Source>) -> Arc<Manifest> {
        self.manifests.get(ByIdentity::of(source), || {
            Arc::new(Manifest::parse(&source.text))
        })
    }

    pub fn cached_backend(&self, source: &Arc<Source>) -> Option<BackendConfig> {
        self.cached_backends
            .get(ByIdentity::of(source), || BackendConfig::from_cache(source))
    }
}
