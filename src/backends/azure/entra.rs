//! Gets access tokens for an identity from Microsoft Entra, and renews them before they end.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, bail};
use reqwest::Method;
use serde_json::Value;
use url::Url;

use super::az_cli;
use super::cloud::Cloud;
use super::identity::{Identity, Proof};
use crate::backends::arguments::Secret;
use crate::backends::rest::{ClientOptions, Request, RestClient, escape_segment};
use crate::value::memo::{Memo, locked};

/// What a token for blobs is for, in every cloud.
pub const STORAGE: &str = "https://storage.azure.com";

const INSTANCE_METADATA: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
const FEDERATION_AUDIENCE: &str = "api://AzureADTokenExchange";
/// Every source hands out tokens that last at least five minutes, and keeps its own cache.
const RENEW_AFTER: Duration = Duration::from_secs(4 * 60);

pub struct Entra {
    /// For the metadata service, which refuses a request that came through a proxy.
    direct: RestClient,
    tokens: Memo<TokenKey, Result<Arc<Mutex<Token>>, String>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TokenKey {
    identity: Identity,
    login: String,
    resource: String,
}

struct Token {
    text: String,
    obtained: Instant,
}

impl Default for Entra {
    fn default() -> Self {
        Self {
            direct: RestClient::new(ClientOptions {
                bypasses_proxy: true,
                ..ClientOptions::default()
            }),
            tokens: Memo::default(),
        }
    }
}

impl Entra {
    pub fn token(
        &self,
        client: &RestClient,
        identity: &Identity,
        cloud: &Cloud,
        resource: &str,
    ) -> Result<String> {
        let key = TokenKey {
            identity: identity.clone(),
            login: cloud.login.clone(),
            resource: resource.to_owned(),
        };
        let token = self
            .tokens
            .get(key.clone(), || match self.obtain(client, &key) {
                Ok(token) => Ok(Arc::new(Mutex::new(token))),
                Err(error) => Err(format!("{error:#}")),
            });
        let token = token.map_err(Error::msg)?;

        // The old one most likely still works, and may be needed to release a lock.
        let mut token = locked(&token);
        if token.obtained.elapsed() > RENEW_AFTER {
            token.obtained = Instant::now();
            if let Ok(renewed) = self.obtain(client, &key) {
                *token = renewed;
            }
        }
        Ok(token.text.clone())
    }

    fn obtain(&self, client: &RestClient, key: &TokenKey) -> Result<Token> {
        let answer = match &key.identity {
            Identity::Application {
                tenant,
                client: id,
                proof,
            } => {
                let url = format!("{}/{}/oauth2/v2.0/token", key.login, escape_segment(tenant));
                application_token(client, &url, &id.read()?, proof, &key.resource)?
            }
            Identity::Managed {
                endpoint,
                client: id,
            } => self.managed_token(endpoint.as_deref(), id.as_ref(), &key.resource)?,
            Identity::Cli {
                tenant,
                subscription,
            } => az_cli::access_token(&key.resource, tenant.as_deref(), subscription.as_deref())?,
            Identity::Missing(step) => bail!("no Azure credentials were found; {step}"),
        };

        let text = answer["access_token"]
            .as_str()
            .or(answer["accessToken"].as_str());
        Ok(Token {
            text: text
                .context("signing in to Azure gave no token")?
                .to_owned(),
            obtained: Instant::now(),
        })
    }

    fn managed_token(
        &self,
        endpoint: Option<&str>,
        id: Option<&Secret>,
        resource: &str,
    ) -> Result<Value> {
        let url = Url::parse(endpoint.unwrap_or(INSTANCE_METADATA))
            .context("`msi_endpoint` is not a URL")?;
        let request = Request::get("signing in with the managed identity", url)
            .query("api-version", "2018-02-01")
            .query("resource", resource)
            .query_if("client_id", id.map(Secret::read).transpose()?.as_deref())
            .header("metadata", "true");
        self.direct.send(request)?.success()?.json()
    }
}

fn application_token(
    client: &RestClient,
    url: &str,
    id: &str,
    proof: &Proof,
    resource: &str,
) -> Result<Value> {
    let mut form = vec![
        ("grant_type", "client_credentials".to_owned()),
        ("client_id", id.to_owned()),
        ("scope", format!("{resource}/.default")),
    ];
    match proof {
        Proof::ClientSecret(secret) => form.push(("client_secret", secret.read()?)),
        Proof::OidcToken(token) => form.extend(assertion(token.read()?)),
        Proof::OidcRequest {
            url,
            bearer,
            service_connection,
        } => {
            form.extend(assertion(job_token(
                client,
                url,
                bearer,
                service_connection.as_deref(),
            )?));
        }
    }

    let url = Url::parse(url).context("the cloud's login address is not a URL")?;
    let body = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(form)
        .finish();
    let request = Request::new("signing in to Azure", Method::POST, url)
        .body("application/x-www-form-urlencoded", body);

    let reply = client.send(request)?;
    if matches!(reply.status(), 400 | 401) {
        return Err(reply.refusal(Some(
            "check the tenant, the client ID and its secret or federated credential",
        )));
    }
    reply.success()?.json()
}

fn assertion(token: String) -> [(&'static str, String); 2] {
    let kind = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    [
        ("client_assertion_type", kind.to_owned()),
        ("client_assertion", token),
    ]
}

/// The OIDC token of a job in GitHub Actions or Azure Pipelines.
fn job_token(
    client: &RestClient,
    url: &str,
    bearer: &str,
    service_connection: Option<&str>,
) -> Result<String> {
    let url = Url::parse(url)
        .ok()
        .context("`oidc_request_url` is not a URL")?;
    let mut request = Request::get("asking for the job's OIDC token", url).bearer(bearer);

    let mut parameters = vec![("audience", FEDERATION_AUDIENCE)];
    if let Some(id) = service_connection {
        request.method = Method::POST;
        request = request.header("content-type", "application/json");
        parameters.extend([("api-version", "7.1"), ("serviceConnectionId", id)]);
    }
    for (name, value) in parameters {
        if !request.url.query_pairs().any(|(given, _)| given == name) {
            request = request.query(name, value);
        }
    }

    let reply = client.send(request)?.success()?;
    let unexpected = reply.unexpected_body();
    let answer: Value = reply.json()?;
    let token = answer["value"].as_str().or(answer["oidcToken"].as_str());
    Ok(token.context(unexpected)?.to_owned())
}
