use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::fix::{Fix, StateEdit};
use crate::model::resolve::{self, WriteBlocker};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule};
use crate::state::Content;
use crate::value::source::Encoding;

pub const RULE: Rule = Rule {
    id: RuleId("state-encoding"),
    severity: Severity::Error,
    fix: "yes",
    summary: "A state is UTF-16 or starts with a byte order mark",
    explanation: "Terraform reads a state only as plain UTF-8, and otherwise says `Unsupported state file format`. `>` in \
        Windows PowerShell 5 writes UTF-16, and some editors add a mark. Everything else in the file is still \
        checked.",
    needs: &[],
    check: Check::State(check),
};

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let document = &file.snapshot.document;
    if document.encoding == Encoding::Utf8
        || !matches!(document.content, Content::State(_) | Content::Encrypted)
    {
        return Vec::new();
    }
    let finding = Finding::new(
        Severity::Error,
        &file.path,
        format!("this state is saved as {}", document.encoding),
    )
    .note("Terraform stops with \"Unsupported state file format\"")
    .help("save it as UTF-8 with no byte order mark");
    // The encoding has no bearing on addresses, so it can be mended alone when they are not being looked at.
    let judges_addresses = cx
        .policy
        .rules
        .contains_key(&super::state_legacy_provider::RULE.id);
    vec![match resolve::write_blocker(cx.model, cx.policy, file) {
        _ if document.lossy => {
            finding.help("some of its bytes are invalid in that encoding; download it again")
        }
        Some(WriteBlocker::DigestMismatch) => {
            advice::unless_held(cx, file, finding, StateEdit::Reencode, None)
        }
        Some(WriteBlocker::Pinned(_) | WriteBlocker::Unread(_) | WriteBlocker::Unresolved(_))
            if judges_addresses =>
        {
            finding.command(cx.policy.shell.command([
                "terraform-doctor",
                "fix",
                &file.path.argument(),
                "--select",
                RULE.id.0,
            ]))
        }
        _ => finding.fix(Fix::state(&file.path, StateEdit::Reencode)),
    }]
}
