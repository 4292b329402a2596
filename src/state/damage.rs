//! Says why a file cannot be read as a state.
//!
//! serde's own messages quote values from the file, so they are never passed on.

use serde_json::error::Category;

use crate::value::source::Position;

/// How much of the start of a file is searched for signs of what it is.
const HEAD_BYTES: usize = 2048;

#[derive(Clone, Debug)]
pub struct Damage {
    /// A clause such as "it is truncated: the JSON ends early".
    pub cause: String,
    pub position: Option<Position>,
    /// Whether the bytes show signs of being a state at all.
    pub resembles_state: bool,
    /// Set if nothing is wrong with it but that it has yet to be decrypted.
    pub seal: Option<Seal>,
}

/// A tool that encrypts whole files.
#[derive(Clone, Copy, Debug)]
pub enum Seal {
    Sops,
    GitCrypt,
}

impl Seal {
    pub fn name(self) -> &'static str {
        match self {
            Self::Sops => "SOPS",
            Self::GitCrypt => "git-crypt",
        }
    }
}

impl Damage {
    /// Damage at one position of a file that is clearly a state.
    pub(super) fn at(position: Position, cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            position: Some(position),
            resembles_state: true,
            seal: None,
        }
    }

    pub(super) fn sealed(seal: Seal) -> Self {
        Self {
            cause: format!("it is encrypted with {}", seal.name()),
            position: None,
            resembles_state: false,
            seal: Some(seal),
        }
    }

    /// Works out what is wrong with `bytes`, which the JSON parser refused with `error`.
    pub(super) fn diagnose(bytes: &[u8], error: &serde_json::Error) -> Self {
        if bytes.starts_with(b"\0GITCRYPT") {
            return Self::sealed(Seal::GitCrypt);
        }

        let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]);
        let head = head.trim_start();
        let resembles_state =
            head.contains("\"terraform_version\"") || head.contains("\"lineage\"");

        let cause = if head.starts_with('<') && head.contains("<Error>") {
            let code = s3_error_code(head).unwrap_or("no code");
            format!("it is an S3 error page ({code}), so the download failed")
        } else if let Some(cause) = recognise_content(bytes, head) {
            cause.to_owned()
        } else if head.starts_with('{') {
            describe_json_error(error).to_owned()
        } else if resembles_state {
            "other text stands before the JSON".to_owned()
        } else {
            "it is not a JSON object".to_owned()
        };

        Self {
            cause,
            position: Some(Position {
                line: error.line().max(1),
                column: error.column().max(1),
            }),
            resembles_state,
            seal: None,
        }
    }
}

/// The `<Code>` of an S3 error page, if it is a short plain word and so safe to print.
fn s3_error_code(page: &str) -> Option<&str> {
    let (_, rest) = page.split_once("<Code>")?;
    let (code, _) = rest.split_once("</Code>")?;

    let is_plain = code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_plain.then_some(code)
}

/// Recognises what is often found in place of a state. `head` is the start of `bytes` as text,
/// without leading white space.
fn recognise_content(bytes: &[u8], head: &str) -> Option<&'static str> {
    if head.starts_with("<<<<<<< ") || memchr::memmem::find(bytes, b"\n<<<<<<< ").is_some() {
        Some("it holds Git conflict markers")
    } else if head.starts_with('<') {
        Some("it is an HTML or XML page, not JSON")
    } else if head.starts_with("version https://git-lfs") {
        Some("it is a Git LFS pointer; run `git lfs pull`")
    } else if bytes.starts_with(b"\x1f\x8b") {
        Some("it is compressed with gzip")
    } else if bytes.starts_with(b"tfstate") {
        Some("it has the binary format of Terraform 0.1")
    } else if bytes.starts_with(b"{\0") || bytes.starts_with(b"\0{") {
        Some("it is UTF-16 with no byte order mark")
    } else if bytes.trim_ascii().is_empty() {
        Some("it holds only white space")
    } else {
        None
    }
}

fn describe_json_error(error: &serde_json::Error) -> &'static str {
    match error.classify() {
        Category::Eof => "it is truncated: the JSON ends early",
        Category::Data => "a field has the wrong JSON type",
        Category::Syntax if error.to_string().starts_with("trailing characters") => {
            "other text follows the JSON"
        }
        Category::Syntax | Category::Io => "it is not valid JSON",
    }
}
