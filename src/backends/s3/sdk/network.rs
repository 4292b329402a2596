//! The HTTP client under the SDK, with a backend's proxy and certificates.
//!
//! Accounts with equal settings share one, and so its connections.

use anyhow::{Context, Result};
use aws_sdk_s3::config::SharedHttpClient;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};

use crate::backends::arguments::{Secret, expand_home, variable};
use crate::backends::s3::access::Network;
use crate::io::http::idle_connections_per_host;

/// Terraform sends nothing for this machine through a proxy.
const NEVER_PROXIED: &str = "localhost,127.0.0.0/8,::1";

/// `is_plain` says that the store is reached by `http://`. The SDK's client takes only one proxy.
pub fn http_client(network: &Network, is_plain: bool) -> Result<SharedHttpClient> {
    let proxy = proxy(network, is_plain)?;
    let tls = tls_context(network)?;
    let idle_connections = idle_connections_per_host();

    Ok(
        Builder::new().build_with_connector_fn(move |settings, components| {
            let mut connector = Connector::builder()
                .proxy_config(proxy.clone())
                .pool_max_idle_per_host(idle_connections)
                .tls_provider(Provider::Rustls(CryptoMode::AwsLc))
                .tls_context(tls.clone());

            connector.set_connector_settings(settings.cloned());
            connector.set_sleep_impl(components.and_then(|found| found.sleep_impl()));
            connector.build()
        }),
    )
}

/// An argument wins over its variable. `http_proxy` also serves HTTPS if nothing else does.
fn proxy(network: &Network, is_plain: bool) -> Result<ProxyConfig> {
    let Network {
        http_proxy,
        https_proxy,
        no_proxy,
        ..
    } = network.clone();
    if http_proxy.is_none() && https_proxy.is_none() && no_proxy.is_none() {
        return Ok(ProxyConfig::from_env());
    }

    let chosen = if is_plain {
        http_proxy
            .or(in_either_case("HTTP_PROXY"))
            .map(ProxyConfig::http)
    } else {
        let url = https_proxy.or(in_either_case("HTTPS_PROXY")).or(http_proxy);
        url.map(ProxyConfig::https)
    };
    let Some(chosen) = chosen else {
        return Ok(ProxyConfig::disabled());
    };

    // The SDK's own error would quote the URL, with its password.
    let chosen = chosen
        .ok()
        .context("the backend's proxy is not an HTTP URL")?;
    let exceptions = no_proxy.or(in_either_case("NO_PROXY")).unwrap_or_default();
    Ok(chosen.no_proxy(format!("{NEVER_PROXIED},{exceptions}")))
}

fn in_either_case(name: &str) -> Option<String> {
    variable(name).or_else(|| variable(&name.to_lowercase()))
}

fn tls_context(network: &Network) -> Result<TlsContext> {
    let mut store = TrustStore::default();

    if let Some(path) = network.ca_bundle.clone().or(variable("AWS_CA_BUNDLE")) {
        let pem = Secret::File(expand_home(&path))
            .read()
            .context("the CA bundle cannot be read")?;
        check_certificates(&pem)
            .with_context(|| format!("the CA bundle {path} is not certificates in PEM"))?;
        store = store.with_pem_certificate(pem);
    }
    Ok(TlsContext::builder().with_trust_store(store).build()?)
}

/// The SDK panics on a certificate that it cannot parse, where this other client returns an error.
fn check_certificates(pem: &str) -> Option<()> {
    let certificates = reqwest::Certificate::from_pem_bundle(pem.as_bytes()).ok();
    let certificates = certificates.filter(|found| !found.is_empty())?;
    reqwest::Client::builder()
        .tls_certs_only(certificates)
        .build()
        .ok()
        .map(drop)
}
