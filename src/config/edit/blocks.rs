//! Turns nested blocks into an argument whose value is an object, or a list of them.
//!
//! A `dynamic` block becomes a `for` expression. The blocks inside are turned too, since an object can hold none.

use std::ops::Range;

use hcl::edit::expr::Expression;
use hcl::edit::structure::{Block, Body};

use super::parsed_file::{ParsedFile, Refusal, type_of};
use crate::config::walk::{FoundReference, Observer, Place, iterator_of, walk_body};
use crate::syntax::comments::{self, Commented};
use crate::syntax::{range_of, view};
use crate::value::edit::{self, Edit};
use crate::value::source::{Source, Span};

const NAME_TWICE: Refusal = "its name is used twice";
const FOR_KEY: Refusal = "an object that starts with the key `for` would be read as a loop";

/// What an argument takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    Object,
    ListOfObjects,
    Other,
}

/// Turns `block` into an argument of `parent` whose value is an object.
pub fn block_to_object(parent: &Body, block: &Block) -> Result<Vec<Edit>, Refusal> {
    let name = block.ident.as_str();

    if parent.get_blocks(name).count() > 1 || parent.has_attribute(name) {
        Err(NAME_TWICE)
    } else if !block.labels.is_empty() || block.body.blocks().next().is_some() {
        Err("it has labels or nested blocks")
    } else if block.body.has_attribute("for") {
        Err(FOR_KEY)
    } else {
        Ok(vec![Edit::insert(range_of(&block.ident).end, " =")])
    }
}

/// Turns all the blocks of one type into one argument. `name` is that of any of them. `takes` is given the names
/// that lead from there to an argument inside, and answers None if there is no such argument.
pub fn blocks_to_value(
    file: &ParsedFile,
    name: &Span,
    takes: &dyn Fn(&[&str]) -> Option<Takes>,
) -> Result<Vec<Edit>, Refusal> {
    let converter = Converter {
        source: &file.source,
        takes,
    };
    converter.convert(file.native_body_around(name)?, name.name(), &[], &[])
}

struct Converter<'a> {
    source: &'a Source,
    takes: &'a dyn Fn(&[&str]) -> Option<Takes>,
}

/// What one block becomes.
struct Element {
    /// The comments that move with it.
    above: Vec<String>,
    /// An object, or for a `dynamic` block a list of them.
    text: String,
    is_list: bool,
}

impl Converter<'_> {
    /// `renamed` has the edits of the references to the variables of the `dynamic` blocks around `parent`.
    fn convert(
        &self,
        parent: &Body,
        name: &str,
        path: &[&str],
        renamed: &[Edit],
    ) -> Result<Vec<Edit>, Refusal> {
        if parent.has_attribute(name) {
            return Err(NAME_TWICE);
        }
        let blocks: Vec<&Block> = parent
            .blocks()
            .filter(|block| type_of(block) == name)
            .collect();
        let (first, others) = blocks.split_first().ok_or("the block was not found")?;

        let mut edits = Vec::new();
        let mut elements = vec![self.element(first, path, renamed)?];
        for block in others {
            let range = range_of(*block);
            let commented = Commented::find(self.source, range.start, &range);
            if !commented.can_move()
                || self.source.text[range].contains(char::REPLACEMENT_CHARACTER)
            {
                return Err("it has bytes that are not UTF-8, which would be lost in a move");
            }

            let mut element = self.element(block, path, renamed)?;
            element
                .above
                .splice(0..0, commented.comments.all().cloned());
            elements.push(element);
            edits.push(Edit::delete(self.with_blank_lines_above(commented.removal)));
        }

        let range = range_of(*first);
        let indent = self.source.indent(range.start);
        let value = match ((self.takes)(path), &elements[..]) {
            (Some(Takes::Object), [only]) if only.is_list => format!("one({})", only.text),
            (Some(Takes::Object), [only]) => only.text.clone(),
            (Some(Takes::Object), _) => {
                return Err("there are several blocks, and the argument takes one object");
            }
            (Some(Takes::ListOfObjects), _) => self.list(&elements, indent),
            (Some(Takes::Other) | None, _) => return Err("the argument takes no object"),
        };

        // Those of a lone element have no list to stand in.
        let above = if elements.len() == 1 {
            &elements[0].above[..]
        } else {
            &[]
        };
        let newline = self.source.newline();
        let above: String = above
            .iter()
            .map(|comment| format!("{comment}{newline}{indent}"))
            .collect();
        edits.push(Edit::replace(range, format!("{above}{name} = {value}")));
        Ok(edits)
    }

    fn with_blank_lines_above(&self, removal: Range<usize>) -> Range<usize> {
        let before = &self.source.text[..removal.start];
        let kept = before.trim_end().len();
        before[kept..]
            .find('\n')
            .map_or(removal.start, |line_end| kept + line_end + 1)..removal.end
    }

    fn list(&self, elements: &[Element], indent: &str) -> String {
        if let [only] = elements {
            return if only.is_list {
                only.text.clone()
            } else {
                format!("[{}]", only.text)
            };
        }

        let is_joined = elements.iter().any(|element| element.is_list);
        let mut lines = Vec::new();
        for Element {
            above,
            text,
            is_list,
        } in elements
        {
            lines.extend_from_slice(above);
            // The indentation of a heredoc is part of its value.
            let text = if text.contains("<<") {
                text.clone()
            } else {
                text.replace('\n', "\n  ").replace("\n  \n", "\n\n")
            };
            lines.push(if is_joined && !is_list {
                format!("[{text}],")
            } else {
                format!("{text},")
            });
        }

        let (open, close) = if is_joined {
            ("concat(", ")")
        } else {
            ("[", "]")
        };
        let lines = self.source.lines_of(&format!("{indent}  "), &lines);
        format!("{open}{}{lines}{indent}{close}", self.source.newline())
    }

    fn element(&self, block: &Block, path: &[&str], renamed: &[Edit]) -> Result<Element, Refusal> {
        let Some(iterator) = iterator_of(block) else {
            let text = self.object(block, path, renamed)?;
            return Ok(Element {
                above: Vec::new(),
                text,
                is_list: false,
            });
        };

        let body = &block.body;
        let parts = body
            .get_attribute("for_each")
            .zip(body.get_blocks("content").next());
        let (for_each, content) = parts
            .filter(|_| !body.has_attribute("labels"))
            .ok_or("its `dynamic` block has an unusual form")?;

        let mut uses = IteratorUses::of(iterator, content)?;
        if self.source.text[range_of(content)].contains(&format!("{iterator}_key")) {
            return Err("its `dynamic` block already uses the name that its key would get");
        }
        uses.edits.extend(
            renamed
                .iter()
                .filter(|outer| !uses.covers(outer))
                .cloned()
                .collect::<Vec<_>>(),
        );
        let variables = if uses.has_key {
            format!("{iterator}_key, {iterator}")
        } else {
            iterator.to_owned()
        };

        let collection = self.edited(range_of(&for_each.value), renamed.to_vec());
        let collection = match for_each.value {
            Expression::Conditional(_) | Expression::HeredocTemplate(_) => {
                format!("({collection})")
            }
            _ => collection,
        };

        let object = self.object(content, path, &uses.edits)?;
        let outer = format!("\n{}", self.source.indent(range_of(block).start));
        let inner = format!("\n{}", self.source.indent(range_of(content).start));
        let object = if object.contains("<<") {
            object
        } else {
            object.replace(&inner, &outer)
        };

        let mut kept = [range_of(&for_each.value), range_of(content)]
            .map(|range| Edit::replace(range, "x"))
            .to_vec();
        edit::sort(&mut kept);
        Ok(Element {
            above: comments::within(&self.edited(range_of(block), kept)),
            text: format!("[for {variables} in {collection} : {object}]"),
            is_list: true,
        })
    }

    /// The block from its opening brace on, with the blocks inside it turned.
    fn object(&self, block: &Block, path: &[&str], renamed: &[Edit]) -> Result<String, Refusal> {
        let body = &block.body;
        if !block.labels.is_empty() {
            return Err("it has labels");
        }
        if body.has_attribute("for") {
            return Err(FOR_KEY);
        }
        // An object's unknown keys are dropped in silence.
        if body
            .attributes()
            .any(|argument| (self.takes)(&[path, &[argument.key.as_str()]].concat()).is_none())
        {
            return Err("it has an argument that the new form lacks");
        }

        let mut types: Vec<&str> = body.blocks().map(type_of).collect();
        types.sort_unstable();
        types.dedup();

        let mut edits = Vec::new();
        for name in types {
            edits.extend(self.convert(body, name, &[path, &[name]].concat(), renamed)?);
        }
        let outside = renamed
            .iter()
            .filter(|own| !edits.iter().any(|edit| edit.overlaps(own)));
        edits.extend(outside.cloned().collect::<Vec<_>>());

        let text = self.edited(range_of(&block.ident).end..range_of(block).end, edits);
        Ok(text.trim_start().to_owned())
    }

    /// The text of `range`, with those of the edits that lie in it.
    fn edited(&self, range: Range<usize>, mut edits: Vec<Edit>) -> String {
        edits.retain(|edit| range.start <= edit.range.start && edit.range.end <= range.end);
        for edit in &mut edits {
            edit.range = edit.range.start - range.start..edit.range.end - range.start;
        }
        edit::apply(&self.source.text[range], edits)
    }
}

/// Turns `set.value` into `set`, and `set.key` into `set_key`.
struct IteratorUses<'a> {
    name: &'a str,
    edits: Vec<Edit>,
    has_key: bool,
    has_other_use: bool,
}

impl<'a> IteratorUses<'a> {
    fn of(name: &'a str, content: &Block) -> Result<Self, Refusal> {
        let mut uses = Self {
            name,
            edits: Vec::new(),
            has_key: false,
            has_other_use: false,
        };
        walk_body(view::Body::Native(&content.body), &mut uses);

        if uses.has_other_use {
            return Err("the variable of its `dynamic` block is used as a whole");
        }
        Ok(uses)
    }

    /// Whether this variable hides the one that `outer` is about.
    fn covers(&self, outer: &Edit) -> bool {
        self.edits.iter().any(|own| own.overlaps(outer))
    }
}

impl Observer for IteratorUses<'_> {
    fn reference(&mut self, found: &FoundReference, _: &Place) {
        let name = self.name;
        let new = match found.names {
            [root, ..] if *root != name => return,
            _ if found.names_before_index() < 2 => None,
            [_, "value", ..] => Some(name.to_owned()),
            [_, "key", ..] => Some(format!("{name}_key")),
            _ => None,
        };

        self.has_key |= found.names.get(1) == Some(&"key");
        match new {
            Some(new) => self.edits.push(Edit::replace(found.range_of_names(2), new)),
            None => self.has_other_use = true,
        }
    }
}
