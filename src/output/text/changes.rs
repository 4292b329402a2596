//! Changes, as planned and as made.

use colored::{Color, Colorize};

use super::page::Page;
use crate::output::report::ReportedChange;
use crate::repair::{Description, Written};
use crate::value::words::printable;

impl Page {
    pub(super) fn diff(&mut self, change: &Description) {
        self.line(format!("~ {}", printable(change.path.shown())).bold());
        for hunk in &change.hunks {
            self.line(format!("  @ {}", printable(&hunk.heading)).cyan());
            self.diff_lines('-', Color::Red, &hunk.removed);
            self.diff_lines('+', Color::Green, &hunk.added);
            self.resources("      ", &hunk.resources);
        }

        for note in &change.notes {
            self.line(format_args!("  * {}", printable(note)));
        }
    }

    fn diff_lines(&mut self, sign: char, colour: Color, lines: &[String]) {
        for line in lines {
            let shown = format!("  {sign} {}", printable(&line.replace('\t', "    ")));
            self.line(shown.trim_end().color(colour));
        }
    }

    pub(super) fn terraform_commands(&mut self, change: &Description) {
        if change.commands.is_empty() {
            return;
        }

        let scope = if change.is_copy {
            "for the backend, root and workspace that this file was copied from"
        } else {
            "for these addresses"
        };
        self.line(format_args!("  Terraform's own commands, {scope}:"));
        for command in &change.commands {
            self.line(format_args!("    {}", printable(command)));
        }
    }

    pub(super) fn outcome(&mut self, change: &ReportedChange) {
        let path = &change.description.path;
        if let Some(hold) = &change.hold {
            return self.line(format_args!(
                "{} {}, because {}",
                "held".yellow().bold(),
                printable(path.shown()),
                hold.reason
            ));
        }

        let Some(written) = &change.written else {
            return self.line(format_args!(
                "{} {}",
                "not written".red().bold(),
                printable(path.shown())
            ));
        };

        self.line(format_args!(
            "{} {}",
            "repaired".green().bold(),
            printable(path.shown())
        ));
        for detail in details(written, path.is_remote()) {
            self.line(format_args!("  {}", printable(&detail)));
        }

        // The script is not indented, so that it can be copied as it stands.
        if let Some(script) = &written.upload_script {
            self.line(
                "  To put it back, paste this. It stops unless the object is still the original.\n",
            );
            for line in script.lines() {
                self.line(printable(line));
            }
        }
    }
}

fn details(written: &Written, is_remote: bool) -> Vec<String> {
    let mut details = Vec::new();
    if let Some(backup) = &written.backup {
        details.push(format!("original: {backup}"));
    }
    if let Some(id) = &written.version_id {
        details.push(format!("original's version: {id}"));
    }
    if let Some(digest) = written.digest {
        let caveat = if is_remote {
            ""
        } else {
            " (for a raw upload to S3 only; `state push` stores other bytes and sets its own)"
        };
        details.push(format!("digest: {digest}{caveat}"));
    }

    details.extend(written.notes.iter().cloned());
    details
}
