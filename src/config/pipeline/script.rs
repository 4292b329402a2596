//! Finds the Terraform and OpenTofu commands in a pipeline's script, and the features that they use.
//!
//! This is no shell. It knows quotes, comments, heredocs, continued lines and the usual separators, and it
//! takes a word that holds a variable to mean anything.

use crate::known::features::{self, Feature};
use crate::value::release::Tool;

/// The words that may stand before a program without taking it as an argument.
const PREFIXES: [&str; 10] = [
    "!", "do", "else", "env", "exec", "if", "sudo", "then", "time", "{",
];

/// The options that may have their value in the next word.
const OPTIONS_WITH_VALUES: [&str; 22] = [
    "backend-config",
    "backup",
    "deprecation",
    "exclude",
    "exclude-file",
    "from-module",
    "generate-config-out",
    "invoke",
    "json-into",
    "lock-timeout",
    "lockfile",
    "out",
    "parallelism",
    "plugin-dir",
    "replace",
    "state",
    "state-out",
    "target",
    "target-file",
    "test-directory",
    "var",
    "var-file",
];

pub const QUOTES: [char; 2] = ['"', '\''];

/// One run of either tool.
pub struct ToolCommand<'a> {
    pub tool: Tool,
    arguments: Vec<&'a str>,
    /// Whether `||` follows it, so that the script goes on if it fails.
    pub may_fail: bool,
}

/// A changed feature in a command, and the word that shows it.
pub struct CommandFeature<'a> {
    pub feature: Feature<'static>,
    pub word: &'a str,
}

pub fn tool_commands(script: &str) -> Vec<ToolCommand<'_>> {
    let commands = split(script).into_iter();
    commands
        .filter_map(|words| ToolCommand::read(script, &words))
        .collect()
}

impl<'a> ToolCommand<'a> {
    fn read(script: &str, words: &[&'a str]) -> Option<Self> {
        let start = words
            .iter()
            .position(|word| !PREFIXES.contains(word) && !word.contains('='))?;
        let program = words[start];

        let tool = match program.rsplit(['/', '\\']).next()?.trim_end_matches(".exe") {
            "terraform" => Tool::Terraform,
            "tofu" => Tool::Tofu,
            _ => return None,
        };
        let rest = words[start + 1..].iter().copied();
        let arguments = rest.take_while(|word| !is_redirection(word)).collect();

        let last = words.last()?;
        let end = last.as_ptr().addr() - script.as_ptr().addr() + last.len();
        let may_fail = script[end..].trim_start().starts_with("||");
        Some(Self {
            tool,
            arguments,
            may_fail,
        })
    }

    pub fn features(&self) -> Vec<CommandFeature<'a>> {
        let mut found = Vec::new();
        let mut command = "";
        let mut words = self.arguments.iter().copied();

        while let Some(word) = words.next() {
            let feature = if let Some(option) = word.trim_matches(QUOTES).strip_prefix('-') {
                let name = option
                    .trim_start_matches('-')
                    .split('=')
                    .next()
                    .unwrap_or_default();
                if OPTIONS_WITH_VALUES.contains(&name) && !word.contains('=') {
                    words.next();
                }
                Feature::CommandOption { command, name }
            } else if command.is_empty() {
                command = word;
                Feature::Command(word)
            } else if is_folder(command, word) {
                Feature::CommandFolder(command)
            } else {
                continue;
            };

            if let Some(known) = features::known(feature) {
                found.push(CommandFeature {
                    feature: known.feature,
                    word,
                });
            }
        }
        found
    }
}

fn is_redirection(word: &str) -> bool {
    word.trim_start_matches(|c: char| c.is_ascii_digit())
        .starts_with(['<', '>'])
}

/// Whether a word that is no option may name a folder. `apply` also takes a saved plan.
fn is_folder(command: &str, word: &str) -> bool {
    let word = word.trim_matches(QUOTES);
    let is_literal = !word.is_empty()
        && !word.contains(['$', '`', '%', '@', '=', '{'])
        && !word.starts_with('-');

    is_literal && (command != "apply" || word.ends_with(['.', '/']))
}

/// Cuts a script into commands, and each of those into words.
pub fn split(script: &str) -> Vec<Vec<&str>> {
    let mut commands = Vec::new();
    let mut words = Vec::new();
    let mut rest = script;
    let mut heredoc = None;

    while let Some(first) = rest.chars().next() {
        let continuation = ["\\\n", "\\\r\n", "`\n", "`\r\n"]
            .into_iter()
            .find(|mark| rest.starts_with(mark));

        let length = if let Some(mark) = continuation {
            mark.len()
        } else if first == '#' {
            rest.find('\n').unwrap_or(rest.len())
        } else if first == '\n'
            && let Some(delimiter) = heredoc.take()
        {
            heredoc_length(rest, delimiter)
        } else if is_separator(first) {
            commands.push(std::mem::take(&mut words));
            1
        } else if first.is_whitespace() {
            first.len_utf8()
        } else {
            let length = word_length(rest);
            heredoc = heredoc.or_else(|| heredoc_delimiter(rest));
            words.push(&rest[..length]);
            length
        };
        rest = &rest[length..];
    }
    commands.push(words);
    commands
}

/// The word that ends a heredoc, if `text` starts by opening one.
fn heredoc_delimiter(text: &str) -> Option<&str> {
    let rest = text.strip_prefix("<<")?.trim_start_matches(['-', ' ']);
    let delimiter = rest[..word_length(rest)].trim_matches(QUOTES);
    delimiter
        .starts_with(char::is_alphabetic)
        .then_some(delimiter)
}

/// How much of `text` lies before the end of the line that holds only `delimiter`.
fn heredoc_length(text: &str, delimiter: &str) -> usize {
    let mut length = 0;
    for line in text.split_inclusive('\n') {
        if line.trim() == delimiter {
            return length + line.trim_end().len();
        }
        length += line.len();
    }
    length
}

fn is_separator(c: char) -> bool {
    "\n;&|()".contains(c)
}

/// A word goes on through quotes, `$(...)` and `${{ ... }}`.
fn word_length(text: &str) -> usize {
    let mut closers = Vec::new();
    let mut previous = ' ';

    for (offset, c) in text.char_indices() {
        let innermost = closers.last().copied();
        if previous == '\\' && innermost != Some('\'') {
            previous = ' ';
            continue;
        }

        match c {
            _ if innermost == Some(c) => {
                closers.pop();
            }
            _ if innermost == Some('\'') => {}
            '(' if previous == '$' || innermost == Some(')') => closers.push(')'),
            '{' if previous == '$' || innermost == Some('}') => closers.push('}'),
            '"' | '\'' if innermost != Some('"') => closers.push(c),
            _ if innermost.is_none() && (c.is_whitespace() || is_separator(c)) => return offset,
            _ => {}
        }
        previous = c;
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn changed_words(script: &str) -> Vec<&str> {
        let commands = tool_commands(script);
        commands
            .iter()
            .flat_map(ToolCommand::features)
            .map(|found| found.word)
            .collect()
    }

    #[test]
    fn finds_options_commands_and_folders() {
        for (script, words) in [
            (
                "terraform init -verify-plugins=false",
                &["-verify-plugins=false"][..],
            ),
            ("cat << A\nb\nA\nterraform destroy -force", &["-force"]),
            ("cd a && TF_LOG=1 ./terraform destroy --force", &["--force"]),
            (
                "terraform plan \\\n  -var 'a=b c' -out plan \\\n  envs/prod > log",
                &["envs/prod"],
            ),
            (
                "if ! tofu 0.13upgrade; then terraform apply .; fi",
                &["0.13upgrade", "."],
            ),
            (
                "terraform -chdir=\"$A B\" plan -var a=${{ b.c }} # envs",
                &["-chdir=\"$A B\""],
            ),
        ] {
            assert_eq!(changed_words(script), words, "{script}");
        }
    }

    #[test]
    fn says_nothing_about_what_may_be_harmless() {
        for script in [
            "echo terraform destroy -force",
            "echo 'a; terraform destroy -force'",
            "# terraform destroy -force",
            "terraform apply tfplan",
            "cat <<-'EOF' >> summary\n  terraform destroy -force\n  EOF\n",
            "terraform plan \"-out\" tfplan",
            "terraform init -test-directory tests",
            "terraform plan $ARGS $(cat a b) ${{ inputs.more }} 2>&1 | tee log",
            "terraform plan -lock=false -target a.b",
            "terraform force-unlock -force id",
            "terraform state push state.json",
        ] {
            assert_eq!(changed_words(script), [""; 0], "{script}");
        }
    }
}
