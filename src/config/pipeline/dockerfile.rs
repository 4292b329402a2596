//! Reads the images of Terraform and OpenTofu that a Dockerfile builds on, or copies the program from.
//!
//! The crate `parse-dockerfile` would refuse the common `RUN cat <<EOF > file`, so the instructions are split here.

use std::collections::HashMap;
use std::mem;
use std::path::Path;
use std::sync::Arc;

use super::job::{Job, Origin};
use crate::config::pins::Pin;
use crate::value::release::Tool;
use crate::value::source::Source;

const IMAGES: [(&str, Tool); 2] = [
    ("hashicorp/terraform:", Tool::Terraform),
    ("opentofu/opentofu:", Tool::Tofu),
];

const QUOTES: [char; 2] = ['"', '\''];

/// The defaults of the build arguments before the first `FROM`. No other has a say in an image.
type Defaults<'a> = HashMap<&'a str, &'a str>;

pub fn jobs(source: &Arc<Source>, folder: &Path) -> Vec<Job> {
    let mut defaults = Defaults::new();
    let mut is_in_stage = false;
    let mut images: Vec<&str> = Vec::new();

    for words in instructions(&source.text) {
        match words[0].to_uppercase().as_str() {
            "ARG" if !is_in_stage => {
                let arguments = words.iter().filter_map(|word| word.split_once('='));
                defaults.extend(arguments.map(|(name, value)| (name, value.trim_matches(QUOTES))));
            }
            "FROM" => {
                is_in_stage = true;
                images.extend(words);
            }
            "COPY" => images.extend(words.iter().filter_map(|word| word.strip_prefix("--from="))),
            _ => {}
        }
    }
    let pins: Vec<Pin> = images
        .into_iter()
        .filter_map(|image| pin_of(source, image, &defaults))
        .collect();

    // An image with several releases of a tool leaves the choice to whoever runs it.
    let is_only_one = |pin: &&Pin| {
        let mut of_tool = pins.iter().filter(|other| other.tool == pin.tool);
        of_tool.all(|other| other.label() == pin.label())
    };
    let job = |pin: &Pin| {
        Job::that_installs(
            Origin::Image,
            source.path.name(),
            pin.clone(),
            folder.to_owned(),
        )
    };
    pins.iter().filter(is_only_one).map(job).collect()
}

/// The words of each instruction, with the lines that continue it and without its here-documents.
fn instructions(text: &str) -> Vec<Vec<&str>> {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let mut found = Vec::new();

    let mut words = Vec::new();
    while let Some(line) = lines.next() {
        words.extend(line.trim_end_matches('\\').split_whitespace());
        if line.ends_with('\\') {
            continue;
        }

        let openings = words.iter().filter_map(|word| word.strip_prefix("<<"));
        for end in openings.map(|name| name.trim_start_matches('-').trim_matches(QUOTES)) {
            if end.starts_with(char::is_alphabetic) {
                lines.find(|line| *line == end);
            }
        }
        found.push(mem::take(&mut words));
    }
    found
}

/// Each text is a slice of the source.
fn pin_of(source: &Arc<Source>, image: &str, defaults: &Defaults) -> Option<Pin> {
    let image = expand(image, defaults).unwrap_or(image);
    let (tag, tool) = IMAGES
        .iter()
        .find_map(|(name, tool)| Some((image.split_once(name)?.1, *tool)))?;
    let tag = tag.split('@').next()?;
    let without_variant = tag.split_once("}-").map_or(tag, |(argument, _)| argument);
    let version = expand(without_variant, defaults).unwrap_or(tag);

    let start = version.as_ptr().addr() - source.text.as_ptr().addr();
    Pin::parse(tool, source.span(start..start + version.len()), version)
}

/// The value of `$NAME`, `${NAME}` or `${NAME:-fallback}`. None for any other text.
fn expand<'a>(text: &'a str, defaults: &Defaults<'a>) -> Option<&'a str> {
    let argument = text.strip_prefix('$')?.trim_matches(['{', '}']);
    let (name, fallback) = argument.split_once(":-").unwrap_or((argument, ""));
    let default = defaults
        .get(name)
        .copied()
        .filter(|value| !value.is_empty());
    default.or((!fallback.is_empty()).then_some(fallback))
}
