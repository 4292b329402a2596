//! Follows a value back through locals, variables and modules, to learn whether the target is
//! certain to hold it sensitive.
//!
//! Releases differ in which sources and which steps count, and the table of features says how.
//! Where an answer would take evaluation, the value is taken not to be sensitive.

use crate::config::index::{BlockAddress, Flow, FlowReference, IndexedArgument};
use crate::config::module::{MergedOutput, Module};
use crate::known::features::{self, Situation};
use crate::known::sensitive;
use crate::model::Model;
use crate::model::fix::ProviderSince;
use crate::model::pinned::PinnedVersion;
use crate::model::root::Root;
use crate::model::schema::VersionsInRoot;
use crate::model::stored::StateFile;
use crate::value::addr::Provider;
use crate::value::addr::ResourceAddr;
use crate::value::limits::NESTING;
use crate::value::release::Release;

/// How many references are followed for one value. Locals can form cycles, or double at each step.
const MOST_STEPS: usize = 2000;

/// Why a value is sensitive.
pub struct Taint {
    /// The sensitive thing that it comes from, such as `var.password`.
    pub origin: String,
    /// The first release that holds it sensitive for that reason.
    pub since: Release,
    /// Set if only the provider version that `--upgrade` names marks it.
    pub upgrade: Option<ProviderSince>,
    /// False if only some part of it is sensitive.
    pub is_whole: bool,
}

pub struct Tracer<'a> {
    model: &'a Model,
    root: &'a Root,
    steps: usize,
    depth: usize,
}

/// A module, with the calls that led to it from where the trace began.
#[derive(Clone, Copy)]
struct Frame<'f> {
    node: usize,
    caller: Option<Caller<'f>>,
    /// Whether errors are ignored here, as in the results of a conditional. A reference that fails
    /// there has no mark.
    may_fail: bool,
}

#[derive(Clone, Copy)]
struct Caller<'f> {
    frame: &'f Frame<'f>,
    /// The name of its `module` block.
    call: &'f str,
}

/// Whether anything in the root is a source of sensitive values. Following a value means parsing files
/// again, which this spares most roots.
pub fn may_have_sensitive_values(model: &Model, root: &Root) -> bool {
    let files = root.tree.nodes.iter().flat_map(|node| &node.module.files);
    let states = model.states_in_use(root).filter_map(StateFile::state);
    let mut entries = states.flat_map(|state| &state.resources);

    let has_schemas = root
        .versions
        .values()
        .any(|versions| versions.schema().is_some());

    files.into_iter().any(|file| {
        let mut resources = file.resources.iter();
        file.source.text.contains("sensitive")
            || resources.any(|block| {
                sensitive::has_type(&block.address.kind)
                    || (has_schemas && has_marks_in_a_schema(root, &block.address))
            })
    }) || entries.any(|entry| !entry.sensitive_attributes.is_empty())
}

fn has_marks_in_a_schema(root: &Root, resource: &ResourceAddr) -> bool {
    let mut schemas = root.versions.values().filter_map(VersionsInRoot::schema);
    schemas.any(|schema| {
        schema
            .shapes
            .sensitive_attributes(resource)
            .next()
            .is_some()
    })
}

impl<'a> Tracer<'a> {
    pub fn trace(model: &'a Model, root: &'a Root, node: usize, flow: &Flow) -> Option<Taint> {
        let mut tracer = Self {
            model,
            root,
            steps: 0,
            depth: 0,
        };
        let top = Frame {
            node: 0,
            caller: None,
            may_fail: false,
        };
        tracer.follow_below(top, &root.tree.nodes[node].path.0, flow)
    }

    /// Follows a value in the module that `calls` lead to, whose variables get their values from those.
    fn follow_below(&mut self, frame: Frame, calls: &[String], flow: &Flow) -> Option<Taint> {
        let Some((call, rest)) = calls.split_first() else {
            return self.follow(flow, frame);
        };

        let callee = Frame {
            node: *self.root.tree.nodes[frame.node].children.get(call)?,
            caller: Some(Caller {
                frame: &frame,
                call,
            }),
            may_fail: false,
        };
        self.follow_below(callee, rest, flow)
    }

    fn module(&self, node: usize) -> &'a Module {
        &self.root.tree.nodes[node].module
    }

    /// The release from which the target minds `situation`, if it does.
    fn minded_since(&self, situation: Situation) -> Option<Release> {
        Some(features::retirement(situation.into(), &self.root.release)?.release)
    }

    fn origin(&self, situation: Situation, origin: String) -> Option<Taint> {
        let since = self.minded_since(situation)?;
        Some(Taint {
            origin,
            since,
            upgrade: None,
            is_whole: true,
        })
    }

    /// `taint`, if the target hands a mark on in this `situation`.
    fn if_minded(&self, situation: Situation, taint: Taint) -> Option<Taint> {
        let since = self.minded_since(situation)?.max(taint.since.clone());
        Some(Taint { since, ..taint })
    }

    fn follow(&mut self, flow: &Flow, frame: Frame) -> Option<Taint> {
        match flow {
            Flow::Nothing => None,
            Flow::Marked => self.origin(Situation::ExposedVariable, "sensitive()".to_owned()),
            Flow::Reference(reference) => self.follow_reference(reference, frame),
            Flow::Derived(operands) => operands
                .iter()
                .find_map(|operand| self.follow_whole(operand, frame)),
            Flow::Encoded(operands) => {
                let taint = operands
                    .iter()
                    .find_map(|operand| self.follow(operand, frame))?;
                Some(Taint {
                    is_whole: true,
                    ..taint
                })
            }
            Flow::Collection(parts) => {
                let taint = parts.iter().find_map(|part| self.follow(part, frame))?;
                Some(Taint {
                    is_whole: false,
                    ..taint
                })
            }
            Flow::Conditional(parts) => self.follow_conditional(parts, frame),
        }
    }

    fn follow_whole(&mut self, flow: &Flow, frame: Frame) -> Option<Taint> {
        self.follow(flow, frame).filter(|taint| taint.is_whole)
    }

    fn follow_conditional(
        &mut self,
        [condition, if_true, if_false]: &[Flow; 3],
        frame: Frame,
    ) -> Option<Taint> {
        if let Some(taint) = self.follow_whole(condition, frame)
            && let Some(taint) = self.if_minded(Situation::ExposedCondition, taint)
        {
            return Some(taint);
        }

        let frame = Frame {
            may_fail: true,
            ..frame
        };
        match (
            self.follow_whole(if_true, frame),
            self.follow_whole(if_false, frame),
        ) {
            (Some(taint), Some(_)) => Some(taint),
            (Some(taint), None) | (None, Some(taint)) => {
                self.if_minded(Situation::ExposedBranch, taint)
            }
            (None, None) => None,
        }
    }

    fn follow_reference(&mut self, reference: &FlowReference, frame: Frame) -> Option<Taint> {
        self.steps += 1;
        if self.steps > MOST_STEPS
            || self.depth > NESTING
            || (frame.may_fail && reference.is_indexed)
        {
            return None;
        }

        self.depth += 1;
        let taint = match &reference.to {
            BlockAddress::Variable(name) => self
                .follow_variable(name, frame)
                .filter(|taint| survives(taint, reference, 0)),
            BlockAddress::Local(_) => {
                let value = self.argument(frame.node, &reference.to, "value");
                let taint = value.and_then(|value| {
                    self.follow(
                        &value.flow,
                        Frame {
                            may_fail: false,
                            ..frame
                        },
                    )
                });
                taint.filter(|taint| survives(taint, reference, 0))
            }
            BlockAddress::Module(call) => self.follow_output(call, reference, frame),
            BlockAddress::Resource(resource) => self.of_attribute(resource, reference, frame),
            _ => None,
        };
        self.depth -= 1;
        taint
    }

    fn argument(
        &self,
        node: usize,
        address: &BlockAddress,
        name: &str,
    ) -> Option<&'a IndexedArgument> {
        self.module(node).index_of(address).argument(address, name)
    }

    fn follow_variable(&mut self, name: &str, frame: Frame) -> Option<Taint> {
        let variable = self.module(frame.node).variable(name)?;
        if variable.is_sensitive == Some(true) {
            let prefix = self.root.tree.nodes[frame.node].path.prefix();
            return self.origin(Situation::ExposedVariable, format!("{prefix}var.{name}"));
        }

        // Its default takes the place of a sensitive `null`.
        if variable.has_default && variable.is_nullable == Some(false) {
            return None;
        }

        let Caller {
            frame: caller,
            call,
        } = frame.caller?;
        let input = self.argument(caller.node, &BlockAddress::Module(call.to_owned()), name)?;
        // A type can drop some attributes of an object, and the mark with them.
        self.follow_whole(
            &input.flow,
            Frame {
                may_fail: false,
                ..*caller
            },
        )
    }

    fn follow_output(
        &mut self,
        call: &str,
        reference: &FlowReference,
        frame: Frame,
    ) -> Option<Taint> {
        let node = *self.root.tree.nodes[frame.node].children.get(call)?;
        let callee = Frame {
            node,
            caller: Some(Caller {
                frame: &frame,
                call,
            }),
            may_fail: false,
        };

        // There may be no instances, or the next name may be the key of one.
        if self.module(frame.node).calls[call].has_instances() && !reference.is_indexed {
            return None;
        }
        if let Some(name) = reference.attributes.first() {
            let taint = self.of_output(&self.module(node).output(name)?, callee)?;
            return survives(&taint, reference, 1).then_some(taint);
        }
        if reference.is_indexed {
            return None;
        }

        let outputs = self.module(node).outputs();
        let taint = outputs
            .values()
            .find_map(|output| self.of_output(output, callee))?;
        Some(Taint {
            is_whole: false,
            ..taint
        })
    }

    fn of_output(&mut self, output: &MergedOutput, frame: Frame) -> Option<Taint> {
        let prefix = self.root.tree.nodes[frame.node].path.prefix();
        let declared = self.origin(
            Situation::ExposedModuleOutput,
            format!("{prefix}{}", output.block.name),
        );

        declared
            .filter(|_| output.is_sensitive)
            .or_else(|| self.follow(output.value, frame))
    }

    fn of_attribute(
        &self,
        resource: &ResourceAddr,
        reference: &FlowReference,
        frame: Frame,
    ) -> Option<Taint> {
        let provider = self.root.provider_of(frame.node, resource);
        let versions = provider
            .as_ref()
            .and_then(|provider| self.root.versions.get(provider));
        let mut marked = match versions.and_then(VersionsInRoot::schema) {
            Some(schema) => schema.shapes.sensitive_attributes(resource).collect(),
            None => provider
                .map(|provider| self.marked_by_table(&provider, resource))
                .unwrap_or_default(),
        };
        marked.extend(self.marked_in_state(frame.node, resource));
        let first = *marked.first()?;

        let is_repeated = ["count", "for_each", "lifecycle"]
            .iter()
            .any(|name| self.has(frame.node, resource, name));
        let attribute = match reference.attributes.first() {
            Some(name) => marked.into_iter().find(|marked| marked == name)?,
            None if reference.is_indexed || is_repeated => return None,
            None => first,
        };

        let prefix = self.root.tree.nodes[frame.node].path.prefix();
        let taint = self.origin(
            Situation::ExposedAttribute,
            format!("{prefix}{resource}.{attribute}"),
        )?;
        let is_marked_today = versions
            .and_then(VersionsInRoot::present_schema)
            .is_some_and(|schema| {
                schema
                    .shapes
                    .sensitive_attributes(resource)
                    .any(|name| name == attribute)
            });
        let wanted = versions
            .and_then(VersionsInRoot::wanted_schema)
            .filter(|_| !is_marked_today);

        Some(Taint {
            upgrade: wanted.map(|schema| ProviderSince {
                provider: schema.provider.clone(),
                version: schema.version.clone(),
            }),
            is_whole: !reference.attributes.is_empty(),
            ..taint
        })
    }

    /// Whether a resource's block has an argument or nested block of this name.
    fn has(&self, node: usize, resource: &ResourceAddr, name: &str) -> bool {
        let index = self
            .module(node)
            .index()
            .of_files_mentioning(&[&resource.kind]);
        let address = BlockAddress::Resource(resource.clone());
        index.blocks_at(&address).any(|block| block.has(name))
    }

    fn marked_by_table(&self, provider: &Provider, resource: &ResourceAddr) -> Vec<&'a str> {
        match sensitive::of(provider) {
            Some(known)
                if PinnedVersion::in_root(self.root, provider)
                    .allows_any_from(&known.checked_from) =>
            {
                known.in_resource(resource)
            }
            _ => Vec::new(),
        }
    }

    /// A mark on an attribute that the block sets may have come from a value that has since
    /// changed. Any other is the provider's.
    fn marked_in_state(&self, node: usize, resource: &ResourceAddr) -> Vec<&'a str> {
        let path = &self.root.tree.nodes[node].path;
        let states = self
            .model
            .states_in_use(self.root)
            .filter_map(StateFile::state);

        states
            .flat_map(|state| &state.resources)
            .filter(|entry| !entry.sensitive_attributes.is_empty())
            .filter(|entry| {
                entry.address.resource == *resource
                    && entry.address.module_path().as_ref() == Some(path)
            })
            .flat_map(|entry| &entry.sensitive_attributes)
            .map(String::as_str)
            .filter(|name| !self.has(node, resource, name))
            .collect()
    }
}

/// Whether the mark outlasts what a reference reads from the value. The first `spent` of its
/// attributes only led to that value.
fn survives(taint: &Taint, reference: &FlowReference, spent: usize) -> bool {
    taint.is_whole || (reference.attributes.len() == spent && !reference.is_indexed)
}
