//! The command line: its arguments, the settings file, and one file for each subcommand.
//!
//! This is the only layer that prints or asks. A subcommand loads, decides, prints and writes by
//! calling the layers below, in that order.

mod arguments;
mod baseline;
mod console;
mod digest;
mod exit;
mod explain;
mod fix;
mod fix_output;
mod history;
mod inventory;
mod report_file;
mod reporter;
mod run;
mod scan;
mod settings;
#[cfg(test)]
pub mod testing;
mod upload_target;

pub use self::run::run;
