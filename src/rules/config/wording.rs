//! What a finding says about each feature.
//!
//! An error is quoted only where the target is known to print those very words.

use super::feature_uses::UseInRoot;
use crate::config::features::MAY_BE_NULL;
use crate::known::features::{Feature, Form};
use crate::value::release::Release;

pub struct Wording {
    /// The start of the message, which goes on with words such as "was removed in" or "needs".
    pub subject: String,
    /// The title of the error that a release prints when it refuses the feature.
    pub error: Option<&'static str>,
    /// What to write instead. It is empty if there is no advice but to change the release.
    pub help: &'static str,
}

impl Wording {
    fn new(subject: impl Into<String>, error: &'static str, help: &'static str) -> Self {
        Self {
            subject: subject.into(),
            error: Some(error).filter(|error| !error.is_empty()),
            help,
        }
    }

    /// The note that says what `release` does with a feature that it refuses.
    pub fn consequence(&self, guard: Option<&str>, release: &Release) -> String {
        match (guard, self.error) {
            (Some(MAY_BE_NULL), _) => {
                format!("{release} evaluates both sides, and so fails whenever the value is null")
            }
            (Some(guard), _) => {
                format!(
                    "it stands in {guard}, so a plan can still pass, or silently get another value"
                )
            }
            (None, Some(error)) => format!("{} stops with \"{error}\"", release.tool),
            (None, None) => format!("{} refuses the configuration", release.tool),
        }
    }
}

pub fn of_use(used: &UseInRoot) -> Wording {
    let found = used.found;
    let mut wording = of_feature(found.feature, found.name.as_deref().unwrap_or_default());

    let is_structure = matches!(
        wording.error,
        Some(UNSUPPORTED_BLOCK | UNSUPPORTED_ARGUMENT)
    );
    if used.is_in_template {
        wording.error = Some(FAILED_CALL);
    } else if found.span.is_json() && is_structure {
        wording.error = Some("Extraneous JSON object property");
    }
    wording
}

const UNSUPPORTED_BLOCK: &str = "Unsupported block type";
const UNSUPPORTED_ARGUMENT: &str = "Unsupported argument";
const UNKNOWN_FUNCTION: &str = "Call to unknown function";
const FAILED_CALL: &str = "Error in function call";
const MOVE_THE_STATE: &str = "move the state to another backend, with a release that has this one";
const CHECK_SPELLING: &str = "check its spelling, and where it stands";

/// `name` is what a form is about, such as the name of an unknown function.
pub fn of_feature(feature: Feature, name: &str) -> Wording {
    match feature {
        Feature::Block { body, name } => {
            let error = match (body, name) {
                ("config.data", "lifecycle") => "Unsupported lifecycle block",
                ("config.module", "lifecycle") => "Reserved block type name in module block",
                _ => UNSUPPORTED_BLOCK,
            };
            Wording::new(
                format!("the `{name}` block{}", place(body)),
                error,
                cost_of_deleting(body, name),
            )
        }
        Feature::Argument { body, name } => {
            let error = if body.ends_with(".provider") {
                "Reserved argument name in provider block"
            } else {
                UNSUPPORTED_ARGUMENT
            };
            Wording::new(
                format!("`{name}`{}", place(body)),
                error,
                cost_of_deleting(body, name),
            )
        }
        Feature::Function(name) => of_function(name),
        Feature::NamedValue(name) => of_named_value(name),
        Feature::ResourceType(name) => Wording::new(
            format!("the resource type {name}"),
            "Invalid resource type",
            "use null_resource, and apply that with the present release, which destroys the old object",
        ),
        Feature::VariableName(name) => Wording::new(
            format!("naming a variable `{name}`"),
            "Invalid variable name",
            "rename it, here and in every call of this module; a `module` block reserves that name",
        ),
        Feature::Experiment(name) => Wording::new(
            format!("the experiment {name}"),
            "",
            "remove it from `experiments`; what it tried out is now part of the language",
        ),
        Feature::Form(form) => of_form(form, name),
        Feature::Situation(_) => unreachable!("the rule that finds a situation words it"),
        Feature::Provisioner(name) => Wording::new(format!("the {name} provisioner"), "", ""),
        Feature::Backend(name) => Wording::new(
            format!("the {name} backend"),
            "Unsupported backend type",
            MOVE_THE_STATE,
        ),
        Feature::BackendArgument { backend, name } => Wording::new(
            format!("the {backend} backend's `{name}`"),
            UNSUPPORTED_ARGUMENT,
            "",
        ),
        Feature::Command(name) => Wording::new(format!("the command `{name}`"), "", ""),
        Feature::CommandOption { command, name } => {
            let option = format!("{command} -{name}");
            Wording::new(format!("`{}`", option.trim_start()), "", "")
        }
        Feature::CommandFolder(command) => {
            Wording::new(format!("giving `{command}` a folder"), "", "")
        }
    }
}

/// The advice for a block or argument that cannot simply be left out.
fn cost_of_deleting(body: &str, name: &str) -> &'static str {
    match (body.rsplit('.').next().unwrap_or(body), name) {
        ("config", "moved") => "do without it after `state mv`, or the object is destroyed",
        ("config", "removed") | ("removed", "lifecycle") => {
            "do without it after `state rm`, or the object is destroyed"
        }
        ("config", "import") => {
            "run `terraform import` in its place, or the object is created again"
        }
        ("terraform", "cloud" | "state_store") => MOVE_THE_STATE,
        ("terraform", "encryption") => "decrypt the state first, which stores its secrets in clear",
        ("lifecycle", "destroy") => {
            "do without it, and know that removing the resource then destroys it"
        }
        ("lifecycle", "enabled") => {
            "use `count` with a `moved` block, or the object is created or destroyed"
        }
        (_, "ephemeral" | "sensitive") => "do without it, which stores or shows the value in clear",
        _ => "",
    }
}

/// The words that say where a block or argument stands, such as " in a `lifecycle` block".
fn place(body: &str) -> String {
    match body.rsplit_once('.') {
        Some((_, block)) if block.starts_with(['e', 'i', 'o']) => format!(" in an `{block}` block"),
        Some((_, block)) => format!(" in a `{block}` block"),
        None if body == "test" => " in a test".to_owned(),
        None => String::new(),
    }
}

fn of_function(name: &str) -> Wording {
    let subject = format!("the {name}() function");

    match name {
        "list" => Wording::new(subject, FAILED_CALL, "write tolist([...])"),
        "map" => Wording::new(subject, FAILED_CALL, "write tomap({ key = value })"),
        "defaults" => Wording::new(
            subject,
            UNKNOWN_FUNCTION,
            "give each default in the variable's type, as optional(TYPE, DEFAULT)",
        ),
        // An older release stops at the type among its arguments.
        "convert" => Wording::new(subject, "", ""),
        _ => Wording::new(subject, UNKNOWN_FUNCTION, ""),
    }
}

fn of_named_value(name: &str) -> Wording {
    let help = match name {
        "terraform.env" | "tofu.workspace" => "write terraform.workspace",
        "tofu.applying" => "write terraform.applying",
        _ => "",
    };
    let error = if name.starts_with("terraform.") {
        "Invalid \"terraform\" attribute"
    } else {
        ""
    };
    Wording::new(format!("`{name}`"), error, help)
}

fn of_form(form: Form, name: &str) -> Wording {
    match form {
        Form::EmptyCall => Wording::new(
            "calling list() or map() with no arguments",
            FAILED_CALL,
            "write [] or {}",
        ),
        Form::QuotedType => Wording::new(
            "quoting a type constraint",
            "Invalid quoted type constraints",
            "write string, list(any) or map(any)",
        ),
        Form::UnknownQuotedType => {
            Wording::new("quoting this type constraint", "", "leave the quotes out")
        }
        Form::IgnoreChangesStar => Wording::new(
            "\"*\" in ignore_changes",
            "Invalid ignore_changes wildcard",
            "write ignore_changes = all",
        ),
        Form::IgnoreChangesMixed => Wording::new(
            "\"*\" beside other names in ignore_changes",
            "",
            "write ignore_changes = all",
        ),
        Form::SecondRequiredProviders => Wording::new(
            "having two required_providers blocks",
            "Duplicate required providers configuration",
            "join them into one",
        ),
        Form::UnknownRequirementKey => Wording::new(
            format!("ignoring a key such as `{name}` in required_providers"),
            "Invalid required_providers object",
            "an entry takes only source, version and configuration_aliases; correct the key or delete it",
        ),
        Form::ConfigurationAliases => Wording::new(
            "`configuration_aliases`",
            "",
            "declare each alias with a provider block that has only `alias`",
        ),
        Form::BuiltinTestProvider => Wording::new(
            "the built-in test provider",
            "Invalid dependency on built-in provider",
            "write the assertions in a .tftest.hcl file, and delete this entry",
        ),
        Form::UnknownBuiltinProvider => Wording::new(
            "this built-in provider",
            "Invalid dependency on built-in provider",
            "check its spelling",
        ),
        Form::CountedWithoutIndex => Wording::new(
            format!("reading an attribute of {name}, which has `count`, without an index"),
            "",
            "put an index such as [0] after its name, or [*] for all its instances",
        ),
        Form::RepeatedTypeAttribute => Wording::new(
            format!("giving an object type the attribute `{name}` twice"),
            "Invalid type specification",
            "delete the earlier one, which had no effect",
        ),
        Form::DestroyReference => Wording::new(
            "referring to other objects from a destroy provisioner",
            "Invalid reference from destroy provisioner",
            "keep the value in the resource, for example in `triggers`, and apply with 0.12, which destroys and \
            recreates it and runs this provisioner; only then read the value through `self`",
        ),
        Form::ProviderVersion => Wording::new(
            "`version` in a provider block",
            "",
            "move it to `required_providers`",
        ),
        Form::TestProviderVersion => Wording::new(
            "`version` in a test's provider block",
            "Version constraints are not allowed in test files",
            "move it to the configuration's `required_providers`",
        ),
        Form::BlockForArgument => Wording::new(
            "writing this argument as a block",
            "",
            "put `=` before the `{`",
        ),
        Form::WinrmConnection => Wording::new("the winrm connection type", "", "connect with SSH"),
        Form::RemoteStateAttribute => Wording::new(
            "reading an output of terraform_remote_state without `.outputs`",
            "Unsupported attribute",
            "put `outputs.` before its name",
        ),
        Form::EmptyExperiments => Wording::new(
            "the `experiments` argument",
            "Module uses experimental features",
            "delete it",
        ),
        Form::NamespacedCall => Wording::new("calling a function with `::` in its name", "", ""),
        Form::BuiltinProviderCall => {
            Wording::new("calling a function of the built-in provider", "", "")
        }
        Form::OptionalAttribute => {
            Wording::new("optional() in a type", "Invalid type specification", "")
        }
        Form::ValidationOutsideReference => Wording::new(
            "a validation that refers to another object",
            "Invalid reference in variable validation",
            "move the test into a precondition",
        ),
        Form::ValidationMessageExpression => Wording::new(
            "an expression as `error_message`",
            "Unsuitable value type",
            "write a constant sentence",
        ),
        Form::ValidationMessageFragment => Wording::new(
            "an `error_message` that is no sentence",
            "Invalid validation error message",
            "start it with a capital letter and end it with a full stop",
        ),
        Form::MovedAcrossTypes => Wording::new(
            "moving a resource to another type",
            "Resource type mismatch",
            "remove it from the state, and import it under the new type",
        ),
        Form::ImportIdExpression => Wording::new(
            "an expression as the `id` of an import",
            "Unsuitable value type",
            "write the ID as a constant",
        ),
        Form::PreventDestroyExpression => Wording::new(
            "an expression as `prevent_destroy`",
            "",
            "write true or false",
        ),
        Form::BackendExpression => Wording::new(
            "an expression in a backend's settings",
            "",
            "write a constant, or give the value with -backend-config",
        ),
        Form::ProviderMetaExpression => {
            Wording::new("an expression in `provider_meta`", "", "write a constant")
        }
        Form::SourceExpression => Wording::new(
            "an expression as a module's source or version",
            "",
            "write a constant",
        ),
        Form::SourceVariableNotConst => Wording::new(
            format!("a module source that uses var.{name} without `const = true`"),
            "",
            "add `const = true` to the variable",
        ),
        Form::TemplateInTemplate => Wording::new(
            "calling templatefile() within a template",
            FAILED_CALL,
            "render the inner template first, and pass the result in",
        ),
        Form::TemplatestringLiteral => Wording::new(
            "a literal as the template of templatestring()",
            "",
            "put the template in a local value, and refer to that",
        ),
        Form::NonsensitiveConstant => Wording::new(
            "nonsensitive() of a value that is not sensitive",
            "",
            "leave the call out",
        ),
        Form::ShortCircuit => Wording::new(
            "skipping the right side of && or ||",
            "",
            "write a conditional, or wrap the right side in try()",
        ),
        Form::DuplicateRunName => Wording::new(
            "having two `run` blocks of one name",
            "Duplicate \"run\" block names",
            "rename one of them",
        ),
        Form::RunNameNotIdentifier => Wording::new(
            "a `run` block whose name is no identifier",
            "Invalid run block name",
            "use only letters, digits, `_` and `-`",
        ),
        Form::UnknownBlock => Wording::new(
            format!("a `{name}` block in this place"),
            "",
            CHECK_SPELLING,
        ),
        Form::UnknownArgument => {
            Wording::new(format!("`{name}` in this place"), "", CHECK_SPELLING)
        }
        Form::UnknownFunction => Wording::new(
            format!("the {name}() function"),
            UNKNOWN_FUNCTION,
            "check its spelling",
        ),
        Form::UnknownValue => Wording::new(format!("`{name}`"), "", "check its spelling"),
        Form::UnknownExperiment => Wording::new(
            format!("the experiment {name}"),
            "",
            "remove it from `experiments`",
        ),
    }
}
