//! Tells the errors that are the root's fault from those that come of this machine.
//!
//! The binary has no error codes, so this goes by its words. A mistake towards "not verified" only
//! holds a repair, whereas one towards "failed" blocks a root that works.

use std::io;

use super::diagnostics::{self, Diagnostic, on_one_line};
use super::runner::Output;
use crate::model::verification::{Obstacle, Stage};
use crate::value::words::clip;

/// How much of an output that is not understood is kept as the detail.
const UNREAD_OUTPUT_CHARACTERS: usize = 2000;

const WITH_CREDENTIALS: &str = "run it again with the credentials that the root needs";

/// The phrases are in lower case.
struct KnownCause {
    phrases: &'static [&'static str],
    /// What follows the name of the command.
    cause: &'static str,
    next_step: &'static str,
}

const MACHINE: KnownCause = KnownCause {
    phrases: &[
        "cannot allocate memory",
        "no space left on device",
        "out of memory",
        "resource temporarily unavailable",
        "signal: killed",
        "text file busy",
        "timeout while waiting for plugin to start",
        "too many open files",
    ],
    cause: "ran out of memory, disk or time on this machine",
    next_step: "run it again with fewer roots, or with more room in TMPDIR",
};

const NOT_EXECUTABLE: KnownCause = KnownCause {
    phrases: &[": permission denied", "bind: invalid argument"],
    cause: "was not allowed to start a provider or to open a file",
    next_step: "set TMPDIR to a short path in which programs may run",
};

const CREDENTIALS: KnownCause = KnownCause {
    phrases: &[
        "401 unauthorized",
        "403 forbidden",
        "accessdenied",
        "authentication failed",
        "bad response code: 401",
        "bad response code: 403",
        "could not find default credentials",
        "could not read username",
        "expiredtoken",
        "failed to refresh cached credentials",
        "host key verification failed",
        "invalidclienttokenid",
        "no valid credential",
        "nocredentialproviders",
        "permission denied (publickey",
        "rejected the given authentication credentials",
        "repository not found",
        "requires authentication",
        "returned error: 403",
        "terminal prompts disabled",
        "unable to fetch encryption key",
    ],
    cause: "lacks credentials",
    next_step: WITH_CREDENTIALS,
};

const NETWORK: KnownCause = KnownCause {
    phrases: &[
        "429 too many requests",
        "500 internal server error",
        "502 bad gateway",
        "503 service unavailable",
        "504 gateway timeout",
        "bad response code: 429",
        "bad response code: 5",
        "client.timeout",
        "connection refused",
        "connection reset",
        "connection timed out",
        "context deadline exceeded",
        "could not connect to",
        "could not read from remote repository",
        "could not resolve host",
        "dial tcp",
        "failed to request discovery document",
        "giving up after",
        "i/o timeout",
        "network is unreachable",
        "no such host",
        "proxyconnect",
        "the request failed after",
        "tls handshake",
        "unable to access '",
        "unexpected eof",
        "x509:",
    ],
    cause: "could not reach a server",
    next_step: "run it again with a network, or name a mirror in the CLI configuration",
};

const NO_GIT: KnownCause = KnownCause {
    phrases: &["must be available and on the path"],
    cause: "needs a program, such as git, that is not installed",
    next_step: "install it and run this again",
};

const NOT_MIRRORED: KnownCause = KnownCause {
    phrases: &["was not found in any of the search locations"],
    cause: "found a provider in none of the mirrors that the CLI configuration names",
    next_step: "add the provider to a mirror, or correct its source",
};

/// Why the work on a root ended early.
pub enum Stop {
    /// Some of these may still turn out to be obstacles.
    Errors(Stage, Vec<Diagnostic>),
    Obstacle(Obstacle),
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Obstacle(obstacle)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Obstacle(error.into())
    }
}

impl Stop {
    /// For a command that failed.
    pub fn of(stage: Stage, output: &Output) -> Self {
        let printed = match output.stderr() {
            Ok(printed) => printed,
            Err(error) => return error.into(),
        };

        let errors = diagnostics::from_text(&printed);
        if !errors.is_empty() {
            return Self::Errors(stage, errors);
        }
        let cause = format!(
            "`{}` ended with {}, and with no error that could be read",
            stage.command(),
            output.status
        );
        Self::Obstacle(Obstacle {
            detail: Some(clip(&on_one_line(&printed), UNREAD_OUTPUT_CHARACTERS).into()),
            ..Obstacle::new(cause, "run it by hand to see why")
        })
    }
}

/// The obstacle that an error stands for, unless it is the root's fault.
pub fn obstacle(stage: Stage, error: &Diagnostic) -> Option<Obstacle> {
    let found = missing_variable(error)
        .or_else(|| by_phrase(stage, error, causes_at(stage, error)))
        .or_else(|| of_provider(stage, error))?;
    Some(with_detail(found, error))
}

/// The obstacle that an error of `init` stands for, if it would meet every root alike.
pub fn common_obstacle(error: &Diagnostic) -> Option<Obstacle> {
    let found = by_phrase(Stage::Init, error, &[MACHINE, CREDENTIALS, NETWORK])?;
    Some(with_detail(found, error))
}

pub fn with_detail(obstacle: Obstacle, error: &Diagnostic) -> Obstacle {
    Obstacle {
        detail: Some(whole_text(error)),
        ..obstacle
    }
}

pub fn whole_text(error: &Diagnostic) -> String {
    match error.detail.as_str() {
        "" => on_one_line(&error.summary),
        detail => format!("{}: {detail}", on_one_line(&error.summary)),
    }
}

/// An error in an expression can quote any text, and `validate` never connects.
fn causes_at(stage: Stage, error: &Diagnostic) -> &'static [KnownCause] {
    let is_in_expression = error.place.is_some() && !error.is_from_provider;

    match stage {
        Stage::Init => &[MACHINE, CREDENTIALS, NETWORK, NO_GIT, NOT_MIRRORED],
        _ if is_in_expression => &[],
        Stage::Validate => &[MACHINE, NOT_EXECUTABLE],
        Stage::Plan => &[MACHINE, CREDENTIALS, NETWORK, NOT_EXECUTABLE],
    }
}

fn by_phrase(stage: Stage, error: &Diagnostic, causes: &[KnownCause]) -> Option<Obstacle> {
    let text = whole_text(error).to_lowercase();
    let known = causes
        .iter()
        .find(|known| known.phrases.iter().any(|phrase| text.contains(phrase)))?;

    let cause = format!("`{}` {}", stage.command(), known.cause);
    Some(Obstacle::new(cause, known.next_step))
}

fn missing_variable(error: &Diagnostic) -> Option<Obstacle> {
    let is_missing = error.summary == "No value for required variable"
        || error
            .summary
            .starts_with("Failed to request input from user")
        || error.summary == "Variable not provided";
    if !is_missing {
        return None;
    }

    let in_summary = error.summary.split_once(" var.").map(|(_, name)| name);
    let cause = match in_summary.or_else(|| error.detail.split('"').nth(1)) {
        Some(name) => format!("the variable `{name}` has no value"),
        None => "a variable has no value".to_owned(),
    };
    Some(Obstacle::new(
        cause,
        "give the root's variables with --var-file or TF_VAR_NAME",
    ))
}

/// What a provider says of its own settings, or of a data source, depends on what it can reach.
fn of_provider(stage: Stage, error: &Diagnostic) -> Option<Obstacle> {
    if stage != Stage::Plan {
        return None;
    }

    let is_unconfigured = error.summary == "Invalid provider configuration"
        || error.detail.contains(r#""region" is required"#);
    let cause = match error.block.split(' ').next() {
        _ if is_unconfigured => "a provider could not be configured",
        Some("provider") if error.is_from_provider => "a provider could not be configured",
        Some("data" | "ephemeral") if error.is_from_provider => "a data source could not be read",
        _ => return None,
    };
    Some(Obstacle::new(cause, WITH_CREDENTIALS))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause(stage: Stage, printed: &str) -> Option<String> {
        let errors = diagnostics::from_text(printed);
        obstacle(stage, &errors[0]).map(|obstacle| obstacle.cause)
    }

    #[test]
    fn a_phrase_counts_across_the_line_breaks_that_the_binary_adds() {
        let printed =
            "Error: Failed to query available provider packages\n\nx: could not\nconnect to y";

        let found = cause(Stage::Init, printed);

        assert_eq!(found.unwrap(), "`init` could not reach a server");
    }

    #[test]
    fn a_phrase_that_an_expression_quotes_does_not_count() {
        let printed = "Error: Invalid value for variable\n\n  on main.tf line 1:\n   1: variable \"a\" {\n\n\
                       The host must not answer connection refused.";

        assert_eq!(cause(Stage::Plan, printed), None);
    }

    #[test]
    fn a_data_source_that_fails_is_an_obstacle_and_a_resource_is_not() {
        let printed =
            "Error: no match\n\n  with x,\n  on a.tf line 1, in KIND \"a\" \"b\":\n   1: y\n";

        assert!(cause(Stage::Plan, &printed.replace("KIND", "data")).is_some());
        assert!(cause(Stage::Plan, &printed.replace("KIND", "resource")).is_none());
    }
}
