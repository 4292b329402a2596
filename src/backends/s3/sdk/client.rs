//! Builds SDK clients from a backend's arguments. What those leave open, the SDK takes from the
//! environment and the AWS configuration files.

use std::env;
use std::time::Duration;

use aws_config::meta::region::RegionProviderChain;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::sts::AssumeRoleProvider;
use aws_config::timeout::TimeoutConfig;
use aws_config::web_identity_token::{StaticConfiguration, WebIdentityTokenCredentialsProvider};
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_sdk_s3::config::{Credentials, RequestChecksumCalculation, SharedCredentialsProvider};

use crate::backends::s3::aws_cli::with_scheme;
use crate::backends::s3::location::{Access, Role};

/// How long to wait for an answer to begin.
pub const PATIENCE: Duration = Duration::from_secs(30);
const SESSION: &str = "terraform-doctor";

pub struct Clients {
    pub s3: aws_sdk_s3::Client,
    pub dynamodb: aws_sdk_dynamodb::Client,
}

pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The backend's argument, else the variable that the SDK reads, else Terraform's older one.
fn endpoint(argument: Option<&String>, service: &str) -> Option<String> {
    let from_environment = || {
        variable(&format!("AWS_ENDPOINT_URL_{service}"))
            .or_else(|| variable(&format!("AWS_{service}_ENDPOINT")))
    };
    argument
        .cloned()
        .or_else(from_environment)
        .map(|url| with_scheme(&url))
}

fn profile_files(access: &Access) -> EnvConfigFiles {
    let home = env::home_dir().unwrap_or_default();
    let mut files = EnvConfigFiles::builder()
        .include_default_config_file(access.config_files.is_empty())
        .include_default_credentials_file(access.credentials_files.is_empty());
    for (kind, paths) in [
        (EnvConfigFileKind::Config, &access.config_files),
        (EnvConfigFileKind::Credentials, &access.credentials_files),
    ] {
        for path in paths {
            files = files.with_file(
                kind,
                path.strip_prefix("~/")
                    .map_or(path.into(), |rest| home.join(rest)),
            );
        }
    }
    files.build()
}

async fn assume(
    config: &SdkConfig,
    role: &Role,
    sts_endpoint: Option<&String>,
) -> AssumeRoleProvider {
    let mut for_sts = config.to_builder();
    if let Some(url) = endpoint(sts_endpoint, "STS") {
        for_sts = for_sts.endpoint_url(url);
    }
    let session = role.session_name.as_deref().unwrap_or(SESSION);
    let mut provider = AssumeRoleProvider::builder(&role.arn)
        .session_name(session)
        .configure(&for_sts.build());
    provider = role
        .external_id
        .iter()
        .fold(provider, |provider, id| provider.external_id(id));
    provider = role
        .policy
        .iter()
        .fold(provider, |provider, policy| provider.policy(policy));
    if !role.policy_arns.is_empty() {
        provider = provider.policy_arns(role.policy_arns.clone());
    }
    if !role.tags.is_empty() {
        provider = provider.tags(role.tags.clone());
    }
    provider.build().await
}

async fn load(access: &Access) -> SdkConfig {
    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .profile_files(profile_files(access))
        .timeout_config(TimeoutConfig::builder().read_timeout(PATIENCE).build())
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired);
    let mut regions = aws_config::default_provider::region::Builder::default();
    if let Some(profile) = &access.profile {
        (loader, regions) = (loader.profile_name(profile), regions.profile_name(profile));
    }
    // With no region at all, S3's answer names the right one.
    let region = RegionProviderChain::first_try(access.region.clone().map(Region::new))
        .or_else(regions.build())
        .or_else("us-east-1")
        .region()
        .await;
    if let Some(retries) = access.max_retries {
        loader = loader
            .retry_config(RetryConfig::standard().with_max_attempts(retries.saturating_add(1)));
    }
    if let Some((role, token_file)) = &access.web_identity {
        let identity = StaticConfiguration {
            web_identity_token_file: token_file.into(),
            role_arn: role.arn.clone(),
            session_name: role.session_name.clone().unwrap_or(SESSION.into()),
        };
        let provider = WebIdentityTokenCredentialsProvider::builder()
            .configure(&ProviderConfig::default().with_region(region.clone()));
        loader = loader.credentials_provider(provider.static_configuration(identity).build());
    } else if let Some((id, secret, token)) = &access.keys {
        loader = loader.credentials_provider(Credentials::new(
            id,
            secret,
            token.clone(),
            None,
            "backend",
        ));
    } else if let Some(profile) = &access.profile {
        // As in Terraform, a backend's profile wins over keys in the environment.
        let provider = aws_config::profile::ProfileFileCredentialsProvider::builder()
            .configure(&ProviderConfig::default().with_region(region.clone()));
        loader = loader.credentials_provider(
            provider
                .profile_files(profile_files(access))
                .profile_name(profile)
                .build(),
        );
    }
    let mut config = loader.region(region).load().await;
    for role in &access.roles {
        let provider = assume(&config, role, access.sts_endpoint.as_ref()).await;
        config = config
            .into_builder()
            .credentials_provider(SharedCredentialsProvider::new(provider))
            .build();
    }
    config
}

impl Clients {
    pub async fn new(access: &Access) -> Self {
        let config = load(access).await;
        let (mut s3, mut dynamodb) = (
            aws_sdk_s3::config::Builder::from(&config),
            aws_sdk_dynamodb::config::Builder::from(&config),
        );
        let s3_endpoint = endpoint(access.s3_endpoint.as_ref(), "S3");
        // With no backend to ask, a custom endpoint gets the style that every such server supports.
        s3 = s3.force_path_style(
            access
                .path_style
                .unwrap_or(s3_endpoint.is_some() || config.endpoint_url().is_some()),
        );
        s3 = s3_endpoint
            .into_iter()
            .fold(s3, |s3, url| s3.endpoint_url(url));
        dynamodb = endpoint(access.dynamodb_endpoint.as_ref(), "DYNAMODB")
            .into_iter()
            .fold(dynamodb, |db, url| db.endpoint_url(url));
        Self {
            s3: aws_sdk_s3::Client::from_conf(s3.build()),
            dynamodb: aws_sdk_dynamodb::Client::from_conf(dynamodb.build()),
        }
    }
}
