//! The oldest release of each tool that accepts something that a fix writes.

use semver::Version;

use crate::value::release::{FIRST_TOFU, Tool, V0_13};

/// None for a tool means that no release of it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Since {
    terraform: Option<Version>,
    tofu: Option<Version>,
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
        tofu: Some(FIRST_TOFU),
    };

    /// What Terraform accepts from `version` on, and OpenTofu from its first release.
    pub const fn terraform(version: Version) -> Self {
        Self {
            terraform: Some(version),
            tofu: Some(FIRST_TOFU),
        }
    }

    pub fn of(&self, tool: Tool) -> Option<&Version> {
        match tool {
            Tool::Terraform => self.terraform.as_ref(),
            Tool::Tofu => self.tofu.as_ref(),
        }
    }
}
