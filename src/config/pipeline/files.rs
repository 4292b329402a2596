//! Tells pipeline files from other YAML files by their paths.

use std::path::Path;

const AZURE_FOLDERS: [&str; 3] = [".azure-pipelines", ".azuredevops", ".pipelines"];

/// If `path` is a pipeline file, the top folder of its repository.
pub fn repository_of(path: &Path) -> Option<&Path> {
    let name = path.file_name()?.to_str()?;
    let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml"))?;
    let folder = path.parent()?;

    if folder.ends_with(".github/workflows") {
        return folder.parent()?.parent();
    }
    if AZURE_FOLDERS.iter().any(|known| folder.ends_with(known)) {
        return folder.parent();
    }

    let is_pipeline = stem.ends_with(".gitlab-ci")
        || stem == "bitbucket-pipelines"
        || stem.contains("azure-pipeline");
    is_pipeline.then_some(folder)
}
