//! Works out the edits that make each pin of one root allow the target.
//!
//! A pin that allows the target already is left as it is, and none is moved back to an older release.

use std::ops::Range;
use std::sync::Arc;

use super::style;
use crate::model::finding::Location;
use crate::model::pins::{PinKind, RootPin};
use crate::model::root::Root;
use crate::value::constraint::{Constraint, Dialect};
use crate::value::edit::Edit;
use crate::value::release::{Release, Tool};
use crate::value::source::{Source, Span};

pub struct PinEdit {
    /// Empty if the file is to be created.
    pub source: Arc<Source>,
    pub edit: Edit,
    /// Whether it gives a reusable module a floor. The same module may be a root too.
    is_floor: bool,
}

impl PinEdit {
    pub fn new(source: Arc<Source>, edit: Edit) -> Self {
        Self {
            source,
            edit,
            is_floor: false,
        }
    }
}

/// The pins that keep a root from running on the release that it is judged against.
pub fn pins_in_the_way(root: &Root) -> Vec<RootPin<'_>> {
    let mut pins = root.all_pins();
    pins.retain(|pin| {
        names_other_tool(pin, &root.release) || !pin.allowed.allows(&root.release.version)
    });
    pins
}

/// The error is a clause that follows "because".
pub fn for_root(root: &Root) -> Result<Vec<PinEdit>, String> {
    let target = &root.release;
    let mut edits = Vec::new();

    for pin in pins_in_the_way(root)
        .into_iter()
        .chain(overridden_pins(root))
    {
        let place = Location::unquoted(pin.span);
        let is_newer = pin.allowed.lowest_from(&target.version).is_some();
        if is_newer && !names_other_tool(&pin, target) {
            return Err(format!("{place} asks for a newer release than the target"));
        }

        match for_pin(root, &pin) {
            Some(edit) => edits.push(edit),
            None => return Err(format!("the pin at {place} has to be changed by hand")),
        }
    }
    Ok(edits)
}

/// Several roots bring an edit for a pin that they share. If one of them is the pin's own root, the
/// pin keeps its style.
pub fn without_repeats(mut edits: Vec<PinEdit>) -> Vec<PinEdit> {
    edits.sort_by_key(|pin| (pin.source.path.clone(), pin.edit.range.start, pin.is_floor));
    edits.dedup_by(|a, b| a.source.path == b.source.path && a.edit.range == b.edit.range);
    edits
}

/// The constraints that an override file replaces. A checkout without that file still has them.
fn overridden_pins(root: &Root) -> Vec<RootPin<'_>> {
    let mut pins = Vec::new();

    for (node, module) in root.tree.nodes.iter().map(|node| &node.module).enumerate() {
        let is_overridden = module
            .files
            .iter()
            .any(|file| file.is_override && !file.core_versions.is_empty());
        let files = module
            .files
            .iter()
            .filter(|file| is_overridden && !file.is_override);

        for written in files.flat_map(|file| &file.core_versions) {
            if let Ok(allowed) = &written.constraint.value
                && !allowed.allows(&root.release.version)
            {
                pins.push(RootPin {
                    kind: PinKind::RequiredVersion { node },
                    allowed,
                    span: &written.constraint.span,
                });
            }
        }
    }
    pins
}

fn names_other_tool(pin: &RootPin, target: &Release) -> bool {
    matches!(pin.kind, PinKind::VersionFile(tool) if tool != target.tool)
}

fn for_pin(root: &Root, pin: &RootPin) -> Option<PinEdit> {
    let target = &root.release;
    let is_floor = match pin.kind {
        PinKind::VersionFile(tool) => return in_version_file(pin.span, tool, target),
        PinKind::RequiredVersion { node } => node > 0 || root.is_library(),
        PinKind::Terragrunt => false,
    };

    let range = constraint_text(pin)?;
    let old = &pin.span.source.text[range.clone()];
    let new = if is_floor {
        style::floor(&target.version)
    } else {
        style::constraint(old, &target.version)?
    };
    Some(PinEdit {
        source: Arc::clone(&pin.span.source),
        edit: Edit::replace(range, new),
        is_floor,
    })
}

/// Where the text of a constraint stands, without its quotes. None if it is computed.
fn constraint_text(pin: &RootPin) -> Option<Range<usize>> {
    let text = &pin.span.source.text;
    let start = pin.span.range.start;

    // A generated pin has the span of its block, and stands somewhere in that block's contents.
    let is_generated = pin.kind == PinKind::Terragrunt && pin.span.text().starts_with("generate");
    let within = if is_generated {
        let argument = start + text[start..].find("required_version")?;
        argument..argument + text[argument..].find('\n')?
    } else {
        pin.span.range.clone()
    };

    let first = within.start + text[within.clone()].find('"')? + 1;
    let literal = first..first + text[first..within.end].find('"')?;
    let written = Constraint::parse(&text[literal.clone()], Dialect::Core).ok()?;
    (written == *pin.allowed).then_some(literal)
}

fn in_version_file(span: &Span, tool: Tool, target: &Release) -> Option<PinEdit> {
    let source = &span.source;
    let version = style::version_word(span.text(), &target.version)?;

    let (source, edit) = if tool == target.tool {
        (
            Arc::clone(source),
            Edit::replace(span.range.clone(), version),
        )
    } else if source.path.name() == ".tool-versions" {
        let line = source.line(span.position().line);
        let edit = Edit::replace(line.start..span.range.end, format!("opentofu {version}"));
        (Arc::clone(source), edit)
    } else {
        // tfenv's file cannot name OpenTofu, so tofuenv's is put beside it.
        let path = source.path.sibling(".opentofu-version")?;
        let edit = Edit::insert(0, format!("{version}{}", source.newline()));
        (Source::new(path, Vec::new()), edit)
    };
    Some(PinEdit::new(source, edit))
}
