use crate::config::module::Module;
use crate::known::removals::{self, Feature};
use crate::model::finding::{Finding, RuleId, Severity};
use crate::rules::{Check, Context, Rule};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("removed-provisioner"),
    severity: Severity::Error,
    fix: "no",
    summary: "A vendor provisioner that 0.15 removed",
    explanation: "The `chef`, `habitat`, `puppet` and `salt-masterless` provisioners were deprecated in 0.13.4 and removed \
        in 0.15. Run the tool's own bootstrap from `remote-exec`, with a script made by `templatefile()`, or from \
        cloud-init. Changing a provisioner does not touch resources that exist.",
    needs: &[],
    check: Check::Module(check),
};

fn check(_: &Context, module: &Module, release: &Release) -> Vec<Finding> {
    let sites = module.files.iter().flat_map(|file| &file.old_syntax);
    let findings = sites.filter_map(|site| {
        let (Feature::Provisioner(name), change) = (site.feature, removals::status(site.feature, release)?) else {
            return None;
        };
        let finding = Finding::new(
            Severity::error_if(change.removed),
            &site.span,
            format!("the {name} provisioner {}", change.phrase()),
        )
        .note(format!("from 0.15, `init` stops with \"The \"{name}\" provisioner has been removed\""))
        .help("use `provisioner \"remote-exec\"` with `inline = [templatefile(\"bootstrap.sh.tftpl\", { ... })]`");
        Some(finding)
    });
    findings.collect()
}
