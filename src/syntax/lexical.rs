//! Finds the comments and the literal text of an HCL or JSON file, whether or not it parses.
//! Reports mask both, because either may hold a credential.

use std::ops::Range;

#[derive(Default)]
pub struct Lexed {
    /// Text inside quotes or a heredoc, between any interpolations. None spans two lines.
    pub literals: Vec<Range<usize>>,
    pub comments: Vec<Range<usize>>,
}

#[derive(Clone, Copy)]
enum Within<'a> {
    Braces,
    Quotes,
    Heredoc(&'a str),
}

pub fn lex(text: &str) -> Lexed {
    let bytes = text.as_bytes();
    let line_end =
        |at: usize| memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
    let (mut lexed, mut stack, mut at) = (Lexed::default(), Vec::new(), 0);
    while at < bytes.len() {
        let rest = &bytes[at..];
        let within = stack.last().copied().unwrap_or(Within::Braces);
        at = match (within, rest) {
            (Within::Braces, [b'#', ..] | [b'/', b'/', ..]) => {
                lexed
                    .comments
                    .push(at..at + bytes[at..line_end(at)].trim_ascii_end().len());
                line_end(at)
            }
            (Within::Braces, [b'/', b'*', inside @ ..]) => {
                let end = memchr::memmem::find(inside, b"*/")
                    .map_or(bytes.len(), |length| at + length + 4);
                lexed.comments.push(at..end);
                end
            }
            (Within::Braces, [b'<', b'<', ..]) => {
                stack.push(Within::Heredoc(
                    text[at + 2..line_end(at)].trim_start_matches('-').trim(),
                ));
                line_end(at)
            }
            (Within::Braces, [first, ..]) => {
                match first {
                    b'"' => stack.push(Within::Quotes),
                    b'{' => stack.push(Within::Braces),
                    b'}' => drop(stack.pop()),
                    _ => {}
                }
                at + 1
            }
            (Within::Quotes, [b'"' | b'\n', ..]) => {
                stack.pop();
                at + 1
            }
            (Within::Heredoc(delimiter), [b'\n', ..])
                if text[at + 1..line_end(at + 1)].trim() == delimiter =>
            {
                stack.pop();
                line_end(at + 1)
            }
            (_, [b'\n', ..]) => at + 1,
            (_, [b'$' | b'%', b'{', ..]) => {
                stack.push(Within::Braces);
                at + 2
            }
            _ => {
                let end = at + literal_length(rest, matches!(within, Within::Quotes));
                lexed.literals.push(
                    at..at
                        + bytes[at..end]
                            .strip_suffix(b"\r")
                            .map_or(end - at, <[u8]>::len),
                );
                end
            }
        };
    }
    lexed
}

fn literal_length(bytes: &[u8], quoted: bool) -> usize {
    let mut length = 0;
    loop {
        length += match &bytes[length..] {
            [] | [b'\n', ..] | [b'$' | b'%', b'{', ..] => return length,
            [b'"', ..] if quoted => return length,
            [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
            [b'\\', b'"' | b'\\', ..] if quoted => 2,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn finds_text_in_templates_and_heredocs() {
        let text = "a = \"x\\\"${f(\"y\")}$${z}\" # c\nb = <<-E\n # h ${v}\n E\nc = 1 /* d */";
        let lexed = lex(text);
        let texts = |ranges: Vec<Range<usize>>| {
            ranges
                .into_iter()
                .map(|range| &text[range])
                .collect::<Vec<_>>()
        };
        assert_eq!(texts(lexed.literals), ["x\\\"", "y", "$${z}", " # h "]);
        assert_eq!(texts(lexed.comments), ["# c", "/* d */"]);
    }

    proptest! {
        #![proptest_config(crate::value::seeded())]
        #[test]
        fn every_range_can_be_cut_from_the_text(text in "[\"\\\\$%{}#/*<E\n\r é-]{0,40}") {
            let lexed = lex(&text);
            prop_assert!(lexed.literals.into_iter().chain(lexed.comments).all(|range| text.get(range).is_some()));
        }
    }
}
