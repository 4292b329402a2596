//! Reports the vendor provisioners, which Terraform 0.13.4 deprecated and 0.15 removed.

use crate::config::features::FeatureUse;
use crate::config::module::Module;
use crate::known::features::{self, Feature};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("removed-provisioner"),
    severity: Severity::Error,
    fix: "no",
    summary: "A vendor provisioner that 0.15 removed",
    explanation: "A provisioner is a block inside a resource that runs an action, such as a \
        script, when the resource is created or destroyed. Terraform used to have provisioners \
        for four configuration management tools: `chef`, `habitat`, `puppet` and \
        `salt-masterless`. They were deprecated in Terraform 0.13.4 and removed in 0.15.\n\n\
        Run the tool's own installation script instead. You can run it with the `remote-exec` \
        provisioner, and fill in its values with `templatefile()`. You can also hand it to \
        cloud-init, the program that configures a machine when it first boots. Changing a \
        provisioner does not touch the resources that already exist.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Module(check),
};

const EXAMPLE: Example = Example {
    problem: "This resource uses the `salt-masterless` provisioner. Its `connection` block is \
        left out here.",
    input: fixture!("removed-provisioner/example", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Copy the files and run the tool with the provisioners that remain. Salt must \
        already be installed on the machine.",
    repaired: fixture!("removed-provisioner/example-repaired", ["main.tf"]),
};

const HELP: &str = "use `provisioner \"remote-exec\"` with \
    `inline = [templatefile(\"bootstrap.sh.tftpl\", { ... })]`";

fn check(_cx: &Context, module: &Module, release: &Release) -> Vec<Finding> {
    module
        .features()
        .filter_map(|found| report(found.feature_use, release))
        .collect()
}

fn report(feature_use: &FeatureUse, release: &Release) -> Option<Finding> {
    let Feature::Provisioner(name) = feature_use.feature else {
        return None;
    };
    let retirement = features::retirement(feature_use.feature, release)?;

    let severity = Severity::error_if(retirement.removed);
    let message = format!("the {name} provisioner {}", retirement.phrase());
    let note = if retirement.removed {
        format!("`init` stops with \"The \"{name}\" provisioner has been removed\"")
    } else {
        "from 0.15, `init` stops at it".to_owned()
    };

    Some(
        Finding::new(severity, &feature_use.span, message)
            .note(note)
            .help(HELP),
    )
}
