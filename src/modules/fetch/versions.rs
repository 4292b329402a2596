//! Lists the releases of a module that came after the one in use, from the oldest on.
//!
//! In a repository those are the tags with the same prefix as the ref, so that `vpc-1.2.0` leads to
//! `vpc-1.3.0` and not to `dns-2.0.0`. A prerelease is never offered.

use semver::Version;

use super::git::Tags;
use crate::value::addr::{GitSource, PackageAddress, RegistryModule};
use crate::value::constraint::{VersionChoice, parse_version};
use crate::value::release::Tool;

/// The fewest digits that are taken for a commit's hash.
const SHORTEST_HASH: usize = 7;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freshness {
    /// The list that the cache has.
    Cached,
    /// With `--online`, the list as it is now.
    Fresh,
}

#[derive(Clone, PartialEq)]
pub struct NewerVersions {
    pub current: Version,
    pub newer: Vec<NewerVersion>,
}

#[derive(Clone, PartialEq)]
pub struct NewerVersion {
    pub version: Version,
    /// What the user would write as `version` or `ref`.
    pub written: String,
    pub address: PackageAddress,
}

impl NewerVersions {
    fn among(current: Version, mut all: Vec<NewerVersion>) -> Self {
        all.retain(|other| {
            other.version.pre.is_empty() && other.version.cmp_precedence(&current).is_gt()
        });
        all.sort_by(|a, b| a.version.cmp(&b.version));
        all.dedup_by(|a, b| a.version == b.version);

        Self {
            current,
            newer: all,
        }
    }
}

pub fn registry_address(module: &RegistryModule, version: &Version, tool: Tool) -> PackageAddress {
    PackageAddress::Registry {
        module: module.clone(),
        version: VersionChoice::Exactly(version.clone()),
        tool,
    }
}

pub fn in_registry(
    module: &RegistryModule,
    tool: Tool,
    current: &Version,
    published: &[Version],
) -> NewerVersions {
    let all = published.iter().map(|version| NewerVersion {
        version: version.clone(),
        written: version.to_string(),
        address: registry_address(module, version, tool),
    });
    NewerVersions::among(current.clone(), all.collect())
}

/// Whether the ref is a version tag, or a hash that may have one. A branch has no newer versions.
pub fn may_name_a_version(source: &GitSource) -> bool {
    let reference = source.reference.as_deref().unwrap_or_default();
    is_hash(reference) || VersionTag::parse(reference).is_some()
}

pub fn among_tags(source: &GitSource, tags: &Tags) -> Option<NewerVersions> {
    let reference = source.reference.as_deref()?;
    let name = reference
        .trim_start_matches("refs/")
        .trim_start_matches("tags/");

    let current = if is_hash(name) {
        let of_commit = tags.iter().filter(|(_, commit)| commit.starts_with(name));
        of_commit
            .filter_map(|(tag, _)| VersionTag::parse(tag))
            .max_by(|a, b| a.version.cmp(&b.version))?
    } else {
        VersionTag::parse(name)?
    };

    let mut all = Vec::new();
    for tag in tags.keys() {
        if let Some(parsed) = VersionTag::parse(tag)
            && parsed.prefix == current.prefix
        {
            all.push(NewerVersion {
                version: parsed.version,
                written: tag.clone(),
                address: PackageAddress::Git(source.at(Some(tag))),
            });
        }
    }
    Some(NewerVersions::among(current.version, all))
}

fn is_hash(reference: &str) -> bool {
    reference.len() >= SHORTEST_HASH && reference.chars().all(|c| c.is_ascii_hexdigit())
}

struct VersionTag<'a> {
    /// What stands before the version and its `v`, such as `vpc-` or nothing.
    prefix: &'a str,
    version: Version,
}

impl<'a> VersionTag<'a> {
    /// The version starts at the first word from which the rest is one. A word that is a bare
    /// number, as in `route-53-1.2.0`, is passed over while a later one has a dot.
    fn parse(tag: &'a str) -> Option<Self> {
        let after_separators = tag
            .match_indices(['/', '-', '_', '@'])
            .map(|(at, _)| at + 1);
        let starts: Vec<usize> = [0].into_iter().chain(after_separators).collect();

        let mut readings = starts.iter().filter_map(|&start| {
            let (prefix, rest) = tag.split_at(start);
            let first_word = rest.split('-').next()?;
            let is_numeric = first_word
                .trim_start_matches('v')
                .chars()
                .all(|c| c.is_ascii_digit() || c == '.');
            let is_whole = first_word.contains('.') || first_word == rest;

            let version = parse_version(rest).filter(|_| is_numeric && is_whole)?;
            Some(Self { prefix, version })
        });
        readings.next()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn newer_than(reference: &str) -> Option<Vec<String>> {
        let names =
            "1.9.0 v1.10.0 v2.0.0-rc1 v2.0.0 latest route-53-1.0.0 route-53-v1.1.0 s3/v9.0.0";
        let tags = names
            .split(' ')
            .enumerate()
            .map(|(index, name)| (name.to_owned(), format!("abcdef{index}000")))
            .collect();
        let source = GitSource::new("https://h.test/r".parse().unwrap()).at(Some(reference));

        let versions = among_tags(&source, &tags)?;
        Some(
            versions
                .newer
                .into_iter()
                .map(|newer| newer.written)
                .collect(),
        )
    }

    #[test]
    fn newer_tags_have_the_prefix_of_the_ref() {
        assert_eq!(newer_than("tags/1.9.0").unwrap(), ["v1.10.0", "v2.0.0"]);
        assert_eq!(newer_than("route-53-1.0.0").unwrap(), ["route-53-v1.1.0"]);
        assert_eq!(newer_than("main"), None);
    }

    #[test]
    fn a_hash_counts_as_the_tag_of_its_commit() {
        assert_eq!(newer_than("abcdef1").unwrap(), ["v2.0.0"]);
        assert_eq!(newer_than("abcdef4"), None);
    }
}
