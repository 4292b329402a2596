//! The inventory as one page that needs no network.
//!
//! The user's text is only ever in the page's data, which the script puts into text nodes. The page's policy lets no other
//! script run, and nothing be loaded.

use std::cmp::Reverse;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::counts::{self, Chart, Section};
use super::estate::{Inventory, ListedRoot};
use crate::model::Failure;
use crate::model::dependencies::Kind;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::progress::Progress;
use crate::output::json_text::to_json_line;
use crate::value::path::FilePath;

const PAGE: &str = include_str!("page.html");
const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");

/// `page.js` has the same types.
#[derive(Serialize)]
struct Data<'a> {
    moves: Vec<Chart<'a>>,
    sections: Vec<Section<'a>>,
    roots: Vec<PageRoot<'a>>,
    caveat: Option<String>,
    failures: &'a [Failure],
}

#[derive(Serialize)]
struct PageRoot<'a> {
    path: &'a FilePath,
    /// Its progress in the move that it is furthest behind in, or with no move its verdict.
    status: &'static str,
    reason: String,
    tool: String,
    findings: Vec<PageFinding<'a>>,
}

#[derive(Serialize)]
struct PageFinding<'a> {
    severity: Severity,
    rule: RuleId,
    place: String,
    message: &'a str,
    help: &'a str,
}

pub fn render(inventory: &Inventory) -> String {
    let data = Data {
        moves: counts::moves(inventory),
        sections: counts::sections(inventory),
        roots: inventory
            .roots
            .iter()
            .map(|root| page_root(inventory, root))
            .collect(),
        caveat: inventory.caveat(),
        failures: inventory.failures,
    };

    // A browser reads CRLF as LF before it checks the hash.
    let script = SCRIPT.replace('\r', "");
    let page = PAGE
        .replace("{hash}", &BASE64.encode(Sha256::digest(&script)))
        .replace("{style}", STYLE)
        .replace("{script}", &script);
    page.replacen("{data}", &to_json_line(&data).replace('<', "\\u003c"), 1)
}

fn page_root<'a>(inventory: &Inventory, root: &'a ListedRoot) -> PageRoot<'a> {
    let verdict = root.verdict.as_ref().expect("the rules are run for a page");
    let is_state_left_out = !inventory.were_states_asked_for && verdict.state.is_unread_state();
    let (status, reason) = if is_state_left_out {
        (verdict.configuration.status, verdict.configuration.reason())
    } else {
        (verdict.status, verdict.reason())
    };

    let progress = root
        .steps
        .iter()
        .map(|step| step.progress)
        .max_by_key(|progress| (*progress == Progress::Blocked, *progress));
    let tool = root
        .dependencies
        .iter()
        .find(|dependency| dependency.kind == Kind::Tool);
    // What was not read is in the reason.
    let mut findings: Vec<&Finding> = root
        .findings
        .iter()
        .copied()
        .filter(|finding| !finding.is_blind_spot())
        .collect();
    findings.sort_by_key(|finding| Reverse(finding.severity));

    PageRoot {
        path: root.path,
        status: progress.map_or(status.name(), Progress::name),
        reason,
        tool: tool.map_or(String::new(), |tool| {
            format!("{} {}", tool.name, tool.label())
        }),
        findings: findings
            .into_iter()
            .map(|finding| page_finding(root, finding))
            .collect(),
    }
}

fn page_finding<'a>(root: &ListedRoot, finding: &'a Finding) -> PageFinding<'a> {
    let place = finding.location.to_string();
    let in_root = place
        .strip_prefix(root.path.shown())
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));

    PageFinding {
        severity: finding.severity,
        rule: finding.rule,
        place: in_root
            .map_or(place.as_str(), |rest| rest.trim_start_matches('/'))
            .to_owned(),
        message: &finding.message,
        help: &finding.help,
    }
}
