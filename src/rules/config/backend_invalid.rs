//! Reports backend settings that have the right names, and that still fail on the target.

use super::assume_role::OBJECT_SINCE;
use super::backend_uses::{self, BackendUse};
use super::s3_values;
use crate::config::backend::NestedBlock;
use crate::known::features::{self, Feature, Situation};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::Fix;
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, command};
use crate::value::path::normalize;

pub const RULE: Rule = Rule {
    id: RuleId("backend-invalid"),
    severity: Severity::Error,
    fix: "for empty arguments, and for blocks that should be objects",
    summary: "A backend setting that the target refuses, or needs and lacks",
    explanation: "A backend is the place where a root module keeps its state. Newer releases \
        check its settings more strictly, in a `backend` block and in the `config` of \
        `terraform_remote_state` alike.\n\n\
        For S3, the `key` may not end with `/` from Terraform 1.4, or hold `//` from 1.6. From \
        1.6, `kms_key_id` and `role_arn` may not be empty, `kms_key_id` must be an ID, an alias or \
        an ARN, and an argument may not stand beside the one that replaced it. `assume_role` and \
        `endpoints` are objects, so they need a `=` before their brace. If the block leaves its \
        bucket or key to `-backend-config`, a value may be a placeholder, and is only a warning.\n\n\
        Two findings are always warnings, because the environment can settle them. From 1.6, an \
        S3 backend asks AWS for the account's ID, which another S3 store cannot answer unless \
        `skip_requesting_account_id` is set. And OpenTofu has no default `hostname` for a `cloud` \
        block or a `remote` backend.\n\n\
        The `local` backend may not keep its state at `.terraform/terraform.tfstate`, the file in \
        which `init` records the backend's settings, and no state may be copied over that file. A module may have only one backend outside its \
        override files.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This backend has `assume_role` as a block, which is how the AWS provider takes \
        it.",
    input: fixture!("backend-invalid/example", ["main.tf"]),
    repair: Repair::Fix,
    solution: "`fix` makes it an object.",
    repaired: fixture!("backend-invalid/example-repaired", ["main.tf"]),
};

const POINTER: &str = ".terraform/terraform.tfstate";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings = Vec::from_iter(check_second_backend(root));

    findings.extend(check_pointer(cx, root));
    for backend in backend_uses::all(root) {
        match backend.kind() {
            "s3" => {
                findings.extend(s3_values::check(&backend));
                let blocks = backend.config.blocks.iter();
                findings.extend(blocks.map(|block| report_block(&backend, block)));
            }
            "cloud" | "remote" => findings.extend(check_hostname(&backend)),
            "local" => findings.extend(check_local_path(&backend)),
            _ => {}
        }
    }
    findings
}

fn check_pointer(cx: &Context, root: &Root) -> Option<Finding> {
    let pointer = root.whereabouts.overwritten_pointer.as_ref()?;
    if root
        .whereabouts
        .places
        .iter()
        .any(|place| place.first == *pointer)
    {
        return None;
    }

    let finding = Finding::new(Severity::Error, pointer, "a state was copied over the file in which `init` records the backend")
        .note("`init` stops with \"does not support state version 4\", and no plan reads this state")
        .help("move it out of .terraform, and run `init`; if it is newer than the real state, put it in place with `restore`");
    Some(finding.command(command::in_root(cx, root, &["init"])))
}

fn check_second_backend(root: &Root) -> Option<Finding> {
    let files = root.module().files.iter().filter(|file| !file.is_override);
    let mut backends = files.filter_map(|file| file.backend.as_ref());
    let (first, second) = (backends.next()?, backends.next()?);

    let message = format!(
        "the module has a backend already, in {}",
        first.span.source.path
    );
    let finding = Finding::new(Severity::Error, &second.span, message);
    Some(finding.help(
        "keep the one that holds the state; with the other, `apply` creates every object again",
    ))
}

/// The S3 backend has no blocks at all.
fn report_block(backend: &BackendUse, block: &NestedBlock) -> Finding {
    let name = block.name.text();
    let message = format!("the s3 backend's `{name}` is written as a block");
    let finding = backend.refusal(&block.name, message, "Unsupported block type", "");

    let argument = Feature::BackendArgument {
        backend: "s3",
        name,
    };
    if features::known(argument).is_none() {
        return finding.help("check its spelling, and put `=` before the `{`");
    }
    if let Some(absence) = features::absence(argument, &backend.root.release) {
        return finding.help(format!(
            "put `=` before the `{{`; the argument {}",
            absence.phrase()
        ));
    }

    let fix = Fix::edits(&block.name.source, block.to_object.clone(), OBJECT_SINCE);
    finding.help("put `=` before the `{`").fix(fix)
}

fn check_hostname(backend: &BackendUse) -> Option<Finding> {
    let config = backend.config;
    let may_have_one = config.get("hostname").is_some()
        || backend
            .data_source
            .is_some_and(|data_source| !data_source.shows_every_argument);
    if may_have_one || !features::refuses(Situation::DefaultHostname.into(), &backend.root.release)
    {
        return None;
    }

    let consequence = match (backend.kind(), backend.data_source) {
        ("cloud", _) => "`init` fails unless TF_CLOUD_HOSTNAME is set",
        (_, None) => "`init` fails unless -backend-config gives one",
        (_, Some(_)) => "`plan` fails when it reads the data source",
    };
    let message = "OpenTofu needs a `hostname` here, where Terraform assumes app.terraform.io";
    let finding = Finding::new(Severity::Warning, backend.location(&config.span), message)
        .note(consequence)
        .help("add `hostname = \"app.terraform.io\"`, or the name of your own server");
    Some(finding)
}

fn check_local_path(backend: &BackendUse) -> Option<Finding> {
    let dir = backend.root.dir.real();
    let path = backend.config.text("path")?;
    if backend.data_source.is_some() || normalize(&dir.join(path)) != dir.join(POINTER) {
        return None;
    }

    let message = format!("the state is kept at {POINTER}, where `init` records the backend");
    let finding = Finding::new(
        Severity::Error,
        backend.location(&backend.config.span),
        message,
    )
    .note(
        "after the first `apply`, every command fails to load that file; deleting .terraform then deletes the state",
    )
    .help(
        "move the state out before anyone deletes .terraform, and change `path` to its new place",
    );
    Some(finding)
}
