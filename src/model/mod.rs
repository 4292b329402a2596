//! Everything that was read, and the questions that several rules ask of it.
//!
//! The model holds facts only. Nothing here does I/O or names a backend, and no state's attribute
//! or output value is ever part of it.

pub mod answers;
pub mod coverage;
pub mod dependencies;
pub mod destination;
pub mod environment;
pub mod evaluation;
pub mod evidence;
mod failure;
pub mod finding;
pub mod fix;
pub mod hold;
pub mod implied;
mod location;
pub mod lock;
pub mod moves;
pub mod outlook;
pub mod pinned;
pub mod pins;
pub mod plugins;
pub mod policy;
pub mod progress;
mod provider_configuration;
pub mod refactoring;
pub mod remote_finding;
pub mod resolve;
pub mod root;
pub mod schema;
pub mod scope;
mod shown;
pub mod since;
pub mod stored;
pub mod tree;
pub mod unfinished;
pub mod upgrade;
pub mod upgrade_verdict;
pub mod verdict;
pub mod verification;
pub mod whereabouts;
mod whole;

pub use self::failure::Failure;
pub use self::whole::Model;
