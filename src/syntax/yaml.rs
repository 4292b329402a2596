//! Parses YAML into a tree whose scalars keep their byte ranges.
//!
//! Scalars stay text, so that the version `1.10` is not the number 1.1. Aliases are expanded,
//! within limits on the size and the depth of the result.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

use crate::value::limits::NESTING;

/// How many nodes the aliases of a file may add. They can multiply a small file into a huge tree.
const MAX_ALIASED_NODES: usize = 1_000_000;
/// A long scalar counts as one more node for each this many bytes.
const BYTES_PER_NODE: usize = 64;
/// The parser numbers anchors from 1, and gives this for a node that has none.
const NO_ANCHOR: usize = 0;

#[derive(Clone)]
pub enum YamlNode {
    Scalar(Scalar),
    Sequence(Vec<YamlNode>),
    Mapping(Vec<(String, YamlNode)>),
}

#[derive(Clone)]
pub struct Scalar {
    pub text: String,
    pub range: Range<usize>,
    /// Whether it has no quotes, and so may stand for a number or the like.
    pub is_plain: bool,
}

impl YamlNode {
    /// The value of a key, if this is a mapping that has it.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Mapping(entries) = self else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    /// The items of a sequence. Any other node has none.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::Sequence(items) => items,
            _ => &[],
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        match self {
            Self::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Makes a mapping of keys and values that alternate. The entries of a mapping under the merge
    /// key `<<` are added at the end, except for those whose keys are set here too.
    fn mapping(keys_and_values: Vec<Self>) -> Self {
        let mut entries = Vec::new();
        let mut inherited = Vec::new();

        let mut nodes = keys_and_values.into_iter();
        while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
            let key = match key {
                Self::Scalar(scalar) => scalar.text,
                _ => String::new(),
            };
            match value {
                Self::Mapping(more) if key == "<<" => inherited.extend(more),
                value => entries.push((key, value)),
            }
        }

        inherited.retain(|(key, _)| entries.iter().all(|(own_key, _)| own_key != key));
        entries.extend(inherited);
        Self::Mapping(entries)
    }
}

/// The documents in a file.
pub fn parse(text: &str) -> Result<Vec<YamlNode>, String> {
    let mut builder = YamlBuilder::new(text);
    for event in Parser::new_from_str(text) {
        let (event, span) = event
            .map_err(|error| format!("it is not valid YAML at line {}", error.marker().line()))?;
        builder.handle(event, span)?;
    }
    Ok(builder.documents)
}

/// Builds the tree from the parser's events.
struct YamlBuilder {
    /// The parser counts characters, so this holds the byte offset of each one.
    char_offsets: Vec<usize>,
    text_length: usize,
    documents: Vec<YamlNode>,
    /// The sequences and mappings that have not ended yet, with the innermost last.
    open: Vec<OpenCollection>,
    anchors: HashMap<usize, YamlNode>,
    aliased_nodes: usize,
}

#[derive(Default)]
struct OpenCollection {
    anchor: usize,
    children: Vec<YamlNode>,
}

impl YamlBuilder {
    fn new(text: &str) -> Self {
        Self {
            char_offsets: text.char_indices().map(|(offset, _)| offset).collect(),
            text_length: text.len(),
            documents: Vec::new(),
            open: Vec::new(),
            anchors: HashMap::new(),
            aliased_nodes: 0,
        }
    }

    fn handle(&mut self, event: Event, span: Span) -> Result<(), String> {
        match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                if self.open.len() >= NESTING {
                    return Err(format!("it is nested over {NESTING} levels deep"));
                }
                self.open.push(OpenCollection {
                    anchor,
                    children: Vec::new(),
                });
            }
            Event::SequenceEnd => {
                let ended = self.open.pop().unwrap_or_default();
                self.add(YamlNode::Sequence(ended.children), ended.anchor);
            }
            Event::MappingEnd => {
                let ended = self.open.pop().unwrap_or_default();
                self.add(YamlNode::mapping(ended.children), ended.anchor);
            }
            Event::Scalar(text, style, anchor, _) => {
                let scalar = Scalar {
                    text: text.into_owned(),
                    is_plain: style == ScalarStyle::Plain,
                    range: self.offset(span.start.index())..self.offset(span.end.index()),
                };
                self.add(YamlNode::Scalar(scalar), anchor);
            }
            Event::Alias(anchor) => {
                let node = self.expand_alias(anchor)?;
                self.add(node, NO_ANCHOR);
            }
            _ => {}
        }
        Ok(())
    }

    /// Adds a finished node to the collection that is open, or as a document if none is.
    fn add(&mut self, node: YamlNode, anchor: usize) {
        if anchor != NO_ANCHOR {
            self.anchors.insert(anchor, node.clone());
        }

        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.documents.push(node),
        }
    }

    /// A copy of the node with this anchor. An alias inside that very node gives an empty sequence.
    fn expand_alias(&mut self, anchor: usize) -> Result<YamlNode, String> {
        let node = match self.anchors.get(&anchor) {
            Some(node) => node.clone(),
            None => YamlNode::Sequence(Vec::new()),
        };

        let size = TreeSize::of(&node);
        self.aliased_nodes += size.nodes;
        if self.aliased_nodes > MAX_ALIASED_NODES || self.open.len() + size.depth > NESTING {
            return Err("its aliases expand too far".into());
        }
        Ok(node)
    }

    fn offset(&self, char_index: usize) -> usize {
        let offset = self.char_offsets.get(char_index).copied();
        offset.unwrap_or(self.text_length)
    }
}

struct TreeSize {
    nodes: usize,
    /// How many levels there are below the top node.
    depth: usize,
}

impl TreeSize {
    fn of(node: &YamlNode) -> Self {
        let mut size = Self { nodes: 1, depth: 0 };
        match node {
            YamlNode::Scalar(scalar) => size.nodes += scalar.text.len() / BYTES_PER_NODE,
            YamlNode::Sequence(items) => {
                for item in items {
                    size.add_child(item);
                }
            }
            YamlNode::Mapping(entries) => {
                for (_, value) in entries {
                    size.add_child(value);
                }
            }
        }
        size
    }

    fn add_child(&mut self, child: &YamlNode) {
        let child = Self::of(child);
        self.nodes += child.nodes;
        self.depth = self.depth.max(child.depth + 1);
    }
}
