//! The requests for one state in Cloud Storage.
//!
//! Every object has a generation, which a write or a deletion can be made to depend on. The lock is
//! an object beside the state, and the ID that `force-unlock` takes is that object's generation.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

use super::bucket::Bucket;
use super::settings::STATE_ENDING;
use crate::backends::rest::{NewState, Opened, StateObject, Surroundings, force_unlock};
use crate::backends::store::Receipt;
use crate::backends::versions::{StoredVersion, VersionKind};
use crate::io::http::{Method, Reply, Request};
use crate::model::stored::Remote;
use crate::state::lock_info::LockInfo;
use crate::value::path::FilePath;

const JSON: &str = "application/json";
/// The generation by which a write requires that there is no such object.
const NO_OBJECT: &str = "0";
/// The fields of an object that a write would reset.
const KEPT_FIELDS: [&str; 7] = [
    "metadata",
    "contentType",
    "cacheControl",
    "contentDisposition",
    "contentLanguage",
    "customTime",
    "storageClass",
];

pub struct GcsState {
    pub bucket: Arc<Bucket>,
    pub name: String,
}

pub struct Version {
    generation: String,
    modified: Option<String>,
}

#[derive(Default)]
pub enum Lock {
    #[default]
    NotOurs,
    /// The request for it got no clear answer.
    InDoubt,
    Ours {
        generation: String,
    },
}

struct LockObject {
    record: LockInfo,
    generation: String,
}

impl GcsState {
    fn lock_name(&self) -> String {
        let stem = self.name.strip_suffix(STATE_ENDING).unwrap_or(&self.name);
        format!("{stem}.tflock")
    }

    fn download(&self, action: &'static str, object: &str) -> Result<Request> {
        Ok(Request::get(action, self.bucket.object_url(object)?).query("alt", "media"))
    }

    fn upload(&self, action: &'static str, kind: &str, generation: &str) -> Result<Request> {
        Ok(
            Request::new(action, Method::POST, self.bucket.upload_url()?)
                .query("uploadType", kind)
                .query("ifGenerationMatch", generation),
        )
    }

    /// A key of the user's own goes with every request for the state, and with none for its lock.
    fn with_customer_key(&self, request: Request) -> Result<Request> {
        let Some(key) = &self.bucket.settings.customer_key else {
            return Ok(request);
        };
        // The decoder's own error would quote a byte of the key.
        let key = BASE64
            .decode(key.read()?)
            .ok()
            .context("`encryption_key` is neither base64 nor the path of a file of that")?;

        Ok(request
            .header("x-goog-encryption-algorithm", "AES256")
            .header("x-goog-encryption-key", &BASE64.encode(&key))
            .header(
                "x-goog-encryption-key-sha256",
                &BASE64.encode(Sha256::digest(&key)),
            ))
    }

    fn read_lock(&self) -> Result<Option<LockObject>> {
        let reply = self
            .bucket
            .send(self.download("reading the lock", &self.lock_name())?)?;
        if reply.status() == 404 {
            return Ok(None);
        }

        let reply = reply.success()?;
        Ok(Some(LockObject {
            generation: generation_of(&reply)?,
            record: LockInfo::parse(&reply.bytes()?),
        }))
    }

    /// The fields of the object, if it still has this generation.
    fn fields(&self, generation: &str) -> Result<Map<String, Value>> {
        let request = Request::get(
            "reading the state's metadata",
            self.bucket.object_url(&self.name)?,
        )
        .query("ifGenerationMatch", generation);
        self.bucket.send(request)?.success()?.json()
    }
}

impl LockObject {
    fn into_holder(self) -> LockInfo {
        LockInfo {
            id: self.generation,
            ..self.record
        }
    }
}

impl StateObject for GcsState {
    type Version = Version;
    type Lock = Lock;

    fn path(&self) -> FilePath {
        self.bucket.path_of(&self.name)
    }

    fn open(&self) -> Result<Option<Opened<Version>>> {
        let request = self.with_customer_key(self.download("reading the state", &self.name)?)?;
        let reply = self.bucket.send(request)?;

        let reply = match reply.status() {
            404 => return Ok(None),
            400 => {
                return Err(reply.refusal(Some(
                    "`encryption_key` must be the object's key, or unset if it has none",
                )));
            }
            _ => reply.success()?,
        };
        let version = Version {
            generation: generation_of(&reply)?,
            modified: reply.header("last-modified").map(str::to_owned),
        };
        Ok(Some(Opened { reply, version }))
    }

    fn versions(&self) -> Result<Vec<StoredVersion>> {
        let mut items = self.bucket.list_generations(&self.name)?;
        items.retain(|item| item.name == self.name);
        items.sort_by_key(|item| Reverse(item.generation.parse::<u64>().ok()));

        let deleted = items.first().and_then(|newest| newest.ended.as_deref());
        let deletion =
            deleted.map(|time| StoredVersion::new(VersionKind::Deletion, "-", Some(time)));
        let kept = items.iter().map(|item| {
            StoredVersion::new(
                VersionKind::Version,
                &item.generation,
                item.created.as_deref(),
            )
        });
        Ok(deletion.into_iter().chain(kept).collect())
    }

    fn open_version(&self, id: &str) -> Result<Option<Reply>> {
        let request = self
            .download("reading a version", &self.name)?
            .query("generation", id);
        self.bucket.send(self.with_customer_key(request)?)?.found()
    }

    fn surroundings(&self, version: Option<&Version>) -> Result<Surroundings> {
        Ok(Surroundings {
            holder: self.read_lock()?.map(LockObject::into_holder),
            remote: Remote {
                modified: version.and_then(|version| version.modified.clone()),
                ..Remote::default()
            },
        })
    }

    fn lock(&self, record: &LockInfo, lock: &mut Lock) -> Result<Option<LockInfo>> {
        let request = self
            .upload("taking the lock", "media", NO_OBJECT)?
            .query("name", &self.lock_name())
            .body(JSON, record.to_json());

        *lock = Lock::InDoubt;
        let reply = self.bucket.send(request)?;
        if !reply.is_success() && !reply.leaves_doubt() {
            *lock = Lock::NotOurs;
        }

        if reply.status() != 412 {
            let unexpected = reply.unexpected_body();
            let created: Value = reply.success()?.json()?;
            let generation = created["generation"]
                .as_str()
                .context(unexpected)?
                .to_owned();
            *lock = Lock::Ours { generation };
            return Ok(None);
        }

        // A retry can lose to its own first attempt. If the winner has let go, it is an unknown holder.
        match self.read_lock()? {
            Some(found) if found.record.id == record.id => {
                *lock = Lock::Ours {
                    generation: found.generation,
                };
                Ok(None)
            }
            other => {
                *lock = Lock::NotOurs;
                Ok(Some(other.map(LockObject::into_holder).unwrap_or_default()))
            }
        }
    }

    fn write(&self, new: NewState, old: Option<&Version>, _: Option<&LockInfo>) -> Result<Receipt> {
        let generation = old.map(|old| old.generation.as_str());
        let mut fields = generation
            .map(|old| self.fields(old))
            .transpose()?
            .unwrap_or_default();

        // An object names the version of its key, and a write names the key.
        let own_key = fields.get("kmsKeyName").and_then(Value::as_str);
        let own_key = own_key.and_then(|name| name.split("/cryptoKeyVersions/").next());
        let kms_key = self.bucket.settings.kms_key.as_deref().or(own_key);
        let request = self
            .upload(
                "writing the state",
                "multipart",
                generation.unwrap_or(NO_OBJECT),
            )?
            .query_if("kmsKeyName", kms_key);

        fields.retain(|name, _| KEPT_FIELDS.contains(&name.as_str()));
        fields.insert("name".into(), self.name.as_str().into());
        fields.insert("md5Hash".into(), new.digest.to_base64().into());

        let request = self.with_customer_key(multipart(request, &fields.into(), new.bytes))?;
        self.bucket.send(request)?.success()?;
        Ok(Receipt::default())
    }

    fn unlock(&self, record: &LockInfo, lock: &Lock) -> Result<()> {
        let generation = match lock {
            Lock::NotOurs => return Ok(()),
            Lock::Ours { generation } => generation.clone(),
            Lock::InDoubt => match self.read_lock()? {
                Some(found) if found.record.id == record.id => found.generation,
                _ => return Ok(()),
            },
        };

        let url = self.bucket.object_url(&self.lock_name())?;
        let request = Request::new("releasing the lock", Method::DELETE, url)
            .query("ifGenerationMatch", &generation);
        let reply = self.bucket.send(request)?;

        // It is gone, or has become another's.
        if matches!(reply.status(), 404 | 412) {
            return Ok(());
        }
        reply.success().map(drop)
    }

    fn how_to_unlock(&self, record: &LockInfo, lock: &Lock) -> String {
        match lock {
            Lock::Ours { generation } => force_unlock(generation),
            Lock::NotOurs | Lock::InDoubt => format!(
                "{} holds the ID {}, and a scan prints the `force-unlock` command for it",
                self.bucket.path_of(&self.lock_name()),
                record.id
            ),
        }
    }
}

fn generation_of(reply: &Reply) -> Result<String> {
    let generation = reply.header("x-goog-generation");
    Ok(generation
        .with_context(|| reply.unexpected_body())?
        .to_owned())
}

/// A request whose body is an object's fields and then its bytes. They stay in their own buffer.
fn multipart(request: Request, fields: &Value, mut bytes: Vec<u8>) -> Request {
    let boundary = uuid::Uuid::new_v4().simple().to_string();
    let content_type = fields["contentType"].as_str().unwrap_or(JSON);
    let start = format!(
        "--{boundary}\r\nContent-Type: {JSON}\r\n\r\n{fields}\r\n--{boundary}\r\nContent-Type: {content_type}\r\n\r\n"
    );

    bytes.splice(..0, start.into_bytes());
    bytes.extend_from_slice(format!("\r\n--{boundary}--\r\n").as_bytes());
    request.body(&format!("multipart/related; boundary={boundary}"), bytes)
}
