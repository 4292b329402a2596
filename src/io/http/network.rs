//! How a connection is made: through which proxy, and with which certificates.
//!
//! A proxy's URL may hold a password, so these types have no `Debug`, and no error quotes one.

use std::env;
use std::time::Duration;

use reqwest::blocking::Client;
use reqwest::redirect::Policy;
use reqwest::{NoProxy, Proxy};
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
    /// The proxy for `http` or `https` addresses. The backend's `http` one also serves the others if nothing else does.
    pub fn for_scheme(&self, scheme: &str) -> Result<Option<Url>, HttpError> {
        let written = match scheme {
            "http" => self.http.clone().or_else(|| in_either_case("HTTP_PROXY")),
            _ => self
                .https
                .clone()
                .or_else(|| in_either_case("HTTPS_PROXY"))
                .or(self.http.clone()),
        };
        let is_off = self.exceptions().split(',').any(|host| host.trim() == "*");
        let Some(written) = written
            .or_else(|| in_either_case("ALL_PROXY"))
            .filter(|_| !is_off)
        else {
            return Ok(None);
        };

        // As in Go, a SOCKS proxy always resolves the names, which this machine may not know.
        let url = match written.split_once("://") {
            None => Url::parse(&format!("http://{written}")).ok(),
            Some(("http" | "https", _)) => Url::parse(&written).ok(),
            Some(("socks5" | "socks5h", rest)) => Url::parse(&format!("socks5h://{rest}")).ok(),
            Some(_) => None,
        };
        url.map(Some).ok_or_else(|| {
            HttpError(format!(
                "the proxy for {scheme} is not an HTTP URL, and not a socks5 one"
            ))
        })
    }

    /// The hosts that are reached directly, in the form of `NO_PROXY`.
    pub fn exceptions(&self) -> String {
        let named = self
            .exceptions
            .clone()
            .or_else(|| in_either_case("NO_PROXY"));
        format!("{NEVER_PROXIED},{}", named.unwrap_or_default())
    }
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
        let mut builder = Client::builder()
            .user_agent(concat!("terraform-doctor/", env!("CARGO_PKG_VERSION")))
            .http1_only()
            .redirect(Policy::none())
            .connect_timeout(timeouts::answer())
            .timeout(silence)
            .pool_max_idle_per_host(idle_connections_per_host())
            .tls_backend_preconfigured(self.trust.tls_config()?)
            .no_proxy();

        let http = self.proxies.for_scheme("http")?.map(Proxy::http);
        let https = self.proxies.for_scheme("https")?.map(Proxy::https);
        for proxy in http.into_iter().chain(https) {
            let exceptions = NoProxy::from_string(&self.proxies.exceptions());
            builder = builder.proxy(proxy.map_err(not_set_up)?.no_proxy(exceptions));
        }
        builder.build().map_err(not_set_up)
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
