//! The questions that are put to the sources of providers, and the keys that identify their
//! answers.

use semver::Version;

use crate::model::evidence::{Hashes, SourceHashes};
use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::Tool;

/// The folders of one root in which packages may lie.
#[derive(Clone)]
pub struct RootFolders {
    /// The tool whose CLI configuration applies to the root.
    pub tool: Tool,
    /// Its `terraform.d/plugins`.
    pub vendored: Option<FilePath>,
    /// Its `.terraform/providers`.
    pub installed: Option<FilePath>,
}

/// Asks for the hashes of one release of a provider.
#[derive(Clone, Copy)]
pub struct HashQuery<'a> {
    pub provider: &'a Provider,
    pub version: &'a Version,
    /// The hashes that the lock file has for the release.
    pub recorded: &'a Hashes,
    /// The platforms whose hashes are wanted.
    pub platforms: &'a [Platform],
}

/// Identifies one version of a provider.
#[derive(PartialEq, Eq, Hash)]
pub struct ReleaseKey {
    provider: Provider,
    version: Version,
}

/// Identifies the package of one release for one platform.
#[derive(PartialEq, Eq, Hash)]
pub struct PackageKey {
    release: ReleaseKey,
    platform: Platform,
}

impl HashQuery<'_> {
    pub(super) fn release_key(&self) -> ReleaseKey {
        ReleaseKey {
            provider: self.provider.clone(),
            version: self.version.clone(),
        }
    }

    pub(super) fn package_key(&self, platform: &Platform) -> PackageKey {
        PackageKey {
            release: self.release_key(),
            platform: platform.clone(),
        }
    }

    pub(super) fn has_recorded_zh(&self) -> bool {
        self.recorded.iter().any(|hash| hash.is_zh())
    }

    /// The wanted platforms that none of `sources` shows to work with the recorded hashes.
    pub(super) fn unconfirmed_platforms(&self, sources: &[SourceHashes]) -> Vec<Platform> {
        self.platforms
            .iter()
            .filter(|platform| {
                !sources
                    .iter()
                    .any(|source| source.confirms(platform, self.recorded))
            })
            .cloned()
            .collect()
    }
}
