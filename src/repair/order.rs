//! Records which files share a fix, and from that the order in which they are written.
//!
//! Files that share a fix, directly or through other files, form a group. Within a group they keep
//! the order of the fix's steps, which add before they remove. So if writing stops part of the way,
//! something is said twice, and nothing is lost.

use std::collections::{BTreeMap, BTreeSet};

use crate::value::groups;
use crate::value::path::FilePath;

#[derive(Default)]
pub struct WriteOrder {
    /// For each file, those that it shares a fix with.
    linked: BTreeMap<FilePath, BTreeSet<FilePath>>,
    /// For each file, those of them that must be written first.
    waits_for: BTreeMap<FilePath, BTreeSet<FilePath>>,
}

impl WriteOrder {
    /// Records the files of one fix, in the order of its steps.
    pub fn link(&mut self, files: &[FilePath]) {
        for [earlier, later] in files
            .array_windows()
            .filter(|[earlier, later]| earlier != later)
        {
            self.join(earlier, later);
            self.waits_for
                .entry(later.clone())
                .or_default()
                .insert(earlier.clone());
        }
    }

    /// Puts two files in one group, in either order.
    pub fn join(&mut self, a: &FilePath, b: &FilePath) {
        self.linked.entry(a.clone()).or_default().insert(b.clone());
        self.linked.entry(b.clone()).or_default().insert(a.clone());
    }

    /// Sorts the files that change into groups, each in the order in which to write it.
    pub fn groups<'a>(
        &'a self,
        changed: impl IntoIterator<Item = &'a FilePath>,
    ) -> Vec<Vec<&'a FilePath>> {
        let changed: BTreeSet<&FilePath> = changed.into_iter().collect();
        let groups = groups::tied(&Vec::from_iter(changed.iter().copied()), |file| {
            self.linked
                .get(file)
                .into_iter()
                .flatten()
                .filter(|other| changed.contains(other))
                .chain([file])
        });
        groups
            .into_iter()
            .map(|members| self.in_order(members.into_iter().collect()))
            .collect()
    }

    fn in_order<'a>(&self, mut unwritten: BTreeSet<&'a FilePath>) -> Vec<&'a FilePath> {
        let mut free = BTreeSet::new();
        let mut waiting: BTreeMap<&FilePath, usize> = BTreeMap::new();
        let mut followers: BTreeMap<&FilePath, Vec<&'a FilePath>> = BTreeMap::new();
        for &file in &unwritten {
            for earlier in self
                .waits_for
                .get(file)
                .into_iter()
                .flatten()
                .filter(|earlier| unwritten.contains(earlier))
            {
                *waiting.entry(file).or_default() += 1;
                followers.entry(earlier).or_default().push(file);
            }
            if !waiting.contains_key(file) {
                free.insert(file);
            }
        }

        let mut ordered = Vec::new();
        // If two fixes want opposite orders, no file is free, and the order of paths decides.
        while let Some(next) = free.pop_first().or(unwritten.first().copied()) {
            unwritten.remove(next);
            ordered.push(next);

            for &follower in followers.get(next).into_iter().flatten() {
                if *waiting
                    .entry(follower)
                    .and_modify(|count| *count -= 1)
                    .or_default()
                    == 0
                    && unwritten.contains(follower)
                {
                    free.insert(follower);
                }
            }
        }
        ordered
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::words::join;

    /// Each fix and each resulting group is a string of one-letter file names.
    fn groups(fixes: &[&str], changed: &str) -> Vec<String> {
        let mut order = WriteOrder::default();
        for fix in fixes {
            order.link(&paths(fix));
        }
        order
            .groups(&paths(changed))
            .into_iter()
            .map(|group| join(group, ""))
            .collect()
    }

    fn paths(letters: &str) -> Vec<FilePath> {
        letters
            .chars()
            .map(|letter| FilePath::of(&letter.to_string()))
            .collect()
    }

    #[test]
    fn files_that_share_no_fix_stand_alone() {
        assert_eq!(groups(&["a", "bb"], "ab"), ["a", "b"]);
    }

    #[test]
    fn fixes_that_share_a_file_form_one_group_in_the_order_of_their_steps() {
        assert_eq!(groups(&["va", "vb", "zv"], "abcvz"), ["zvab", "c"]);
    }

    #[test]
    fn opposite_orders_lose_no_file() {
        assert_eq!(groups(&["ab", "ba"], "ab"), ["ab"]);
    }
}
