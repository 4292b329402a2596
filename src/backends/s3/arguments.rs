//! Reads the arguments of a `backend "s3"` block, under their old and their new names.
//!
//! An argument that is set but cannot be evaluated is an error and never taken as unset, since
//! guessing could reach another account or skip a lock.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::access::{Access, AccessKeys, Role, WebIdentity};
use super::location::S3Location;
use crate::backends::url::is_bucket_name;
use crate::config::backend::{BackendConfig, TERRAGRUNT_ROLE};
use crate::syntax::eval::Value;

/// The location of the `default` workspace, or what keeps it from being known. Relative paths in
/// the arguments count from `root`.
pub fn read_location(backend: &BackendConfig, root: &Path) -> Result<S3Location, String> {
    let arguments = ArgumentReader::Block(backend);

    let workspace_prefix = match arguments.text(&["workspace_key_prefix"])? {
        Some(prefix) => prefix,
        // Here alone, an empty string is not the same as leaving the argument out.
        None if backend.get("workspace_key_prefix").is_some() => String::new(),
        None => "env:".to_owned(),
    };

    let bucket = arguments.required("bucket")?;
    if !is_bucket_name(bucket.strip_suffix('/').unwrap_or(&bucket)) {
        return Err("`bucket` is not a bucket name".into());
    }

    Ok(S3Location {
        bucket,
        key: arguments.required("key")?,
        table: arguments.text(&["dynamodb_table", "lock_table"])?,
        use_lockfile: arguments.flag(&["use_lockfile"])?,
        from_backend: true,
        workspace_prefix,
        encrypt: arguments.flag(&["encrypt"])?,
        kms_key_id: arguments.text(&["kms_key_id"])?,
        customer_key: arguments.text(&["sse_customer_key"])?,
        acl: arguments.text(&["acl"])?,
        skip_checksum: arguments.flag(&["skip_s3_checksum"])?,
        access: Arc::new(read_access(arguments, root)?),
    })
}

fn read_access(arguments: ArgumentReader, root: &Path) -> Result<Access, String> {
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
    })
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

    let mut tags = BTreeMap::new();
    if let Some(Value::Object(written)) = arguments.value(&["tags", "assume_role_tags"])? {
        for (key, value) in written {
            tags.insert(key.clone(), value.text()?);
        }
    }

    Ok(Some(Role {
        arn,
        session_name: arguments.text(&["session_name"])?,
        external_id: arguments.text(&["external_id"])?,
        policy: arguments.text(&["policy", "assume_role_policy"])?,
        policy_arns: arguments.list(&["policy_arns", "assume_role_policy_arns"])?,
        tags,
    }))
}

fn read_web_identity(
    arguments: ArgumentReader,
    root: &Path,
) -> Result<Option<WebIdentity>, String> {
    let Some(object) = arguments.value(&["assume_role_with_web_identity"])? else {
        return Ok(None);
    };
    let role = read_role(ArgumentReader::Object(object))?;
    let token_file = arguments.text(&["assume_role_with_web_identity.web_identity_token_file"])?;

    match (role, token_file) {
        (Some(role), Some(file)) => Ok(Some(WebIdentity {
            role,
            token_file: path_from(root, file),
        })),
        (Some(_), None) => Err(
            "`assume_role_with_web_identity` is supported with `web_identity_token_file` only"
                .into(),
        ),
        (None, _) => Ok(None),
    }
}

/// A path in an argument, as Terraform finds it when it runs in `root`.
fn path_from(root: &Path, path: String) -> String {
    if path.starts_with('~') {
        path
    } else {
        root.join(path).to_string_lossy().into_owned()
    }
}

/// The arguments of the block, or the attributes of an object in it. Each method takes the names
/// that one setting has had and reads the first that is set. `a.b` is the attribute `b` of `a`.
#[derive(Clone, Copy)]
enum ArgumentReader<'a> {
    Block(&'a BackendConfig),
    Object(&'a Value),
}

impl<'a> ArgumentReader<'a> {
    fn get(self, name: &str) -> Option<&'a Value> {
        if let Some((outer, inner)) = name.split_once('.') {
            let object = self.get(outer)?;
            return if object.is_unknown() {
                Some(object)
            } else {
                Self::Object(object).get(inner)
            };
        }

        match self {
            Self::Block(backend) => backend.get(name),
            Self::Object(Value::Object(attributes)) => attributes.get(name),
            Self::Object(_) => None,
        }
    }

    /// As in Terraform, `null` and the empty string count as unset.
    fn value(self, names: &[&str]) -> Result<Option<&'a Value>, String> {
        for name in names {
            match self.get(name) {
                Some(Value::Unknown(why)) => {
                    return Err(format!("`{name}` depends on {why}, which is not evaluated"));
                }
                None | Some(Value::Null) => {}
                Some(Value::String(text)) if text.is_empty() => {}
                Some(value) => return Ok(Some(value)),
            }
        }
        Ok(None)
    }

    fn text(self, names: &[&str]) -> Result<Option<String>, String> {
        let Some(value) = self.value(names)? else {
            return Ok(None);
        };
        value
            .text()
            .map(Some)
            .map_err(|why| format!("`{}` is {why}", names[0]))
    }

    fn required(self, name: &str) -> Result<String, String> {
        self.text(&[name])?
            .ok_or_else(|| format!("the backend has no `{name}`; give it with --backend-config"))
    }

    /// A boolean that is false unless it is set.
    fn flag(self, names: &[&str]) -> Result<bool, String> {
        Ok(self.value(names)?.and_then(Value::as_bool).unwrap_or(false))
    }

    /// A list of strings. A single string, which the old names took, is a list of one.
    fn list(self, names: &[&str]) -> Result<Vec<String>, String> {
        match self.value(names)? {
            Some(Value::List(items)) => items.iter().map(Value::text).collect(),
            Some(single) => Ok(vec![single.text()?]),
            None => Ok(Vec::new()),
        }
    }

    fn files(self, names: &[&str], root: &Path) -> Result<Vec<String>, String> {
        Ok(self
            .list(names)?
            .into_iter()
            .map(|path| path_from(root, path))
            .collect())
    }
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
