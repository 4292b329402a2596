//! Changes, as planned and as made.

use colored::Colorize;

use super::Page;
use crate::output::report::Change;
use crate::value::words::printable;

impl Page {
    pub(super) fn planned(&mut self, change: &Change, with_commands: bool) {
        self.line(format!("~ {}", printable(change.path.shown())).bold());
        for hunk in &change.hunks {
            self.line(format!("  @ {}", printable(&hunk.heading)).cyan());
            hunk.removed.iter().for_each(|line| {
                self.line(
                    format!("  - {}", printable(&line.replace('\t', "    ")))
                        .trim_end()
                        .red(),
                )
            });
            hunk.added.iter().for_each(|line| {
                self.line(
                    format!("  + {}", printable(&line.replace('\t', "    ")))
                        .trim_end()
                        .green(),
                )
            });
            self.resources("      ", &hunk.resources);
        }
        change
            .notes
            .iter()
            .for_each(|note| self.line(format_args!("  * {}", printable(note))));
        if with_commands && !change.commands.is_empty() {
            self.line(format_args!(
                "  Terraform's own commands, {}:",
                change.command_scope
            ));
            change
                .commands
                .iter()
                .for_each(|command| self.line(format_args!("    {}", printable(command))));
        }
        self.line("");
    }

    pub(super) fn applied(&mut self, change: &Change) {
        let verdict = if change.applied {
            "repaired".green()
        } else {
            "not written".red()
        };
        self.line(format_args!(
            "{} {}",
            verdict.bold(),
            printable(change.path.shown())
        ));
        let is_remote = change.path.is_remote();
        let digest = change.digest.as_ref().map(|digest| match is_remote {
            true => format!("digest: {digest}"),
            false => format!(
                "digest: {digest} (for a raw upload to S3 only; `state push` stores other bytes and sets its own)"
            ),
        });
        let backup = change
            .backup
            .as_ref()
            .map(|backup| format!("original: {backup}"));
        let version = change
            .version_id
            .as_ref()
            .map(|id| format!("original's S3 version: {id}"));
        backup
            .iter()
            .chain(&version)
            .chain(&digest)
            .chain(&change.outcome)
            .for_each(|line| self.line(format_args!("  {}", printable(line))));
        for script in &change.commands {
            self.line(
                "  To put it back, paste this. It stops unless the object is still the original.\n",
            );
            script.lines().for_each(|line| self.line(printable(line)));
        }
        self.line("");
    }
}
