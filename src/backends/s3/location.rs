//! Where in S3 a state lies, and the names that Terraform derives from that: the keys of other
//! workspaces, of the lock file, and of the items in DynamoDB.

use std::sync::Arc;

use super::access::Access;
use crate::backends::url::{RemoteUrl, clean};
use crate::config::names::DEFAULT_WORKSPACE;
use crate::value::path::FilePath;

/// The label of the `backend` block.
pub const NAME: &str = "s3";
pub const SCHEME: &str = "s3";

pub const USUAL_WORKSPACE_PREFIX: &str = "env:";

/// Parses `s3://bucket/key`.
pub fn parse_url(text: &str) -> Result<RemoteUrl, String> {
    RemoteUrl::parse(SCHEME, text)
}

/// One state's object, with how it is locked, encrypted and reached.
#[derive(Clone, Default, PartialEq)]
pub struct S3Location {
    pub bucket: String,
    pub key: String,
    /// The DynamoDB table of locks and digests.
    pub table: Option<String>,
    /// Whether a backend block has no table, and `--dynamodb-table` gave one.
    pub has_table_from_flag: bool,
    pub use_lockfile: bool,
    /// Whether a backend block said all this, so that an unset option really is unset. For a bare
    /// URL, an unset option is only unknown.
    pub from_backend: bool,
    pub workspace_prefix: String,
    pub encrypt: bool,
    pub kms_key_id: Option<String>,
    /// An SSE-C key in base64. It is a secret.
    pub customer_key: Option<String>,
    pub acl: Option<String>,
    pub skip_checksum: bool,
    pub access: Arc<Access>,
}

impl S3Location {
    /// Another object in the same bucket.
    pub fn with_key(&self, key: String) -> Self {
        Self {
            key,
            ..self.clone()
        }
    }

    /// Given the location of the `default` workspace, that of another. Terraform cleans the key of
    /// every workspace but `default`.
    pub fn of_workspace(&self, name: &str) -> Self {
        if name == DEFAULT_WORKSPACE {
            return self.clone();
        }
        self.with_key(clean(&format!(
            "{}/{name}/{}",
            self.workspace_prefix, self.key
        )))
    }

    /// Terraform goes on if it may not list the usual prefix, and fails for any other.
    pub fn has_usual_workspace_prefix(&self) -> bool {
        self.workspace_prefix == USUAL_WORKSPACE_PREFIX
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
        let is_its_state = name != DEFAULT_WORKSPACE && self.of_workspace(name).key == key;
        is_its_state.then_some(name)
    }

    /// Whether the key has no `./`, `../` or `//` in it.
    pub fn has_clean_key(&self) -> bool {
        clean(&self.key) == self.key
    }

    /// The `LockID` of the DynamoDB item that locks the state.
    pub fn lock_id(&self) -> String {
        format!("{}/{}", self.bucket, self.key)
    }

    /// The `LockID` of the DynamoDB item that holds the state's digest.
    pub fn digest_id(&self) -> String {
        format!("{}-md5", self.lock_id())
    }

    /// The key of the object that locks the state under `use_lockfile`.
    pub fn lock_key(&self) -> String {
        format!("{}.tflock", self.key)
    }

    pub fn path(&self) -> FilePath {
        let url = format!("{SCHEME}://{}/{}", self.bucket, self.key);
        FilePath::remote(url, self.access.s3_server())
    }
}
