//! `explain` and the rule reference, from the rule table.

use crate::rules::{RULES, Rule};

const WIDTH: usize = 100;

fn wrap(paragraph: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in paragraph.split(' ') {
        match lines
            .last_mut()
            .filter(|line| line.len() + 1 + word.len() <= WIDTH)
        {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}

fn body(rule: &Rule) -> String {
    let paragraphs: Vec<String> = rule.explanation.split("\n\n").map(wrap).collect();
    format!(
        "{}.\n\n{}\n\nUsual severity: {}. Fix: {}.\n",
        rule.summary,
        paragraphs.join("\n\n"),
        rule.severity.name(),
        rule.fix
    )
}

pub fn rule(rule: &Rule) -> String {
    format!("{}: {}", rule.id, body(rule))
}

pub fn list() -> String {
    let rows = RULES.iter().map(|rule| {
        format!(
            "{:30} {:8} {}\n",
            rule.id.0,
            rule.severity.name(),
            rule.summary
        )
    });
    rows.collect::<String>() + "\n`terraform-doctor explain RULE` describes one in full.\n"
}

/// `docs/rules.md`.
pub fn reference(rules: &[&Rule]) -> String {
    let rows = rules.iter().map(|rule| {
        format!(
            "| [`{id}`](#{id}) | {} | {} |\n",
            rule.severity.name(),
            rule.fix,
            id = rule.id
        )
    });
    let sections = rules
        .iter()
        .map(|rule| format!("\n## {}\n\n{}", rule.id, body(rule)));
    let head = "# Rules\n\nMade by `terraform-doctor explain --format markdown`.\n\n| Rule | Usual severity | Fix |\n| --- | --- | --- |\n";
    [head.to_owned()]
        .into_iter()
        .chain(rows)
        .chain(sections)
        .collect()
}

pub fn json(rules: &[&Rule]) -> String {
    let item = |rule: &&Rule| serde_json::json!({ "id": rule.id, "severity": rule.severity, "fix": rule.fix, "summary": rule.summary, "explanation": rule.explanation });
    super::to_json(
        &serde_json::json!({ "schema_version": 1, "rules": rules.iter().map(item).collect::<Vec<_>>() }),
    )
}
