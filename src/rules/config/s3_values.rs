//! Checks the values of an S3 backend's arguments as the target does.
//!
//! No message quotes a value. A value that is not a constant is passed over.

use url::Url;

use super::backend_uses::{BackendUse, SetArgument};
use crate::config::backend::BackendConfig;
use crate::known::features::{self, Feature, Situation};
use crate::known::successors::{self, Successor};
use crate::model::finding::{Finding, Severity};
use crate::model::fix::Fix;
use crate::model::since::Since;
use crate::syntax::eval::Value;

/// The ends of the host names at which AWS serves S3.
const AWS_DOMAINS: [&str; 4] = [
    ".amazonaws.com",
    ".amazonaws.com.cn",
    ".amazonaws.eu",
    ".api.aws",
];

/// What is wrong with one value.
struct Fault {
    situation: Situation,
    /// Words that follow the argument's name.
    description: &'static str,
    help: &'static str,
}

pub fn check(backend: &BackendUse) -> Vec<Finding> {
    let mut findings = Vec::new();

    for set in backend.arguments() {
        // Another rule reports an argument that the target does not have.
        if has_argument(backend, set.name) {
            findings.extend(check_value(backend, &set));
            findings.extend(check_conflict(backend, &set));
        }
    }
    findings.extend(check_other_store(backend));
    findings
}

fn has_argument(backend: &BackendUse, name: &str) -> bool {
    !features::refuses(
        Feature::BackendArgument {
            backend: "s3",
            name,
        },
        &backend.root.release,
    )
}

fn check_value(backend: &BackendUse, set: &SetArgument) -> Option<Finding> {
    let Value::String(value) = &set.argument.value else {
        return None;
    };
    let fault = fault_of(set.name, value)?;
    let retirement = features::retirement(fault.situation.into(), &backend.root.release)?;

    let message = format!(
        "the s3 backend's `{}` {}, which is refused from {} on",
        set.name,
        fault.description,
        retirement.release.short_name()
    );
    let mut finding = backend.refusal(set.span, message, "", "").help(fault.help);
    if is_partial(backend) {
        finding.severity = Severity::Warning;
        finding.notes = vec!["`init` fails unless -backend-config gives another value".to_owned()];
    }

    let is_deletable = value.is_empty()
        && backend.is_editable(set.span)
        && !has_other_role_arguments(backend.config, set);
    let deletion = set.deletion().filter(|_| is_deletable);
    Some(finding.fix(Fix::edits(
        &set.span.source,
        deletion.into_iter().collect(),
        Since::ALWAYS,
    )))
}

fn fault_of(name: &str, value: &str) -> Option<Fault> {
    const NO_EFFECT: &str = "delete it, since it had no effect";
    const MOVE_STATE: &str =
        "look up the object's real key in the bucket, and move the state to a key without that";

    let (situation, description, help) = match name {
        "key" if value.ends_with('/') => (Situation::KeyTrailingSlash, "ends with `/`", MOVE_STATE),
        "key" if value.contains("//") => (Situation::KeyDoubleSlash, "holds `//`", MOVE_STATE),
        "role_arn" if value.is_empty() => (Situation::EmptyRole, "is empty", NO_EFFECT),
        "kms_key_id" if value.is_empty() => (Situation::EmptyKmsKey, "is empty", NO_EFFECT),
        "kms_key_id" if !may_be_kms_key(value) => (
            Situation::MalformedKmsKey,
            "is no ID, alias or ARN",
            "write the key's ID, its ARN, or alias/NAME",
        ),
        _ => return None,
    };
    Some(Fault {
        situation,
        description,
        help,
    })
}

/// This is more lenient than Terraform, so that what it refuses is certainly refused.
fn may_be_kms_key(value: &str) -> bool {
    let first_group = value.split('-').next().unwrap_or_default();
    let starts_like_uuid =
        first_group.len() == 8 && first_group.chars().all(|c| c.is_ascii_hexdigit());

    starts_like_uuid
        || ["arn:", "mrk-", "alias/"]
            .iter()
            .any(|mark| value.contains(mark))
}

/// Whether a `backend` block leaves its bucket or key to `-backend-config`.
fn is_partial(backend: &BackendUse) -> bool {
    backend.data_source.is_none()
        && ["bucket", "key"]
            .iter()
            .any(|name| backend.config.text(name).is_none())
}

fn is_role_argument(name: &str) -> bool {
    matches!(successors::successor(name), Successor::Role(_))
}

/// Beside others, an empty `role_arn` is likely to be filled in on the command line.
fn has_other_role_arguments(config: &BackendConfig, set: &SetArgument) -> bool {
    let mut names = config.arguments.keys();
    is_role_argument(set.name) && names.any(|name| name != set.name && is_role_argument(name))
}

fn check_conflict(backend: &BackendUse, set: &SetArgument) -> Option<Finding> {
    let (replacement, key) = match set.name {
        "force_path_style" => ("use_path_style", None),
        "shared_credentials_file" => ("shared_credentials_files", None),
        "endpoint" => ("endpoints", Some("s3")),
        "dynamodb_endpoint" | "iam_endpoint" | "sts_endpoint" => {
            ("endpoints", set.name.strip_suffix("_endpoint"))
        }
        name if is_role_argument(name) => ("assume_role", None),
        _ => return None,
    };

    let other = backend.config.arguments.get(replacement)?;
    let other_value = key.map_or_else(|| other.value.clone(), |key| other.value.get(key));
    // After an edit, the cached backend still holds the argument that was taken out.
    let is_cached = [
        Some(set.span),
        other.written.as_ref().map(|spans| &spans.name),
    ]
    .into_iter()
    .flatten()
    .any(|span| backend.is_cached(span));
    if is_cached
        || !is_set(&set.argument.value)
        || !is_set(&other_value)
        || !has_argument(backend, replacement)
    {
        return None;
    }

    let message = format!(
        "the s3 backend has both `{}` and `{replacement}`, which replaces it",
        set.name
    );
    Some(
        backend
            .refusal(set.span, message, "", "")
            .help(format!("keep only `{replacement}`")),
    )
}

fn is_set(value: &Value) -> bool {
    !value.is_unknown() && *value != Value::Null
}

fn check_other_store(backend: &BackendUse) -> Option<Finding> {
    let config = backend.config;
    let host = Url::parse(&with_scheme(&endpoint(config, "endpoint", "s3")?))
        .ok()?
        .host_str()?
        .to_owned();
    let is_aws = AWS_DOMAINS.iter().any(|domain| host.ends_with(domain));

    // A store that has an STS or IAM endpoint of its own answers the question itself.
    let is_settled = config.get("skip_requesting_account_id").is_some()
        || endpoint(config, "sts_endpoint", "sts").is_some()
        || endpoint(config, "iam_endpoint", "iam").is_some();
    if is_aws
        || is_settled
        || !features::refuses(Situation::StoreOtherThanAws.into(), &backend.root.release)
    {
        return None;
    }

    let message = "from 1.6, an S3 store other than AWS needs `skip_requesting_account_id`";
    let finding = Finding::new(Severity::Warning, backend.location(&config.span), message)
        .note("without it the backend asks AWS for the account's ID, and fails if AWS does not know the credentials")
        .help("add `skip_requesting_account_id = true` as you upgrade; 0.13 to 1.6.0 refuse that argument");
    Some(finding)
}

/// An endpoint, from its flat argument or from its key in `endpoints`.
fn endpoint(config: &BackendConfig, flat: &str, key: &str) -> Option<String> {
    config
        .text(flat)
        .or_else(|| config.get("endpoints")?.get(key).text().ok())
}

fn with_scheme(endpoint: &str) -> String {
    if endpoint.contains("://") {
        endpoint.to_owned()
    } else {
        format!("https://{endpoint}")
    }
}
