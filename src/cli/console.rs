//! Stdout, stderr and the prompt.

use std::env;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, Result};
use colored::Colorize;

use crate::io::progress;
use crate::io::system::enable_colour;
use crate::value::words::printable;

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// Turns colour on or off to suit this stream. `colored` alone would only look at stdout.
    pub fn choose_colour(self) {
        let is_set = |name: &str| {
            env::var_os(name)
                .is_some_and(|value| !value.is_empty() && (name == "NO_COLOR" || value != "0"))
        };
        let is_terminal = match self {
            Self::Stdout => io::stdout().is_terminal(),
            Self::Stderr => io::stderr().is_terminal(),
        };
        let is_capable =
            is_terminal && env::var_os("TERM").is_none_or(|term| term != "dumb") && enable_colour();
        colored::control::set_override(
            !is_set("NO_COLOR") && (is_set("CLICOLOR_FORCE") || is_capable),
        );
    }

    /// A reader that has left, as `head` does, is no failure.
    pub fn print(self, text: &str) -> Result<()> {
        let written = match self {
            Self::Stdout => io::stdout()
                .write_all(text.as_bytes())
                .and_then(|()| io::stdout().flush()),
            Self::Stderr => io::stderr().write_all(text.as_bytes()),
        };
        written
            .or_else(|error| {
                if error.kind() == ErrorKind::BrokenPipe {
                    Ok(())
                } else {
                    Err(error)
                }
            })
            .context("the report could not be written")
    }
}

/// Later lines are indented, so that none can pass for a message or a CI command of its own.
fn say(kind: impl Fn() -> colored::ColoredString, place: &str, message: &str) {
    Stream::Stderr.choose_colour();
    let lines: Vec<String> = message
        .lines()
        .map(|line| printable(line))
        .map(|line| {
            line.strip_prefix("::")
                .map_or(line.to_string(), |rest| format!(": :{rest}"))
        })
        .collect();
    let place = if place.is_empty() {
        String::new()
    } else {
        format!("{}: ", printable(place))
    };
    progress::say(&format!(
        "{}: {place}{}",
        kind().bold(),
        lines.join("\n    ")
    ));
}

pub fn complain(place: &str, message: &str) {
    say(|| "error".red(), place, message);
}

pub fn remark(message: &str) {
    say(|| "note".cyan(), "", &printable(message));
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal()
}

pub fn ask(question: &str) -> Result<bool> {
    Stream::Stderr.print(&format!("{} [y/N] ", printable(question)))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}
