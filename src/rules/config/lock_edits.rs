//! The edits of an S3 backend's lock arguments, in a block, a settings file, a reader or Terragrunt's `remote_state`.

use std::ops::Range;
use std::sync::Arc;

use crate::config::backend::BackendConfig;
use crate::model::fix::Step;
use crate::model::hold::Hold;
use crate::syntax::tokens::{Kind, Token, tokenize};
use crate::value::edit::Edit;
use crate::value::source::Span;
use hcl::edit::parser::parse_expr;

pub const TABLE: &str = "dynamodb_table";
const FILE: &str = "use_lockfile";

/// Where an argument is written.
struct Written {
    name: Span,
    value: Range<usize>,
}

pub fn table_name(backend: &BackendConfig) -> Option<Span> {
    find(backend, TABLE).map(|written| written.name)
}

pub fn add_file(backend: &BackendConfig) -> Result<Step, Hold> {
    if backend.get(FILE).is_some() {
        let file = editable(backend, FILE)?;
        let is_off = &file.name.source.text[file.value.clone()] == "false";
        let step = is_off.then(|| step(&file, Edit::replace(file.value.clone(), "true")));
        return step.ok_or_else(|| {
            Hold::because("`use_lockfile` is computed; make it true").at(&file.name)
        });
    }

    let table = editable(backend, TABLE)?;
    let (source, whole) = (&table.name.source, table.name.range.start..table.value.end);
    let comma = if source.text[whole.end..]
        .trim_start_matches([' ', '\t'])
        .starts_with(',')
    {
        ","
    } else {
        ""
    };
    let line_end = source.text[whole.end..]
        .find('\n')
        .map(|at| whole.end + at + 1);
    let rest = &source.text[whole.end..line_end.unwrap_or(source.text.len())];
    let starts_line = source.text[..whole.start]
        .trim_end_matches([' ', '\t'])
        .chars()
        .next_back()
        .is_none_or(|c| c == '\n');
    let opens_comment = rest.rfind("/*") > rest.rfind("*/");
    if !starts_line || opens_comment || tokenize(rest).iter().any(is_code) {
        return Err(Hold::because(
            "the table shares its line with other code, or with a comment that goes on",
        )
        .at(&table.name));
    }

    let line = source.lines_of(
        source.indent(whole.start),
        &[format!("{FILE} = true{comma}")],
    );
    let edit = match line_end {
        Some(at) => Edit::insert(at, line),
        None => Edit::insert(source.text.len(), format!("{}{line}", source.newline())),
    };
    Ok(step(&table, edit))
}

pub fn remove_table(backend: &BackendConfig) -> Result<Step, Hold> {
    let table = editable(backend, TABLE)?;
    let source = &table.name.source;
    let after = source.text[table.value.end..]
        .trim_start_matches([' ', '\t'])
        .strip_prefix(',');
    let end = after.map_or(table.value.end, |rest| source.text.len() - rest.len());
    Ok(step(
        &table,
        Edit::delete(source.removal(table.name.range.start..end)),
    ))
}

fn step(written: &Written, edit: Edit) -> Step {
    Step::Edit {
        source: Arc::clone(&written.name.source),
        edits: vec![edit],
    }
}

fn editable(backend: &BackendConfig, name: &str) -> Result<Written, Hold> {
    match find(backend, name) {
        Some(written) if written.name.is_json() => {
            Err(Hold::because("a JSON file is not edited").at(&written.name))
        }
        Some(written) => Ok(written),
        None => Err(Hold::because(format!(
            "`{name}` comes from the command line or is computed; change it there"
        ))),
    }
}

fn find(backend: &BackendConfig, name: &str) -> Option<Written> {
    match &backend.arguments.get(name)?.written {
        Some(spans) => Some(Written {
            name: spans.name.clone(),
            value: spans.value.range.clone(),
        }),
        None => find_in_terragrunt(&backend.span, name),
    }
}

/// Terragrunt's settings are computed, so the key is looked for in the text of the file that has `remote_state`.
/// It must stand there once, with its value on one line.
fn find_in_terragrunt(remote_state: &Span, name: &str) -> Option<Written> {
    let source = &remote_state.source;
    if !source.path.name().ends_with(".hcl") {
        return None;
    }
    let tokens = tokenize(&source.text);

    let mut depth = 0;
    let block = tokens
        .iter()
        .enumerate()
        .skip_while(|(_, token)| token.start < remote_state.range.start)
        .take_while(|(_, token)| {
            depth += i32::from(token.is("{")) - i32::from(token.is("}"));
            depth > 0 || !token.is("}")
        });
    let keys: Vec<usize> = block
        .filter(|(at, token)| token.is(name) && tokens.get(at + 1).is_some_and(|next| next.is("=")))
        .map(|(at, _)| at)
        .collect();
    let [key] = keys[..] else {
        return None;
    };

    let start = tokens.get(key + 2)?.start;
    let line_end = source.text[start..]
        .find('\n')
        .map_or(source.text.len(), |at| start + at);
    let last = tokens[key + 2..]
        .iter()
        .take_while(|token| token.start < line_end)
        .filter(|token| is_code(token))
        .last()?;
    parse_expr(&source.text[start..last.end()]).ok()?;

    Some(Written {
        name: source.span(tokens[key].start..tokens[key].end()),
        value: start..last.end(),
    })
}

fn is_code(token: &Token) -> bool {
    !(token.is(",") || token.is_comment() || token.kind == Kind::Newline)
}
