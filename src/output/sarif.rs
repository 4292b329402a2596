//! SARIF 2.1.0.

use serde_json::{Value, json};

use super::fingerprint;
use super::report::Report;
use crate::model::finding::{Finding, Location};
use crate::rules::{RULES, Rule};

/// Code scanning services refuse more.
const MOST_RELATED: usize = 100;

/// A path as a URI reference.
fn uri(path: &str) -> String {
    let (scheme, path) = match path.strip_prefix("s3://") {
        Some(rest) => ("s3://", rest),
        None if std::path::Path::new(path).is_absolute() => (
            if path.starts_with('/') {
                "file://"
            } else {
                "file:///"
            },
            path,
        ),
        None => ("", path),
    };
    let is_plain = |byte: u8| {
        byte.is_ascii_alphanumeric()
            || b"/-._~".contains(&byte)
            || byte == b':' && !scheme.is_empty()
    };
    let escaped = path.bytes().map(|byte| {
        if is_plain(byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    });
    [scheme.to_owned()].into_iter().chain(escaped).collect()
}

/// In a SARIF message, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", r"\](").replace('{', "{{").replace('}', "}}") })
}

fn place(location: &Location) -> Value {
    let (line, column) = location
        .position
        .map_or((1, 1), |position| (position.line, position.column));
    json!({ "artifactLocation": { "uri": uri(location.path.shown()) }, "region": { "startLine": line, "startColumn": column } })
}

fn rule(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": rule.explanation.split("\n\n").next() },
        "help": { "text": rule.explanation, "markdown": rule.explanation },
        "defaultConfiguration": { "level": rule.severity },
    })
}

fn result((finding, fingerprint): (&Finding, String)) -> Value {
    let related = finding.related.iter().take(MOST_RELATED).enumerate();
    let related = related.map(
        |(id, (location, text))| json!({ "id": id, "physicalLocation": place(location), "message": message(text) }),
    );
    json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.id == finding.rule),
        "level": finding.severity,
        "message": message(&finding.full_text()),
        "locations": [{ "physicalLocation": place(&finding.location) }],
        "relatedLocations": related.collect::<Vec<_>>(),
        "partialFingerprints": { "terraformDoctor/v1": fingerprint },
    })
}

pub fn render(report: &Report) -> String {
    let failures = report.failures.iter().map(
        |failure| json!({ "level": "error", "message": message(&format!("{}: {}", failure.path, failure.message)) }),
    );
    let driver = json!({ "name": "terraform-doctor", "version": env!("CARGO_PKG_VERSION"), "rules": RULES.iter().map(rule).collect::<Vec<_>>() });
    let mut run = json!({
        "tool": { "driver": driver },
        "columnKind": "unicodeCodePoints",
        "invocations": [{ "executionSuccessful": report.failures.is_empty(), "toolExecutionNotifications": failures.collect::<Vec<_>>() }],
    });
    run["results"] = report
        .findings
        .iter()
        .zip(fingerprint::all(&report.findings))
        .map(result)
        .collect();
    let mut log =
        json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0" });
    log["runs"] = Value::Array(vec![run]);
    super::to_json(&log)
}
