//! The script that puts a repaired download back into S3.

use super::aws_cli::{aws, item, put_digest};

use crate::backends::s3::location::Location;
use crate::state::lock_info::LockInfo;
use crate::value::hash::StateDigest;
use crate::value::shell::Shell;
use crate::value::words::join;

/// A repaired file and what is needed to put it back in the place of its original.
pub struct Upload<'a> {
    pub location: &'a Location,
    pub file: &'a str,
    pub digest: StateDigest,
    pub original_digests: &'a [StateDigest],
    pub shell: Shell,
}

/// A lock: the lines that take it, and the command that releases it.
type Lock = (Vec<String>, String);

const MISMATCH: &str = "The digest in DynamoDB is not that of the object, so a newer state may have been lost. Nothing was uploaded.";
const UNFINISHED: &str =
    "THE STATE WAS UPLOADED BUT ITS DIGEST WAS NOT STORED. Paste this again to finish.";
const STOP: &str =
    "The object in S3 is not the one that was repaired. Download it again and repeat the fix.";

impl Upload<'_> {
    /// One block to paste: it locks, stops unless the object is still the original, uploads, sets
    /// the digest, and unlocks whatever happened. Each lock's scope holds the steps that follow it.
    pub fn script(&self) -> String {
        let indent = |lines: Vec<String>| {
            lines
                .into_iter()
                .map(|line| format!("  {line}"))
                .collect::<Vec<_>>()
        };
        let block = |open: &str, lines: Vec<String>, close: &str| {
            [vec![open.to_owned()], indent(lines), vec![close.to_owned()]].concat()
        };
        let lines = match self.shell {
            Shell::Sh => {
                let mut lines = vec!["set -e".to_owned(), "copy=$(mktemp)".to_owned()];
                let mut cleanup = vec!["rm -f \"$copy\"".to_owned()];
                lines.extend([
                    format!("trap '{}' EXIT", cleanup[0]),
                    "trap 'exit 1' INT TERM".to_owned(),
                ]);
                for (index, (take, release)) in self.locks().into_iter().enumerate() {
                    cleanup.insert(0, format!("unlock{index}"));
                    lines.push(format!("unlock{index}() {{ {release}; }}"));
                    lines.extend(
                        take.into_iter()
                            .chain([format!("trap 'set +e; {}' EXIT", cleanup.join("; "))]),
                    );
                }
                block("(", [lines, self.steps()].concat(), ")")
            }
            Shell::Powershell => {
                let guarded =
                    self.locks()
                        .into_iter()
                        .rev()
                        .fold(self.steps(), |inner, (take, release)| {
                            [
                                take,
                                block("try {", inner, &format!("}} finally {{ {release} }}")),
                            ]
                            .concat()
                        });
                let start = [
                    "$ErrorActionPreference = 'Stop'",
                    "$copy = (New-TemporaryFile).FullName",
                ]
                .map(String::from)
                .to_vec();
                block(
                    "& {",
                    [
                        start,
                        block("try {", guarded, "} finally { Remove-Item $copy }"),
                    ]
                    .concat(),
                    "}",
                )
            }
        };
        lines.join("\n")
    }

    fn aws(&self, service: &str, words: &[&str]) -> String {
        aws(self.location, self.shell, service, words)
    }

    /// Makes a failure of the command end the script, and hides its answer.
    fn checked(&self, command: String) -> String {
        match self.shell {
            Shell::Sh => format!("{command} >/dev/null"),
            Shell::Powershell => {
                format!("{command} | Out-Null; if ($LASTEXITCODE) {{ throw 'aws failed' }}")
            }
        }
    }

    /// Fills the scratch file with JSON, in ASCII so that no code page can change it.
    fn scratch(&self, json: &str) -> String {
        let units = json
            .encode_utf16()
            .map(|unit| match char::from_u32(unit.into()) {
                Some(c) if c.is_ascii() => c.to_string(),
                _ => format!("\\u{unit:04x}"),
            });
        let text = self.shell.quote(&join(units, ""));
        match self.shell {
            Shell::Sh => format!("printf %s {text} >\"$copy\""),
            Shell::Powershell => format!("[IO.File]::WriteAllText($copy, {text})"),
        }
    }

    fn locks(&self) -> Vec<Lock> {
        let location = self.location;
        let info = LockInfo::ours(
            format!("terraform-doctor-{}", self.digest),
            "manual upload".into(),
            location.lock_id(),
        )
        .to_json();
        let mut locks = Vec::new();
        if location.use_lockfile {
            let object = ["--bucket", &location.bucket, "--key", &location.lock_key()];
            let put = self.aws(
                "s3api",
                &[
                    &["put-object"],
                    &object[..],
                    &["--if-none-match", "*"],
                    &self.write_options(),
                ]
                .concat(),
            );
            let put = format!("{put}{} --body \"$copy\"", self.customer_key());
            let release =
                self.checked(self.aws("s3api", &[&["delete-object"], &object[..]].concat()));
            locks.push((vec![self.scratch(&info), self.checked(put)], release));
        }
        if let Some(table) = &location.table {
            let put = self.aws(
                "dynamodb",
                &[
                    "put-item",
                    "--table-name",
                    table,
                    "--condition-expression",
                    "attribute_not_exists(LockID)",
                ],
            );
            let take = vec![
                self.scratch(&item(
                    Shell::Sh,
                    &[("LockID", &location.lock_id()), ("Info", &info)],
                )),
                self.checked(format!("{put} --item \"file://$copy\"")),
            ];
            let key = item(self.shell, &[("LockID", &location.lock_id())]);
            locks.push((
                take,
                self.checked(self.aws(
                    "dynamodb",
                    &["delete-item", "--table-name", table, "--key", &key],
                )),
            ));
        }
        locks
    }

    /// What Terraform sends with every write. It ignores `kms_key_id` unless `encrypt` is set.
    fn write_options(&self) -> Vec<&str> {
        let location = self.location;
        let mut options = vec!["--content-type", "application/json"];
        match &location.kms_key_id {
            _ if !location.encrypt || location.customer_key.is_some() => {}
            Some(key) => options.extend([
                "--server-side-encryption",
                "aws:kms",
                "--ssekms-key-id",
                key,
            ]),
            None => options.extend(["--server-side-encryption", "AES256"]),
        }
        options.extend(location.acl.iter().flat_map(|acl| ["--acl", acl]));
        options
    }

    /// A customer key is a secret, so the script reads it from a file that the user names.
    fn customer_key(&self) -> &'static str {
        match self.shell {
            _ if self.location.customer_key.is_none() => "",
            Shell::Sh => {
                " --sse-customer-algorithm AES256 --sse-customer-key \"fileb://${SSE_KEY_FILE:?}\""
            }
            Shell::Powershell => {
                " --sse-customer-algorithm AES256 --sse-customer-key \"fileb://$env:SSE_KEY_FILE\""
            }
        }
    }

    fn steps(&self) -> Vec<String> {
        let location = self.location;
        let object = ["--bucket", &location.bucket, "--key", &location.key];
        let get = self.aws(
            "s3api",
            &[
                &["get-object"],
                &object[..],
                &[
                    "--query",
                    "[ETag,ServerSideEncryption,SSEKMSKeyId]",
                    "--output",
                    "text",
                ],
            ]
            .concat(),
        );
        let put = self.aws(
            "s3api",
            &[
                &["put-object"],
                &object[..],
                &["--body", self.file],
                &self.write_options(),
            ]
            .concat(),
        );
        let (get, put) = (
            format!("{get}{} \"$copy\"", self.customer_key()),
            format!("{put}{}", self.customer_key()),
        );
        // Where no backend says how to encrypt, the object is encrypted as it was.
        let inherits = !location.encrypt && location.customer_key.is_none();
        // The repaired file counts too, so that an upload which broke off can be finished.
        let known = || self.original_digests.iter().chain([&self.digest]);
        let (patterns, list) = (
            join(known().map(|digest| format!("{digest}*")), "|"),
            join(known().map(|digest| format!("'{digest}'")), ","),
        );
        let mut lines = match self.shell {
            Shell::Sh => vec![
                format!("object=$({get})"),
                format!(
                    "case $({{ md5sum || md5; }} <\"$copy\" 2>/dev/null) in {patterns}) ;; *) echo '{STOP}' >&2; exit 1 ;; esac"
                ),
                "field() { printf '%s\\n' \"$object\" | cut -f \"$1\"; }".to_owned(),
                "set -- --if-match \"$(field 1)\"".to_owned(),
            ],
            Shell::Powershell => vec![
                format!(
                    "$object = \"$({get})\".Split(\"`t\"); if ($LASTEXITCODE) {{ throw 'aws failed' }}"
                ),
                format!(
                    "if ((Get-FileHash -Algorithm MD5 $copy).Hash -notin {list}) {{ throw '{STOP}' }}"
                ),
                "$more = @('--if-match', $object[0])".to_owned(),
            ],
        };
        if let Some(table) = &location.table {
            let key = item(self.shell, &[("LockID", &location.digest_id())]);
            let get = [
                "get-item",
                "--table-name",
                table,
                "--key",
                &key,
                "--consistent-read",
                "--query",
                "Item.Digest.S",
                "--output",
                "text",
            ];
            let get = self.aws("dynamodb", &get);
            lines.extend(match self.shell {
                Shell::Sh => [
                    format!("stored=$({get})"),
                    format!("case $(echo \"$stored\" | tr A-F a-f) in ''|None|{patterns}) ;; *) echo '{MISMATCH}' >&2; exit 1 ;; esac"),
                ],
                Shell::Powershell => [
                    format!("$stored = {get}; if ($LASTEXITCODE) {{ throw 'aws failed' }}"),
                    format!("if (\"$stored\" -notin '','None',{list}) {{ throw '{MISMATCH}' }}"),
                ],
            });
        }
        for (field, flag) in [(1, "--server-side-encryption"), (2, "--ssekms-key-id")]
            .into_iter()
            .filter(|_| inherits)
        {
            lines.push(match self.shell {
                Shell::Sh => {
                    format!(
                        "[ \"$(field {n})\" = None ] || set -- \"$@\" {flag} \"$(field {n})\"",
                        n = field + 1
                    )
                }
                Shell::Powershell => {
                    format!(
                        "if ($object[{field}] -ne 'None') {{ $more += '{flag}', $object[{field}] }}"
                    )
                }
            });
        }
        lines.push(self.checked(format!(
            "{put} {}",
            if self.shell == Shell::Sh {
                "\"$@\""
            } else {
                "@more"
            }
        )));
        lines.extend(
            location
                .table
                .iter()
                .map(|table| put_digest(location, table, self.digest, self.shell))
                .map(|put| match self.shell {
                    Shell::Sh => {
                        format!("{put} >/dev/null || {{ echo '{UNFINISHED}' >&2; exit 1; }}")
                    }
                    Shell::Powershell => self
                        .checked(put)
                        .replace("'aws failed'", &format!("'{UNFINISHED}'")),
                }),
        );
        lines.push("echo 'Uploaded.'".to_owned());
        lines
    }
}
