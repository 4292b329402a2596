//! The requests for one state in Azure.
//!
//! The lock is a lease that never ends, whose ID is that of the lock record. The record is kept in
//! the blob's metadata, and `force-unlock` fails without it, so every write must carry it along.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use sha2::{Digest, Sha256};

use super::container::{Container, elements, error_code, read_xml, success, text_of};
use super::versions;
use crate::backends::rest::{NewState, Opened, StateObject, Surroundings, force_unlock};
use crate::backends::store::Receipt;
use crate::backends::versions::StoredVersion;
use crate::io::http::{Method, Reply, Request, escape_segment};
use crate::model::stored::Remote;
use crate::state::lock_info::LockInfo;
use crate::value::path::FilePath;

const METADATA: &str = "x-ms-meta-";
const LOCK_RECORD: &str = "x-ms-meta-terraformlockid";
const SCOPE: &str = "x-ms-encryption-scope";
const LEASE_ID: &str = "x-ms-lease-id";
/// The headers of a blob that a write would reset. It sets each under the name `x-ms-blob-NAME`.
const KEPT_HEADERS: [&str; 3] = ["cache-control", "content-disposition", "content-language"];
const TAGS_LOST: &str =
    "these credentials may not copy its index tags, so a write loses them, as Terraform's does";

pub struct Blob {
    pub container: Arc<Container>,
    pub name: String,
}

/// The headers with which Azure describes a blob.
pub struct Properties(BTreeMap<String, String>);

#[derive(Default, PartialEq)]
pub enum Lease {
    #[default]
    NotOurs,
    /// The request for it got no clear answer.
    InDoubt,
    Ours,
}

impl Properties {
    fn of(reply: &Reply) -> Self {
        let headers = reply.headers();
        Self(
            headers
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
        )
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    fn metadata(&self) -> impl Iterator<Item = (&str, &str)> {
        let headers = self
            .0
            .iter()
            .map(|(name, value)| (name.as_str(), value.as_str()));
        headers.filter(|(name, _)| name.starts_with(METADATA))
    }

    /// A record with no lease is left over, and locks nothing.
    fn holder(&self) -> Option<LockInfo> {
        let record = BASE64.decode(self.get(LOCK_RECORD).unwrap_or_default());
        let is_leased = self.get("x-ms-lease-status") == Some("locked");
        is_leased.then(|| LockInfo::parse(&record.unwrap_or_default()))
    }

    /// None if the blob just has its account's tier.
    fn own_tier(&self) -> Option<&str> {
        let is_inferred = self.get("x-ms-access-tier-inferred") == Some("true");
        self.get("x-ms-access-tier").filter(|_| !is_inferred)
    }

    fn has_tags(&self) -> bool {
        self.get("x-ms-tag-count").is_some_and(|count| count != "0")
    }
}

impl Blob {
    fn request(&self, action: &'static str, method: Method) -> Result<Request> {
        Ok(Request::new(
            action,
            method,
            self.container.blob_url(&self.name)?,
        ))
    }

    /// A key of the user's own goes with every request for the blob's bytes or metadata.
    fn keyed_request(&self, action: &'static str, method: Method) -> Result<Request> {
        let request = self.request(action, method)?;
        let Some(key) = &self.container.blobs.customer_key else {
            return Ok(request);
        };

        // The decoder's own error would quote a byte of the key.
        let bytes = BASE64
            .decode(key)
            .ok()
            .context("`customer_provided_key` is not base64")?;
        Ok(request
            .header("x-ms-encryption-algorithm", "AES256")
            .header("x-ms-encryption-key", key)
            .header(
                "x-ms-encryption-key-sha256",
                &BASE64.encode(Sha256::digest(bytes)),
            ))
    }

    fn properties(&self) -> Result<Properties> {
        let request = self.keyed_request("reading the state's metadata", Method::HEAD)?;
        Ok(Properties::of(&success(self.container.send(request)?)?))
    }

    fn change_lease(&self, action: &'static str, verb: &str) -> Result<Request> {
        let request = self.request(action, Method::PUT)?;
        Ok(request
            .query("comp", "lease")
            .header("x-ms-lease-action", verb))
    }

    /// Puts a record into the metadata or takes it out, under the lease with this ID.
    fn set_record(&self, lease_id: &str, record: Option<&LockInfo>) -> Result<Reply> {
        let properties = self.properties()?;
        let record = record.map(|record| BASE64.encode(record.to_json()));

        let request = self
            .keyed_request("writing the lock's record", Method::PUT)?
            .query("comp", "metadata")
            .headers(
                properties
                    .metadata()
                    .filter(|(name, _)| *name != LOCK_RECORD),
            )
            .header_if(LOCK_RECORD, record.as_deref())
            .header_if(SCOPE, properties.get(SCOPE))
            .header(LEASE_ID, lease_id);
        self.container.send(request)
    }

    /// The blob's index tags as the query that a write takes. None if they may not be read.
    fn tags(&self) -> Result<Option<String>> {
        let request = self.request("reading the state's tags", Method::GET)?;
        let reply = self.container.send(request.query("comp", "tags"))?;
        if reply.status() == 403 {
            return Ok(None);
        }

        read_xml(success(reply)?, |document| {
            let pairs = elements(document, "Tag").map(|tag| {
                let [key, value] =
                    ["Key", "Value"].map(|name| text_of(tag, name).unwrap_or_default());
                format!("{}={}", escape_segment(key), escape_segment(value))
            });
            Some(pairs.collect::<Vec<_>>().join("&"))
        })
    }

    /// Returns the time that names the snapshot.
    fn take_snapshot(&self, old: &Properties, lease_id: Option<&str>) -> Result<Option<String>> {
        let request = self
            .keyed_request("taking a snapshot", Method::PUT)?
            .query("comp", "snapshot")
            .header_if(SCOPE, old.get(SCOPE))
            .header_if(LEASE_ID, lease_id);

        let reply = success(self.container.send(request)?)?;
        Ok(reply.header("x-ms-snapshot").map(str::to_owned))
    }

    fn upload(&self, new: NewState, old: Option<&Properties>) -> Result<Request> {
        let kept = |name| old?.get(name);
        let scope = self.container.blobs.encryption_scope.as_deref();
        Ok(self
            .keyed_request("writing the state", Method::PUT)?
            .header("x-ms-blob-type", "BlockBlob")
            .header_if(SCOPE, scope.or(kept(SCOPE)))
            .header("content-md5", &new.digest.to_base64())
            .body(
                kept("content-type").unwrap_or("application/json"),
                Bytes::from(new.bytes),
            ))
    }

    fn overwrite(
        &self,
        new: NewState,
        old: &Properties,
        lease_id: Option<&str>,
    ) -> Result<Request> {
        let mut request = self
            .upload(new, Some(old))?
            .header(
                "if-match",
                old.get("etag").context("Azure gave the state no ETag")?,
            )
            .header_if(LEASE_ID, lease_id)
            // A download does not show the tier.
            .header_if("x-ms-access-tier", self.properties()?.own_tier())
            .headers(old.metadata());

        for name in KEPT_HEADERS {
            request = request.header_if(&format!("x-ms-blob-{name}"), old.get(name));
        }
        Ok(request)
    }

    fn break_lease_command(&self) -> Vec<String> {
        let mut words = ["az", "storage", "blob", "lease", "break"]
            .map(str::to_owned)
            .to_vec();
        words.extend([
            format!("--account-name={}", self.container.account.name),
            format!("--container-name={}", self.container.name),
            format!("--blob-name={}", self.name),
        ]);
        words
    }
}

impl StateObject for Blob {
    type Version = Properties;
    type Lock = Lease;

    fn path(&self) -> FilePath {
        self.container.path_of(&self.name)
    }

    fn open(&self) -> Result<Option<Opened<Properties>>> {
        let reply = self
            .container
            .send(self.keyed_request("reading the state", Method::GET)?)?;
        if error_code(&reply) == "BlobNotFound" {
            return Ok(None);
        }

        let reply = success(reply)?;
        let version = Properties::of(&reply);
        Ok(Some(Opened { reply, version }))
    }

    fn versions(&self) -> Result<Vec<StoredVersion>> {
        versions::list(&self.container, &self.name)
    }

    fn open_version(&self, id: &str) -> Result<Option<Reply>> {
        let request = versions::select(self.keyed_request("reading a version", Method::GET)?, id);
        let reply = self.container.send(request)?;
        (error_code(&reply) != "BlobNotFound")
            .then(|| success(reply))
            .transpose()
    }

    fn surroundings(&self, properties: Option<&Properties>) -> Result<Surroundings> {
        let Some(properties) = properties else {
            return Ok(Surroundings::default());
        };

        let holder = properties.holder();
        let lacks_record = holder.as_ref().is_some_and(|record| record.id.is_empty());
        Ok(Surroundings {
            holder,
            remote: Remote {
                modified: properties.get("last-modified").map(str::to_owned),
                break_lock: lacks_record.then(|| self.break_lease_command()),
                ..Remote::default()
            },
        })
    }

    fn notes_for_plan(&self) -> Vec<String> {
        let has_tags = self
            .properties()
            .is_ok_and(|properties| properties.has_tags());
        let loses_tags = has_tags && matches!(self.tags(), Ok(None));
        Vec::from_iter(loses_tags.then(|| TAGS_LOST.to_owned()))
    }

    /// Asking for a lease under its own ID again succeeds, so a retry does no harm.
    fn lock(&self, record: &LockInfo, lease: &mut Lease) -> Result<Option<LockInfo>> {
        let request = self
            .change_lease("taking the lock", "acquire")?
            .header("x-ms-lease-duration", "-1")
            .header("x-ms-proposed-lease-id", &record.id);

        *lease = Lease::InDoubt;
        let reply = self.container.send(request)?;
        if reply.status() == 409 || !reply.leaves_doubt() {
            *lease = Lease::NotOurs;
        }
        // A missing blob has no lease. Terraform creates it first, which then fails our write.
        if error_code(&reply) == "BlobNotFound" {
            return Ok(None);
        }
        if reply.status() == 409 {
            return Ok(Some(self.properties()?.holder().unwrap_or_default()));
        }

        success(reply)?;
        *lease = Lease::Ours;
        success(self.set_record(&record.id, Some(record))?)?;
        Ok(None)
    }

    fn write(
        &self,
        new: NewState,
        old: Option<&Properties>,
        record: Option<&LockInfo>,
    ) -> Result<Receipt> {
        let Some(old) = old else {
            let request = self.upload(new, None)?.header("if-none-match", "*");
            return success(self.container.send(request)?).map(|_| Receipt::default());
        };
        let lease_id = record.map(|record| record.id.as_str());
        let mut receipt = Receipt {
            version_id: old.get("x-ms-version-id").map(str::to_owned),
            ..Receipt::default()
        };
        if self.container.blobs.takes_snapshot {
            let time = self.take_snapshot(old, lease_id)?;
            receipt
                .notes
                .extend(time.map(|time| format!("original's snapshot: {time}")));
        }

        let request = self.overwrite(new, old, lease_id)?;
        if old.has_tags() {
            if let Some(tags) = self.tags()? {
                let reply = self
                    .container
                    .send(request.clone().header("x-ms-tags", &tags))?;
                if reply.status() != 403 {
                    return success(reply).map(|_| receipt);
                }
            }
            receipt.notes.push(TAGS_LOST.to_owned());
        }
        success(self.container.send(request)?).map(|_| receipt)
    }

    /// Both requests name our lease, so neither can touch another's.
    fn unlock(&self, record: &LockInfo, lease: &Lease) -> Result<()> {
        if *lease == Lease::NotOurs {
            return Ok(());
        }
        // A record that stays behind locks nothing, so the lease is released even if this fails.
        if *lease == Lease::Ours {
            let _ = self.set_record(&record.id, None);
        }

        let request = self.change_lease("releasing the lock", "release")?;
        let reply = self.container.send(request.header(LEASE_ID, &record.id))?;
        // It has ended, or is another's.
        if matches!(reply.status(), 404 | 409) {
            return Ok(());
        }
        success(reply).map(drop)
    }

    fn how_to_unlock(&self, record: &LockInfo, _: &Lease) -> String {
        format!(
            "{}; if that finds no record of it, a scan prints the `az` command that breaks the lease",
            force_unlock(&record.id)
        )
    }
}
