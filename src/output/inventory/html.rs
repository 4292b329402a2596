//! The inventory as one page that needs no network.
//!
//! The user's text is only ever in the page's data, which the script puts into text nodes. The page's policy lets no other
//! script run, and nothing be loaded.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use rayon::prelude::*;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::counts::{self, Chart, Section};
use super::estate::{Inventory, ListedRoot};
use crate::model::Failure;
use crate::model::dependencies::Kind;
use crate::model::finding::{Finding, Location, Related, RuleId, Severity};
use crate::model::progress::Progress;
use crate::model::verdict::Status;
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
    caveats: Vec<String>,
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

/// For each root, the places of summaries that a change to its code can mend.
type Mistakes<'a> = HashMap<&'a FilePath, Vec<(&'a Finding, &'a Related)>>;

pub fn render(inventory: &Inventory) -> String {
    let mistakes = mistakes(inventory);
    let of_root = |root| page_root(inventory, root, &mistakes);
    let (sections, roots) = rayon::join(
        || counts::sections(inventory),
        || inventory.roots.par_iter().map(of_root).collect(),
    );
    let data = Data {
        moves: counts::moves(inventory),
        sections,
        roots,
        caveats: inventory.caveats(),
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

fn mistakes<'a>(inventory: &Inventory<'a>) -> Mistakes<'a> {
    let findings = inventory.roots.iter().flat_map(|root| &root.findings);
    let summaries: BTreeMap<RuleId, &Finding> = findings
        .filter(|finding| finding.is_blind_spot())
        .map(|finding| (finding.rule, *finding))
        .collect();

    let mut by_root = Mistakes::new();
    for summary in summaries.into_values() {
        for (root, line) in summary.mistakes() {
            by_root.entry(root).or_default().push((summary, line));
        }
    }
    by_root
}

/// What blocks a root, what was not seen of it, and what stands in the way of each move.
fn reason_of(inventory: &Inventory, root: &ListedRoot) -> (Status, String) {
    let verdict = root.verdict.as_ref().expect("the rules are run for a page");
    let is_state_left_out = !inventory.were_states_asked_for && verdict.state.is_unread_state();
    let (status, own, not_seen) = if is_state_left_out {
        let part = &verdict.configuration;
        (part.status, part.reason(), part.not_seen())
    } else {
        (verdict.status, verdict.reason(), &verdict.not_seen[..])
    };

    let mut reasons = Vec::new();
    if status != Status::NotChecked && !own.is_empty() {
        reasons.push(own);
    }
    if !not_seen.is_empty() {
        reasons.push(format!("not seen: {}", not_seen.join(", ")));
    }
    reasons.extend(root.steps.iter().filter_map(|step| step.reason.clone()));
    (status, reasons.join("; "))
}

fn page_root<'a>(
    inventory: &Inventory,
    root: &'a ListedRoot,
    mistakes: &Mistakes<'a>,
) -> PageRoot<'a> {
    let (status, reason) = reason_of(inventory, root);
    let progress = root
        .steps
        .iter()
        .map(|step| step.progress)
        .max_by_key(|progress| (*progress == Progress::Blocked, *progress));
    let tool = root
        .dependencies
        .iter()
        .find(|dependency| dependency.kind == Kind::Tool);
    // What was merely not read is in the reason.
    let whole = root
        .findings
        .iter()
        .filter(|finding| !finding.is_blind_spot());
    let mut findings: Vec<PageFinding> = whole.map(|finding| page_finding(root, finding)).collect();
    findings.extend(
        mistakes
            .get(root.path)
            .into_iter()
            .flatten()
            .map(|(summary, line)| PageFinding {
                place: place_in(root, &line.location),
                message: &line.message,
                help: "",
                ..page_finding(root, summary)
            }),
    );
    findings.sort_by_key(|finding| Reverse(finding.severity));

    PageRoot {
        path: root.path,
        status: progress.map_or(status.name(), Progress::name),
        reason,
        tool: tool.map_or(String::new(), |tool| {
            format!("{} {}", tool.name, tool.label())
        }),
        findings,
    }
}

fn page_finding<'a>(root: &ListedRoot, finding: &'a Finding) -> PageFinding<'a> {
    PageFinding {
        severity: finding.severity,
        rule: finding.rule,
        place: place_in(root, &finding.location),
        message: &finding.message,
        help: &finding.help,
    }
}

fn place_in(root: &ListedRoot, location: &Location) -> String {
    let place = location.to_string();
    let in_root = place
        .strip_prefix(root.path.shown())
        .filter(|rest| rest.is_empty() || rest.starts_with('/'));
    in_root
        .map_or(place.as_str(), |rest| rest.trim_start_matches('/'))
        .to_owned()
}
