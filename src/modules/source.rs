//! What the `source` of a module call says about where the module is.

use crate::config::names::is_local_source;
use crate::value::addr::{ModuleAddress, PackageAddress, PackageSource, RemoteSource};
use crate::value::constraint::VersionChoice;
use crate::value::release::Release;

/// It does not implement `Debug` or `Display`, because a remote address may hold a token.
pub enum ModuleSource<'a> {
    /// A path from the calling module's folder, with `/` between its parts.
    Local(String),
    /// A path that lacks its `./`, such as `stage`. Only Terraform 0.11 accepted one.
    BarePath(String),
    /// Anything that `init` must install: a registry address, a git URL, an archive.
    Remote(&'a str),
}

impl<'a> ModuleSource<'a> {
    pub fn parse(text: &'a str) -> Self {
        let path = text.replace('\\', "/");
        if is_local_source(text) {
            Self::Local(path)
        } else if is_bare_path(&path) {
            Self::BarePath(path)
        } else {
            Self::Remote(text)
        }
    }
}

/// What must be fetched for a source. The error completes a sentence that starts with the module.
pub fn address_of(
    source: Option<RemoteSource>,
    version: Option<&str>,
    release: &Release,
) -> Result<ModuleAddress, String> {
    let source = source.ok_or("has a source that is not understood")?;

    let package = match source.package {
        PackageSource::Git(repository) => PackageAddress::Git(repository),
        PackageSource::Hosted(source) => PackageAddress::Hosted(source),
        PackageSource::Registry(module) => PackageAddress::Registry {
            module,
            version: version_choice(version, release).ok_or("has a version that is not valid")?,
            tool: release.tool,
        },
        other => return Err(format!("comes from {}, which is not fetched", other.kind())),
    };
    Ok(ModuleAddress {
        package,
        subfolder: source.subfolder,
    })
}

/// None if `version` is not valid.
pub fn version_choice(version: Option<&str>, release: &Release) -> Option<VersionChoice> {
    match version {
        Some(text) => VersionChoice::parse(text, release),
        None => Some(VersionChoice::newest()),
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
