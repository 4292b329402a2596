//! The answer to a request, with its body still to be read.
//!
//! An error names the action, the host and the status. It never quotes a body or more of a URL,
//! since a service may repeat a credential there and a path may be a signature.

use std::io::Read;

use anyhow::{Context, Error, Result, anyhow};
use reqwest::blocking::Response;
use serde::de::DeserializeOwned;

use super::body::read_body;
use crate::io::files::{self, SizeLimit};

pub struct Reply {
    pub(super) action: &'static str,
    pub(super) response: Response,
    /// Whether an earlier attempt got no clear answer, and so may have taken effect.
    pub(super) follows_lost_attempt: bool,
    /// Whether it comes from another origin than the request's headers were for.
    pub(super) has_lost_headers: bool,
}

impl Reply {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn is_success(&self) -> bool {
        self.response.status().is_success()
    }

    /// Whether the request may have taken effect, whatever the status says.
    pub fn leaves_doubt(&self) -> bool {
        self.follows_lost_attempt || self.response.status().is_server_error()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.response.headers().get(name)?.to_str().ok()
    }

    /// The names are in lower case.
    pub fn headers(&self) -> impl Iterator<Item = (&str, &str)> {
        let headers = self.response.headers().iter();
        headers.filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)))
    }

    /// The size of the body, or 0 if the server does not say.
    pub fn size(&self) -> u64 {
        self.response.content_length().unwrap_or(0)
    }

    /// The error for a status that was not wanted. `step` says what to do about it, where the service's
    /// own meaning of it is known.
    pub fn refusal(&self, step: Option<&str>) -> Error {
        let usual_step = match self.status() {
            401 => "check the credentials",
            403 => "the credentials do not allow this",
            404 => "check the backend's arguments",
            409 | 412 => "the state changed meanwhile; run it again",
            429 | 500.. => "try again later",
            _ => "check the backend's arguments and the service's log",
        };
        anyhow!(
            "{} failed: {} answered {}; {}",
            self.action,
            self.host(),
            self.response.status(),
            step.unwrap_or(usual_step)
        )
    }

    pub fn success(self) -> Result<Self> {
        if self.is_success() {
            return Ok(self);
        }
        Err(self.refusal(None))
    }

    /// The same, but None for something that is not there.
    pub fn found(self) -> Result<Option<Self>> {
        (self.status() != 404).then(|| self.success()).transpose()
    }

    /// A body that is not a state, and so is small.
    pub fn bytes(self) -> Result<Vec<u8>> {
        let broken = self.broken_body();
        read_body(self.response).ok().context(broken)
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T> {
        let unexpected = self.unexpected_body();
        serde_json::from_slice(&self.bytes()?)
            .ok()
            .context(unexpected)
    }

    pub fn state(self) -> Result<Vec<u8>> {
        let (size, broken) = (self.size(), self.broken_body());
        SizeLimit::STATE.check(size)?;

        let mut body = Body {
            response: self.response,
            has_failed: false,
        };
        let read = files::read_all(&mut body, size, SizeLimit::STATE);
        read.map_err(|error| {
            if body.has_failed {
                anyhow!(broken)
            } else {
                error
            }
        })
    }

    /// The first bytes of the body, however long that is.
    pub fn start(self, length: u64) -> Result<Vec<u8>> {
        let broken = self.broken_body();
        let mut bytes = Vec::new();
        let read = self.response.take(length).read_to_end(&mut bytes);
        read.ok().context(broken)?;
        Ok(bytes)
    }

    pub fn unexpected_body(&self) -> String {
        format!(
            "{} failed: {} did not answer as its protocol describes; check the backend's address",
            self.action,
            self.host()
        )
    }

    fn broken_body(&self) -> String {
        format!(
            "{} failed: the answer from {} broke off or was too large; try again",
            self.action,
            self.host()
        )
    }

    fn host(&self) -> String {
        self.response.url().origin().ascii_serialization()
    }
}

/// Notes a failure of the connection, whose own message may hold the whole URL.
struct Body {
    response: Response,
    has_failed: bool,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let result = self.response.read(buffer);
        self.has_failed |= result.is_err();
        result
    }
}
