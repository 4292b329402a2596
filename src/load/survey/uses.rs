//! Finds what a folder's configuration and its Terragrunt unit may use outside their own files.
//!
//! Most files name no path at all. So a file is only searched for a few words, and lexed if it has one.
//! Only a folder with JSON or with a computed `source` is parsed.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;

use crate::config::named_paths::{self, NamedPath};
use crate::config::names::{self, CONFIGURATION, TESTS, UNIT_FILES};
use crate::config::terragrunt::{self, Environment, TerragruntFile};
use crate::io::disk::Folder;
use crate::io::files;
use crate::io::links::through_links;
use crate::load::changes::Changes;
use crate::load::loader::Loader;
use crate::value::path::{FilePath, normalize};
use crate::value::release::Tool;
use crate::value::source::{Source, decode};

/// One of these is in every path that leads out of a folder, or to a module.
const SIGNS_OF_A_PATH: [&str; 2] = ["./", r".\"];

#[derive(Default)]
pub struct Uses {
    /// The files and folders that it names, whether or not they exist.
    pub paths: Vec<PathBuf>,
    /// The real folders that it may call.
    pub modules: Vec<FilePath>,
    /// The paths that have the name of a changed file and may count from a root, as they are written.
    pub written: Vec<String>,
}

pub struct UseFinder<'a> {
    loader: &'a Loader<'a>,
    /// Finds the signs of a path, and the names of the changed files.
    words: AhoCorasick,
    changed_names: AhoCorasick,
}

impl<'a> UseFinder<'a> {
    pub fn new(loader: &'a Loader<'a>, changes: &Changes) -> Self {
        let names: Vec<&str> = changes
            .paths()
            .filter_map(|path| path.file_name()?.to_str())
            .filter(|name| !names::is_one_of(name, &CONFIGURATION))
            .collect();

        Self {
            loader,
            words: searcher(names.iter().chain(&SIGNS_OF_A_PATH)),
            changed_names: searcher(names.iter()),
        }
    }

    pub fn of(&self, folder: &Folder) -> Uses {
        let mut uses = Uses::default();

        let mut files = files_in(folder, &CONFIGURATION);
        if !files.is_empty() {
            for tests in self.loader.modules.test_folders(&folder.path) {
                files.extend(files_in(&tests, &TESTS));
            }
        }

        let mut needs_parser = files
            .iter()
            .any(|path| path.extension().is_some_and(|ending| ending == "json"));
        // A file that cannot be read is reported if its folder is affected in another way.
        for bytes in files.iter().filter_map(|path| files::read_text(path).ok()) {
            let text = decode(&bytes);
            needs_parser |= named_paths::has_computed_source(&text);
            self.add_text(&mut uses, &folder.path, &text);
        }
        if needs_parser {
            self.add_parsed(&mut uses, &folder.path, folder);
        }

        self.add_unit(&mut uses, folder);
        uses
    }

    /// Adds the modules and templates that either tool finds in `folder`. Their paths count from `base`.
    fn add_parsed(&self, uses: &mut Uses, base: &FilePath, folder: &Folder) {
        for tool in [Tool::Terraform, Tool::Tofu] {
            let module = self.loader.modules.module(&folder.path, tool);

            for call in module.calls.values() {
                let by_default = call
                    .doubt
                    .as_ref()
                    .and_then(|doubt| doubt.by_default.as_ref());
                for source in call
                    .source
                    .iter()
                    .chain(by_default.map(|found| &found.source))
                {
                    self.add_path(uses, base, NamedPath::of_source(source));
                }
            }
            for call in module.files.iter().flat_map(|file| &file.template_calls) {
                self.add_path(uses, base, NamedPath::of_template(call));
            }
        }
    }

    /// `base` is the folder from which the paths in `text` count.
    fn add_text(&self, uses: &mut Uses, base: &FilePath, text: &str) {
        if self.words.is_match(text) {
            for named in named_paths::find(text) {
                self.add_path(uses, base, named);
            }
        }
    }

    fn add_path(&self, uses: &mut Uses, base: &FilePath, named: NamedPath) {
        let disk = self.loader.files.disk;
        let path = normalize(&base.real().join(&named.path));

        if named.may_be_a_module() {
            match disk.resolve_folder(base, &named.path) {
                Some(module) => uses.modules.push(module),
                None => uses.paths.push(through_links(&path)),
            }
            uses.paths.push(path.clone());
        }

        if self.changed_names.is_match(&named.path) {
            uses.paths.extend([through_links(&path), path]);
            if named.may_count_from_root {
                uses.written.push(named.path);
            }
        }
    }

    /// What a unit includes and reads is only known by evaluating it.
    fn add_unit(&self, uses: &mut Uses, folder: &Folder) {
        let modules = &self.loader.modules;
        let Some(file) = folder
            .unit_file()
            .and_then(|path| modules.file(path.real()))
        else {
            return;
        };

        let recorder = Recorder {
            environment: modules,
            asked_for: RefCell::default(),
        };
        let unit = terragrunt::evaluate(file, folder.path.real(), &recorder);
        for path in recorder.asked_for.into_inner() {
            uses.paths.extend([through_links(&path), normalize(&path)]);
        }

        // An included `terragrunt.hcl` is told from a unit by the units that include it.
        let included = unit.included.iter();
        let included = included.filter(|path| UNIT_FILES.iter().any(|name| path.ends_with(name)));
        uses.paths
            .extend(included.filter_map(|path| Some(path.parent()?.to_owned())));

        if let Some(Ok(written)) = unit.source.as_ref().map(|source| &source.value) {
            let path = normalize(&folder.path.real().join(written));
            uses.paths.extend([through_links(&path), path]);
        }
        let source = modules.unit_source(&folder.path, &unit);
        let module_dir = source.as_ref().unwrap_or(&folder.path);

        // Its own files are laid over the source, so their paths count from there too.
        self.add_parsed(uses, module_dir, folder);
        for file in unit.generated.iter().filter_map(|file| file.parsed()) {
            self.add_text(uses, module_dir, &file.source.text);
        }
        uses.modules.extend(source);
    }
}

fn searcher<'w>(words: impl Iterator<Item = &'w &'w str>) -> AhoCorasick {
    AhoCorasick::new(words).expect("the names of files are far below the searcher's limits")
}

fn files_in(folder: &Folder, endings: &names::Endings) -> Vec<PathBuf> {
    let entries = folder.files(endings);
    entries
        .map(|entry| folder.path.real().join(&entry.name))
        .collect()
}

/// Notes each path that the evaluation of a unit asks about, even if there is nothing there.
struct Recorder<'a> {
    environment: &'a dyn Environment,
    asked_for: RefCell<Vec<PathBuf>>,
}

impl Recorder<'_> {
    fn note(&self, path: &Path) {
        self.asked_for.borrow_mut().push(path.to_owned());
    }
}

impl Environment for Recorder<'_> {
    fn file(&self, path: &Path) -> Option<Arc<TerragruntFile>> {
        self.note(path);
        self.environment.file(path)
    }

    fn text(&self, path: &Path) -> Option<Arc<Source>> {
        self.note(path);
        self.environment.text(path)
    }

    fn exists(&self, path: &Path) -> bool {
        self.note(path);
        self.environment.exists(path)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.environment.variable(name)
    }
}
