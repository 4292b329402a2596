//! Reports a state in format 1, 2 or 3, which Terraform 0.11 and older wrote, and offers to convert
//! format 3.

use super::{conversion, legacy_entries};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::stored::StateFile;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule, upgrade};

pub const RULE: Rule = Rule {
    id: RuleId("state-old-format"),
    severity: Severity::Warning,
    fix: "for format 3",
    summary: "A state has the format of Terraform 0.11 or older",
    explanation: "Terraform 0.11 and older wrote states in formats 1 to 3, and Terraformer still \
        writes format 3. These formats cannot hold a provider's source address, such as \
        `hashicorp/aws`, so from 0.14 on `init` stops at any such state that has a resource.\n\n\
        `fix` converts format 3 to format 4, and gives every entry its address in the same write. \
        Terraform 0.11 cannot use the result, so the repair is held while the root may still be \
        0.11 code, or is pinned to a release before 0.13. It is also held if a later release \
        would destroy one of the resources. The manual's page on old states has the details.\n\n\
        Formats 1 and 2 come from Terraform 0.6 and older, and are never rewritten. A `refresh` \
        with 0.11 turns them into format 3.",
    tags: &[Tag::State, Tag::BlindSpot],
    needs: &[],
    example: EXAMPLE,
    check: Check::State(check),
};

const EXAMPLE: Example = Example {
    problem: "Terraform 0.11.14 wrote this state in format 3.",
    input: fixture!("state-old-format/example", ["terraform.tfstate"]),
    repair: Repair::Fix,
    solution: "The state gets format 4, a source address and nested attributes.",
    repaired: fixture!("state-old-format/example-repaired", ["terraform.tfstate"]),
};

/// How many obstacles a finding lists after the one that holds the repair.
const MORE_OBSTACLES: usize = 10;

fn check(cx: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(state) = file.state().filter(|state| state.has_old_format()) else {
        return Vec::new();
    };

    let message = format!(
        "this state has format {}, from Terraform 0.11 or older",
        state.format
    );
    let finding = Finding::new(Severity::Warning, &file.path, message).note(
        "later releases convert it in memory, and all its providers come out as legacy addresses",
    );
    let mut finding = upgrade::through_0_13(upgrade::through_0_12(finding));

    for obstacle in state.obstacles.iter().skip(1).take(MORE_OBSTACLES) {
        finding = finding.note(conversion::explain(obstacle));
    }
    vec![
        match conversion::of(cx, file, &legacy_entries::of(cx, file)) {
            Some(Ok(fix)) => finding.help("convert it to format 4").fix(fix),
            Some(Err(hold)) => finding.help("convert it to format 4").hold(hold),
            None => finding.help("run `terraform refresh` with 0.11, which writes format 3"),
        },
    ]
}
