//! The features that are a way of writing something, and so take code to recognise.

use serde::Deserialize;

/// In `features.tsv`, each has its name in lower case with hyphens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// `list()` or `map()` with no arguments.
    EmptyCall,
    /// A variable's `type` in quotes: `"string"`, `"list"` or `"map"`.
    QuotedType,
    /// A quoted type other than `"string"`, `"list"` and `"map"`.
    UnknownQuotedType,
    /// `ignore_changes = ["*"]`.
    IgnoreChangesStar,
    /// `"*"` together with other names in `ignore_changes`.
    IgnoreChangesMixed,
    /// More than one `required_providers` block in a module.
    SecondRequiredProviders,
    /// A key in an entry of `required_providers` that means nothing there.
    UnknownRequirementKey,
    /// `configuration_aliases` with at least one alias.
    ConfigurationAliases,
    /// The source `terraform.io/builtin/test`.
    BuiltinTestProvider,
    /// An attribute of a resource with `count`, read without an index.
    CountedWithoutIndex,
    /// An `object()` type that has two attributes of one name.
    RepeatedTypeAttribute,
    /// A destroy-time provisioner that refers to something outside its own resource.
    DestroyReference,
    /// `version` in a `provider` block.
    ProviderVersion,
    /// `version` in a `provider` block of a test file.
    TestProviderVersion,
    /// `name { ... }` where only `name = { ... }` is allowed.
    BlockForArgument,
    /// A `connection` of the type `winrm`.
    WinrmConnection,
    /// `data.terraform_remote_state.x.NAME`, with no `.outputs` before the name.
    RemoteStateAttribute,
    /// `experiments = []`.
    EmptyExperiments,

    /// A call of `provider::NAME::function()` or `core::function()`.
    NamespacedCall,
    /// A call of a function of the built-in provider, such as `provider::terraform::encode_expr()`.
    BuiltinProviderCall,
    /// `optional()` in a type.
    OptionalAttribute,
    /// A variable's validation that refers to anything but that variable.
    ValidationOutsideReference,
    /// A validation's `error_message` that is not a constant.
    ValidationMessageExpression,
    /// A validation's `error_message` that is not a full sentence.
    ValidationMessageFragment,
    /// A `moved` block from one type of resource to another.
    MovedAcrossTypes,
    /// An `id` in an `import` block that is not a constant.
    ImportIdExpression,
    /// A `prevent_destroy` that is not a constant.
    PreventDestroyExpression,
    /// A backend argument that is not a constant.
    BackendExpression,
    /// An argument in `provider_meta` that is not a constant.
    ProviderMetaExpression,
    /// A module's `source` or `version` that is not a constant.
    SourceExpression,
    /// A variable in a module's `source` or `version` that is not declared `const`.
    SourceVariableNotConst,
    /// A call of `templatefile()` in a file that `templatefile()` reads.
    TemplateInTemplate,
    /// A string in quotes as the template of `templatestring()`.
    TemplatestringLiteral,
    /// A constant as the argument of `nonsensitive()`.
    NonsensitiveConstant,
    /// `x != null && x.a`, which works only if `&&` and `||` skip their right side.
    ShortCircuit,
    /// Two `run` blocks of one name in a test file.
    DuplicateRunName,
    /// A `run` block whose name is not an identifier.
    RunNameNotIdentifier,

    // Names that the table does not have at all.
    UnknownBlock,
    UnknownArgument,
    UnknownFunction,
    UnknownValue,
    UnknownExperiment,
    UnknownBuiltinProvider,
}
