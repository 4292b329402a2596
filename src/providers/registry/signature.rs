//! Reads a release's SHA256SUMS file and checks its detached OpenPGP signature.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};

use crate::model::evidence::SignedSums;
use crate::value::hash::PackageHash;

/// Whether one of the ASCII-armoured `keys` signed `data`.
///
/// Terraform accepts expired keys, so expiry is not checked.
pub fn verifies(data: &[u8], signature: &[u8], keys: &[&str]) -> bool {
    let Ok(signature) = DetachedSignature::from_bytes(signature) else {
        return false;
    };

    // One block of armour may hold several keys.
    keys.iter()
        .filter_map(|armour| SignedPublicKey::from_string_many(armour).ok())
        .flat_map(|(keys, _headers)| keys.map_while(Result::ok))
        .any(|key| is_signed_by(&key, data, &signature))
}

/// Subkeys count too, because HashiCorp signs with one.
fn is_signed_by(key: &SignedPublicKey, data: &[u8], signature: &DetachedSignature) -> bool {
    signature.verify(key, data).is_ok()
        || key
            .public_subkeys
            .iter()
            .any(|subkey| signature.verify(subkey, data).is_ok())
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
