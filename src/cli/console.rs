//! Stdout, stderr and the prompt.
//!
//! A report goes to stdout. Errors and notes go to stderr, where no text from the user's files can
//! pass for a message or a CI command of its own.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use colored::{Color, Colorize};

use crate::io::progress;
use crate::io::system::enable_colour;
use crate::model::Failure;
use crate::value::words::{join, printable, without_line_command};

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Turns colour on or off to suit this stream. `colored` alone would only look at stdout.
    pub fn choose_colour(self) {
        let is_forbidden = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let is_forced =
            env::var_os("CLICOLOR_FORCE").is_some_and(|value| !value.is_empty() && value != "0");
        colored::control::set_override(!is_forbidden && (self.can_show_colour() || is_forced));
    }

    fn can_show_colour(self) -> bool {
        let is_terminal = match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        };
        is_terminal && env::var_os("TERM").is_none_or(|term| term != "dumb") && enable_colour()
    }

    pub fn print(self, text: &str) -> Result<()> {
        let written = match self {
            Self::Stdout => io::stdout()
                .write_all(text.as_bytes())
                .and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };

        match written {
            // A reader that has left, as `head` does, is no failure.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other.context("the report could not be written"),
        }
    }
}

/// Prints an error that concerns the whole run.
pub fn error(message: &str) {
    say("error", Color::Red, &inert_lines(message));
}

pub fn failure(failure: &Failure) {
    say(
        "error",
        Color::Red,
        &format!(
            "{}: {}",
            printable(&failure.path),
            inert_lines(&failure.message)
        ),
    );
}

pub fn note(message: &str) {
    say("note", Color::Cyan, &inert_lines(&printable(message)));
}

fn say(kind: &str, colour: Color, text: &str) {
    Stream::Stderr.choose_colour();
    progress::say(&format!("{}: {text}", kind.color(colour).bold()));
}

/// Later lines are indented, so that none looks like the start of another message.
fn inert_lines(message: &str) -> String {
    join(message.lines().map(inert_line), "\n    ")
}

fn inert_line(line: &str) -> String {
    without_line_command(&printable(line)).into_owned()
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal()
}

/// Asks a question to which anything but `y` or `yes` means no.
pub fn ask(question: &str) -> Result<bool> {
    Stream::Stderr.print(&format!("{} [y/N] ", printable(question)))?;

    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
