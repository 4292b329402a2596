//! Puts a misfit into words: what the schema refuses, what Terraform prints, and what to write instead.

use std::collections::BTreeSet;

use crate::known::migrations;
use crate::model::finding::{Finding, Severity};
use crate::model::schema::{Certainty, Misfit, MisfitKind, ProviderSchema, Role, Subject};
use crate::value::words::{Suggestions, count, join};

pub fn report(schema: &ProviderSchema, misfit: &Misfit) -> Finding {
    let cause = misfit.cause();

    if let MisfitKind::Deprecated(advice) = &misfit.kind {
        let message = format!("{} has deprecated {cause}", schema.provider.short());
        let help = if advice.is_empty() {
            "see the provider's documentation for what takes its place"
        } else {
            advice
        };
        return Finding::new(Severity::Note, &misfit.span, message)
            .provider(&schema.provider)
            .about(cause)
            .help(help)
            .for_all_places();
    }

    let severity = Severity::error_if(misfit.certainty == Certainty::Sure);
    let topic = join(
        [misfit.subject.to_string()]
            .into_iter()
            .chain(misfit.path.iter().map(ToString::to_string)),
        ".",
    );
    Finding::new(severity, &misfit.span, message(schema, misfit))
        .provider(&schema.provider)
        .about(topic)
        .note(consequence(misfit))
        .help(help(schema, misfit))
}

fn message(schema: &ProviderSchema, misfit: &Misfit) -> String {
    let owner = match misfit.subject {
        Subject::Resource(_) => misfit.subject.type_name(),
        Subject::Configuration { .. } => "its provider block".to_owned(),
    };
    let path = join(&misfit.path, ".");

    match &misfit.kind {
        MisfitKind::UnknownType => format!("{schema} has no type {owner}"),
        MisfitKind::UnknownArgument => format!("{schema} has no argument `{path}` in {owner}"),
        MisfitKind::UnknownBlock => format!("{schema} has no block `{path}` in {owner}"),
        MisfitKind::BlockForArgument => {
            format!("{schema} takes `{path}` in {owner} as an argument, not as a block")
        }
        MisfitKind::ArgumentForBlock => {
            format!("{schema} takes `{path}` in {owner} as a block, not as an argument")
        }
        MisfitKind::MissingArgument => format!("{schema} requires `{path}` in {owner}"),
        MisfitKind::TooFewBlocks(fewest) => {
            format!(
                "{schema} requires {} `{path}` in {owner}",
                count(*fewest as usize, "block")
            )
        }
        MisfitKind::TooManyBlocks(most) => {
            format!(
                "{schema} allows only {} `{path}` in {owner}",
                count(*most as usize, "block")
            )
        }
        MisfitKind::Computed => format!("{schema} does not let `{path}` in {owner} be set"),
        MisfitKind::WrongValue(why) => format!("for {schema}, `{path}` in {owner} {why}"),
        MisfitKind::UnknownAttribute { .. } => {
            format!("{schema} has no attribute `{path}` in {owner}")
        }
        MisfitKind::WrongStep { noun, .. } => {
            format!("for {schema}, `{path}` in {owner} is {noun}, which cannot be read this way")
        }
        MisfitKind::Retired => format!("{schema} no longer takes a value for `{path}` in {owner}"),
        MisfitKind::Deprecated(_) => format!("{schema} has deprecated {owner}.{path}"),
    }
}

fn consequence(misfit: &Misfit) -> String {
    let error = match &misfit.kind {
        MisfitKind::UnknownType => "Invalid ...",
        MisfitKind::UnknownArgument | MisfitKind::ArgumentForBlock if misfit.span.is_json() => {
            "Extraneous JSON object property"
        }
        MisfitKind::UnknownArgument | MisfitKind::ArgumentForBlock => "Unsupported argument",
        MisfitKind::UnknownBlock | MisfitKind::BlockForArgument => "Unsupported block type",
        MisfitKind::MissingArgument => "Missing required argument",
        MisfitKind::TooFewBlocks(_) => "Insufficient ... blocks",
        MisfitKind::WrongValue(_) => "Incorrect attribute value type",
        MisfitKind::UnknownAttribute { .. } => "Unsupported attribute",
        _ => "",
    };
    let stops = if error.is_empty() {
        "refuses it".to_owned()
    } else {
        format!("stops with \"{error}\"")
    };

    match misfit.certainty {
        Certainty::Sure => format!("`validate` {stops}"),
        Certainty::Caught => {
            "`try` or `can` hides the error, so the value changes in silence".to_owned()
        }
        Certainty::Ignored => {
            "an override file changes this block, so Terraform drops the setting in silence"
                .to_owned()
        }
        Certainty::IfReached => format!("`validate` may pass, but a plan that gets here {stops}"),
        Certainty::UnlessSupplied => {
            format!("unless a variable of the environment gives it, `validate` {stops}")
        }
    }
}

fn help(schema: &ProviderSchema, misfit: &Misfit) -> String {
    if let Some(migration) = migrations::of(&schema.provider, &misfit.cause()) {
        return migration.change.advice();
    }

    let name = misfit.name();
    match &misfit.kind {
        MisfitKind::UnknownType => format!(
            "replace it as the provider's upgrade guide says, which can destroy the object unless it is imported again{}",
            similar_type(schema, misfit)
        ),
        MisfitKind::UnknownArgument
        | MisfitKind::UnknownBlock
        | MisfitKind::UnknownAttribute { .. } => format!(
            "change it as the provider's upgrade guide says, and read the plan, since a new name can replace the object{}",
            similar_name(schema, misfit)
        ),
        MisfitKind::BlockForArgument => {
            format!("write it as `{name} = ...`; the first plan may then show an update in place")
        }
        MisfitKind::ArgumentForBlock => {
            format!("write it as `{name} {{ ... }}`, or as a `dynamic` block")
        }
        MisfitKind::MissingArgument => {
            format!("set `{name}` in this block itself, to the value that the object has")
        }
        MisfitKind::TooFewBlocks(_) => format!("add `{name} {{ ... }}`"),
        MisfitKind::TooManyBlocks(_) => "join or delete the others".to_owned(),
        MisfitKind::Computed => {
            "delete it, or move it to the resource that now manages it".to_owned()
        }
        MisfitKind::WrongValue(_) => "change the value to that type".to_owned(),
        MisfitKind::WrongStep {
            is_first_of_object: true,
            ..
        } => "delete the index".to_owned(),
        MisfitKind::WrongStep { noun: "a set", .. } => "loop over it, or use one()".to_owned(),
        MisfitKind::WrongStep { .. } | MisfitKind::Retired | MisfitKind::Deprecated(_) => {
            "read it as the provider's documentation shows".to_owned()
        }
    }
}

fn similar_type(schema: &ProviderSchema, misfit: &Misfit) -> String {
    let Subject::Resource(resource) = &misfit.subject else {
        return String::new();
    };
    let types = schema
        .shapes
        .types_of(resource.mode)
        .into_iter()
        .flat_map(|types| types.keys());
    // A third of a type's letters are those of its provider.
    let close = types
        .map(AsRef::as_ref)
        .filter(|known: &&str| strsim::damerau_levenshtein(known, &resource.kind) <= 2);
    Suggestions::new(close).for_name(&resource.kind)
}

/// A provider often turns `enable_x` into `x_enabled`, which no count of typos finds.
fn similar_name(schema: &ProviderSchema, misfit: &Misfit) -> String {
    fn words(name: &str) -> BTreeSet<&str> {
        let is_switch =
            |word: &&str| matches!(*word, "enable" | "enabled" | "disable" | "disabled");
        name.split('_').filter(|word| !is_switch(word)).collect()
    }

    let is_read = matches!(misfit.kind, MisfitKind::UnknownAttribute { .. });
    let fields = misfit
        .parent
        .into_iter()
        .flat_map(|parent| schema.shapes.fields(parent));
    let names: Vec<&str> = fields
        .filter(|field| is_read || field.role != Role::Computed)
        .map(|field| &*field.name)
        .collect();

    match names
        .iter()
        .find(|name| words(name) == words(misfit.name()))
    {
        Some(name) => format!("; `{name}` may take its place, perhaps with another value"),
        None => Suggestions::new(names).for_name(misfit.name()),
    }
}
