//! Chooses what is kept of a repository or an archive: its folders and links, its configuration and
//! tests, and the files that those may hand to `templatefile()`.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::config::names::{self, CONFIGURATION, TESTS};
use crate::value::limits::{MODULE_KEPT_BYTES, MODULE_UNPACKED_BYTES, PACKAGE_FILES, too_large};
use crate::value::package::{self, Contents, Entry};
use crate::value::source::decode;

/// A repository at one commit, or an archive.
pub trait FileTree {
    /// Adds all its entries.
    fn list(&mut self, listing: &mut Listing) -> Result<(), String>;

    /// The bytes of some of the regular files that it has listed.
    fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String>;
}

/// The entries of a tree, without the contents of its regular files.
#[derive(Default)]
pub struct Listing {
    /// All but the regular files.
    contents: Contents,
    file_sizes: BTreeMap<String, u64>,
    entries: usize,
    unpacked_bytes: u64,
    kept_bytes: u64,
}

impl Listing {
    pub fn add_file(&mut self, name: &str, size: u64) -> Result<(), String> {
        self.unpacked_bytes = self.unpacked_bytes.saturating_add(size);
        if self.unpacked_bytes > MODULE_UNPACKED_BYTES {
            return Err(too_large("an unpacked module", MODULE_UNPACKED_BYTES));
        }

        let path = self.admit(name)?;
        self.file_sizes.insert(path, size);
        Ok(())
    }

    /// Adds what is no regular file.
    pub fn add(&mut self, name: &str, entry: Entry) -> Result<(), String> {
        let path = self.admit(name)?;
        self.contents.0.insert(path, entry);
        Ok(())
    }

    /// Checks an entry's name, and adds the folders above it, which an archive need not list.
    fn admit(&mut self, name: &str) -> Result<String, String> {
        let is_outside = name.starts_with('/') || name.split(['/', '\\']).any(|part| part == "..");
        let Some(path) = package::clean(name).filter(|_| !is_outside) else {
            return Err("it holds a file name that leads out of it".into());
        };

        self.count(&path)?;
        let mut above = path.as_str();
        while !above.is_empty() {
            above = parent(above);
            if self.contents.0.contains_key(above) {
                break;
            }
            self.count(above)?;
            let folder = Entry::Folder { left_out: 0 };
            self.contents.0.insert(above.to_owned(), folder);
        }
        Ok(path)
    }

    /// A name takes memory too, so it counts as kept.
    fn count(&mut self, path: &str) -> Result<(), String> {
        self.entries += 1;
        if self.entries > PACKAGE_FILES {
            return Err(format!("it holds more than {PACKAGE_FILES} files"));
        }
        self.count_kept(path.len() as u64)
    }

    fn count_kept(&mut self, bytes: u64) -> Result<(), String> {
        self.kept_bytes += bytes;
        if self.kept_bytes > MODULE_KEPT_BYTES {
            return Err(too_large("a module's configuration", MODULE_KEPT_BYTES));
        }
        Ok(())
    }

    /// Reads each file whose own name, or that of a link to it, passes `is_wanted`.
    fn keep(
        &mut self,
        tree: &mut dyn FileTree,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        let paths: BTreeSet<String> = self
            .file_sizes
            .keys()
            .chain(self.contents.0.keys())
            .filter(|path| is_wanted(file_name(path)))
            .filter_map(|path| self.contents.follow_links(path).ok())
            .filter(|path| self.file_sizes.contains_key(path))
            .collect();
        if paths.is_empty() {
            return Ok(());
        }

        for path in &paths {
            let size = self.file_sizes.remove(path).unwrap_or_default();
            self.count_kept(size)?;
        }
        for (path, bytes) in tree.read(&paths)? {
            self.contents.0.insert(path, Entry::File(bytes));
        }
        Ok(())
    }

    /// The last part of each string in the files that call `templatefile()`.
    fn possible_template_names(&self) -> HashSet<String> {
        let mut found = HashSet::new();
        for entry in self.contents.0.values() {
            if let Entry::File(bytes) = entry
                && let text = decode(bytes)
                && text.contains("templatefile")
            {
                let strings = text.split('"').map(|piece| piece.trim_end_matches('\\'));
                found.extend(strings.map(|string| file_name(string).to_owned()));
            }
        }
        found
    }

    fn into_contents(mut self) -> Contents {
        for path in self.file_sizes.keys() {
            if let Some(Entry::Folder { left_out }) = self.contents.0.get_mut(parent(path)) {
                *left_out += 1;
            }
        }
        self.contents
    }
}

pub fn contents_of(tree: &mut dyn FileTree) -> Result<Contents, String> {
    let mut listing = Listing::default();
    listing.add("", Entry::Folder { left_out: 0 })?;
    tree.list(&mut listing)?;

    listing.keep(tree, |name| {
        names::is_one_of(name, &CONFIGURATION) || names::is_one_of(name, &TESTS)
    })?;
    let templates = listing.possible_template_names();
    listing.keep(tree, |name| templates.contains(name))?;

    Ok(listing.into_contents())
}

fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A text that starts with `->` is the target of a link.
    struct TestTree<'a>(&'a [(&'a str, &'a str)]);

    impl FileTree for TestTree<'_> {
        fn list(&mut self, listing: &mut Listing) -> Result<(), String> {
            self.0
                .iter()
                .try_for_each(|(name, text)| match text.strip_prefix("->") {
                    Some(target) => listing.add(name, Entry::Link(target.into())),
                    None => listing.add_file(name, text.len() as u64),
                })
        }

        fn read(&mut self, paths: &BTreeSet<String>) -> Result<BTreeMap<String, Vec<u8>>, String> {
            let wanted = self.0.iter().filter(|(name, _)| paths.contains(*name));
            Ok(wanted
                .map(|&(name, text)| (name.into(), text.into()))
                .collect())
        }
    }

    #[test]
    fn only_what_terraform_parses_is_kept() {
        let mut tree = TestTree(&[
            (
                "m/main.tf",
                r#"x = templatefile("${path.module}/t/boot.sh", {})"#,
            ),
            ("m/t/boot.sh", "template"),
            ("m/linked.tf", "->../shared.txt"),
            ("shared.txt", "shared"),
            ("m/terraform.tfvars", "secret"),
        ]);

        let contents = contents_of(&mut tree).unwrap();

        assert_eq!(contents.names_in("m"), ["linked.tf", "main.tf", "t"]);
        assert_eq!(contents.file("m/linked.tf").unwrap(), b"shared");
        assert_eq!(contents.file("m/t/boot.sh").unwrap(), b"template");
    }

    #[test]
    fn a_name_that_leads_out_refuses_the_whole_package() {
        for name in ["../a.tf", "/a.tf", "m/../a.tf", r"..\a.tf"] {
            assert!(contents_of(&mut TestTree(&[(name, "")])).is_err(), "{name}");
        }
    }
}
