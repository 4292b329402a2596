//! Finds the function calls and references that releases differ about.
//!
//! A call fails only when it is evaluated. Each is therefore recorded with its guard: the outermost
//! construct around it, such as a conditional, that may keep it from being evaluated. A reference
//! is checked before anything is evaluated, and so has no guard.

use std::ops::Range;
use std::sync::Arc;

use hcl::edit::expr::{BinaryOp, Expression, FuncCall};

use super::feature_use::{Evaluation, FeatureUse};
use super::template_call::TemplateCall;
use super::{calls, short_circuit, traversals};
use crate::config::walk::{FoundReference, Observer, Place};
use crate::known::features::Form;
use crate::syntax::native::range_of;
use crate::value::source::Source;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Configuration,
    /// `init` parses a test, and evaluates nothing in it.
    Test,
    /// A file that `templatefile()` reads. Its variables are whatever the call passes.
    Template,
}

pub struct FoundInExpressions<'a> {
    source: &'a Arc<Source>,
    kind: FileKind,
    pub uses: Vec<FeatureUse>,
    pub template_calls: Vec<TemplateCall>,
}

impl<'a> FoundInExpressions<'a> {
    pub fn new(source: &'a Arc<Source>, kind: FileKind) -> Self {
        Self {
            source,
            kind,
            uses: Vec::new(),
            template_calls: Vec::new(),
        }
    }

    fn use_of(&self, form: Form, range: Range<usize>, place: &Place) -> FeatureUse {
        FeatureUse::of_form(form, self.source.span(place.range_in_file(range)))
    }

    /// Offsets inside a JSON string do not fit the file, so a use there has the place of the whole
    /// string, and no edits.
    fn record(&mut self, mut found: FeatureUse, place: &Place) {
        if let Some(string) = &place.json_string {
            found.span = self.source.span(string.clone());
            found.edits.clear();
        }
        self.uses.push(found);
    }

    fn record_builtin_call(&mut self, call: &FuncCall, range: Range<usize>, place: &Place) {
        let name = range.start..range.start + call.name.name.as_str().len();
        let can_edit = place.json_string.is_none();

        for mut found in calls::uses(self.source, call, range, can_edit) {
            found.evaluation = evaluation(place);
            self.record(found, place);
        }
        if call.name.name.as_str() != "templatefile" {
            return;
        }

        if self.kind == FileKind::Template {
            let mut found = self.use_of(Form::TemplateInTemplate, name, place);
            found.evaluation = evaluation(place);
            self.uses.push(found);
        } else if let Some(path) = call.args.get(0) {
            // Validation renders a template only if it knows the names of its variables.
            let mut evaluation = evaluation(place);
            if place.conditions.may_have_no_instances
                && !call.args.get(1).is_some_and(Expression::is_object)
            {
                evaluation
                    .guard
                    .get_or_insert("a block that may have no instances");
            }
            self.template_calls
                .extend(TemplateCall::read(path, evaluation));
        }
    }
}

fn evaluation(place: &Place) -> Evaluation {
    Evaluation {
        guard: place.conditions.guard,
        is_caught: place.conditions.is_caught,
        is_in_branch: place.conditions.is_in_branch,
        argument: place.argument_name().map(str::to_owned),
    }
}

impl Observer for FoundInExpressions<'_> {
    fn reference(&mut self, found: &FoundReference, place: &Place) {
        let may_be_iterator = found.names[0] == "path" && place.may_have_unknown_variables();
        if self.kind != FileKind::Configuration || may_be_iterator || place.holds_an_address() {
            return;
        }

        if let Some(traversal) = found.expression.as_traversal()
            && let Some(root) = traversal.expr.as_variable()
            && let Some(mut found) = traversals::use_in(self.source, root, traversal)
        {
            found.evaluation.argument = evaluation(place).argument;
            self.record(found, place);
        }
    }

    fn call(&mut self, call: &FuncCall, range: Range<usize>, place: &Place) {
        if call.name.is_namespaced() {
            let name = range.start..range_of(&call.name.name).end;
            self.uses
                .push(self.use_of(calls::form_of_namespaced(call), name, place));
        } else if self.kind != FileKind::Test {
            self.record_builtin_call(call, range, place);
        }
    }

    fn logic(&mut self, operation: &BinaryOp, place: &Place) {
        let is_evaluated = self.kind != FileKind::Test && !place.conditions.is_caught;
        if is_evaluated && short_circuit::is_relied_on(operation) {
            let mut found = self.use_of(Form::ShortCircuit, range_of(&operation.operator), place);
            found.evaluation.guard = Some(short_circuit::MAY_BE_NULL);
            self.uses.push(found);
        }
    }
}
