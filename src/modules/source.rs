//! What the `source` of a module call says about where the module is.

use crate::config::file::ModuleCall;
use crate::value::constraint::Constraint;

/// It does not implement `Debug` or `Display`, because a remote address may hold a token.
pub enum ModuleSource<'a> {
    /// A path from the calling module's folder, with `/` between its parts.
    Local(String),
    /// A path that lacks its `./`, such as `stage`. Only Terraform 0.11 accepted one.
    BarePath(String),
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
        } else if is_bare_path(&path) {
            Self::BarePath(path)
        } else {
            Self::Remote {
                address,
                version: call.version.as_ref(),
            }
        }
    }
}

/// Whether a source can be nothing but a path. With three parts it is a registry address, and with
/// a dot in its first part it may start with a host.
fn is_bare_path(source: &str) -> bool {
    let parts: Vec<&str> = source.trim_end_matches('/').split('/').collect();
    let is_plain = source
        .chars()
        .all(|c| c.is_alphanumeric() || "/._- ".contains(c));

    is_plain
        && !source.contains("//")
        && parts.len() != 3
        && !parts[0].is_empty()
        && !parts[0].contains('.')
}
