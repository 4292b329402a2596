//! The report as a SARIF 2.1.0 log, for code scanning services.
//!
//! The log has one run, which describes every rule and has a result for each finding. Files that
//! could not be read or written are notifications of that run, and not results.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::fingerprint;
use super::json_text::to_json;
use super::places::Places;
use super::report::Report;
use crate::model::Failure;
use crate::model::finding::{Finding, Location};
use crate::rules::{RULES, Rule};
use crate::value::path::{FilePath, Storage};
use crate::value::source::Position;

/// Code scanning services refuse a result with more related locations than this.
const MAX_RELATED_LOCATIONS: usize = 100;

/// What is escaped in a relative path: all but `/` and the unreserved characters of RFC 3986.
/// That includes `:`, which would make the text before it look like a scheme.
const ESCAPED_IN_RELATIVE_URI: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// A URI that has a scheme keeps its colons, such as the one after a Windows drive letter.
const ESCAPED_IN_ABSOLUTE_URI: &AsciiSet = &ESCAPED_IN_RELATIVE_URI.remove(b':');

pub fn render(report: &Report, all: bool) -> String {
    let rules: Vec<Value> = RULES.iter().map(rule_descriptor).collect();
    let notifications: Vec<Value> = report.failures.iter().map(notification).collect();
    let mut run = json!({
        "tool": {
            "driver": {
                "name": "terraform-doctor",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules,
            },
        },
        "columnKind": "unicodeCodePoints",
        "invocations": [{
            "executionSuccessful": report.failures.is_empty(),
            "toolExecutionNotifications": notifications,
        }],
    });

    // `json!` copies the values that it is given, so the results, which may be many, are moved in.
    run["results"] = report
        .findings
        .iter()
        .zip(fingerprint::all(report))
        .filter(|(finding, _)| all || report.annotates(finding))
        .map(|(finding, fingerprint)| result(finding, &fingerprint, &report.places))
        .collect();

    let mut log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
    });
    log["runs"] = Value::Array(vec![run]);
    to_json(&log)
}

fn rule_descriptor(rule: &Rule) -> Value {
    let first_paragraph = rule.explanation.split("\n\n").next();

    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": first_paragraph },
        "help": { "text": rule.explanation, "markdown": rule.explanation },
        "defaultConfiguration": { "level": rule.severity },
    })
}

fn notification(failure: &Failure) -> Value {
    let text = format!("{}: {}", failure.path, failure.message);
    json!({ "level": "error", "message": message(&text) })
}

fn result(finding: &Finding, fingerprint: &str, places: &Places) -> Value {
    let related: Vec<Value> = finding
        .related
        .iter()
        .take(MAX_RELATED_LOCATIONS)
        .enumerate()
        .map(|(id, related)| {
            let location = places.of(finding, &related.location);
            related_location(id, &location, &related.message)
        })
        .collect();
    let location = places.of(finding, &finding.location);

    json!({
        "ruleId": finding.rule,
        "ruleIndex": RULES.iter().position(|rule| rule.id == finding.rule),
        "level": finding.severity,
        "message": message(&places.text_of(finding)),
        "locations": [{ "physicalLocation": physical_location(&location) }],
        "relatedLocations": related,
        "partialFingerprints": { "terraformDoctor/v1": fingerprint },
    })
}

fn related_location(id: usize, location: &Location, text: &str) -> Value {
    json!({
        "id": id,
        "physicalLocation": physical_location(location),
        "message": message(text),
    })
}

/// A finding about a whole file stands at the start of that file.
fn physical_location(location: &Location) -> Value {
    let position = location.position.unwrap_or(Position { line: 1, column: 1 });

    json!({
        "artifactLocation": { "uri": uri(&location.path) },
        "region": { "startLine": position.line, "startColumn": position.column },
    })
}

/// In a SARIF message, brackets make a link and braces a placeholder, so both are escaped.
fn message(text: &str) -> Value {
    let escaped = text
        .replace("](", r"\](")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({ "text": escaped })
}

/// A path in the form of a URI reference. GitHub refuses a whole log for one URI with a scheme such
/// as `s3`, so the address of a remote state that has no backend block is escaped like a file's name.
fn uri(path: &FilePath) -> String {
    let shown = path.shown();

    match path.storage() {
        Storage::Disk(_) if Path::new(shown).is_absolute() => {
            // On Windows an absolute path starts with a drive, and not with a slash.
            let from_root = shown.strip_prefix('/').unwrap_or(shown);
            let escaped = utf8_percent_encode(from_root, ESCAPED_IN_ABSOLUTE_URI);
            format!("file:///{escaped}")
        }
        _ => utf8_percent_encode(shown, ESCAPED_IN_RELATIVE_URI).to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_cannot_be_mistaken_for_a_url() {
        let path = FilePath::of("c:d/é #1%/a-b_c~.tf");

        assert_eq!(uri(&path), "c%3Ad/%C3%A9%20%231%25/a-b_c~.tf");
        assert_eq!(uri(&FilePath::stdin()), "-");
    }

    #[test]
    fn a_remote_path_has_no_scheme() {
        let path = FilePath::remote("s3://bucket/env:/a b?".to_owned(), None);

        assert_eq!(uri(&path), "s3%3A//bucket/env%3A/a%20b%3F");
    }

    #[test]
    #[cfg(unix)]
    fn an_absolute_path_becomes_a_file_uri() {
        assert_eq!(uri(&FilePath::of("/a:b/c d.tf")), "file:///a:b/c%20d.tf");
    }
}
