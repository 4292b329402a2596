//! Builds the index of each file on first use, and answers queries over the files of a module.
//!
//! Results come file by file: ordinary files first, then override files. Overrides are not applied,
//! so a block that is overridden appears twice. A file that does not parse adds nothing.

use std::sync::{Arc, OnceLock};

use super::block::{self, IndexedArgument, IndexedBlock};
use super::collect;
use super::reference::Reference;
use crate::config::block_address::BlockAddress;
use crate::syntax::view::SyntaxTree;
use crate::value::source::Source;

/// One file's part of the index. It is built at most once, however many modules share the file.
pub struct FileIndex {
    source: Arc<Source>,
    entries: OnceLock<IndexEntries>,
}

#[derive(Default)]
struct IndexEntries {
    /// Sorted by address.
    blocks: Vec<IndexedBlock>,
    references: Vec<Reference>,
}

impl FileIndex {
    /// An index that has not been built yet. This costs next to nothing.
    pub fn new(source: Arc<Source>) -> Self {
        Self {
            source,
            entries: OnceLock::new(),
        }
    }

    fn entries(&self) -> &IndexEntries {
        self.entries.get_or_init(|| self.build())
    }

    fn build(&self) -> IndexEntries {
        let Ok(tree) = SyntaxTree::parse(&self.source) else {
            return IndexEntries::default();
        };

        IndexEntries {
            blocks: block::read_sorted(&self.source, tree.body()),
            references: collect::references(&self.source, tree.body()),
        }
    }

    fn blocks_at(&self, address: &BlockAddress) -> &[IndexedBlock] {
        let blocks = &self.entries().blocks;
        let start = blocks.partition_point(|block| block.address < *address);
        let end = blocks.partition_point(|block| block.address <= *address);
        &blocks[start..end]
    }
}

/// The index of the files of one module.
pub struct ModuleIndex<'a> {
    files: Vec<&'a FileIndex>,
}

impl<'a> ModuleIndex<'a> {
    pub fn new(files: impl Iterator<Item = &'a FileIndex>) -> Self {
        Self {
            files: files.collect(),
        }
    }

    /// The index of only those files whose text holds one of `words`. The others are not parsed.
    pub fn of_files_mentioning(mut self, words: &[&str]) -> Self {
        self.files
            .retain(|file| words.iter().any(|word| file.source.text.contains(word)));
        self
    }

    /// Every top-level block and local value. Those of one file are sorted by address.
    pub fn blocks(&self) -> impl Iterator<Item = &'a IndexedBlock> {
        self.files.iter().flat_map(|file| &file.entries().blocks)
    }

    /// The blocks that have this address.
    pub fn blocks_at(&self, address: &BlockAddress) -> impl Iterator<Item = &'a IndexedBlock> {
        self.files.iter().flat_map(|file| file.blocks_at(address))
    }

    /// An argument of the block at `address`, from the last file that sets it.
    pub fn argument(&self, address: &BlockAddress, name: &str) -> Option<&'a IndexedArgument> {
        self.blocks_at(address)
            .filter_map(|block| block.argument(name))
            .last()
    }

    /// Every reference, in the order in which they are written.
    pub fn references(&self) -> impl Iterator<Item = &'a Reference> {
        self.files
            .iter()
            .flat_map(|file| &file.entries().references)
    }

    /// The references to the block that has this address.
    pub fn references_to(&self, address: &BlockAddress) -> impl Iterator<Item = &'a Reference> {
        self.references()
            .filter(move |reference| reference.to == *address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::walk::Usage;
    use crate::value::addr::Mode;

    const NATIVE: &str = r#"
        data "terraform_remote_state" "net" {}
        variable "key" { sensitive = true }
        locals { id = data.terraform_remote_state.net[0].outputs.id }
        resource "a_b" "c" {
          disk { tags = { key = lookup(local.id, var.key) } }
        }
        module "m" { name = "x-${a_b.c.name}" }
        output "o" { value = module.m.url }
        moved { from = module.old.a_b.c }
        removed { from = a_b.gone }"#;

    const JSON: &str = r#"{
        "//": "${var.in_a_comment}",
        "data": {"terraform_remote_state": {"net": {}}},
        "variable": {"key": {"sensitive": true}},
        "locals": [{"id": "${data.terraform_remote_state.net[0].outputs.id}"}],
        "resource": {"a_b": {"c": {"disk": [{"tags": {"key": "${lookup(local.id, var.key)}"}}]}}},
        "module": {"m": {"name": "x-${a_b.c.name}"}},
        "output": {"o": {"value": "${module.m.url}"}},
        "moved": [{"from": "module.old.a_b.c"}],
        "removed": {"from": "a_b.gone"}}"#;

    fn file(name: &str, text: &str) -> FileIndex {
        FileIndex::new(Source::of(name, text))
    }

    fn both_syntaxes() -> [FileIndex; 2] {
        [file("a.tf", NATIVE), file("a.tf.json", JSON)]
    }

    fn index_of(file: &FileIndex) -> ModuleIndex<'_> {
        ModuleIndex::new([file].into_iter())
    }

    fn only_reference_to<'a>(file: &'a FileIndex, address: &BlockAddress) -> &'a Reference {
        let found: Vec<_> = index_of(file).references_to(address).collect();
        assert_eq!(found.len(), 1, "{address:?}");
        found[0]
    }

    fn reference_texts(file: &FileIndex) -> Vec<&str> {
        let index = index_of(file);
        index.references().map(|found| found.span.text()).collect()
    }

    fn remote_state() -> BlockAddress {
        BlockAddress::resource(Mode::Data, "terraform_remote_state", "net")
    }

    fn resource() -> BlockAddress {
        BlockAddress::resource(Mode::Managed, "a_b", "c")
    }

    fn variable(name: &str) -> BlockAddress {
        BlockAddress::Variable(name.into())
    }

    #[test]
    fn blocks_have_the_same_addresses_in_both_syntaxes() {
        for file in both_syntaxes() {
            let index = index_of(&file);
            let addresses: Vec<_> = index.blocks().map(|block| block.address.clone()).collect();

            assert_eq!(
                addresses,
                [
                    resource(),
                    remote_state(),
                    BlockAddress::Local("id".into()),
                    variable("key"),
                    BlockAddress::Output("o".into()),
                    BlockAddress::Module("m".into()),
                    BlockAddress::Moved,
                    BlockAddress::Removed,
                ]
            );
        }
    }

    #[test]
    fn a_block_has_its_span_and_its_arguments() {
        let headers = ["variable \"key\"", "\"key\""];
        for (file, header) in both_syntaxes().iter().zip(headers) {
            let index = index_of(file);

            let key = index.blocks_at(&variable("key")).next().unwrap();
            assert_eq!(key.span.text(), header);
            assert_eq!(
                key.argument("sensitive").unwrap().value.as_bool(),
                Some(true)
            );
            assert!(key.argument("default").is_none());

            let moved = index.blocks_at(&BlockAddress::Moved).next().unwrap();
            assert_eq!(
                moved.argument("from").unwrap().address_names,
                ["module", "old", "a_b", "c"]
            );
        }
    }

    #[test]
    fn a_reference_says_where_it_is_made_and_what_it_reads() {
        for file in both_syntaxes() {
            let in_local = only_reference_to(&file, &remote_state());
            assert_eq!(in_local.from, BlockAddress::Local("id".into()));
            assert!(in_local.argument.is_empty());
            assert_eq!(in_local.attributes, ["outputs", "id"]);

            let in_nested_block = only_reference_to(&file, &variable("key"));
            assert_eq!(in_nested_block.from, resource());
            assert!(in_nested_block.is_in_argument(&["disk", "tags"]));
            assert!(!in_nested_block.is_in_argument(&["disk", "size"]));

            let in_output = only_reference_to(&file, &BlockAddress::Module("m".into()));
            assert_eq!(in_output.from, BlockAddress::Output("o".into()));
            assert_eq!(in_output.argument, ["value"]);
        }
    }

    #[test]
    fn a_reference_says_how_its_value_is_used() {
        let in_lookup = Usage::FunctionArgument {
            function: "lookup".into(),
            position: 1,
        };

        for file in both_syntaxes() {
            assert_eq!(
                only_reference_to(&file, &remote_state()).usage,
                Usage::WholeValue
            );
            assert_eq!(only_reference_to(&file, &variable("key")).usage, in_lookup);
            assert_eq!(only_reference_to(&file, &resource()).usage, Usage::Part);
        }
    }

    #[test]
    fn a_span_in_json_is_the_whole_string_and_comments_are_skipped() {
        let file = file("a.tf.json", JSON);

        assert_eq!(
            only_reference_to(&file, &resource()).span.text(),
            "\"x-${a_b.c.name}\""
        );
        assert_eq!(
            index_of(&file)
                .references_to(&variable("in_a_comment"))
                .count(),
            0
        );
    }

    #[test]
    fn wrappers_that_hand_a_value_on_are_looked_through() {
        let file = file(
            "a.tf",
            r#"locals { a = f("${element((a_b.c.*.id), var.i)}") }"#,
        );
        let reference = only_reference_to(&file, &resource());

        assert_eq!(reference.span.text(), "a_b.c.*.id");
        assert_eq!(
            reference.wrapped_span.text(),
            r#""${element((a_b.c.*.id), var.i)}""#
        );
        assert!(
            matches!(&reference.usage, Usage::FunctionArgument { function, .. } if function == "f")
        );
        assert_eq!(only_reference_to(&file, &variable("i")).usage, Usage::Part);
    }

    #[test]
    fn a_reference_contains_only_those_in_its_indexes() {
        for file in [
            file("a.tf", r#"locals { a = "${var.map[var.key]}${var.next}" }"#),
            file(
                "a.tf.json",
                r#"{"locals": {"a": "${var.map[var.key]}${var.next}"}}"#,
            ),
            file(
                "a.tf.json",
                r#"{"locals": {"a": "${var.map[var.key]}", "b": "${var.next}"}}"#,
            ),
        ] {
            let map = only_reference_to(&file, &variable("map"));

            assert!(map.contains(only_reference_to(&file, &variable("key"))));
            assert!(!map.contains(only_reference_to(&file, &variable("next"))));
        }
    }

    #[test]
    fn the_collection_of_a_for_directive_is_marked() {
        let file = file(
            "a.tf",
            r#"locals { a = "%{ for v in var.list }${var.gap}%{ endfor }" }"#,
        );

        assert!(only_reference_to(&file, &variable("list")).in_for_directive_collection);
        assert!(!only_reference_to(&file, &variable("gap")).in_for_directive_collection);
    }

    #[test]
    fn loop_variables_and_built_in_names_are_not_references() {
        let text = r#"
            locals {
              a = [for k, v in var.map : v.id if k != local.skip]
              b = "%{ for v in var.list }${v.id}${var.gap}%{ endfor }"
              c = [count.index, each.key, self.id, path.module, terraform.workspace, v.after]
            }"#;

        assert_eq!(
            reference_texts(&file("a.tf", text)),
            ["var.map", "local.skip", "var.list", "var.gap", "v.after"]
        );
    }

    #[test]
    fn queries_cover_every_file_that_parses() {
        let files = [
            file("a.tf", "moved { from = a.b }\nlocals { a = var.x }"),
            file("broken.tf", "moved { from = var.x"),
            file(
                "c.tf.json",
                r#"{"moved": {"from": "c.d"}, "locals": {"c": "${var.x}"}}"#,
            ),
        ];
        let index = ModuleIndex::new(files.iter());

        assert_eq!(index.blocks_at(&BlockAddress::Moved).count(), 2);
        assert_eq!(index.references_to(&variable("x")).count(), 2);
    }

    #[test]
    fn a_file_is_parsed_only_when_a_query_reaches_it() {
        let files = [
            file("a.tf", "locals { a = var.wanted }"),
            file("b.tf", "locals { b = var.other }"),
        ];
        let index = ModuleIndex::new(files.iter()).of_files_mentioning(&["wanted"]);
        assert!(files[0].entries.get().is_none());

        assert_eq!(index.references().count(), 1);
        assert!(files[0].entries.get().is_some());
        assert!(files[1].entries.get().is_none());
    }
}
