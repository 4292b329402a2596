//! Parses the source of a module that is not local, by Terraform's grammar or by Terragrunt's.
//!
//! Two spellings of one source give equal values. A source may hold a credential, so nothing here has
//! `Debug`. Whether a source is safe to fetch is not judged here.

use url::Url;

use super::git_source::GitSource;
use super::hosted_source::{HostedSource, Hosting};
use super::registry_module::RegistryModule;
use super::shorthand::{self, Expansion};
use crate::value::package;
use crate::value::release::Tool;
use crate::value::words::clip;

/// How much of an unknown word before `::` is shown. More could be a credential.
const LONGEST_GETTER: usize = 10;

#[derive(Clone, PartialEq, Eq)]
pub struct RemoteSource {
    pub package: PackageSource,
    /// The module's folder inside the package. It is empty for the top one.
    pub subfolder: String,
}

#[derive(Clone, PartialEq, Eq)]
pub enum PackageSource {
    Registry(RegistryModule),
    Git(GitSource),
    Hosted(HostedSource),
    /// A kind that is never fetched.
    Other {
        /// The word before `::`, or else the scheme.
        getter: String,
        url: Url,
    },
}

impl RemoteSource {
    /// The `source` of a `module` block. None if Terraform would not understand it either.
    pub fn parse(text: &str, tool: Tool) -> Option<Self> {
        let parts = SourceParts::of(text);
        if parts.getter.is_none()
            && parts.query.is_empty()
            && let Some(module) = RegistryModule::parse(parts.address, tool.registry())
        {
            return Self::new(PackageSource::Registry(module), parts.subfolder);
        }
        parts.into_direct(shorthand::expand)
    }

    /// What a registry or a page points to, which cannot be another registry address.
    pub fn parse_direct(text: &str) -> Option<Self> {
        SourceParts::of(text).into_direct(shorthand::expand)
    }

    /// The `source` of a Terragrunt unit. For a `tfr://` address it also gives the `version`, if any.
    pub fn parse_terragrunt(text: &str, default_host: &str) -> Option<(Self, Option<String>)> {
        let parts = SourceParts::of(without_scheme_of_git_host(text));
        let Some(address) = parts.address.strip_prefix("tfr://") else {
            return Some((parts.into_direct(expand_for_terragrunt)?, None));
        };

        let module = match address.split_once('/')? {
            ("", path) => RegistryModule::on_host(default_host, path),
            (host, path) => RegistryModule::on_host(host, path),
        };
        let query = parts.query.trim_start_matches('?').as_bytes();
        let version = url::form_urlencoded::parse(query)
            .find(|(name, _)| name == "version")
            .map(|(_, value)| value.into_owned());

        let source = Self::new(PackageSource::Registry(module?), parts.subfolder)?;
        Some((source, version))
    }

    fn new(package: PackageSource, subfolder: &str) -> Option<Self> {
        Some(Self {
            package,
            subfolder: package::clean(subfolder)?,
        })
    }
}

impl PackageSource {
    /// What kind of source it is, in words that follow "comes from".
    pub fn kind(&self) -> String {
        let getter = match self {
            Self::Registry(_) => return "a registry".into(),
            Self::Git(_) => return "a git repository".into(),
            Self::Hosted(_) => return "a web server or a bucket".into(),
            Self::Other { getter, .. } => getter,
        };

        let noun = match getter.as_str() {
            "hg" => "a Mercurial repository",
            "oci" => "an OCI registry",
            "file" => "an absolute path",
            _ => "an unknown kind of source",
        };
        format!("{noun} ({})", clip(getter, LONGEST_GETTER))
    }
}

/// `GETTER::ADDRESS//SUBFOLDER?QUERY`, of which only the address must be there.
struct SourceParts<'a> {
    getter: Option<&'a str>,
    address: &'a str,
    subfolder: &'a str,
    /// With its `?`.
    query: &'a str,
}

impl<'a> SourceParts<'a> {
    fn of(text: &'a str) -> Self {
        let forced = text
            .split_once("::")
            .filter(|(getter, _)| getter.chars().all(|c| c.is_ascii_alphanumeric()));
        let rest = forced.map_or(text, |(_, rest)| rest);
        let (before_query, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));

        let after_scheme = before_query.find("://").map_or(0, |at| at + "://".len());
        let (address, subfolder) = match before_query[after_scheme..].find("//") {
            Some(at) => before_query.split_at(after_scheme + at),
            None => (before_query, ""),
        };
        Self {
            getter: forced.map(|(getter, _)| getter),
            address,
            subfolder,
            query,
        }
    }

    fn into_direct(self, expand: fn(&str) -> Option<Expansion>) -> Option<RemoteSource> {
        let expansion = if self.address.contains("://") {
            Expansion {
                getter: None,
                url: self.address.to_owned(),
                subfolder: String::new(),
            }
        } else {
            expand(self.address)?
        };

        // The URL parser would drop a line break, and a `#` is most likely part of a password.
        let text = format!("{}{}", expansion.url, self.query);
        if text.contains(|c: char| c.is_control() || c == '#') {
            return None;
        }

        let url = Url::parse(&text).ok()?;
        let getter = self.getter.or(expansion.getter).unwrap_or(url.scheme());
        let package = match getter {
            "git" => PackageSource::Git(GitSource::new(url)),
            "http" | "https" => PackageSource::Hosted(HostedSource {
                service: Hosting::Web,
                url,
            }),
            "s3" => PackageSource::Hosted(HostedSource {
                service: Hosting::S3,
                url,
            }),
            "gcs" => PackageSource::Hosted(HostedSource {
                service: Hosting::Gcs,
                url,
            }),
            _ => PackageSource::Other {
                getter: getter.to_owned(),
                url,
            },
        };
        RemoteSource::new(
            package,
            &package::join(&expansion.subfolder, self.subfolder),
        )
    }
}

/// Terragrunt takes `https://github.com/acme/vpc` for a repository, and not for a page.
fn without_scheme_of_git_host(text: &str) -> &str {
    let rest = text.strip_prefix("https://").unwrap_or(text);
    let git_hosts = ["github.com/", "gitlab.com/", "bitbucket.org/"];

    if git_hosts.iter().any(|host| rest.starts_with(host)) {
        rest
    } else {
        text
    }
}

fn expand_for_terragrunt(address: &str) -> Option<Expansion> {
    shorthand::repository_on("gitlab.com", address).or_else(|| shorthand::expand(address))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parse(text: &str) -> RemoteSource {
        RemoteSource::parse(text, Tool::Terraform).unwrap_or_else(|| panic!("{text}"))
    }

    #[test]
    fn a_source_equals_the_long_form_that_init_records() {
        for (short, long) in [
            ("a/b/aws//m/", "registry.terraform.io/a/b/aws//m"),
            ("github.com/o/r", "git::https://github.com/o/r.git"),
            (
                "github.com/o/r/a//b?ref=tags/1",
                "git::https://github.com/o/r.git//a/b?ref=tags%2F1",
            ),
            ("bitbucket.org/o/r", "git::https://bitbucket.org/o/r.git"),
            (
                "git@h.test:o/r.git//m?ref=1&depth=1",
                "git::ssh://git@h.test/o/r.git//m?depth=1&ref=1",
            ),
            ("git::/srv/r", "git::file:///srv/r"),
            ("/srv/m", "file:///srv/m"),
            (
                "b.s3-eu-west-1.amazonaws.com/m.zip",
                "s3::https://s3-eu-west-1.amazonaws.com/b/m.zip",
            ),
        ] {
            assert!(parse(short) == parse(long), "{short}");
        }
    }

    #[test]
    fn every_part_of_a_source_tells_it_from_another() {
        let sources = [
            "github.com/o/r//new/vpc?ref=1",
            "github.com/o/r//old/vpc?ref=1",
            "github.com/p/r//old/vpc?ref=1",
            "github.com/p/r//old/vpc?ref=2",
            "a/b/aws",
            "a/c/aws",
            "h.test/a/c/aws",
        ];
        for pair in sources.windows(2) {
            assert!(parse(pair[0]) != parse(pair[1]), "{pair:?}");
        }
    }

    #[test]
    fn what_terraform_refuses_does_not_parse() {
        for text in [
            "a/b/AWS",
            "h.test/a",
            "a/b/c//../d",
            "me@h.test:r",
            "git::./r",
        ] {
            assert!(
                RemoteSource::parse(text, Tool::Terraform).is_none(),
                "{text}"
            );
        }
    }

    #[test]
    fn a_git_source_is_shown_without_its_credentials() {
        for text in [
            "git::https://me:secret@h.test/r.git?ref=v1&sshkey=secret&token=secret",
            "git::https://h.test/r.git?ref=v1?sshkey=secret",
            "git::https://sec/ret@h.test/r.git?ref=v1",
        ] {
            let PackageSource::Git(source) = parse(text).package else {
                panic!("{text}")
            };
            assert_eq!(source.to_string(), "h.test/r@v1");
        }
    }

    #[test]
    fn terragrunt_names_a_registry_with_a_scheme() {
        let (source, version) =
            RemoteSource::parse_terragrunt("tfr:///a/b/aws//m?version=1.2.0", "h.test").unwrap();

        assert!(source == parse("h.test/a/b/aws//m"));
        assert_eq!(version.as_deref(), Some("1.2.0"));
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]

        #[test]
        fn no_source_panics_or_leaves_its_package(text in "(git::|tfr://|git@|github.com/)?[a.:/?@=é]{0,20}") {
            let of_unit = RemoteSource::parse_terragrunt(&text, "h.test").map(|(source, _)| source);
            for source in RemoteSource::parse(&text, Tool::Tofu).into_iter().chain(of_unit) {
                prop_assert!(source.subfolder.split('/').all(|part| part != ".."));
            }
        }
    }
}
