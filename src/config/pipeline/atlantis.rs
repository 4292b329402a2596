//! Reads the projects of `atlantis.yaml`. Each that names a version is a job for its one folder.

use std::path::Path;
use std::sync::Arc;

use super::job::{Job, Origin};
use crate::config::pins::Pin;
use crate::syntax::yaml::YamlNode;
use crate::value::path::normalize;
use crate::value::release::Tool;
use crate::value::source::Source;

pub fn jobs(source: &Arc<Source>, repository: &Path, document: &YamlNode) -> Vec<Job> {
    let projects = document.get("projects").map_or(&[][..], YamlNode::items);
    projects
        .iter()
        .filter_map(|project| job(source, repository, project))
        .collect()
}

fn job(source: &Arc<Source>, repository: &Path, project: &YamlNode) -> Option<Job> {
    let text = |key| Some(project.get(key)?.scalar()?.text.as_str());
    let (dir, version) = (text("dir")?, project.get("terraform_version")?.scalar()?);
    let tool = match text("terraform_distribution") {
        Some("opentofu") => Tool::Tofu,
        _ => Tool::Terraform,
    };

    let pin = Pin::parse(tool, source.span(version.range.clone()), &version.text)?;
    Some(Job::that_installs(
        Origin::AtlantisProject,
        text("name").unwrap_or(dir),
        pin,
        normalize(&repository.join(dir)),
    ))
}
