//! Runs the user's `git` in a temporary repository, so that their credentials, ssh settings and
//! `insteadOf` apply.
//!
//! Git is never allowed to prompt, to run a hook or to check anything out. What it prints on stderr
//! may hold a credential, so that is only searched for a known cause and never shown.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Instant;
use std::{env, fmt, io};

use tempfile::TempDir;

use crate::io::git::REPOSITORY_VARIABLES;
use crate::io::process::InTime;
use crate::io::{interrupts, process, system, timeouts};
use crate::value::limits::{MODULE_PACKED_BYTES, too_large};

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    // One pack is quicker to write, and to measure, than loose objects.
    "fetch.unpackLimit=1",
];

const ENVIRONMENT: [(&str, &str); 7] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GCM_INTERACTIVE", "never"),
    // Whatever ssh would ask, through any wrapper, goes to a program that gives no answer.
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("SSH_ASKPASS", "false"),
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_DEFAULT_HASH", "sha1"),
    ("LC_ALL", "C"),
];

/// What git may print, in lower case, and what that means. The first that is found counts.
const CAUSES: [(&str, GitFailure); 21] = [
    ("couldn't find remote ref", GitFailure::NoSuchRef),
    ("not our ref", GitFailure::NeedsHistory),
    ("unadvertised object", GitFailure::NeedsHistory),
    ("does not support shallow", GitFailure::NeedsHistory),
    ("invalid refspec", GitFailure::NeedsHistory),
    ("host key verification", GitFailure::UnknownHostKey),
    ("could not read username", GitFailure::NoAccess),
    ("could not read password", GitFailure::NoAccess),
    ("authentication failed", GitFailure::NoAccess),
    ("permission denied", GitFailure::NoAccess),
    ("returned error: 403", GitFailure::NoAccess),
    ("returned error: 30", GitFailure::Redirected),
    ("not found", GitFailure::NoRepository),
    ("does not exist", GitFailure::NoRepository),
    ("not appear to be a git repo", GitFailure::NoRepository),
    ("not allowed", GitFailure::ProtocolNotAllowed),
    ("certificate", GitFailure::Certificate),
    ("could not resolve", GitFailure::Unreachable),
    ("failed to connect", GitFailure::Unreachable),
    ("connection refused", GitFailure::Unreachable),
    ("timed out", GitFailure::Unreachable),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GitFailure {
    NotInstalled,
    NoSuchRef,
    /// The revision cannot be fetched by itself.
    NeedsHistory,
    NoAccess,
    UnknownHostKey,
    NoRepository,
    Redirected,
    ProtocolNotAllowed,
    Certificate,
    Unreachable,
    Silent,
    TooSlow,
    TooLarge,
    Io(io::ErrorKind),
    Other,
}

impl From<io::Error> for GitFailure {
    fn from(error: io::Error) -> Self {
        Self::Io(error.kind())
    }
}

impl fmt::Display for GitFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::NotInstalled => "git is not installed",
            Self::NoSuchRef | Self::NeedsHistory => "the repository has no such ref",
            Self::NoAccess => "git has no credentials that the server accepts, and may not ask",
            Self::UnknownHostKey => "ssh does not know the server's key; add it to known_hosts",
            Self::NoRepository => "the repository is not there, or git has no access to it",
            Self::Redirected => {
                "the server redirects, which --module-hosts does not let git follow"
            }
            Self::ProtocolNotAllowed => "your git configuration does not allow its protocol",
            Self::Certificate => "git does not trust the server's certificate",
            Self::Unreachable => "git could not reach the server",
            Self::Silent => &format!(
                "the server sent nothing for {} s",
                timeouts::module_silence().as_secs()
            ),
            Self::TooSlow => &format!(
                "it took more than {} s",
                timeouts::whole_transfer().as_secs()
            ),
            Self::TooLarge => &too_large("a module's repository", MODULE_PACKED_BYTES),
            Self::Io(kind) => &format!("git could not be run: {kind}"),
            Self::Other => "git failed; `git ls-remote` with its address shows why",
        };
        f.write_str(text)
    }
}

/// A private temporary folder in which git runs. It is deleted when this is dropped.
pub struct GitFolder {
    temporary: TempDir,
    follows_redirects: bool,
    started: Instant,
}

impl GitFolder {
    pub fn new(follows_redirects: bool) -> Result<Self, GitFailure> {
        let temporary = TempDir::with_prefix("terraform-doctor-")?;
        interrupts::delete_on_exit(temporary.path());

        let folder = Self {
            temporary,
            follows_redirects,
            started: Instant::now(),
        };
        system::create_private_folder(&folder.path())?;
        Ok(folder)
    }

    pub fn path(&self) -> PathBuf {
        self.temporary.path().join("private")
    }

    /// Runs a command that talks to a server, and gives its output.
    pub fn ask_server(&self, arguments: &[&str]) -> Result<Vec<u8>, GitFailure> {
        let folder = self.path();
        let mut size = 0;
        let mut last_growth = Instant::now();

        self.run(self.command(arguments), || {
            let new_size = size_of_folder(&folder);
            if new_size != size {
                size = new_size;
                last_growth = Instant::now();
            }

            if last_growth.elapsed() > timeouts::module_silence() {
                return Err(GitFailure::Silent);
            }
            self.check_limits(size)
        })
    }

    /// Runs a command that only reads or writes the repository here, with `input` on its stdin.
    pub fn run_locally(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>, GitFailure> {
        let input_path = self.path().join("stdin");
        fs::write(&input_path, input)?;
        let mut command = self.command(arguments);
        command.stdin(File::open(input_path)?);

        let output_path = self.path().join("stdout");
        self.run(command, || self.check_limits(output_path.metadata()?.len()))
    }

    fn check_limits(&self, bytes: u64) -> Result<(), GitFailure> {
        if bytes > MODULE_PACKED_BYTES {
            Err(GitFailure::TooLarge)
        } else if self.started.elapsed() > timeouts::whole_transfer() {
            Err(GitFailure::TooSlow)
        } else {
            Ok(())
        }
    }

    fn run(
        &self,
        mut command: Command,
        mut check: impl FnMut() -> Result<(), GitFailure>,
    ) -> Result<Vec<u8>, GitFailure> {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.path().join(name));
        command
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?);

        let status = match process::run_watched(&mut command, &mut check) {
            Err(GitFailure::Io(io::ErrorKind::NotFound)) => return Err(GitFailure::NotInstalled),
            other => other?,
        };
        // It may have passed a limit since it was last looked at.
        if check() == Err(GitFailure::TooLarge) {
            return Err(GitFailure::TooLarge);
        }

        if status.success() {
            return Ok(fs::read(stdout)?);
        }
        Err(cause_in(&fs::read(stderr)?))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = plain_git(self.temporary.path());
        command.current_dir(self.path()).envs(ENVIRONMENT);

        for setting in SETTINGS {
            command.args(["-c", setting]);
        }
        if !self.follows_redirects {
            command.args(["-c", "http.followRedirects=false"]);
        }
        if let Some(ssh) = SSH_COMMAND.as_ref() {
            command.env("GIT_SSH_COMMAND", ssh);
        }
        // This variable overrides the settings.
        if let Ok(allowed) = env::var("GIT_ALLOW_PROTOCOL") {
            let others: Vec<&str> = allowed.split(':').filter(|name| *name != "ext").collect();
            command.env("GIT_ALLOW_PROTOCOL", others.join(":"));
        }

        command.args(arguments);
        command
    }
}

impl Drop for GitFolder {
    fn drop(&mut self) {
        interrupts::forget_folder(self.temporary.path());
    }
}

/// Git, which looks for no repository at or above `ceiling`.
fn plain_git(ceiling: &Path) -> Command {
    let mut command = Command::new("git");
    for name in REPOSITORY_VARIABLES {
        command.env_remove(name);
    }
    command
        .env("GIT_CEILING_DIRECTORIES", ceiling)
        .stdin(Stdio::null());
    command
}

/// The user's ssh command in batch mode. None if they use a program whose options are not known.
static SSH_COMMAND: LazyLock<Option<String>> = LazyLock::new(|| {
    let command = match env::var("GIT_SSH_COMMAND").ok().or_else(configured_ssh) {
        Some(command) => command,
        None if env::var_os("GIT_SSH").is_some() => return None,
        None => "ssh".to_owned(),
    };

    let program = Path::new(command.split_whitespace().next()?);
    (program.file_stem() == Some(OsStr::new("ssh"))).then(|| format!("{command} -o BatchMode=yes"))
});

/// The user's `core.sshCommand`, and never that of the scanned repository.
fn configured_ssh() -> Option<String> {
    let empty = TempDir::new().ok()?;
    let output = plain_git(empty.path().parent()?)
        .current_dir(empty.path())
        .args(["config", "core.sshCommand"])
        .output_in_time()
        .ok()?;

    let command = String::from_utf8_lossy(&output.stdout).trim().to_owned();
    (!command.is_empty()).then_some(command)
}

fn cause_in(stderr: &[u8]) -> GitFailure {
    let text = String::from_utf8_lossy(stderr).to_lowercase();
    let found = CAUSES.iter().find(|(sign, _)| text.contains(sign));
    found.map_or(GitFailure::Other, |(_, cause)| *cause)
}

/// A file that git renames or deletes meanwhile is not counted.
fn size_of_folder(folder: &Path) -> u64 {
    let mut size = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        size += match entry.metadata() {
            Ok(metadata) if metadata.is_dir() => size_of_folder(&entry.path()),
            Ok(metadata) => metadata.len(),
            Err(_) => 0,
        };
    }
    size
}
