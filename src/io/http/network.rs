//! How a connection is made: through which proxy, and with which certificates.
//!
//! A proxy's URL may hold a password, so these types have no `Debug`, and no error quotes one.

use std::env;
use std::time::Duration;

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::Proxy;
use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use url::Url;

use super::trust::Trust;
use super::urls::{HttpError, root_cause};
use crate::io::{system, timeouts};

/// This machine, and the metadata services of clouds, which refuse a request that came through a proxy.
const NEVER_PROXIED: &str = "localhost,127.0.0.0/8,::1,169.254.0.0/16,fd00:ec2::/32";

/// Backends with equal settings can share a client, and so its connections.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Network {
    pub trust: Trust,
    pub proxies: Proxies,
}

/// A backend's own arguments. Each wins over its variable.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Proxies {
    pub http: Option<String>,
    pub https: Option<String>,
    pub exceptions: Option<String>,
}

impl Proxies {
    /// The backend's `http` proxy also serves `https` addresses if nothing else does. Go does not read `ALL_PROXY`, so one
    /// that cannot be used is no error.
    pub fn for_address(&self, target: &Uri) -> Result<Option<Url>, HttpError> {
        let is_plain = target.scheme_str() == Some("http");
        let (name, written) = if is_plain {
            (
                "HTTP_PROXY",
                self.http.clone().or_else(|| in_either_case("HTTP_PROXY")),
            )
        } else {
            (
                "HTTPS_PROXY",
                self.https
                    .clone()
                    .or_else(|| in_either_case("HTTPS_PROXY"))
                    .or(self.http.clone()),
            )
        };

        let unusable = || {
            HttpError(format!(
                "{name}, or the backend's proxy, is not an HTTP URL and not a socks5 one"
            ))
        };
        let proxy = match written {
            Some(text) => parse_proxy(&text).map(Some).ok_or_else(unusable),
            None => Ok(in_either_case("ALL_PROXY").as_deref().and_then(parse_proxy)),
        };
        if matches!(proxy, Ok(None))
            || self.is_exempt(
                target,
                target.port_u16().unwrap_or(if is_plain { 80 } else { 443 }),
            )
        {
            return Ok(None);
        }
        proxy
    }

    /// An entry of `NO_PROXY` may have a port.
    fn is_exempt(&self, target: &Uri, port: u16) -> bool {
        let named = self
            .exceptions
            .clone()
            .or_else(|| in_either_case("NO_PROXY"))
            .unwrap_or_default();
        let ending = format!(":{port}");
        let entries = named
            .split(',')
            .map(str::trim)
            .map(|entry| entry.strip_suffix(&ending).unwrap_or(entry));
        let entries: Vec<&str> = entries
            .map(|entry| entry.strip_prefix("*.").unwrap_or(entry))
            .chain([NEVER_PROXIED])
            .collect();

        let matcher = Matcher::builder()
            .all("http://proxy")
            .no(entries.join(","))
            .build_lossy();
        entries.contains(&"*") || matcher.intercept(target).is_none()
    }
}

/// As in Go, a SOCKS proxy always resolves the names, which this machine may not know.
fn parse_proxy(text: &str) -> Option<Url> {
    let (scheme, rest) = text.split_once("://").unwrap_or(("http", text));
    let scheme = match scheme.to_lowercase().as_str() {
        "http" => "http",
        "https" => "https",
        "socks5" | "socks5h" => "socks5h",
        _ => return None,
    };
    Url::parse(&format!("{scheme}://{rest}")).ok()
}

fn in_either_case(name: &str) -> Option<String> {
    let values = [name.to_owned(), name.to_lowercase()].map(env::var);
    values.into_iter().flatten().find(|value| !value.is_empty())
}

impl Network {
    /// `silence` is how long it waits for the next bytes of a response.
    pub(super) fn client(&self, silence: Duration) -> Result<Client, HttpError> {
        let not_set_up = |error: reqwest::Error| {
            HttpError(format!(
                "HTTPS cannot be set up: {}",
                root_cause(&error.without_url())
            ))
        };
        let proxies = self.proxies.clone();
        let proxy =
            Proxy::custom(move |url| proxies.for_address(&url.as_str().parse().ok()?).ok()?);

        Client::builder()
            .user_agent(concat!("terraform-doctor/", env!("CARGO_PKG_VERSION")))
            .http1_only()
            .redirect(Policy::none())
            .connect_timeout(timeouts::answer())
            .timeout(silence)
            .pool_max_idle_per_host(idle_connections_per_host())
            .tls_backend_preconfigured(self.trust.tls_config()?)
            .proxy(proxy)
            .build()
            .map_err(not_set_up)
    }
}

/// How many idle connections to one host may be kept. Each is an open file, and every bucket is a
/// host of its own, so none is kept where open files are scarce.
pub fn idle_connections_per_host() -> usize {
    const PLENTY: u64 = 4096;

    if system::allow_more_open_files() < PLENTY {
        0
    } else {
        usize::MAX
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_exceptions_are_read_as_go_reads_them() {
        for (exceptions, address, is_proxied) in [
            ("a.test:8080", "http://a.test:8080/", false),
            ("a.test:8080", "http://a.test/", true),
            ("b.test, a.test:443", "https://x.a.test/", false),
            ("*.a.test", "https://x.a.test/", false),
            ("*", "http://10.0.0.1/", false),
            ("b.test", "http://127.0.0.2/", false),
        ] {
            let proxy = Some("HTTP://proxy.test".to_owned());
            let proxies = Proxies {
                http: proxy.clone(),
                https: proxy,
                exceptions: Some(exceptions.into()),
            };

            let chosen = proxies.for_address(&address.parse().unwrap()).unwrap();
            assert_eq!(chosen.is_some(), is_proxied, "{exceptions} {address}");
        }
    }
}
