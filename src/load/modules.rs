//! Reads the configuration in a folder: its module, its tests and its Terragrunt unit.
//!
//! Each is put together once in a loading, however many roots use it.

use std::collections::BTreeMap;
use std::env;
use std::path::Path;
use std::sync::Arc;

use super::files::Files;
use super::parsed::Parsed;
use crate::config::file::ConfigFile;
use crate::config::module::Module;
use crate::config::names::{self, Endings};
use crate::config::terragrunt::{self, Environment, Unit};
use crate::config::unreadable::{Cause, Unreadable};
use crate::io::disk::{EntryKind, Folder, FolderEntry};
use crate::syntax::eval::Value;
use crate::value::memo::Memo;
use crate::value::path::FilePath;
use crate::value::release::Tool;
use crate::value::source::{Source, Spanned};

pub struct Modules<'a> {
    files: &'a Files<'a>,
    parsed: &'a Parsed,
    configurations: Memo<FilePath, Arc<[NamedFile]>>,
    modules: Memo<(FilePath, Tool), Arc<Module>>,
    units: Memo<FilePath, Option<Arc<Unit>>>,
}

/// A parsed file with its name in the module's folder, which for a link is not that of its target.
#[derive(Clone)]
pub struct NamedFile {
    pub name: String,
    pub file: Arc<ConfigFile>,
}

impl<'a> Modules<'a> {
    pub fn new(files: &'a Files<'a>, parsed: &'a Parsed) -> Self {
        Self {
            files,
            parsed,
            configurations: Memo::default(),
            modules: Memo::default(),
            units: Memo::default(),
        }
    }

    /// The module in a folder as `tool` reads it.
    pub fn module(&self, dir: &FilePath, tool: Tool) -> Arc<Module> {
        self.modules.get((dir.clone(), tool), || {
            let folder = self.files.folder(dir);
            let all = self.configuration(&folder);
            let unread = all
                .iter()
                .filter(|named| tool == Tool::Terraform && names::is_tofu_only(&named.name));
            let unread = unread.map(|named| Arc::clone(&named.file)).collect();

            self.parsed
                .module(dir, &folder, read_by(tool, &folder, &all), unread)
        })
    }

    /// The test files of the module in a folder as `tool` reads them.
    pub fn tests(&self, dir: &FilePath, tool: Tool) -> Vec<Arc<ConfigFile>> {
        self.test_folders(dir)
            .iter()
            .flat_map(|folder| read_by(tool, folder, &self.parse_all(folder, &names::TESTS)))
            .collect()
    }

    /// The configuration and test files of a folder that either tool reads.
    pub fn files_of_either_tool(&self, folder: &Folder) -> Vec<Arc<ConfigFile>> {
        let mut files: Vec<_> = self
            .configuration(folder)
            .iter()
            .map(|named| Arc::clone(&named.file))
            .collect();
        for tests in self.test_folders(&folder.path) {
            files.extend(
                self.parse_all(&tests, &names::TESTS)
                    .into_iter()
                    .map(|named| named.file),
            );
        }
        files
    }

    pub fn unit(&self, folder: &Folder) -> Option<Arc<Unit>> {
        let Some(path) = folder.unit_file() else {
            return self.stack(folder).map(Arc::new);
        };
        self.units.get(folder.path.clone(), || {
            let file = self.file(path.real())?;
            Some(Arc::new(terragrunt::evaluate(
                file,
                folder.path.real(),
                self,
            )))
        })
    }

    pub fn unit_inputs(
        &self,
        folder: &Folder,
        environment: &dyn Environment,
    ) -> Result<BTreeMap<String, Value>, String> {
        let file = folder.unit_file().and_then(|path| self.file(path.real()));
        let file = file.ok_or("a file that could not be read")?;
        terragrunt::evaluate_inputs(file, folder.path.real(), environment)
    }

    /// Stands in for the units that Terragrunt has yet to generate from a stack file.
    fn stack(&self, folder: &Folder) -> Option<Unit> {
        let path = folder.file(names::STACK_FILE)?;
        if folder.has(names::STACK_FOLDER) {
            return None;
        }

        let unknown = Spanned {
            value: "Terragrunt makes its units from a stack file; run `terragrunt stack generate`"
                .to_owned(),
            span: self.files.read(&path)?.span(0..0),
        };
        Some(Unit {
            unknowns: vec![unknown],
            ..Unit::default()
        })
    }

    /// The folder of a unit's `source`, if it is a local one that exists.
    pub fn unit_source(&self, dir: &FilePath, unit: &Unit) -> Option<FilePath> {
        let source = unit.source.as_ref()?.value.as_ref().ok()?;
        if source.contains("::") || source.contains("://") {
            return None;
        }
        self.files.disk.resolve_folder(dir, source)
    }

    /// Tests lie beside the configuration, or in `tests`.
    pub fn test_folders(&self, dir: &FilePath) -> Vec<Arc<Folder>> {
        let folder = self.files.folder(dir);
        if folder.has("tests") {
            vec![
                Arc::clone(&folder),
                self.files.folder(&folder.path.join("tests")),
            ]
        } else {
            vec![folder]
        }
    }

    /// The configuration files of a folder that either tool reads.
    pub fn configuration(&self, folder: &Folder) -> Arc<[NamedFile]> {
        self.configurations.get(folder.path.clone(), || {
            self.parse_all(folder, &names::CONFIGURATION).into()
        })
    }

    fn parse_all(&self, folder: &Folder, endings: &Endings) -> Vec<NamedFile> {
        folder
            .files(endings)
            .map(|entry| NamedFile {
                name: entry.text().into_owned(),
                file: self.parse(folder, entry),
            })
            .collect()
    }

    fn parse(&self, folder: &Folder, entry: &FolderEntry) -> Arc<ConfigFile> {
        let mut path = folder.path_of(entry);
        if entry.kind == EntryKind::Link {
            // A file that many modules link to is reported once, under its own name.
            path = self.files.disk.name(path.real());
        }

        match self.files.read(&path) {
            Some(source) => self.parsed.config_file(source, entry),
            None => Arc::new(unopened_file(path, &entry.text())),
        }
    }
}

fn read_by(tool: Tool, folder: &Folder, files: &[NamedFile]) -> Vec<Arc<ConfigFile>> {
    files
        .iter()
        .filter(|named| names::is_read_by(tool, &named.name, |other| folder.has(other)))
        .map(|named| Arc::clone(&named.file))
        .collect()
}

/// Stands in for a file that could not be opened, so that its module does not count as complete.
fn unopened_file(path: FilePath, name: &str) -> ConfigFile {
    let source = Source::new(path, Vec::new());
    let unreadable = Unreadable {
        span: source.span(0..0),
        reason: "it could not be opened".into(),
        cause: Cause::Unsure,
    };

    let mut file = ConfigFile::blank(source, name);
    file.unreadable = Some(unreadable);
    file
}

impl Environment for Modules<'_> {
    fn file(&self, path: &Path) -> Option<Arc<terragrunt::TerragruntFile>> {
        Some(self.parsed.terragrunt_file(self.text(path)?))
    }

    fn text(&self, path: &Path) -> Option<Arc<Source>> {
        if !path.is_file() {
            return None;
        }
        self.files.read(&self.files.disk.name(path))
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn variable(&self, name: &str) -> Option<String> {
        env::var(name).ok()
    }
}
