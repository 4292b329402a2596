//! Finds the file that a `--var-file` stands for in one run of a root.

use std::env;
use std::path::{Path, PathBuf};

use crate::config::names::DATA_DIR;
use crate::io::files;
use crate::model::environment::Environment;
use crate::model::root::Root;
use crate::value::source::decode;

/// A path as `--var-file` gives it, which may have placeholders.
#[derive(Clone)]
pub struct VarFile(pub String);

impl VarFile {
    /// The one in the root's folder, or else the one in the working folder.
    pub fn find(
        &self,
        root: &Root,
        environment: Option<&Environment>,
        workspace: &str,
        working_dir: &Path,
    ) -> Option<PathBuf> {
        let mut path = self.0.replace("{workspace}", workspace);
        if let Some(environment) = environment {
            let (folder, name) = environment
                .name
                .rsplit_once('/')
                .unwrap_or((".", &environment.name));
            path = path
                .replace("{environment}", name)
                .replace("{folder}", folder);
        }

        let candidates = [root.dir.real(), working_dir].map(|base| base.join(&path));
        candidates.into_iter().find(|path| path.is_file())
    }
}

/// The workspace in which the binary would run in the root itself, if one was selected.
pub fn selected_workspace(root: &Root) -> Option<String> {
    let from_variable = env::var("TF_WORKSPACE")
        .ok()
        .filter(|name| !name.is_empty());

    from_variable.or_else(|| {
        let in_copies = root
            .cache_copies
            .iter()
            .map(|copy| copy.real().join(DATA_DIR));
        let last_used = in_copies
            .filter_map(|dir| Some((dir.metadata().ok()?.modified().ok()?, dir)))
            .max()
            .map(|(_, dir)| dir);
        let own = root.data_dir.as_ref().map(|dir| dir.real().to_owned());
        let record = last_used.or(own)?.join("environment");
        Some(decode(&files::read_text(&record).ok()?).trim().to_owned())
    })
}
