//! Reports a `terraform_remote_state` that reads a state, or an output, that is not there.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::config::index::BlockAddress;
use crate::config::reads::{Read, Start, Step, StepKind};
use crate::model::finding::{Finding, RuleId, Severity, Tag};
use crate::model::policy::Need;
use crate::model::root::Root;
use crate::model::whereabouts::{ReadState, Reader};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::rule::RootCheck;
use crate::rules::{Check, Context, Rule};
use crate::value::addr::InstanceKey;
use crate::value::path::FilePath;
use crate::value::source::Span;
use crate::value::words::did_you_mean;

pub const RULE: Rule = Rule {
    id: RuleId("remote-state-broken"),
    severity: Severity::Error,
    fix: "no",
    summary: "A `terraform_remote_state` reads a state or an output that is not there",
    explanation: "The data source `terraform_remote_state` gives one root the outputs of another's state. A plan \
        fails if that state is missing, even with `defaults`, and if it lacks an output that `defaults` does not \
        have. Its `config` and `workspace` are worked out as for a plan, and a remote state is read with \
        `--remote`.\n\n\
        A read in `try` or through `lookup` is not reported. It is a warning where the other root declares the \
        output and has yet to be applied, where a plan may not get to the read, where the place rests on the default \
        of a variable, and for a missing local file, since states are rarely committed.",
    tags: &[Tag::State],
    needs: &[Need::Places, Need::Readers],
    example: EXAMPLE,
    check: Check::Prepared(prepare),
};

const EXAMPLE: Example = Example {
    problem: "The other root has renamed its output `subnet` to `subnet_id`.",
    input: fixture!(
        "remote-state-broken/fires",
        ["app/main.tf", "network/terraform.tfstate"]
    ),
    repair: Repair::ByHand(&[]),
    solution: "Read the new name.",
    repaired: fixture!("remote-state-broken/example-repaired", ["app/main.tf"]),
};

/// A reference to one output.
struct OutputRead<'a> {
    name: &'a str,
    /// False if it is a string, which may be a secret.
    is_shown: bool,
    span: Span,
    is_certain: bool,
}

fn prepare<'a>(cx: &'a Context<'a>) -> RootCheck<'a> {
    let mut writers: HashMap<&FilePath, &Root> = HashMap::new();
    for root in &cx.model.roots {
        writers.extend(
            root.whereabouts
                .places
                .iter()
                .map(|place| (&place.first, root)),
        );
        writers.extend(cx.model.planned_states(root).map(|file| (&file.path, root)));
    }

    Box::new(move |root| {
        let readers = root.whereabouts.readers.iter();
        readers
            .flat_map(|reader| check(root, reader, writers.get(&reader.path).copied()))
            .collect()
    })
}

fn check(root: &Root, reader: &Reader, writer: Option<&Root>) -> Vec<Finding> {
    let reads = LazyCell::new(|| {
        let mut reads = output_reads(root, reader);
        reads.retain(|read| {
            reader
                .defaults
                .as_ref()
                .is_some_and(|defaults| !defaults.contains(read.name))
        });
        reads
    });

    let outputs = match &reader.target {
        ReadState::Unread => None,
        ReadState::Missing => return vec![report_state(reader, writer, &reads)],
        ReadState::Found(snapshot) => snapshot
            .document
            .state()
            .and_then(|state| state.outputs.as_ref()),
    };
    let Some(outputs) = outputs else {
        return Vec::new();
    };

    let lacking = reads.iter().filter(|read| {
        outputs
            .binary_search_by(|name| (**name).cmp(read.name))
            .is_err()
    });
    lacking
        .map(|read| report_output(reader, writer, read, outputs))
        .collect()
}

fn output_reads<'a>(root: &'a Root, reader: &Reader) -> Vec<OutputRead<'a>> {
    let module = &root.tree.nodes[reader.node].module;
    let start = Start::Block(BlockAddress::Resource(reader.address.clone()));

    let mut found = Vec::new();
    for file in module
        .files
        .iter()
        .filter(|file| file.source.text.contains("terraform_remote_state"))
    {
        for read in file
            .reads()
            .iter()
            .filter(|read| read.start == start && !read.is_caught)
        {
            let Some(step) = output_step(read, &reader.key) else {
                continue;
            };
            let span = file.source.span(step.range.clone());
            if let StepKind::Name(name) | StepKind::Key(name) = &step.kind
                && module
                    .blocks()
                    .is_in_force(&read.from, read.member.as_deref(), &span)
            {
                found.push(OutputRead {
                    name,
                    is_shown: matches!(step.kind, StepKind::Name(_)),
                    span,
                    is_certain: !(read.is_guarded || read.is_in_dynamic || read.is_in_loop),
                });
            }
        }
    }
    found
}

/// The step after `outputs`, if the reference is to the instance with this key.
fn output_step<'a>(read: &'a Read, key: &InstanceKey) -> Option<&'a Step> {
    let (first, rest) = read.steps.split_first()?;
    let steps = match (key, &first.kind) {
        (InstanceKey::None, _) => &read.steps[..],
        (InstanceKey::Index(0), StepKind::Position { is_first: true })
        | (InstanceKey::Index(_), StepKind::Splat) => rest,
        (InstanceKey::Name(own), StepKind::Key(name) | StepKind::Name(name)) if own == name => rest,
        _ => return None,
    };
    match steps {
        [outputs, step, ..] if outputs.kind == StepKind::Name("outputs".into()) => Some(step),
        _ => None,
    }
}

fn place(reader: &Reader) -> String {
    if reader.is_private {
        format!("the state that {} reads", reader.address)
    } else {
        reader.path.to_string()
    }
}

fn report_state(reader: &Reader, writer: Option<&Root>, reads: &[OutputRead]) -> Finding {
    let fails = !reader.creates_state || reads.iter().any(|read| read.is_certain);
    let is_error = fails && reader.is_certain && writer.is_none() && reader.path.is_remote();
    let message = match reader.is_private {
        true => format!("{} is missing or empty", place(reader)),
        false => format!(
            "{} reads {}, which is missing or empty",
            reader.address, reader.path
        ),
    };

    let finding = Finding::new(Severity::error_if(is_error), &reader.span, message).note(if reader.creates_state {
        "`plan` fails at the first output that `defaults` lacks, and may create a blank state there"
    } else {
        "`plan` stops with \"Unable to find remote state\""
    });
    match writer {
        Some(writer) => finding.help(format!("apply {} first", writer.dir)),
        None => finding.help(
            "correct its `config` and its `workspace`, or apply the root that writes that state",
        ),
    }
}

fn report_output(
    reader: &Reader,
    writer: Option<&Root>,
    read: &OutputRead,
    outputs: &[Box<str>],
) -> Finding {
    let declarer = writer.filter(|writer| {
        writer
            .module()
            .blocks()
            .at(&format!("output.{}", read.name))
            .is_some()
    });
    let is_error = reader.is_certain && read.is_certain && declarer.is_none();
    let output = if read.is_shown {
        format!("output `{}`", read.name)
    } else {
        "such output".to_owned()
    };

    let finding = Finding::new(
        Severity::error_if(is_error),
        &read.span,
        format!("{} has no {output}", place(reader)),
    )
    .note(format!(
        "a plan that gets here stops with \"{}\"",
        if read.is_shown {
            "Unsupported attribute"
        } else {
            "Invalid index"
        }
    ));
    match declarer {
        Some(writer) => finding.help(format!("apply {} first, which declares it", writer.dir)),
        None => finding.help(format!(
            "declare it in the root that writes that state and apply there, or add it to `defaults`{}",
            did_you_mean(read.name, outputs.iter().map(AsRef::as_ref))
        )),
    }
}
