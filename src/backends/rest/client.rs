//! Sends requests to a service that keeps states, with retries and with guarded redirects.
//!
//! Headers and bodies go only to the origin that a request was made for. A redirect to another one
//! is followed for a download alone, and then with no header at all.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Identity, Method, StatusCode};
use url::Origin;

use super::reply::Reply;
use super::request::Request;
use crate::io::http::{self, HttpError, retry_after, root_cause};
use crate::io::timeouts;
use crate::value::limits::REDIRECTS;
use crate::value::memo::locked;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
/// A request that was throttled has not been carried out, so it is always safe to send again.
const MOST_THROTTLES: u32 = 10;

/// It may hold a private key, so it has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ClientOptions {
    pub skips_verification: bool,
    /// In PEM. They take the place of the system's.
    pub authorities: Option<String>,
    /// A client certificate and its key, in PEM.
    pub identity: Option<String>,
    /// For an address that only this machine can reach.
    pub bypasses_proxy: bool,
}

#[derive(Default)]
pub struct RestClient {
    options: ClientOptions,
    /// Built on first use, because most runs make no request.
    client: OnceLock<Result<Client, HttpError>>,
    hosts: Mutex<HashMap<Origin, HostStatus>>,
}

/// A host that has never answered is waited for only once. One that has may hold a lock of ours, so
/// it is never given up on.
enum HostStatus {
    HasAnswered,
    Unreachable(String),
}

impl RestClient {
    pub fn new(options: ClientOptions) -> Self {
        Self {
            options,
            ..Self::default()
        }
    }

    /// Any status is a reply. The error is for a request that got none.
    pub fn send(&self, mut request: Request) -> Result<Reply> {
        let had_headers = !request.headers.is_empty();

        for _ in 0..=REDIRECTS {
            let reply = self.send_with_retries(&request)?;
            match reply.header("location") {
                Some(location) if reply.response.status().is_redirection() => {
                    request = redirected(request, reply.status(), location)?;
                }
                // That must not be taken to mean that there is no state.
                _ if had_headers && request.headers.is_empty() && reply.status() != 200 => {
                    let step = "it was redirected there, and no credentials follow a redirect to another \
                                host; give the backend its final address";
                    return Err(reply.refusal(Some(step)));
                }
                _ => return Ok(reply),
            }
        }
        bail!(
            "{} failed: it was redirected more than {REDIRECTS} times",
            request.action
        )
    }

    fn send_with_retries(&self, request: &Request) -> Result<Reply> {
        let client = self.client.get_or_init(|| build_client(&self.options));
        let client = client.as_ref().map_err(|error| anyhow!("{}", error.0))?;
        let origin = request.url.origin();
        let (mut failures, mut throttles) = (0, 0);

        loop {
            if let Some(HostStatus::Unreachable(cause)) = locked(&self.hosts).get(&origin) {
                return Err(unreachable(request, cause));
            }

            let mut pause = FIRST_PAUSE * 2u32.pow((failures + throttles).min(8));
            match send_once(client, request) {
                Ok(response) => {
                    locked(&self.hosts).insert(origin.clone(), HostStatus::HasAnswered);
                    pause = retry_after(&response).unwrap_or(pause);

                    let status = response.status();
                    if status == StatusCode::TOO_MANY_REQUESTS && throttles < MOST_THROTTLES {
                        throttles += 1;
                    } else if status.is_server_error() && failures < request.retries {
                        failures += 1;
                    } else {
                        return Ok(Reply {
                            action: request.action,
                            response,
                            follows_lost_attempt: failures > 0,
                        });
                    }
                }
                Err(error) if error.is_builder() => {
                    bail!(
                        "{} failed: a credential or header has a character that HTTP does not allow, such as a line break",
                        request.action
                    )
                }
                Err(error) if failures < request.retries && !error.is_timeout() => failures += 1,
                Err(error) => return Err(self.give_up(request, error)),
            }
            thread::sleep(pause.min(LONGEST_PAUSE));
        }
    }

    fn give_up(&self, request: &Request, error: reqwest::Error) -> anyhow::Error {
        let seems_down = error.is_connect() || error.is_timeout();
        let cause = root_cause(&error.without_url());

        if seems_down {
            let status = HostStatus::Unreachable(cause.clone());
            locked(&self.hosts)
                .entry(request.url.origin())
                .or_insert(status);
        }
        unreachable(request, &cause)
    }
}

fn send_once(client: &Client, request: &Request) -> reqwest::Result<Response> {
    let mut builder = client.request(request.method.clone(), request.url.clone());
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }

    if !request.body.is_empty() {
        builder = builder
            .timeout(timeouts::state_upload(request.body.len()))
            .body(request.body.clone());
    } else if [Method::PUT, Method::POST].contains(&request.method) {
        // Azure and Google refuse these without a length.
        builder = builder.header("content-length", 0);
    }
    builder.send()
}

fn unreachable(request: &Request, cause: &str) -> anyhow::Error {
    anyhow!(
        "{} failed: {} could not be reached ({cause}); check the address and the network",
        request.action,
        request.url.origin().ascii_serialization()
    )
}

fn redirected(request: Request, status: u16, location: &str) -> Result<Request> {
    let action = request.action;
    let url = http::resolve_url(&request.url, location)
        .map_err(|_| anyhow!("{action} failed: it was redirected to something that is no URL"))?;
    let is_download = request.method == Method::GET;

    // Any other status would turn a write into a GET, whose success would mean nothing.
    if url.origin() == request.url.origin() && (is_download || matches!(status, 307 | 308)) {
        return Ok(Request { url, ..request });
    }

    let is_as_safe = url.scheme() == "https" || request.url.scheme() == "http";
    ensure!(
        is_download && is_as_safe,
        "{action} failed: it was redirected to {}, which is not followed; give the backend its final address",
        url.origin().ascii_serialization()
    );
    Ok(Request::get(action, url))
}

fn build_client(options: &ClientOptions) -> Result<Client, HttpError> {
    let mut builder = match &options.authorities {
        None => http::client_builder()?,
        Some(pem) => {
            let certificates = Certificate::from_pem_bundle(pem.as_bytes())
                .ok()
                .filter(|found| !found.is_empty())
                .ok_or_else(|| HttpError("the backend's CA certificate is not PEM".into()))?;
            http::client_builder()?.tls_certs_only(certificates)
        }
    };

    if let Some(pem) = &options.identity {
        let identity = Identity::from_pem(pem.as_bytes())
            .map_err(|_| HttpError("the backend's client certificate or key is not PEM".into()))?;
        builder = builder.identity(identity);
    }
    if options.bypasses_proxy {
        builder = builder.no_proxy();
    }

    http::build(
        builder
            .tls_danger_accept_invalid_certs(options.skips_verification)
            .redirect(Policy::none())
            .pool_max_idle_per_host(http::idle_connections_per_host())
            .timeout(timeouts::state_silence()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(method: Method, status: u16, location: &str) -> Option<usize> {
        let url = "https://a.test/state".parse().unwrap();
        let request = Request::new("a request", method, url).bearer("token");
        let next = redirected(request, status, location).ok()?;
        Some(next.headers.len())
    }

    #[test]
    fn headers_stay_with_their_origin() {
        assert_eq!(after(Method::GET, 302, "/other"), Some(1));
        assert_eq!(after(Method::POST, 307, "/other"), Some(1));
        assert_eq!(after(Method::GET, 302, "https://b.test/"), Some(0));
        assert_eq!(after(Method::GET, 302, "https://a.test:8443/"), Some(0));
    }

    #[test]
    fn a_write_goes_to_no_other_origin_and_nothing_to_plain_http() {
        assert_eq!(after(Method::POST, 307, "https://b.test/"), None);
        assert_eq!(after(Method::POST, 302, "/other"), None);
        assert_eq!(after(Method::GET, 302, "http://a.test/"), None);
    }
}
