//! Turns inputs into the model: finds what is there, reads it, and looks up provider hashes.
//!
//! A run loads the model several times, since `plan` judges the result of its own changes. A
//! [`Session`] lasts for the run and makes sure that each file is read and parsed once, and each
//! server asked once. A `Loader` lasts for one loading. Its methods are spread over the files here
//! by what they load, and `session.rs` calls them in order.
//!
//! Loading writes nothing to the inputs. One bad file is recorded as a failure and stops nothing else.

mod availability;
mod backend;
mod changes;
mod destinations;
mod discovery;
mod environment_patterns;
mod environments;
mod fetching;
mod files;
mod hashes;
mod history;
mod inputs;
mod loader;
mod local_states;
mod locks;
mod modules;
mod named_files;
mod neighbours;
mod old_plugins;
mod one_state;
mod options;
mod outlooks;
mod parsed;
mod pipelines;
mod plugins;
mod readers;
mod remote;
mod root;
mod run_inputs;
mod schemas;
mod session;
mod state_outcome;
mod state_reader;
mod states;
mod stored_misfits;
mod stored_versions;
mod survey;
mod templates;
#[cfg(test)]
mod tests;
mod tree;
mod tree_cycles;
mod unfinished;
mod unit_copy;
mod unit_module;
mod unnamed_environments;
mod upgrades;
mod var_file;
mod variant;
mod versions;
mod walk;
mod whereabouts;

pub use self::changes::{Base, Changes};
pub use self::environment_patterns::EnvironmentPattern;
pub use self::files::Overlay;
pub use self::one_state::OneState;
pub use self::options::{BackendFlag, Input, LoadOptions};
pub use self::session::Session;
pub use self::stored_versions::{StoredVersions, file_bytes};
pub use self::unfinished::fingerprint_of_neighbours;
pub use self::upgrades::WantedEntry;
pub use self::var_file::{VarFile, selected_workspace};
pub use self::variant::Variant;
