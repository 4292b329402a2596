//! Checks the detached OpenPGP signature of a SHA256SUMS file.

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey};

use crate::model::evidence::SignedSums;
use crate::value::hash::PackageHash;

/// Whether one of the armoured keys, or a subkey, made the signature. HashiCorp signs with a
/// subkey, and Terraform accepts expired keys, so expiry is not checked.
pub fn verifies(data: &[u8], signature: &[u8], keys: &[&str]) -> bool {
    let Ok(signature) = DetachedSignature::from_bytes(signature) else {
        return false;
    };
    let rings = keys
        .iter()
        .filter_map(|armour| SignedPublicKey::from_string_many(armour).ok());
    rings
        .flat_map(|(keys, _)| keys.map_while(Result::ok))
        .any(|key| {
            signature.verify(&key, data).is_ok()
                || key
                    .public_subkeys
                    .iter()
                    .any(|subkey| signature.verify(subkey, data).is_ok())
        })
}

pub fn parse_sums(text: &str) -> SignedSums {
    let line = |line: &str| {
        let (sha256, name) = line.split_once(char::is_whitespace)?;
        Some((name.trim().to_owned(), PackageHash::zh_from_hex(sha256)?))
    };
    SignedSums(text.lines().filter_map(line).collect())
}
