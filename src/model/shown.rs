//! What shows that a root is run by some release or a later one.
//!
//! A repair that older releases cannot read waits for such evidence. The lack of a sign of an old release
//! is none: much code for Terraform 0.11 looks like any other.

use semver::Version;

use super::Model;
use super::root::Root;
use super::stored::StateFile;
use crate::state::Content;
use crate::value::release::V0_12;

/// The first release that writes a lock file.
const V0_14: Version = Version::new(0, 14, 0);

impl Model {
    /// Whether the root's files or its states show that `oldest` or a later release runs it.
    pub fn shows_release(&self, root: &Root, oldest: &Version) -> bool {
        let states_show_it = || {
            root.answers
                .states_show_release
                .get(oldest.clone(), || self.states_show_release(root, oldest))
        };
        root.files_show_release(oldest) || (self.unread_state(root).is_none() && states_show_it())
    }

    /// Each state speaks only for its own workspace and environment, so all must agree.
    fn states_show_release(&self, root: &Root, oldest: &Version) -> bool {
        let mut files = self
            .states_in_use(root)
            .filter(|file| !matches!(file.content(), Content::Empty | Content::Other(_)))
            .peekable();

        files.peek().is_some() && files.all(|file| was_written_from(file, oldest))
    }
}

fn was_written_from(file: &StateFile, oldest: &Version) -> bool {
    let has_format_4 = file.state().is_some_and(|state| !state.has_old_format());
    has_format_4 && (*oldest <= V0_12 || file.is_from(oldest))
}

impl Root {
    /// Whether a pin, the lock file or the syntax shows it. That holds in every environment.
    pub fn files_show_release(&self, oldest: &Version) -> bool {
        let mut modules = self.tree.nodes.iter().map(|node| &node.module);

        self.answers.files_show_release.get(oldest.clone(), || {
            (*oldest <= V0_14 && self.lock.is_some())
                || (*oldest <= V0_12 && modules.any(|module| module.has_0_12_syntax()))
                || self.has_floor_from(oldest)
        })
    }

    fn has_floor_from(&self, oldest: &Version) -> bool {
        let pins = self.all_pins();
        let mut floors = pins.iter().filter_map(|pin| pin.allowed.lowest());
        floors.any(|floor| floor >= *oldest)
    }
}
