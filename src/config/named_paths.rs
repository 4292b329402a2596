//! The paths that the strings of a configuration file may name, found without parsing it.
//!
//! It errs on the side of too many: a string counts wherever it stands, unless that is in a comment.

use crate::config::features::{TemplateBase, TemplateCall};
use crate::syntax::lexical::lex;

/// What may stand before a path, and means one of the configuration's own folders.
const OWN_FOLDERS: [&str; 3] = [MODULE_FOLDER, "path.root", "path.cwd"];
const MODULE_FOLDER: &str = "path.module";

#[derive(Debug, PartialEq)]
pub struct NamedPath {
    /// A relative path, with `/` between its parts.
    pub path: String,
    /// False if it surely counts from the folder of the module that names it.
    pub may_count_from_root: bool,
}

impl NamedPath {
    pub fn of_source(source: &str) -> Self {
        Self {
            path: source.replace('\\', "/"),
            may_count_from_root: false,
        }
    }

    pub fn of_template(call: &TemplateCall) -> Self {
        Self {
            path: call.path.clone(),
            may_count_from_root: matches!(call.base, TemplateBase::Root),
        }
    }

    /// Whether it starts as the source of a local module must.
    pub fn may_be_a_module(&self) -> bool {
        self.path.starts_with("./") || self.path.starts_with("../")
    }
}

pub fn find(text: &str) -> Vec<NamedPath> {
    let literals = lex(text).literals.into_iter();
    literals
        .filter(|range| !text[range.end..].starts_with("${"))
        .filter_map(|range| read(&text[..range.start], &text[range]))
        .collect()
}

/// The constant patterns with which `fileset()` lists one of the configuration's own folders.
pub fn own_folder_listings(text: &str) -> impl Iterator<Item = &str> {
    text.split("fileset(").skip(1).filter_map(|arguments| {
        let (folder, rest) = arguments.split_once(',')?;
        let folder = folder.trim().trim_matches(['"', '$', '{', '}', '/', '.']);
        let (pattern, _) = rest.trim_start().strip_prefix('"')?.split_once('"')?;
        (folder.is_empty() || OWN_FOLDERS.contains(&folder)).then_some(pattern)
    })
}

fn read(before: &str, literal: &str) -> Option<NamedPath> {
    let written = literal.trim().replace(r"\\", "/");
    let Some(code) = before.strip_suffix('}').map(str::trim_end) else {
        return Some(NamedPath {
            path: written,
            may_count_from_root: true,
        });
    };

    let folder = OWN_FOLDERS.iter().find(|folder| code.ends_with(*folder))?;
    Some(NamedPath {
        path: format!("./{}", written.strip_prefix('/')?),
        may_count_from_root: *folder != MODULE_FOLDER,
    })
}

/// Whether some `source` in a text is more than a plain string, so that only the parser knows it.
pub fn has_computed_source(text: &str) -> bool {
    const NAME: &str = "source";

    text.match_indices(NAME).any(|(start, _)| {
        let is_whole_word =
            !text[..start].ends_with(|letter: char| letter.is_alphanumeric() || letter == '_');
        let value = text[start + NAME.len()..].trim_start().strip_prefix('=');
        is_whole_word && value.is_some_and(|value| !starts_with_plain_string(value.trim_start()))
    })
}

fn starts_with_plain_string(text: &str) -> bool {
    let string = text.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    string.is_some_and(|(content, _)| !content.contains('{'))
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
        assert_eq!(paths, ["../m", "./x.tpl"]);
        assert!(found[0].may_count_from_root && !found[1].may_count_from_root);
    }

    #[test]
    fn tells_a_computed_source_from_a_plain_one() {
        for (text, is_computed) in [
            ("source = \"../m\"", false),
            ("resource \"a\" \"b\" { event_source = var.x }", false),
            ("source = local.m", true),
            ("source=\"../${local.m}\"", true),
        ] {
            assert_eq!(has_computed_source(text), is_computed, "{text}");
        }
    }
}
