//! Decides which addresses may be fetched.
//!
//! A source is judged as it is written. Where the user's own `insteadOf` or `host` block then leads is
//! the user's business. A refusal never quotes the part that it refuses, which may be a credential.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::value::addr::{GitSource, PackageAddress};

/// Who wrote an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writer {
    /// The scanned code, which may name a repository on this machine or one without encryption.
    ScannedCode,
    /// A registry or a remote module, which may do neither.
    ThirdParty,
}

/// The hosts of `--module-hosts`. With none, every host is allowed.
#[derive(Clone, Default)]
pub struct ModuleHosts(Vec<String>);

impl ModuleHosts {
    /// Each pattern is `HOST`, `HOST:PORT` or `*.DOMAIN`.
    pub fn parse(patterns: &[String]) -> Result<Self, String> {
        let mut hosts = Vec::new();
        for pattern in patterns {
            let host = pattern.trim().to_lowercase();
            if !is_plain(host.strip_prefix("*.").unwrap_or(&host), ":[]") {
                return Err(
                    "give host names such as github.com or *.example.com, and no URLs".into(),
                );
            }
            hosts.push(host);
        }
        Ok(Self(hosts))
    }

    pub fn is_limited(&self) -> bool {
        !self.0.is_empty()
    }

    /// `host` may have a port. A pattern with no port allows any.
    pub fn check_host(&self, host: &str) -> Result<(), String> {
        if !self.is_limited() || self.0.iter().any(|pattern| matches_host(pattern, host)) {
            return Ok(());
        }

        Err(match host {
            "" => "--module-hosts allows no repository on this machine".into(),
            _ => format!("{host} is not among --module-hosts"),
        })
    }

    pub fn check_package(&self, address: &PackageAddress, writer: Writer) -> Result<(), String> {
        match address {
            PackageAddress::Registry { module, .. } => self.check_host(&module.host),
            PackageAddress::Git(source) => {
                check_git_url(&source.url, writer)?;
                check_reference(source)?;
                if source.url.query().is_some() {
                    return Err("its address has a parameter other than `ref` and `depth`".into());
                }
                self.check_host(&host_of(&source.url))
            }
            PackageAddress::Hosted(source) => match source.url.scheme() {
                "https" => self.check_host(&host_of(&source.url)),
                "http" if writer == Writer::ScannedCode => self.check_host(&host_of(&source.url)),
                _ => Err("its address is not https".into()),
            },
        }
    }

    /// Judges an HTTP address that the server at `from`, which was allowed itself, points or
    /// redirects to.
    pub fn check_step(&self, from: &Url, to: &Url) -> Result<(), String> {
        if to.origin() == from.origin() {
            return Ok(());
        }
        if to.scheme() != "https" {
            return Err("it leads to an address that is not https".into());
        }
        self.check_host(&host_of(to))
    }
}

/// The host in lower case, with its port unless that is the scheme's usual one.
pub fn host_of(url: &Url) -> String {
    url[url::Position::BeforeHost..url::Position::AfterPort].to_lowercase()
}

fn matches_host(pattern: &str, host: &str) -> bool {
    let without_port = host.rsplit_once(':').map_or(host, |(name, _)| name);

    [host, without_port]
        .iter()
        .any(|name| match pattern.strip_prefix('*') {
            Some(domain) => name.ends_with(domain),
            None => *name == pattern,
        })
}

fn check_git_url(url: &Url, writer: Writer) -> Result<(), String> {
    match url.scheme() {
        "https" | "ssh" => {}
        "file" | "http" | "git" if writer == Writer::ScannedCode => {}
        scheme @ ("file" | "http" | "git") => {
            return Err(format!(
                "only the scanned code itself may name a repository with {scheme}://"
            ));
        }
        _ => return Err("git is used only with https, ssh, http, git and file addresses".into()),
    }

    let decoded = percent_decode_str(url.as_str()).decode_utf8_lossy();
    let is_safe = match url.scheme() {
        "file" => url.host().is_none(),
        "http" | "https" => has_plain_host(url),
        // Git decodes these before it looks for the host, and takes any `@[` for the start of one.
        _ => has_plain_host(url) && has_plain_user(url) && !decoded_path(url).contains('['),
    };
    if !is_safe || decoded.contains(char::is_control) {
        return Err("its host or user could be taken for an option or for another host".into());
    }
    Ok(())
}

fn has_plain_host(url: &Url) -> bool {
    url.host_str().is_some_and(|host| is_plain(host, ":[]"))
}

/// Some services have an e-mail address for a user name.
fn has_plain_user(url: &Url) -> bool {
    let user = percent_decode_str(url.username()).decode_utf8_lossy();
    url.password().is_none() && (user.is_empty() || is_plain(&user, "@+"))
}

fn decoded_path(url: &Url) -> String {
    let from_path = &url[url::Position::BeforePath..];
    percent_decode_str(from_path)
        .decode_utf8_lossy()
        .into_owned()
}

/// Whether a word has only letters, digits, `.`, `_`, `-` and `more`, and could be no option.
fn is_plain(word: &str, more: &str) -> bool {
    !word.is_empty()
        && !word.starts_with('-')
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c) || more.contains(c))
}

/// To `git fetch`, these characters would make a ref into a pattern or an order to write.
fn check_reference(source: &GitSource) -> Result<(), String> {
    let Some(reference) = &source.reference else {
        return Ok(());
    };

    let has_special = reference.contains(|c: char| ":*? ".contains(c) || c.is_control());
    if has_special || reference.starts_with(['-', '^', '+']) {
        return Err("its ref could be taken for an option or a pattern".into());
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_allowed(hosts: &[&str], url: &str, writer: Writer) -> bool {
        let hosts: Vec<String> = hosts.iter().map(ToString::to_string).collect();
        let address = PackageAddress::Git(GitSource::new(url.parse().unwrap()));

        let hosts = ModuleHosts::parse(&hosts).unwrap();
        hosts.check_package(&address, writer).is_ok()
    }

    #[test]
    fn no_part_of_a_source_becomes_an_option_or_another_host() {
        for url in [
            "ext://h.test/r",
            "ssh://-oX=y/r",
            "ssh://%2DoX@h.test/r",
            "ssh://other.test%2F@h.test/r",
            "ssh://h.test/r@[other.test]/r",
            "https://h.test/r%0Ahost=other.test",
            "file://h.test/r",
            "https://h.test/r?ref=--upload-pack=x",
            "https://h.test/r?ref=a:refs/heads/b",
            "https://h.test/r?ref=v*",
        ] {
            assert!(!is_allowed(&[], url, Writer::ScannedCode), "{url}");
        }
    }

    #[test]
    fn a_third_party_may_name_only_encrypted_addresses() {
        for url in ["file:///r", "http://h.test/r", "git://h.test/r"] {
            assert!(is_allowed(&[], url, Writer::ScannedCode), "{url}");
            assert!(!is_allowed(&[], url, Writer::ThirdParty), "{url}");
        }
        for url in [
            "https://me:p%40ss@h.test/r",
            "ssh://a@b.test@h.test:2022/r?ref=main~1",
        ] {
            assert!(is_allowed(&[], url, Writer::ThirdParty), "{url}");
        }
    }

    #[test]
    fn the_list_of_hosts_matches_whole_names() {
        let hosts = ["H.test", "*.corp.test", "port.test:8443"];
        for (url, expected) in [
            ("ssh://git@h.TEST:2222/r", true),
            ("https://git.corp.test/r", true),
            ("https://port.test:8443/r", true),
            ("https://port.test/r", false),
            ("https://notcorp.test/r", false),
            ("https://h.test.other.test/r", false),
            ("https://h.test@other.test/r", false),
            ("file:///r", false),
        ] {
            assert_eq!(
                is_allowed(&hosts, url, Writer::ScannedCode),
                expected,
                "{url}"
            );
        }
    }
}
