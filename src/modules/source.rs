//! What the `source` of a module call says about where the module is.

use crate::config::file::ModuleCall;
use crate::value::constraint::Constraint;

/// It does not implement `Debug` or `Display`, because a remote address may hold a token.
pub enum ModuleSource<'a> {
    /// A path from the calling module's folder, with `/` between its parts.
    Local(String),
    /// Anything that `init` must install: a registry address, a git URL, an archive.
    Remote {
        /// None if it is not a constant, which OpenTofu allows.
        address: Option<&'a str>,
        version: Option<&'a Constraint>,
    },
}

impl<'a> ModuleSource<'a> {
    /// As in Terraform, only a source that starts with `./` or `../` is local, with either slash.
    pub fn of(call: &'a ModuleCall) -> Self {
        let address = call.source.as_deref();
        let path = address.unwrap_or_default().replace('\\', "/");
        if path.starts_with("./") || path.starts_with("../") {
            Self::Local(path)
        } else {
            Self::Remote {
                address,
                version: call.version.as_ref(),
            }
        }
    }
}
