//! A scratch project to run the binary in, and the sample state that many tests share.
//!
//! The binary gets an empty environment and a home folder of its own, so no test sees the
//! developer's CLI configuration, caches or credentials.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// A state that Terraform 0.12.31 wrote, with legacy addresses for `null` and `random`.
pub const LEGACY_STATE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");

pub const BACKUP_FOLDER: &str = ".terraform-doctor-backups";
/// What shows that the folders below it are not run by Terraform 0.11.
pub const VERSION_FILE: (&str, &str) = (".terraform-version", "1.15.9\n");
pub const STATE_FILE: &str = "terraform.tfstate";

/// Every value of `--format`.
pub const FORMATS: [&str; 6] = ["text", "json", "sarif", "github", "gitlab", "markdown"];

/// What `fix` makes of [`LEGACY_STATE`].
pub fn repaired_state() -> String {
    include_str!("../../testdata/state-samples/minimal-edit-of-0.12.31.tfstate")
        .replace("0.12.31", "0.13.0")
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn testdata(path: &str) -> PathBuf {
    repository().join("testdata").join(path)
}

/// The names of the files and folders in a folder, sorted.
pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_string_lossy().into())
        .collect();
    names.sort();
    names
}

/// Copies contents only. File modes depend on how the repository was checked out.
fn copy_tree(from: &Path, to: &Path) {
    if !from.is_dir() {
        fs::write(to, fs::read(from).unwrap()).unwrap();
        return;
    }

    fs::create_dir_all(to).unwrap();
    for name in names_in(from) {
        copy_tree(&from.join(&name), &to.join(&name));
    }
}

/// The items of a JSON array.
#[track_caller]
pub fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The text of a JSON string.
#[track_caller]
pub fn text(string: &Value) -> &str {
    string.as_str().unwrap()
}

/// A temporary home folder, with the working folder `work` inside it.
pub struct Project {
    home: TempDir,
}

impl Project {
    pub fn empty() -> Self {
        let project = Self {
            home: tempfile::tempdir().unwrap(),
        };
        fs::create_dir(project.folder()).unwrap();
        project
    }

    /// A project with these files, each given as its path and its text.
    pub fn new(files: &[(&str, &str)]) -> Self {
        let project = Self::empty();
        for (name, text) in files {
            project.write(name, text);
        }
        project
    }

    /// The working folder of every run.
    pub fn folder(&self) -> PathBuf {
        self.home.path().join("work")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn make_read_only(&self, name: &str) {
        let mut permissions = fs::metadata(self.path(name)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(self.path(name), permissions).unwrap();
    }

    /// Takes the lock that Terraform's local backend takes. It lasts until the file is dropped.
    pub fn lock_as_terraform(&self, name: &str) -> File {
        let file = File::options().write(true).open(self.path(name)).unwrap();
        #[cfg(unix)]
        rustix::fs::fcntl_lock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            .unwrap();
        #[cfg(windows)]
        file.try_lock().unwrap();
        file
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies a folder of `testdata` to a path in the project.
    pub fn copy_testdata(&self, from: &str, to: &str) {
        copy_tree(&testdata(from), &self.path(to));
    }

    /// What git prints in the working folder. `arguments` is split at white space, with no quoting.
    ///
    /// A test that calls this has `with_git` in its name or that of its module, for `.ci/windows`.
    #[track_caller]
    pub fn git(&self, arguments: &str) -> String {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.test"])
            .args(arguments.split_whitespace())
            .current_dir(self.folder())
            .env("HOME", self.home.path())
            .env("XDG_CONFIG_HOME", self.home.path());

        let output = git.output().unwrap();
        assert!(output.status.success(), "git {arguments}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The binary, ready to start. `arguments` is split at white space, with no quoting.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_terraform-doctor"));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder())
            .env_clear()
            .env("HOME", self.home.path())
            .env("XDG_DATA_DIRS", self.home.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    pub fn run_with_stdin(&self, arguments: &str, stdin: &str) -> Run {
        Run::with_stdin(&mut self.command(arguments), stdin)
    }

    /// Runs with `--format json`, and parses the report.
    pub fn json(&self, arguments: &str) -> Value {
        let run = self.run(&format!("{arguments} --format json"));
        serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{arguments}: {}", run.stderr))
    }

    /// The findings of a run, each in the form `error lock-invalid`.
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        let report = self.json(arguments);
        items(&report["findings"])
            .iter()
            .map(|finding| format!("{} {}", text(&finding["severity"]), text(&finding["rule"])))
            .collect()
    }

    /// The provider address that the first finding of a run proposes.
    pub fn first_replacement(&self, arguments: &str) -> String {
        text(&self.json(arguments)["findings"][0]["replacement"]).to_owned()
    }
}

/// A finished run of the binary. One that panicked has already failed the test.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::with_stdin(command, "")
    }

    fn with_stdin(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.spawn().unwrap();
        let mut pipe = child.stdin.take().unwrap();
        pipe.write_all(stdin.as_bytes()).unwrap();
        drop(pipe);

        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(!stderr.contains("panicked"), "{stderr}");

        Self {
            code: output.status.code().unwrap(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr,
        }
    }

    /// Asserts the exit status.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the job could not be done, and that stderr gives this cause.
    #[track_caller]
    pub fn fails_with(self, cause: &str) -> Self {
        assert!(self.stderr.contains(cause), "{}", self.stderr);
        self.exits(2)
    }
}
