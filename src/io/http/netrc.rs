//! The logins in `.netrc`, with which Terraform downloads the packages of modules and providers.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use netrc::Netrc;
use url::{Position, Url};

use super::urls::HttpError;
use crate::io::files;
use crate::value::path::slashed;
use crate::value::source::decode;

const NAME: &str = if cfg!(windows) { "_netrc" } else { ".netrc" };

static LOGINS: LazyLock<Result<Netrc, HttpError>> = LazyLock::new(|| {
    let named = env::var_os("NETRC").filter(|path| !path.is_empty());
    let path = named
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(NAME)));
    let Some(path) = path.filter(|path| path.is_file()) else {
        return Ok(Netrc::default());
    };

    // The parser's own message quotes a word, which may be a password.
    let bytes = files::read_text(&path)
        .map_err(|error| HttpError(format!("{}: {error:#}", slashed(&path))))?;
    let parsed = decode(&bytes).parse();
    parsed.map_err(|_| {
        HttpError(format!(
            "{} is not in the form of a .netrc file",
            slashed(&path)
        ))
    })
});

/// `USER:PASSWORD`. As in Terraform, a `machine` must have the address's port, and a login in the address wins.
pub fn login_for(url: &Url) -> Result<Option<String>, HttpError> {
    if !url.username().is_empty() {
        return Ok(None);
    }

    let hosts = &LOGINS.as_ref().map_err(HttpError::clone)?.hosts;
    let entry = hosts
        .get(&url[Position::BeforeHost..Position::AfterPort])
        .or(hosts.get("default"));
    Ok(entry.map(|entry| format!("{}:{}", entry.login, entry.password)))
}
