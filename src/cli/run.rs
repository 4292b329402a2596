//! Parses the command line and hands over to the subcommand.

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::arguments::{Cli, Command};
use super::console::{self, Stream};
use super::exit::Exit;
use super::{digest, explain, fix, history, inventory, scan};

pub fn run() -> Exit {
    run_command(&Cli::parse().command).unwrap_or_else(|error| {
        console::error(&format!("{error:#}"));
        Exit::Failed
    })
}

fn run_command(command: &Command) -> Result<Exit> {
    match command {
        Command::Scan(arguments) => scan::scan(arguments),
        Command::Inventory(arguments) => inventory::inventory(arguments),
        Command::Plan(arguments) => scan::plan(arguments),
        Command::Fix(arguments) => fix::fix(arguments),
        Command::History(arguments) => history::history(arguments),
        Command::Restore(arguments) => history::restore(arguments),
        Command::Digest(arguments) => digest::digest(arguments),
        Command::Explain { rule, format } => explain::explain(rule.as_deref(), *format),
        Command::Completions { shell } => completions(*shell),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    // It goes through a buffer because clap would panic on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "terraform-doctor", &mut script);

    Stream::Stdout.print(&String::from_utf8_lossy(&script))?;
    Ok(Exit::Clean)
}
