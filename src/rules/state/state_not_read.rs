//! Reports the roots whose state was not read, and says how to get at it in each kind of backend.
//!
//! All such roots share one finding.

use std::collections::BTreeSet;

use crate::config::names::BACKEND_FILE_ENDINGS;
use crate::known::backends::READ_IN_PLACE;
use crate::model::finding::{Finding, Location, RuleId, Severity, Tag};
use crate::model::policy::RemoteKinds;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, summary};
use crate::value::path::{FilePath, relative, slashed};
use crate::value::release::Tool;
use crate::value::words::{and, count};

pub const RULE: Rule = Rule {
    id: RuleId("state-not-read"),
    severity: Severity::Warning,
    fix: "no",
    summary: "State in a remote backend was not seen",
    explanation: "A backend is the place, such as an S3 bucket, where a root module keeps its \
        state. Some problems can be seen only in the state, such as the legacy provider \
        addresses that Terraform 0.12 wrote. A root module whose state was not read is \
        therefore shown as \"not checked\", and never as \"ready\".\n\n\
        Give `--remote` to read the states in S3, Azure, Google Cloud, HCP Terraform and the `http` \
        backend, which GitLab uses. A kind of backend for which there are no credentials stays \
        unread. `--remote=s3,gcs` reads only those kinds, and fails without credentials.\n\n\
        A root module may have a backend for each environment, in files such as \
        `prod.tfbackend`. Give `--environments '*.tfbackend'` to read them all.\n\n\
        For any other backend, such as `pg`, `consul` or `kubernetes`, save the state with \
        `terraform state pull`, and give that file to `plan`, with `--config-dir` naming the \
        folder of its root module. Then run the `state replace-provider` commands that it prints, \
        each of which holds one lock from its read to its write. Push a repaired copy only where \
        no such command is printed: `state pull` silently drops the entries that it cannot parse, \
        and `state push` overwrites a state that was emptied meanwhile, whatever its serial.\n\n\
        OpenTofu cannot pull, push or repair a state that holds a `registry.terraform.io/-/` \
        address. Use Terraform for those commands.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::Summary(check, summarise),
};

const EXAMPLE: Example = Example {
    problem: "This root keeps its state in Google Cloud Storage, which terraform-doctor does \
        not read.",
    input: fixture!("state-not-read/example", ["main.tf"]),
    repair: Repair::ByHand(&["gcloud storage cp gs://my-states/prod/default.tfstate state.json"]),
    solution: "Download the state, and scan it together with its configuration.",
    repaired: fixture!(
        "state-not-read/example-repaired",
        ["args"],
        listed: ["state.json"]
    ),
};

/// How many patterns of `--environments` a command gets. A second run names those that are left.
const MOST_PATTERNS: usize = 12;

const BY_HAND: &str = "save its state with `terraform state pull > state.json`, and run the `state \
    replace-provider` commands that `terraform-doctor plan state.json --config-dir ROOT` prints, which hold \
    the lock throughout";
const TOFU_CANNOT: &str = "`tofu` cannot pull or repair a state that holds a `registry.terraform.io/-/` address, so \
    use `terraform` if it fails";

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

fn summarise(cx: &Context, parts: Vec<summary::Part>) -> Finding {
    let mut finding = summary::join(parts, |roots| {
        format!("the state of {} was not read", count(roots, "root"))
    });

    let roots = summary::affected_roots(cx.model, &finding);
    let backend_kinds: BTreeSet<&str> = roots
        .iter()
        .filter_map(|root| root.backend.as_ref())
        .map(|backend| backend.kind.as_str())
        .collect();
    let (readable, others): (Vec<&str>, Vec<&str>) = backend_kinds
        .into_iter()
        .filter(|kind| *kind != "local")
        .partition(|kind| READ_IN_PLACE.contains(kind));
    if !others.is_empty() {
        finding = finding.note(format!(
            "the {} backend is not read; {BY_HAND}",
            and(&others)
        ));
        if roots.iter().any(|root| root.release.tool == Tool::Tofu) {
            finding = finding.note(TOFU_CANNOT);
        }
    }

    if cx.model.states.iter().any(|file| file.path.is_remote()) {
        finding = finding.note("the rules that compare states did not see these");
    }

    let mut flags = environment_flags(&roots);
    let has_unnamed = roots
        .iter()
        .any(|root| !root.unread_environments.is_empty());
    if matches!(cx.policy.remote, RemoteKinds::None) && !readable.is_empty() {
        flags.push("--remote".to_owned());
    }

    let help = if has_unnamed {
        "name the environments with --environments, so that the state of each is read"
    } else {
        "read the remote states too"
    };
    if !flags.is_empty() {
        let flags: Vec<&str> = flags.iter().map(String::as_str).collect();
        return finding.help(help).command(cx.policy.scan_command(&flags));
    }
    if roots.iter().any(|root| root.may_have_other_states) && others.is_empty() {
        return finding.help("say where each state is, with --environments, or as in --backend-config 'key={path}/terraform.tfstate'");
    }
    finding
        .help("mend the cause, or save a copy of each state and check it with its root's configuration")
        .command("terraform-doctor plan state.json --config-dir ROOT".into())
}

/// The arguments that would name the environments which were not read.
fn environment_flags(roots: &[&Root]) -> Vec<String> {
    let mut patterns = BTreeSet::new();
    for root in roots {
        let files = root.unread_environments.iter();
        patterns.extend(files.map(|file| pattern_for(root, file)));
    }

    patterns
        .into_iter()
        .take(MOST_PATTERNS)
        .flat_map(|pattern| ["--environments".to_owned(), pattern])
        .collect()
}

/// Any other ending may also be that of files which are no environments.
fn pattern_for(root: &Root, file: &FilePath) -> String {
    let mut endings = BACKEND_FILE_ENDINGS.into_iter();
    match endings.find(|ending| file.name().ends_with(ending)) {
        Some(ending) if file.real().starts_with(root.dir.real()) => format!("*{ending}"),
        _ => globset::escape(&slashed(&relative(file.real(), root.dir.real()))),
    }
}
