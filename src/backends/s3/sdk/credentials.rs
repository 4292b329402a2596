//! The credentials that a backend starts from, before any role is assumed, and its region.

use anyhow::{Result, anyhow};
use aws_config::ecs::EcsCredentialsProvider;
use aws_config::environment::{
    EnvironmentVariableCredentialsProvider, EnvironmentVariableRegionProvider,
};
use aws_config::imds::credentials::ImdsCredentialsProvider;
use aws_config::imds::region::ImdsRegionProvider;
use aws_config::meta::credentials::CredentialsProviderChain;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::{ProfileFileCredentialsProvider, ProfileFileRegionProvider};
use aws_config::provider_config::ProviderConfig;
use aws_config::web_identity_token::WebIdentityTokenCredentialsProvider;
use aws_config::{Region, imds};
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_runtime::env_config::file::{EnvConfigFileKind, EnvConfigFiles};
use aws_sdk_s3::config::{Credentials, SharedCredentialsProvider};

use super::identity::Identity;
use super::roles;
use crate::backends::arguments::expand_home;
use crate::backends::s3::access::{Access, Metadata};

/// Where the SDK may look for what a backend leaves open.
pub struct Sources<'a> {
    pub access: &'a Access,
    pub config: ProviderConfig,
}

impl Sources<'_> {
    pub async fn region(&self) -> Result<Option<Region>> {
        let mut of_profile =
            ProfileFileRegionProvider::builder().profile_files(self.profile_files());
        if let Some(name) = &self.access.profile {
            of_profile = of_profile.profile_name(name);
        }
        let mut chain = RegionProviderChain::first_try(self.access.region.clone().map(Region::new))
            .or_else(EnvironmentVariableRegionProvider::new())
            .or_else(of_profile.build());
        if let Some(client) = self.metadata_client()? {
            chain = chain.or_else(
                ImdsRegionProvider::builder()
                    .configure(&self.config)
                    .imds_client(client)
                    .build(),
            );
        }

        // With no region at all, any will do: S3's answer names the right one.
        Ok(chain.or_else("us-east-1").region().await)
    }

    pub fn credentials(
        &self,
        sts: impl FnOnce() -> aws_sdk_sts::Client,
    ) -> Result<SharedCredentialsProvider> {
        let of_profile = || {
            let builder = ProfileFileCredentialsProvider::builder().configure(&self.config);
            let builder = builder.profile_files(self.profile_files());
            anyhow::Ok(builder.with_custom_provider("Ec2InstanceMetadata", self.of_machine()?))
        };

        Ok(match Identity::of(self.access) {
            Identity::Token(identity) => roles::assumed_with_token(sts(), *identity),
            Identity::BackendKeys(keys) => SharedCredentialsProvider::new(Credentials::new(
                &keys.id,
                &keys.secret,
                keys.session_token.clone(),
                None,
                "backend",
            )),
            Identity::BackendProfile(name) => {
                SharedCredentialsProvider::new(of_profile()?.profile_name(name).build())
            }
            Identity::EnvironmentKeys => {
                SharedCredentialsProvider::new(EnvironmentVariableCredentialsProvider::new())
            }
            // This is the SDK's own order.
            Identity::Found => SharedCredentialsProvider::new(
                CredentialsProviderChain::first_try("Profile", of_profile()?.build())
                    .or_else(
                        "WebIdentityToken",
                        WebIdentityTokenCredentialsProvider::builder()
                            .configure(&self.config)
                            .build(),
                    )
                    .or_else(
                        "EcsContainer",
                        EcsCredentialsProvider::builder()
                            .configure(&self.config)
                            .build(),
                    )
                    .or_else("Ec2InstanceMetadata", self.of_machine()?),
            ),
        })
    }

    /// Files that the backend names take the place of those in `~/.aws`.
    pub fn profile_files(&self) -> EnvConfigFiles {
        let mut files = EnvConfigFiles::builder()
            .include_default_config_file(self.access.config_files.is_empty())
            .include_default_credentials_file(self.access.credentials_files.is_empty());

        for path in &self.access.config_files {
            files = files.with_file(EnvConfigFileKind::Config, expand_home(path));
        }
        for path in &self.access.credentials_files {
            files = files.with_file(EnvConfigFileKind::Credentials, expand_home(path));
        }
        files.build()
    }

    fn of_machine(&self) -> Result<SharedCredentialsProvider> {
        Ok(match self.metadata_client()? {
            Some(client) => SharedCredentialsProvider::new(
                ImdsCredentialsProvider::builder()
                    .configure(&self.config)
                    .imds_client(client)
                    .build(),
            ),
            None => SharedCredentialsProvider::new(provide_credentials_fn(|| async {
                Err(CredentialsError::not_loaded(
                    "`skip_metadata_api_check` is set",
                ))
            })),
        })
    }

    fn metadata_client(&self) -> Result<Option<imds::Client>> {
        let builder = imds::Client::builder().configure(&self.config);

        Ok(match &self.access.metadata {
            Metadata::Off => None,
            Metadata::Usual => Some(builder.build()),
            Metadata::At(endpoint) => {
                let builder = builder
                    .endpoint(endpoint)
                    .map_err(|_| anyhow!("`ec2_metadata_service_endpoint` is not a URL"))?;
                Some(builder.build())
            }
        })
    }
}
