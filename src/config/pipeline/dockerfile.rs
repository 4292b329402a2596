//! Reads the images of Terraform and OpenTofu that a Dockerfile builds on, or copies the program from.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::job::Job;
use crate::config::pins::Pin;
use crate::value::release::Tool;
use crate::value::source::Source;

const IMAGES: [(&str, Tool); 2] = [
    ("hashicorp/terraform:", Tool::Terraform),
    ("opentofu/opentofu:", Tool::Tofu),
];

pub fn jobs(source: &Arc<Source>, folder: &Path) -> Vec<Job> {
    let mut defaults = HashMap::new();
    let mut jobs = Vec::new();

    for line in source.text.lines() {
        let mut words = line.split_whitespace();
        let images: Vec<&str> = match words.next().unwrap_or_default().to_uppercase().as_str() {
            "FROM" => words.collect(),
            "COPY" => words.filter(|word| word.starts_with("--from=")).collect(),
            "ARG" => {
                defaults.extend(words.filter_map(|word| word.split_once('=')));
                continue;
            }
            _ => continue,
        };

        let pins = images
            .into_iter()
            .filter_map(|image| pin_of(source, image, &defaults));
        jobs.extend(pins.map(|pin| Job::that_installs(source.path.name(), pin, folder.to_owned())));
    }
    jobs
}

/// A tag that is one build argument stands for that argument's default. Each text is a slice of the source.
fn pin_of(source: &Arc<Source>, image: &str, defaults: &HashMap<&str, &str>) -> Option<Pin> {
    let (tag, tool) = IMAGES
        .iter()
        .find_map(|(name, tool)| Some((image.split_once(name)?.1, *tool)))?;
    let tag = tag.split('@').next()?;
    let version = match tag.strip_prefix('$') {
        Some(name) => defaults
            .get(name.trim_start_matches('{').split('}').next()?)?
            .trim_matches(['"', '\'']),
        None => tag,
    };

    let start = version.as_ptr().addr() - source.text.as_ptr().addr();
    Pin::parse(tool, source.span(start..start + version.len()), version)
}
