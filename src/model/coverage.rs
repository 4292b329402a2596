//! Weighs the evidence for one lock entry: which platforms work, and which hashes may be added.

use std::collections::BTreeMap;

use semver::Version;

use super::evidence::{Hashes, LookupError, Package, SignedSums, SourceHashes, SourceKind};
use crate::value::platform::Platform;

#[derive(Clone, Debug, PartialEq)]
pub enum PlatformCoverage {
    Covered,
    /// Its h1 is not recorded. `zh` says whether its zh is, if that is known.
    Missing {
        zh: Option<bool>,
    },
    /// There are too few h1 hashes for it and the others with this verdict; which lack one is not known.
    TooFewHashes,
    /// With whatever kept the sources from answering.
    Unknown(Vec<String>),
    Unavailable {
        nearest: Option<Version>,
    },
    Mismatch,
    /// The entry has no hashes, so any package passes.
    Unchecked,
}

#[derive(Default)]
pub struct EntryCoverage {
    /// For the platforms that the user named.
    pub by_platform: BTreeMap<Platform, PlatformCoverage>,
    /// Contradictions, each about one platform or about the whole release.
    pub mismatches: Vec<(Option<Platform>, String)>,
    /// The source that is known to lack this version altogether.
    pub absent_from: Option<String>,
    /// The source that says which platforms exist.
    pub publisher: String,
    /// What a repair may add. Nothing, as long as there is any contradiction.
    pub additions: Hashes,
    /// The platforms that work once the additions are made.
    pub covered_after_repair: Vec<Platform>,
}

impl EntryCoverage {
    pub fn platforms<'a>(
        &'a self,
        verdict: &'a PlatformCoverage,
    ) -> impl Iterator<Item = &'a Platform> {
        self.by_platform
            .iter()
            .filter(move |(_, own)| *own == verdict)
            .map(|(platform, _)| platform)
    }
}

struct Case<'a> {
    recorded: &'a Hashes,
    sources: &'a [SourceHashes],
    signed: Option<&'a SignedSums>,
}

/// `named` are the platforms to judge, and `wanted` those for which to find hashes.
pub fn assess(
    version: &Version,
    recorded: &Hashes,
    named: &[Platform],
    wanted: &[Platform],
    sources: &[SourceHashes],
) -> EntryCoverage {
    let case = Case {
        recorded,
        sources,
        signed: sources.iter().find_map(|source| source.signed.as_deref()),
    };
    let mut assessment = EntryCoverage {
        mismatches: case.mismatches(wanted),
        ..EntryCoverage::default()
    };
    if let Some((source, (platforms, _))) = sources
        .iter()
        .find_map(|source| Some((source, source.published.as_ref()?)))
    {
        let is_elsewhere = case.trusted().any(|other| other.hashes().next().is_some());
        assessment.absent_from =
            (platforms.is_empty() && !is_elsewhere).then(|| source.name.clone());
        assessment.publisher.clone_from(&source.name);
    }
    for platform in named {
        let disputed = assessment
            .mismatches
            .iter()
            .any(|(about, _)| about.as_ref().is_none_or(|about| about == platform));
        let verdict = if disputed {
            PlatformCoverage::Mismatch
        } else {
            case.verdict(version, platform)
        };
        assessment.by_platform.insert(platform.clone(), verdict);
    }
    case.count(&mut assessment.by_platform);
    if assessment.mismatches.is_empty() {
        case.add(wanted, &mut assessment);
    }
    assessment
}

impl Case<'_> {
    fn trusted(&self) -> impl Iterator<Item = &SourceHashes> {
        self.sources
            .iter()
            .filter(|source| source.role != SourceKind::LocalCache)
    }

    fn is_covered(&self, platform: &Platform) -> bool {
        let zip_fails = |source: &SourceHashes| {
            source.packages.get(platform).is_some_and(|zip| {
                self.recorded.contains(&zip.h1) && !zip.works_with(self.recorded)
            })
        };
        self.sources
            .iter()
            .any(|source| source.confirms(platform, self.recorded))
            && !self.trusted().any(zip_fails)
    }

    /// Whether a recorded zh is in no signed list, and so could be any platform's.
    fn has_unsigned_zh(&self) -> bool {
        self.recorded
            .iter()
            .any(|hash| hash.is_zh() && self.signed.is_none_or(|signed| !signed.contains(hash)))
    }

    fn mismatches(&self, wanted: &[Platform]) -> Vec<(Option<Platform>, String)> {
        let mut found = Vec::new();
        for source in self.trusted() {
            for (platform, trouble) in &source.troubles {
                if let LookupError::Corrupt(why) = trouble {
                    found.push((platform.clone(), why.clone()));
                }
            }
            // Other platforms are only looked at in order to place the recorded hashes.
            for (platform, package) in source
                .packages
                .iter()
                .filter(|(platform, _)| wanted.is_empty() || wanted.contains(platform))
            {
                let why = self.contradiction(source, platform, package);
                found.extend(why.map(|why| {
                    (
                        Some(platform.clone()),
                        format!("the {platform} package from {} {why}", source.name),
                    )
                }));
            }
        }
        let has_zh = self.recorded.iter().any(|hash| hash.is_zh());
        // A mirror need not hold every platform, so it disputes nothing unless it has one that matters.
        let here = [Platform::current()];
        let matters = |source: &SourceHashes| {
            let has_one = if wanted.is_empty() { &here[..] } else { wanted }
                .iter()
                .any(|platform| source.has(platform));
            has_one || source.signed.is_some()
        };
        // A folder or a list of h1 hashes says nothing about a zh.
        let comparable = |source: &&SourceHashes| match has_zh {
            true => source.signed.is_some(),
            false => !source.partial && source.troubles.is_empty() && matters(source),
        };
        if found.is_empty()
            && !self
                .sources
                .iter()
                .any(|source| source.accounts_for(self.recorded))
        {
            let source = self.trusted().find(comparable);
            found.extend(source.map(|source| {
                (
                    None,
                    format!(
                        "none of the recorded hashes belongs to a package from {}",
                        source.name
                    ),
                )
            }));
        }
        found
    }

    fn contradiction(
        &self,
        source: &SourceHashes,
        platform: &Platform,
        package: &Package,
    ) -> Option<&'static str> {
        if package.hashes().any(|hash| self.recorded.contains(hash)) {
            return None;
        }
        let signed_zh = self.signed.and_then(|signed| signed.of(platform));
        if package
            .zh
            .as_ref()
            .zip(signed_zh)
            .is_some_and(|(own, signed)| own != signed)
        {
            return Some("is not the one in the registry's signed SHA256SUMS");
        }
        let is_foreign = |hash| {
            self.trusted()
                .all(|source| source.hashes().all(|known| known != hash))
        };
        if package.zh.is_some()
            && self
                .recorded
                .iter()
                .any(|hash| hash.is_zh() && is_foreign(hash))
        {
            return Some("matches none of the recorded zh hashes");
        }
        let differs = |other: &SourceHashes| {
            let is_reference = other.role == SourceKind::Registry
                && source.role != SourceKind::Registry
                || other.confirms(platform, self.recorded);
            is_reference
                && other
                    .packages
                    .get(platform)
                    .is_none_or(|theirs| theirs.h1 != package.h1)
                && other.has(platform)
        };
        self.trusted()
            .any(differs)
            .then_some("differs from the one that another source has for that platform")
    }

    fn verdict(&self, version: &Version, platform: &Platform) -> PlatformCoverage {
        let at_hand = self.trusted().any(|source| source.has(platform));
        let published = self
            .sources
            .iter()
            .find_map(|source| source.published.as_ref());
        let signed_zh = self.signed.and_then(|signed| signed.of(platform));
        let zh = signed_zh.or(self
            .trusted()
            .find_map(|source| source.packages.get(platform)?.zh.as_ref()));
        match published {
            _ if self.is_covered(platform) => PlatformCoverage::Covered,
            Some((platforms, releases)) if !platforms.contains(platform) && !at_hand => {
                let having = || {
                    releases
                        .iter()
                        .filter(|(other, theirs)| other.pre.is_empty() && theirs.contains(platform))
                };
                let nearest = having()
                    .find(|(other, _)| *other > version)
                    .or(having().next_back());
                PlatformCoverage::Unavailable {
                    nearest: nearest.map(|(version, _)| version.clone()),
                }
            }
            _ if self.recorded.is_empty() => PlatformCoverage::Unchecked,
            _ if at_hand => self.missing(zh.map(|zh| self.recorded.contains(zh))),
            _ => {
                let troubles = self.sources.iter().flat_map(|source| &source.troubles);
                let relevant = troubles
                    .filter(|(about, _)| about.as_ref().is_none_or(|about| about == platform));
                PlatformCoverage::Unknown(
                    relevant
                        .map(
                            |(_, LookupError::Unknown(why) | LookupError::Corrupt(why))| {
                                why.clone()
                            },
                        )
                        .collect(),
                )
            }
        }
    }

    fn missing(&self, zh: Option<bool>) -> PlatformCoverage {
        PlatformCoverage::Missing {
            zh: if self.recorded.iter().any(|hash| hash.is_zh()) {
                zh
            } else {
                Some(false)
            },
        }
    }

    /// Each platform needs an h1 of its own, so there must be enough that no other platform claims.
    fn count(&self, by_platform: &mut BTreeMap<Platform, PlatformCoverage>) {
        let is_claimed = |hash| {
            self.sources
                .iter()
                .flat_map(SourceHashes::hashes)
                .any(|known| known == hash)
        };
        let spare = self
            .recorded
            .iter()
            .filter(|hash| hash.is_h1() && !is_claimed(*hash))
            .count();
        let unknown: Vec<_> = by_platform
            .iter_mut()
            .filter(|(_, verdict)| matches!(verdict, PlatformCoverage::Unknown(_)))
            .collect();
        if unknown.len() > spare {
            for (platform, verdict) in unknown {
                let zh = self
                    .signed
                    .and_then(|signed| signed.of(platform))
                    .map(|zh| self.recorded.contains(zh));
                *verdict = if spare == 0 {
                    self.missing(zh)
                } else {
                    PlatformCoverage::TooFewHashes
                };
            }
        }
    }

    fn add(&self, wanted: &[Platform], assessment: &mut EntryCoverage) {
        let registry = self
            .trusted()
            .find(|source| source.signed.is_some() && source.accounts_for(self.recorded));
        let signed = registry.and_then(|registry| registry.signed.as_deref());
        if !self.has_unsigned_zh() {
            assessment
                .additions
                .extend(signed.iter().flat_map(|signed| signed.0.values()).cloned());
        }
        for platform in wanted.iter().filter(|platform| !self.is_covered(platform)) {
            let vouched = self.trusted().find_map(|source| {
                let package = source.packages.get(platform)?;
                let is_signed = package
                    .zh
                    .as_ref()
                    .zip(signed)
                    .is_some_and(|(zh, signed)| signed.contains(zh));
                // A recorded hash that nothing places may be this platform's true one.
                let is_unplaced = package.zh.as_ref().map_or_else(
                    || source.leaves_h1_of(self.recorded),
                    |zh| !self.recorded.contains(zh),
                );
                let displaced = is_unplaced && self.has_unsigned_zh();
                ((is_signed || source.accounts_for(self.recorded)) && !displaced).then_some(package)
            });
            let Some(package) = vouched else { continue };
            let has_zh = package
                .zh
                .as_ref()
                .is_some_and(|zh| self.recorded.contains(zh) || assessment.additions.contains(zh));
            assessment.additions.extend(
                [package.h1.clone()]
                    .into_iter()
                    .chain(package.raw_h1.clone().filter(|_| !has_zh)),
            );
            assessment.covered_after_repair.push(platform.clone());
        }
        assessment
            .additions
            .retain(|hash| !self.recorded.contains(hash));
    }
}

impl SourceHashes {
    fn has(&self, platform: &Platform) -> bool {
        self.packages.contains_key(platform)
            || self
                .listed
                .get(platform)
                .is_some_and(|hashes| hashes.iter().any(|hash| hash.is_h1()))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::value::words::join;

    fn source(role: SourceKind, systems: &[&str], packed: bool) -> SourceHashes {
        let hash = |scheme: &str, os: &str| format!("{scheme}:{os}").parse().unwrap();
        let package = |os: &&str| {
            (
                format!("{os}_amd64").parse().unwrap(),
                Package {
                    h1: hash("h1", os),
                    raw_h1: None,
                    zh: packed.then(|| hash("zh", os)),
                },
            )
        };
        let sums = ["linux", "darwin"].map(|os| (format!("p_{os}_amd64.zip"), hash("zh", os)));
        let signed = (role == SourceKind::Registry).then(|| Arc::new(SignedSums(sums.into())));
        SourceHashes {
            role,
            packages: systems.iter().map(package).collect(),
            signed,
            ..SourceHashes::default()
        }
    }

    fn linux(recorded: &str, sources: &[SourceHashes]) -> (PlatformCoverage, String) {
        let platform = ["linux_amd64".parse().unwrap()];
        let recorded = recorded
            .split_whitespace()
            .map(|hash| hash.parse().unwrap())
            .collect();
        let assessment = assess(
            &Version::new(1, 0, 0),
            &recorded,
            &platform,
            &platform,
            sources,
        );
        (
            assessment.by_platform[&platform[0]].clone(),
            join(assessment.additions, " "),
        )
    }

    #[test]
    fn the_registry_mends_what_it_accounts_for() {
        let registry = [source(SourceKind::Registry, &["linux", "darwin"], true)];
        assert_eq!(
            linux("h1:linux zh:linux zh:darwin", &registry),
            (PlatformCoverage::Covered, "".into())
        );
        assert_eq!(
            linux("h1:darwin zh:linux zh:darwin", &registry),
            (
                PlatformCoverage::Missing { zh: Some(true) },
                "h1:linux".into()
            )
        );
        assert_eq!(
            linux("h1:darwin", &registry),
            (
                PlatformCoverage::Missing { zh: Some(false) },
                "h1:linux zh:darwin zh:linux".into()
            )
        );
        assert_eq!(
            linux("", &registry),
            (
                PlatformCoverage::Unchecked,
                "h1:linux zh:darwin zh:linux".into()
            )
        );
        assert_eq!(
            linux("h1:other", &registry),
            (PlatformCoverage::Mismatch, "".into())
        );
        assert_eq!(
            linux("h1:darwin zh:darwin zh:other", &registry),
            (PlatformCoverage::Mismatch, "".into())
        );
    }

    #[test]
    fn a_folder_is_believed_only_if_something_recorded_is_its_own() {
        assert_eq!(
            linux(
                "h1:darwin zh:x",
                &[source(SourceKind::Mirror, &["linux", "darwin"], false)]
            )
            .1,
            "h1:linux"
        );
        assert_eq!(
            linux(
                "h1:darwin zh:x",
                &[source(SourceKind::Mirror, &["linux"], false)]
            ),
            (PlatformCoverage::Missing { zh: None }, "".into())
        );
    }

    #[test]
    fn a_cache_confirms_and_never_supplies() {
        let cache = [source(SourceKind::LocalCache, &["linux", "darwin"], false)];
        assert_eq!(linux("h1:linux", &cache).0, PlatformCoverage::Covered);
        assert_eq!(
            linux("h1:other", &cache),
            (PlatformCoverage::Unknown(Vec::new()), "".into())
        );
        assert_eq!(
            linux("h1:darwin", &cache),
            (PlatformCoverage::Missing { zh: Some(false) }, "".into())
        );
    }
}
