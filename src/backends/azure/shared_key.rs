//! Signs a request with a storage account's key, by Azure's Shared Key scheme.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::io::http::Request;

/// The standard headers whose values are signed, in this order.
const SIGNED_HEADERS: [&str; 11] = [
    "content-encoding",
    "content-language",
    "content-length",
    "content-md5",
    "content-type",
    "date",
    "if-modified-since",
    "if-match",
    "if-none-match",
    "if-unmodified-since",
    "range",
];

pub fn sign(request: Request, account: &str, key: &str) -> Result<Request> {
    // The decoder's own error would quote a byte of the key.
    let key = BASE64
        .decode(key.trim())
        .ok()
        .context("the access key is not base64")?;
    let mut mac = Hmac::<Sha256>::new_from_slice(&key)?;
    mac.update(text_to_sign(&request, account).as_bytes());

    let signature = BASE64.encode(mac.finalize().into_bytes());
    Ok(request.header("authorization", &format!("SharedKey {account}:{signature}")))
}

fn text_to_sign(request: &Request, account: &str) -> String {
    let mut headers: BTreeMap<String, String> = request.headers.iter().cloned().collect();
    if !request.body.is_empty() {
        headers.insert("content-length".into(), request.body.len().to_string());
    }

    let mut lines = vec![request.method.to_string()];
    lines.extend(SIGNED_HEADERS.map(|name| headers.get(name).cloned().unwrap_or_default()));

    let mut own: Vec<_> = headers
        .iter()
        .filter(|(name, _)| name.starts_with("x-ms-"))
        .collect();
    own.sort_by_key(|(name, _)| sort_key(name));
    lines.extend(
        own.iter()
            .map(|(name, value)| format!("{name}:{}", value.trim())),
    );

    lines.push(format!("/{account}{}", request.url.path()));
    let parameters: BTreeMap<_, _> = request.url.query_pairs().collect();
    lines.extend(
        parameters
            .iter()
            .map(|(name, value)| format!("{name}:{value}")),
    );
    lines.join("\n")
}

/// Azure sorts names as .NET does: it passes over hyphens, and puts `_` before the digits.
fn sort_key(name: &str) -> String {
    name.replace('-', "").replace('_', " ")
}
