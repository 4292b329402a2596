//! The provider packages in a folder that is laid out as a filesystem mirror.
//!
//! A root's own `terraform.d/plugins` is such a folder. The providers in it are called vendored.

use semver::Version;

use crate::value::addr::Provider;
use crate::value::path::FilePath;
use crate::value::platform::Platform;

/// A package in a place where Terraform finds it.
#[derive(Clone)]
pub struct MirrorPackage {
    pub provider: Provider,
    pub version: Version,
    pub platform: Platform,
    /// The zip, or the folder of an unpacked package.
    pub path: FilePath,
    /// Whether it is a zip.
    pub packed: bool,
}

/// Something in a mirror folder that looks like a provider and that Terraform passes over.
#[derive(Clone)]
pub struct MisplacedFile {
    pub path: FilePath,
    /// The provider whose folder it is in, if it is in one.
    pub provider: Option<Provider>,
    /// Why Terraform passes over it, as a clause for the report.
    pub why: &'static str,
}

/// What a root's `terraform.d/plugins` holds.
#[derive(Default)]
pub struct Vendored {
    pub packages: Vec<VendoredPackage>,
    pub misplaced: Vec<MisplacedFile>,
    /// Whether a `provider_installation` block keeps `init` from looking there.
    pub is_passed_over: bool,
}

pub struct VendoredPackage {
    pub package: MirrorPackage,
    pub program: Program,
}

impl Vendored {
    /// The programs of its unpacked packages.
    pub fn programs(&self) -> impl Iterator<Item = &FilePath> {
        self.packages
            .iter()
            .filter_map(|vendored| match &vendored.program {
                Program::File { path, .. } => Some(path),
                _ => None,
            })
    }

    /// The packages of one provider.
    pub fn packages_of(&self, provider: &Provider) -> impl Iterator<Item = &MirrorPackage> {
        self.packages
            .iter()
            .map(|vendored| &vendored.package)
            .filter(move |package| package.provider == *provider)
    }
}

/// Terraform accepts `terraform-provider-TYPE` followed by nothing, `_` or `.`.
pub fn is_program_name(name: &str, provider: &Provider) -> bool {
    let rest = name
        .strip_prefix("terraform-provider-")
        .and_then(|rest| rest.strip_prefix(provider.name()));
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.']))
}

/// The file that Terraform would start from a package. That is the first, by name, of those that
/// are named after the provider.
pub enum Program {
    /// No file is named after the provider.
    Missing,
    /// The file is not a program, but a text file or the like whose name sorts first.
    OtherFile(FilePath),
    /// The file is the placeholder that Git LFS leaves when it has not fetched the real one.
    LfsPointer(FilePath),
    /// The program of an unpacked package.
    File {
        path: FilePath,
        /// Whether it is executable on disk, or `None` on a system that has no execute bit.
        on_disk: Option<bool>,
        /// Whether it is executable in git's index, or `None` if git does not track it.
        in_index: Option<bool>,
    },
    /// The program inside a zip.
    InZip { executable: bool },
}
