//! Lists a filesystem mirror: `HOST/NAMESPACE/TYPE/`, then a zip or `VERSION/OS_ARCH/`.

use std::fs;

use semver::Version;

use crate::model::plugins::{MirrorPackage, MisplacedFile};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::constraint::parse_version;
use crate::value::path::FilePath;
use crate::value::platform::Platform;
use crate::value::release::Tool;

pub struct MirrorIndex {
    pub folder: FilePath,
    pub packages: Vec<MirrorPackage>,
    pub misplaced: Vec<MisplacedFile>,
}

const PREFIX: &str = "terraform-provider-";

fn children(folder: &FilePath) -> Vec<FilePath> {
    let mut children: Vec<FilePath> = fs::read_dir(folder.real())
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| folder.join(entry.file_name()))
        .collect();
    children.sort();
    children
}

fn version(text: &str) -> Option<Version> {
    parse_version(text).filter(|_| !text.starts_with('v'))
}

impl MirrorIndex {
    pub fn read(folder: &FilePath) -> Self {
        let mut index = Self {
            folder: folder.clone(),
            packages: Vec::new(),
            misplaced: Vec::new(),
        };
        index.descend(folder, &mut Vec::new());
        index
    }

    pub fn of<'a>(&'a self, provider: &'a Provider) -> impl Iterator<Item = &'a MirrorPackage> {
        self.packages
            .iter()
            .filter(move |package| package.provider == *provider)
    }

    fn stray(&mut self, path: FilePath, provider: Option<&Provider>, why: &'static str) {
        self.misplaced.push(MisplacedFile {
            path,
            provider: provider.cloned(),
            why,
        });
    }

    fn descend(&mut self, folder: &FilePath, names: &mut Vec<String>) {
        if names.len() == 3 {
            return match names.join("/").parse::<ProviderSource>() {
                Ok(source) if source.is_legacy() => {}
                Ok(source) => self.read_provider(folder, &source.resolve(Tool::Terraform)),
                Err(_) => self.stray(
                    folder.clone(),
                    None,
                    "its first three folders are not HOST/NAMESPACE/TYPE",
                ),
            };
        }
        for child in children(folder) {
            if child.real().is_dir() {
                names.push(child.name().to_owned());
                self.descend(&child, names);
                names.pop();
            } else if child.name().starts_with(PREFIX) {
                self.stray(
                    child,
                    None,
                    "it lies where 0.12 looked, not under HOST/NAMESPACE/TYPE/VERSION/OS_ARCH",
                );
            }
        }
    }

    fn read_provider(&mut self, folder: &FilePath, provider: &Provider) {
        for child in children(folder) {
            let name = child.name().to_lowercase();
            if !child.real().is_dir() {
                let stem = name
                    .strip_prefix(&format!("{PREFIX}{}_", provider.name()))
                    .and_then(|rest| rest.strip_suffix(".zip"));
                let parts = stem
                    .and_then(|stem| stem.split_once('_'))
                    .and_then(|(v, platform)| version(v).zip(platform.parse().ok()));
                match parts {
                    Some((version, platform)) => {
                        self.stock(provider, version, platform, child, true)
                    }
                    None if name.starts_with(PREFIX)
                        && !name.contains("sha256sums")
                        && !name.ends_with(".json") =>
                    {
                        self.stray(
                            child,
                            Some(provider),
                            "a file here must be named terraform-provider-TYPE_VERSION_OS_ARCH.zip",
                        );
                    }
                    None => {}
                }
            } else if child.real().is_symlink() {
                self.stray(child, Some(provider), "a version folder may not be a link");
            } else if let Some(version) = version(child.name()) {
                self.read_version(&child, provider, &version);
            } else {
                self.stray(
                    child,
                    Some(provider),
                    "a version folder is named like 1.2.3, with no `v`",
                );
            }
        }
    }

    fn read_version(&mut self, folder: &FilePath, provider: &Provider, version: &Version) {
        for child in children(folder) {
            match (child.real().is_dir(), child.name().parse()) {
                (true, Ok(platform)) => {
                    self.stock(provider, version.clone(), platform, child, false)
                }
                (true, Err(_)) => self.stray(
                    child,
                    Some(provider),
                    "a platform folder is named like linux_amd64",
                ),
                _ if child.name().starts_with(PREFIX) => {
                    self.stray(child, Some(provider), "it is not inside an OS_ARCH folder")
                }
                _ => {}
            }
        }
    }

    fn stock(
        &mut self,
        provider: &Provider,
        version: Version,
        platform: Platform,
        path: FilePath,
        packed: bool,
    ) {
        self.packages.push(MirrorPackage {
            provider: provider.clone(),
            version,
            platform,
            path,
            packed,
        });
    }
}
