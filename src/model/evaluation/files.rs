//! The functions that look at files.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use crate::syntax::eval::{Reason, Value};
use crate::value::path::normalize;

/// The disk, as far as it lies within the inputs. Each method gives None for what it may not tell.
pub trait Disk {
    fn text(&self, file: &Path) -> Option<String>;

    fn is_file(&self, path: &Path) -> Option<bool>;

    /// The paths from `folder` of the files that lie at most `depth` levels below it.
    fn files_below(&self, folder: &Path, depth: usize) -> Option<Vec<String>>;
}

/// None for any other function. A relative path counts from `root`, unless that is not known.
pub fn call(
    disk: &dyn Disk,
    root: Option<&Path>,
    name: &str,
    arguments: &[Value],
) -> Option<Value> {
    let not_told = || Reason::from(format!("{name}()"));
    let text = |position: usize| arguments.get(position).ok_or_else(not_told)?.text();
    let written_path = || {
        text(0).and_then(|path| {
            Some(path)
                .filter(|path| !path.starts_with('~'))
                .ok_or_else(not_told)
        })
    };
    let path = || -> Result<PathBuf, Reason> {
        Ok(normalize(&root.ok_or_else(not_told)?.join(written_path()?)))
    };

    let result = match name {
        "pathexpand" => written_path().map(|path| Some(Value::String(path))),
        "file" => path().map(|path| disk.text(&path).map(Value::String)),
        "fileexists" => path().map(|path| disk.is_file(&path).map(Value::Bool)),
        "fileset" => path().and_then(|folder| Ok(matching(disk, &folder, &text(1)?))),
        _ => return None,
    };
    Some(
        result
            .and_then(|value| value.ok_or_else(not_told))
            .unwrap_or_else(Value::Unknown),
    )
}

fn matching(disk: &dyn Disk, folder: &Path, pattern: &str) -> Option<Value> {
    if pattern
        .split('/')
        .any(|part| matches!(part, "" | "." | ".."))
    {
        return None;
    }
    let glob = GlobBuilder::new(pattern)
        .literal_separator(true)
        .backslash_escape(true)
        .build();
    let glob = glob.ok()?.compile_matcher();

    let depth = if pattern.contains("**") {
        usize::MAX
    } else {
        pattern.split('/').count()
    };
    let files = disk.files_below(folder, depth)?.into_iter();
    Value::set(
        files
            .filter(|file| glob.is_match(file))
            .map(Value::String)
            .collect(),
    )
    .ok()
}
