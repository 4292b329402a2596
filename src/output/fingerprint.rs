//! Identities for findings, by which code scanning services follow them from one run to the next.
//!
//! A fingerprint depends on neither the line nor the wording of a finding. The way in which it is
//! made must not change, or every finding would look new.

use std::collections::HashMap;

use crate::model::finding::Finding;
use crate::value::hash::sha256_hex;

/// How many hexadecimal digits of the hash are kept.
const LENGTH: usize = 32;

/// One fingerprint for each finding, in order. Findings that have the same rule, file and subject
/// are told apart by how many of them came before.
pub fn all(findings: &[Finding]) -> Vec<String> {
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut fingerprints = Vec::with_capacity(findings.len());

    for finding in findings {
        let path = &finding.origin().path;
        let identity = format!("{}\n{path}\n{}", finding.rule, finding.subject());

        let earlier = occurrences.entry(identity.clone()).or_default();
        let hash = sha256_hex(format!("{identity}\n{earlier}").as_bytes());
        *earlier += 1;

        fingerprints.push(hash[..LENGTH].to_owned());
    }

    fingerprints
}
