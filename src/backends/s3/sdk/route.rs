//! Opens a connection for the SDK, directly or through a proxy.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use hyper::Uri;
use hyper::header::HeaderValue;
use hyper::rt::{Read, ReadBufCursor, Write};
use hyper_rustls::{HttpsConnector, MaybeHttpsStream};
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::connect::{Connected, Connection, HttpConnector};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use hyper_util::rt::TokioIo;
use rustls::ClientConfig;
use tokio::net::TcpStream;
use tower::{BoxError, Service, ServiceExt};

use crate::io::http::{HttpError, Proxies};
use crate::io::timeouts;

#[derive(Clone)]
pub struct Route {
    proxies: Proxies,
    tcp: HttpConnector,
    tls: Arc<ClientConfig>,
}

pub struct Stream {
    /// It is encrypted only if it leads to an `https` proxy.
    inner: MaybeHttpsStream<TokioIo<TcpStream>>,
    /// Whether a proxy reads its requests, and so needs their whole URLs.
    is_forwarded: bool,
}

impl Route {
    pub fn new(proxies: &Proxies, tls: Arc<ClientConfig>) -> Self {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(timeouts::answer()));
        Self {
            proxies: proxies.clone(),
            tcp,
            tls,
        }
    }

    /// The matcher takes the login out of the proxy's URL.
    fn proxy_for(&self, target: &Uri) -> Result<Option<Intercept>, HttpError> {
        let proxy = self.proxies.for_address(target)?;
        Ok(proxy.and_then(|url| {
            Matcher::builder()
                .all(url.as_str())
                .build_lossy()
                .intercept(target)
        }))
    }

    /// Without TLS there is no tunnel, so each request has to carry the proxy's login.
    pub fn login_for_forwarding(&self, target: &Uri) -> Option<HeaderValue> {
        let proxy = self.proxy_for(target).ok()?.filter(|_| is_plain(target))?;
        proxy.basic_auth().cloned()
    }

    async fn open(self, target: Uri) -> Result<Stream, BoxError> {
        let through = |inner| Stream {
            inner,
            is_forwarded: false,
        };
        let Some(proxy) = self.proxy_for(&target)? else {
            return Ok(through(self.tcp.oneshot(target).await?.into()));
        };
        let address = proxy.uri().clone();

        if address.scheme_str() == Some("socks5h") {
            let mut socks = SocksV5::new(address, self.tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.to_owned(), password.to_owned());
            }
            return Ok(through(socks.oneshot(target).await?.into()));
        }

        let to_proxy = HttpsConnector::from((self.tcp, self.tls));
        if is_plain(&target) {
            return Ok(Stream {
                inner: to_proxy.oneshot(address).await?,
                is_forwarded: true,
            });
        }
        let mut tunnel = Tunnel::new(address, to_proxy);
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        Ok(through(tunnel.oneshot(target).await?))
    }
}

fn is_plain(target: &Uri) -> bool {
    target.scheme_str() == Some("http")
}

impl Service<Uri> for Route {
    type Response = Stream;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Stream, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        Box::pin(self.clone().open(target))
    }
}

impl Connection for Stream {
    fn connected(&self) -> Connected {
        self.inner.connected().proxy(self.is_forwarded)
    }
}

impl Read for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        buffer: ReadBufCursor,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_read(cx, buffer)
    }
}

impl Write for Stream {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.inner).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.inner).poll_shutdown(cx)
    }
}
