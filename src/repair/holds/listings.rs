//! Holds a fix whose backup would show up in what a root lists with `fileset()`, and so change its plan.

use globset::{GlobBuilder, GlobMatcher};

use crate::config::named_paths;
use crate::io::backup_folder::BACKUP_FOLDER;
use crate::model::Model;
use crate::model::hold::Hold;
use crate::model::root::Root;
use crate::repair::places::BackupPlaces;
use crate::value::path::FilePath;

/// The patterns with which the roots that have a backup folder inside them list their own folder.
pub struct Listings<'a> {
    places: BackupPlaces<'a>,
    patterns: Vec<(&'a Root, GlobMatcher)>,
}

impl<'a> Listings<'a> {
    pub fn new(model: &'a Model, places: BackupPlaces<'a>) -> Self {
        let has_backups_inside = |root: &&Root| {
            let place = places.of(&root.dir.join(BACKUP_FOLDER));
            place.is_some_and(|place| place.folder.path.real().starts_with(root.dir.real()))
        };

        let mut patterns = Vec::new();
        for root in model.roots.iter().filter(has_backups_inside) {
            let files = root.module().files.iter();
            for pattern in
                files.flat_map(|file| named_paths::own_folder_listings(&file.source.text))
            {
                let glob = GlobBuilder::new(pattern).literal_separator(true).build();
                patterns.extend(glob.map(|glob| (root, glob.compile_matcher())));
            }
        }
        Self { places, patterns }
    }

    pub fn hold(&self, written: &[FilePath]) -> Option<Hold> {
        let (root, _) = self.patterns.iter().find(|(root, pattern)| {
            let mut places = written.iter().filter_map(|file| self.places.of(file));
            places.any(|place| {
                let backup = place.example();
                let inside = backup.strip_prefix(root.dir.real());
                inside.is_ok_and(|inside| pattern.is_match(inside))
            })
        })?;

        let reason =
            "`fileset()` would list its backup; give a folder outside the root with --backup-dir";
        Some(Hold::because(reason).at(&root.dir))
    }
}
