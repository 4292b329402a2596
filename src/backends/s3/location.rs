//! Where in S3 a state lives and how to reach it, under the backend's old and new argument names.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use crate::config::backend::{BackendConfig, TERRAGRUNT_ROLE};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::syntax::eval::Value;
use crate::value::path::FilePath;

/// `s3://bucket/key`. The key is taken as written: nothing in it is decoded or cleaned.
#[derive(Clone, Debug)]
pub struct S3Url {
    pub bucket: String,
    pub key: String,
}

impl S3Url {
    pub fn is_prefix(&self) -> bool {
        self.key.is_empty() || self.key.ends_with('/')
    }
}

impl FromStr for S3Url {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let rest = text.strip_prefix("s3://").unwrap_or_default();
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = !bucket.starts_with(['.', '-'])
            && bucket
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ".-_".contains(c));
        if bucket.is_empty() || !is_name {
            return Err(format!("`{text}` is not of the form s3://bucket/key"));
        }
        Ok(Self {
            bucket: bucket.into(),
            key: key.into(),
        })
    }
}

#[derive(Clone, Default)]
pub struct Location {
    pub bucket: String,
    pub key: String,
    pub table: Option<String>,
    pub use_lockfile: bool,
    /// Whether a backend block said all this, so that an unset option really is unset.
    pub from_backend: bool,
    pub workspace_prefix: String,
    pub encrypt: bool,
    pub kms_key_id: Option<String>,
    pub customer_key: Option<String>,
    pub acl: Option<String>,
    pub skip_checksum: bool,
    pub access: Arc<Access>,
}

/// Everything that decides which client a location needs. It holds credentials.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub region: Option<String>,
    pub profile: Option<String>,
    pub s3_endpoint: Option<String>,
    pub dynamodb_endpoint: Option<String>,
    pub sts_endpoint: Option<String>,
    pub path_style: Option<bool>,
    /// The access key, the secret key and the session token.
    pub keys: Option<(String, String, Option<String>)>,
    pub credentials_files: Vec<String>,
    pub config_files: Vec<String>,
    /// Assumed one after the other.
    pub roles: Vec<Role>,
    /// A role and the file that holds its token.
    pub web_identity: Option<(Role, String)>,
    pub max_retries: Option<u32>,
}

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Role {
    pub arn: String,
    pub session_name: Option<String>,
    pub external_id: Option<String>,
    pub policy: Option<String>,
    pub policy_arns: Vec<String>,
    pub tags: Vec<(String, String)>,
}

/// Arguments by dotted name. One that is set but cannot be evaluated is an error, since guessing
/// could reach another account or skip a lock.
struct Reader<'a>(&'a dyn Fn(&str) -> Option<Value>);

impl Reader<'_> {
    fn value(&self, names: &[&str]) -> Result<Option<Value>, String> {
        for name in names {
            let (head, tail) = name.split_once('.').unwrap_or((name, ""));
            let found = match (self.0)(head) {
                Some(Value::Object(entries)) if !tail.is_empty() => entries.get(tail).cloned(),
                Some(Value::Unknown(why)) => Some(Value::Unknown(why)),
                other => other.filter(|_| tail.is_empty()),
            };
            match found {
                Some(Value::Unknown(why)) => {
                    return Err(format!("`{name}` depends on {why}, which is not evaluated"));
                }
                Some(value) if value != Value::Null && value != Value::String(String::new()) => {
                    return Ok(Some(value));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    fn text(&self, names: &[&str]) -> Result<Option<String>, String> {
        self.value(names)?
            .map(|value| {
                value
                    .text()
                    .map_err(|why| format!("`{}` is {why}", names[0]))
            })
            .transpose()
    }

    fn flag(&self, names: &[&str]) -> Result<Option<bool>, String> {
        Ok(self.value(names)?.and_then(|value| value.truth()))
    }

    fn list(&self, names: &[&str]) -> Result<Vec<String>, String> {
        match self.value(names)? {
            Some(Value::List(items)) => items.iter().map(Value::text).collect(),
            other => other.iter().map(Value::text).collect(),
        }
    }

    /// A role from an `assume_role` object, or from the flat arguments that came before it.
    fn role(&self) -> Result<Option<Role>, String> {
        let Some(arn) = self.text(&["role_arn"])? else {
            return Ok(None);
        };
        let tags = match self.value(&["tags", "assume_role_tags"])? {
            Some(Value::Object(tags)) => tags
                .into_iter()
                .map(|(key, value)| Ok((key, value.text()?)))
                .collect::<Result<_, String>>()?,
            _ => Vec::new(),
        };
        Ok(Some(Role {
            arn,
            session_name: self.text(&["session_name"])?,
            external_id: self.text(&["external_id"])?,
            policy: self.text(&["policy", "assume_role_policy"])?,
            policy_arns: self.list(&["policy_arns", "assume_role_policy_arns"])?,
            tags,
        }))
    }

    fn nested_role(object: &Value) -> Result<Option<Role>, String> {
        Reader(&|name| {
            if let Value::Object(entries) = object {
                entries.get(name).cloned()
            } else {
                None
            }
        })
        .role()
    }

    fn access(&self, root: &Path) -> Result<Access, String> {
        let in_root = |path: String| {
            if path.starts_with('~') {
                path
            } else {
                root.join(path).to_string_lossy().into_owned()
            }
        };
        let files =
            |names: &[&str]| Ok::<_, String>(self.list(names)?.into_iter().map(in_root).collect());
        let roles = match self.value(&["assume_role"])? {
            Some(Value::List(chain)) => chain
                .iter()
                .map(Self::nested_role)
                .collect::<Result<_, _>>()?,
            Some(object) => vec![Self::nested_role(&object)?],
            None => vec![self.role()?],
        };
        let outer = self.text(&[TERRAGRUNT_ROLE])?.map(|arn| Role {
            arn,
            ..Role::default()
        });
        let web_role = self
            .value(&["assume_role_with_web_identity"])?
            .map(|object| Self::nested_role(&object))
            .transpose()?
            .flatten();
        let token_file = self
            .text(&["assume_role_with_web_identity.web_identity_token_file"])?
            .map(in_root);
        if web_role.is_some() && token_file.is_none() {
            return Err(
                "`assume_role_with_web_identity` is supported with `web_identity_token_file` only"
                    .into(),
            );
        }
        let token = self.text(&["token"])?;
        Ok(Access {
            region: self.text(&["region"])?,
            profile: self.text(&["profile"])?,
            s3_endpoint: self.text(&["endpoints.s3", "endpoint"])?,
            dynamodb_endpoint: self.text(&["endpoints.dynamodb", "dynamodb_endpoint"])?,
            sts_endpoint: self.text(&["endpoints.sts", "sts_endpoint"])?,
            path_style: Some(
                self.flag(&["use_path_style", "force_path_style"])?
                    .unwrap_or(false),
            ),
            keys: self
                .text(&["access_key"])?
                .zip(self.text(&["secret_key"])?)
                .map(|(id, secret)| (id, secret, token)),
            credentials_files: files(&["shared_credentials_files", "shared_credentials_file"])?,
            config_files: files(&["shared_config_files"])?,
            roles: outer
                .into_iter()
                .chain(roles.into_iter().flatten())
                .collect(),
            web_identity: web_role.zip(token_file),
            max_retries: self
                .text(&["max_retries"])?
                .and_then(|text| text.parse().ok()),
        })
    }
}

impl Location {
    /// The location of the `default` workspace, or what keeps it from being known.
    pub fn from_backend(backend: &BackendConfig, root: &Path) -> Result<Self, String> {
        let reader = Reader(&|name| backend.get(name).cloned());
        let required = |name: &str| {
            reader.text(&[name])?.ok_or(format!(
                "the backend has no `{name}`; give it with --backend-config"
            ))
        };
        let prefix = reader.text(&["workspace_key_prefix"])?;
        let bucket = required("bucket")?;
        format!("s3://{bucket}")
            .parse::<S3Url>()
            .ok()
            .filter(|url| url.key.is_empty())
            .ok_or("`bucket` is not a bucket name")?;
        Ok(Self {
            bucket,
            key: required("key")?,
            table: reader.text(&["dynamodb_table", "lock_table"])?,
            use_lockfile: reader.flag(&["use_lockfile"])?.unwrap_or(false),
            from_backend: true,
            workspace_prefix: prefix.unwrap_or(
                if backend.get("workspace_key_prefix").is_some() {
                    ""
                } else {
                    "env:"
                }
                .into(),
            ),
            encrypt: reader.flag(&["encrypt"])?.unwrap_or(false),
            kms_key_id: reader.text(&["kms_key_id"])?,
            customer_key: reader.text(&["sse_customer_key"])?,
            acl: reader.text(&["acl"])?,
            skip_checksum: reader.flag(&["skip_s3_checksum"])?.unwrap_or(false),
            access: Arc::new(reader.access(root)?),
        })
    }

    pub fn with_key(&self, key: String) -> Self {
        Self {
            key,
            ..self.clone()
        }
    }

    /// Terraform cleans the path of every workspace but `default`.
    pub fn of_workspace(&self, name: &str) -> Self {
        if name == DEFAULT_WORKSPACE {
            self.clone()
        } else {
            self.with_key(clean(&format!(
                "{}/{name}/{}",
                self.workspace_prefix, self.key
            )))
        }
    }

    /// What to list in order to find the other workspaces.
    pub fn listing_prefix(&self) -> String {
        if self.workspace_prefix.is_empty() {
            String::new()
        } else {
            format!("{}/", clean(&self.workspace_prefix))
        }
    }

    /// The workspace whose state is at `key`, if it is one of this backend's.
    pub fn workspace_at<'a>(&self, key: &'a str) -> Option<&'a str> {
        let (name, _) = key.strip_prefix(&self.listing_prefix())?.split_once('/')?;
        (name != DEFAULT_WORKSPACE && self.of_workspace(name).key == key).then_some(name)
    }

    pub fn has_clean_key(&self) -> bool {
        clean(&self.key) == self.key
    }

    pub fn lock_id(&self) -> String {
        format!("{}/{}", self.bucket, self.key)
    }

    pub fn digest_id(&self) -> String {
        format!("{}-md5", self.lock_id())
    }

    pub fn lock_key(&self) -> String {
        format!("{}.tflock", self.key)
    }

    /// Objects with the same name behind different endpoints are different files.
    pub fn path(&self) -> FilePath {
        let url = format!("s3://{}", self.lock_id());
        FilePath::remote(url, self.access.s3_endpoint.clone())
    }
}

fn clean(key: &str) -> String {
    let mut parts = Vec::new();
    for part in key.split('/') {
        match part {
            "" | "." => {}
            ".." if !parts.is_empty() => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::module::Module;

    fn location(arguments: &str) -> Result<Location, String> {
        let text = format!("terraform {{\nbackend \"s3\" {{\nbucket = \"b\"\n{arguments}\n}}\n}}");
        Location::from_backend(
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
