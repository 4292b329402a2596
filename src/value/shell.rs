//! Quoting for the commands that reports offer for pasting.

use super::words::{is_unprintable, join};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Shell {
    Sh,
    Powershell,
}

impl Shell {
    /// One argument, on one line, that the shell passes on unchanged.
    pub fn quote(self, word: &str) -> String {
        let made_of = |extra: &str| {
            !word.is_empty()
                && word
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        };
        match self {
            Self::Sh if made_of("_-./:=,@+") && !word.starts_with('=') => word.to_owned(),
            Self::Sh if word.contains(is_unprintable) => {
                let escaped = word.bytes().map(|byte| match byte {
                    b' '..=b'~' if !b"'\\!".contains(&byte) => char::from(byte).to_string(),
                    _ => format!("\\{byte:03o}"),
                });
                format!("$'{}'", join(escaped, ""))
            }
            Self::Sh => format!("'{}'", word.replace('\'', r"'\''")),
            // PowerShell splits a bare `-name=a.b` at the dot and swallows a bare `--`.
            Self::Powershell
                if word != "--"
                    && made_of(if word.starts_with('-') {
                        "_-="
                    } else {
                        "_-./:="
                    }) =>
            {
                word.to_owned()
            }
            // It also ends a string at a typographic quote.
            Self::Powershell
                if word.contains(|c| is_unprintable(c) || ('‘'..='‟').contains(&c)) =>
            {
                let escaped = word
                    .encode_utf16()
                    .map(|unit| match char::from_u32(unit.into()) {
                        Some(c @ ' '..='~') if !"\"$`".contains(c) => c.to_string(),
                        _ => format!("$([char]{unit})"),
                    });
                format!("\"{}\"", join(escaped, ""))
            }
            Self::Powershell => format!("'{}'", word.replace('\'', "''")),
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

    pub fn command<S: AsRef<str>>(self, words: impl IntoIterator<Item = S>) -> String {
        join(words.into_iter().map(|word| self.quote(word.as_ref())), " ")
    }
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
