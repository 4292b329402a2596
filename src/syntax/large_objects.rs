//! Keeps the parsing of an object with very many keys linear.
//!
//! hcl-rs compares each key with every earlier one, so 40,000 keys take it many seconds. In a copy
//! of the text, such an object is rewritten as a list of its values: `{a = 1, b = 2}` becomes
//! `-[   1,     2]`. Every value keeps its place, so all that is in it is still found. The `-`
//! makes the value of the whole unknown, where a list would be a wrong answer.

use std::borrow::Cow;
use std::ops::Range;

use super::tokens::{Kind, Token, tokenize, tokenize_template};
use crate::value::limits::OBJECT_KEYS;

pub fn flatten_in_body(text: &str) -> Cow<'_, str> {
    flatten(text, tokenize)
}

pub fn flatten_in_template(text: &str) -> Cow<'_, str> {
    flatten(text, tokenize_template)
}

fn flatten(text: &str, tokenize: fn(&str) -> Vec<Token>) -> Cow<'_, str> {
    if memchr::memchr2_iter(b'=', b':', text.as_bytes()).count() <= OBJECT_KEYS {
        return text.into();
    }
    let objects = large_objects(&tokenize(text));
    if objects.is_empty() {
        return text.into();
    }

    let mut bytes = text.as_bytes().to_vec();
    for object in objects {
        object.overwrite(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned().into()
}

/// What lies between an opening bracket of any kind and its closing one.
struct Bracketed {
    start: usize,
    /// None if it is never closed.
    end: Option<usize>,
    content: Content,
    keys: Vec<Key>,
    /// Where the key that is being read starts.
    open_key: Option<usize>,
    expects_key: bool,
    follows_comma: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// The arguments and blocks of a block.
    Body,
    Object,
    Other,
}

struct Key {
    /// The key and its `=` or `:`.
    range: Range<usize>,
    follows_comma: bool,
}

fn large_objects(tokens: &[Token]) -> Vec<Bracketed> {
    let mut open: Vec<Bracketed> = Vec::new();
    let mut closed = Vec::new();
    let mut previous = Kind::Newline;

    for token in tokens.iter().filter(|token| !token.is_comment()) {
        if token.nesting() < 0 {
            if let Some(mut ended) = open.pop().filter(Bracketed::is_large) {
                ended.end = token.is("}").then_some(token.start);
                closed.push(ended);
            }
        } else if let Some(object) = open
            .last_mut()
            .filter(|last| last.content == Content::Object)
        {
            object.read(token);
        }

        if token.nesting() > 0 {
            open.push(Bracketed::new(
                token.start,
                content_after(token, previous, open.last()),
            ));
        }
        previous = token.kind;
    }

    closed.extend(open.into_iter().filter(Bracketed::is_large));
    closed
}

/// In a body, the brace of a block follows its type or a label.
fn content_after(bracket: &Token, previous: Kind, outer: Option<&Bracketed>) -> Content {
    let is_in_body = outer.is_none_or(|outer| outer.content == Content::Body);

    if !bracket.is("{") {
        Content::Other
    } else if is_in_body && matches!(previous, Kind::Word | Kind::CloseQuote) {
        Content::Body
    } else {
        Content::Object
    }
}

impl Bracketed {
    fn new(start: usize, content: Content) -> Self {
        Self {
            start,
            end: None,
            content,
            keys: Vec::new(),
            open_key: None,
            expects_key: true,
            follows_comma: false,
        }
    }

    fn is_large(&self) -> bool {
        self.keys.len() > OBJECT_KEYS
    }

    /// Takes in a token that stands directly in this object.
    fn read(&mut self, token: &Token) {
        if token.kind == Kind::Newline || token.is(",") {
            self.follows_comma |= token.is(",");
            self.expects_key = true;
        } else if self.expects_key {
            self.open_key = Some(token.start);
            self.expects_key = false;
        } else if (token.is("=") || token.is(":"))
            && let Some(start) = self.open_key.take()
        {
            self.keys.push(Key {
                range: start..token.end(),
                follows_comma: std::mem::take(&mut self.follows_comma),
            });
        }
    }

    fn overwrite(&self, bytes: &mut [u8]) {
        bytes[self.start] = b'-';
        if let Some(end) = self.end {
            bytes[end] = b']';
        }

        for key in &self.keys {
            bytes[key.range.clone()].fill(b' ');
            if !key.follows_comma {
                bytes[key.range.start] = b',';
            }
        }

        // No line may end between the sign and the bracket.
        let first_key = self.keys[0].range.start;
        bytes[self.start + 1..=first_key].fill(b' ');
        bytes[self.start + 1] = b'[';
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{eval, native, range_of};

    fn object(item: impl Fn(usize) -> String) -> String {
        let items: String = (0..=OBJECT_KEYS).map(item).collect();
        format!("{{{items}last = f(1)}}")
    }

    #[test]
    fn every_value_keeps_its_place() {
        for object in [
            object(|n| format!("k{n}=1,")),
            object(|n| format!(" # é\r\n  \"é{n}\" : {{ a = b ? 1 : 2 }} # c\r\n")),
            object(|n| format!("\n(k{n}) = <<E\n a = 1\nE\n")),
            object(|n| format!("\"${{k}}{n}\" = -1,\n\n")),
        ] {
            let text = format!("locals {{\n  a = {object}\n}}\n");
            let body = native::parse(&text).unwrap();
            let value = &body
                .blocks()
                .next()
                .unwrap()
                .body
                .get_attribute("a")
                .unwrap()
                .value;

            let items = value.as_unary_op().unwrap().expr.as_array().unwrap();
            assert_eq!(items.len(), OBJECT_KEYS + 2);
            assert_eq!(&text[range_of(items.iter().last().unwrap())], "f(1)");
            assert_eq!(text[range_of(value)], object);
            assert!(eval::constant(value).is_unknown());
        }
    }

    #[test]
    fn templates_are_flattened_too() {
        let text = format!("a {{ = ${{f({})}}", object(|n| format!("k{n}=1,")));

        assert!(flatten_in_template(&text).starts_with("a { = ${f(-["));
        assert!(native::parse_template(&text).is_some());
    }

    #[test]
    fn a_block_with_many_arguments_is_left_alone() {
        let text = format!(
            "a \"b\" {}\n",
            object(|n| format!("\nk{n} = {{ a = 1 }}\n"))
        );

        assert_eq!(flatten_in_body(&text), text);
    }
}
