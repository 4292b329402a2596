use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{ExecuteBits, Fix, Step};
use crate::model::plugins::Program;
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};

pub const RULE: Rule = Rule {
    id: RuleId("plugin-not-executable"),
    severity: Severity::Error,
    fix: "yes, unless it is in a zip",
    summary: "A vendored provider lacks its execute bit",
    explanation: "A provider that was committed from Windows under `terraform.d/plugins` has mode 644 in git. On Linux and \
        macOS `init` passes, and `plan` fails with `fork/exec ...: permission denied`. The fix sets the bit on \
        disk and in git's index; commit that change. A package that the root would not pick, or for a platform \
        that was not named, gets a warning.\n\n\
        Under a `remote` or `cloud` backend the folder is uploaded, and an upload from Windows loses the bit \
        whatever git says.",
    needs: &[],
    check: Check::Root(check),
};

const UPLOAD: &str = "this backend uploads the folder, and an upload from Windows may lose the bit even if git has it";

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let uploads = root
        .backend
        .as_ref()
        .is_some_and(|backend| ["remote", "cloud"].contains(&backend.kind.as_str()));
    let mut findings = Vec::new();
    for (package, program) in root
        .vendored
        .packages
        .iter()
        .filter(|(package, _)| package.platform.os() != "windows")
    {
        let is_used = advice::is_used(cx, root, package);
        let new = |path, place: &str| {
            Finding::new(
                Severity::error_if(is_used),
                path,
                format!("this provider is not executable {place}"),
            )
            .provider(&package.provider)
            .platform(Some(&package.platform))
            .note("`init` passes, and `plan` stops with \"fork/exec ...: permission denied\"")
        };
        let finding = match program {
            Program::File {
                path,
                on_disk,
                in_index,
            } if *on_disk == Some(false) || *in_index == Some(false) => {
                let (on_disk, in_index) = (*on_disk == Some(false), *in_index == Some(false));
                let command = if in_index {
                    &["git", "update-index", "--chmod=+x"][..]
                } else {
                    &["chmod", "+x"]
                };
                new(
                    path,
                    if in_index {
                        "in git's index"
                    } else {
                        "on disk"
                    },
                )
                .help("set the execute bit")
                .command(
                    cx.policy
                        .shell
                        .command(command.iter().copied().chain([path.argument().as_str()])),
                )
                .fix(Fix::from(Step::MakeExecutable {
                    path: path.clone(),
                    bits: ExecuteBits {
                        on_disk,
                        in_git_index: in_index,
                    },
                }))
            }
            Program::InZip { executable: false } => new(&package.path, "in its zip")
                .help("zip it again on Linux or macOS with mode 755, and lock it anew"),
            Program::File { path, .. }
                if uploads && is_used && package.platform.os() == "linux" =>
            {
                let finding =
                    Finding::new(Severity::Note, path, UPLOAD).provider(&package.provider);
                findings.push(finding.help(
                    "start runs from version control or from WSL, or vendor the provider as a zip",
                ));
                continue;
            }
            _ => continue,
        };
        findings.push(if uploads {
            finding.note(UPLOAD)
        } else {
            finding
        });
    }
    findings
}
