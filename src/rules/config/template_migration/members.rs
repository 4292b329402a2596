//! The roots that use the provider, and the decision on each of their blocks.
//!
//! A block that several roots share is rewritten only if that is safe in all of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::exposure::{self, Exposure};
use crate::config::module::Module;
use crate::config::template_provider::Unmarked;
use crate::config::template_provider::{self, Form, Reason, Rewrite, Template, TemplateBlock};
use crate::model::finding::{Location, RuleId};
use crate::model::root::Root;
use crate::model::tree::ModuleNode;
use crate::rules::{Context, ignore};
use crate::value::addr::Provider;
use crate::value::memo::{ByIdentity, Memo};
use crate::value::path::FilePath;
use crate::value::release::V0_15;
use crate::value::source::Span;

/// The rule whose fix this is.
pub const RULE_ID: RuleId = RuleId("provider-archived");

/// A root whose configuration or states have the provider.
pub struct Member<'a> {
    pub root: &'a Root,
    pub modules: Vec<UsingModule<'a>>,
}

/// A module of a root that names the provider.
pub struct UsingModule<'a> {
    /// Its index in the root's tree.
    pub index: usize,
    pub node: &'a ModuleNode,
    pub local_names: Vec<&'a str>,
    pub blocks: Arc<[TemplateBlock]>,
}

#[derive(Default)]
pub struct LeftBlocks {
    /// Why each block that is not rewritten is left.
    reasons: HashMap<BlockPlace, Reason>,
    /// What must be kept from becoming sensitive in each block, for the sake of any root that has it.
    unmarked: HashMap<BlockPlace, Unmarked>,
}

#[derive(PartialEq, Eq, Hash)]
struct BlockPlace {
    file: FilePath,
    offset: usize,
}

impl BlockPlace {
    fn of(header: &Span) -> Self {
        Self {
            file: header.source.path.clone(),
            offset: header.range.start,
        }
    }
}

pub fn find<'a>(cx: &Context<'a>) -> Vec<Member<'a>> {
    // Hundreds of roots may call one module, and a survey parses its files.
    let surveys: Memo<ByIdentity<Module>, Arc<[TemplateBlock]>> = Memo::default();
    let mut members = Vec::new();

    for root in cx.model.roots.iter().filter(|root| root.in_scope) {
        let mut modules = Vec::new();
        for (index, node) in root.tree.nodes.iter().enumerate() {
            let local_names = template_provider::local_names(&node.module, root.release.tool);
            if local_names.is_empty() {
                continue;
            }

            let blocks = surveys.get(ByIdentity::of(&node.module), || {
                template_provider::survey(&node.module, root.release.tool).into()
            });
            modules.push(UsingModule {
                index,
                node,
                local_names,
                blocks,
            });
        }

        let every_workspace = true;
        let in_states = cx.model.state_providers(root, every_workspace);
        if !modules.is_empty() || in_states.iter().any(Provider::is_template) {
            members.push(Member { root, modules });
        }
    }
    members
}

impl Member<'_> {
    /// The files of the user's own modules that name the provider.
    pub fn files(&self) -> BTreeSet<&FilePath> {
        let own = self.modules.iter().filter(|module| !module.node.is_remote);
        own.flat_map(|module| &module.node.module.files)
            .filter(|file| file.source.text.contains("template"))
            .map(|file| &file.source.path)
            .collect()
    }
}

impl LeftBlocks {
    pub fn among(cx: &Context, members: &[Member]) -> Self {
        let mut left = Self::default();
        let mut doubts = HashMap::new();

        for (root, module, block) in all_blocks(members) {
            let place = || BlockPlace::of(&block.span);
            match check(root, module, block).and_then(|()| check_inputs(cx, root, module, block)) {
                Ok(None) => {}
                Ok(Some(Doubt { unmarked, origin })) => {
                    let joined = left.unmarked.entry(place()).or_default();
                    joined.text |= unmarked.text;
                    joined.count |= unmarked.count;
                    doubts.insert(place(), origin);
                }
                Err(reason) => {
                    left.reasons.entry(place()).or_insert(reason);
                }
            }
        }

        for (root, _, block) in all_blocks(members) {
            let place = BlockPlace::of(&block.span);
            if let Some(origin) = doubts.get(&place)
                && !cx.model.shows_release(root, &V0_15)
            {
                left.reasons.entry(place).or_insert(format!(
                    "{origin} may be sensitive, and only `nonsensitive()` of Terraform 0.15 keeps the text as it \
                    is; once that or a later release runs {}, set `required_version = \">= 0.15\"`",
                    root.dir
                ));
            }
        }
        left
    }

    /// Why the block with this header is left, if it is.
    pub fn reason(&self, header: &Span) -> Option<&Reason> {
        self.reasons.get(&BlockPlace::of(header))
    }

    /// The blocks of a module that are rewritten.
    pub fn rewrites<'m>(&self, module: &'m UsingModule) -> Vec<Rewrite<'m>> {
        let blocks = module.blocks.iter();
        blocks
            .filter(|block| self.reason(&block.span).is_none())
            .filter_map(|block| {
                let unmarked = self.unmarked.get(&BlockPlace::of(&block.span));
                Some(Rewrite {
                    unmarked: unmarked.copied().unwrap_or_default(),
                    ..rewrite_of(module, block).ok()?
                })
            })
            .collect()
    }
}

fn all_blocks<'m>(
    members: &'m [Member<'m>],
) -> impl Iterator<Item = (&'m Root, &'m UsingModule<'m>, &'m TemplateBlock)> {
    members.iter().flat_map(|member| {
        member.modules.iter().flat_map(move |module| {
            let blocks = module.blocks.iter();
            blocks.map(move |block| (member.root, module, block))
        })
    })
}

fn check(root: &Root, module: &UsingModule, block: &TemplateBlock) -> Result<(), Reason> {
    if module.node.is_remote {
        return Err(
            "it belongs to a remote module, of which a newer version may do without it".into(),
        );
    }
    if is_ignored(module, block) {
        return Err("a comment tells terraform-doctor to ignore it".into());
    }
    rewrite_of(module, block)?;

    if !root.tree.is_whole(module.index) {
        return Err("Terragrunt may add files that use it".into());
    }
    let mut tests = root.tree.tests.iter().map(|test| &test.source);
    if let Some(test) = tests.find(|test| block.is_mentioned_in(&test.text)) {
        return Err(format!("the test {} names it", test.path));
    }

    Ok(())
}

/// An input of a block that may be sensitive, and the parts of the block that have one.
struct Doubt {
    unmarked: Unmarked,
    origin: String,
}

/// Whether to show a known secret with `nonsensitive()` is for the user to decide.
fn check_inputs(
    cx: &Context,
    root: &Root,
    module: &UsingModule,
    block: &TemplateBlock,
) -> Result<Option<Doubt>, Reason> {
    if !matches!(block.form, Ok(Form::Text { .. })) {
        return Ok(None);
    }

    let doubt_in = |argument| match exposure::of_argument(
        cx.model,
        root,
        module.index,
        &block.address,
        argument,
    ) {
        Some(Exposure::Known(origin)) => Err(format!(
            "{origin} is sensitive, and would make the text sensitive, which the provider did not"
        )),
        Some(Exposure::Possible(origin)) => Ok(Some(origin)),
        None => Ok(None),
    };

    let (in_text, in_count) = (doubt_in("vars")?, doubt_in("count")?);
    let unmarked = Unmarked {
        text: in_text.is_some(),
        count: in_count.is_some(),
    };
    Ok(in_text
        .or(in_count)
        .map(|origin| Doubt { unmarked, origin }))
}

/// The fix of another module's finding reaches this block too, so hiding its own finding is not enough.
fn is_ignored(module: &UsingModule, block: &TemplateBlock) -> bool {
    let providers = &module.node.module.providers;
    let reported_at = module.local_names.iter().map(|name| &providers[*name].span);

    let mut places = reported_at.chain([&block.span]);
    places.any(|span| ignore::is_ignored(&Location::from(span), RULE_ID))
}

fn rewrite_of<'m>(module: &UsingModule, block: &'m TemplateBlock) -> Result<Rewrite<'m>, Reason> {
    let form = block.form.as_ref()?;

    let mut is_bare_file = false;
    if let Form::Text { rendering, .. } = form
        && matches!(rendering.template, Template::File(_))
    {
        let template = module.node.provider_templates.get(&*block.address.name);
        is_bare_file =
            rendering.check_file(template.ok_or("its template was not found among the inputs")?)?;
    }
    Ok(Rewrite {
        block,
        form,
        is_bare_file,
        unmarked: Unmarked::default(),
    })
}
