//! Decides which roots need the provider no longer, once their blocks are rewritten.
//!
//! Only such a root loses its `provider` blocks, its requirement and its lock entry.

use std::collections::HashSet;

use super::members::{LeftBlocks, Member};
use crate::config::template_provider::{self, Reason};
use crate::model::stored::StateFile;
use crate::model::tree::ModuleLookup;
use crate::rules::Context;
use crate::state::Resource;
use crate::value::addr::{Mode, Provider};
use crate::value::path::FilePath;
use crate::value::release::Tool;

/// For each member, why it keeps the provider, or `None` if it leaves it.
pub fn why_each_stays(cx: &Context, members: &[Member], left: &LeftBlocks) -> Vec<Option<Reason>> {
    let mut reasons: Vec<Option<Reason>> = members
        .iter()
        .map(|member| check(cx, member, left).err())
        .collect();

    // A declaration that one root still needs keeps the provider in all that share it.
    loop {
        let staying = members
            .iter()
            .zip(&reasons)
            .filter(|(_, reason)| reason.is_some());
        let kept: HashSet<&FilePath> = staying
            .flat_map(|(member, _)| declaring_files(member))
            .collect();

        let mut has_changed = false;
        for (member, reason) in members.iter().zip(&mut reasons) {
            if reason.is_none()
                && let Some(path) = declaring_files(member)
                    .into_iter()
                    .find(|path| kept.contains(path))
            {
                *reason = Some(format!(
                    "{path} declares it for another root, which still needs it"
                ));
                has_changed = true;
            }
        }
        if !has_changed {
            return reasons;
        }
    }
}

fn declaring_files<'a>(member: &Member<'a>) -> Vec<&'a FilePath> {
    let mut files = Vec::new();
    for using in &member.modules {
        let declaring = template_provider::declaring_files(&using.node.module, &using.local_names);
        files.extend(declaring.into_iter().map(|file| &file.source.path));
    }
    files
}

fn check(cx: &Context, member: &Member, left: &LeftBlocks) -> Result<(), Reason> {
    check_configuration(member, left)?;
    let root = member.root;

    if let Some(why) = cx.model.unread_state(root) {
        return Err(format!(
            "a state that may still need it was not read: {why}"
        ));
    }
    for file in cx.model.states_of(root) {
        if let Some(entry) =
            entries_of_provider(file).find(|entry| !is_dropped(member, left, entry))
        {
            return Err(format!(
                "{} still holds {}; apply once on a platform that it was built for, which destroys that",
                file.path, entry.address
            ));
        }
    }

    let mut locks = cx.model.locks.iter().filter(|lock| lock.shared);
    if let Some(own) = &root.lock
        && locks.any(|lock| lock.file.source.path == own.source.path)
    {
        return Err(
            "the lock file is shared through a link, and other roots may need the entry".into(),
        );
    }
    Ok(())
}

fn check_configuration(member: &Member, left: &LeftBlocks) -> Result<(), Reason> {
    let root = member.root;

    for using in &member.modules {
        let node = using.node;
        if node.is_remote {
            return Err(format!(
                "{} is a remote module that uses it; move to a newer version of that",
                node.path
            ));
        }
        for block in using.blocks.iter() {
            if let Some(reason) = left.reason(&block.span) {
                return Err(format!(
                    "{}{} is left: {reason}",
                    node.path.prefix(),
                    block.address
                ));
            }
        }
        template_provider::can_remove_declarations(&node.module, &using.local_names)?;
    }

    if let Some(gap) = root.tree.gaps.first() {
        return Err(format!(
            "a part of the configuration that may use it was not read: {}",
            gap.reason
        ));
    }
    if let Some(file) = root.tree.unreadable_files().next() {
        return Err(format!(
            "{} may use it, and cannot be read",
            file.span.source.path
        ));
    }
    check_other_mentions(member)
}

/// The places that name the provider without being a declaration or a block of it.
fn check_other_mentions(member: &Member) -> Result<(), Reason> {
    let tree = &member.root.tree;
    let mut names = vec!["template"];
    names.extend(member.modules.iter().flat_map(|using| &using.local_names));

    for call in tree.calls() {
        let passed = call.block.passed_providers().iter();
        let mut sides = passed.flat_map(|passed| [&passed.in_caller, &passed.in_child]);
        if sides.any(|side| names.contains(&&*side.local_name)) {
            return Err(format!(
                "the call of module.{} passes it on; take it out of `providers`",
                call.block.name
            ));
        }
    }

    match tree
        .tests
        .iter()
        .find(|test| test.source.text.contains("\"template\""))
    {
        Some(test) => Err(format!("the test {} names it", test.source.path)),
        None => Ok(()),
    }
}

/// The entries of a state that make `init` install the provider.
pub fn entries_of_provider(file: &StateFile) -> impl Iterator<Item = &Resource> {
    let resources = file.state().into_iter().flat_map(|state| &state.resources);
    resources.filter(|resource| {
        let mut references = resource
            .providers
            .iter()
            .filter_map(|field| field.reference());
        references.any(|reference| {
            let provider = reference.provider(Tool::Terraform);
            reference.legacy_name() == Some("template")
                || provider.as_ref().is_some_and(Provider::is_template)
        })
    })
}

/// Whether an entry is the result of a data source that will have no block.
pub fn is_dropped(member: &Member, left: &LeftBlocks, entry: &Resource) -> bool {
    let address = &entry.address.resource;
    let Some(path) = entry
        .address
        .module_path()
        .filter(|_| address.mode == Mode::Data)
    else {
        return false;
    };
    let ModuleLookup::Found(node) = member.root.tree.find(&path) else {
        return member.root.lacks_block(&path, address);
    };

    let using = member.modules.iter().filter(|using| using.index == node);
    match using
        .flat_map(|using| using.blocks.iter())
        .find(|block| block.address == *address)
    {
        Some(block) => left.reason(&block.span).is_none(),
        None => member.root.lacks_block(&path, address),
    }
}
