//! The features that no single place in a file shows. A rule works each out from several files, a
//! backend's settings or a state, and asks the table only which releases mind.

use serde::Deserialize;

/// In `features.tsv`, each has its name in lower case with hyphens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Situation {
    /// `count`, `for_each` or `depends_on` on a module whose `provider` blocks are all empty.
    RepeatedModuleWithEmptyProvider,
    /// Passing an alias that the called module uses, and has no `provider` block for.
    AliasPassedWithoutBlock,
    /// Passing a provider to a module that configures that provider itself.
    ProviderPassedOverBlock,
    /// Passing a provider under a name that stands for another source in the called module.
    ProviderOfAnotherSource,
    /// An `import` block in a called module.
    ImportInCalledModule,
    /// An `import` block whose target lies in a module that is not called.
    ImportIntoMissingModule,

    /// `count` added to or dropped from a call, with no `moved` block for its one instance.
    CountAddedToCall,
    /// A `moved` block that reaches into a module of another package.
    MoveIntoPackage,
    /// A root's output that is not marked sensitive, and has the value of a sensitive variable.
    ExposedVariable,
    /// The same, with the value of a called module's sensitive output.
    ExposedModuleOutput,
    /// The same, with an attribute that the provider marks sensitive.
    ExposedAttribute,
    /// The same, with a conditional of which only one result is sensitive.
    ExposedBranch,
    /// The same, with a conditional of which only the condition is.
    ExposedCondition,

    /// An S3 `key` that ends with `/`.
    KeyTrailingSlash,
    /// An S3 `key` that holds `//`.
    KeyDoubleSlash,
    /// An S3 `kms_key_id` that is empty.
    EmptyKmsKey,
    /// A `kms_key_id` that is neither an ID, an alias nor an ARN.
    MalformedKmsKey,
    /// A flat `role_arn` that is empty.
    EmptyRole,
    /// An endpoint that is not AWS, without `skip_requesting_account_id`.
    StoreOtherThanAws,
    /// A `cloud` block or `remote` backend with no `hostname`.
    DefaultHostname,

    /// The results of a `check` block in a state.
    StateCheckResults,
    /// The results of a variable's validation in a state.
    StateValidationResults,
    /// Installing a provider that was signed with HashiCorp's key of 2021.
    CurrentSigningKey,
    /// Installing a provider whose signing key has expired since.
    ExpiredSigningKey,
}
