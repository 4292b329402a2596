//! Finds the `${name}` placeholders of a template that has nothing else but text.
//!
//! The provider turned every variable into a string, and its version 1 had another template language.
//! A call, a comparison, a directive or a doubled `$` may therefore give other text in `templatefile()`,
//! with no error. A plain placeholder gives the same.

use std::ops::Range;

use hcl::edit::Ident;

/// Why a block is left as it is, as a clause that follows "because". It never quotes a value.
pub type Reason = String;

const NOT_PLAIN: &str =
    "its template has an expression or a directive, which may give other text in `templatefile()`";
const DOUBLED_DOLLAR: &str =
    "its template has `$$`, which versions of the provider read differently";
const PERCENT_AND_DOLLAR: &str =
    "its template has `%$`, in which the provider took the `$` for text";
const BARE_RETURN: &str = "its template has a carriage return with no line feed after it";
const COMPUTED: &str = "its template is computed";

pub struct Placeholder {
    pub name: String,
    /// From the first `$` to the `}`.
    pub range: Range<usize>,
}

/// The placeholders in the text of a template file.
pub fn in_file(text: &str) -> Result<Vec<Placeholder>, Reason> {
    if has_bare_return(text) {
        return Err(BARE_RETURN.into());
    }
    find(text, "${")
}

/// The placeholders in the code of a string or a heredoc, which writes each as `$${name}`.
pub fn in_code(code: &str) -> Result<Vec<Placeholder>, Reason> {
    // An escape such as `\u0024` can spell any character, even that which starts a placeholder.
    if code.starts_with('"') && (code.contains("\\u") || code.contains("\\U")) {
        return Err("its template has a Unicode escape".into());
    }
    if has_bare_return(code) || has_bare_return(&code.replace("\\r", "\r").replace("\\n", "\n")) {
        return Err(BARE_RETURN.into());
    }
    find(code, "$${")
}

/// After such a character, HCL takes the rest of a template for plain text.
fn has_bare_return(text: &str) -> bool {
    text.split('\r').skip(1).any(|rest| !rest.starts_with('\n'))
}

/// `opener` is what starts a placeholder.
fn find(text: &str, opener: &str) -> Result<Vec<Placeholder>, Reason> {
    if text.contains("%{") {
        return Err(NOT_PLAIN.into());
    }

    if text.contains("%$") {
        return Err(PERCENT_AND_DOLLAR.into());
    }

    let mut found = Vec::new();
    let mut offset = 0;
    while let Some(distance) = text[offset..].find('$') {
        let start = offset + distance;
        let rest = &text[start..];

        offset = if let Some(inside) = rest.strip_prefix(opener) {
            let (name, _) = inside.split_once('}').ok_or(NOT_PLAIN)?;
            let end = start + opener.len() + name.len() + 1;
            found.push(Placeholder {
                name: variable_name(name).ok_or(NOT_PLAIN)?.to_owned(),
                range: start..end,
            });
            end
        } else if rest.starts_with("$${") {
            start + "$${".len()
        } else if rest.starts_with("$$") {
            return Err(DOUBLED_DOLLAR.into());
        } else if rest.starts_with("${") {
            return Err(COMPUTED.into());
        } else {
            start + 1
        };
    }
    Ok(found)
}

fn variable_name(code: &str) -> Option<&str> {
    let name = code.trim_matches(' ');
    (is_identifier(name) && !["true", "false", "null"].contains(&name)).then_some(name)
}

pub fn is_identifier(name: &str) -> bool {
    name.is_ascii() && Ident::try_new(name).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(found: Result<Vec<Placeholder>, Reason>) -> Option<Vec<String>> {
        Some(found.ok()?.into_iter().map(|found| found.name).collect())
    }

    #[test]
    fn a_file_may_have_names_escapes_and_single_dollars() {
        let text = "$HOME ${a} $${kept:-x} ${ b-c }\r\n100% $";
        assert_eq!(names(in_file(text)).unwrap(), ["a", "b-c"]);

        for text in [
            "${a.b}", "${f(a)}", "${~a}", "${a", "$$", "$$${a}", "%{if a}", "%%{", "%${a}", "a\rb",
        ] {
            assert_eq!(names(in_file(text)), None, "{text}");
        }
    }

    #[test]
    fn code_has_its_placeholders_escaped_once() {
        assert_eq!(names(in_code(r#""$A $${a}\r\n""#)).unwrap(), ["a"]);

        for code in [
            r#""${a}""#,
            r#""$$${a}""#,
            r#""$$a""#,
            r#""\u0024{a}""#,
            r#""\r$${a}""#,
        ] {
            assert_eq!(names(in_code(code)), None, "{code}");
        }
    }
}
