//! Quoting for the commands that reports offer for pasting.
//!
//! The words come from files that anyone may have written. Whatever a word holds, it must stay one
//! argument on one line, and the shell must expand nothing in it.

use super::words::{is_unprintable, join};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    Sh,
    Powershell,
}

impl Shell {
    /// One argument, on one line, that the shell passes on unchanged.
    pub fn quote(self, word: &str) -> String {
        match self {
            Self::Sh => quote_for_sh(word),
            Self::Powershell => quote_for_powershell(word),
        }
    }

    /// A command line that runs `command` with one more environment variable.
    pub fn with_variable(self, name: &str, value: &str, command: &str) -> String {
        match self {
            Self::Sh => format!("{name}={} {command}", self.quote(value)),
            Self::Powershell => format!(
                "Set-Item env:{name} {}; {command}; Remove-Item env:{name}",
                self.quote(value)
            ),
        }
    }

    /// A command line that runs `command` in `folder`, and leaves the shell where it was.
    pub fn in_folder(self, folder: &str, command: &str) -> String {
        let folder = self.quote(folder);
        match self {
            Self::Sh => format!("(cd {folder} && {command})"),
            Self::Powershell => {
                format!(
                    "if (Push-Location -PassThru -LiteralPath {folder}) {{ {command}; Pop-Location }}"
                )
            }
        }
    }

    /// A command line made of `words`, each quoted if it needs to be.
    pub fn command<S: AsRef<str>>(self, words: impl IntoIterator<Item = S>) -> String {
        join(words.into_iter().map(|word| self.quote(word.as_ref())), " ")
    }
}

fn quote_for_sh(word: &str) -> String {
    // zsh expands a word that starts with `=`.
    if is_plain(word, "_-./:=,@+") && !word.starts_with('=') {
        word.to_owned()
    } else if word.contains(is_unprintable) {
        escape_for_sh(word)
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A `$'...'` string, with an octal escape for each byte that is not safe in one.
fn escape_for_sh(word: &str) -> String {
    let mut escaped = String::new();
    for byte in word.bytes() {
        match byte {
            b' '..=b'~' if !b"'\\!".contains(&byte) => escaped.push(char::from(byte)),
            _ => escaped += &format!("\\{byte:03o}"),
        }
    }
    format!("$'{escaped}'")
}

fn quote_for_powershell(word: &str) -> String {
    // PowerShell splits a bare `-name=a.b` at the dot, and swallows a bare `--`.
    let punctuation = if word.starts_with('-') {
        "_-="
    } else {
        "_-./:="
    };

    if is_plain(word, punctuation) && word != "--" {
        word.to_owned()
    } else if word.contains(is_unprintable) || word.contains(is_typographic_quote) {
        escape_for_powershell(word)
    } else {
        format!("'{}'", word.replace('\'', "''"))
    }
}

/// PowerShell ends a string at one of these, just as at a straight quote.
fn is_typographic_quote(c: char) -> bool {
    ('‘'..='‟').contains(&c)
}

/// A `"..."` string, with a `[char]` expression for each UTF-16 unit that is not safe in one.
fn escape_for_powershell(word: &str) -> String {
    let mut escaped = String::new();
    for unit in word.encode_utf16() {
        match char::from_u32(unit.into()) {
            Some(c @ ' '..='~') if !"\"$`".contains(c) => escaped.push(c),
            _ => escaped += &format!("$([char]{unit})"),
        }
    }
    format!("\"{escaped}\"")
}

/// Whether a word is not empty and has only ASCII letters, digits and the given punctuation.
fn is_plain(word: &str, punctuation: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_one_argument() {
        assert_eq!(
            Shell::Sh.command(["a/b.c", "it's $(x)", "a\nb", ""]),
            r"a/b.c 'it'\''s $(x)' $'a\012b' ''"
        );
        assert_eq!(
            Shell::Powershell.command(["-state=a.b", "--", "it's $x", "a’b"]),
            r#"'-state=a.b' '--' 'it''s $x' "a$([char]8217)b""#
        );
    }
}
