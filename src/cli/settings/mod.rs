//! Checks the arguments and joins them with the settings file, before any work starts. Flags win.

mod args;
mod changes;
mod echo;
mod file;
mod maps;
mod options;
mod policy;
mod resolved;
mod verify;

pub use self::args::SettingsArgs;
pub use self::resolved::Settings;
