//! Proves an application's identity with its certificate, by signing a short-lived token.

use std::path::PathBuf;

use anyhow::{Context, Result};
use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE, URL_SAFE_NO_PAD};
use p12_keystore::{KeyStore, Pkcs12ImportPolicy};
use serde_json::json;
use sha1::{Digest, Sha1};

use crate::io::files;
use crate::value::path::slashed;

const VALID_SECONDS: i64 = 600;

/// A certificate and its key in a PKCS #12 bundle, which is what Terraform takes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Certificate {
    pub bundle: Bundle,
    pub password: String,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Bundle {
    Base64(String),
    File(PathBuf),
}

impl Certificate {
    /// `audience` is the address to which it is sent.
    pub fn assertion(&self, client_id: &str, audience: &str) -> Result<String> {
        let store = KeyStore::from_pkcs12(&self.bundle.read()?, &self.password, Pkcs12ImportPolicy::Relaxed)
            .ok()
            .context("the client certificate is no PKCS #12 bundle, or `client_certificate_password` does not open it")?;
        let (key, certificate) = store
            .private_key_chain()
            .and_then(|(_, chain)| {
                Some((
                    RsaKeyPair::from_pkcs8(chain.key().as_der()).ok()?,
                    chain.certs().first()?,
                ))
            })
            .context("the client certificate's bundle lacks a certificate with its RSA key")?;

        // Microsoft documents `x5t`, and Terraform sends `kid`.
        let thumbprint = Sha1::digest(certificate.as_der());
        let header = json!({
            "alg": "RS256",
            "typ": "JWT",
            "x5t": URL_SAFE_NO_PAD.encode(thumbprint),
            "kid": URL_SAFE.encode(thumbprint),
        });
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({
            "aud": audience,
            "iss": client_id,
            "sub": client_id,
            "jti": uuid::Uuid::new_v4().to_string(),
            "nbf": now,
            "exp": now + VALID_SECONDS,
        });

        let signed = [header, claims]
            .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
            .join(".");
        let mut signature = vec![0; key.public_modulus_len()];
        key.sign(
            &RSA_PKCS1_SHA256,
            &SystemRandom::new(),
            signed.as_bytes(),
            &mut signature,
        )
        .ok()
        .context("the client certificate's key cannot sign")?;
        Ok(format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }
}

impl Bundle {
    pub fn read(&self) -> Result<Vec<u8>> {
        match self {
            Self::File(path) => files::read_text(path).with_context(|| slashed(path)),
            Self::Base64(text) => STANDARD
                .decode(text.split_whitespace().collect::<String>())
                .ok()
                .context("`client_certificate` is not base64"),
        }
    }
}
