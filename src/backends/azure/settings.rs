//! Reads the arguments of a `backend "azurerm"` block, and the `ARM_` variables that stand in for them.
//!
//! These types hold secrets, so they do not implement `Debug`.

use std::path::Path;

use super::cloud::CloudChoice;
use super::identity::{Identity, setting};
use crate::backends::arguments::ArgumentReader;

/// The label of the `backend` block.
pub const NAME: &str = "azurerm";
pub const SCHEME: &str = "az";

/// How a storage account is reached. Roots with equal settings share one sign-in.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct AccountSettings {
    pub name: String,
    pub cloud: CloudChoice,
    pub access: Access,
    pub identity: Identity,
    pub resource_group: Option<String>,
    pub subscription: Option<String>,
    pub looks_up_endpoint: bool,
}

/// What a request for a blob is authorised with. Terraform takes the first that is set.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Access {
    Key(String),
    /// A shared access signature, which is a URL's query.
    Sas(String),
    /// A token for the identity.
    Token,
    /// The account's key, which Resource Manager gives to the identity.
    ListedKey,
}

/// How a blob is written.
#[derive(Clone)]
pub struct BlobSettings {
    pub takes_snapshot: bool,
    /// A key of the user's own, in base64.
    pub customer_key: Option<String>,
    pub encryption_scope: Option<String>,
}

impl AccountSettings {
    /// Relative paths in the arguments count from `root`.
    pub fn read(name: String, arguments: ArgumentReader, root: &Path) -> Result<Self, String> {
        // The name becomes part of a host's.
        if !name.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err("the storage account's name may have only letters and digits".into());
        }

        let access = if let Some(key) = setting(arguments, "access_key")? {
            Access::Key(key)
        } else if let Some(signature) = setting(arguments, "sas_token")? {
            Access::Sas(signature.trim_start_matches('?').to_owned())
        } else if arguments.flag_or_variable("use_azuread_auth", "ARM_USE_AZUREAD")? == Some(true) {
            Access::Token
        } else {
            Access::ListedKey
        };
        let looks_up_endpoint =
            arguments.flag_or_variable("lookup_blob_endpoint", "ARM_USE_DNS_ZONE_ENDPOINT")?;

        Ok(Self {
            name,
            cloud: CloudChoice::read(arguments)?,
            access,
            identity: Identity::read(arguments, root)?,
            resource_group: arguments.text(&["resource_group_name"])?,
            subscription: setting(arguments, "subscription_id")?,
            looks_up_endpoint: looks_up_endpoint == Some(true),
        })
    }
}

impl BlobSettings {
    pub fn read(arguments: ArgumentReader) -> Result<Self, String> {
        Ok(Self {
            takes_snapshot: arguments.flag_or_variable("snapshot", "ARM_SNAPSHOT")? == Some(true),
            customer_key: setting(arguments, "customer_provided_key")?,
            // OpenTofu spells the variable like this.
            encryption_scope: arguments
                .text_or_variable("encryption_scope", &["ARM_ENCYRPTION_SCOPE"])?,
        })
    }
}
