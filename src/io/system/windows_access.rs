//! Who may read a file on Windows. `unix.rs` has the same functions and says what each is for.
//!
//! A private file or folder has an access list that names only this user, and that inherits nothing.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use windows_permissions::constants::{AccessRights, SeObjectType, SecurityInformation};
use windows_permissions::utilities::current_process_sid;
use windows_permissions::wrappers::{
    ConvertSecurityDescriptorToStringSecurityDescriptor, GetSecurityInfo, SetNamedSecurityInfo,
    SetSecurityInfo,
};
use windows_permissions::{LocalBox, SecurityDescriptor};

const FILE: SeObjectType = SeObjectType::SE_FILE_OBJECT;

/// Others may rename the file while we have it open, and may not read it.
const SHARE_DELETE: u32 = 4;

/// What FAT and some network drives answer, which have no access lists.
const INVALID_FUNCTION: i32 = 1;
const NOT_SUPPORTED: i32 = 50;

/// The owner stays this user.
pub fn copy_owner(_: &File, _: &Metadata) {}

pub fn copy_access(file: &File, like: &File) -> io::Result<()> {
    unless_unsupported(copy_list(file, like))
}

fn copy_list(file: &File, like: &File) -> io::Result<()> {
    let descriptor = GetSecurityInfo(like, FILE, SecurityInformation::Dacl)?;
    let text = ConvertSecurityDescriptorToStringSecurityDescriptor(
        &descriptor,
        SecurityInformation::Dacl,
    )?;

    let inheritance = if text.to_string_lossy().starts_with("D:P") {
        SecurityInformation::ProtectedDacl
    } else {
        SecurityInformation::UnprotectedDacl
    };
    set_list(file, &descriptor, inheritance)
}

/// The file gets the list that its folder hands down, and no entry of its own.
pub fn give_ordinary_access(file: &File) {
    if let Ok(empty) = "D:".parse::<LocalBox<SecurityDescriptor>>() {
        let _ = set_list(file, &empty, SecurityInformation::UnprotectedDacl);
    }
}

pub fn create_private_folders(path: &Path) -> io::Result<()> {
    if path.is_dir() || path.as_os_str().is_empty() {
        return Ok(());
    }
    if let Some(parent) = path.parent() {
        create_private_folders(parent)?;
    }

    match create_private_folder(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && path.is_dir() => Ok(()),
        created => created,
    }
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)?;
    make_folder_private(path)
}

/// What is created in it inherits the list.
pub fn make_folder_private(path: &Path) -> io::Result<()> {
    let wanted = only_this_user("OICI")?;
    let what = SecurityInformation::Dacl | SecurityInformation::ProtectedDacl;

    let set = SetNamedSecurityInfo(path, FILE, what, None, None, wanted.dacl(), None);
    unless_unsupported(set)
}

/// It inherits, so that the file in it can get the list that it would have in the folder above.
pub fn create_staging_folder(path: &Path) -> io::Result<()> {
    fs::create_dir(path)
}

/// Nobody else can open it before it has its list.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    let rights =
        AccessRights::FileGenericWrite | AccessRights::FileGenericRead | AccessRights::WriteDac;
    let file = File::options()
        .write(true)
        .create_new(true)
        .access_mode(rights.bits())
        .share_mode(SHARE_DELETE)
        .open(path)?;

    let wanted = only_this_user("")?;
    unless_unsupported(set_list(&file, &wanted, SecurityInformation::ProtectedDacl))?;
    Ok(file)
}

fn only_this_user(inheritance: &str) -> io::Result<LocalBox<SecurityDescriptor>> {
    format!("D:P(A;{inheritance};FA;;;{})", current_process_sid()?).parse()
}

fn set_list(
    file: &File,
    descriptor: &SecurityDescriptor,
    inheritance: SecurityInformation,
) -> io::Result<()> {
    let what = SecurityInformation::Dacl | inheritance;
    let list = descriptor.dacl();
    SetSecurityInfo(&mut file.try_clone()?, FILE, what, None, None, list, None)
}

fn unless_unsupported(result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if matches!(error.raw_os_error(), Some(INVALID_FUNCTION | NOT_SUPPORTED)) => {
            Ok(())
        }
        other => other,
    }
}
