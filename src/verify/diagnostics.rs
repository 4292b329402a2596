//! Reads the binary's errors: from JSON where a command can print that, and otherwise from its text.
//!
//! A [`Diagnostic`] is the binary's own words, so it may quote a secret.

use serde::Deserialize;

/// How 0.13 starts the errors that it does not print as diagnostics.
const PLAIN_ERROR_STARTS: [&str; 2] = ["Error ", "Failed "];
/// `init` announces the errors in a configuration with one more error, which has these words.
const PREAMBLE: &str = "encountered problems during initiali";

#[derive(Clone, Default)]
pub struct Diagnostic {
    pub summary: String,
    /// On one line, and without the code and the values that the binary shows above it.
    pub detail: String,
    pub place: Option<Place>,
    /// The header of the block that it lies in, such as `data "aws_ami" "base"`.
    pub block: String,
    /// Whether a provider gave it for the block as a whole, as opposed to the binary for an expression.
    pub is_from_provider: bool,
}

#[derive(Clone)]
pub struct Place {
    /// The path from the working folder.
    pub file: String,
    pub line: usize,
    pub last_line: usize,
    pub column: Option<usize>,
}

/// The errors in what a command printed on stderr under `-no-color`.
pub fn from_text(printed: &str) -> Vec<Diagnostic> {
    let mut sections: Vec<Vec<&str>> = vec![Vec::new()];
    for line in printed.lines() {
        if line.starts_with("Error: ") || line.starts_with("Warning: ") {
            sections.push(Vec::new());
        }
        sections.last_mut().expect("there is one").push(line);
    }

    let mut errors: Vec<Diagnostic> = sections.iter().filter_map(|lines| error(lines)).collect();
    if errors.len() > 1 {
        errors.retain(|error| !error.summary.contains(PREAMBLE));
    }
    if errors.is_empty() {
        return Vec::from_iter(plain_error(printed));
    }
    errors
}

fn error(lines: &[&str]) -> Option<Diagnostic> {
    let (first, rest) = lines.split_first()?;
    let mut diagnostic = Diagnostic {
        summary: first.strip_prefix("Error: ")?.trim().to_owned(),
        ..Diagnostic::default()
    };

    let mut detail: Vec<&str> = Vec::new();
    for paragraph in rest.split(|line| line.trim().is_empty()) {
        if diagnostic.place.is_some() || !read_snippet(paragraph, &mut diagnostic) {
            detail.extend(paragraph);
        }
    }
    diagnostic.detail = on_one_line(&detail.join(" "));
    diagnostic.place = diagnostic
        .place
        .or_else(|| place_in_detail(&diagnostic.detail));
    Some(diagnostic)
}

/// Reads a paragraph that starts `  on main.tf line 3, in resource "a" "b":`, and says whether it is one.
fn read_snippet(paragraph: &[&str], diagnostic: &mut Diagnostic) -> bool {
    let has_address = paragraph
        .first()
        .is_some_and(|line| line.starts_with("  with "));
    let lines = &paragraph[usize::from(has_address)..];

    let Some(header) = lines.first().and_then(|line| line.strip_prefix("  on ")) else {
        return false;
    };
    let (position, block) = header.split_once(", in ").unwrap_or((header, ""));
    let Some(place) = place_of(position.trim_end_matches(':')) else {
        return false;
    };

    diagnostic.block = block.trim_end_matches(':').to_owned();
    // 0.13 gives no address, but it too shows the block's own header for a provider's error.
    let shows_header = lines.get(1).is_some_and(|code| {
        !diagnostic.block.is_empty() && code.contains(diagnostic.block.as_str())
    });
    diagnostic.is_from_provider = has_address || shows_header;
    diagnostic.place = Some(place);

    // A provider with no block has no place, and is named by its address alone.
    if diagnostic.block.is_empty() && paragraph[0].starts_with("  with provider[") {
        diagnostic.block = "provider".to_owned();
    }
    true
}

/// Up to 1.3, the first reading of the configuration starts its details with `On main.tf line 3: `.
fn place_in_detail(detail: &str) -> Option<Place> {
    let (position, _) = detail.strip_prefix("On ")?.split_once(": ")?;
    place_of(position)
}

/// Reads `main.tf line 3`.
fn place_of(position: &str) -> Option<Place> {
    let (file, number) = position.rsplit_once(" line ")?;
    let line = number.parse().ok()?;

    Some(Place {
        file: file.to_owned(),
        line,
        last_line: line,
        column: None,
    })
}

fn plain_error(printed: &str) -> Option<Diagnostic> {
    let summary = printed.lines().find(|line| {
        PLAIN_ERROR_STARTS
            .iter()
            .any(|start| line.starts_with(start))
    })?;

    Some(Diagnostic {
        summary: summary.to_owned(),
        detail: on_one_line(printed),
        ..Diagnostic::default()
    })
}

pub fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What `validate -json` prints.
#[derive(Deserialize)]
pub struct Validation {
    #[serde(default)]
    diagnostics: Vec<JsonDiagnostic>,
}

#[derive(Deserialize)]
struct JsonDiagnostic {
    severity: String,
    summary: String,
    #[serde(default)]
    detail: String,
    address: Option<String>,
    range: Option<JsonRange>,
    snippet: Option<JsonSnippet>,
}

#[derive(Deserialize)]
struct JsonSnippet {
    context: Option<String>,
}

#[derive(Deserialize)]
struct JsonRange {
    filename: String,
    start: JsonPosition,
    end: JsonPosition,
}

#[derive(Deserialize)]
struct JsonPosition {
    line: usize,
    column: usize,
}

/// One line of what `plan -json` prints.
#[derive(Deserialize)]
struct JsonMessage {
    diagnostic: JsonDiagnostic,
}

impl Validation {
    pub fn errors(self) -> Vec<Diagnostic> {
        let diagnostics = self.diagnostics.into_iter();
        diagnostics.filter_map(JsonDiagnostic::into_error).collect()
    }
}

/// The errors in what `plan -json` printed on stdout. In its text, a provider's detail can look like
/// one more error.
pub fn from_json_lines(printed: &str) -> Vec<Diagnostic> {
    let messages = printed
        .lines()
        .filter_map(|line| serde_json::from_str::<JsonMessage>(line).ok());
    messages
        .filter_map(|message| message.diagnostic.into_error())
        .collect()
}

impl JsonDiagnostic {
    fn into_error(self) -> Option<Diagnostic> {
        let context = self.snippet.and_then(|snippet| snippet.context);
        let of_provider = self
            .address
            .as_deref()
            .filter(|at| at.contains("provider["));

        (self.severity == "error").then(|| Diagnostic {
            summary: self.summary,
            detail: on_one_line(&self.detail),
            place: self.range.map(|range| Place {
                file: range.filename,
                line: range.start.line,
                last_line: range.end.line,
                column: Some(range.start.column),
            }),
            // A provider with no block has only its address.
            block: context.unwrap_or_else(|| of_provider.map_or("", |_| "provider").to_owned()),
            is_from_provider: self.address.is_some(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: &str = r#"
Warning: Deprecated attribute

  on old.tf line 1:
   1: x


Error: Invalid index

  on modules/a b/main.tf line 12, in locals:
  12:   first = var.names[3]
    ├────────────────
    │ var.names is list of string with 1 element

The given key does not identify an element
in this collection value.


Error: reading the image

  with data.aws_ami.base,
  on main.tf line 3, in data "aws_ami" "base":
   3: data "aws_ami" "base" {

"#;

    #[test]
    fn an_error_has_its_place_and_its_detail_without_the_code() {
        let [first, second] = &from_text(PRINTED)[..] else {
            panic!("there are two errors");
        };

        let place = first.place.as_ref().unwrap();
        assert_eq!((&*place.file, place.line), ("modules/a b/main.tf", 12));
        assert_eq!(first.summary, "Invalid index");
        assert_eq!(
            first.detail,
            "The given key does not identify an element in this collection value."
        );
        assert!(!first.is_from_provider && second.is_from_provider);
        assert_eq!(second.block, r#"data "aws_ami" "base""#);
    }

    #[test]
    fn an_error_that_a_detail_quotes_is_not_a_second_one() {
        let printed = concat!(
            r#"{"type":"version"}"#,
            "\n",
            r#"{"diagnostic":{"severity":"error","summary":"No credentials","#,
            r#""detail":"See the manual.\n\nError: none found","address":"provider[\"a/b\"]"}}"#,
        );

        let [error] = &from_json_lines(printed)[..] else {
            panic!("there is one error");
        };

        assert_eq!(
            (&*error.summary, &*error.block),
            ("No credentials", "provider")
        );
    }

    #[test]
    fn an_error_of_0_13_needs_no_frame() {
        let errors = from_text("Error refreshing state: state snapshot was created by v1.5.7\n");

        assert!(errors[0].summary.starts_with("Error refreshing state"));
        assert!(from_text("panic: runtime error\n").is_empty());
    }
}
