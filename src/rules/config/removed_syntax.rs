use std::sync::Arc;

use crate::config::declare::{self, Declaration};
use crate::config::file::WrittenConstraint;
use crate::config::file::{ConfigFile, ProviderBlock};
use crate::config::module::Module;
use crate::config::old_syntax::Site;
use crate::known;
use crate::known::removals::{self, Construct, Feature};
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::model::fix::{Fix, Step};
use crate::model::root::Root;
use crate::rules::{Check, Context, Rule, upgrade};
use crate::value::edit::Edit;
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("removed-syntax"),
    severity: Severity::Error,
    fix: "where it is mechanical",
    summary: "Syntax that the target deprecates or no longer accepts",
    explanation: "From 0.15: the `list()` and `map()` functions (not the types), quoted type constraints, and \
        `ignore_changes = [\"*\"]`. A call inside `try`, `can`, a conditional, a loop or a dynamic block may never \
        be evaluated, so it is only a warning. From 0.13: destroy provisioners that refer to anything but `self`, \
        `count.index`, `each.key`, `path` and `terraform`. From 0.12: a block where an argument belongs, as in \
        `config { ... }`; \
        for resources this is known only of `terraform_remote_state`, `null_resource` and `template_file`. \
        `version` in a provider block is deprecated since 0.14, and refused in test files from \
        Terraform 1.9. OpenTofu 1.12 deprecates WinRM connections.\n\n\
        The fix turns `\"list\"` and `\"map\"` into `list(any)` and `map(any)`, which accept all that they did.",
    needs: &[],
    check: Check::Root(check),
};

fn check(_: &Context, root: &Root) -> Vec<Finding> {
    let versions = root
        .tree
        .tests
        .iter()
        .flat_map(|test| &test.provider_blocks)
        .filter_map(|block| block.version_argument.as_ref());
    let in_tests = versions.filter_map(|span| {
        removed(
            Construct::TestProviderVersion,
            span.into(),
            None,
            &root.release,
        )
    });
    let nodes = root.tree.nodes.iter().enumerate();
    nodes
        .flat_map(|(index, node)| in_module(root, &node.module, index >= root.tree.called))
        .chain(in_tests)
        .collect()
}

fn in_module(root: &Root, module: &Arc<Module>, only_in_tests: bool) -> Vec<Finding> {
    let release = &root.release;
    let guard = |file: &ConfigFile, site: &Site| {
        let mut overrides = module
            .files
            .iter()
            .filter(|other| other.is_override && !file.is_override);
        let is_call = !site.argument.is_empty();
        let is_replaced = is_call && overrides.any(|other| other.sets(&site.argument));
        let guard = site
            .guard
            .or(is_replaced.then_some("an argument that an override file also sets"));
        guard.or((is_call && only_in_tests).then_some("a module that only tests call"))
    };
    let sites = module.files.iter().flat_map(|file| {
        file.old_syntax
            .iter()
            .filter_map(|site| report(site, guard(file, site), release))
    });
    let ordinary = module.files.iter().filter(|file| !file.is_override);
    let later = ordinary
        .flat_map(|file| {
            file.requirement_blocks
                .iter()
                .map(|block| file.source.span(block.start..block.start))
        })
        .skip(1);
    let sites = sites.chain(later.filter_map(|span| {
        removed(
            Construct::SecondRequiredProviders,
            (&span).into(),
            None,
            release,
        )
    }));
    let blocks = module
        .files
        .iter()
        .flat_map(|file| file.provider_blocks.iter().map(move |block| (file, block)));
    sites
        .chain(blocks.filter_map(|(file, block)| provider_version(root, module, file, block)))
        .collect()
}

/// What it is, the error once it is removed, and what to do.
fn words(construct: Construct) -> (&'static str, &'static str, &'static str) {
    match construct {
        Construct::ListFunction => (
            "the list() function",
            "Error in function call",
            "write tolist([...])",
        ),
        Construct::MapFunction => (
            "the map() function",
            "Error in function call",
            "write tomap({ key = value })",
        ),
        Construct::EmptyCall => (
            "calling list() or map() with no arguments",
            "Error in function call",
            "write [] or {}",
        ),
        Construct::QuotedType => (
            "quoting a type constraint",
            "Invalid quoted type constraints",
            "write string, list(any) or map(any)",
        ),
        Construct::UnknownQuotedType => (
            "quoting this type constraint",
            "Invalid legacy variable type hint",
            "leave the quotes out",
        ),
        Construct::IgnoreChangesStar => (
            "\"*\" in ignore_changes",
            "Invalid ignore_changes wildcard",
            "write ignore_changes = all",
        ),
        Construct::IgnoreChangesMixed => (
            "\"*\" beside other names in ignore_changes",
            "Invalid ignore_changes ruleset",
            "write ignore_changes = all",
        ),
        Construct::SecondRequiredProviders => (
            "having two required_providers blocks",
            "Duplicate required providers configuration",
            "join them into one",
        ),
        Construct::DestroyReference => (
            "referring to other objects from a destroy provisioner",
            "Invalid reference from destroy provisioner",
            "keep the value in the resource, for example in `triggers`, and read it through `self`",
        ),
        Construct::BlockForArgument => (
            "writing this argument as a block",
            "Unsupported block type",
            "put `=` before the `{`",
        ),
        Construct::ProviderVersion => (
            "`version` in a provider block",
            "",
            "move it to `required_providers`",
        ),
        Construct::TestProviderVersion => (
            "`version` in a test's provider block",
            "Version constraints are not allowed in test files",
            "move it to the configuration's `required_providers`",
        ),
        Construct::WinrmConnection => ("the winrm connection type", "", "connect with SSH"),
    }
}

fn removed(
    construct: Construct,
    location: Location,
    guard: Option<&str>,
    release: &Release,
) -> Option<Finding> {
    let (change, (what, says, help)) = (
        removals::status(Feature::Syntax(construct), release)?,
        words(construct),
    );
    let finding = Finding::new(
        Severity::error_if(change.removed && guard.is_none()),
        location,
        format!("{what} {}", change.phrase()),
    )
    .help(help);
    let finding = match guard {
        _ if !change.removed => finding,
        Some(guard) => finding.note(format!(
            "it stands in {guard}, so a plan can still pass, or silently get another value"
        )),
        None => finding.note(format!("Terraform stops with \"{says}\"")),
    };
    Some(if construct == Construct::BlockForArgument {
        upgrade::through_0_12(finding)
    } else {
        finding
    })
}

fn report(site: &Site, guard: Option<&str>, release: &Release) -> Option<Finding> {
    let Feature::Syntax(construct) = site.feature else {
        return None;
    };
    // A reference in JSON lies somewhere in a string, whose other text must not be shown.
    let is_in_string = site.span.text().starts_with('"') && site.span.text().contains('{');
    let location = if is_in_string {
        Location::unquoted(&site.span)
    } else {
        (&site.span).into()
    };
    Some(
        removed(construct, location, guard, release)?
            .fix(Fix::edits(&site.span.source, site.edits.clone())),
    )
}

fn provider_version(
    root: &Root,
    module: &Arc<Module>,
    file: &ConfigFile,
    block: &ProviderBlock,
) -> Option<Finding> {
    let (argument, version, name) = (
        block.version_argument.as_ref()?,
        block.version.as_ref()?,
        &block.name,
    );
    let finding = removed(
        Construct::ProviderVersion,
        argument.into(),
        None,
        &root.release,
    )?
    .provider(name);
    let is_plain =
        |written: &WrittenConstraint| written.value.is_ok() && written.span.text().starts_with('"');
    let is_simple = module.providers[name].constraints().all(is_plain)
        && module.files.iter().all(|file| !file.is_override);
    // Releases before 0.12.26 reject the object form of an entry.
    let before_0_13 = root.pinned_before_0_13().is_some();
    if !is_simple
        || before_0_13
        || file.is_json()
        || file.is_link
        || !declare::is_possible(module, name)
    {
        return Some(finding);
    }
    let is_new = module.providers[name].requirement.is_none()
        && known::providers::named(name).is_some_and(|known| known.is_hashicorps());
    let declaration = Declaration {
        source: is_new.then(|| format!("hashicorp/{name}")),
        versions: vec![version.span.text().trim_matches('"').to_owned()],
    };
    let declare = Step::Declare {
        module: Arc::clone(module),
        name: name.clone(),
        declaration,
    };
    let delete = Step::Edit {
        source: Arc::clone(&argument.source),
        edits: vec![Edit::delete(
            argument.source.removal(argument.range.clone()),
        )],
    };
    Some(finding.fix(Fix {
        steps: vec![declare, delete],
    }))
}
