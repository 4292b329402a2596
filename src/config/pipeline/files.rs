//! Tells pipeline files from other files by their paths.

use std::path::Path;

const AZURE_FOLDERS: [&str; 3] = [".azure-pipelines", ".azuredevops", ".pipelines"];

/// A Dockerfile in one of these is for the folder above.
const IMAGE_FOLDERS: [&str; 4] = [".devcontainer", ".docker", "ci", "docker"];

/// `Dockerfile.bak` is not built, and `Dockerfile.prod` is.
const UNBUILT_ENDINGS: [&str; 12] = [
    "~",
    ".backup",
    ".bak",
    ".dockerignore",
    ".example",
    ".j2",
    ".md",
    ".old",
    ".orig",
    ".rej",
    ".swp",
    ".tmpl",
];

/// A quick test, which spares building a path for every other file.
pub fn may_be_pipeline(name: &[u8]) -> bool {
    name.ends_with(b"ml") || is_dockerfile(name)
}

pub fn is_dockerfile(name: &[u8]) -> bool {
    let mut words = name.split(|&byte| byte == b'.');
    // `dockerfile.go` is a program.
    let is_named = words
        .clone()
        .any(|word| word == b"Dockerfile" || word == b"Containerfile")
        || words.next_back() == Some(b"dockerfile");
    is_named
        && !UNBUILT_ENDINGS
            .iter()
            .any(|ending| name.ends_with(ending.as_bytes()))
}

pub fn is_atlantis(name: &str) -> bool {
    matches!(name, "atlantis.yaml" | "atlantis.yml")
}

/// If `path` is a pipeline file, the top folder of its repository. For a Dockerfile, the folder that its image is for.
pub fn repository_of(path: &Path) -> Option<&Path> {
    let name = path.file_name()?.to_str()?;
    let folder = path.parent()?;
    if is_dockerfile(name.as_bytes()) {
        let is_for_parent = IMAGE_FOLDERS.iter().any(|known| folder.ends_with(known));
        return if is_for_parent {
            folder.parent()
        } else {
            Some(folder)
        };
    }
    let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml"))?;

    if folder.ends_with(".github/workflows") {
        return folder.parent()?.parent();
    }
    if AZURE_FOLDERS.iter().any(|known| folder.ends_with(known)) {
        return folder.parent();
    }

    let is_pipeline = stem.ends_with(".gitlab-ci")
        || is_atlantis(name)
        || stem == "bitbucket-pipelines"
        || stem.contains("azure-pipeline");
    is_pipeline.then_some(folder)
}
