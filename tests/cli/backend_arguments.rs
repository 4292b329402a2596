//! No argument of a backend that decides where or how it connects may be passed over in silence.

use std::fs;
use std::path::Path;

/// For each backend, its folder and the arguments that it has no need to read.
const UNREAD: [(&str, &str, &[&str]); 5] = [
    (
        "s3",
        "s3",
        &[
            // They turn off checks that are never made.
            "skip_credentials_validation",
            "skip_region_validation",
            "skip_get_ec2_platforms",
            // IAM is never asked.
            "iam_endpoint",
            // It only paces the retries.
            "retry_mode",
            // A repair keeps the tags that a state has.
            "lock_tags",
            "state_tags",
        ],
    ),
    // Graph is never asked, and the limits of time are those in the reference.
    (
        "azurerm",
        "azure",
        &["use_microsoft_graph", "timeout_seconds"],
    ),
    // They were for creating the bucket.
    ("gcs", "gcs", &["project", "region"]),
    // They only pace the retries.
    ("http", "http", &["retry_wait_min", "retry_wait_max"]),
    ("remote", "hcp", &[]),
];

fn code_in(folder: &Path) -> String {
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    files
        .filter(|path| path.is_file())
        .map(|path| fs::read_to_string(path).unwrap())
        .collect()
}

/// Azure's settings have older names with `arm_`, and twins that name a file. One function reads each family.
fn is_read(code: &str, name: &str) -> bool {
    let family = name
        .trim_start_matches("arm_")
        .trim_end_matches("_file_path");
    code.contains(&format!("\"{family}\"")) || code.contains(&format!("\"{name}."))
}

#[test]
fn every_known_argument_is_read_or_has_a_reason_not_to_be() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let table = fs::read_to_string(source.join("known/features/features.tsv")).unwrap();

    for (kind, folder, without_need) in UNREAD {
        let code = code_in(&source.join("backends").join(folder));
        let start = format!("backend-argument\t{kind}\t");
        let rows = table
            .lines()
            .filter_map(|row| row.strip_prefix(&start)?.split('\t').next());

        let mut unread: Vec<&str> = rows
            .flat_map(|names| names.split(' '))
            .filter(|name| !is_read(&code, name))
            .collect();
        let mut expected = without_need.to_vec();
        unread.sort_unstable();
        expected.sort_unstable();
        assert_eq!(unread, expected, "{kind}");
    }
}
