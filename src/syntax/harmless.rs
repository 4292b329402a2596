//! Tells the literals that cannot be secrets: names, versions, paths, separators and small indexes.
//!
//! It goes by where a literal stands, and never by what it looks like alone. Any other value is masked.

use super::tokens::{Kind, Token};
use crate::value::constraint::{Constraint, Dialect};

/// The functions whose first argument is a path, or the name of an environment variable.
const NAMING_FUNCTIONS: [&str; 11] = [
    "file",
    "filebase64",
    "filebase64sha256",
    "fileexists",
    "filemd5",
    "fileset",
    "filesha256",
    "find_in_parent_folders",
    "get_env",
    "read_terragrunt_config",
    "templatefile",
];
/// The functions whose arguments after the first are indexes.
const INDEXING_FUNCTIONS: [&str; 2] = ["element", "slice"];
const OPERATORS: [&str; 5] = ["+", "-", "*", "%", "/"];
/// How many tokens may stand between `index` and a number that is reckoned with it.
const LONGEST_SUM: usize = 12;
const LONGEST_NAME: usize = 120;
const LONGEST_SEPARATOR: usize = 3;
const LONGEST_INDEX: usize = 3;

/// A bracket, an interpolation or a string that is open.
struct Enclosure {
    /// The index of the token that opened it.
    start: usize,
    commas: usize,
    /// For a string that stands where a name or a path does: what each of its pieces must be like. It ends with the first
    /// piece that is not, since what follows that may be the rest of a URL.
    shape: Option<fn(&str) -> bool>,
}

/// The literals and numbers among `tokens` that may be secrets.
pub fn possible_secrets<'a>(tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let code: Vec<Token> = tokens
        .iter()
        .copied()
        .filter(|token| !token.is_comment())
        .collect();
    let mut walk = Walk {
        code: &code,
        open: Vec::new(),
    };
    let mut found = Vec::new();

    for (at, token) in code.iter().enumerate() {
        match token.kind {
            Kind::Open | Kind::OpenTemplate | Kind::OpenQuote | Kind::OpenHeredoc => {
                let shape = walk.shape_of(at);
                walk.open.push(Enclosure {
                    start: at,
                    commas: 0,
                    shape,
                });
            }
            Kind::Close | Kind::CloseTemplate | Kind::CloseQuote | Kind::CloseHeredoc => {
                walk.open.pop();
            }
            Kind::Literal if !walk.is_harmless_text(at) => {
                if let Some(string) = walk.open.last_mut() {
                    string.shape = None;
                }
                found.push(*token);
            }
            Kind::Number if !walk.is_index(at) => found.push(*token),
            _ if token.is(",") => walk
                .open
                .iter_mut()
                .rev()
                .take(1)
                .for_each(|inner| inner.commas += 1),
            _ => {}
        }
    }
    found
}

struct Walk<'a> {
    code: &'a [Token<'a>],
    open: Vec<Enclosure>,
}

impl Walk<'_> {
    /// The text of the token that stands this far before another, or nothing.
    fn before(&self, at: usize, distance: usize) -> &str {
        at.checked_sub(distance)
            .map_or("", |index| self.code[index].text)
    }

    fn after(&self, at: usize, distance: usize) -> &str {
        self.code.get(at + distance).map_or("", |token| token.text)
    }

    /// The function in whose brackets the walk is, and which of its arguments it has come to.
    fn argument(&self) -> Option<(&str, usize)> {
        let inner = self
            .open
            .last()
            .filter(|inner| self.code[inner.start].is("("))?;
        Some((self.before(inner.start, 1), inner.commas))
    }

    fn shape_of(&self, at: usize) -> Option<fn(&str) -> bool> {
        if self.code[at].kind != Kind::OpenQuote {
            None
        } else if self.opens_name(at) {
            Some(is_name)
        } else {
            let start = [1, 2, 3].map(|distance| self.after(at, distance));
            (start == ["${", "path", "."]).then_some(is_path)
        }
    }

    /// The type of the block that lies this many enclosures outside the innermost one. Nothing for an object.
    fn block(&self, outside: usize) -> &str {
        let Some(enclosure) = self.open.iter().rev().nth(outside) else {
            return "";
        };
        let header = self.code[..enclosure.start]
            .iter()
            .rev()
            .take_while(|token| !matches!(token.kind, Kind::Newline | Kind::Open | Kind::Close));
        let is_block = header.clone().all(|token| !token.is("=") && !token.is(":"));
        header
            .last()
            .filter(|_| is_block)
            .map_or("", |token| token.text)
    }

    /// Whether the string that starts here is a key, a path or the name of a variable.
    fn opens_name(&self, at: usize) -> bool {
        let previous = self.code[..at]
            .iter()
            .rfind(|token| token.kind != Kind::Newline)
            .map_or("", |token| token.text);
        let starts_item = ["(", "{", ","].contains(&previous);
        let is_in_braces = self
            .open
            .last()
            .is_some_and(|inner| self.code[inner.start].is("{"));
        let starts_line = at > 0
            && self.code[at - 1].kind == Kind::Newline
            && !["?", ":", "="].contains(&previous);

        match self.argument() {
            Some((function, 0)) if NAMING_FUNCTIONS.contains(&function) => starts_item,
            Some(("map", argument)) => {
                argument.is_multiple_of(2) && starts_item && self.after_string(at) == ","
            }
            _ => {
                is_in_braces
                    && (starts_item || starts_line)
                    && ["=", ":"].contains(&self.after_string(at))
            }
        }
    }

    /// The token that follows the string which starts here. A string with another inside it is passed over.
    fn after_string(&self, at: usize) -> &str {
        let mut rest = self.code.iter().enumerate().skip(at + 1);
        match rest.find(|(_, token)| matches!(token.kind, Kind::OpenQuote | Kind::CloseQuote)) {
            Some((end, token)) if token.kind == Kind::CloseQuote => self.after(end, 1),
            _ => "",
        }
    }

    fn is_harmless_text(&self, at: usize) -> bool {
        let text = self.code[at].text;
        let Some(string) = self
            .open
            .last()
            .filter(|inner| self.code[inner.start].kind == Kind::OpenQuote)
        else {
            return false;
        };
        let unescaped = text.replace("\\n", " ");
        let is_separator =
            unescaped.len() <= LONGEST_SEPARATOR && !unescaped.contains(char::is_alphanumeric);
        if is_separator || string.shape.is_some_and(|fits| fits(text)) {
            return true;
        }

        let is_whole_value =
            string.start + 1 == at && self.after(at, 1) == "\"" && self.before(at, 2) == "=";
        is_whole_value
            && match self.before(at, 3) {
                "alias" => self.block(1) == "provider" && is_path(text),
                "source" => {
                    let is_address = ["module", "terraform"].contains(&self.block(1))
                        || self.block(2) == "required_providers";
                    is_address && is_plain_source(text)
                }
                name => {
                    (name.ends_with("version") || name.ends_with("version_constraint"))
                        && Constraint::parse(text, Dialect::Provider).is_ok()
                }
            }
    }

    fn is_index(&self, at: usize) -> bool {
        let is_word_or_close =
            |index: usize| matches!(self.code[index].kind, Kind::Word | Kind::Close);
        let is_in_index = self.open.last().is_some_and(|inner| {
            self.code[inner.start].is("[")
                && inner.start.checked_sub(1).is_some_and(is_word_or_close)
        });
        let is_step = self.before(at, 1) == "." && at >= 2 && is_word_or_close(at - 2);
        let is_arithmetic = |token: &&Token| {
            token.kind == Kind::Number
                || token.is("(")
                || token.is(")")
                || OPERATORS.contains(&token.text)
        };
        let mut earlier = self.code[..at].iter().rev().take(LONGEST_SUM);
        let is_offset = earlier
            .find(|token| !is_arithmetic(token))
            .is_some_and(|token| token.text == "index")
            && OPERATORS.contains(&self.before(at, 1));
        let is_argument = self.argument().is_some_and(|(function, argument)| {
            argument > 0 && INDEXING_FUNCTIONS.contains(&function)
        });

        self.code[at].text.len() <= LONGEST_INDEX
            && (is_in_index || is_step || is_offset || is_argument)
    }
}

/// As in `kubernetes.io/role/elb`, `aws:SourceArn`, `Cost centre` or `*.json`, and unlike a URL or a key in PEM.
fn is_name(text: &str) -> bool {
    text.len() <= LONGEST_NAME
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "/._-:~* ".contains(c))
        && !text.contains("://")
        && !text.contains("-----")
}

fn is_path(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
}

/// A path, an address in a registry, or a repository with no login and no parameter but `ref`. The path of any other URL
/// may be a signature.
fn is_plain_source(text: &str) -> bool {
    let (address, reference) = text.split_once("?ref=").unwrap_or((text, ""));
    let starts = ["git::https://", "git::ssh://git@", "git::git@", "git@"];
    let rest = starts.iter().find_map(|start| address.strip_prefix(start));
    let place = match rest.and_then(|rest| rest.split_once(':')) {
        Some((host, path)) if address.contains("git@") || starts_with_port(path) => {
            format!("{host}/{path}")
        }
        _ => rest.unwrap_or(address).to_owned(),
    };

    place.contains('/') && is_path(&place) && is_path(reference)
}

fn starts_with_port(text: &str) -> bool {
    text.split_once('/')
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::tokens::tokenize;

    #[test]
    fn only_values_may_be_secrets() {
        for code in [
            r#"a = { "key" = "S", "b/${c}": "S" }"#,
            "a = {\n  \"key\" = \"S\"\n  b = c ?\n\"S\" : \"S\"\n}",
            r#"a = map("key", "S", "more", f("S"))"#,
            r#"a = map("S")"#,
            r#"a = b ? "S" : "S""#,
            r#"a = templatefile("a/${b}.tpl", { c = "S" })"#,
            r#"a = get_env("NAME", "S")"#,
            r#"a = "${path.module}/b.sh${f("S")}""#,
            r#"a = "${path.module} S""#,
            r#"a = join(", ", ["S", b["S"], b[count.index + 1], element(b, 2), b.0.c, 7777, b[7777]])"#,
            "version = \"~> 1.2\"\nb = { version = \"S\" }",
            r#"a = join("\n\n", [(count.index + 1) * 2, b + 7777, b[index] - 7777])"#,
            r#"a = "${path.module}/b.sh S://${host}/S""#,
            r#"a = { "postgres://ann:S@db" = file("-----BEGIN S"), "S://${b}/S" = file("a=S") }"#,
            "a = { source = \"a.test/S\", alias = \"S\" }\nsource = \"a.test/S\"",
            "module = {\n  source = \"a.test/S\"\n}\nmodule \"S\" {\n  a = { source = \"a.test/S\" }\n}",
            "provider \"S\" { alias = \"b\" }\nterraform { required_providers { a = { source = \"b/a\" } } }",
            "terraform {\nsource = \"git::https://a.test/b.git//c?ref=v1.0\"\nsource = \"git@a.test:b/c\"\nsource = \"../a\"",
            "terraform {\nsource = \"git::https://a.test:8443/b\"\nsource = \"git::https://ann:1/S@a.test/b\"",
            "terraform {\nsource = \"git::https://S@a.test/b\"\nsource = \"https://a.test/S/b.zip\"\nsource = \"a.test/b?sig=S\"",
            "terraform {\nsource = \"git::https://a.test/b?ref=v1&sshkey=S\"\nsource = \"git::https://ann:S/a.test\"\nsource = \"S\"",
        ] {
            let masked = possible_secrets(&tokenize(code));
            let planted = code.matches('S').count() + code.matches("7777").count();

            assert!(
                masked.iter().all(|token| token.text.contains(['S', '7'])),
                "{code}"
            );
            assert_eq!(masked.len(), planted, "{code}");
        }
    }
}
