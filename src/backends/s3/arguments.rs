//! Reads the arguments of a `backend "s3"` block, under their old and their new names.

use std::path::Path;
use std::sync::Arc;

use super::access::{Access, AccessKeys, AccountRules, Metadata, Network, Role, WebIdentity};
use super::location::{S3Location, USUAL_WORKSPACE_PREFIX};
use crate::backends::arguments::{ArgumentReader, Secret, expand_home, path_from};
use crate::backends::url::is_bucket_name;
use crate::config::backend::{BackendConfig, TERRAGRUNT_ROLE};
use crate::io::http::Proxies;
use crate::syntax::eval::Value;
use crate::value::addr::HostedSource;

/// The location of the `default` workspace, or what keeps it from being known. Relative paths in
/// the arguments count from `root`.
pub fn read_location(
    backend: &BackendConfig,
    root: &Path,
    is_before_1_7: bool,
) -> Result<S3Location, String> {
    let arguments = ArgumentReader::Block(backend);

    let workspace_prefix = match arguments.text(&["workspace_key_prefix"])? {
        Some(prefix) => prefix,
        // Here alone, an empty string is not the same as leaving the argument out.
        None if backend.get("workspace_key_prefix").is_some() => String::new(),
        None => USUAL_WORKSPACE_PREFIX.to_owned(),
    };

    let bucket = arguments.required("bucket")?;
    if !is_bucket_name(bucket.strip_suffix('/').unwrap_or(&bucket)) {
        return Err("`bucket` is not a bucket name".into());
    }

    Ok(S3Location {
        bucket,
        key: arguments.required("key")?,
        table: arguments.text(&["dynamodb_table", "lock_table"])?,
        has_table_from_flag: false,
        use_lockfile: arguments.flag(&["use_lockfile"])?,
        from_backend: true,
        workspace_prefix,
        encrypt: arguments.flag(&["encrypt"])?,
        kms_key_id: arguments.text(&["kms_key_id"])?,
        customer_key: arguments.text(&["sse_customer_key"])?,
        acl: arguments.text(&["acl"])?,
        skip_checksum: arguments.flag(&["skip_s3_checksum"])?,
        access: Arc::new(read_access(arguments, root, is_before_1_7)?),
    })
}

/// An object in the bucket of a module's source, whose parameters may name the credentials.
pub fn location_of_module(source: &HostedSource, key: &str) -> Result<S3Location, String> {
    let place = source
        .place_in_bucket()
        .filter(|place| is_bucket_name(&place.bucket));
    let place = place.ok_or("its address names no bucket")?;
    let keys = source
        .parameter("aws_access_key_id")
        .zip(source.parameter("aws_access_key_secret"));

    let access = Access {
        region: place.region,
        s3_endpoint: place.endpoint,
        profile: source.parameter("aws_profile"),
        keys: keys.map(|(id, secret)| AccessKeys {
            id,
            secret,
            session_token: source.parameter("aws_access_token"),
        }),
        ..Access::default()
    };
    Ok(S3Location {
        bucket: place.bucket,
        key: key.to_owned(),
        // The environment's key for states must not be sent for a module.
        from_backend: true,
        access: Arc::new(access),
        ..S3Location::default()
    })
}

fn read_access(
    arguments: ArgumentReader,
    root: &Path,
    is_before_1_7: bool,
) -> Result<Access, String> {
    let legacy_workflow = arguments.value(&["use_legacy_workflow"])?;
    if arguments.value(&["endpoints.sso"])?.is_some() {
        return Err("`endpoints.sso` is not supported, and the token of a sign-in would go to another server".into());
    }

    Ok(Access {
        roles: read_roles(arguments)?,
        web_identity: read_web_identity(arguments, root)?,
        region: arguments.text(&["region"])?,
        profile: arguments.text(&["profile"])?,
        s3_endpoint: arguments.text(&["endpoints.s3", "endpoint"])?,
        dynamodb_endpoint: arguments.text(&["endpoints.dynamodb", "dynamodb_endpoint"])?,
        sts_endpoint: arguments.text(&["endpoints.sts", "sts_endpoint"])?,
        path_style: Some(arguments.flag(&["use_path_style", "force_path_style"])?),
        keys: read_keys(arguments)?,
        credentials_files: arguments.files(
            &["shared_credentials_files", "shared_credentials_file"],
            root,
        )?,
        config_files: arguments.files(&["shared_config_files"], root)?,
        max_retries: arguments
            .text(&["max_retries"])?
            .and_then(|text| text.parse().ok()),
        sts_region: arguments.text(&["sts_region"])?,
        prefers_environment: legacy_workflow
            .and_then(Value::as_bool)
            .unwrap_or(is_before_1_7),
        accounts: AccountRules {
            allowed: arguments.list(&["allowed_account_ids"])?,
            forbidden: arguments.list(&["forbidden_account_ids"])?,
            skips_request: arguments.flag(&["skip_requesting_account_id"])?,
        },
        network: Network {
            ca_bundle: arguments.files(&["custom_ca_bundle"], root)?.pop(),
            is_insecure: arguments.flag(&["insecure"])?,
            proxies: Proxies {
                http: arguments.text(&["http_proxy"])?,
                https: arguments.text(&["https_proxy"])?,
                exceptions: arguments.text(&["no_proxy"])?,
            },
        },
        uses_fips: arguments.flag(&["use_fips_endpoint"])?,
        uses_dual_stack: arguments.flag(&["use_dualstack_endpoint"])?,
        metadata: read_metadata(arguments)?,
    })
}

fn read_metadata(arguments: ArgumentReader) -> Result<Metadata, String> {
    if arguments.flag(&["skip_metadata_api_check"])? {
        return Ok(Metadata::Off);
    }

    let endpoint = arguments.text_or_variable(
        "ec2_metadata_service_endpoint",
        &["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_URL"],
    )?;
    let mode = arguments.text(&["ec2_metadata_service_endpoint_mode"])?;
    let of_mode = mode
        .filter(|mode| mode.eq_ignore_ascii_case("ipv6"))
        .map(|_| "http://[fd00:ec2::254]".into());
    Ok(endpoint.or(of_mode).map_or(Metadata::Usual, Metadata::At))
}

fn read_keys(arguments: ArgumentReader) -> Result<Option<AccessKeys>, String> {
    let session_token = arguments.text(&["token"])?;
    let id = arguments.text(&["access_key"])?;
    let secret = arguments.text(&["secret_key"])?;
    Ok(id.zip(secret).map(|(id, secret)| AccessKeys {
        id,
        secret,
        session_token,
    }))
}

/// The roles to assume, in order. `assume_role` is one object or a list of them. Before it existed,
/// the role's arguments stood directly in the block.
fn read_roles(arguments: ArgumentReader) -> Result<Vec<Role>, String> {
    let written = match arguments.value(&["assume_role"])? {
        Some(Value::List(chain)) => chain.iter().map(ArgumentReader::Object).collect(),
        Some(object) => vec![ArgumentReader::Object(object)],
        None => vec![arguments],
    };

    let mut roles = Vec::new();
    for role in written {
        roles.extend(read_role(role)?);
    }

    // Terragrunt assumes its own role before it starts Terraform.
    if let Some(arn) = arguments.text(&[TERRAGRUNT_ROLE])? {
        roles.insert(
            0,
            Role {
                arn,
                ..Role::default()
            },
        );
    }
    Ok(roles)
}

fn read_role(arguments: ArgumentReader) -> Result<Option<Role>, String> {
    let Some(arn) = arguments.text(&["role_arn"])? else {
        return Ok(None);
    };

    Ok(Some(Role {
        arn,
        session_name: arguments.text(&["session_name"])?,
        external_id: arguments.text(&["external_id"])?,
        policy: arguments.text(&["policy", "assume_role_policy"])?,
        policy_arns: arguments.list(&["policy_arns", "assume_role_policy_arns"])?,
        tags: arguments.map(&["tags", "assume_role_tags"])?,
        transitive_tag_keys: arguments
            .list(&["transitive_tag_keys", "assume_role_transitive_tag_keys"])?,
        source_identity: arguments.text(&["source_identity"])?,
        duration_seconds: read_duration(arguments)?,
    }))
}

fn read_duration(role: ArgumentReader) -> Result<Option<i32>, String> {
    let in_seconds = role.text(&["assume_role_duration_seconds"])?;
    let Some(text) = role
        .text(&["duration"])?
        .or(in_seconds.map(|number| number + "s"))
    else {
        return Ok(None);
    };

    let duration = text.parse::<jiff::SignedDuration>().ok();
    match duration.and_then(|duration| i32::try_from(duration.as_secs()).ok()) {
        Some(seconds) => Ok(Some(seconds)),
        None => Err("the role's `duration` is not a time such as `1h30m`".into()),
    }
}

fn read_web_identity(
    arguments: ArgumentReader,
    root: &Path,
) -> Result<Option<WebIdentity>, String> {
    let Some(object) = arguments.value(&["assume_role_with_web_identity"])? else {
        return Ok(None);
    };
    let identity = ArgumentReader::Object(object);
    let Some(role) = read_role(identity)? else {
        return Ok(None);
    };

    let file =
        identity.text_or_variable("web_identity_token_file", &["AWS_WEB_IDENTITY_TOKEN_FILE"])?;
    let token = identity
        .text(&["web_identity_token"])?
        .map(Secret::Text)
        .or(file.map(|file| Secret::File(expand_home(&path_from(root, file)))))
        .ok_or("`assume_role_with_web_identity` has neither a token nor a file of one")?;
    Ok(Some(WebIdentity { role, token }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::module::Module;

    fn location(arguments: &str) -> Result<S3Location, String> {
        let text = format!("terraform {{\nbackend \"s3\" {{\nbucket = \"b\"\n{arguments}\n}}\n}}");
        read_location(
            &Module::of(&[("a.tf", &text)]).backend.unwrap(),
            Path::new("/r"),
            false,
        )
    }

    #[test]
    fn workspaces_have_terraforms_keys() {
        let default = location("key = \"./a/x\"").unwrap();
        assert_eq!(default.digest_id(), "b/./a/x-md5");
        assert_eq!(default.of_workspace("dev").key, "env:/dev/a/x");
        assert_eq!(
            ["env:/dev/a/x", "env:/dev/b/a/x", "env:/dev/a/x.tflock"]
                .map(|key| default.workspace_at(key)),
            [Some("dev"), None, None]
        );
        assert_eq!(
            location("key = \"x\"\nworkspace_key_prefix = \"\"")
                .unwrap()
                .of_workspace("dev")
                .key,
            "dev/x"
        );
    }

    #[test]
    fn old_and_new_names_mean_the_same() {
        let old =
            location("key = \"k\"\nendpoint = \"e\"\nforce_path_style = true\nrole_arn = \"r\"\nexternal_id = \"i\"")
                .unwrap();
        let new = location(
            "key = \"k\"\nendpoints = { s3 = \"e\" }\nuse_path_style = true\nassume_role = { role_arn = \"r\", external_id = \"i\" }",
        );
        assert!(old.access == new.unwrap().access && old.access.roles.len() == 1);
    }

    #[test]
    fn an_unknown_lock_table_is_not_taken_for_none() {
        assert_eq!(
            location("key = \"k\"\ndynamodb_table = var.t")
                .err()
                .unwrap(),
            "`dynamodb_table` depends on var.t, which is not evaluated"
        );
    }
}
