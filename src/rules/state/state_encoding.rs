//! Reports a state that is not plain UTF-8, and offers to save it as that.
//!
//! A file with bytes that are invalid in its encoding is never rewritten, since they would be lost.

use super::{advice, state_legacy_provider};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::fix::{Fix, StateEdit};
use crate::model::resolve::{self, WriteBlocker};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::state::Content;
use crate::value::source::Encoding;

pub const RULE: Rule = Rule {
    id: RuleId("state-encoding"),
    severity: Severity::Error,
    fix: "yes",
    summary: "A state is UTF-16 or starts with a byte order mark",
    explanation: "Terraform reads a state only if it is plain UTF-8. It says `Unsupported state \
        file format` for one that is UTF-16 or starts with a byte order mark, which is an \
        invisible character that tells a program the encoding.\n\n\
        Redirecting output with `>` in Windows PowerShell 5 writes UTF-16, and some editors add \
        the mark when they save a file. terraform-doctor can read both, so it still checks \
        everything else in the state.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "This state was saved as UTF-16, as `>` does in Windows PowerShell 5. It looks \
        normal in an editor, but it starts with the bytes `FF FE`.",
    input: fixture!(
        "state-encoding/fires",
        [],
        listed: ["terraform.tfstate"]
    ),
    repair: Repair::Fix,
    solution: "The file is saved again as UTF-8, with no byte order mark.",
    repaired: fixture!("state-encoding/example-repaired", ["terraform.tfstate"]),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let document = &file.snapshot.document;
    let is_state = matches!(document.content, Content::State(_) | Content::Encrypted);
    if document.encoding == Encoding::Utf8 || !is_state {
        return Vec::new();
    }

    let message = format!("this state is saved as {}", document.encoding);
    let finding = Finding::new(Severity::Error, &file.path, message)
        .note("Terraform stops with \"Unsupported state file format\"");

    vec![with_next_step(cx, file, finding)]
}

/// Adds the help, and the fix if the state may be written.
fn with_next_step(cx: &Context, file: &StateFile, finding: Finding) -> Finding {
    if file.snapshot.document.lossy {
        return finding.help("some of its bytes are invalid in that encoding; download it again");
    }

    let finding = finding.help("save it as UTF-8 with no byte order mark");
    let checks_addresses = cx
        .policy
        .rules
        .contains_key(&state_legacy_provider::RULE.id);

    match resolve::write_blocker(cx.model, cx.policy, file) {
        Some(blocker @ WriteBlocker::DigestMismatch) => finding.hold(advice::hold_for(&blocker)),
        // These blockers are about provider addresses, on which the encoding has no bearing. It
        // can be repaired by a run that does not check addresses.
        Some(
            WriteBlocker::PinnedBefore013(_)
            | WriteBlocker::UnreadableFile(_)
            | WriteBlocker::UnresolvedName(_),
        ) if checks_addresses => finding.command(command_to_fix_encoding_alone(cx, file)),
        _ => finding.fix(Fix::state(&file.path, StateEdit::Reencode)),
    }
}

fn command_to_fix_encoding_alone(cx: &Context, file: &StateFile) -> String {
    let path = file.path.argument();
    let words = ["terraform-doctor", "fix", &path, "--select", RULE.id.0];
    cx.policy.shell.command(words)
}
