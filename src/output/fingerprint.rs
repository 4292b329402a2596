//! Identities for findings that stay the same when their lines move.

use std::collections::HashMap;

use crate::model::finding::Finding;
use crate::value::hash::sha256_hex;

/// One for each finding, in order. Findings that are alike in one file are told apart by their count.
pub fn all(findings: &[Finding]) -> Vec<String> {
    let mut seen: HashMap<String, usize> = HashMap::new();
    let fingerprint = |finding: &Finding| {
        let identity = format!(
            "{}\n{}\n{}",
            finding.rule,
            finding.location.path,
            finding.subject()
        );
        let occurrence = *seen
            .entry(identity.clone())
            .and_modify(|count| *count += 1)
            .or_default();
        sha256_hex(format!("{identity}\n{occurrence}").as_bytes())[..32].to_owned()
    };
    findings.iter().map(fingerprint).collect()
}
