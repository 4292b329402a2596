//! A rule's example: a small input on which it fires, and the repaired form.
//!
//! The files are the fixtures in `testdata/rules`, embedded at compile time. `tests/cli/examples.rs`
//! runs every one of them, so an example cannot go stale.

use crate::model::finding::RuleId;

/// The file in which a fixture keeps more arguments for the binary.
const ARGUMENTS_FILE: &str = "args";

pub struct Example {
    /// What is wrong with the input, as one Markdown paragraph.
    pub problem: &'static str,
    /// The input on which the rule fires. None if files alone cannot make it fire.
    pub input: Option<Fixture>,
    pub repair: Repair,
    /// What the repair changes, as one Markdown paragraph.
    pub solution: &'static str,
    /// The input after the repair. None if there is no input.
    pub repaired: Option<Fixture>,
}

pub enum Repair {
    /// `fix` makes it, with the arguments of the input.
    Fix,
    /// A person makes it, with these commands if there are any.
    ByHand(&'static [&'static str]),
    /// `fix` makes it where no fixture can reach, so the commands are written out.
    WrittenOut {
        scan: &'static str,
        fix: &'static str,
    },
    /// A person makes it, and it takes more than files to show the problem: the real binary, or git.
    BeyondFiles { scan: &'static str },
}

/// The part of a folder in `testdata/rules` that a reader needs to see.
pub struct Fixture {
    /// The path below `testdata/rules`.
    pub folder: &'static str,
    pub embedded: &'static [EmbeddedFile],
    /// Files that are shown by their path alone, since their content is not text or does not matter.
    pub listed: &'static [&'static str],
}

pub struct EmbeddedFile {
    pub path: &'static str,
    pub text: &'static str,
}

impl Example {
    /// The command that reports the problem.
    pub fn scan_command(&self, rule: RuleId) -> String {
        match self.repair {
            Repair::WrittenOut { scan, .. } | Repair::BeyondFiles { scan } => scan.to_owned(),
            Repair::Fix | Repair::ByHand(_) => Self::command(rule, "scan", self.input.as_ref()),
        }
    }

    pub fn repair_commands(&self, rule: RuleId) -> Vec<String> {
        match self.repair {
            Repair::Fix => vec![Self::command(rule, "fix", self.input.as_ref())],
            Repair::ByHand(commands) => commands.iter().copied().map(str::to_owned).collect(),
            Repair::WrittenOut { fix, .. } => vec![fix.to_owned()],
            Repair::BeyondFiles { .. } => Vec::new(),
        }
    }

    /// The scan to run after the repair, if the repair calls for other arguments than before.
    pub fn rescan_command(&self, rule: RuleId) -> Option<String> {
        let repaired = self.repaired.as_ref()?;
        let command = Self::command(rule, "scan", Some(repaired));
        (command != self.scan_command(rule)).then_some(command)
    }

    /// A command that runs only this rule, with the fixture's arguments.
    fn command(rule: RuleId, subcommand: &str, fixture: Option<&Fixture>) -> String {
        let command = format!("terraform-doctor {subcommand} --select {rule}");
        match fixture.and_then(Fixture::arguments) {
            Some(arguments) => format!("{command} {arguments}"),
            None => command,
        }
    }
}

impl Fixture {
    /// The files whose content is shown.
    pub fn files(&self) -> impl Iterator<Item = &EmbeddedFile> {
        self.embedded
            .iter()
            .filter(|file| file.path != ARGUMENTS_FILE)
    }

    /// The further arguments that the fixture is run with.
    fn arguments(&self) -> Option<&'static str> {
        self.embedded
            .iter()
            .find(|file| file.path == ARGUMENTS_FILE)
            .map(|file| file.text.trim())
    }
}

/// Embeds the named files of a folder in `testdata/rules`, and gives `Some` fixture.
///
/// If the folder has a file `args`, name it too, so that the commands shown are complete.
macro_rules! fixture {
    ($folder:literal, [$($embedded:literal),*] $(, listed: [$($listed:literal),*])?) => {
        Some($crate::rules::example::Fixture {
            folder: $folder,
            embedded: &[$(
                $crate::rules::example::EmbeddedFile {
                    path: $embedded,
                    text: include_str!(concat!("../../../testdata/rules/", $folder, "/", $embedded)),
                }
            ),*],
            listed: &[$($($listed),*)?],
        })
    };
}
pub(super) use fixture;
