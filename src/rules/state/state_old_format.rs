//! Reports a state in format 1, 2 or 3, which Terraform 0.11 and older wrote.
//!
//! There is no fix: only Terraform itself converts these formats.

use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::stored::StateFile;
use crate::rules::{Check, Context, Rule, upgrade};

pub const RULE: Rule = Rule {
    id: RuleId("state-old-format"),
    severity: Severity::Warning,
    fix: "no",
    summary: "A state has the format of Terraform 0.11 or older",
    explanation: "Terraform 0.11 and older wrote states in formats 1 to 3. These formats cannot \
        hold a provider's source address, such as `hashicorp/aws`, so terraform-doctor never \
        rewrites them. The safe way forward is to run `apply` with Terraform 0.12.31, and then \
        again with 0.13.7.\n\n\
        `terraform state replace-provider` also converts the file, in one step. However, it \
        keeps each resource's attributes in their old flat form, a single map of strings, which \
        a current provider may not understand. If you use it, check the next plan.",
    needs: &[],
    check: Check::State(check),
};

fn check(_: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(state) = file.state().filter(|state| state.has_old_format()) else {
        return Vec::new();
    };

    let message = format!(
        "this state has format {}, from Terraform 0.11 or older",
        state.format
    );
    let finding = Finding::new(Severity::Warning, &file.path, message)
        .note(
            "later releases convert it in memory, and all its providers come out as legacy \
             addresses",
        )
        .help("run `terraform apply` with 0.12.31, and then with 0.13.7");

    vec![upgrade::through_0_13(upgrade::through_0_12(finding))]
}
