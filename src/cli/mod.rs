//! One file for each subcommand: load, decide, print, write.

pub mod arguments;
mod console;
mod digest;
mod explain;
mod fix;
mod reporter;
mod scan;
mod settings;

use anyhow::Result;
use clap::CommandFactory;

pub use self::console::complain;
use crate::cli::arguments::{Cli, Command};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Clean = 0,
    Findings = 1,
    Failed = 2,
}

pub fn run(command: &Command) -> Result<Exit> {
    match command {
        Command::Scan(arguments) => scan::scan(arguments),
        Command::Plan(arguments) => scan::plan(arguments),
        Command::Fix(arguments) => fix::fix(arguments),
        Command::Digest(arguments) => digest::digest(arguments),
        Command::Explain { rule, format } => explain::explain(rule.as_deref(), *format),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(*shell, &mut Cli::command(), "terraform-doctor", &mut script);
            console::Stream::Stdout
                .print(&String::from_utf8_lossy(&script))
                .map(|()| Exit::Clean)
        }
    }
}
