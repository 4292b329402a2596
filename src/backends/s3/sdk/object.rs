//! The single requests that concern one state object and its DynamoDB items.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use aws_sdk_dynamodb::types::AttributeValue;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::operation::get_object::GetObjectOutput;
use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;
use aws_sdk_s3::types::ServerSideEncryption;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::Md5;
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;

use super::client::{Clients, PATIENCE, variable};
use super::error::Refusal;
use crate::backends::Listed;
use crate::backends::s3::location::Location;
use crate::value::hash::StateDigest;
use crate::value::limits::{STATE_BYTES, too_large};

pub struct Object {
    pub location: Location,
    clients: Arc<Clients>,
    runtime: Handle,
    /// An SSE-C key and its MD5, both in base64.
    customer_key: Option<(String, String)>,
}

pub fn text(value: impl Into<String>) -> AttributeValue {
    AttributeValue::S(value.into())
}

impl Object {
    pub fn new(location: Location, clients: Arc<Clients>, runtime: Handle) -> Result<Self> {
        let from_environment = variable("AWS_SSE_CUSTOMER_KEY");
        let key = location
            .customer_key
            .clone()
            .or(from_environment)
            .filter(|_| location.encrypt || !location.from_backend);
        let with_md5 = |key: String| {
            anyhow::Ok((
                key.clone(),
                BASE64.encode(Md5::digest(
                    BASE64
                        .decode(key)
                        .ok()
                        .context("the SSE-C key is not base64")?,
                )),
            ))
        };
        Ok(Self {
            customer_key: key.map(with_md5).transpose()?,
            location,
            clients,
            runtime,
        })
    }

    pub fn wait<T>(&self, future: impl Future<Output = T>) -> T {
        self.runtime.block_on(future)
    }

    pub fn s3(&self) -> &aws_sdk_s3::Client {
        &self.clients.s3
    }

    pub fn dynamodb(&self) -> &aws_sdk_dynamodb::Client {
        &self.clients.dynamodb
    }

    pub fn list(&self, prefix: &str) -> Result<Vec<Listed>> {
        let mut pages = self
            .s3()
            .list_objects_v2()
            .bucket(&self.location.bucket)
            .prefix(prefix)
            .into_paginator()
            .send();
        let mut listed = Vec::new();
        while let Some(page) = self.wait(pages.next()) {
            for object in page
                .map_err(Refusal::of("s3:ListBucket"))?
                .contents
                .unwrap_or_default()
            {
                listed.extend(object.key.map(|key| Listed {
                    key,
                    size: object.size.unwrap_or(0).unsigned_abs(),
                }));
            }
        }
        Ok(listed)
    }

    fn get_request(&self, key: &str) -> GetObjectFluentBuilder {
        let request = self
            .s3()
            .get_object()
            .bucket(&self.location.bucket)
            .key(key);
        self.customer_key
            .iter()
            .fold(request, |request, (key, md5)| {
                request
                    .sse_customer_algorithm("AES256")
                    .sse_customer_key(key)
                    .sse_customer_key_md5(md5)
            })
    }

    /// The object's headers, with its body still to be read. None if there is no such object.
    pub fn open(&self, key: &str) -> Result<Option<GetObjectOutput>, Refusal> {
        match self
            .wait(self.get_request(key).send())
            .map_err(Refusal::of("s3:GetObject"))
        {
            Err(refusal) if refusal.code == "NoSuchKey" => Ok(None),
            other => other.map(Some),
        }
    }

    pub fn body(&self, object: &mut GetObjectOutput) -> Result<Vec<u8>> {
        ensure!(
            size(object) <= STATE_BYTES,
            too_large("a state", STATE_BYTES)
        );
        let mut bytes = Vec::with_capacity(usize::try_from(size(object))?);
        while let Some(chunk) = self
            .wait(object.body.try_next())
            .context("the download broke off")?
        {
            ensure!(
                (bytes.len() + chunk.len()) as u64 <= STATE_BYTES,
                too_large("a state", STATE_BYTES)
            );
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    pub fn head_bytes(&self) -> Result<Vec<u8>> {
        let request = self.get_request(&self.location.key).range("bytes=0-4095");
        self.body(
            &mut self
                .wait(request.send())
                .map_err(Refusal::of("s3:GetObject"))?,
        )
    }

    /// A write with a checksum and the backend's ACL, encrypted as `like` is or else as the backend says.
    pub fn put_request(
        &self,
        key: &str,
        bytes: Vec<u8>,
        like: Option<&GetObjectOutput>,
    ) -> PutObjectFluentBuilder {
        let location = &self.location;
        let mut request = self
            .s3()
            .put_object()
            .bucket(&location.bucket)
            .key(key)
            .content_type("application/json");
        request = request
            .set_acl(location.acl.as_deref().map(Into::into))
            .content_md5(BASE64.encode(Md5::digest(&bytes)));
        if !location.skip_checksum {
            request = request.checksum_sha256(BASE64.encode(Sha256::digest(&bytes)));
        }
        request = match (
            &self.customer_key,
            like.filter(|like| like.server_side_encryption.is_some()),
            &location.kms_key_id,
        ) {
            (Some((key, md5)), ..) => request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(key)
                .sse_customer_key_md5(md5),
            (_, Some(like), _) => request
                .set_server_side_encryption(like.server_side_encryption.clone())
                .set_ssekms_key_id(like.ssekms_key_id.clone())
                .set_bucket_key_enabled(like.bucket_key_enabled),
            _ if !location.encrypt => request,
            (_, _, Some(key)) => request
                .server_side_encryption(ServerSideEncryption::AwsKms)
                .ssekms_key_id(key),
            _ => request.server_side_encryption(ServerSideEncryption::Aes256),
        };
        request.body(bytes.into())
    }

    /// The object's tags as a write takes them.
    pub fn tags(&self) -> Result<Option<String>, Refusal> {
        let request = self
            .s3()
            .get_object_tagging()
            .bucket(&self.location.bucket)
            .key(&self.location.key);
        let tags = match self
            .wait(request.send())
            .map_err(Refusal::of("s3:GetObjectTagging"))
        {
            Err(refusal) if refusal.code == "NotImplemented" => return Ok(None),
            other => other?.tag_set,
        };
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(tags.iter().map(|tag| (&tag.key, &tag.value)));
        Ok(Some(query.finish().replace('+', "%20")).filter(|query| !query.is_empty()))
    }

    /// Replaces the object if it is still `old`, and keeps what a plain write would wipe.
    pub fn overwrite(
        &self,
        bytes: Vec<u8>,
        old: &GetObjectOutput,
        tags: Option<String>,
    ) -> Result<(), Refusal> {
        // The wait for an answer includes the upload, for which 100 kB a second is allowed.
        let patience = TimeoutConfig::builder()
            .read_timeout(PATIENCE + Duration::from_secs(bytes.len() as u64 / 100_000))
            .build();
        let request = (self.put_request(&self.location.key, bytes, Some(old)))
            .set_if_match(old.e_tag.clone())
            .set_tagging(tags)
            .set_metadata(old.metadata.clone())
            .set_content_type(old.content_type.clone())
            .set_cache_control(old.cache_control.clone())
            .set_content_disposition(old.content_disposition.clone())
            .set_content_language(old.content_language.clone())
            .set_storage_class(old.storage_class.clone());
        let request = request
            .customize()
            .config_override(aws_sdk_s3::Config::builder().timeout_config(patience));
        self.wait(request.send())
            .map(drop)
            .map_err(Refusal::of("s3:PutObject"))
    }

    /// One string attribute of an item; empty if the item lacks it. None without the item or a table.
    pub fn item(&self, id: String, attribute: &str) -> Result<Option<String>, Refusal> {
        let Some(table) = &self.location.table else {
            return Ok(None);
        };
        let request = self
            .dynamodb()
            .get_item()
            .table_name(table)
            .key("LockID", text(id))
            .consistent_read(true);
        let item = self
            .wait(request.send())
            .map_err(Refusal::of("dynamodb:GetItem"))?
            .item
            .filter(|item| !item.is_empty());
        Ok(item.map(|item| {
            item.get(attribute)
                .and_then(|value| value.as_s().ok())
                .cloned()
                .unwrap_or_default()
        }))
    }

    /// Terraform skips its check unless the item holds 32 hex digits.
    pub fn stored_digest(&self) -> Result<Option<StateDigest>, Refusal> {
        Ok(self
            .item(self.location.digest_id(), "Digest")?
            .and_then(|text| text.parse().ok()))
    }

    /// Stores the digest, or deletes it.
    pub fn set_digest(&self, digest: Option<StateDigest>) -> Result<(), Refusal> {
        let (Some(table), id) = (&self.location.table, text(self.location.digest_id())) else {
            return Ok(());
        };
        let Some(digest) = digest else {
            let request = self
                .dynamodb()
                .delete_item()
                .table_name(table)
                .key("LockID", id);
            return self
                .wait(request.send())
                .map(drop)
                .map_err(Refusal::of("dynamodb:DeleteItem"));
        };
        let request = self
            .dynamodb()
            .put_item()
            .table_name(table)
            .item("LockID", id)
            .item("Digest", text(digest.to_string()));
        self.wait(request.send())
            .map(drop)
            .map_err(Refusal::of("dynamodb:PutItem"))
    }
}

pub fn size(object: &GetObjectOutput) -> u64 {
    object.content_length.unwrap_or(0).unsigned_abs()
}
