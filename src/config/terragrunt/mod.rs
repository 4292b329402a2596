//! Works out what a Terragrunt unit runs and where it keeps its state.
//!
//! A unit is a folder with a `terragrunt.hcl`. No command is ever run: `run_cmd()`, and every other
//! function that is not implemented here, gives an unknown value that carries the function's name.
//! Other files and environment variables are reached only through [`Environment`].

mod environment;
mod evaluate;
mod generate;
mod generated_file;
mod remote_state;
mod scope;
mod unit;

pub use self::environment::{Environment, TerragruntFile};
pub use self::evaluate::{evaluate, evaluate_inputs};
pub use self::generated_file::{
    GeneratedContents, GeneratedFile, IfExists, is_configuration, is_generated,
};
pub use self::unit::Unit;
