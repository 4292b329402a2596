//! Reports a provider in a root's `terraform.d/plugins` whose program lacks the execute bit.
//!
//! The bit is looked for on disk, in git's index and inside zips. Packages for Windows need none.

use super::selection;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{ExecuteBits, Fix, Step};
use crate::model::plugins::{MirrorPackage, Program, VendoredPackage};
use crate::model::root::Root;
use crate::model::since::Since;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::path::FilePath;

pub const RULE: Rule = Rule {
    id: RuleId("plugin-not-executable"),
    severity: Severity::Error,
    fix: "yes, unless it is in a zip",
    summary: "A vendored provider lacks its execute bit",
    explanation: "A vendored provider is one that a root keeps in its own `terraform.d/plugins` \
        folder. On Linux and macOS its program needs the execute bit, the file permission that \
        allows it to be run. A file that was committed from Windows has mode 644 in git, which \
        lacks that bit. `init` then passes, and `plan` fails with `fork/exec ...: permission \
        denied`.\n\n\
        The fix sets the bit on disk and in git's index, which holds what the next commit will \
        contain. Commit that change. The finding is only a warning if `init` would not pick the \
        package for this root, or if you named platforms with `--platform` and the package is \
        for another one.\n\n\
        With a `remote` or `cloud` backend, Terraform uploads the root's folder to run it \
        elsewhere. An upload from Windows loses the bit, whatever git has recorded.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root keeps its provider in the repository, and the program has mode 644.",
    input: fixture!(
        "plugin-not-executable/example",
        ["main.tf"],
        listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
    ),
    repair: Repair::Fix,
    solution: "The program gets mode 755, and its content stays the same.",
    repaired: fixture!(
        "plugin-not-executable/example-repaired",
        [],
        listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo"]
    ),
};

const UPLOAD_MAY_LOSE_BIT: &str = "this backend uploads the folder, \
    and an upload from Windows may lose the bit even if git has it";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let is_uploaded = root
        .backend
        .as_ref()
        .is_some_and(|backend| matches!(backend.kind.as_str(), "remote" | "cloud"));

    let mut findings = Vec::new();
    for VendoredPackage { package, program } in &root.vendored.packages {
        if package.platform.os() == "windows" {
            continue;
        }

        if let Some(mut finding) = check_program(cx, root, package, program) {
            if is_uploaded {
                finding = finding.note(UPLOAD_MAY_LOSE_BIT);
            }
            findings.push(finding);
        } else if is_uploaded && let Some(finding) = check_upload(cx, root, package, program) {
            findings.push(finding);
        }
    }
    findings
}

/// Reports a program that lacks the bit now.
fn check_program(
    cx: &Context,
    root: &Root,
    package: &MirrorPackage,
    program: &Program,
) -> Option<Finding> {
    match program {
        Program::File {
            path,
            on_disk,
            in_index,
        } => {
            let bits_to_set = ExecuteBits {
                on_disk: *on_disk == Some(false),
                in_git_index: *in_index == Some(false),
            };
            if !bits_to_set.on_disk && !bits_to_set.in_git_index {
                return None;
            }

            let place = if bits_to_set.in_git_index {
                "in git's index"
            } else {
                "on disk"
            };
            let finding = report(cx, root, package, path, place);
            Some(offer_to_set_bits(cx, path, bits_to_set, finding))
        }
        Program::InZip { executable: false } => {
            let finding = report(cx, root, package, &package.path, "in its zip");
            Some(finding.help("zip it again on Linux or macOS with mode 755, and lock it anew"))
        }
        _ => None,
    }
}

/// Notes a program that has the bit, but may lose it on the way to a remote run. Those run on
/// Linux.
fn check_upload(
    cx: &Context,
    root: &Root,
    package: &MirrorPackage,
    program: &Program,
) -> Option<Finding> {
    let Program::File { path, .. } = program else {
        return None;
    };
    if package.platform.os() != "linux" || !selection::is_selected(cx, root, package) {
        return None;
    }

    let finding = Finding::new(Severity::Note, path, UPLOAD_MAY_LOSE_BIT)
        .provider(&package.provider)
        .help("start runs from version control or from WSL, or vendor the provider as a zip");
    Some(finding)
}

fn report(
    cx: &Context,
    root: &Root,
    package: &MirrorPackage,
    path: &FilePath,
    place: &str,
) -> Finding {
    let severity = Severity::error_if(selection::is_selected(cx, root, package));
    let message = format!("this provider is not executable {place}");

    Finding::new(severity, path, message)
        .provider(&package.provider)
        .platform(Some(&package.platform))
        .note("`init` passes, and `plan` stops with \"fork/exec ...: permission denied\"")
}

fn offer_to_set_bits(
    cx: &Context,
    path: &FilePath,
    bits: ExecuteBits,
    finding: Finding,
) -> Finding {
    let argument = path.argument();
    let words = if bits.in_git_index {
        vec!["git", "update-index", "--chmod=+x", &argument]
    } else {
        vec!["chmod", "+x", &argument]
    };

    let step = Step::MakeExecutable {
        path: path.clone(),
        bits,
    };
    finding
        .help("set the execute bit")
        .command(cx.policy.shell.command(words))
        .fix(Fix::of(step, Since::ALWAYS))
}
