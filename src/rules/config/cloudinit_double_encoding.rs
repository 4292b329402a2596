//! Reports a rendered cloud-init document that is encoded a second time, or that goes gzipped into
//! vSphere's `vapp.properties`.
//!
//! The rendered text is followed through the local values of one module, as long as they hand it on
//! unchanged. It is not followed through local values in JSON, through files that hold none of
//! [`KEYWORDS`], or into the collection of a `%{ for }` directive.

use std::collections::HashMap;

use crate::config::index::{BlockAddress, IndexedBlock, ModuleIndex, Reference, Usage};
use crate::config::module::Module;
use crate::model::finding::{Finding, Location, RuleId, Severity};
use crate::rules::example::{Example, Repair, fixture};
use crate::rules::{Check, Context, Rule};
use crate::value::addr::{Mode, ResourceAddr};
use crate::value::release::Release;

pub const RULE: Rule = Rule {
    id: RuleId("cloudinit-double-encoding"),
    severity: Severity::Warning,
    fix: "no",
    summary: "An encoded cloud-init document is encoded again",
    explanation: "Cloud-init is the program that configures a machine when it first boots. It \
        reads a document, which a `cloudinit_config` or `template_cloudinit_config` block can \
        build. By default both blocks compress the document with gzip and then encode it as \
        base64.\n\n\
        This rule reports two mistakes. The first is to pass the encoded document to \
        `base64encode()` or `base64gzip()`: cloud-init decodes the result only once, and cannot \
        read what it gets. The second is to put the compressed document into `vapp.properties`, \
        the settings that vSphere hands to a virtual machine, because nothing decompresses it \
        there. Terraform reports neither mistake, and the machine boots without its \
        configuration.\n\n\
        Remove the extra call, or set `gzip = false` and `base64_encode = false` on the block \
        and keep the call. For `vapp.properties`, set `gzip = false`.",
    tags: &[],
    needs: &[],
    example: EXAMPLE,
    check: Check::Module(check),
};

const EXAMPLE: Example = Example {
    problem: "`rendered` is already base64, and this launch template encodes it a second time.",
    input: fixture!("cloudinit-double-encoding/example", ["main.tf"]),
    repair: Repair::ByHand(&[]),
    solution: "Remove the call to `base64encode()`.",
    repaired: fixture!("cloudinit-double-encoding/example-repaired", ["main.tf"]),
};

const DOCUMENT_TYPES: [&str; 2] = ["template_cloudinit_config", "cloudinit_config"];
const ENCODING_FUNCTIONS: [&str; 2] = ["base64encode", "base64gzip"];

/// Only the files that hold one of these words are looked at.
const KEYWORDS: [&str; 4] = ["cloudinit_config", "base64encode", "base64gzip", "vapp"];

/// One way to misuse a document.
struct Misuse {
    /// The document's argument that makes it a misuse when it is true, as it is by default.
    setting: &'static str,
    message: &'static str,
    help: &'static str,
}

const GZIPPED_INTO_VAPP: Misuse = Misuse {
    setting: "gzip",
    message: "a gzipped cloud-init document goes into vapp.properties",
    help: "set `gzip = false` on the document",
};

const ENCODED_AGAIN: Misuse = Misuse {
    setting: "base64_encode",
    message: "a cloud-init document that is already base64 is encoded again",
    help: "drop the call, or set `gzip = false` and `base64_encode = false`",
};

fn check(_cx: &Context, module: &Module, _release: &Release) -> Vec<Finding> {
    // Few modules have a document, and the others must not pay for building the index.
    if !module.resources.keys().any(is_document) {
        return Vec::new();
    }

    let index = module.index().of_files_mentioning(&KEYWORDS);
    let candidates: Vec<&Reference> = index
        .references()
        .filter(|reference| may_be_rendered_text(reference))
        .filter(|reference| !reference.in_for_directive_collection)
        .collect();
    let documents = CloudInitDocuments::new(&index, &candidates);

    let in_vapp = in_vapp_properties(&candidates)
        .into_iter()
        .filter_map(|reference| report(&documents, reference, &GZIPPED_INTO_VAPP));
    let encoded = candidates
        .iter()
        .filter(|reference| is_encoded(reference))
        .filter_map(|reference| report(&documents, reference, &ENCODED_AGAIN));
    in_vapp.chain(encoded).collect()
}

fn is_document(resource: &ResourceAddr) -> bool {
    matches!(resource.mode, Mode::Managed | Mode::Data) && DOCUMENT_TYPES.contains(&&*resource.kind)
}

/// Whether a reference reads a whole local value, or an attribute that is called `rendered`.
fn may_be_rendered_text(reference: &Reference) -> bool {
    match reference.attributes.last() {
        Some(attribute) => attribute == "rendered",
        None => matches!(reference.to, BlockAddress::Local(_)),
    }
}

/// The references in the `vapp.properties` of a machine, but for those that only index another.
fn in_vapp_properties<'a>(references: &[&'a Reference]) -> Vec<&'a Reference> {
    let mut found: Vec<&Reference> = Vec::new();

    for &reference in references {
        let is_index = found.last().is_some_and(|outer| outer.contains(reference));
        if is_vsphere_machine(&reference.from)
            && reference.is_in_argument(&["vapp", "properties"])
            && !is_index
        {
            found.push(reference);
        }
    }
    found
}

fn is_vsphere_machine(address: &BlockAddress) -> bool {
    address.as_resource().is_some_and(|resource| {
        resource.mode == Mode::Managed && &*resource.kind == "vsphere_virtual_machine"
    })
}

fn is_encoded(reference: &Reference) -> bool {
    match &reference.usage {
        Usage::FunctionArgument {
            function,
            position: 0,
        } => ENCODING_FUNCTIONS.contains(&function.as_str()),
        _ => false,
    }
}

/// Finds the document whose rendered text a reference reads.
struct CloudInitDocuments<'a> {
    index: &'a ModuleIndex<'a>,
    /// The local values that are nothing but one reference. An override file has the last word.
    locals: HashMap<&'a BlockAddress, &'a Reference>,
}

impl<'a> CloudInitDocuments<'a> {
    fn new(index: &'a ModuleIndex<'a>, references: &[&'a Reference]) -> Self {
        let locals = references
            .iter()
            .filter(|reference| is_whole_local_value(reference))
            .map(|&reference| (&reference.from, reference))
            .collect();

        Self { index, locals }
    }

    fn read_by(&self, mut reference: &'a Reference) -> Option<&'a IndexedBlock> {
        // A chain with more steps than there are local values goes round in a circle.
        for _ in 0..=self.locals.len() {
            // `a.b.part.rendered` is the text of a part of `a.b`, not of `a.b` itself.
            if reference.attributes.len() > 1 {
                return None;
            }

            match self.locals.get(&reference.to) {
                Some(next) => reference = next,
                None => return self.document_at(&reference.to),
            }
        }
        None
    }

    fn document_at(&self, address: &BlockAddress) -> Option<&'a IndexedBlock> {
        if !address.as_resource().is_some_and(is_document) {
            return None;
        }
        self.index.blocks_at(address).next()
    }
}

fn is_whole_local_value(reference: &Reference) -> bool {
    matches!(reference.from, BlockAddress::Local(_))
        && reference.argument.is_empty()
        && reference.usage == Usage::WholeValue
        && !reference.is_json()
}

fn report<'a>(
    documents: &CloudInitDocuments<'a>,
    reference: &'a Reference,
    misuse: &Misuse,
) -> Option<Finding> {
    let document = documents.read_by(reference)?;
    if !is_certainly_on(document, misuse.setting) {
        return None;
    }

    // The rest of a string that holds the reference may be a credential.
    let span = &reference.wrapped_span;
    let location = if span.text().starts_with('"') {
        Location::unquoted(span)
    } else {
        Location::from(span)
    };

    let finding = Finding::new(Severity::Warning, location, misuse.message)
        .related(
            &document.span,
            "it is gzipped and encoded unless told otherwise",
        )
        .help(format!(
            "{}; that changes the user data, which can destroy and recreate the machine",
            misuse.help
        ));
    Some(finding)
}

/// Whether a setting of a document is left at its default of true, or is the constant true.
fn is_certainly_on(document: &IndexedBlock, setting: &str) -> bool {
    document
        .argument(setting)
        .is_none_or(|argument| argument.value.as_bool() == Some(true))
}
