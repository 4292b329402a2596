//! Follows each reference to a resource through that resource's schema.
//!
//! `validate` checks the steps up to the first splat or computed index, even in `try`, except in the content
//! of a `dynamic` block. The others fail only once there is a value to take them.

use std::collections::{HashMap, HashSet};

use super::early_values::EarlyValues;
use super::misfit::{Certainty, Conformance, Misfit, MisfitKind, Subject, WholePart};
use super::types::{Shapes, Type, TypeId};
use crate::config::file::ConfigFile;
use crate::config::index::BlockAddress;
use crate::config::module::Module;
use crate::config::reads::{Read, Start, Step, StepKind};
use crate::syntax::eval::Value;
use crate::value::addr::ResourceAddr;

pub struct ReferenceCheck<'a> {
    pub shapes: &'a Shapes,
    pub module: &'a Module,
    pub values: &'a EarlyValues<'a>,
    /// The module's resources whose types the schema has.
    pub bodies: &'a HashMap<&'a ResourceAddr, TypeId>,
    pub found: &'a mut Conformance,
}

/// A read, and the file that makes it.
type Placed<'a> = (&'a ConfigFile, &'a Read);

/// A way from a resource to one of its parts.
struct Route<'a> {
    resource: &'a ResourceAddr,
    /// The steps that another expression took, as that of a local value.
    earlier: Vec<&'a StepKind>,
    /// Whether those start at one instance, and not at all of them.
    is_at_instance: bool,
    certainty: Certainty,
}

impl<'a> ReferenceCheck<'a> {
    pub fn check(&mut self) {
        let addresses: Vec<String> = self.bodies.keys().map(ToString::to_string).collect();
        let mut names: HashSet<&str> = addresses.iter().map(String::as_str).collect();
        let aliases = self.aliases(&self.reads_of_files_with(&names));

        let locals: Vec<String> = aliases.keys().map(ToString::to_string).collect();
        names.extend(locals.iter().map(String::as_str));
        for (file, read) in self.reads_of_files_with(&names) {
            if let Some(route) = self.route(read, &aliases) {
                self.follow(file, read, route);
            }
        }
    }

    /// The reads that no override replaces, in the files that may name one of `names`.
    fn reads_of_files_with(&self, names: &HashSet<&str>) -> Vec<Placed<'a>> {
        let may_read = |file: &ConfigFile| {
            let has_own = || {
                file.resources
                    .iter()
                    .any(|block| self.bodies.contains_key(&block.address))
            };
            file.mentioned.iter().any(|name| names.contains(name))
                || (has_own()
                    && ["self.", "ignore_changes"]
                        .iter()
                        .any(|word| file.source.text.contains(word)))
        };

        let has_overrides = self.module.files.iter().any(|file| file.is_override);
        let is_in_force = |(file, read): &Placed| {
            let span = read
                .steps
                .last()
                .map(|step| file.source.span(step.range.clone()));
            !has_overrides
                || span.is_none_or(|span| {
                    self.module
                        .blocks()
                        .is_in_force(&read.from, read.member.as_deref(), &span)
                })
        };

        let files = self
            .module
            .files
            .iter()
            .map(AsRef::as_ref)
            .filter(|file| may_read(file));
        files
            .flat_map(|file| file.reads().iter().map(move |read| (file, read)))
            .filter(is_in_force)
            .collect()
    }

    /// The local values and the `for_each` arguments that are just a reference to a resource, by their block.
    fn aliases(&self, reads: &[Placed<'a>]) -> HashMap<&'a BlockAddress, &'a Read> {
        let is_alias = |read: &Read| {
            read.is_whole_value
                && !read.is_in_loop
                && (matches!(read.from, BlockAddress::Local(_))
                    || read.member.as_deref() == Some("for_each"))
                && read.steps.iter().all(|step| step.kind != StepKind::Splat)
                && matches!(&read.start, Start::Block(BlockAddress::Resource(resource)) if self.bodies.contains_key(resource))
        };
        reads
            .iter()
            .filter(|(_, read)| is_alias(read))
            .map(|&(_, read)| (&read.from, read))
            .collect()
    }

    fn route(
        &self,
        read: &'a Read,
        aliases: &HashMap<&BlockAddress, &'a Read>,
    ) -> Option<Route<'a>> {
        let direct = |resource, is_at_instance| Route {
            resource,
            earlier: Vec::new(),
            is_at_instance,
            certainty: if read.is_in_loop || read.is_in_dynamic {
                Certainty::IfReached
            } else {
                Certainty::Sure
            },
        };
        let through = |block: &BlockAddress, last: Option<&'static StepKind>| {
            let alias: &'a Read = aliases.get(block)?;
            let Start::Block(BlockAddress::Resource(resource)) = &alias.start else {
                return None;
            };
            Some(Route {
                earlier: alias
                    .steps
                    .iter()
                    .map(|step| &step.kind)
                    .chain(last)
                    .collect(),
                certainty: Certainty::IfReached,
                ..direct(resource, false)
            })
        };

        match &read.start {
            Start::Block(BlockAddress::Resource(resource)) => Some(direct(resource, false)),
            Start::Block(local) => through(local, None),
            Start::EachValue => through(&read.from, Some(&StepKind::Loop)),
            Start::Own | Start::IgnoredChange => Some(direct(read.from.as_resource()?, true)),
        }
    }

    fn follow(&mut self, file: &ConfigFile, read: &Read, route: Route) {
        let Some(&body) = self.bodies.get(route.resource) else {
            return;
        };
        let earlier = route.earlier.iter().map(|&kind| (kind, None));
        let mut steps = earlier
            .chain(read.steps.iter().map(|step| (&step.kind, Some(step))))
            .peekable();
        let mut certainty = route.certainty;
        let mut has_instances = true;

        let block = self.module.blocks().at(&route.resource.to_string());
        let argument = |name| {
            block
                .and_then(|block| block.argument(name))
                .filter(|_| !route.is_at_instance)
        };
        let (count, for_each) = (argument("count"), argument("for_each"));

        if let Some(repetition) = count.or(for_each) {
            match steps.next() {
                Some((StepKind::Position { .. } | StepKind::Key(_), _)) => {}
                Some((StepKind::Splat, _)) if for_each.is_some() => return,
                Some((StepKind::Name(_), _)) => return,
                Some(_) => certainty = Certainty::IfReached,
                None => {}
            }
            has_instances =
                certainty == Certainty::Sure || !is_none(&self.values.value_of(repetition));
        }

        let mut current = body;
        let mut path: Vec<Box<str>> = Vec::new();
        let mut is_at_top = true;

        for (kind, own) in steps {
            let outcome = self.step(current, kind, is_at_top);
            if let (StepKind::Name(name), Type::Object(_)) = (kind, &self.shapes[current]) {
                path.push(name.clone());
                self.found
                    .known_reads
                    .extend(own.map(|step| file.source.span(step.range.clone())));
            }

            let misfit = match outcome {
                Outcome::Unknown => return,
                Outcome::Refused(kind) => Some(kind),
                Outcome::Reaches(_) => self.deprecation(current, kind, read),
            };
            let is_caught = read.is_caught && certainty != Certainty::Sure;
            if let Some((mut kind, Step { range, .. })) = misfit.zip(own).filter(|_| has_instances)
            {
                if let MisfitKind::UnknownAttribute { is_ignored_change } = &mut kind {
                    *is_ignored_change = read.start == Start::IgnoredChange;
                }
                self.found.misfits.push(Misfit {
                    subject: Subject::Resource(route.resource.clone()),
                    path: path.clone(),
                    parent: Some(current),
                    kind,
                    span: file.source.span(range.clone()),
                    certainty: if is_caught {
                        Certainty::Caught
                    } else {
                        certainty
                    },
                });
            }

            let Outcome::Reaches(next) = self.step(current, kind, is_at_top) else {
                return;
            };
            is_at_top &= *kind == StepKind::Splat;
            if matches!(kind, StepKind::Computed | StepKind::Splat | StepKind::Loop) {
                certainty = Certainty::IfReached;
            }
            current = next;
        }

        if is_at_top && !read.is_counted {
            self.found.handed_on.insert(route.resource.clone());
        }

        // What is read of a local value that only names it is followed by itself.
        let is_alias = read.is_whole_value && matches!(read.from, BlockAddress::Local(_));
        if let Some(last) = read
            .steps
            .last()
            .filter(|last| matches!(last.kind, StepKind::Name(_)))
            && !(is_at_top || is_alias || self.shapes[current].is_primitive())
        {
            self.found.whole_parts.push(WholePart {
                cause: format!("{}.{}", route.resource.kind, path.join(".")),
                span: file.source.span(last.range.clone()),
                is_object: self.shapes.is_object(current),
                is_output: read.is_whole_value && matches!(read.from, BlockAddress::Output(_)),
            });
        }
    }

    fn deprecation(&self, object: TypeId, step: &StepKind, read: &Read) -> Option<MisfitKind> {
        let StepKind::Name(name) = step else {
            return None;
        };
        let advice = self.shapes.field(object, name)?.deprecation.clone();
        advice
            .filter(|_| read.start != Start::IgnoredChange)
            .map(MisfitKind::Deprecated)
    }

    fn step(&self, from: TypeId, step: &StepKind, is_at_top: bool) -> Outcome {
        use StepKind::{Computed, Key, Loop, Name, Position, Splat};

        let wrong = |is_first_of_object| {
            Outcome::Refused(MisfitKind::WrongStep {
                noun: self.shapes[from].noun(),
                is_first_of_object,
            })
        };

        match (&self.shapes[from], step) {
            (Type::Any | Type::Tuple, _) => Outcome::Unknown,
            (Type::Object(_), Name(name)) => match self.shapes.field(from, name) {
                Some(field) => Outcome::Reaches(field.type_id),
                None => Outcome::Refused(MisfitKind::UnknownAttribute {
                    is_ignored_change: false,
                }),
            },
            // An index on a resource that has one instance is no matter for its provider.
            (Type::Object(_), Position { is_first }) if !is_at_top => wrong(*is_first),
            (Type::Object(_), Key(name)) if !is_at_top => self
                .shapes
                .field(from, name)
                .map_or(Outcome::Unknown, |field| Outcome::Reaches(field.type_id)),
            (Type::List(element), Position { .. } | Computed | Splat | Loop)
            | (Type::Set(element), Splat | Loop)
            | (Type::Map(element), Name(_) | Key(_) | Position { .. } | Computed | Loop) => {
                Outcome::Reaches(*element)
            }
            (_, Splat) => Outcome::Reaches(from),
            (Type::Object(_), _) | (_, Loop) => Outcome::Unknown,
            _ => wrong(false),
        }
    }
}

enum Outcome {
    Reaches(TypeId),
    Refused(MisfitKind),
    Unknown,
}

/// Whether a `count` or a `for_each` gives no instance.
fn is_none(repetition: &Value) -> bool {
    repetition.as_count() == Ok(0)
        || repetition.elements().is_ok_and(<[Value]>::is_empty)
        || repetition.entries().is_ok_and(|entries| entries.is_empty())
}
