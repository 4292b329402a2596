//! The HTTP client under the SDK, with the certificates, proxies and waits of `io/http`.
//!
//! The SDK's own client takes no verifier of certificates and no SOCKS proxy. reqwest would take `./` and `../` out of a
//! path, and so reach another key.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpClient, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_types::body::SdkBody;
use hyper::body::Incoming;
use hyper::header::PROXY_AUTHORIZATION;
use hyper_rustls::HttpsConnector;
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::ClientConfig;

use super::route::Route;
use crate::backends::arguments::{Secret, expand_home, variable};
use crate::backends::s3::access::Network;
use crate::io::http::{
    Authorities, MOST_THROTTLES, Trust, Waits, idle_connections_per_host, retry_after,
};
use crate::io::timeouts;

#[derive(Clone)]
struct Connector {
    client: Client<HttpsConnector<Route>, SdkBody>,
    route: Route,
    /// For an answer to begin. The SDK sets a short one for the metadata service.
    timeout: Option<Duration>,
}

pub fn http_client(network: &Network) -> Result<SharedHttpClient> {
    let tls = Arc::new(tls_config(network)?);
    let route = Route::new(&network.proxies, Arc::clone(&tls));
    let client = Client::builder(TokioExecutor::new())
        .pool_timer(TokioTimer::new())
        .pool_max_idle_per_host(idle_connections_per_host())
        .build(HttpsConnector::from((route.clone(), tls)));

    Ok(http_client_fn(move |settings, _| {
        SharedHttpConnector::new(Connector {
            client: client.clone(),
            route: route.clone(),
            timeout: settings.read_timeout(),
        })
    }))
}

fn tls_config(network: &Network) -> Result<ClientConfig> {
    let mut trust = Trust {
        skips_verification: network.is_insecure,
        ..Trust::default()
    };
    let Some(path) = network.ca_bundle.clone().or(variable("AWS_CA_BUNDLE")) else {
        return Ok(trust.tls_config()?);
    };

    let pem = Secret::File(expand_home(&path))
        .read()
        .context("the CA bundle cannot be read")?;
    trust.authorities = Authorities::SystemAnd(pem);
    trust
        .tls_config()
        .with_context(|| format!("the CA bundle {path}"))
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        HttpConnectorFuture::new(self.clone().send(request))
    }
}

impl Connector {
    /// The SDK tries again by itself, but does not read `Retry-After`, with which other stores than Amazon's throttle.
    async fn send(self, mut request: HttpRequest) -> Result<HttpResponse, ConnectorError> {
        let (mut throttles, mut waits) = (0, Waits::default());

        loop {
            let copy = request.try_clone().filter(|_| throttles < MOST_THROTTLES);
            let (host, response) = self.send_once(request).await?;
            let asked = retry_after(response.headers())
                .filter(|_| matches!(response.status().as_u16(), 429 | 503));
            let Some((copy, asked)) = copy.zip(asked) else {
                let response = HttpResponse::try_from(response.map(SdkBody::from_body_1_x));
                return response.map_err(|error| ConnectorError::other(error.into(), None));
            };

            // This blocks only the thread that waits for this request.
            waits
                .pause(&host, Some(asked))
                .map_err(|error| ConnectorError::user(error.into()))?;
            (request, throttles) = (copy, throttles + 1);
        }
    }

    async fn send_once(
        &self,
        request: HttpRequest,
    ) -> Result<(String, http::Response<Incoming>), ConnectorError> {
        let size = request.body().content_length().unwrap_or(0);
        let mut request = request
            .try_into_http1x()
            .map_err(|error| ConnectorError::user(error.into()))?;
        if let Some(login) = self.route.login_for_forwarding(request.uri()) {
            request.headers_mut().insert(PROXY_AUTHORIZATION, login);
        }

        let host = request.uri().host().unwrap_or_default().to_owned();
        let limit = self.timeout.unwrap_or_else(timeouts::state_silence) + timeouts::upload(size);
        match tokio::time::timeout(limit, self.client.request(request)).await {
            Ok(Ok(response)) => Ok((host, response)),
            Ok(Err(error)) => Err(ConnectorError::io(error.into())),
            Err(_) => Err(ConnectorError::timeout("it did not answer in time".into())),
        }
    }
}

/// The proxies' passwords must not be shown.
impl fmt::Debug for Connector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connector")
    }
}
