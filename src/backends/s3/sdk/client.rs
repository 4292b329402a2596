//! Builds SDK clients from a backend's arguments. What those leave open, the SDK takes from the
//! environment and the AWS configuration files.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::web_identity_token::{StaticConfiguration, WebIdentityTokenCredentialsProvider};
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_sdk_s3::config::{Credentials, RequestChecksumCalculation, SharedCredentialsProvider};

use crate::backends::s3::access::{Access, Role, with_scheme};

/// How long to wait for an answer to begin.
pub const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// What CloudTrail shows for an assumed role, unless the backend names a session.
const SESSION_NAME: &str = "terraform-doctor";

pub struct Clients {
    pub s3: aws_sdk_s3::Client,
    pub dynamodb: aws_sdk_dynamodb::Client,
}

impl Clients {
    pub async fn new(access: &Access) -> Self {
        let config = load_config(access).await;
        Self {
            s3: s3_client(access, &config),
            dynamodb: dynamodb_client(access, &config),
        }
    }
}

fn s3_client(access: &Access, config: &SdkConfig) -> aws_sdk_s3::Client {
    let endpoint = endpoint(access.s3_endpoint.as_deref(), "S3");

    // With no backend to ask, a custom endpoint gets the style that every such server supports.
    let is_custom = endpoint.is_some() || config.endpoint_url().is_some();
    let path_style = access.path_style.unwrap_or(is_custom);

    let mut builder = aws_sdk_s3::config::Builder::from(config).force_path_style(path_style);
    if let Some(url) = endpoint {
        builder = builder.endpoint_url(url);
    }
    aws_sdk_s3::Client::from_conf(builder.build())
}

fn dynamodb_client(access: &Access, config: &SdkConfig) -> aws_sdk_dynamodb::Client {
    let mut builder = aws_sdk_dynamodb::config::Builder::from(config);
    if let Some(url) = endpoint(access.dynamodb_endpoint.as_deref(), "DYNAMODB") {
        builder = builder.endpoint_url(url);
    }
    aws_sdk_dynamodb::Client::from_conf(builder.build())
}

/// The backend's argument, else the variable that the SDK reads, else Terraform's older one.
fn endpoint(argument: Option<&str>, service: &str) -> Option<String> {
    let endpoint = argument
        .map(str::to_owned)
        .or_else(|| variable(&format!("AWS_ENDPOINT_URL_{service}")))
        .or_else(|| variable(&format!("AWS_{service}_ENDPOINT")))?;
    Some(with_scheme(&endpoint))
}

/// An environment variable, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

async fn load_config(access: &Access) -> SdkConfig {
    let region = region(access).await;
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .region(region.clone())
        .profile_files(profile_files(access))
        .timeout_config(TimeoutConfig::builder().read_timeout(READ_TIMEOUT).build())
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired);

    if let Some(profile) = &access.profile {
        loader = loader.profile_name(profile);
    }
    if let Some(retries) = access.max_retries {
        loader = loader
            .retry_config(RetryConfig::standard().with_max_attempts(retries.saturating_add(1)));
    }
    if let Some(credentials) = backend_credentials(access, region) {
        loader = loader.credentials_provider(credentials);
    }

    // Each role is assumed with the credentials of the one before.
    let mut config = loader.load().await;
    for role in &access.roles {
        let provider = assume(&config, role, access.sts_endpoint.as_deref()).await;
        config = config
            .into_builder()
            .credentials_provider(SharedCredentialsProvider::new(provider))
            .build();
    }
    config
}

async fn region(access: &Access) -> Option<Region> {
    let mut from_environment = aws_config::default_provider::region::Builder::default();
    if let Some(profile) = &access.profile {
        from_environment = from_environment.profile_name(profile);
    }

    // With no region at all, any will do: S3's answer names the right one.
    RegionProviderChain::first_try(access.region.clone().map(Region::new))
        .or_else(from_environment.build())
        .or_else("us-east-1")
        .region()
        .await
}

/// The credentials that the backend block itself chooses. With None, the SDK looks for some.
fn backend_credentials(
    access: &Access,
    region: Option<Region>,
) -> Option<SharedCredentialsProvider> {
    if let Some(identity) = &access.web_identity {
        let configuration = StaticConfiguration {
            web_identity_token_file: PathBuf::from(&identity.token_file),
            role_arn: identity.role.arn.clone(),
            session_name: session_name(&identity.role).to_owned(),
        };
        let provider = WebIdentityTokenCredentialsProvider::builder()
            .configure(&ProviderConfig::default().with_region(region))
            .static_configuration(configuration)
            .build();
        return Some(SharedCredentialsProvider::new(provider));
    }

    if let Some(keys) = &access.keys {
        let credentials = Credentials::new(
            &keys.id,
            &keys.secret,
            keys.session_token.clone(),
            None,
            "backend",
        );
        return Some(SharedCredentialsProvider::new(credentials));
    }

    // As in Terraform, a backend's profile wins over keys in the environment.
    let profile = access.profile.as_ref()?;
    let provider = ProfileFileCredentialsProvider::builder()
        .configure(&ProviderConfig::default().with_region(region))
        .profile_files(profile_files(access))
        .profile_name(profile)
        .build();
    Some(SharedCredentialsProvider::new(provider))
}

/// Files that the backend names take the place of those in `~/.aws`.
fn profile_files(access: &Access) -> EnvConfigFiles {
    let mut files = EnvConfigFiles::builder()
        .include_default_config_file(access.config_files.is_empty())
        .include_default_credentials_file(access.credentials_files.is_empty());

    for path in &access.config_files {
        files = files.with_file(EnvConfigFileKind::Config, expand_home(path));
    }
    for path in &access.credentials_files {
        files = files.with_file(EnvConfigFileKind::Credentials, expand_home(path));
    }
    files.build()
}

fn expand_home(path: &str) -> PathBuf {
    match path.strip_prefix("~/") {
        Some(rest) => env::home_dir().unwrap_or_default().join(rest),
        None => path.into(),
    }
}

async fn assume(config: &SdkConfig, role: &Role, sts_endpoint: Option<&str>) -> AssumeRoleProvider {
    let mut sts_config = config.to_builder();
    if let Some(url) = endpoint(sts_endpoint, "STS") {
        sts_config = sts_config.endpoint_url(url);
    }

    let mut provider = AssumeRoleProvider::builder(&role.arn)
        .session_name(session_name(role))
        .configure(&sts_config.build());
    if let Some(id) = &role.external_id {
        provider = provider.external_id(id);
    }
    if let Some(policy) = &role.policy {
        provider = provider.policy(policy);
    }
    if !role.policy_arns.is_empty() {
        provider = provider.policy_arns(role.policy_arns.clone());
    }
    if !role.tags.is_empty() {
        provider = provider.tags(role.tags.clone());
    }
    provider.build().await
}

fn session_name(role: &Role) -> &str {
    role.session_name.as_deref().unwrap_or(SESSION_NAME)
}
