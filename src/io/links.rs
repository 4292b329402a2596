//! Follows the links in a path whose end may be gone.

use std::fs;
use std::path::{Path, PathBuf};

use crate::value::path::normalize;

/// Linux gives up after as many, so a longer chain is a circle.
const MOST_LINKS: usize = 40;

/// The real path of a file or folder, or the one that it had before it was deleted.
pub fn through_links(path: &Path) -> PathBuf {
    let mut path = path.to_owned();

    for _ in 0..MOST_LINKS {
        let mut parts = path.ancestors();
        let Some(found) = parts.find(|part| part.symlink_metadata().is_ok()) else {
            break;
        };
        let missing = path.strip_prefix(found).unwrap_or(&path);

        if let Ok(real) = dunce::canonicalize(found) {
            return normalize(&real.join(missing));
        }
        let Some(target) = target_of(found) else {
            break;
        };
        path = normalize(&target.join(missing));
    }
    path
}

/// A link's text counts from the real folder that it lies in.
fn target_of(link: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(link.parent()?).ok()?;
    Some(folder.join(fs::read_link(link).ok()?))
}
