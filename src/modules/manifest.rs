//! `.terraform/modules/modules.json`: where `init` put each remote module.

use semver::Version;
use serde::Deserialize;

use crate::config::file::ModuleCall;

#[derive(Default, Deserialize)]
pub struct Manifest {
    #[serde(rename = "Modules")]
    modules: Vec<Record>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Record {
    key: String,
    #[serde(default)]
    source: String,
    #[serde(default)]
    version: String,
    dir: String,
}

impl Manifest {
    /// A manifest that does not parse says nothing, as if `init` had not run.
    pub fn parse(text: &str) -> Self {
        serde_json::from_str(text).unwrap_or_default()
    }

    /// The folder, from the root, of the module at the dotted call path `key`, unless the call has
    /// since moved to another version or source.
    pub fn dir(&self, key: &str, call: &ModuleCall) -> Option<String> {
        let record = self.modules.iter().find(|record| record.key == key)?;
        // `init` rewrites the front of a source, but not its last part and `?ref=`.
        let tail = |source: &str| {
            source
                .trim_end_matches('/')
                .rsplit('/')
                .next()
                .map(|tail| tail.replace(".git", ""))
        };
        let same_source = call
            .source
            .as_deref()
            .is_none_or(|source| tail(source) == tail(&record.source));
        let installed = Version::parse(&record.version)
            .ok()
            .filter(|version| version.pre.is_empty());
        let same_version = call
            .version
            .as_ref()
            .zip(installed)
            .is_none_or(|(wanted, version)| wanted.allows(&version));
        (same_source && same_version).then(|| record.dir.replace('\\', "/"))
    }
}
