//! Keeps the source in the shape that `docs/architecture.md` describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::support::{names_in, repository};

/// The code of every Rust file by its path below `src`, without comments and unit tests.
fn sources() -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    let mut waiting = names_in(&repository().join("src"));

    while let Some(name) = waiting.pop() {
        let path = repository().join("src").join(&name);
        if path.is_dir() {
            waiting.extend(
                names_in(&path)
                    .iter()
                    .map(|inner| format!("{name}/{inner}")),
            );
        } else if name.ends_with(".rs") && !name.ends_with("/tests.rs") {
            sources.insert(name, code_only(&fs::read_to_string(path).unwrap()));
        }
    }
    sources
}

fn code_only(text: &str) -> String {
    let lines = text.lines().take_while(|line| *line != "mod tests {");
    lines
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The first name after each `prefix`, or all the first names of a list in braces after it.
fn names_after(code: &str, prefix: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(list) => list.split(['}', '{']).next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        names.extend(
            paths
                .iter()
                .filter_map(|path| identifiers(path).next())
                .map(str::to_owned),
        );
    }
    names
}

fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
}

/// Whether code names the `s3` module, a type such as `S3Location`, or one of the AWS crates.
fn names_an_s3_type(code: &str) -> bool {
    let is_imported = names_after(code, "backends::").contains("s3")
        || names_after(code, "super::").contains("s3");
    let is_type = identifiers(code).any(|word| {
        word.strip_prefix("S3")
            .is_some_and(|rest| rest.starts_with(char::is_uppercase))
    });
    let is_crate = ["aws_config", "aws_runtime", "aws_sdk"]
        .iter()
        .any(|name| code.contains(name));

    is_imported || is_type || is_crate || code.replace("arn:aws:s3:::", "").contains("s3::")
}

#[test]
fn only_the_backend_table_and_the_command_line_name_an_s3_type() {
    let sources = sources();
    assert!(
        names_an_s3_type(&sources["backends/table.rs"]),
        "the check is blind"
    );

    for (name, code) in &sources {
        let is_allowed = name.starts_with("backends/s3/")
            || name == "backends/table.rs"
            || name.starts_with("cli/");
        assert!(
            is_allowed || !names_an_s3_type(code),
            "src/{name} names an S3 type"
        );
    }
}

/// The folders in the first table of the architecture page, from the top down.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(repository().join("docs/architecture.md")).unwrap();
    page.lines()
        .skip_while(|line| !line.starts_with("| Folder |"))
        .take_while(|line| line.starts_with('|'))
        .filter_map(|row| row.split('|').nth(1)?.split('`').nth(1))
        .map(str::to_owned)
        .collect()
}

#[test]
fn imports_point_down_the_table_of_folders() {
    let layers = layers();

    for (name, code) in sources() {
        let Some((folder, _)) = name.split_once('/') else {
            continue;
        };
        let Some(depth) = layers.iter().position(|layer| layer == folder) else {
            panic!("docs/architecture.md does not list src/{folder}");
        };

        for imported in names_after(&code, "crate::") {
            assert!(
                layers[depth..].contains(&imported),
                "src/{name} imports {imported}, which lies above it"
            );
        }
    }
}

#[test]
fn no_files_of_one_folder_import_each_other_in_a_circle() {
    // Each file with the files beside it that it imports.
    let sources = sources();
    let mut imports: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for (name, code) in &sources {
        let Some((folder, _)) = name.rsplit_once('/') else {
            continue;
        };
        let siblings = names_after(code, "super::")
            .into_iter()
            .map(|sibling| format!("{folder}/{sibling}.rs"));
        imports.insert(name, siblings.collect());
    }

    // Take away the files that import none of those that are left, until only circles remain.
    while let Some(&leaf) = imports.keys().find(|name| {
        imports[*name]
            .iter()
            .all(|other| !imports.contains_key(other.as_str()))
    }) {
        imports.remove(leaf);
    }
    assert!(
        imports.is_empty(),
        "there is a circle among {:#?}",
        imports.keys()
    );
}

/// Without them a scan takes eight times as long, and `cargo remove` deletes their rows.
#[test]
fn a_release_build_optimises_the_parser_and_the_allocator() {
    let manifest = fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let manifest: toml::Table = manifest.parse().unwrap();

    for name in ["hcl-edit", "winnow", "libmimalloc-sys", "rayon-core"] {
        let level = &manifest["profile"]["release"]["package"][name]["opt-level"];
        assert_eq!(level.as_integer(), Some(3), "{name}");
    }
}
