//! YAML with byte ranges. Scalars stay text, so that the version `1.10` is not the number 1.1.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser};

use crate::value::limits::NESTING;

/// Aliases can multiply a small file into a huge tree.
const MOST_NODES: usize = 1_000_000;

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
}

impl YamlNode {
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Mapping(entries) = self else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| name == key)
            .map(|(_, value)| value)
    }

    pub fn items(&self) -> &[Self] {
        if let Self::Sequence(items) = self {
            items
        } else {
            &[]
        }
    }

    pub fn scalar(&self) -> Option<&Scalar> {
        if let Self::Scalar(scalar) = self {
            Some(scalar)
        } else {
            None
        }
    }

    /// How many nodes it has, and how deep they go.
    fn extent(&self) -> (usize, usize) {
        let add = |(count, depth): (usize, usize), child: &Self| {
            let (more, below) = child.extent();
            (count + more, depth.max(below + 1))
        };
        match self {
            Self::Scalar(scalar) => (1 + scalar.text.len() / 64, 0),
            Self::Sequence(items) => items.iter().fold((1, 0), add),
            Self::Mapping(entries) => entries.iter().map(|(_, value)| value).fold((1, 0), add),
        }
    }

    /// Pairs up keys and values, and merges in what `<<` names unless it is set here too.
    fn mapping(items: Vec<Self>) -> Self {
        let (mut entries, mut merged) = (Vec::new(), Vec::new());
        let mut items = items.into_iter();
        while let Some((key, value)) = items.next().zip(items.next()) {
            match (
                key.scalar().map(|key| key.text.clone()).unwrap_or_default(),
                value,
            ) {
                (key, Self::Mapping(more)) if key == "<<" => merged.extend(more),
                (key, value) => entries.push((key, value)),
            }
        }
        merged.retain(|(key, _)| entries.iter().all(|(own, _)| own != key));
        Self::Mapping(entries.into_iter().chain(merged).collect())
    }
}

/// The documents in a file.
pub fn parse(text: &str) -> Result<Vec<YamlNode>, String> {
    // The parser counts characters.
    let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
    let offset = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let (mut documents, mut open, mut anchors) = (
        Vec::new(),
        Vec::<(usize, Vec<YamlNode>)>::new(),
        HashMap::<usize, YamlNode>::new(),
    );
    let mut nodes = 0;
    for event in Parser::new_from_str(text) {
        let (event, span) = event
            .map_err(|error| format!("it is not valid YAML at line {}", error.marker().line()))?;
        let (anchor, node) = match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _)
                if open.len() < NESTING =>
            {
                open.push((anchor, Vec::new()));
                continue;
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                return Err(format!("it is nested over {NESTING} levels deep"));
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let (anchor, items) = open.pop().unwrap_or_default();
                (
                    anchor,
                    if event == Event::SequenceEnd {
                        YamlNode::Sequence(items)
                    } else {
                        YamlNode::mapping(items)
                    },
                )
            }
            Event::Scalar(value, _, anchor, _) => {
                let range = offset(span.start.index())..offset(span.end.index());
                (
                    anchor,
                    YamlNode::Scalar(Scalar {
                        text: value.into_owned(),
                        range,
                    }),
                )
            }
            Event::Alias(anchor) => {
                let node = anchors
                    .get(&anchor)
                    .cloned()
                    .unwrap_or(YamlNode::Sequence(Vec::new()));
                let (count, depth) = node.extent();
                nodes += count;
                if nodes > MOST_NODES || open.len() + depth > NESTING {
                    return Err("its aliases expand too far".into());
                }
                (0, node)
            }
            _ => continue,
        };
        if anchor > 0 {
            anchors.insert(anchor, node.clone());
        }
        open.last_mut()
            .map_or(&mut documents, |(_, items)| items)
            .push(node);
    }
    Ok(documents)
}
