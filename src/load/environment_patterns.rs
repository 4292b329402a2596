//! The patterns of `--environments`, which say which files of a root describe its environments.
//!
//! As in `.gitignore`, a pattern with no slash matches at any depth, and any other counts from the
//! root's folder. It may start with `../`, for files that several roots share.

use globset::{GlobBuilder, GlobMatcher};

pub struct EnvironmentPattern {
    /// How many folders above the root it starts.
    pub levels_up: usize,
    /// How many folders below its start it can match.
    pub levels_down: usize,
    /// The pattern as it was typed, unless it comes from the settings file. Such a one serves every
    /// run, and so need not match in this one.
    pub typed: Option<String>,
    matcher: GlobMatcher,
}

impl EnvironmentPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.is_empty() || text.starts_with('/') {
            return Err(format!(
                "`{text}` must be a path from each root's folder, such as '*.tfbackend' or 'envs/*.hcl'"
            ));
        }

        let from_root = text.trim_start_matches("./");
        let from_start = from_root.trim_start_matches("../");
        let glob = if text.contains('/') {
            from_start.to_owned()
        } else {
            format!("**/{text}")
        };

        let built = GlobBuilder::new(&glob).literal_separator(true).build();
        Ok(Self {
            levels_up: (from_root.len() - from_start.len()) / "../".len(),
            levels_down: if glob.contains("**") {
                usize::MAX
            } else {
                glob.matches('/').count()
            },
            typed: None,
            matcher: built
                .map_err(|error| format!("`{text}`: {}", error.kind()))?
                .compile_matcher(),
        })
    }

    /// `path` counts from the pattern's start.
    pub fn matches(&self, path: &str) -> bool {
        self.matcher.is_match(path)
    }
}
