//! Addresses and causes, in a form that is safe to show.

use std::error::Error;
use std::fmt;

use url::Url;

/// Why a request failed, as a sentence that is safe to show.
#[derive(Clone, Debug)]
pub struct HttpError(pub String);

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Error for HttpError {}

/// A URL without the parts that may hold a credential.
pub fn shown(url: &Url) -> String {
    format!("{}{}", origin_of(url), url.path())
}

pub fn origin_of(url: &Url) -> String {
    url.origin().ascii_serialization()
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

/// The innermost cause of an error. The outer ones repeat the URL, whose query may be a credential.
pub fn root_cause(mut error: &dyn Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    error.to_string()
}
