//! Rebuilds the command line, for next steps that can be pasted. It leaves out what could be a credential.

use std::path::PathBuf;

use super::Arguments;
use crate::cli::arguments::LockfileMode;
use crate::providers::shown;
use crate::value::words::join;

/// Backend arguments that only say where a state is.
const HARMLESS: [&str; 10] = [
    "bucket",
    "key",
    "region",
    "dynamodb_table",
    "use_lockfile",
    "workspace_key_prefix",
    "profile",
    "encrypt",
    "kms_key_id",
    "use_path_style",
];

pub fn fix_words(
    Arguments {
        inputs,
        judging,
        looking_up,
        place,
        writing,
    }: &Arguments,
) -> Vec<String> {
    let path = |path: &PathBuf| path.to_string_lossy().into_owned();
    let input = |text: String| {
        if text.starts_with('-') && text != "-" {
            format!("./{text}")
        } else {
            text
        }
    };
    let mut words: Vec<String> = ["terraform-doctor".to_owned(), "fix".to_owned()]
        .into_iter()
        .chain(inputs.iter().map(path).map(input))
        .collect();
    let backend_config = place
        .backend_config
        .iter()
        .map(|text| match text.split_once('=') {
            Some((name, _)) if !HARMLESS.contains(&name) => format!("{name}=..."),
            _ => text.clone(),
        });
    let mirrors = looking_up.mirror.iter().map(|text| {
        url::Url::parse(text)
            .ok()
            .filter(|_| text.contains("://"))
            .map_or(text.clone(), |url| shown(&url))
    });
    let listed = |items: String| {
        Some(items)
            .filter(|items| !items.is_empty())
            .into_iter()
            .collect()
    };
    let valued: [(&str, Vec<String>); 17] = [
        (
            "--target",
            judging
                .target
                .iter()
                .map(|target| format!("{}@{}", target.tool.command(), target.version))
                .collect(),
        ),
        ("--platform", listed(join(&judging.platform, ","))),
        (
            "--lockfile",
            judging
                .lockfile
                .iter()
                .map(|mode| {
                    if *mode == LockfileMode::Readonly {
                        "readonly"
                    } else {
                        "default"
                    }
                    .into()
                })
                .collect(),
        ),
        (
            "--map",
            judging.map.iter().map(ToString::to_string).collect(),
        ),
        ("--select", listed(judging.select.join(","))),
        ("--ignore", listed(judging.ignore.join(","))),
        ("--exclude", judging.exclude.clone()),
        ("--mirror", mirrors.collect()),
        (
            "--cache-dir",
            looking_up.cache_dir.iter().map(path).collect(),
        ),
        ("--config-dir", place.config_dir.iter().map(path).collect()),
        ("--workspace", place.workspace.iter().cloned().collect()),
        ("--backend-config", backend_config.collect()),
        (
            "--s3-location",
            place
                .s3_location
                .iter()
                .map(|url| format!("s3://{}/{}", url.bucket, url.key))
                .collect(),
        ),
        (
            "--dynamodb-table",
            place.dynamodb_table.iter().cloned().collect(),
        ),
        ("--acl", place.acl.iter().cloned().collect()),
        (
            "--backup-dir",
            writing.backup_dir.iter().map(path).collect(),
        ),
        ("--out", writing.out.iter().map(path).collect()),
    ];
    for (flag, values) in valued {
        words.extend(
            values
                .into_iter()
                .flat_map(|value| [flag.to_owned(), value]),
        );
    }
    let flags = [
        ("--prune-empty", judging.prune_empty),
        ("--remote", judging.remote),
        ("--online", looking_up.online),
        ("--use-lockfile", place.use_lockfile),
    ];
    words.extend(
        flags
            .into_iter()
            .filter(|(_, is_set)| *is_set)
            .map(|(flag, _)| flag.to_owned()),
    );
    words
}
