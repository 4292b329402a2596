//! The rules. Each is data and a pure function over the model, in a file named after its id, in the
//! folder of its family: `state`, `lock`, `config`, `provider`, `plugin`, `repair` or `verify`.
//!
//! A rule does no I/O, never prints, and does not know whether another rule runs before it.

mod command;
mod config;
pub mod example;
pub mod ignore;
mod lock;
mod placement;
mod plugin;
pub mod provider;
mod quotes;
mod repair;
mod rule;
mod run;
pub mod state;
mod summary;
mod table;
mod upgrade;
mod verify;

use self::rule::Check;
pub use self::rule::{Context, Rule};
pub use self::run::{add_verification, errors_by_root, run};
pub use self::table::{RULES, named};
