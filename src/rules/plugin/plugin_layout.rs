//! Reports what Terraform will not find, or cannot start, in a root's `terraform.d/plugins`.

use super::selection;
use crate::model::finding::{Finding, RuleId, Severity};
use crate::model::plugins::{MirrorPackage, MisplacedFile, Program, VendoredPackage};
use crate::model::root::Root;
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::path::FilePath;
use crate::value::release::Tool;

pub const RULE: Rule = Rule {
    id: RuleId("plugin-layout"),
    severity: Severity::Error,
    fix: "no",
    summary: "Terraform will not find or cannot start a vendored provider",
    explanation: "A vendored provider is one that a root keeps in its own `terraform.d/plugins` \
        folder, so that Terraform does not download it. Something in that folder lies where \
        Terraform will not find it, or is a package that Terraform cannot start.\n\n\
        Terraform looks in two places under that folder. An unpacked provider lies at \
        `HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/terraform-provider-TYPE_vVERSION`, and a zipped \
        one at `HOST/NAMESPACE/TYPE/terraform-provider-TYPE_VERSION_OS_ARCH.zip`. The first \
        three parts are the provider's address, such as `registry.terraform.io/hashicorp/aws`, \
        and `OS_ARCH` is a platform, such as `linux_amd64`. Terraform passes over anything else \
        without a message.\n\n\
        This is an error if `init` would pick the broken package for this root. It is a warning \
        if Terraform would go on to look elsewhere.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Root(check),
};

const EXAMPLE: Example = Example {
    problem: "This root keeps its provider in the repository, in the folder where Terraform \
        0.12 looked for it.",
    input: fixture!(
        "plugin-layout/example",
        ["main.tf"],
        listed: ["terraform.d/plugins/linux_amd64/terraform-provider-demo_v1.0.0"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Move the program into a folder that is named after its address, version and \
        platform.",
    repaired: fixture!(
        "plugin-layout/example-repaired",
        [],
        listed: ["terraform.d/plugins/example.test/acme/demo/1.0.0/linux_amd64/terraform-provider-demo_v1.0.0"]
    ),
};

/// What is wrong with a package that lies in a valid place.
struct PackageDefect<'a> {
    path: &'a FilePath,
    message: String,
    help: String,
}

fn check(cx: &Context, root: &Root) -> Vec<Finding> {
    let mut findings: Vec<Finding> = root
        .vendored
        .misplaced
        .iter()
        .map(report_misplaced)
        .collect();

    for VendoredPackage { package, program } in &root.vendored.packages {
        let Some(defect) = find_defect(root, package, program) else {
            continue;
        };

        let severity = Severity::error_if(selection::is_selected(cx, root, package));
        let finding = Finding::new(severity, defect.path, defect.message)
            .provider(&package.provider)
            .platform(Some(&package.platform))
            .help(defect.help);
        findings.push(finding);
    }
    findings
}

fn report_misplaced(file: &MisplacedFile) -> Finding {
    let message = format!("Terraform passes over this: {}", file.why);
    let finding = Finding::new(Severity::Warning, &file.path, message).help(
        "lay it out as \
         terraform.d/plugins/HOST/NAMESPACE/TYPE/VERSION/OS_ARCH/terraform-provider-TYPE_vVERSION",
    );

    match &file.provider {
        Some(provider) => finding.provider(provider),
        None => finding,
    }
}

fn find_defect<'a>(
    root: &Root,
    package: &'a MirrorPackage,
    program: &'a Program,
) -> Option<PackageDefect<'a>> {
    match program {
        Program::Missing => {
            let file_name = format!("terraform-provider-{}", package.provider.name());
            Some(PackageDefect {
                path: &package.path,
                message: format!("this package has no file named {file_name}"),
                help: format!("put {file_name}_v{} at its top level", package.version),
            })
        }
        Program::OtherFile(path) => Some(PackageDefect {
            path,
            message: "Terraform would start this file as the provider".into(),
            help: "rename or remove it".into(),
        }),
        Program::LfsPointer(path) => Some(PackageDefect {
            path,
            message: "this is a Git LFS pointer, not the provider".into(),
            help: "run `git lfs pull`, and fetch LFS files in CI".into(),
        }),
        Program::File { .. } | Program::InZip { .. } => wrong_registry_defect(root, package),
    }
}

/// The defect of a package that the root needs from OpenTofu's registry, but vendors only under the
/// host name of Terraform's.
fn wrong_registry_defect<'a>(root: &Root, package: &'a MirrorPackage) -> Option<PackageDefect<'a>> {
    let for_tofu = package.provider.on_registry_of(Tool::Tofu);
    let is_needed_for_tofu_only =
        root.needs.contains_key(&for_tofu) && !root.needs.contains_key(&package.provider);
    if !is_needed_for_tofu_only || root.vendored.packages_of(&for_tofu).next().is_some() {
        return None;
    }

    Some(PackageDefect {
        path: &package.path,
        message: "OpenTofu does not look under registry.terraform.io".into(),
        help: "copy it under registry.opentofu.org".into(),
    })
}
