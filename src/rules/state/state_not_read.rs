//! Reports the roots whose state was not read, and says how to get at it in each kind of backend.
//!
//! All such roots share one finding.

use std::collections::BTreeSet;

use crate::config::names::BACKEND_FILE_ENDINGS;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, summary};
use crate::value::words::count;

pub const RULE: Rule = Rule {
    id: RuleId("state-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "State in a remote backend was not seen",
    explanation: "A backend is the place, such as an S3 bucket, where a root module keeps its \
        state. Some problems can be seen only in the state, such as the legacy provider \
        addresses that Terraform 0.12 wrote. A root module whose state was not read is \
        therefore shown as \"not checked\", and never as \"ready\".\n\n\
        Give `--remote` to read the states in S3 backends. For any other backend, download the \
        state exactly as it is stored, and give that file to `scan`, with `--config-dir` naming \
        the folder of its root module.\n\n\
        A root module may have a backend for each environment, in files such as \
        `prod.tfbackend`. Give `--environments '*.tfbackend'` to read them all.\n\n\
        Prefer a download to `terraform state pull`, which silently drops the entries that \
        it cannot parse.",
    needs: &[],
    check: Check::Summary(check, summarise),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let Some(reason) = &root.state_not_read else {
        return Vec::new();
    };

    let location = match &root.backend {
        Some(backend) => Location::from(&backend.span),
        None => Location::from(&root.dir),
    };
    vec![summary::part(root, location, reason)]
}

fn summarise(cx: &Context, parts: Vec<Finding>) -> Finding {
    let mut finding = summary::join(parts, |roots| {
        format!("the state of {} was not read", count(roots, "root"))
    });

    let roots = summary::affected_roots(cx.model, &finding);
    let backend_kinds: BTreeSet<&str> = roots
        .iter()
        .filter_map(|root| root.backend.as_ref())
        .map(|backend| backend.kind.as_str())
        .collect();
    for kind in &backend_kinds {
        if let Some(instructions) = manual_repair_instructions(kind) {
            finding = finding.note(format!("{kind}: {instructions}"));
        }
    }

    let mut flags = environment_flags(&roots);
    let has_unnamed = !flags.is_empty();
    if backend_kinds.contains("s3") && !cx.policy.remote {
        flags.push("--remote".to_owned());
    }

    if !flags.is_empty() {
        let help = if has_unnamed {
            "name the environments, so that the state of each is read"
        } else {
            "read the states in S3 too"
        };
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        return finding.help(help).command(cx.policy.scan_command(&flags));
    }
    finding
        .help("download each state, and check it with its root's configuration")
        .command("terraform-doctor plan state.json --config-dir ROOT".into())
}

/// The arguments that would name the environments which were not read.
fn environment_flags(roots: &[&Root]) -> Vec<String> {
    let files = roots.iter().flat_map(|root| &root.unread_environments);

    BACKEND_FILE_ENDINGS
        .into_iter()
        .filter(|ending| files.clone().any(|file| file.name().ends_with(ending)))
        .flat_map(|ending| ["--environments".to_owned(), format!("*{ending}")])
        .collect()
}

/// How to download a state from a backend that we cannot read, and how to return it repaired.
/// It is returned with `state push`, which takes the lock and checks the serial.
/// None for `s3` and `local`, which `fix` can repair in place.
fn manual_repair_instructions(backend_kind: &str) -> Option<String> {
    let download = match backend_kind {
        "s3" | "local" => return None,
        "gcs" => "with `gcloud storage cp gs://BUCKET/PREFIX/WORKSPACE.tfstate state.json`",
        "azurerm" => {
            "with `az storage blob download --account-name ACCOUNT -c CONTAINER -n KEY \
             -f state.json`"
        }
        "http" => "with `curl --fail --user USER -o state.json ADDRESS`",
        "remote" | "cloud" => "state.json from the workspace's States page",
        _ => "with `terraform state pull > state.json`",
    };

    Some(format!(
        "download {download}, repair with `terraform-doctor fix state.json --config-dir ROOT`, \
         and return with `terraform state push state.json`"
    ))
}
