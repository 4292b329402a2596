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
    explanation: "Formats 1 to 3 cannot hold a provider source address, so they are never rewritten. The safe way forward is \
        an `apply` with 0.12.31 and then one with 0.13.7.\n\n\
        `terraform state replace-provider` also converts the file, in one step. It keeps the attributes in their \
        flat form, which a current provider may not understand, so check the plan.",
    needs: &[],
    check: Check::State(check),
};

fn check(_: &Context, file: &StateFile) -> Vec<Finding> {
    let Some(state) = file.state().filter(|state| state.format < 4) else {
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
