//! An HTTP client with Terraform's timeouts and retries.
//!
//! A host that does not answer is given up on for the rest of the run, so that a scan of many roots
//! waits for it only once. No error message holds a token, or the query or password of a URL.

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Certificate, StatusCode};
use serde::de::DeserializeOwned;
use url::{Origin, Url};

use super::{system, timeouts};
use crate::value::limits::{REDIRECTS, RESPONSE_BYTES, too_large};
use crate::value::memo::locked;

/// The pause before a retry, unless the server asks for another.
const DEFAULT_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

/// Judges a redirect from the first URL to the second. The error says why it is not followed.
pub type RedirectGuard = Arc<dyn Fn(&Url, &Url) -> Result<(), String> + Send + Sync>;

pub struct Http {
    /// How long to wait for the next bytes of a response.
    silence: Duration,
    redirect_guard: Option<RedirectGuard>,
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
    pub fn new(silence: Duration) -> Self {
        Self {
            silence,
            redirect_guard: None,
            client: OnceLock::new(),
            unreachable: Mutex::default(),
        }
    }

    pub fn guarding_redirects(self, guard: RedirectGuard) -> Self {
        Self {
            redirect_guard: Some(guard),
            ..self
        }
    }

    /// Sends a GET request and leaves the body to be streamed. Returns `None` for a 404.
    pub fn get(&self, url: &Url, token: Option<&str>) -> Result<Option<Response>, HttpError> {
        let client = self.client()?;
        let mut retries_left = timeouts::retries();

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
                Err(error) if retries_left == 0 || error.is_timeout() || error.is_redirect() => {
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

        HttpReply::read(response).map(Some)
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
        let client = self.client.get_or_init(|| self.build_client());
        client.as_ref().map_err(HttpError::clone)
    }

    fn build_client(&self) -> Result<Client, HttpError> {
        let mut builder = client_builder()?.timeout(self.silence);

        if let Some(guard) = self.redirect_guard.clone() {
            let policy = Policy::custom(move |attempt| judge_redirect(attempt, &guard));
            builder = builder.redirect(policy);
        }
        build(builder)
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

impl HttpReply<Vec<u8>> {
    /// Reads a body of at most [`RESPONSE_BYTES`] into memory.
    pub fn read(response: Response) -> Result<Self, HttpError> {
        let url = response.url().clone();
        match read_body(response) {
            Ok(body) => Ok(Self { body, url }),
            Err(why) => Err(HttpError(format!(
                "the answer from {} was not used: {why}",
                shown(&url)
            ))),
        }
    }
}

/// A body that fails once it has taken too long, however steadily it trickles in.
pub struct TimedBody {
    response: Response,
    deadline: Instant,
}

impl TimedBody {
    pub fn new(response: Response) -> Self {
        Self {
            response,
            deadline: Instant::now() + timeouts::whole_transfer(),
        }
    }
}

impl Read for TimedBody {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.deadline {
            let seconds = timeouts::whole_transfer().as_secs();
            return Err(io::Error::other(format!("it took more than {seconds} s")));
        }

        let result = self.response.read(buffer);
        result.map_err(|error| io::Error::other(root_cause(&error)))
    }
}

/// The settings that every client has.
pub fn client_builder() -> Result<ClientBuilder, HttpError> {
    let builder = Client::builder()
        .user_agent(concat!("terraform-doctor/", env!("CARGO_PKG_VERSION")))
        // A URL that is redirected from may have a signature in its query.
        .referer(false)
        .http1_only()
        .connect_timeout(timeouts::answer());

    // Only on Linux does the system's certificate verifier read this variable itself.
    let Some(path) = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty()) else {
        return Ok(builder);
    };
    let pem = fs::read(path)
        .map_err(|error| HttpError(format!("SSL_CERT_FILE cannot be read: {error}")))?;
    let certificates = Certificate::from_pem_bundle(&pem)
        .map_err(|_| HttpError("SSL_CERT_FILE is not PEM".to_owned()))?;
    Ok(builder.tls_certs_merge(certificates))
}

pub fn build(builder: ClientBuilder) -> Result<Client, HttpError> {
    builder.build().map_err(|error| {
        let cause = root_cause(&error.without_url());
        HttpError(format!("HTTPS cannot be set up: {cause}"))
    })
}

/// How many idle connections to one host may be kept. Each is an open file, and every bucket is a
/// host of its own, so none is kept where open files are scarce.
pub fn idle_connections_per_host() -> usize {
    const PLENTY: u64 = 4096;
    if system::allow_more_open_files() < PLENTY {
        0
    } else {
        usize::MAX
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

fn judge_redirect(attempt: Attempt, guard: &RedirectGuard) -> Action {
    let earlier = attempt.previous();
    let verdict = match earlier.last() {
        Some(from) if earlier.len() <= REDIRECTS => guard(from, attempt.url()),
        _ => Err(format!("it redirects more than {REDIRECTS} times")),
    };

    match verdict {
        Ok(()) => attempt.follow(),
        Err(why) => attempt.error(why),
    }
}

/// Whether the same request may succeed a little later.
fn is_temporary(status: StatusCode) -> bool {
    status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS
}

/// The pause that a `Retry-After` header asks for, if it gives one in seconds.
pub fn retry_after(response: &Response) -> Option<Duration> {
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
    TimedBody::new(response)
        .take(RESPONSE_BYTES + 1)
        .read_to_end(&mut body)
        .map_err(|error| root_cause(&error))?;

    if body.len() as u64 > RESPONSE_BYTES {
        return Err(too_large("a response", RESPONSE_BYTES));
    }
    Ok(body)
}

/// The innermost cause of an error. The outer ones repeat the URL, whose query may be a credential.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
