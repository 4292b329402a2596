//! Package hashes as lock files record them, and checksums of whole files.
//!
//! A [`PackageHash`] and a [`StateDigest`] must come out exactly as Terraform computes them. A
//! [`Fingerprint`] is this program's own.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::Md5;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use twox_hash::XxHash3_128;

/// A hash of the form `scheme:value`. Terraform keeps one with an unknown scheme or a malformed
/// value, although it never matches a package, so only the form is checked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct PackageHash(String);

impl PackageHash {
    /// The `zh:` hash of a zip with this SHA-256.
    pub fn zh(sha256: [u8; 32]) -> Self {
        Self(format!("zh:{}", hex::encode(sha256)))
    }

    /// The `zh:` hash of a zip whose SHA-256 is given in hexadecimal.
    pub fn zh_from_hex(text: &str) -> Option<Self> {
        let sha256 = hex::decode(text).ok()?.try_into().ok()?;
        Some(Self::zh(sha256))
    }

    /// The `h1:` hash of a package, from the path and the SHA-256 of each of its files. This is
    /// Go's `dirhash.Hash1`: the SHA-256 of a `sha256sum` listing that is sorted by path.
    pub fn h1(mut files: Vec<(Vec<u8>, [u8; 32])>) -> Self {
        files.sort();

        let mut listing = Sha256::new();
        for (path, sha256) in files {
            listing.update([hex::encode(sha256).as_bytes(), b"  ", &path, b"\n"].concat());
        }

        Self(format!("h1:{}", BASE64.encode(listing.finalize())))
    }

    pub fn is_h1(&self) -> bool {
        self.0.starts_with("h1:")
    }

    pub fn is_zh(&self) -> bool {
        self.0.starts_with("zh:")
    }
}

impl FromStr for PackageHash {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.to_owned().try_into()
    }
}

impl TryFrom<String> for PackageHash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let has_scheme = text.find(':').is_some_and(|colon| colon > 0);
        if !has_scheme {
            return Err("a hash starts with a scheme such as `h1:`");
        }
        Ok(Self(text))
    }
}

impl fmt::Display for PackageHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The MD5 of a state, which the S3 backend keeps in DynamoDB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StateDigest([u8; 16]);

impl StateDigest {
    pub fn of(bytes: &[u8]) -> Self {
        Self(Md5::digest(bytes).into())
    }

    /// The form that a `Content-MD5` header takes.
    pub fn to_base64(self) -> String {
        BASE64.encode(self.0)
    }
}

impl FromStr for StateDigest {
    type Err = hex::FromHexError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        hex::FromHex::from_hex(text).map(Self)
    }
}

impl fmt::Display for StateDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}

/// Tells whether bytes changed between two reads. It is fast, but not cryptographic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl Fingerprint {
    pub fn of(bytes: &[u8]) -> Self {
        Self(XxHash3_128::oneshot(bytes))
    }

    /// The fingerprint of several slices, as if they were joined.
    pub fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = XxHash3_128::new();
        for part in parts {
            hasher.write(part);
        }
        Self(hasher.finish_128())
    }
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
