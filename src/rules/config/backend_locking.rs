//! Reports a backend that takes no lock, and with `--locking` takes S3 from DynamoDB to lock files.
//!
//! A client with only the table and one with only the file do not exclude each other, so every root goes through
//! a time with both.

use std::collections::{HashMap, HashSet};

use semver::Version;

use super::lock_edits::{self, TABLE};
use crate::config::backend::BackendConfig;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::{Fix, StateEdit, Step};
use crate::model::hold::Hold;
use crate::model::policy::{Locking, Need};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule, command};
use crate::value::source::Span;

pub const RULE: Rule = Rule {
    id: RuleId("backend-locking"),
    severity: Severity::Warning,
    fix: "with `--locking`",
    summary: "A backend takes no lock, or has yet to move from DynamoDB to lock files",
    explanation: "Without a lock, two applies can run at once, and the second to finish overwrites what the first \
        recorded. The `s3` backend locks only with `use_lockfile` or `dynamodb_table`, and the `http` backend only \
        with `lock_address`. A block that leaves the state's place to `-backend-config` may leave its lock there \
        too, and is not reported unless those settings were given.\n\n\
        `fix --locking both` adds `use_lockfile = true` beside each table. Once every branch and pipeline has \
        that, `fix --locking lockfile --remote` removes the table from the readers and the backends, and deletes \
        the digests that would go stale. Both steps need Terraform or OpenTofu 1.10.",
    tags: &[],
    needs: &[Need::Places, Need::Locking],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The backend locks in DynamoDB, which Terraform has deprecated.",
    input: fixture!("backend-locking/example", ["args", "backend.tf"]),
    repair: Repair::Fix,
    solution: "Every run now takes both locks. `--locking lockfile` later removes the table.",
    repaired: fixture!("backend-locking/example-repaired", ["args", "backend.tf"]),
};

const FIRST_RELEASE: Version = Version::new(1, 10, 0);
const SINCE: Since = Since::each_from(FIRST_RELEASE, FIRST_RELEASE);

/// For each bucket, the keys whose backend has a lock, and whether all that use that key have the file.
type Tabled = HashMap<String, HashMap<String, bool>>;

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let mut tabled = Tabled::new();
    for root in cx
        .model
        .roots
        .iter()
        .filter(|_| cx.policy.locking.is_some())
    {
        for (_, backend) in root
            .backends_in_use()
            .filter(|(_, backend)| has_table(root, backend) || has_file(backend))
        {
            let keys = tabled
                .entry(backend.text("bucket").unwrap_or_default())
                .or_default();
            *keys
                .entry(backend.text("key").unwrap_or_default())
                .or_insert(true) &= has_file(backend);
        }
    }

    Box::new(move |root| {
        let mut findings = Vec::new();
        if cx.policy.locking == Some(Locking::Lockfile) {
            findings.extend(check_readers(root, &tabled));
        }
        for (environment, backend) in root.backends_in_use().filter(|_| !root.is_also_called) {
            findings.extend(match cx.policy.locking {
                _ if !has_table(root, backend) => check_lock(root, backend),
                Some(Locking::Both) if !has_file(backend) => Some(add_file(cx, root, backend)),
                Some(Locking::Lockfile) => {
                    Some(remove_table(cx, root, backend, environment, &tabled))
                }
                _ => None,
            });
        }
        findings
    })
}

/// One that only the last `init` recorded is in no file that could be changed.
fn has_table(root: &Root, backend: &BackendConfig) -> bool {
    let written = backend
        .arguments
        .get(TABLE)
        .and_then(|table| table.written.as_ref());
    let is_cached = written
        .zip(root.cached_backend.as_ref())
        .is_some_and(|(written, cached)| written.name.source.path == cached.span.source.path);
    backend.kind == "s3" && backend.sets_all(&[TABLE]) && !is_cached
}

fn has_file(backend: &BackendConfig) -> bool {
    backend
        .get("use_lockfile")
        .is_some_and(|value| value.as_bool() == Some(true))
}

fn check_lock(root: &Root, backend: &BackendConfig) -> Option<Finding> {
    let may_have_file = backend
        .get("use_lockfile")
        .is_some_and(|value| value.as_bool() != Some(false));
    let may_have_table = backend.sets_all(&[TABLE]) || backend.sets_all(&["lock_table"]);
    let help = match backend.kind.as_str() {
        "s3" if backend.sets_all(&["bucket", "key"]) && !may_have_file && !may_have_table => {
            "add `use_lockfile = true`, which needs release 1.10, or else a `dynamodb_table`"
        }
        "http" if backend.sets_all(&["address"]) && !backend.sets_all(&["lock_address"]) => {
            "add `lock_address` and `unlock_address`, unless variables of the environment give them"
        }
        _ => return None,
    };

    let finding = Finding::new(
        Severity::Warning,
        &backend.span,
        format!("the {} backend takes no lock", backend.kind),
    )
    .note("two applies can run at once, and the later one overwrites what the other recorded")
    .help(help)
    .for_all_places();
    (!root.may_have_other_states
        && root
            .unit
            .as_ref()
            .is_none_or(|unit| !unit.sets_backend_by_arguments))
    .then_some(finding)
}

fn add_file(cx: &Context, root: &Root, backend: &BackendConfig) -> Finding {
    let bucket = backend.text("bucket").unwrap_or("BUCKET".into());
    let iam = format!(
        "IAM must allow s3:GetObject, s3:PutObject and s3:DeleteObject on arn:aws:s3:::{bucket}/*.tflock, also to \
         the roles that only plan"
    );
    let finding = at_table(backend, "this backend locks only in DynamoDB")
        .help("add `use_lockfile = true` and keep the table");

    let steps = lock_edits::add_file(backend).map(|step| vec![step]);
    let mut finding = offer(cx, root, finding, steps);
    finding
        .fix
        .iter_mut()
        .for_each(|fix| fix.notices.push(iam.clone()));
    finding
}

fn remove_table(
    cx: &Context,
    root: &Root,
    backend: &BackendConfig,
    environment: Option<usize>,
    tabled: &Tabled,
) -> Finding {
    let finding = at_table(backend, "this backend still names its DynamoDB table")
        .help("remove the table once no branch or pipeline locks only there");
    let keys = tabled.get(&backend.text("bucket").unwrap_or_default());
    let have_all_both =
        keys.and_then(|keys| keys.get(&backend.text("key").unwrap_or_default())) == Some(&true);

    let paths: Option<HashSet<_>> =
        environment.map(|index| root.environments[index].states.iter().collect());
    let states = cx.model.planned_states(root).filter(|file| {
        paths
            .as_ref()
            .is_none_or(|paths| paths.contains(&file.path))
    });
    let with_digest: Vec<_> = states
        .filter(|file| {
            file.snapshot
                .digests()
                .is_some_and(|digests| digests.stored.is_some())
        })
        .collect();

    let steps = if !have_all_both {
        Err(Hold::because(
            "the state has no lock file yet, and runs with only the file would not exclude those with only the table; take the step `--locking both` first",
        ))
    } else if let Some(why) = cx.model.unread_state(root) {
        Err(Hold::because(format!(
            "the digests of all its states must be deleted with it, which takes --remote, and {why}"
        )))
    } else if with_digest
        .iter()
        .any(|file| file.snapshot.digest_mismatch().is_some())
    {
        Err(Hold::because(
            "a state may not be the latest; settle its digest mismatch first",
        ))
    } else {
        let digests = with_digest.iter().map(|file| Step::State {
            path: file.path.clone(),
            edit: StateEdit::DropDigest,
        });
        lock_edits::remove_table(backend).map(|step| [step].into_iter().chain(digests).collect())
    };
    offer(cx, root, finding, steps)
}

/// A reader takes no lock, and needs the table only for the digest.
fn check_readers(root: &Root, tabled: &Tabled) -> Vec<Finding> {
    let may_read_moving_state = |reader: &BackendConfig| {
        let buckets = tabled
            .iter()
            .filter(|(bucket, _)| reader.text("bucket").is_none_or(|own| own == **bucket));
        let mut keys = buckets.flat_map(|(_, keys)| keys);
        keys.any(|(key, has_both)| *has_both && reader.text("key").is_none_or(|own| own == *key))
    };

    let files = root.tree.nodes.iter().flat_map(|node| &node.module.files);
    let is_table_named = files.clone().any(|file| {
        let own_backend = root.backend.as_ref().and_then(lock_edits::table_name);
        let mut mentions = file
            .source
            .text
            .match_indices(TABLE)
            .map(|(at, _)| file.source.span(at..at + TABLE.len()));
        mentions.any(|mention| {
            own_backend.as_ref().is_none_or(|own| {
                own.source.path != mention.source.path || own.range != mention.range
            })
        })
    });
    let computed = files
        .clone()
        .flat_map(|file| &file.remote_states)
        .filter(|reader| {
            is_table_named
                && !reader.shows_every_argument
                && reader.backend.kind == "s3"
                && may_read_moving_state(&reader.backend)
        });
    let doubts: Vec<_> = computed
        .map(|reader| {
            Finding::new(Severity::Warning, &reader.backend.span, "this reader may name a DynamoDB table that is to go")
                .help("its `config` is computed; take `dynamodb_table` out of it before the table is deleted")
        })
        .collect();
    let readers = files
        .flat_map(|file| &file.remote_states)
        .map(|reader| &reader.backend);
    let reported = readers
        .filter(|reader| has_table(root, reader) && may_read_moving_state(reader))
        .map(|reader| {
            let finding = at_table(reader, "this reader names a DynamoDB table that is to go")
                .help("remove it, or a stale digest stops the read");
            match lock_edits::remove_table(reader) {
                Ok(step) => finding.fix(Fix::of(step, Since::ALWAYS)),
                Err(hold) => finding.hold(hold),
            }
        });
    reported.chain(doubts).collect()
}

fn at_table(backend: &BackendConfig, message: &str) -> Finding {
    let span: Span = lock_edits::table_name(backend).unwrap_or(backend.span.clone());
    Finding::new(Severity::Warning, Location::from(&span), message)
}

fn offer(cx: &Context, root: &Root, finding: Finding, steps: Result<Vec<Step>, Hold>) -> Finding {
    let mut fix = match steps {
        Ok(steps) => Fix::of_steps(steps, SINCE),
        Err(hold) => return finding.hold(hold),
    };
    if root.cached_backend.is_some() {
        fix.notices.push(format!(
            "this working copy then needs: {}",
            command::in_root(cx, root, &["init", "-reconfigure"])
        ));
    }
    fix.notices.push("every other working copy of a changed root, and each pipeline that keeps .terraform, needs `init -reconfigure`".into());

    // The planner holds the fix if a pin stands against it.
    let finding = finding.fix(fix);
    if root.release.version < FIRST_RELEASE {
        finding.hold(Hold::because(format!(
            "lock files need release 1.10, and the target is {}",
            root.release
        )))
    } else if root.pin_below(&SINCE).is_none() && !cx.model.shows_release(root, &FIRST_RELEASE) {
        finding.hold(Hold::because(
            "lock files need release 1.10, and nothing shows that the root is run with one; add a `required_version`, or give --remote",
        ))
    } else {
        finding
    }
}
