//! An HTTP client with Terraform's timeouts and retries.
//!
//! A host that does not answer is given up on for the rest of the run, so that a scan of many roots
//! waits for it only once. No error message holds a token, or the query or password of a URL.

use std::collections::HashMap;
use std::error::Error;
use std::io::Read;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs, thread};

use reqwest::blocking::{Client, Response};
use reqwest::{Certificate, StatusCode};
use serde::de::DeserializeOwned;
use url::{Origin, Url};

use crate::value::limits::{RESPONSE_BYTES, too_large};
use crate::value::memo::locked;

/// The pause before a retry, unless the server asks for another.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Http {
    /// Built on first use, because most runs make no request.
    client: OnceLock<Result<Client, HttpError>>,
    /// The hosts that were given up on, each with the error that later requests to it get.
    unreachable: Mutex<HashMap<Origin, HttpError>>,
}

/// Why a request failed, as a sentence that is safe to show.
#[derive(Clone, Debug)]
pub struct HttpError(pub String);

/// A response that was read to its end.
pub struct HttpReply<T> {
    pub body: T,
    /// Where it came from after any redirects. References in the body are relative to this.
    pub url: Url,
}

impl Http {
    /// Sends a GET request and leaves the body to be streamed. Returns `None` for a 404.
    pub fn get(&self, url: &Url, token: Option<&str>) -> Result<Option<Response>, HttpError> {
        let client = self.client()?;
        let mut retries_left = number_from_env("TF_REGISTRY_DISCOVERY_RETRY", 1);

        loop {
            if let Some(error) = locked(&self.unreachable).get(&url.origin()) {
                return Err(error.clone());
            }

            let mut request = client.get(url.clone());
            if let Some(token) = token {
                request = request.bearer_auth(token);
            }

            let pause = match request.send() {
                Ok(response) if response.status().is_success() => return Ok(Some(response)),
                Ok(response) if response.status() == StatusCode::NOT_FOUND => return Ok(None),
                Ok(response) if retries_left == 0 || !is_temporary(response.status()) => {
                    return Err(status_error(url, response.status()));
                }
                Ok(response) => retry_after(&response).unwrap_or(DEFAULT_PAUSE),
                Err(error) if retries_left == 0 || error.is_timeout() => {
                    return Err(self.give_up(url, error));
                }
                Err(_) => DEFAULT_PAUSE,
            };

            retries_left -= 1;
            thread::sleep(pause.min(LONGEST_PAUSE));
        }
    }

    /// Reads a body of at most [`RESPONSE_BYTES`] into memory. Returns `None` for a 404.
    pub fn bytes(
        &self,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Option<HttpReply<Vec<u8>>>, HttpError> {
        let Some(response) = self.get(url, token)? else {
            return Ok(None);
        };

        let final_url = response.url().clone();
        let body = read_body(response).map_err(|why| {
            HttpError(format!(
                "the answer from {} was not used: {why}",
                shown(url)
            ))
        })?;
        Ok(Some(HttpReply {
            body,
            url: final_url,
        }))
    }

    /// Reads a JSON document. Returns `None` for a 404.
    pub fn json<T: DeserializeOwned>(
        &self,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Option<HttpReply<T>>, HttpError> {
        let Some(reply) = self.bytes(url, token)? else {
            return Ok(None);
        };

        let Ok(body) = serde_json::from_slice(&reply.body) else {
            return Err(HttpError(format!(
                "{} did not answer with the JSON that the protocol describes",
                shown(url)
            )));
        };
        Ok(Some(HttpReply {
            body,
            url: reply.url,
        }))
    }

    fn client(&self) -> Result<&Client, HttpError> {
        let client = self.client.get_or_init(build_client);
        client.as_ref().map_err(HttpError::clone)
    }

    /// Describes a request that got no response, and remembers its host if that seems to be down.
    fn give_up(&self, url: &Url, error: reqwest::Error) -> HttpError {
        let host_is_down = error.is_timeout() || error.is_connect();
        let error = HttpError(format!(
            "{} could not be reached: {}",
            url.origin().ascii_serialization(),
            root_cause(&error.without_url())
        ));

        if host_is_down {
            locked(&self.unreachable).insert(url.origin(), error.clone());
        }
        error
    }
}

/// A URL without the parts that may hold a credential.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

/// Resolves a reference that the document at `base` holds, as RFC 3986 says.
pub fn resolve_url(base: &Url, reference: &str) -> Result<Url, HttpError> {
    match base.join(reference) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => Err(HttpError(format!(
            "{} gave an address that is not an HTTP URL",
            shown(base)
        ))),
    }
}

fn build_client() -> Result<Client, HttpError> {
    let mut builder = Client::builder()
        .user_agent(concat!("terraform-doctor/", env!("CARGO_PKG_VERSION")))
        .timeout(timeout());

    // Only on Linux does the system's certificate verifier read this variable itself.
    if let Some(path) = env::var_os("SSL_CERT_FILE")
        && !path.is_empty()
    {
        let pem = fs::read(path)
            .map_err(|error| HttpError(format!("SSL_CERT_FILE cannot be read: {error}")))?;
        let certificates = Certificate::from_pem_bundle(&pem)
            .map_err(|_| HttpError("SSL_CERT_FILE is not PEM".to_owned()))?;
        builder = builder.tls_certs_merge(certificates);
    }

    builder.build().map_err(|error| {
        let cause = root_cause(&error.without_url());
        HttpError(format!("HTTPS cannot be set up: {cause}"))
    })
}

/// How long to wait for a connection, or for the next bytes of a response.
fn timeout() -> Duration {
    let seconds = number_from_env("TF_REGISTRY_CLIENT_TIMEOUT", 10);
    Duration::from_secs(seconds.clamp(1, 3600))
}

fn number_from_env(name: &str, default: u64) -> u64 {
    env::var(name)
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(default)
}

/// Whether the same request may succeed a little later.
fn is_temporary(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
}

/// The pause that a `Retry-After` header asks for, if it gives one in seconds.
fn retry_after(response: &Response) -> Option<Duration> {
    let header = response.headers().get("retry-after")?;
    let seconds = header.to_str().ok()?.parse().ok()?;
    Some(Duration::from_secs(seconds))
}

fn status_error(url: &Url, status: StatusCode) -> HttpError {
    let mut message = format!("{} answered {status}", shown(url));
    if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
        message.push_str("; check the token in TF_TOKEN_<host> or the CLI configuration");
    }
    HttpError(message)
}

fn read_body(response: Response) -> Result<Vec<u8>, String> {
    // One byte more than the limit is read, to tell a body that fits exactly from a longer one.
    let mut body = Vec::new();
    response
        .take(RESPONSE_BYTES + 1)
        .read_to_end(&mut body)
        .map_err(|error| root_cause(&error))?;

    if body.len() as u64 > RESPONSE_BYTES {
        return Err(too_large("a response", RESPONSE_BYTES));
    }
    Ok(body)
}

/// The innermost cause of an error. The outer ones repeat the URL, whose query may be a credential.
fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
