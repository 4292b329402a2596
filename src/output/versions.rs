//! The reports of `history` and `restore`. Their fields are those of the JSON output.

use colored::Colorize;
use serde::Serialize;

use crate::backends::VersionKind;
use crate::repair::ShownVersion;
use crate::state::comparison::{Action, Change};
use crate::value::words::{count, join, printable, without_line_command};

/// How many changes of one version the text shows without `--all`.
const MOST_CHANGES: usize = 10;
/// The same for a restore, which is to be read before it is confirmed.
const MOST_CHANGES_TO_CONFIRM: usize = 100;

#[derive(Serialize)]
pub struct HistoryReport {
    pub schema_version: u32,
    pub path: String,
    pub versions: Vec<ShownVersion>,
    pub has_more: bool,
    /// The command that restores a version, once its id is added.
    #[serde(skip)]
    pub restore_command: String,
}

#[derive(Serialize)]
pub struct RestoreReport<'a> {
    pub schema_version: u32,
    pub path: String,
    pub from: &'a str,
    pub serial: u64,
    pub objects: usize,
    pub changes: Option<&'a [Change]>,
    pub notes: Vec<String>,
    pub written: bool,
    pub backup: Option<String>,
    /// The version in the backend that holds what was replaced.
    pub version_id: Option<String>,
}

impl HistoryReport {
    pub fn to_text(&self, show_all: bool) -> String {
        let mut text = line(&self.path).bold().to_string();
        for version in &self.versions {
            text += &format!("\n{}", line(&headline(version)).bold());
            if let Some(problem) = &version.problem {
                text += &line(&format!("  it cannot be restored: {problem}"));
            }
            if let Some(changes) = &version.changes {
                text += &change_lines(changes, if show_all { usize::MAX } else { MOST_CHANGES });
            }
        }

        if self.versions.is_empty() {
            return text + "There is no state, and no version or backup of one.\n";
        }
        text += "\n";
        if self.has_more {
            text += "There are older versions; --limit or --all shows them.\n";
        }
        text + &line(&format!(
            "`{} --from ID` brings one back.",
            self.restore_command
        ))
    }
}

impl RestoreReport<'_> {
    /// What is shown before the question.
    pub fn plan_text(&self, show_all: bool) -> String {
        let objects = count(self.objects, "object");
        let heading = format!(
            "{} becomes {}, with {objects} and the serial {}",
            self.path, self.from, self.serial
        );

        let mut text = line(&heading).bold().to_string();
        if let Some(changes) = self.changes {
            text += &change_lines(
                changes,
                if show_all {
                    usize::MAX
                } else {
                    MOST_CHANGES_TO_CONFIRM
                },
            );
        }
        text.extend(
            self.notes
                .iter()
                .map(|note| line(&format!("  note: {note}"))),
        );

        let is_forgotten = |change: &Change| {
            matches!(change.action, Action::Removed | Action::Replaced)
                && !change.address.starts_with("output.")
        };
        if self.changes.into_iter().flatten().any(is_forgotten) {
            text += "An object that is removed or replaced here goes on running, and Terraform no longer knows of it.\n";
        }
        text
    }

    pub fn outcome_text(&self) -> String {
        let mut text = line(&format!(
            "Restored {}. Run `plan` before any `apply`.",
            self.path
        ));
        text.extend(
            self.backup
                .iter()
                .map(|path| line(&format!("  what it replaced is in {path}"))),
        );
        text.extend(
            self.version_id
                .iter()
                .map(|id| line(&format!("  and in the version {id}"))),
        );
        text
    }
}

fn headline(version: &ShownVersion) -> String {
    let mut parts = vec![
        version.id.clone(),
        version.time.clone().unwrap_or("time unknown".into()),
    ];
    parts.extend(version.serial.map(|serial| format!("serial {serial}")));
    parts.extend(version.objects.map(|objects| count(objects, "object")));
    parts.extend(
        version
            .terraform_version
            .iter()
            .map(|writer| format!("written by {writer}")),
    );
    parts.extend(version.has_new_lineage.then(|| "new lineage".to_owned()));
    parts.extend(
        (version.kind == VersionKind::Deletion).then(|| "the state was deleted".to_owned()),
    );
    join(parts, "  ")
}

fn change_lines(changes: &[Change], most: usize) -> String {
    let mut text = String::new();
    for change in changes.iter().take(most) {
        let details = match (&change.from, &change.attributes[..]) {
            (Some(from), _) => format!(" (from {from})"),
            (None, []) => String::new(),
            (None, names) => format!(" ({})", join(names, ", ")),
        };
        let plain = line(&format!(
            "  {:<9} {}{details}",
            change.action.name(),
            change.address
        ));
        text += &match change.action {
            Action::Removed | Action::Replaced => plain.red().to_string(),
            Action::Added => plain.green().to_string(),
            _ => plain,
        };
    }

    match changes.len() {
        0 => text + "  no object or output changes\n",
        all if all > most => format!("{text}  and {} more; --all shows them\n", all - most),
        _ => text,
    }
}

fn line(text: &str) -> String {
    format!("{}\n", without_line_command(&printable(text)))
}
