//! The paths that the strings of a configuration file may name, found without parsing it.
//!
//! It errs on the side of too many: a string counts wherever it stands, unless that is in a comment.

use crate::syntax::lexical::lex;

/// What may stand before a path, and means one of the configuration's own folders.
const OWN_FOLDERS: [&str; 3] = ["path.module", "path.root", "path.cwd"];

#[derive(Debug, PartialEq)]
pub struct NamedPath {
    /// A relative path, with `/` between its parts.
    pub path: String,
    /// Whether the string goes on with something computed, and so may name anything below `path`.
    pub is_open: bool,
}

impl NamedPath {
    /// Whether it starts as the source of a local module must.
    pub fn may_be_a_module(&self) -> bool {
        self.path.starts_with("./") || self.path.starts_with("../")
    }
}

pub fn find(text: &str) -> Vec<NamedPath> {
    let literals = lex(text).literals.into_iter();
    literals
        .filter_map(|range| {
            read(
                &text[..range.start],
                &text[range.clone()],
                &text[range.end..],
            )
        })
        .collect()
}

fn read(before: &str, literal: &str, after: &str) -> Option<NamedPath> {
    let written = literal.trim().replace(r"\\", "/");
    let path = match before.strip_suffix('}').map(str::trim_end) {
        None => written,
        Some(code) if OWN_FOLDERS.iter().any(|folder| code.ends_with(folder)) => {
            format!("./{}", written.strip_prefix('/')?)
        }
        Some(_) => return None,
    };
    if !after.starts_with("${") {
        return Some(NamedPath {
            path,
            is_open: false,
        });
    }

    // Below `./` or `../` alone lies too much for the string to say anything.
    let (folder, _) = path.rsplit_once('/')?;
    let has_name = folder
        .split('/')
        .any(|part| !["", ".", ".."].contains(&part));
    has_name.then(|| NamedPath {
        path: folder.to_owned(),
        is_open: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_paths_from_the_own_folder_and_leaves_comments_out() {
        let text = r#"
            a = "..\\m" # "../commented"
            b = templatefile("${path.module}/x.tpl", {})
            c = "../modules/v${var.n}"
            d = "${var.folder}/y.tpl"
            e = "${path.module}/${var.name}""#;

        let found = find(text);

        let paths: Vec<&str> = found.iter().map(|found| &*found.path).collect();
        assert_eq!(paths, ["../m", "./x.tpl", "../modules"]);
        assert!(found[2].is_open && !found[1].is_open);
    }
}
