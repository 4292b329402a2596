//! What to use in place of a backend argument that a release deprecated or removed.

/// What took the place of a backend argument.
pub enum Successor {
    /// It has this new name.
    Renamed(&'static str),
    /// It is now this key of the `assume_role` object.
    Role(&'static str),
    /// It had no effect, so it can be deleted.
    Nothing,
    /// Nothing replaces it directly. This is advice on what to do.
    Other(&'static str),
}

/// What to use in place of a backend argument that is deprecated or removed.
pub fn successor(argument: &str) -> Successor {
    use Successor::{Nothing, Other, Renamed, Role};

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
        // The gcs backend needed these only while it still created buckets.
        "project" | "region" => Nothing,
        "path" => Other(
            "use `prefix`; the state is then PREFIX/default.tfstate, so copy the object there",
        ),
        "dynamodb_table" => Other(
            "add `use_lockfile = true`, as `fix --locking both` does, and drop the table once every client has that",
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
