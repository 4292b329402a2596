use super::advice;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::plugins::{MirrorPackage, MisplacedFile, Program};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule};
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("plugin-layout"),
    severity: Severity::Error,
    fix: "no",
    summary: "Terraform will not find or cannot start a vendored provider",
    explanation: "Under `terraform.d/plugins`, a provider lies at \
        `HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/terraform-provider-TYPE_vVERSION`, or as \
        `HOST/NAMESPACE/TYPE/terraform-provider-TYPE_VERSION_OS_ARCH.zip`. Anything else is passed over in \
        silence. This is an error where the root picks a broken package. It is a warning where Terraform goes on \
        to look elsewhere.",
    needs: &[],
    check: Check::Root(check),
};

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let stray = |stray: &MisplacedFile| {
        let finding = Finding::new(
            Severity::Warning,
            &stray.path,
            format!("Terraform passes over this: {}", stray.why),
        )
        .help("lay it out as terraform.d/plugins/HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/terraform-provider-TYPE_vVERSION");
        stray.provider.iter().fold(finding, Finding::provider)
    };
    let broken = root
        .vendored
        .packages
        .iter()
        .filter_map(|(package, program)| broken(cx, root, package, program));
    root.vendored
        .misplaced
        .iter()
        .map(stray)
        .chain(broken)
        .collect()
}

fn broken(
    cx: &Context,
    root: &Root,
    package: &MirrorPackage,
    program: &Program,
) -> Option<Finding> {
    let (name, for_tofu) = (
        package.provider.name(),
        package.provider.on_registry_of(Tool::Tofu),
    );
    let (path, message, help) = match program {
        Program::Missing => (
            &package.path,
            format!("this package has no file named terraform-provider-{name}"),
            format!(
                "put terraform-provider-{name}_v{} at its top level",
                package.version
            ),
        ),
        Program::Document(path) => (
            path,
            "Terraform would start this file as the provider".into(),
            "rename or remove it".into(),
        ),
        Program::LfsPointer(path) => (
            path,
            "this is a Git LFS pointer, not the provider".into(),
            "run `git lfs pull`, and fetch LFS files in CI".into(),
        ),
        _ if root.needs.contains_key(&for_tofu)
            && !root.needs.contains_key(&package.provider)
            && root
                .vendored
                .packages
                .iter()
                .all(|(other, _)| other.provider != for_tofu) =>
        {
            (
                &package.path,
                "OpenTofu does not look under registry.terraform.io".into(),
                "move it under registry.opentofu.org".into(),
            )
        }
        Program::File { .. } | Program::InZip { .. } => return None,
    };
    let finding = Finding::new(
        Severity::error_if(advice::is_used(cx, root, package)),
        path,
        message,
    );
    Some(
        finding
            .provider(&package.provider)
            .platform(Some(&package.platform))
            .help(help),
    )
}
