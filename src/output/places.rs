//! Puts findings where a code host can show them: at a path from the top of the repository.
//!
//! The text and JSON reports do not use this. Their paths are those that the user would type.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::model::Model;
use crate::model::finding::{Finding, Location};
use crate::value::path::{FilePath, normalize, slashed};
use crate::value::words::printable;

pub struct Places {
    working_dir: PathBuf,
    /// The top of the git work tree. Without one, paths stay as they are shown.
    repository: Option<PathBuf>,
    /// For each root that has a remote state, by the root's folder.
    backend_blocks: HashMap<FilePath, Location>,
}

impl Places {
    pub fn new(model: &Model, working_dir: &Path, repository: Option<&Path>) -> Self {
        let mut backend_blocks = HashMap::new();
        for state in model.states.iter().filter(|state| state.path.is_remote()) {
            if let Some(root) = model.root(state.root)
                && let Some(backend) = &root.backend
            {
                let block = Location::unquoted(root.as_written(&backend.span));
                backend_blocks.insert(root.dir.clone(), block);
            }
        }

        Self {
            working_dir: working_dir.to_owned(),
            repository: repository.map(Path::to_owned),
            backend_blocks,
        }
    }

    /// Where to show `location`, which is that of the finding or one that is related to it.
    pub fn of(&self, finding: &Finding, location: &Location) -> Location {
        let location = self.backend_block(finding, location).unwrap_or(location);
        let path = location.path.on_disk().and_then(|real| {
            let shown = self.in_repository(real)?;
            Some(FilePath::new(real.to_owned(), shown))
        });

        Location::at(path.as_ref().unwrap_or(&location.path), location.position)
    }

    /// The whole text of a finding. If it is shown at a backend block, that starts with its state.
    pub fn text_of(&self, finding: &Finding) -> String {
        let text = finding.full_text();
        match self.backend_block(finding, &finding.location) {
            Some(_) => format!("in {}, {text}", printable(finding.location.path.shown())),
            None => text,
        }
    }

    /// A path that is only known as it is shown, such as that of a failure. A link keeps its name.
    pub fn of_shown(&self, shown: &str) -> String {
        let is_on_disk = shown != "-" && !shown.contains("://");
        let from_top = self.in_repository(&normalize(&self.working_dir.join(shown)));

        from_top.filter(|_| is_on_disk).unwrap_or(shown.to_owned())
    }

    fn backend_block(&self, finding: &Finding, location: &Location) -> Option<&Location> {
        let root = finding
            .roots
            .first()
            .filter(|_| location.path.is_remote())?;
        self.backend_blocks.get(root)
    }

    fn in_repository(&self, real: &Path) -> Option<String> {
        let inside = real.strip_prefix(self.repository.as_ref()?).ok()?;
        Some(slashed(inside))
    }
}
