//! Turns an identity into the headers of a request, with Google's own library.
//!
//! The library's errors are never shown, since they may quote a key or a server's answer. It is
//! asynchronous, so its runtime starts with the first identity that needs it.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use google_cloud_auth::credentials::{
    self, CacheableResource, Credentials, CredentialsProvider, EntityTag, external_account,
    external_account_authorized_user, impersonated, service_account, user_account,
};
use google_cloud_auth::errors::CredentialsError;
use http::header::AUTHORIZATION;
use http::{Extensions, HeaderMap, HeaderValue};
use tokio::runtime::{Builder, Runtime};

use super::settings::{DEFAULT_UNIVERSE, Identity};
use crate::io::timeouts;
use crate::value::memo::Memo;

/// Outside Google Cloud, the metadata server's address may swallow a request.
const METADATA_WAIT: Duration = Duration::from_secs(3);
const NO_TOKEN: &str = "Google gave no token for the credentials in use; check them, or run \
                        `gcloud auth application-default login`";

#[derive(Default)]
pub struct SignIn {
    runtime: OnceLock<io::Result<Runtime>>,
    /// Each has given a token once, and renews it by itself.
    credentials: Memo<Identity, Result<Credentials, String>>,
}

impl SignIn {
    pub fn headers(&self, identity: &Identity) -> Result<Vec<(String, String)>, String> {
        if let (Some(token), None) = (&identity.access_token, &identity.impersonated) {
            return Ok(vec![("authorization".into(), format!("Bearer {token}"))]);
        }

        let runtime = self
            .runtime
            .get_or_init(|| {
                Builder::new_multi_thread()
                    .worker_threads(1)
                    .enable_all()
                    .build()
            })
            .as_ref()
            .map_err(|error| format!("Google's client could not be started: {error}"))?;

        let credentials = self
            .credentials
            .get(identity.clone(), || runtime.block_on(sign_in(identity)))?;
        runtime.block_on(headers_of(&credentials, timeouts::state_silence()))
    }
}

async fn sign_in(identity: &Identity) -> Result<Credentials, String> {
    let mut credentials = own_credentials(identity)?;
    if identity.rests_on_metadata_server() {
        headers_of(&credentials, METADATA_WAIT).await?;
    }

    if let Some(account) = &identity.impersonated {
        let delegates = identity.delegates.iter();
        credentials = impersonated::Builder::from_source_credentials(credentials)
            .with_target_principal(account)
            .with_universe_domain(identity.universe.as_deref().unwrap_or(DEFAULT_UNIVERSE))
            .with_delegates(delegates.map(|name| format!("projects/-/serviceAccounts/{name}")))
            .build()
            .map_err(|_| "`impersonate_service_account` cannot be used with these credentials")?;
    }

    headers_of(&credentials, timeouts::state_silence()).await?;
    Ok(credentials)
}

fn own_credentials(identity: &Identity) -> Result<Credentials, String> {
    if let Some(token) = &identity.access_token {
        let header = HeaderValue::from_str(&format!("Bearer {token}"));
        let header =
            header.map_err(|_| "the access token has a character that HTTP does not allow")?;
        return Ok(FixedToken(header).into());
    }

    let Some(document) = &identity.credentials else {
        let mut builder = credentials::Builder::default();
        if let Some(universe) = &identity.universe {
            builder = builder.with_universe_domain(universe);
        }
        return builder.build().map_err(|_| {
            "the application default credentials cannot be read; check GOOGLE_APPLICATION_CREDENTIALS".into()
        });
    };

    let text = document.read().map_err(|error| error.to_string())?;
    let json: serde_json::Value = serde_json::from_str(&text)
        .map_err(|_| "`credentials` is neither JSON nor the path of a JSON file")?;

    let built = match json["type"].as_str().unwrap_or_default() {
        "service_account" => service_account::Builder::new(json).build(),
        "authorized_user" => user_account::Builder::new(json).build(),
        "impersonated_service_account" => impersonated::Builder::new(json).build(),
        "external_account" => external_account::Builder::new(json).build(),
        "external_account_authorized_user" => {
            external_account_authorized_user::Builder::new(json).build()
        }
        _ => return Err("`credentials` has no `type` that is known".into()),
    };
    built.map_err(|_| "`credentials` lacks a field that its `type` needs".into())
}

async fn headers_of(
    credentials: &Credentials,
    wait: Duration,
) -> Result<Vec<(String, String)>, String> {
    let answer = tokio::time::timeout(wait, credentials.headers(Extensions::new())).await;
    let Ok(Ok(CacheableResource::New { data, .. })) = answer else {
        return Err(NO_TOKEN.into());
    };

    let headers = data.iter();
    Ok(headers
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
        .collect())
}

/// An access token from which a service account is impersonated.
#[derive(Debug)]
struct FixedToken(HeaderValue);

impl CredentialsProvider for FixedToken {
    async fn headers(
        &self,
        _: Extensions,
    ) -> Result<CacheableResource<HeaderMap>, CredentialsError> {
        Ok(CacheableResource::New {
            entity_tag: EntityTag::new(),
            data: HeaderMap::from_iter([(AUTHORIZATION, self.0.clone())]),
        })
    }

    async fn universe_domain(&self) -> Option<String> {
        None
    }
}
