//! Reports a state that is encrypted, so that nobody takes it for one that was checked.

use super::commands;
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::{Content, Damage, Seal};
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("state-encrypted"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A state is encrypted by OpenTofu, SOPS or git-crypt",
    explanation: "OpenTofu can encrypt a state. terraform-doctor cannot inspect the contents of \
        an encrypted state, so it knows nothing about the providers in it. Terraform cannot \
        read such a state at all, so this is an error if `--target` names Terraform. Decrypt the \
        state with OpenTofu before you move: make `unencrypted` its method, keep the old method \
        as the `fallback`, and apply.\n\n\
        Neither tool can read a file that SOPS or git-crypt has encrypted, so that is an error where they \
        look for a state.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "OpenTofu encrypted this state, so its resources cannot be seen.",
    input: fixture!("state-encrypted/example", ["terraform.tfstate"]),
    repair: Repair::ByHand(&["tofu state pull > decrypted.json"]),
    solution: "The state itself needs no change. Let OpenTofu decrypt it and scan the copy. \
        Delete the copy afterwards, since it holds your secrets in plain text.",
    repaired: fixture!(
        "state-encrypted/example-repaired",
        ["args", "decrypted.json"]
    ),
};

/// Neither tool can read it, which matters only where they look for a state.
fn report_seal(cx: &Context, file: &StateFile, seal: Seal) -> Finding {
    let message = format!(
        "this state is encrypted with {} and was not inspected",
        seal.name()
    );
    let finding = Finding::new(
        Severity::error_if(file.workspace.is_some()),
        &file.path,
        message,
    );

    match seal {
        Seal::Sops if file.path.on_disk().is_some() => {
            let decrypt = cx
                .policy
                .shell
                .command(["sops", "-d", &file.path.argument()]);
            finding
                .help("decrypt it on the way in")
                .command(format!("{decrypt} | terraform-doctor scan -"))
        }
        Seal::Sops => finding.help("pipe the output of `sops -d` into `terraform-doctor scan -`"),
        Seal::GitCrypt => finding
            .help("decrypt the working copy")
            .command("git-crypt unlock".into()),
    }
}

fn scan_decrypted(cx: &Context, file: &StateFile) -> String {
    let root = cx.model.root(file.root);
    let dir = root.map_or(".".to_owned(), |root| root.dir.argument());

    let pull = commands::in_backend(cx, file, Tool::Tofu, &["state", "pull"]);
    let scan = ["terraform-doctor", "scan", "-", "--config-dir", &dir];
    format!("{pull} | {}", cx.policy.shell.command(scan))
}

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    if let Content::Damaged(Damage {
        seal: Some(seal), ..
    }) = file.content()
    {
        return vec![report_seal(cx, file, *seal)];
    }
    if !matches!(file.content(), Content::Encrypted) {
        return Vec::new();
    }

    if cx
        .policy
        .target
        .as_ref()
        .is_some_and(|target| target.tool == Tool::Terraform)
    {
        let message = "this state is encrypted by OpenTofu, and Terraform cannot read it";
        let finding = Finding::new(Severity::Error, &file.path, message)
            .note("Terraform stops with \"Unsupported state file format\"")
            .help("let OpenTofu write it with the `unencrypted` method first, which stores its secrets in clear");
        return vec![finding];
    }

    let message = "this state is encrypted by OpenTofu and was not inspected";
    let mut finding = Finding::new(Severity::Warning, &file.path, message)
        .help("in its root, let OpenTofu decrypt it")
        .command(scan_decrypted(cx, file));
    if cx.release_of(file).tool == Tool::Terraform {
        finding = finding.note("Terraform cannot read it: \"Unsupported state file format\"");
    }

    vec![finding]
}
