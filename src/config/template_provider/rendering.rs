//! What a `data "template_file"` block renders, and how often.
//!
//! Every range is one of the file that holds the block.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::Expression;
use hcl::edit::structure::Body;
use hcl::edit::template::Element;

use super::placeholders::{self, Placeholder, Reason, is_identifier};
use crate::config::features::{Evaluation, TemplateCall};
use crate::config::module::Module;
use crate::syntax::range_of;
use crate::syntax::tokens::tokenize;
use crate::syntax::view::{self, Expr, SyntaxTree};
use crate::value::source::Source;

/// `range()` refuses to make a longer list.
pub const LONGEST_RANGE: usize = 1024;
/// Each call of these gives another result.
const IMPURE_FUNCTIONS: [&str; 3] = ["bcrypt", "timestamp", "uuid"];

pub struct Rendering {
    pub repetition: Repetition,
    /// Whether its `count` is certain to be within the limit of `range()`.
    pub fits_one_range: bool,
    pub template: Template,
    /// The object after `vars =`.
    pub vars: Option<Range<usize>>,
    pub variables: Vec<TemplateVariable>,
}

/// The argument that gives a block several instances, with the range of its value.
pub enum Repetition {
    Single,
    Count(Range<usize>),
    ForEach(Range<usize>),
}

pub enum Template {
    /// `file(PATH)`, with the range of the path.
    File(Range<usize>),
    /// A string or a heredoc. The ranges of the placeholders count from its start.
    Inline {
        range: Range<usize>,
        placeholders: Vec<Placeholder>,
    },
}

pub struct TemplateVariable {
    pub name: String,
    pub value: Range<usize>,
    is_constant: bool,
}

impl Rendering {
    pub(super) fn read(source: &Source, body: &Body) -> Result<Self, Reason> {
        let vars = argument(body, "vars");
        let rendering = Self {
            repetition: repetition(body)?,
            fits_one_range: argument(body, "count").is_some_and(is_small_number),
            template: template(source, body)?,
            vars: vars.map(range_of),
            variables: vars.map_or(Ok(Vec::new()), |vars| variables(source, vars))?,
        };

        if let Template::Inline { placeholders, .. } = &rendering.template {
            rendering.check_names(placeholders)?;
            rendering.check_inlining(source, placeholders)?;
        }
        Ok(rendering)
    }

    /// Checks the template that `file()` reads, and says whether it is one placeholder and no text.
    pub fn check_file(&self, template: &Arc<Source>) -> Result<bool, Reason> {
        if str::from_utf8(template.bytes()).is_err() {
            return Err("its template is not UTF-8".into());
        }

        let found = placeholders::in_file(&template.text)?;
        self.check_names(&found)?;
        Ok(matches!(&found[..], [only] if only.range == (0..template.text.len())))
    }

    pub fn variable(&self, name: &str) -> Option<&TemplateVariable> {
        self.variables.iter().find(|found| found.name == name)
    }

    fn check_names(&self, placeholders: &[Placeholder]) -> Result<(), Reason> {
        let names: HashSet<&str> = self.variables.iter().map(|found| &*found.name).collect();
        if placeholders
            .iter()
            .all(|found| names.contains(&*found.name))
        {
            return Ok(());
        }
        Err("its template uses a name that `vars` does not set".into())
    }

    /// The values take the place of the placeholders, and those that have none are gone.
    fn check_inlining(&self, source: &Source, placeholders: &[Placeholder]) -> Result<(), Reason> {
        let used: HashSet<&str> = placeholders.iter().map(|found| &*found.name).collect();

        for TemplateVariable {
            name,
            value,
            is_constant,
        } in &self.variables
        {
            if !used.contains(&**name) && !is_constant {
                return Err(format!(
                    "its template does not use {name}, which may be there to set an order"
                ));
            }
            let mut uses = placeholders.iter().filter(|found| found.name == *name);
            if differs_each_time(&source.text[value.clone()]) && uses.nth(1).is_some() {
                return Err(format!(
                    "its template uses {name} twice, and each use would get another value"
                ));
            }
            if used.contains(&**name) && source.text[value.clone()].contains('\n') {
                return Err(format!(
                    "the value of {name} takes several lines, and would not fit into a string"
                ));
            }
        }
        Ok(())
    }
}

fn differs_each_time(code: &str) -> bool {
    let tokens = tokenize(code);
    let mut pairs = tokens.array_windows();
    pairs.any(|[name, open]| open.is("(") && IMPURE_FUNCTIONS.contains(&name.text))
}

/// The files that the `template_file` blocks of a module read, by the block's name.
pub fn template_paths(module: &Module) -> Vec<(String, TemplateCall)> {
    let mut paths = Vec::new();

    let files = module.files.iter();
    for file in files.filter(|file| file.source.text.contains("template_file")) {
        let Ok(tree) = SyntaxTree::parse(&file.source) else {
            continue;
        };
        for block in tree.body().blocks("data", 2) {
            if let ("template_file", view::Body::Native(body)) = (block.labels[0], block.body)
                && let Some(path) = argument(body, "template").and_then(path_in_file_call)
                && let Some(call) = TemplateCall::read(path, Evaluation::default())
            {
                paths.push((block.labels[1].to_owned(), call));
            }
        }
    }
    paths
}

fn argument<'a>(body: &'a Body, name: &str) -> Option<&'a Expression> {
    Some(unwrapped(&body.get_attribute(name)?.value))
}

/// An expression without the `"${ }"` that 0.11 needed around it.
fn unwrapped(expression: &Expression) -> &Expression {
    let template = expression.as_string_template();
    match template.and_then(|template| template.as_single_element()) {
        Some(Element::Interpolation(only)) => &only.expr,
        _ => expression,
    }
}

fn repetition(body: &Body) -> Result<Repetition, Reason> {
    match (argument(body, "count"), argument(body, "for_each")) {
        (None, None) => Ok(Repetition::Single),
        (None, Some(collection)) => Ok(Repetition::ForEach(range_of(collection))),
        (Some(count), None) => Ok(Repetition::Count(range_of(count))),
        (Some(_), Some(_)) => Err("it has both `count` and `for_each`".into()),
    }
}

fn is_small_number(count: &Expression) -> bool {
    if let Expression::Conditional(choice) = count {
        return is_small_number(&choice.true_expr) && is_small_number(&choice.false_expr);
    }

    let written = Expr::Native(count).constant().text().ok();
    written
        .and_then(|count| count.parse().ok())
        .is_some_and(|count: usize| count <= LONGEST_RANGE)
}

fn template(source: &Source, body: &Body) -> Result<Template, Reason> {
    let value = argument(body, "template").ok_or("it has no `template`")?;

    if let Some(path) = path_in_file_call(value) {
        return match TemplateCall::read(path, Evaluation::default()) {
            Some(_) => Ok(Template::File(range_of(path))),
            None => Err("the path of its template is computed".into()),
        };
    }

    match value {
        Expression::String(_) | Expression::StringTemplate(_) | Expression::HeredocTemplate(_) => {
            let range = range_of(value);
            let placeholders = placeholders::in_code(&source.text[range.clone()])?;
            Ok(Template::Inline {
                range,
                placeholders,
            })
        }
        _ => Err("its template is computed".into()),
    }
}

fn path_in_file_call(expression: &Expression) -> Option<&Expression> {
    let call = expression.as_func_call()?;
    let is_file = call.name.name.as_str() == "file" && !call.name.is_namespaced();
    call.args
        .get(0)
        .filter(|_| is_file && call.args.len() == 1 && !call.args.expand_final())
}

fn variables(source: &Source, vars: &Expression) -> Result<Vec<TemplateVariable>, Reason> {
    let object = vars.as_object().ok_or("its `vars` are computed")?;
    let mut variables = Vec::new();
    let mut seen = HashSet::new();

    for (key, value) in object {
        // The parser renames a repeated key, so the name is taken from the text.
        let name = source.text[range_of(key)].trim_matches('"');
        if !is_identifier(name) {
            return Err(
                "a key of its `vars` is not a plain name, as `templatefile()` needs".into(),
            );
        }
        if !seen.insert(name) {
            return Err(format!("its `vars` set {name} twice"));
        }

        let value = unwrapped(value.expr());
        variables.push(TemplateVariable {
            name: name.to_owned(),
            value: range_of(value),
            is_constant: Expr::Native(value).constant().text().is_ok(),
        });
    }
    Ok(variables)
}
