//! Reads a release's SHA256SUMS file and checks its detached OpenPGP signature.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};
use pgp::errors::Error;

use crate::model::evidence::SignedSums;
use crate::value::hash::PackageHash;

/// From the worst to the best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verification {
    Invalid,
    /// It needs an algorithm that Terraform has and we lack, such as a Brainpool curve.
    Unsupported,
    Valid,
}

impl From<&Error> for Verification {
    fn from(error: &Error) -> Self {
        match error {
            Error::Unsupported { .. } | Error::Unimplemented { .. } => Self::Unsupported,
            _ => Self::Invalid,
        }
    }
}

/// Whether one of the ASCII-armoured `keys` signed `data`. The file may hold several `signatures`,
/// as it does while a publisher changes keys, and one is enough.
///
/// Terraform accepts expired keys, so expiry is not checked.
pub fn verify(data: &[u8], signatures: &[u8], keys: &[&str]) -> Verification {
    let Ok(signatures) = DetachedSignature::from_bytes_many(signatures) else {
        return Verification::Invalid;
    };

    // One block of armour may hold several keys.
    let keys: Vec<SignedPublicKey> = keys
        .iter()
        .filter_map(|armour| SignedPublicKey::from_string_many(armour).ok())
        .flat_map(|(keys, _headers)| keys.map_while(Result::ok))
        .collect();

    let mut best = Verification::Invalid;
    for signature in signatures.map_while(Result::ok) {
        for key in &keys {
            best = best.max(verify_with(key, data, &signature));
        }
    }
    best
}

/// Subkeys count too, because HashiCorp signs with one.
fn verify_with(key: &SignedPublicKey, data: &[u8], signature: &DetachedSignature) -> Verification {
    let subkeys = key.public_subkeys.iter();
    subkeys
        .map(|subkey| signature.verify(subkey, data))
        .chain([signature.verify(key, data)])
        .map(|result| {
            result
                .as_ref()
                .map_or_else(Verification::from, |()| Verification::Valid)
        })
        .fold(Verification::Invalid, Verification::max)
}

/// Parses lines of the form `SHA256  FILE_NAME`, and skips any others.
pub fn parse_sums(text: &str) -> SignedSums {
    let mut sums = SignedSums::default();
    for line in text.lines() {
        if let Some((sha256, file_name)) = line.split_once(char::is_whitespace)
            && let Some(zh) = PackageHash::zh_from_hex(sha256)
        {
            sums.0.insert(file_name.trim().to_owned(), zh);
        }
    }
    sums
}
