//! How to reach a bucket: region, endpoints and credentials.
//!
//! These types hold secrets, so they do not implement `Debug`.

use std::collections::BTreeMap;

use url::{Position, Url};

use crate::backends::arguments::{Secret, variable};
use crate::io::http::Proxies;

/// Everything that decides which SDK client a state needs. States with equal values share one.
/// What is None here, the SDK takes from the environment and the AWS configuration files.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub s3_endpoint: Option<String>,
    pub dynamodb_endpoint: Option<String>,
    pub sts_endpoint: Option<String>,
    /// Whether the bucket goes into the URL's path and not its host. None without a backend block.
    pub path_style: Option<bool>,
    pub keys: Option<AccessKeys>,
    pub credentials_files: Vec<String>,
    pub config_files: Vec<String>,
    /// Assumed one after the other.
    pub roles: Vec<Role>,
    pub web_identity: Option<WebIdentity>,
    pub max_retries: Option<u32>,
    pub sts_region: Option<String>,
    /// Whether keys in the environment win over `profile`, as they did before Terraform 1.7.
    pub prefers_environment: bool,
    pub accounts: AccountRules,
    pub network: Network,
    pub uses_fips: bool,
    pub uses_dual_stack: bool,
    pub metadata: Metadata,
}

/// The service from which an EC2 machine gets its role.
#[derive(Default, PartialEq, Eq, Hash)]
pub enum Metadata {
    #[default]
    Usual,
    At(String),
    Off,
}

/// In which AWS accounts the credentials may be.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct AccountRules {
    /// Any account will do if this is empty.
    pub allowed: Vec<String>,
    pub forbidden: Vec<String>,
    /// Set for a store that cannot say which account it is.
    pub skips_request: bool,
}

/// What decides which HTTP client is needed. A proxy's URL may hold a password.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Network {
    pub ca_bundle: Option<String>,
    pub is_insecure: bool,
    pub proxies: Proxies,
}

#[derive(PartialEq, Eq, Hash)]
pub struct AccessKeys {
    pub id: String,
    pub secret: String,
    pub session_token: Option<String>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub tags: BTreeMap<String, String>,
    pub transitive_tag_keys: Vec<String>,
    pub source_identity: Option<String>,
    pub duration_seconds: Option<i32>,
}

/// A role that is assumed with an OIDC token, as CI services give to their jobs.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WebIdentity {
    pub role: Role,
    pub token: Secret,
}

/// An endpoint as a URL. The S3 backend takes one with no scheme to mean HTTPS.
pub fn with_scheme(endpoint: &str) -> String {
    if endpoint.contains("://") {
        endpoint.to_owned()
    } else {
        format!("https://{endpoint}")
    }
}

/// The backend's argument, else the variable that the SDK reads, else Terraform's older one.
pub fn endpoint(argument: Option<&str>, service: &str) -> Option<String> {
    let endpoint = argument
        .map(str::to_owned)
        .or_else(|| variable(&format!("AWS_ENDPOINT_URL_{service}")))
        .or_else(|| variable(&format!("AWS_{service}_ENDPOINT")))?;
    Some(with_scheme(&endpoint))
}

impl Access {
    /// The server that has the buckets, spelt in one way however it is given. None for AWS itself.
    pub fn s3_server(&self) -> Option<String> {
        let written =
            endpoint(self.s3_endpoint.as_deref(), "S3").or(variable("AWS_ENDPOINT_URL"))?;
        let Ok(url) = Url::parse(&written) else {
            return Some(written);
        };

        let host = url.host_str().unwrap_or_default();
        let server = url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/');
        (!host.ends_with(".amazonaws.com")).then(|| server.to_owned())
    }
}
