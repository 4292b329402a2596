//! What `explain` prints: the list of rules, and each rule's page as text, Markdown or JSON.
//!
//! Everything comes from the rule table. `docs/rules.md` is the Markdown form of
//! all rules, and a test fails when it is out of date.

use serde_json::{Value, json};

use super::json_text::to_json;
use crate::rules::Rule;
use crate::rules::example::{Fixture, Repair};

/// The column at which paragraphs are wrapped.
const WIDTH: usize = 100;

/// The top of `docs/rules.md`, before the table of rules.
const INTRODUCTION: &str = include_str!("introduction.md");

/// One line for each rule.
pub fn list(rules: &[Rule]) -> String {
    let mut text = String::new();
    for rule in rules {
        let severity = rule.severity.name();
        text += &format!("{:30} {severity:8} {}\n", rule.id.0, rule.summary);
    }

    text + "\n`terraform-doctor explain RULE` describes one in full.\n"
}

/// One rule's page, for a terminal.
pub fn text(rule: &Rule) -> String {
    let blocks: Vec<String> = page(rule).iter().map(ManualBlock::to_text).collect();
    format!("{}: {}\n", rule.id, blocks.join("\n\n"))
}

/// An introduction, a table of the rules, and then the page of each.
pub fn markdown(rules: &[Rule]) -> String {
    // Git may have checked the introduction out with Windows line endings.
    let mut text = INTRODUCTION.replace('\r', "");

    text += "\n| Rule | Usual severity | Fix |\n| --- | --- | --- |\n";
    for rule in rules {
        let severity = rule.severity.name();
        text += &format!("| [`{0}`](#{0}) | {severity} | {1} |\n", rule.id, rule.fix);
    }

    for rule in rules {
        let blocks: Vec<String> = page(rule).iter().map(ManualBlock::to_markdown).collect();
        text += &format!("\n## {}\n\n{}\n", rule.id, blocks.join("\n\n"));
    }
    text
}

pub fn json(rules: &[Rule]) -> String {
    let rules: Vec<Value> = rules.iter().map(rule_json).collect();
    to_json(&json!({ "schema_version": 1, "rules": rules }))
}

fn rule_json(rule: &Rule) -> Value {
    json!({
        "id": rule.id,
        "severity": rule.severity,
        "fix": rule.fix,
        "summary": rule.summary,
        "explanation": rule.explanation,
        "example": example_json(rule),
    })
}

fn example_json(rule: &Rule) -> Value {
    let example = &rule.example;
    json!({
        "problem": example.problem,
        "input": example.input.as_ref().map(fixture_json),
        "scan_command": example.scan_command(rule.id),
        "by_hand": matches!(example.repair, Repair::ByHand(_) | Repair::BeyondFiles { .. }),
        "solution": example.solution,
        "repair_commands": example.repair_commands(rule.id),
        "repaired": example.repaired.as_ref().map(fixture_json),
        "rescan_command": example.rescan_command(rule.id),
    })
}

fn fixture_json(fixture: &Fixture) -> Value {
    let shown = fixture
        .files()
        .map(|file| json!({ "path": file.path, "text": file.text }));
    let listed = fixture
        .listed
        .iter()
        .map(|path| json!({ "path": path, "text": null }));

    json!({
        "folder": fixture.folder,
        "files": shown.chain(listed).collect::<Vec<_>>(),
    })
}

/// A part of a rule's page, before it is written as text or as Markdown.
enum ManualBlock {
    Heading(&'static str),
    Paragraph(String),
    Code {
        language: &'static str,
        text: String,
    },
}

impl ManualBlock {
    fn paragraph(text: &str) -> Self {
        Self::Paragraph(text.to_owned())
    }

    fn code(language: &'static str, text: &str) -> Self {
        Self::Code {
            language,
            text: text.trim_end().to_owned(),
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::Heading(title) => format!("{title}\n{}", "-".repeat(title.len())),
            Self::Paragraph(text) => wrap(text),
            Self::Code { text, .. } => indent(text),
        }
    }

    fn to_markdown(&self) -> String {
        match self {
            Self::Heading(title) => format!("### {title}"),
            Self::Paragraph(text) => wrap(text),
            Self::Code { language, text } => format!("```{language}\n{text}\n```"),
        }
    }
}

fn page(rule: &Rule) -> Vec<ManualBlock> {
    let mut blocks = vec![ManualBlock::Paragraph(format!("{}.", rule.summary))];
    blocks.extend(rule.explanation.split("\n\n").map(ManualBlock::paragraph));
    blocks.push(ManualBlock::Paragraph(format!(
        "Usual severity: {}. Fix: {}.",
        rule.severity.name(),
        rule.fix
    )));

    blocks.extend(problem_section(rule));
    blocks.extend(repair_section(rule));
    blocks
}

fn problem_section(rule: &Rule) -> Vec<ManualBlock> {
    let example = &rule.example;
    let mut blocks = vec![
        ManualBlock::Heading("Example"),
        ManualBlock::paragraph(example.problem),
    ];
    if let Some(input) = &example.input {
        blocks.extend(file_blocks(input, ""));
    }

    blocks.push(ManualBlock::paragraph("This command reports it:"));
    blocks.push(ManualBlock::code("sh", &example.scan_command(rule.id)));
    blocks
}

fn repair_section(rule: &Rule) -> Vec<ManualBlock> {
    let example = &rule.example;
    let who = match example.repair {
        Repair::Fix | Repair::WrittenOut { .. } => "`fix` makes this repair.",
        Repair::ByHand(_) | Repair::BeyondFiles { .. } => "This repair is done by hand.",
    };
    let mut blocks = vec![
        ManualBlock::Heading("Repair"),
        ManualBlock::Paragraph(format!("{who} {}", example.solution)),
    ];

    let commands = example.repair_commands(rule.id);
    if !commands.is_empty() {
        blocks.push(ManualBlock::code("sh", &commands.join("\n")));
    }

    if let Some(repaired) = &example.repaired {
        blocks.extend(file_blocks(repaired, " after the repair"));
    }

    if let Some(command) = example.rescan_command(rule.id) {
        blocks.push(ManualBlock::paragraph("This scan then reports nothing:"));
        blocks.push(ManualBlock::code("sh", &command));
    }
    blocks
}

/// Each file of a fixture under a caption, which ends with `when`.
fn file_blocks(fixture: &Fixture, when: &str) -> Vec<ManualBlock> {
    let mut blocks = Vec::new();
    for file in fixture.files() {
        blocks.push(ManualBlock::Paragraph(format!("`{}`{when}:", file.path)));
        blocks.push(ManualBlock::code(language_of(file.path), file.text));
    }

    if !fixture.listed.is_empty() {
        blocks.push(ManualBlock::Paragraph(format!(
            "On disk{when} (content not shown):"
        )));
        blocks.push(ManualBlock::code("text", &fixture.listed.join("\n")));
    }
    blocks
}

/// The name by which Markdown knows a file's syntax.
fn language_of(path: &str) -> &'static str {
    match path.rsplit('.').next() {
        Some("tf" | "hcl") => "hcl",
        Some("tfstate" | "json" | "info") => "json",
        Some("yml") => "yaml",
        _ => "text",
    }
}

fn wrap(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + 1 + word.len() <= WIDTH => {
                line.push(' ');
                line.push_str(word);
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

fn indent(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| format!("    {line}").trim_end().to_owned())
        .collect();
    lines.join("\n")
}
