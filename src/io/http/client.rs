//! Sends a request, with retries and with guarded redirects.
//!
//! Headers and bodies go only to the origin that a request was made for. A redirect to another one
//! is followed for a download alone, and then with no header at all.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::{Result, anyhow};
use reqwest::blocking::{Client, Response};
use reqwest::{Method, StatusCode};
use url::{Origin, Url};

use super::network::Network;
use super::reply::Reply;
use super::request::Request;
use super::urls::{HttpError, origin_of, resolve_url, root_cause};
use super::waits::{Waits, retry_after};
use crate::io::timeouts;
use crate::value::limits::REDIRECTS;
use crate::value::memo::locked;

/// A request that was throttled has not been carried out, so it is always safe to send again.
pub const MOST_THROTTLES: u32 = 10;

/// Judges a redirect from the first URL to the second. The error says why it is not followed.
pub type RedirectGuard = Arc<dyn Fn(&Url, &Url) -> Result<(), String> + Send + Sync>;

pub struct Http {
    network: Network,
    /// How long to wait for the next bytes of a response.
    silence: Duration,
    redirect_guard: Option<RedirectGuard>,
    /// Whether a host that has answered may hold a lock of ours. It is then never given up on, and is asked again after
    /// a throttle that names no time. Any other host that seems down is waited for only once in a run.
    may_hold_locks: bool,
    /// Built on first use, because most runs make no request.
    client: OnceLock<Result<Client, HttpError>>,
    /// For a host that was given up on, the error that later requests get.
    hosts: Mutex<HashMap<Origin, Result<(), HttpError>>>,
}

/// For a service that keeps states, where its backend says nothing of the network.
impl Default for Http {
    fn default() -> Self {
        Self::for_states(Network::default())
    }
}

impl Http {
    /// For registries and packages.
    pub fn new(silence: Duration) -> Self {
        Self {
            network: Network::default(),
            silence,
            redirect_guard: None,
            may_hold_locks: false,
            client: OnceLock::new(),
            hosts: Mutex::default(),
        }
    }

    pub fn for_states(network: Network) -> Self {
        Self {
            network,
            may_hold_locks: true,
            ..Self::new(timeouts::state_silence()).guarding_redirects(Arc::new(keeps_encryption))
        }
    }

    pub fn guarding_redirects(self, guard: RedirectGuard) -> Self {
        Self {
            redirect_guard: Some(guard),
            ..self
        }
    }

    /// Any status is a reply. The error is for a request that got none, and begins with its action.
    pub fn send(&self, request: Request) -> Result<Reply> {
        let action = request.action;
        let reply = self
            .exchange(request)
            .map_err(|error| anyhow!("{action} failed: {}", error.0))?;

        // That must not be taken to mean that there is no state.
        if reply.has_lost_headers && reply.status() != 200 {
            let step = "it was redirected there, and no credentials follow a redirect to another host; give the \
                        backend its final address";
            return Err(reply.refusal(Some(step)));
        }
        Ok(reply)
    }

    pub(super) fn exchange(&self, mut request: Request) -> Result<Reply, HttpError> {
        let had_headers = !request.headers.is_empty();

        for _ in 0..=REDIRECTS {
            let mut reply = self.send_with_retries(&request)?;
            let location = reply
                .header("location")
                .filter(|_| reply.response.status().is_redirection());
            let Some(location) = location else {
                reply.has_lost_headers = had_headers && request.headers.is_empty();
                return Ok(reply);
            };
            request = self.redirected(request, reply.status(), location)?;
        }
        Err(HttpError(format!(
            "it was redirected more than {REDIRECTS} times"
        )))
    }

    fn send_with_retries(&self, request: &Request) -> Result<Reply, HttpError> {
        let client = self
            .client
            .get_or_init(|| self.network.client(self.silence));
        let client = client.as_ref().map_err(HttpError::clone)?;
        // The client would connect directly where the proxy is not valid.
        if let Ok(target) = origin_of(&request.url).parse() {
            self.network.proxies.for_address(&target)?;
        }

        let origin = request.url.origin();
        let (mut failures, mut throttles, mut waits) = (0, 0, Waits::default());

        loop {
            locked(&self.hosts).get(&origin).cloned().transpose()?;

            let mut asked = None;
            match send_once(client, request) {
                Ok(response) => {
                    if self.may_hold_locks {
                        locked(&self.hosts).insert(origin.clone(), Ok(()));
                    }
                    asked = retry_after(response.headers());
                    let status = response.status();
                    let is_throttled = status == StatusCode::TOO_MANY_REQUESTS;
                    let most_throttles = if self.may_hold_locks || asked.is_some() {
                        MOST_THROTTLES
                    } else {
                        request.retries
                    };

                    if is_throttled && throttles < most_throttles {
                        throttles += 1;
                    } else if status.is_server_error() && failures < request.retries {
                        failures += 1;
                    } else {
                        return Ok(Reply {
                            action: request.action,
                            response,
                            follows_lost_attempt: failures > 0,
                            has_lost_headers: false,
                        });
                    }
                }
                Err(error) if error.is_builder() => {
                    let why = "a credential or header has a character that HTTP does not allow, such as a line break";
                    return Err(HttpError(why.into()));
                }
                Err(error) if failures < request.retries && !error.is_timeout() => failures += 1,
                Err(error) => return Err(self.give_up(&request.url, error)),
            }
            waits.pause(&origin_of(&request.url), asked)?;
        }
    }

    fn give_up(&self, url: &Url, error: reqwest::Error) -> HttpError {
        let seems_down = error.is_connect() || error.is_timeout();
        let error = HttpError(format!(
            "{} could not be reached ({}); check the address and the network",
            origin_of(url),
            root_cause(&error.without_url())
        ));

        if seems_down {
            locked(&self.hosts)
                .entry(url.origin())
                .or_insert(Err(error.clone()));
        }
        error
    }

    fn redirected(
        &self,
        request: Request,
        status: u16,
        location: &str,
    ) -> Result<Request, HttpError> {
        let url = resolve_url(&request.url, location)
            .map_err(|_| HttpError("it was redirected to something that is no URL".into()))?;
        if let Some(guard) = &self.redirect_guard {
            guard(&request.url, &url).map_err(HttpError)?;
        }

        // Any other status would turn a write into a GET, whose success would mean nothing.
        let is_download = request.method == Method::GET;
        if url.origin() == request.url.origin() && (is_download || matches!(status, 307 | 308)) {
            Ok(Request { url, ..request })
        } else if is_download {
            Ok(Request::get(request.action, url).retries(request.retries))
        } else {
            Err(HttpError(not_followed(&url)))
        }
    }
}

fn send_once(client: &Client, request: &Request) -> reqwest::Result<Response> {
    let mut builder = client.request(request.method.clone(), request.url.clone());
    for (name, value) in &request.headers {
        builder = builder.header(name, value);
    }

    if !request.body.is_empty() {
        builder = builder
            .timeout(timeouts::state_silence() + timeouts::upload(request.body.len() as u64))
            .body(request.body.clone());
    } else if [Method::PUT, Method::POST].contains(&request.method) {
        // Azure and Google refuse these without a length.
        builder = builder.header("content-length", 0);
    }
    builder.send()
}

fn keeps_encryption(from: &Url, to: &Url) -> Result<(), String> {
    if from.scheme() == "https" && to.scheme() != "https" {
        return Err(not_followed(to));
    }
    Ok(())
}

fn not_followed(url: &Url) -> String {
    format!(
        "it was redirected to {}, which is not followed; give the backend its final address",
        origin_of(url)
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(method: Method, status: u16, location: &str) -> Option<usize> {
        let url = "https://a.test/state".parse().unwrap();
        let request = Request::new("a request", method, url).bearer("token");
        let next = Http::default().redirected(request, status, location).ok()?;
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
