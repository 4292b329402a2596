//! Reads the configuration in a folder. Each is parsed once, however many roots use it.

use std::env;
use std::path::Path;
use std::sync::Arc;

use super::disk::{Disk, Entry, EntryKind, Folder};
use crate::config::file::ConfigFile;
use crate::config::module::Module;
use crate::config::names::{self, Endings};
use crate::config::pins::{self, Pin};
use crate::config::terragrunt::{self, Environment, Unit};
use crate::config::unreadable::{Cause, Unreadable};
use crate::value::memo::Memo;
use crate::value::path::{FilePath, normalize};
use crate::value::release::Tool;
use crate::value::source::Source;

/// Files with their names in the folder.
type Parsed = Arc<Vec<(String, Arc<ConfigFile>)>>;
/// The tools that the nearest version files name, each with its pin if it has one.
pub type Versions = Arc<Vec<(Tool, &'static str, Option<Pin>)>>;

pub struct Modules<'a> {
    disk: &'a Disk<'a>,
    files: Memo<(FilePath, &'static str), Parsed>,
    modules: Memo<(FilePath, Tool), Arc<Module>>,
    local_sources: Memo<std::path::PathBuf, Option<FilePath>>,
    terragrunt_files: Memo<FilePath, Option<Arc<terragrunt::File>>>,
    units: Memo<FilePath, Option<Arc<Unit>>>,
    versions: Memo<FilePath, Versions>,
}

impl<'a> Modules<'a> {
    pub fn new(disk: &'a Disk<'a>) -> Self {
        Self {
            disk,
            files: Memo::default(),
            modules: Memo::default(),
            local_sources: Memo::default(),
            terragrunt_files: Memo::default(),
            units: Memo::default(),
            versions: Memo::default(),
        }
    }

    fn parse(&self, folder: &Folder, entry: &Entry) -> ConfigFile {
        let (name, is_link) = (entry.text(), entry.kind == EntryKind::Link);
        // A file that many modules link to is reported once, under its own name.
        let path = folder.path_of(entry);
        let path = if is_link {
            self.disk.naming.name(path.real().to_owned())
        } else {
            path
        };
        let Some(source) = self.disk.read(&path) else {
            let source = Source::new(path, Vec::new());
            let unreadable = Unreadable {
                span: source.span(0..0),
                reason: "it could not be opened".into(),
                cause: Cause::Unsure,
            };
            return ConfigFile {
                unreadable: Some(unreadable),
                ..ConfigFile::blank(source, &name)
            };
        };
        ConfigFile {
            is_link,
            ..ConfigFile::parse(source, &name)
        }
    }

    fn parsed(&self, folder: &Folder, endings: &'static Endings) -> Parsed {
        self.files.get((folder.path.clone(), endings[0].0), || {
            Arc::new(
                folder
                    .files(endings)
                    .map(|entry| {
                        (
                            entry.text().into_owned(),
                            Arc::new(self.parse(folder, entry)),
                        )
                    })
                    .collect(),
            )
        })
    }

    fn read_by(
        &self,
        tool: Tool,
        folder: &Folder,
        endings: &'static Endings,
    ) -> Vec<Arc<ConfigFile>> {
        let parsed = self.parsed(folder, endings);
        let read = parsed
            .iter()
            .filter(|(name, _)| names::is_read_by(tool, name, |other| folder.has(other)));
        read.map(|(_, file)| Arc::clone(file)).collect()
    }

    pub fn module(&self, dir: &FilePath, tool: Tool) -> Arc<Module> {
        self.modules.get((dir.clone(), tool), || {
            let folder = self.disk.folder(dir);
            let has_variants = folder.has_tofu_files();
            Arc::new(Module {
                has_variants,
                ..Module::new(
                    dir.clone(),
                    self.read_by(tool, &folder, &names::CONFIGURATION),
                )
            })
        })
    }

    fn test_folders(&self, folder: &Arc<Folder>) -> impl Iterator<Item = Arc<Folder>> {
        [Arc::clone(folder)].into_iter().chain(
            folder
                .has("tests")
                .then(|| self.disk.folder(&folder.path.join("tests"))),
        )
    }

    pub fn tests(&self, dir: &FilePath, tool: Tool) -> Vec<Arc<ConfigFile>> {
        self.test_folders(&self.disk.folder(dir))
            .flat_map(|folder| self.read_by(tool, &folder, &names::TESTS))
            .collect()
    }

    /// The folder that a local source leads to from `dir`, if it is there.
    pub fn local_dir(&self, dir: &FilePath, source: &str) -> Option<FilePath> {
        let path = normalize(&dir.real().join(source));
        self.local_sources.get(path.clone(), || {
            self.disk.resolve(&path).filter(|dir| dir.real().is_dir())
        })
    }

    /// The local folders that the files and tests of a folder call, under either tool; and, if it has
    /// a backend, whether that has any arguments.
    pub fn survey(&self, folder: &Arc<Folder>) -> (Vec<FilePath>, Option<bool>) {
        let tests = self
            .test_folders(folder)
            .map(|folder| self.parsed(&folder, &names::TESTS));
        let all: Vec<Parsed> = [self.parsed(folder, &names::CONFIGURATION)]
            .into_iter()
            .chain(tests)
            .collect();
        let files = || {
            all.iter()
                .flat_map(|parsed| parsed.iter())
                .map(|(_, file)| file)
        };
        let sources = files()
            .flat_map(|file| &file.calls)
            .filter_map(crate::modules::local_source);
        let called = sources
            .filter_map(|source| self.local_dir(&folder.path, &source))
            .filter(|dir| *dir != folder.path)
            .collect();
        (
            called,
            files()
                .find_map(|file| file.backend.as_ref())
                .map(|backend| !backend.arguments.is_empty()),
        )
    }

    pub fn unit(&self, folder: &Folder) -> Option<Arc<Unit>> {
        let path = folder.file(names::TERRAGRUNT)?;
        self.units.get(folder.path.clone(), || {
            Some(Arc::new(terragrunt::evaluate(
                self.file(path.real())?,
                folder.path.real(),
                self,
            )))
        })
    }

    /// The folder of a unit's `source`, if it is a local one that exists.
    pub fn unit_source(&self, dir: &FilePath, unit: &Unit) -> Option<FilePath> {
        let source = unit.source.as_ref()?.value.as_ref().ok()?;
        self.local_dir(dir, source)
            .filter(|_| !source.contains("::") && !source.contains("://"))
    }

    /// As version managers do, the nearest file of each name counts. The search ends at the top of the repository.
    pub fn versions(&self, dir: &FilePath) -> Versions {
        let listed = self.disk.listed(dir);
        let has = |name: &str| {
            listed
                .as_ref()
                .map_or_else(|| dir.real().join(name).exists(), |folder| folder.has(name))
        };
        self.versions.get(dir.clone(), || {
            let parent = dir
                .real()
                .parent()
                .filter(|_| !has(".git"))
                .map(|parent| self.disk.naming.name(parent.to_owned()));
            let above = parent
                .map(|parent| self.versions(&parent))
                .unwrap_or_default();
            let mut own = Vec::new();
            for name in pins::VERSION_FILES.into_iter().filter(|name| has(name)) {
                let found = self
                    .disk
                    .read(&dir.join(name))
                    .map(|source| pins::parse_version_file(&source, name));
                own.extend(
                    found
                        .into_iter()
                        .flatten()
                        .map(|(tool, pin)| (tool, name, pin)),
                );
            }
            if own.is_empty() {
                return above;
            }
            let inherited: Vec<_> = above
                .iter()
                .filter(|(tool, name, _)| !own.iter().any(|(a, b, _)| a == tool && b == name))
                .cloned()
                .collect();
            Arc::new([own, inherited].concat())
        })
    }
}

impl Environment for Modules<'_> {
    fn file(&self, path: &Path) -> Option<Arc<terragrunt::File>> {
        let path = self.disk.naming.name(path.to_owned());
        self.terragrunt_files.get(path.clone(), || {
            path.real()
                .is_file()
                .then(|| self.disk.read(&path))?
                .map(|source| Arc::new(terragrunt::File::parse(source)))
        })
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok()
    }
}
