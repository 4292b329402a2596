//! The logins in `.netrc`, with which Terraform downloads the packages of modules and providers.
//!
//! They are read as Go reads them. `rust-netrc` takes a backslash for an escape, and refuses some comments.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use url::{Position, Url};

use super::urls::HttpError;
use crate::io::files;
use crate::value::path::slashed;
use crate::value::source::decode;

const NAME: &str = if cfg!(windows) { "_netrc" } else { ".netrc" };

#[derive(Default)]
struct Entry {
    /// None for `default`.
    machine: Option<String>,
    login: String,
    password: String,
}

static LOGINS: LazyLock<Result<Vec<Entry>, HttpError>> = LazyLock::new(|| {
    let named = env::var_os("NETRC").filter(|path| !path.is_empty());
    let path = named
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(NAME)));
    let Some(path) = path.filter(|path| path.is_file()) else {
        return Ok(Vec::new());
    };

    let bytes = files::read_text(&path)
        .map_err(|error| HttpError(format!("{}: {error:#}", slashed(&path))))?;
    Ok(parse(&decode(&bytes)))
});

fn parse(text: &str) -> Vec<Entry> {
    let mut words = words_of(text).into_iter().map(str::to_owned);
    let mut entries: Vec<Entry> = Vec::new();

    while let Some(word) = words.next() {
        match (word.as_str(), entries.last_mut()) {
            ("machine", _) => entries.push(Entry {
                machine: Some(words.next().unwrap_or_default()),
                ..Entry::default()
            }),
            ("default", _) => entries.push(Entry::default()),
            ("login", Some(entry)) => entry.login = words.next().unwrap_or_default(),
            ("password", Some(entry)) => entry.password = words.next().unwrap_or_default(),
            _ => drop(words.next()),
        }
    }
    entries
}

/// A comment starts with a word, unless that is a password. A macro goes on to the next blank line.
fn words_of(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut lines = text.lines();

    while let Some(line) = lines.next() {
        for word in line.split_whitespace() {
            match word {
                _ if words.last() == Some(&"password") => words.push(word),
                "macdef" => {
                    lines.find(|line| line.trim().is_empty());
                    break;
                }
                _ if word.starts_with('#') => break,
                _ => words.push(word),
            }
        }
    }
    words
}

/// `USER:PASSWORD`. As in Terraform, a `machine` must have the address's port, and a login in the address wins.
pub fn login_for(url: &Url) -> Result<Option<String>, HttpError> {
    if !url.username().is_empty() {
        return Ok(None);
    }

    let entries = LOGINS.as_ref().map_err(HttpError::clone)?;
    let named = |machine| {
        entries
            .iter()
            .find(|entry| entry.machine.as_deref() == machine)
    };
    let entry = named(Some(&url[Position::BeforeHost..Position::AfterPort])).or(named(None));
    Ok(entry.map(|entry| format!("{}:{}", entry.login, entry.password)))
}
