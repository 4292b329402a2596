//! The oldest release of each tool that accepts something that a fix writes.

use semver::Version;

use crate::value::release::{FIRST_TOFU, Release, Tool, V0_13};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Since {
    /// None if no release of Terraform does.
    terraform: Option<Version>,
    tofu: Version,
}

impl Since {
    /// What no release of either tool minds.
    pub const ALWAYS: Self = Self::terraform(Version::new(0, 0, 0));
    /// The syntax of HCL 2, such as a type or a keyword without quotes.
    pub const HCL_2: Self = Self::terraform(Version::new(0, 12, 0));
    /// An entry of `required_providers` that is an object. 0.12.26 accepts `source` and ignores it.
    pub const PROVIDER_OBJECTS: Self = Self::terraform(Version::new(0, 12, 26));
    /// A provider's source address in a state.
    pub const SOURCE_ADDRESSES: Self = Self::terraform(V0_13);
    /// What only OpenTofu uses, such as a lock entry for its registry.
    pub const ONLY_TOFU: Self = Self {
        terraform: None,
        tofu: FIRST_TOFU,
    };

    /// What Terraform accepts from `version` on, and OpenTofu from its first release.
    pub const fn terraform(version: Version) -> Self {
        Self {
            terraform: Some(version),
            tofu: FIRST_TOFU,
        }
    }

    /// What each tool accepts from its own version on.
    pub const fn each_from(terraform: Version, tofu: Version) -> Self {
        Self {
            terraform: Some(terraform),
            tofu,
        }
    }

    /// What `release` accepts, and so do those that descend from it.
    pub fn of_release(release: &Release) -> Self {
        let version = release.version.clone();
        match release.tool {
            Tool::Terraform => Self::terraform(version),
            Tool::Tofu => Self {
                terraform: None,
                tofu: version,
            },
        }
    }

    /// The oldest version of whichever tool accepts it first. OpenTofu's numbers go on from those of
    /// Terraform 1.5, so this can be compared with a constraint, which names no tool.
    pub fn terraform_or_tofu(&self) -> &Version {
        self.terraform.as_ref().unwrap_or(&self.tofu)
    }

    pub fn tofu(&self) -> &Version {
        &self.tofu
    }

    pub fn of(&self, tool: Tool) -> Option<&Version> {
        match tool {
            Tool::Terraform => self.terraform.as_ref(),
            Tool::Tofu => Some(&self.tofu),
        }
    }
}
