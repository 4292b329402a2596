//! Builds SDK clients from a backend's arguments. What those leave open, the SDK takes from the
//! environment and the AWS configuration files. A named endpoint wins over FIPS, as in Terraform 1.13, and
//! over dual-stack. Terraform 1.15 and OpenTofu refuse to combine it with FIPS, and Terraform 1.13 too with dual-stack.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_sdk_s3::config::{RequestChecksumCalculation, SharedHttpClient};
use tokio::sync::OnceCell;

use super::credentials::Sources;
use super::error::RequestError;
use super::roles;
use crate::backends::s3::access::{Access, AccountRules, endpoint};

/// How long to wait for an answer to begin.
pub const READ_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Clients {
    pub s3: aws_sdk_s3::Client,
    pub dynamodb: aws_sdk_dynamodb::Client,
    /// None where the store has no STS, so that its keys are not sent to AWS.
    sts: Option<aws_sdk_sts::Client>,
    account: OnceCell<Option<String>>,
}

impl Clients {
    /// Fails if the credentials are in an account that the backend rules out.
    pub async fn new(access: &Access, http: SharedHttpClient) -> Result<Self> {
        let config = load_config(access, http).await?;
        let sts = sts_client(access, &config);
        let account = checked_account(&sts, &access.accounts).await?;

        let has_sts = endpoint(access.s3_endpoint.as_deref(), "S3").is_none()
            || endpoint(access.sts_endpoint.as_deref(), "STS").is_some();
        Ok(Self {
            s3: s3_client(access, &config),
            dynamodb: dynamodb_client(access, &config),
            sts: (has_sts && !access.accounts.skips_request).then_some(sts),
            account: OnceCell::new_with(account.map(Some)),
        })
    }

    /// The ID of the account that the credentials are in, if that can be found out.
    pub async fn account(&self) -> Option<&str> {
        let asked = self
            .account
            .get_or_init(|| async { request_account(self.sts.as_ref()?).await.ok() });
        asked.await.as_deref()
    }
}

/// The account, if there are rules for it.
async fn checked_account(
    sts: &aws_sdk_sts::Client,
    rules: &AccountRules,
) -> Result<Option<String>> {
    if rules.allowed.is_empty() && (rules.forbidden.is_empty() || rules.skips_request) {
        return Ok(None);
    }

    let account = request_account(sts).await?;
    ensure!(
        rules.allowed.is_empty() || rules.allowed.contains(&account),
        "the credentials are in the account {account}, which is not among the backend's `allowed_account_ids`"
    );
    ensure!(
        !rules.forbidden.contains(&account),
        "the credentials are in the account {account}, which is among the backend's `forbidden_account_ids`"
    );
    Ok(Some(account))
}

async fn request_account(sts: &aws_sdk_sts::Client) -> Result<String> {
    let answer = sts.get_caller_identity().send().await;
    let identity = answer.map_err(|error| RequestError::new("sts:GetCallerIdentity", &error))?;
    identity.account.context("STS did not name the account")
}

fn sts_client(access: &Access, config: &SdkConfig) -> aws_sdk_sts::Client {
    let mut builder = aws_sdk_sts::config::Builder::from(config);
    if let Some(url) = endpoint(access.sts_endpoint.as_deref(), "STS") {
        builder = builder
            .endpoint_url(url)
            .use_fips(false)
            .use_dual_stack(false);
    }
    if let Some(region) = &access.sts_region {
        builder = builder.region(Region::new(region.clone()));
    }
    aws_sdk_sts::Client::from_conf(builder.build())
}

fn s3_client(access: &Access, config: &SdkConfig) -> aws_sdk_s3::Client {
    let endpoint = endpoint(access.s3_endpoint.as_deref(), "S3");

    // With no backend to ask, a custom endpoint gets the style that every such server supports.
    let is_custom = endpoint.is_some() || config.endpoint_url().is_some();
    let path_style = access.path_style.unwrap_or(is_custom);

    let mut builder = aws_sdk_s3::config::Builder::from(config).force_path_style(path_style);
    if let Some(url) = endpoint {
        builder = builder
            .endpoint_url(url)
            .use_fips(false)
            .use_dual_stack(false);
    }
    aws_sdk_s3::Client::from_conf(builder.build())
}

fn dynamodb_client(access: &Access, config: &SdkConfig) -> aws_sdk_dynamodb::Client {
    let mut builder = aws_sdk_dynamodb::config::Builder::from(config);
    if let Some(url) = endpoint(access.dynamodb_endpoint.as_deref(), "DYNAMODB") {
        builder = builder
            .endpoint_url(url)
            .use_fips(false)
            .use_dual_stack(false);
    }
    aws_sdk_dynamodb::Client::from_conf(builder.build())
}

async fn load_config(access: &Access, http: SharedHttpClient) -> Result<SdkConfig> {
    let config = ProviderConfig::default()
        .with_http_client(http.clone())
        .with_behavior_version(Some(BehaviorVersion::latest()))
        .with_use_fips(access.uses_fips.then_some(true))
        .with_use_dual_stack(access.uses_dual_stack.then_some(true));
    let mut sources = Sources { access, config };
    let region = sources.region().await?;
    sources.config = sources.config.with_region(region.clone());

    let mut loader = aws_config::defaults(BehaviorVersion::latest())
        .region(region)
        .http_client(http)
        .no_credentials()
        .profile_files(sources.profile_files())
        .timeout_config(TimeoutConfig::builder().read_timeout(READ_TIMEOUT).build())
        .request_checksum_calculation(RequestChecksumCalculation::WhenRequired);
    if let Some(profile) = &access.profile {
        loader = loader.profile_name(profile);
    }
    if let Some(retries) = access.max_retries {
        loader = loader
            .retry_config(RetryConfig::standard().with_max_attempts(retries.saturating_add(1)));
    }
    if access.uses_fips {
        loader = loader.use_fips(true);
    }
    if access.uses_dual_stack {
        loader = loader.use_dual_stack(true);
    }

    let config = loader.load().await;
    let credentials = sources.credentials(|| sts_client(access, &config))?;
    let mut config = config
        .into_builder()
        .credentials_provider(credentials)
        .build();

    // Each role is assumed with the credentials of the one before.
    for role in &access.roles {
        let credentials = roles::assumed(sts_client(access, &config), role.clone());
        config = config
            .into_builder()
            .credentials_provider(credentials)
            .build();
    }
    Ok(config)
}
