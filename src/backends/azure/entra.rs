//! Gets access tokens for an identity from Microsoft Entra, and renews them before they end.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Error, Result, bail};
use serde_json::Value;
use url::Url;

use super::az_cli;
use super::cloud::Cloud;
use super::identity::{Identity, Proof};
use crate::backends::arguments::{Secret, variable};
use crate::io::http::{Http, Method, Request, escape_segment};
use crate::value::memo::{Memo, locked};

/// What a token for blobs is for, in every cloud.
pub const STORAGE: &str = "https://storage.azure.com";

const INSTANCE_METADATA: &str = "http://169.254.169.254/metadata/identity/oauth2/token";
/// Every source hands out tokens that last at least five minutes, and keeps its own cache.
const RENEW_AFTER: Duration = Duration::from_secs(4 * 60);

#[derive(Default)]
pub struct Entra {
    tokens: Memo<TokenKey, Result<Arc<Mutex<Token>>, String>>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct TokenKey {
    identity: Identity,
    cloud: Cloud,
    resource: String,
}

struct Token {
    text: String,
    obtained: Instant,
}

impl Entra {
    pub fn token(
        &self,
        client: &Http,
        identity: &Identity,
        cloud: &Cloud,
        resource: &str,
    ) -> Result<String> {
        let key = TokenKey {
            identity: identity.clone(),
            cloud: cloud.clone(),
            resource: resource.to_owned(),
        };
        let token = self.tokens.get(key.clone(), || match obtain(client, &key) {
            Ok(token) => Ok(Arc::new(Mutex::new(token))),
            Err(error) => Err(format!("{error:#}")),
        });
        let token = token.map_err(Error::msg)?;

        // The old one most likely still works, and may be needed to release a lock.
        let mut token = locked(&token);
        if token.obtained.elapsed() > RENEW_AFTER {
            token.obtained = Instant::now();
            if let Ok(renewed) = obtain(client, &key) {
                *token = renewed;
            }
        }
        Ok(token.text.clone())
    }
}

fn obtain(client: &Http, key: &TokenKey) -> Result<Token> {
    let answer = match &key.identity {
        Identity::Application {
            tenant,
            client: id,
            proof,
        } => {
            let url = format!(
                "{}/{}/oauth2/v2.0/token",
                key.cloud.login,
                escape_segment(tenant)
            );
            application_token(client, &url, &id.read()?, proof, key)?
        }
        Identity::Managed {
            endpoint,
            client: id,
        } => managed_token(client, endpoint.as_deref(), id.as_ref(), &key.resource)?,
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

/// App Service, Functions and Container Apps have no metadata service, and name their own in two variables.
fn managed_token(
    client: &Http,
    endpoint: Option<&str>,
    id: Option<&Secret>,
    resource: &str,
) -> Result<Value> {
    let of_app = variable("IDENTITY_ENDPOINT").zip(variable("IDENTITY_HEADER"));
    let (address, version, (name, value)) = match &of_app {
        Some((own, secret)) if endpoint.is_none_or(|named| named == own) => (
            own.as_str(),
            "2019-08-01",
            ("x-identity-header", secret.as_str()),
        ),
        _ => (
            endpoint.unwrap_or(INSTANCE_METADATA),
            "2018-02-01",
            ("metadata", "true"),
        ),
    };

    let url = Url::parse(address).context("the managed identity's endpoint is not a URL")?;
    let request = Request::get("signing in with the managed identity", url)
        .query("api-version", version)
        .query("resource", resource)
        .query_if("client_id", id.map(Secret::read).transpose()?.as_deref())
        .header(name, value);
    client.send(request)?.success()?.json()
}

fn application_token(
    client: &Http,
    url: &str,
    id: &str,
    proof: &Proof,
    key: &TokenKey,
) -> Result<Value> {
    let mut form = vec![
        ("grant_type", "client_credentials".to_owned()),
        ("client_id", id.to_owned()),
        ("scope", format!("{}/.default", key.resource)),
    ];
    match proof {
        Proof::Certificate(certificate) => form.extend(assertion(certificate.assertion(id, url)?)),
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
                &key.cloud,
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
            "check the tenant, the client ID and its secret, certificate or federated credential",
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
    client: &Http,
    url: &str,
    bearer: &str,
    service_connection: Option<&str>,
    cloud: &Cloud,
) -> Result<String> {
    let url = Url::parse(url)
        .ok()
        .context("`oidc_request_url` is not a URL")?;
    let mut request = Request::get("asking for the job's OIDC token", url).bearer(bearer);

    let mut parameters = vec![("audience", cloud.federation_audience())];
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
