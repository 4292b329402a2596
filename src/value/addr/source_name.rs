//! What a remote module is called where many calls of it are counted. It holds no credential.

use super::remote_source::{PackageSource, RemoteSource};
use crate::value::constraint::{Constraint, Dialect};
use crate::value::release::Tool;

#[derive(Clone)]
pub struct SourceName {
    /// The same for every version.
    pub source: String,
    /// A git ref, or the one version that its `version` allows.
    pub version: Option<String>,
    /// Its `version`, if that allows several.
    pub constraint: Option<String>,
}

impl SourceName {
    pub fn of(source: Option<RemoteSource>, version: Option<&str>, tool: Tool) -> Self {
        let named = |source| Self {
            source,
            version: None,
            constraint: None,
        };
        let Some(RemoteSource { package, subfolder }) = source else {
            return named("a source that is not understood".into());
        };

        let mut name = match &package {
            PackageSource::Registry(module) => {
                let allowed =
                    version.and_then(|text| Constraint::parse(text, Dialect::Provider).ok());
                let exact = allowed
                    .as_ref()
                    .filter(|allowed| allowed.is_exact())
                    .and_then(Constraint::lowest);
                Self {
                    source: if module.host == tool.registry() {
                        module.path.clone()
                    } else {
                        module.to_string()
                    },
                    constraint: allowed
                        .filter(|_| exact.is_none())
                        .map(|allowed| allowed.to_string()),
                    version: exact.map(|version| version.to_string()),
                }
            }
            PackageSource::Git(git) => Self {
                version: git.shown_reference().map(str::to_owned),
                ..named(git.at(None).to_string())
            },
            PackageSource::Hosted(hosted) => named(hosted.to_string()),
            PackageSource::Other { .. } => return named(package.kind()),
        };
        // A password with `//` in it is taken for the start of a subfolder.
        if !subfolder.is_empty() && !subfolder.contains('@') {
            name.source = format!("{}//{subfolder}", name.source);
        }
        name
    }
}
