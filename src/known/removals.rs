//! What each release deprecated or removed.
//!
//! The table comes from the changelogs and backend schemas of Terraform 0.13 to 1.15 and OpenTofu
//! 1.6 to 1.12. OpenTofu shares Terraform's history up to 1.5. The rows of each tool are in order
//! of release, so the last row that a target has reached says how a feature stands there.

use semver::Version;

use self::Effect::{Deprecated, Removed, Restored};
use self::Feature::{Argument, Backend, Provisioner, Syntax};
use crate::value::release::Tool::{self, Terraform, Tofu};
use crate::value::release::{FIRST_TOFU, Release};

/// A piece of the configuration language that some release deprecated or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// A call of `list()`.
    ListFunction,
    /// A call of `map()`.
    MapFunction,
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
}

/// Anything that a release can deprecate or remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature<'a> {
    Provisioner(&'a str),
    Backend(&'a str),
    /// A backend and one of its arguments.
    Argument(&'a str, &'a str),
    Syntax(Construct),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Effect {
    Deprecated,
    Removed,
    /// A feature that had been removed works again.
    Restored,
}

/// What one release did to some features.
struct ChangelogRow {
    tool: Tool,
    version: Version,
    effect: Effect,
    features: &'static [Feature<'static>],
}

impl ChangelogRow {
    /// Whether this row's release is `target` or one that `target` descends from.
    fn applies_to(&self, target: &Release) -> bool {
        let is_before_fork = self.tool == Terraform && self.version < FIRST_TOFU;
        (self.tool == target.tool || is_before_fork)
            && self.version <= without_suffix(&target.version)
    }
}

/// A prerelease counts as the release that it leads to.
fn without_suffix(version: &Version) -> Version {
    Version::new(version.major, version.minor, version.patch)
}

const fn row(
    tool: Tool,
    [major, minor, patch]: [u64; 3],
    effect: Effect,
    features: &'static [Feature<'static>],
) -> ChangelogRow {
    ChangelogRow {
        tool,
        version: Version::new(major, minor, patch),
        effect,
        features,
    }
}

const VENDOR_PROVISIONERS: &[Feature] = &[
    Provisioner("chef"),
    Provisioner("habitat"),
    Provisioner("puppet"),
    Provisioner("salt-masterless"),
];

const OLD_SYNTAX: &[Feature] = &[
    Syntax(Construct::ListFunction),
    Syntax(Construct::MapFunction),
    Syntax(Construct::QuotedType),
    Syntax(Construct::IgnoreChangesStar),
];

const OLD_BACKEND_NAMES: &[Feature] = &[
    Backend("atlas"),
    Argument("gcs", "path"),
    Argument("azurerm", "arm_client_id"),
    Argument("azurerm", "arm_client_secret"),
    Argument("azurerm", "arm_subscription_id"),
    Argument("azurerm", "arm_tenant_id"),
];

const UNMAINTAINED_BACKENDS: &[Feature] = &[
    Backend("artifactory"),
    Backend("etcd"),
    Backend("etcdv3"),
    Backend("manta"),
    Backend("swift"),
];

/// The arguments that the `assume_role` object replaced.
const FLAT_ROLE: &[Feature] = &[
    Argument("s3", "role_arn"),
    Argument("s3", "session_name"),
    Argument("s3", "external_id"),
    Argument("s3", "assume_role_duration_seconds"),
    Argument("s3", "assume_role_policy"),
    Argument("s3", "assume_role_policy_arns"),
    Argument("s3", "assume_role_tags"),
    Argument("s3", "assume_role_transitive_tag_keys"),
];

/// The arguments that the `endpoints` object and `use_path_style` replaced.
const FLAT_ENDPOINTS: &[Feature] = &[
    Argument("s3", "endpoint"),
    Argument("s3", "dynamodb_endpoint"),
    Argument("s3", "iam_endpoint"),
    Argument("s3", "sts_endpoint"),
    Argument("s3", "force_path_style"),
];

const LEGACY_WORKFLOW: &[Feature] = &[Argument("s3", "use_legacy_workflow")];

const ACCOUNT_ID: &[Feature] = &[Argument("s3", "skip_requesting_account_id")];

#[rustfmt::skip]
const TABLE: &[ChangelogRow] = &[
    row(Terraform, [0, 12, 0], Removed, &[Syntax(Construct::BlockForArgument), Syntax(Construct::UnknownQuotedType)]),
    row(Terraform, [0, 12, 0], Removed, &[Syntax(Construct::EmptyCall), Syntax(Construct::IgnoreChangesMixed)]),
    row(Terraform, [0, 12, 0], Deprecated, OLD_SYNTAX),
    row(Terraform, [0, 12, 0], Deprecated, OLD_BACKEND_NAMES),
    row(Terraform, [0, 12, 0], Deprecated, &[Backend("azure")]),
    row(Terraform, [0, 13, 0], Removed, &[Syntax(Construct::DestroyReference), Syntax(Construct::SecondRequiredProviders)]),
    row(Terraform, [0, 13, 0], Removed, &[Argument("s3", "lock_table"), Argument("s3", "skip_get_ec2_platforms")]),
    row(Terraform, [0, 13, 0], Removed, ACCOUNT_ID),
    row(Terraform, [0, 13, 4], Deprecated, VENDOR_PROVISIONERS),
    row(Terraform, [0, 14, 0], Deprecated, &[Syntax(Construct::ProviderVersion)]),
    row(Terraform, [0, 15, 0], Removed, VENDOR_PROVISIONERS),
    row(Terraform, [0, 15, 0], Removed, OLD_SYNTAX),
    row(Terraform, [0, 15, 0], Removed, OLD_BACKEND_NAMES),
    row(Terraform, [1, 2, 0], Deprecated, &[Argument("azurerm", "use_microsoft_graph")]),
    row(Terraform, [1, 2, 3], Deprecated, UNMAINTAINED_BACKENDS),
    row(Terraform, [1, 3, 0], Removed, UNMAINTAINED_BACKENDS),
    row(Terraform, [1, 3, 0], Removed, &[Backend("azure"), Argument("azurerm", "use_microsoft_graph")]),
    row(Terraform, [1, 6, 0], Deprecated, FLAT_ROLE),
    row(Terraform, [1, 6, 0], Deprecated, FLAT_ENDPOINTS),
    row(Terraform, [1, 6, 0], Deprecated, &[Argument("s3", "shared_credentials_file")]),
    row(Terraform, [1, 6, 1], Restored, ACCOUNT_ID),
    row(Terraform, [1, 7, 0], Deprecated, LEGACY_WORKFLOW),
    row(Terraform, [1, 8, 0], Removed, LEGACY_WORKFLOW),
    row(Terraform, [1, 9, 0], Removed, &[Syntax(Construct::TestProviderVersion)]),
    row(Terraform, [1, 10, 0], Removed, FLAT_ROLE),
    row(Terraform, [1, 11, 0], Deprecated, &[Argument("s3", "dynamodb_table"), Argument("azurerm", "endpoint")]),
    row(Tofu, [1, 6, 0], Deprecated, FLAT_ROLE),
    row(Tofu, [1, 6, 0], Deprecated, FLAT_ENDPOINTS),
    row(Tofu, [1, 6, 0], Restored, ACCOUNT_ID),
    row(Tofu, [1, 7, 0], Deprecated, LEGACY_WORKFLOW),
    row(Tofu, [1, 8, 0], Removed, LEGACY_WORKFLOW),
    row(Tofu, [1, 11, 0], Deprecated, &[Argument("azurerm", "endpoint"), Argument("azurerm", "msi_endpoint")]),
    row(Tofu, [1, 12, 0], Deprecated, &[Syntax(Construct::WinrmConnection)]),
];

/// A release that deprecated or removed a feature.
pub struct Retirement {
    /// Whether the feature is gone, and not merely deprecated.
    pub removed: bool,
    pub release: Release,
}

impl Retirement {
    /// Such as `was removed in Terraform 0.15` or `is deprecated since Terraform 0.13.4`.
    pub fn phrase(&self) -> String {
        let verb = if self.removed {
            "was removed in"
        } else {
            "is deprecated since"
        };

        let release = self.release.to_string();
        format!("{verb} {}", release.strip_suffix(".0").unwrap_or(&release))
    }

    /// The last release that came before this change.
    pub fn last_release_before(&self) -> Option<Version> {
        self.release
            .tool
            .releases()
            .rfind(|version| *version < self.release.version)
    }
}

/// How `feature` stands in `target`, if it is deprecated or gone there.
pub fn status(feature: Feature, target: &Release) -> Option<Retirement> {
    let row = TABLE
        .iter()
        .rfind(|row| row.features.contains(&feature) && row.applies_to(target))?;
    if row.effect == Restored {
        return None;
    }

    Some(Retirement {
        removed: row.effect == Removed,
        release: Release {
            tool: row.tool,
            version: row.version.clone(),
        },
    })
}

/// What took the place of a backend argument.
pub enum Successor {
    /// It has this new name.
    Renamed(&'static str),
    /// It is now this key of the `assume_role` object.
    Role(&'static str),
    /// Nothing replaces it directly. This is advice on what to do.
    Other(&'static str),
}

/// What to use in place of a backend argument that is deprecated or removed.
pub fn successor(argument: &str) -> Successor {
    use Successor::{Other, Renamed, Role};

    match argument {
        "lock_table" => Renamed("dynamodb_table"),
        "arm_client_id" => Renamed("client_id"),
        "arm_client_secret" => Renamed("client_secret"),
        "arm_subscription_id" => Renamed("subscription_id"),
        "arm_tenant_id" => Renamed("tenant_id"),
        "force_path_style" => Renamed("use_path_style"),
        "role_arn" => Role("role_arn"),
        "session_name" => Role("session_name"),
        "external_id" => Role("external_id"),
        "assume_role_duration_seconds" => Role("duration"),
        "assume_role_policy" => Role("policy"),
        "assume_role_policy_arns" => Role("policy_arns"),
        "assume_role_tags" => Role("tags"),
        "assume_role_transitive_tag_keys" => Role("transitive_tag_keys"),
        "path" => Other(
            "use `prefix`; the state is then PREFIX/default.tfstate, so copy the object there",
        ),
        "dynamodb_table" => Other(
            "add `use_lockfile = true`, and drop the table once every client is on 1.10 or later",
        ),
        "dynamodb_endpoint" | "iam_endpoint" | "sts_endpoint" => {
            Other("move it into `endpoints = { ... }`")
        }
        "endpoint" => Other("for s3, write `endpoints = { s3 = ... }`; for azurerm, remove it"),
        "shared_credentials_file" => Other("write `shared_credentials_files = [...]`"),
        "msi_endpoint" => Other("set the MSI_ENDPOINT environment variable"),
        _ => Other("remove the argument"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn phrase(feature: Feature, target: &str) -> Option<String> {
        status(feature, &target.parse().unwrap()).map(|change| change.phrase())
    }

    #[test]
    fn the_tools_part_ways_after_1_5() {
        let role = Argument("s3", "role_arn");
        assert_eq!(phrase(role, "1.5"), None);
        assert_eq!(
            phrase(role, "1.10").unwrap(),
            "was removed in Terraform 1.10"
        );
        assert_eq!(
            phrase(role, "tofu").unwrap(),
            "is deprecated since OpenTofu 1.6"
        );
        assert_eq!(phrase(Argument("s3", "dynamodb_table"), "tofu"), None);
        assert_eq!(
            phrase(Backend("swift"), "tofu").unwrap(),
            "was removed in Terraform 1.3"
        );
    }

    #[test]
    fn patch_releases_and_restorations_count() {
        assert_eq!(phrase(Provisioner("chef"), "0.13.3"), None);
        assert_eq!(
            phrase(Provisioner("chef"), "0.13.4").unwrap(),
            "is deprecated since Terraform 0.13.4"
        );
        assert!(phrase(ACCOUNT_ID[0], "1.5").is_some());
        assert_eq!(phrase(ACCOUNT_ID[0], "1.6"), None);
    }

    #[test]
    fn the_table_is_in_order_of_release() {
        assert!(TABLE.is_sorted_by_key(|row| (row.tool, &row.version)));
    }
}
