//! Rules about the provider packages that a root keeps in `terraform.d/plugins`, which are called
//! vendored, and about those that `init` has installed in `.terraform`.

pub mod plugin_layout;
pub mod plugin_not_executable;
pub mod plugin_not_installed;
mod selection;
