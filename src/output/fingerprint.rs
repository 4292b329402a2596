//! Identities for findings, by which code scanning services follow them from one run to the next.
//!
//! A fingerprint depends on neither the line nor the wording of a finding, nor on the working
//! folder. The way in which it is made must not change, or every finding would look new.

use std::collections::HashMap;

use super::report::Report;
use crate::value::hash::sha256_hex;

/// How many hexadecimal digits of the hash are kept.
const LENGTH: usize = 32;

/// One fingerprint for each finding, in order. Findings that have the same rule, file and subject
/// are told apart by how many of them came before.
pub fn all(report: &Report) -> Vec<String> {
    let findings = &report.findings;
    let mut occurrences: HashMap<String, usize> = HashMap::new();
    let mut fingerprints = Vec::with_capacity(findings.len());

    for finding in findings {
        let origin = &finding.origin().path;
        let path = match origin.on_disk() {
            Some(_) => report.places.of_shown(origin.shown()),
            None => origin.to_string(),
        };
        let identity = format!("{}\n{path}\n{}", finding.rule, finding.subject());

        let earlier = occurrences.entry(identity.clone()).or_default();
        let hash = sha256_hex(format!("{identity}\n{earlier}").as_bytes());
        *earlier += 1;

        fingerprints.push(hash[..LENGTH].to_owned());
    }

    fingerprints
}
