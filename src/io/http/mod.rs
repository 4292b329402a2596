//! The one HTTP layer, for registries, modules and every backend.
//!
//! The AWS SDK signs and retries by itself, and takes its certificates, proxies and waits from here.
//! No error message holds a token, or the query or password of a URL.

mod body;
mod client;
mod documents;
mod netrc;
mod network;
mod reply;
mod request;
mod trust;
mod urls;
mod waits;

pub use reqwest::Method;

pub use self::body::TimedBody;
pub use self::client::Http;
#[cfg(feature = "s3")]
pub use self::client::MOST_THROTTLES;
pub use self::documents::HttpReply;
#[cfg(feature = "s3")]
pub use self::network::idle_connections_per_host;
pub use self::network::{Network, Proxies};
pub use self::reply::Reply;
pub use self::request::{Request, basic_login, escape_segment};
pub use self::trust::{Authorities, Trust};
pub use self::urls::{HttpError, resolve_url, shown};
#[cfg(feature = "s3")]
pub use self::waits::{Waits, retry_after};
