//! HTTP with Terraform's timeouts and retries. A host that does not answer is given up on for the
//! rest of the run.

use std::collections::HashMap;
use std::error::Error;
use std::io::Read;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use std::{env, fs, thread};

use reqwest::StatusCode;
use reqwest::blocking::{Client, Response};
use serde::de::DeserializeOwned;
use url::Url;

use super::package::{self, ZIP};
use crate::io::progress;
use crate::model::evidence::{LookupError, Package};
use crate::value::hash::PackageHash;
use crate::value::limits::{RESPONSE_BYTES, ZIP_BYTES, too_large};
use crate::value::memo::locked;

const LONGEST_PAUSE: u64 = 30;

#[derive(Default)]
pub struct Http {
    client: OnceLock<Result<Client, String>>,
    unreachable: Mutex<HashMap<url::Origin, String>>,
}

/// A URL without the parts that may hold a credential.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name)
        .ok()
        .and_then(|text| text.parse().ok())
        .unwrap_or(default)
}

/// How long to wait for a connection, or for the next bytes of an answer.
fn patience() -> Duration {
    Duration::from_secs(setting("TF_REGISTRY_CLIENT_TIMEOUT", 10).clamp(1, 3600))
}

/// The innermost cause. The outer ones repeat the URL, with any signed query.
fn cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}

fn client() -> Result<Client, String> {
    let mut builder = Client::builder()
        .user_agent(concat!("terraform-doctor/", env!("CARGO_PKG_VERSION")))
        .timeout(patience());
    // Only on Linux does the system's verifier read this variable itself.
    if let Some(path) = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) {
        let pem =
            fs::read(path).map_err(|error| format!("SSL_CERT_FILE cannot be read: {error}"))?;
        builder = builder.tls_certs_merge(
            reqwest::Certificate::from_pem_bundle(&pem).map_err(|_| "SSL_CERT_FILE is not PEM")?,
        );
    }
    builder
        .build()
        .map_err(|error| format!("HTTPS cannot be set up: {}", cause(&error.without_url())))
}

impl Http {
    /// None for a 404.
    fn get(&self, url: &Url, token: Option<&str>) -> Result<Option<Response>, LookupError> {
        let client = self
            .client
            .get_or_init(client)
            .as_ref()
            .map_err(|why| LookupError::Unknown(why.clone()))?;
        let mut retries = setting("TF_REGISTRY_DISCOVERY_RETRY", 1);
        loop {
            if let Some(why) = locked(&self.unreachable).get(&url.origin()) {
                return Err(LookupError::Unknown(why.clone()));
            }
            let request = client.get(url.clone());
            let pause = match token
                .iter()
                .fold(request, |request, token| request.bearer_auth(token))
                .send()
            {
                Ok(response) if response.status().is_success() => return Ok(Some(response)),
                Ok(response) if response.status() == StatusCode::NOT_FOUND => return Ok(None),
                Ok(response) => {
                    let status = response.status();
                    if retries == 0
                        || !(status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS)
                    {
                        let refused = matches!(status.as_u16(), 401 | 403);
                        let hint = if refused {
                            "; check the token in TF_TOKEN_<host> or the CLI configuration"
                        } else {
                            ""
                        };
                        return Err(LookupError::Unknown(format!(
                            "{} answered {status}{hint}",
                            shown(url)
                        )));
                    }
                    response
                        .headers()
                        .get("retry-after")
                        .and_then(|value| value.to_str().ok()?.parse().ok())
                        .unwrap_or(1)
                }
                Err(error) if retries == 0 || error.is_timeout() => {
                    let origin = url.origin().ascii_serialization();
                    let is_dead = error.is_timeout() || error.is_connect();
                    let why = format!(
                        "{origin} could not be reached: {}",
                        cause(&error.without_url())
                    );
                    if is_dead {
                        locked(&self.unreachable).insert(url.origin(), why.clone());
                    }
                    return Err(LookupError::Unknown(why));
                }
                Err(_) => 1,
            };
            retries -= 1;
            thread::sleep(Duration::from_secs(LONGEST_PAUSE.min(pause)));
        }
    }

    /// A small body, and the URL that it came from after redirects.
    pub fn bytes(
        &self,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Option<(Vec<u8>, Url)>, LookupError> {
        let Some(response) = self.get(url, token)? else {
            return Ok(None);
        };
        let (last, mut body) = (response.url().clone(), Vec::new());
        let broken = |why: String| {
            LookupError::Unknown(format!(
                "the answer from {} was not used: {why}",
                shown(url)
            ))
        };
        response
            .take(RESPONSE_BYTES + 1)
            .read_to_end(&mut body)
            .map_err(|error| broken(cause(&error)))?;
        if body.len() as u64 > RESPONSE_BYTES {
            return Err(broken(too_large("a response", RESPONSE_BYTES)));
        }
        Ok(Some((body, last)))
    }

    pub fn json<T: DeserializeOwned>(
        &self,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Option<(T, Url)>, LookupError> {
        let Some((body, last)) = self.bytes(url, token)? else {
            return Ok(None);
        };
        let unexpected = |_| {
            LookupError::Unknown(format!(
                "{} did not answer with the JSON that the protocol describes",
                shown(url)
            ))
        };
        Ok(Some((
            serde_json::from_slice(&body).map_err(unexpected)?,
            last,
        )))
    }

    /// Downloads a zip to a temporary file and hashes it. No token is ever sent for a zip.
    pub fn package(
        &self,
        url: &Url,
        expected: Option<&PackageHash>,
    ) -> Result<Package, LookupError> {
        let failed = |why: String| {
            LookupError::Unknown(format!("the download of {} failed: {why}", shown(url)))
        };
        let response = self
            .get(url, None)?
            .ok_or_else(|| failed("it is not there".into()))?;
        if response
            .content_length()
            .is_some_and(|length| length > ZIP_BYTES)
        {
            return Err(failed(too_large(ZIP.0, ZIP.1)));
        }
        let bar = progress::download(
            url.path().rsplit('/').next().unwrap_or_default(),
            response.content_length(),
        );
        let file = tempfile::tempfile().map_err(|error| failed(error.to_string()))?;
        let sha256 = package::copy_hashed(bar.wrap_read(response), &file, &mut { ZIP_BYTES }, ZIP);
        let zh = PackageHash::zh(sha256.map_err(|error| failed(error.root_cause().to_string()))?);
        if expected.is_some_and(|expected| *expected != zh) {
            return Err(LookupError::Corrupt(format!(
                "{} is not the zip in the signed SHA256SUMS",
                shown(url)
            )));
        }
        package::hash_zip(file, zh).map_err(|why| failed(format!("{why:#}")))
    }
}

/// Resolves a reference from a document, as RFC 3986 says.
pub fn join(base: &Url, reference: &str) -> Result<Url, LookupError> {
    let url = base
        .join(reference)
        .ok()
        .filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| {
        LookupError::Unknown(format!(
            "{} gave an address that is not an HTTP URL",
            shown(base)
        ))
    })
}
