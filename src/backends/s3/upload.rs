//! Fills in the script that puts a repaired download back into S3.
//!
//! The steps are all in `upload.sh` and `upload.ps1`. This file only supplies the values of the
//! variables at their top, each as one quoted string, so no value can add a command.

use std::collections::HashMap;

use super::aws_cli::{digest_item, dynamodb_item_argument, json_item, printable_endpoint};
use super::location::S3Location;
use crate::backends::backend::{RepairedFile, Upload};
use crate::state::lock_info::LockInfo;
use crate::value::shell::Shell;
use crate::value::words::join;

/// The value for each `{{name}}` in the script. A name that is absent stands for the empty string.
type ScriptValues = HashMap<&'static str, String>;

pub fn prepare(location: &S3Location, file: &RepairedFile, shell: Shell) -> Upload {
    let template = match shell {
        Shell::Sh => include_str!("upload.sh"),
        Shell::Powershell => include_str!("upload.ps1"),
    };

    let mut values = object_values(location, file);
    values.extend(encryption_values(location));
    values.extend(lock_values(location, file, shell));
    Upload {
        script: Some(fill_in(template, &values, shell)),
        notes: notes(location),
    }
}

fn object_values(location: &S3Location, file: &RepairedFile) -> ScriptValues {
    let access = &location.access;
    let known_digests = file.original_digests.iter().chain([&file.digest]);
    HashMap::from([
        ("file", file.path.to_owned()),
        ("bucket", location.bucket.clone()),
        ("key", location.key.clone()),
        ("region", access.region.clone().unwrap_or_default()),
        ("profile", access.profile.clone().unwrap_or_default()),
        (
            "s3_endpoint",
            printable_endpoint(access.s3_endpoint.as_deref()).unwrap_or_default(),
        ),
        ("acl", location.acl.clone().unwrap_or_default()),
        ("known_digests", join(known_digests, " ")),
    ])
}

/// The encryption that Terraform would ask for. It ignores `kms_key_id` unless `encrypt` is set.
fn encryption_values(location: &S3Location) -> ScriptValues {
    if location.customer_key.is_some() {
        return HashMap::from([("uses_customer_key", "yes".into())]);
    }
    if !location.encrypt {
        return HashMap::new();
    }

    match &location.kms_key_id {
        Some(key) => HashMap::from([
            ("encryption", "aws:kms".into()),
            ("kms_key_id", key.clone()),
        ]),
        None => HashMap::from([("encryption", "AES256".into())]),
    }
}

fn lock_values(location: &S3Location, file: &RepairedFile, shell: Shell) -> ScriptValues {
    let lock_id = location.lock_id();
    let info = LockInfo::ours(
        format!("terraform-doctor-{}", file.digest),
        "manual upload".into(),
        lock_id.clone(),
    )
    .to_json();

    let mut values = HashMap::new();
    if location.use_lockfile {
        values.insert("tflock_json", ascii_json(&info));
    }
    if let Some(table) = &location.table {
        let endpoint = printable_endpoint(location.access.dynamodb_endpoint.as_deref());
        values.extend([
            ("table", table.clone()),
            ("dynamodb_endpoint", endpoint.unwrap_or_default()),
            (
                "lock_item",
                ascii_json(&json_item(&[("LockID", &lock_id), ("Info", &info)])),
            ),
            (
                "lock_item_key",
                dynamodb_item_argument(&[("LockID", &lock_id)], shell),
            ),
            ("digest_item", digest_item(location, file.digest, shell)),
            (
                "digest_item_key",
                dynamodb_item_argument(&[("LockID", &location.digest_id())], shell),
            ),
        ]);
    }
    values
}

/// JSON that the script writes to a file. It is all ASCII, so that no code page can change it.
fn ascii_json(json: &str) -> String {
    let mut ascii = String::new();
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(char::from(byte)),
            _ => ascii += &format!("\\u{unit:04x}"),
        }
    }
    ascii
}

/// Comments and blank lines are dropped, because an interactive zsh runs a comment as a command,
/// and an old PowerShell console ends a pasted block at a blank line.
fn fill_in(template: &str, values: &ScriptValues, shell: Shell) -> String {
    let lines = template
        .lines()
        .filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'))
        .map(|line| fill_in_line(line, values, shell));
    join(lines, "\n")
}

/// Replaces the `'{{name}}'` that a line ends with, if it does.
fn fill_in_line(line: &str, values: &ScriptValues, shell: Shell) -> String {
    let Some((assignment, name)) = line
        .strip_suffix("}}'")
        .and_then(|rest| rest.split_once("'{{"))
    else {
        return line.to_owned();
    };
    let value = values.get(name).map_or("", String::as_str);

    // A plain word needs no quotes as an argument, but after `=` PowerShell would run it.
    let quoted = shell.quote(value);
    if quoted == value {
        format!("{assignment}'{value}'")
    } else {
        format!("{assignment}{quoted}")
    }
}

fn notes(location: &S3Location) -> Vec<String> {
    let mut notes = vec![format!("it belongs at {}", location.path())];
    if let Some(table) = &location.table {
        notes.push(format!(
            "its digest is the item {} in the table {table}",
            location.digest_id()
        ));
    } else if !location.use_lockfile {
        notes.push("no lock is known, so the upload takes none and sets no digest; give --dynamodb-table or --use-lockfile".into());
    }
    if location.customer_key.is_some() {
        notes.push("set SSE_KEY_FILE to a file that holds the 32 bytes of the customer key".into());
    }
    notes
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::value::hash::StateDigest;

    fn location() -> S3Location {
        S3Location {
            bucket: "b".into(),
            key: "it's '{{table}}'".into(),
            table: Some("locks".into()),
            use_lockfile: true,
            encrypt: true,
            kms_key_id: Some("k".into()),
            ..S3Location::default()
        }
    }

    fn file() -> RepairedFile<'static> {
        RepairedFile {
            path: "a.json",
            digest: StateDigest::of(b"new"),
            original_digests: &[],
        }
    }

    #[test]
    fn both_scripts_ask_for_exactly_the_values_that_exist() {
        let with_customer_key = S3Location {
            customer_key: Some("secret".into()),
            ..location()
        };
        let supplied: BTreeSet<&str> = [
            object_values(&location(), &file()),
            encryption_values(&location()),
            encryption_values(&with_customer_key),
            lock_values(&location(), &file(), Shell::Sh),
        ]
        .into_iter()
        .flat_map(HashMap::into_keys)
        .collect();

        for template in [include_str!("upload.sh"), include_str!("upload.ps1")] {
            let asked: BTreeSet<&str> = template
                .split("'{{")
                .skip(1)
                .filter_map(|rest| rest.split("}}").next())
                .collect();
            assert_eq!(asked, supplied);
        }
    }

    #[test]
    fn a_value_is_one_quoted_string_and_is_not_filled_in_again() {
        let sh = prepare(&location(), &file(), Shell::Sh).script.unwrap();
        assert!(sh.contains(r"  key='it'\''s '\''{{table}}'\'''"), "{sh}");

        let powershell = prepare(&location(), &file(), Shell::Powershell)
            .script
            .unwrap();
        assert!(
            powershell.contains("  $key = 'it''s ''{{table}}'''\n"),
            "{powershell}"
        );
        assert!(powershell.contains("  $table = 'locks'\n"), "{powershell}");
    }
}
