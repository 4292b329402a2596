//! Expands the short forms of a module's source into full URLs, as Terraform does.
//!
//! `init` records the long form, so two sources can be compared only after this.

use std::path::Path;

pub struct Expansion {
    /// The word that stands before `::` in the long form, such as `git`, if there is one.
    pub getter: Option<&'static str>,
    pub url: String,
    /// The folder inside the package that the short form names, or nothing.
    pub subfolder: String,
}

impl Expansion {
    fn new(getter: &'static str, url: String) -> Self {
        Self {
            getter: Some(getter),
            url,
            subfolder: String::new(),
        }
    }
}

/// `address` has no scheme, no `//SUBFOLDER` and no query.
pub fn expand(address: &str) -> Option<Expansion> {
    repository_on("github.com", address)
        .or_else(|| scp_style(address))
        .or_else(|| bitbucket(address))
        .or_else(|| google_storage(address))
        .or_else(|| amazon_s3(address))
        .or_else(|| absolute_path(address))
}

/// `HOST/OWNER/REPOSITORY`, after which further parts name a folder.
pub fn repository_on(host: &str, address: &str) -> Option<Expansion> {
    let mut parts = address
        .strip_prefix(host)?
        .strip_prefix('/')?
        .splitn(3, '/');
    let owner = parts.next()?;
    let repository = parts.next()?.trim_end_matches(".git");

    Some(Expansion {
        subfolder: parts.next().unwrap_or_default().to_owned(),
        ..Expansion::new("git", format!("https://{host}/{owner}/{repository}.git"))
    })
}

/// `git@HOST:PATH`. With another user name, Terraform does not take it for git.
fn scp_style(address: &str) -> Option<Expansion> {
    let (host, path) = address.strip_prefix("git@")?.split_once(':')?;
    let path = path.strip_prefix('/').unwrap_or(path);
    Some(Expansion::new("git", format!("ssh://git@{host}/{path}")))
}

fn bitbucket(address: &str) -> Option<Expansion> {
    let path = address.strip_prefix("bitbucket.org/")?;
    let url = format!(
        "https://bitbucket.org/{}.git",
        path.trim_end_matches(".git")
    );
    Some(Expansion::new("git", url))
}

fn google_storage(address: &str) -> Option<Expansion> {
    let (_, path) = address.split_once("googleapis.com/")?;
    let url = format!("https://www.googleapis.com/{path}");
    Some(Expansion::new("gcs", url))
}

/// The bucket may be the first part of the host or of the path.
fn amazon_s3(address: &str) -> Option<Expansion> {
    let (start, path) = address.split_once(".amazonaws.com/")?;
    let url = match start.split_once('.') {
        Some((bucket, service)) => format!("https://{service}.amazonaws.com/{bucket}/{path}"),
        None => format!("https://{address}"),
    };
    Some(Expansion::new("s3", url))
}

fn absolute_path(address: &str) -> Option<Expansion> {
    Path::new(address).is_absolute().then(|| Expansion {
        getter: None,
        url: format!("file:///{}", address.trim_start_matches('/')),
        subfolder: String::new(),
    })
}
