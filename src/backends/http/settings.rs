//! Reads the arguments of a `backend "http"` block, and the `TF_HTTP_` variables that stand in for them.
//!
//! These types hold secrets, so they do not implement `Debug`.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::backends::arguments::ArgumentReader;
use crate::io::http::{Authorities, Method, Trust, basic_login};
use crate::value::hash::sha256_hex;
use crate::value::path::FilePath;

const DEFAULT_RETRIES: u32 = 2;

#[derive(Clone, PartialEq)]
pub struct Settings {
    /// Its method is the one that writes the state.
    pub state: Endpoint,
    pub lock: Option<Endpoint>,
    pub unlock: Option<Endpoint>,
    /// Those that only OpenTofu has an argument for.
    pub headers: BTreeMap<String, String>,
    pub trust: Trust,
    pub retries: u32,
    /// A block often has the user's name, and leaves the password to a variable.
    has_password: bool,
}

#[derive(Clone, PartialEq)]
pub struct Endpoint {
    pub method: Method,
    /// It has no user name or password.
    pub url: Url,
    /// The value of the `Authorization` header.
    pub authorization: Option<String>,
}

impl Settings {
    pub fn read(arguments: ArgumentReader) -> Result<Self, String> {
        let state = read_endpoint(arguments, "address", "update_method", "POST")?.ok_or(
            "the backend has no `address`; give it with --backend-config or TF_HTTP_ADDRESS",
        )?;
        let certificate = setting(arguments, "client_certificate_pem")?;
        let key = setting(arguments, "client_private_key_pem")?;
        let retries = setting(arguments, "retry_max")?;

        let has_name_alone =
            setting(arguments, "username")?.is_some() && setting(arguments, "password")?.is_none();

        Ok(Self {
            has_password: state.authorization.is_some() && !has_name_alone,
            state,
            lock: read_endpoint(arguments, "lock_address", "lock_method", "LOCK")?,
            unlock: read_endpoint(arguments, "unlock_address", "unlock_method", "UNLOCK")?,
            headers: arguments.map(&["headers"])?,
            trust: Trust {
                skips_verification: arguments.flag(&["skip_cert_verification"])?,
                authorities: setting(arguments, "client_ca_certificate_pem")?
                    .map_or(Authorities::System, Authorities::Only),
                identity: certificate.map(|pem| format!("{pem}\n{}", key.unwrap_or_default())),
            },
            retries: retries
                .and_then(|text| text.parse().ok())
                .unwrap_or(DEFAULT_RETRIES),
        })
    }

    pub fn has_credentials(&self) -> bool {
        self.has_password || !self.headers.is_empty() || self.trust.identity.is_some()
    }

    /// The address without what may be a credential: its query, and the token in a pre-authenticated
    /// request of Oracle Cloud. A short hash still tells two such addresses apart.
    pub fn path(&self) -> FilePath {
        let url = &self.state.url;
        let mut parts: Vec<&str> = url.path().split('/').collect();
        if let ["", "p", token, "n", ..] = parts.as_mut_slice() {
            *token = "TOKEN";
        }

        let mut shown = format!("{}{}", url.origin().ascii_serialization(), parts.join("/"));
        if let Some(query) = url.query() {
            shown += &format!("?{}", &sha256_hex(query.as_bytes())[..8]);
        }

        // Some servers keep a state for each user, or for each value of a header.
        let asker = format!("{url} {:?} {:?}", self.state.authorization, self.headers);
        FilePath::remote(shown, Some(sha256_hex(asker.as_bytes())))
    }
}

fn setting(arguments: ArgumentReader, name: &str) -> Result<Option<String>, String> {
    arguments.text_or_variable(name, &[&format!("TF_HTTP_{}", name.to_uppercase())])
}

fn read_endpoint(
    arguments: ArgumentReader,
    address_name: &str,
    method_name: &str,
    default_method: &str,
) -> Result<Option<Endpoint>, String> {
    let Some(address) = setting(arguments, address_name)? else {
        return Ok(None);
    };
    let mut url = Url::parse(&address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| format!("`{address_name}` is not an HTTP URL"))?;

    let method = setting(arguments, method_name)?;
    let method = Method::from_bytes(method.as_deref().unwrap_or(default_method).as_bytes())
        .map_err(|_| format!("`{method_name}` is not an HTTP method"))?;

    let in_url = take_login(&mut url);
    let password = setting(arguments, "password")?.unwrap_or_default();
    let login = setting(arguments, "username")?.map(|user| format!("{user}:{password}"));

    Ok(Some(Endpoint {
        method,
        url,
        authorization: login.or(in_url).as_deref().map(basic_login),
    }))
}

/// Removes `USER:PASSWORD` from a URL, and returns it.
fn take_login(url: &mut Url) -> Option<String> {
    if url.username().is_empty() && url.password().is_none() {
        return None;
    }

    let escaped = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    url.set_username("").and(url.set_password(None)).ok()?;
    Some(
        percent_decode_str(&escaped)
            .decode_utf8_lossy()
            .into_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::eval::Value;

    fn shown(address: &str) -> String {
        let entries = [("address".to_owned(), Value::String(address.into()))];
        let settings = Settings::read(ArgumentReader::Object(&Value::Object(entries.into())));
        settings.unwrap().path().to_string()
    }

    #[test]
    fn an_address_is_shown_without_its_credentials() {
        assert_eq!(shown("https://me:secret@h.test/s"), "https://h.test/s");
        assert_eq!(
            shown("https://h.test/p/secret/n/a/b/c"),
            "https://h.test/p/TOKEN/n/a/b/c"
        );
        assert!(!shown("https://h.test/s?token=secret").contains("secret"));
        assert_ne!(
            shown("https://h.test/s?name=a"),
            shown("https://h.test/s?name=b")
        );
    }
}
