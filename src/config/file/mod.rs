//! The facts that every scan needs from one configuration file or test file.
//!
//! Each kind of block is read by the file that defines its type, and [`ConfigFile`] gathers the
//! results. Native syntax and JSON give the same facts.

mod call;
mod config_file;
mod constraint;
mod core_version;
mod output;
mod provider;
mod remote_state;
mod resource;
mod variable;

pub use self::call::{Doubt, ModuleCall, PassedProvider, ProviderName, SourceAndVersion};
pub use self::config_file::ConfigFile;
pub use self::constraint::WrittenConstraint;
pub use self::core_version::{CoreOrigin, CoreVersion};
pub use self::output::Output;
pub use self::provider::{ProviderBlock, Requirement};
pub use self::remote_state::RemoteState;
pub use self::resource::ResourceBlock;
pub use self::variable::Variable;
