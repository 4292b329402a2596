//! Reads the serial and the lineage from the start of a state, which may be cut off, damaged or encrypted.
//!
//! Both tools write them before any output or resource.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::value::source::decode;

/// Enough of a file to tell whether it is a state, and to hold those fields.
pub const HEAD_BYTES: usize = 4096;

static SERIAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""serial"\s*:\s*(\d+)"#).expect("it is valid"));
static LINEAGE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""lineage"\s*:\s*"([^"]+)""#).expect("it is valid"));

pub struct Head {
    pub serial: Option<u64>,
    pub lineage: Option<String>,
}

impl Head {
    pub fn of(bytes: &[u8]) -> Self {
        let text = decode(&bytes[..bytes.len().min(HEAD_BYTES)]);
        let field = |pattern: &Regex| Some(pattern.captures(&text)?[1].to_owned());
        Self {
            serial: field(&SERIAL).and_then(|digits| digits.parse().ok()),
            lineage: field(&LINEAGE),
        }
    }
}
