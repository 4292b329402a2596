//! Checks the `provider` blocks of a called module against the way in which it is called.

use crate::config::file::{PassedProvider, ProviderBlock, ProviderName};
use crate::config::module::Module;
use crate::known::features::{self, Situation};
use crate::model::finding::{Finding, Severity};
use crate::model::root::Root;
use crate::model::tree::CallInTree;
use crate::value::addr::Provider;
use crate::value::release::{Release, Tool};

pub fn check(root: &Root, call: &CallInTree) -> Vec<Finding> {
    let Some(callee) = call.callee else {
        return Vec::new();
    };
    let module = &root.tree.nodes[callee].module;
    let are_whole = root.tree.is_whole(call.caller) && root.tree.is_whole(callee);

    let mut findings = Vec::new();
    findings.extend(check_repetition(root, call, callee));
    for passed in call.block.passed_providers() {
        findings.extend(check_override(root, module, passed));
        if are_whole {
            findings.extend(check_source(root, call, module, passed));
            findings.extend(check_alias_block(root, module, passed));
        }
    }
    if are_whole {
        findings.extend(check_aliases(root, call, module));
    }
    findings
}

fn provider_blocks(module: &Module) -> impl Iterator<Item = &ProviderBlock> {
    module.providers.values().flat_map(|local| &local.blocks)
}

/// The block in which a module configures `name` itself.
fn own_configuration<'a>(module: &'a Module, name: &ProviderName) -> Option<&'a ProviderBlock> {
    let blocks = &module.providers.get(&name.local_name)?.blocks;
    blocks
        .iter()
        .find(|block| block.alias == name.alias && !block.is_empty)
}

fn check_repetition(root: &Root, call: &CallInTree, callee: usize) -> Option<Finding> {
    let argument = call.block.repetition.as_ref()?;
    let minds_empty_blocks = call.block.providers.is_none()
        && features::refuses(
            Situation::RepeatedModuleWithEmptyProvider.into(),
            &root.release,
        );

    let below = root.tree.reached_from(callee, |_| true);
    let block = below
        .iter()
        .flat_map(|&node| provider_blocks(&root.tree.nodes[node].module))
        .find(|block| !block.is_empty || minds_empty_blocks)?;

    let message = format!(
        "module.{} has `{}`, but configures the provider {} itself",
        call.block.name,
        argument.name(),
        block.name
    );
    let finding = Finding::new(Severity::Error, argument, message)
        .related(&block.span, "its own provider block")
        .note(repetition_error(&root.release, argument.name()))
        .help("move that block to the root module, and pass the provider in `providers`");
    Some(finding)
}

fn repetition_error(release: &Release, argument: &str) -> String {
    let error = if release.is_from(Tool::Tofu, 1, 11) {
        "Module is incompatible with count, for_each, enabled and depends_on".to_owned()
    } else if release.is_from(release.tool, 1, 2) {
        "Module is incompatible with count, for_each, and depends_on".to_owned()
    } else if release.is_from(Tool::Terraform, 0, 15) {
        "contains provider configuration".to_owned()
    } else {
        format!("Module does not support {argument}")
    };
    format!("`init` stops with \"{error}\"")
}

fn check_override(root: &Root, callee: &Module, passed: &PassedProvider) -> Option<Finding> {
    let block = own_configuration(callee, &passed.in_child)?;
    if !features::refuses(Situation::ProviderPassedOverBlock.into(), &root.release) {
        return None;
    }

    let message = format!(
        "{} is passed to a module that configures it itself",
        passed.in_child
    );
    let finding = Finding::new(Severity::Error, &passed.span, message)
        .related(&block.span, "its own provider block")
        .note("`init` stops with \"Cannot override provider configuration\"")
        .help("delete that block, pass a provider with the same settings, and move any `version` in it to `required_providers`");
    Some(finding)
}

fn check_source(
    root: &Root,
    call: &CallInTree,
    callee: &Module,
    passed: &PassedProvider,
) -> Option<Finding> {
    let release = &root.release;
    let expected = callee.provider(&passed.in_child.local_name, release.tool)?;
    let caller = &root.tree.nodes[call.caller].module;
    let given = provider_given(caller, passed, release.tool)?;
    if given == expected {
        return None;
    }

    let consequence = if release.is_from(release.tool, 1, 2) {
        "`init` stops with \"Provider type mismatch\""
    } else if features::refuses(Situation::ProviderOfAnotherSource.into(), release) {
        "`init` stops with \"Invalid type for provider\""
    } else if call.caller == 0 && !has_provider(caller, &expected, release.tool) {
        // An older release looks for the module's own provider in the caller instead.
        "`plan` stops with \"missing provider\""
    } else {
        return None;
    };
    let message = format!(
        "module.{} is given {given}, but its {} is {expected}",
        call.block.name, passed.in_child
    );
    let finding = Finding::new(Severity::Error, &passed.span, message)
        .note(consequence)
        .help("give the provider the same `source` in the `required_providers` of both modules");
    Some(finding)
}

fn has_provider(module: &Module, provider: &Provider, tool: Tool) -> bool {
    let mut names = module.providers.keys();
    names.any(|name| module.provider(name, tool).as_ref() == Some(provider))
}

fn check_alias_block(root: &Root, callee: &Module, passed: &PassedProvider) -> Option<Finding> {
    let ProviderName {
        local_name,
        alias: Some(alias),
    } = &passed.in_child
    else {
        return None;
    };
    let absence = features::absence(Situation::AliasPassedWithoutBlock.into(), &root.release)?;
    let mut blocks = callee.providers.get(local_name)?.blocks.iter();
    if blocks.any(|block| block.alias.as_ref() == Some(alias)) {
        return None;
    }

    let index = callee.index().of_files_mentioning(&[alias]);
    let mut arguments = index
        .blocks()
        .filter_map(|block| block.argument("provider"));
    let used = arguments.find(|argument| argument.address_names.iter().eq([local_name, alias]))?;

    let message = format!(
        "passing {} to a module that has no block for it {}",
        passed.in_child,
        absence.phrase()
    );
    let finding = Finding::new(Severity::Error, &passed.span, message)
        .related(&used.span, "uses it")
        .note("`plan` stops with \"Provider configuration not present\"")
        .help(format!(
            "give the module a `provider \"{local_name}\"` block that has only this `alias`"
        ));
    Some(finding)
}

/// Terraform first looks the child's name up in the caller's `required_providers`.
fn provider_given(caller: &Module, passed: &PassedProvider, tool: Tool) -> Option<Provider> {
    let in_child = &passed.in_child;
    let is_required_by_caller = caller
        .providers
        .get(&in_child.local_name)
        .is_some_and(|local| local.requirement.is_some());

    let name = if in_child.alias.is_none() && is_required_by_caller {
        in_child
    } else {
        &passed.in_caller
    };
    caller.provider(&name.local_name, tool)
}

/// Reports the names in `configuration_aliases` that are neither passed nor configured.
fn check_aliases(root: &Root, call: &CallInTree, callee: &Module) -> Vec<Finding> {
    // An older release does not know `configuration_aliases`, which is reported instead.
    if !root.release.is_from(root.release.tool, 0, 15) {
        return Vec::new();
    }

    let requirements = callee
        .providers
        .values()
        .filter_map(|local| local.requirement.as_ref());
    let mut findings = Vec::new();
    for requirement in requirements {
        for alias in &requirement.aliases {
            let name = ProviderName {
                local_name: requirement.name.clone(),
                alias: Some(alias.clone()),
            };
            let is_passed = call
                .block
                .passed_providers()
                .iter()
                .any(|passed| passed.in_child == name);
            if is_passed || own_configuration(callee, &name).is_some() {
                continue;
            }

            let message = format!(
                "module.{} needs the provider configuration {name}",
                call.block.name
            );
            findings.push(
                Finding::new(Severity::Error, &call.block.span, message)
                    .related(&requirement.span, "asks for it")
                    .note("`init` stops, because the call does not pass it")
                    .help(format!("add `{name} = ...` to the call's `providers`")),
            );
        }
    }
    findings
}
