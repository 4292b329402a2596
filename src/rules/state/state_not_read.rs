use std::collections::BTreeSet;

use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "State in a remote backend was not seen",
    explanation: "Legacy addresses hide in state, so a root whose state was not read shows as \"not checked\", never as \
        \"ready\". `--remote` reads S3 backends. For other backends, download the raw object and give it to `scan` \
        with `--config-dir`.\n\n\
        Prefer a raw download to `terraform state pull`, which silently drops entries that it cannot parse.",
    needs: &[],
    check: Check::Once(check, summarise),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let report = |reason: &String| {
        let location = root
            .backend
            .as_ref()
            .map_or(Location::from(&root.dir), |backend| {
                Location::from(&backend.span)
            });
        summary::part(root, location, reason)
    };
    root.state_not_read.iter().map(report).collect()
}

fn summarise(cx: &Context, parts: Vec<Finding>) -> Finding {
    let mut finding = summary::join(parts, |roots| {
        format!("the state of {} was not read", count(roots, "root"))
    });
    let roots = cx
        .model
        .roots
        .iter()
        .filter(|root| finding.roots.binary_search(&root.dir).is_ok());
    let kinds: BTreeSet<&str> = roots
        .filter_map(|root| Some(root.backend.as_ref()?.kind.as_str()))
        .collect();
    finding.notes.extend(
        kinds
            .iter()
            .filter_map(|kind| Some(format!("{kind}: {}", route(kind)?))),
    );
    if kinds.contains("s3") && !cx.policy.remote {
        finding
            .help("read the states in S3 too")
            .command(cx.policy.scan_command(&["--remote"]))
    } else {
        finding
            .help("download each state, and check it with its root's configuration")
            .command("terraform-doctor plan state.json --config-dir ROOT".into())
    }
}

/// How to get a backend's state, and how to return it repaired. `state push` takes the lock and checks the serial.
fn route(kind: &str) -> Option<String> {
    let download = match kind {
        "s3" | "local" => return None,
        "gcs" => {
            "download with `gcloud storage cp gs://BUCKET/PREFIX/WORKSPACE.tfstate state.json`"
        }
        "azurerm" => {
            "download with `az storage blob download --account-name ACCOUNT -c CONTAINER -n KEY -f state.json`"
        }
        "http" => "download with `curl --fail --user USER -o state.json ADDRESS`",
        "remote" | "cloud" => "download state.json from the workspace's States page",
        _ => "download with `terraform state pull > state.json`",
    };
    Some(format!(
        "{download}, repair with `terraform-doctor fix state.json --config-dir ROOT`, and return with `terraform state push state.json`"
    ))
}
