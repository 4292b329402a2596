//! Gives the unit tests of the lower layers real files, and settings made from a real command line.

use std::fs;
use std::path::PathBuf;

use clap::Parser;
use tempfile::TempDir;

use super::arguments::{Cli, Command};
use super::settings::{Settings, SettingsArgs};
use crate::value::path::{FilePath, slashed};

/// A temporary repository.
pub struct TestRepository {
    folder: TempDir,
}

impl TestRepository {
    /// Each file is given as its path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let repository = Self {
            folder: tempfile::tempdir().unwrap(),
        };
        // The search for version files ends here.
        fs::create_dir(repository.path(".git")).unwrap();
        for (name, text) in files {
            repository.write(name, text);
        }
        repository
    }

    pub fn path(&self, name: &str) -> PathBuf {
        dunce::canonicalize(self.folder.path()).unwrap().join(name)
    }

    /// A path from the top of the repository, which is `.` itself.
    pub fn name_of(&self, path: &FilePath) -> String {
        slashed(path.real().strip_prefix(self.path("")).unwrap())
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The settings of `fix INPUT OPTIONS`, with `input` taken from the top of the repository.
    pub fn settings(&self, input: &str, options: &str) -> Settings {
        let mut words: Vec<PathBuf> =
            vec!["terraform-doctor".into(), "fix".into(), self.path(input)];
        words.extend(["--cache-dir".into(), self.path(".git/cache")]);
        words.extend(options.split_whitespace().map(PathBuf::from));

        let Command::Fix(arguments) = Cli::parse_from(words).command else {
            unreachable!("the subcommand is `fix`");
        };
        Settings::new(&SettingsArgs::from(&arguments)).unwrap()
    }
}
