//! Provider packages in a folder, such as a root's `terraform.d/plugins`.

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
    pub packed: bool,
}

/// Something in a mirror folder that looks like a provider and that Terraform passes over.
#[derive(Clone)]
pub struct MisplacedFile {
    pub path: FilePath,
    pub provider: Option<Provider>,
    pub why: &'static str,
}

#[derive(Default)]
pub struct Vendored {
    pub packages: Vec<(MirrorPackage, Program)>,
    pub misplaced: Vec<MisplacedFile>,
}

/// What Terraform would start from a package.
pub enum Program {
    Missing,
    /// A text file whose name fits and sorts first.
    Document(FilePath),
    LfsPointer(FilePath),
    /// `in_index` is None if git does not track the file. `on_disk` is None where there is no such bit.
    File {
        path: FilePath,
        on_disk: Option<bool>,
        in_index: Option<bool>,
    },
    InZip {
        executable: bool,
    },
}
