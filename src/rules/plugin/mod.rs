//! Rules about provider packages that a root vendors or has installed.

mod advice;
pub mod plugin_layout;
pub mod plugin_not_executable;
pub mod plugin_not_installed;
