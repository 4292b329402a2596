//! Works out what a Terragrunt unit runs and where it keeps its state.
//!
//! A unit is a folder with a `terragrunt.hcl`. No command is ever run: `run_cmd()`, and every other
//! function that is not implemented here, gives an unknown value that carries the function's name.
//! Other files and environment variables are reached only through [`Environment`].

mod environment;
mod evaluate;
mod functions;
mod scope;
mod unit;

pub use self::environment::{Environment, TerragruntFile};
pub use self::evaluate::evaluate;
pub use self::unit::{GENERATED_MARK, Unit};
