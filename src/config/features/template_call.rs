//! A call of `templatefile()` whose path can be worked out without evaluating anything.

use hcl::edit::expr::Expression;
use hcl::edit::template::Element;

use super::feature_use::Evaluation;
use crate::syntax::view::names;

#[derive(Clone)]
pub struct TemplateCall {
    pub base: TemplateBase,
    /// The path from that folder.
    pub path: String,
    pub evaluation: Evaluation,
}

/// The folder from which a template's path counts.
#[derive(Clone, Copy)]
pub enum TemplateBase {
    /// That of the module which makes the call.
    Module,
    Root,
}

impl TemplateCall {
    /// Reads a path such as `"a.tpl"`, `"${path.module}/a.tpl"` or `"${path.root}/a.tpl"`.
    pub fn read(path: &Expression, evaluation: Evaluation) -> Option<Self> {
        if let Some(path) = path.as_str() {
            return Some(Self {
                base: TemplateBase::Root,
                path: path.to_owned(),
                evaluation,
            });
        }

        let elements: Vec<&Element> = path.as_string_template()?.iter().collect();
        let [Element::Interpolation(folder), Element::Literal(rest)] = elements[..] else {
            return None;
        };
        let base = match names(&folder.expr)[..] {
            ["path", "module"] => TemplateBase::Module,
            ["path", "root"] => TemplateBase::Root,
            _ => return None,
        };

        Some(Self {
            base,
            path: format!("./{}", rest.value().strip_prefix('/')?),
            evaluation,
        })
    }
}
