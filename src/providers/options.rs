//! The user's choices about where providers may be looked up.

use std::path::PathBuf;

use url::Url;

use crate::io::http::shown;
use crate::value::path::FilePath;

#[derive(Clone)]
pub struct LookupOptions {
    /// The mirrors given with `--mirror`. They are asked even without `--online`.
    pub mirrors: Vec<Mirror>,
    /// Whether registries, and the network mirrors of the CLI configuration, may be asked.
    pub online: bool,
    /// The folder of the hash cache, if one is used.
    pub cache_dir: Option<PathBuf>,
}

#[derive(Clone)]
pub enum Mirror {
    Folder(FilePath),
    Network(Url),
}

impl Mirror {
    /// The network mirror whose base URL is `text`.
    pub fn network(text: &str) -> Result<Self, String> {
        parse_mirror_url(text).map(Self::Network)
    }
}

/// Parses the base URL of a network mirror, and makes it end in one slash.
pub fn parse_mirror_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/')))
        .map_err(|why| format!("a mirror's URL is invalid: {why}"))?;

    // Hashes that came over plain HTTP prove nothing, so it is allowed only on this computer.
    let is_loopback = matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
    let is_secure = url.scheme() == "https" || (url.scheme() == "http" && is_loopback);
    if !is_secure {
        return Err(format!(
            "the mirror {} must be reached over https",
            shown(&url)
        ));
    }
    Ok(url)
}
