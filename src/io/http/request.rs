//! A request, as plain data that can be signed and sent again.
//!
//! Its URL, headers and body may all hold secrets, so it has no `Debug`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use url::Url;

/// How often a request is sent again after a failure that may pass. It is Terraform's number for `http`.
const RETRIES: u32 = 2;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Clone)]
pub struct Request {
    /// What an error calls it, such as "reading the state".
    pub action: &'static str,
    pub method: Method,
    pub url: Url,
    /// The names are in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    pub retries: u32,
}

impl Request {
    pub fn new(action: &'static str, method: Method, url: Url) -> Self {
        Self {
            action,
            method,
            url,
            headers: Vec::new(),
            body: Bytes::new(),
            retries: RETRIES,
        }
    }

    pub fn get(action: &'static str, url: Url) -> Self {
        Self::new(action, Method::GET, url)
    }

    /// Spaces become `%20`, since not every service takes `+` for one.
    pub fn query(mut self, name: &str, value: &str) -> Self {
        let pair = format!("{}={}", escape_segment(name), escape_segment(value));
        self.append_query(&pair);
        self
    }

    /// Adds parameters that are escaped already.
    pub fn append_query(&mut self, more: &str) {
        let query = match self.url.query() {
            None | Some("") => more.to_owned(),
            Some(earlier) => format!("{earlier}&{more}"),
        };
        self.url.set_query(Some(&query));
    }

    pub fn query_if(self, name: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.query(name, value),
            None => self,
        }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        self.header_if(name, Some(value))
    }

    pub fn header_if(mut self, name: &str, value: Option<&str>) -> Self {
        let header = value.map(|value| (name.to_lowercase(), value.to_owned()));
        self.headers.extend(header);
        self
    }

    pub fn headers<'a>(self, headers: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let headers = headers.into_iter();
        headers.fold(self, |request, (name, value)| request.header(name, value))
    }

    pub fn bearer(self, token: &str) -> Self {
        self.header("authorization", &format!("Bearer {token}"))
    }

    pub fn body(mut self, content_type: &str, body: impl Into<Bytes>) -> Self {
        self.body = body.into();
        self.header("content-type", content_type)
    }

    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }
}

/// The `Authorization` header for `USER:PASSWORD`.
pub fn basic_login(login: &str) -> String {
    format!("Basic {}", BASE64.encode(login))
}

/// Text as one part of a URL's path or query.
pub fn escape_segment(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}
