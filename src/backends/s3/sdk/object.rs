//! One function for each S3 request about a state.
//!
//! A write always carries a checksum, and keeps the encryption, tags and headers of the object that
//! it replaces.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::config::timeout::TimeoutConfig;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_s3::operation::get_object::GetObjectOutput;
use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;
use aws_sdk_s3::types::ServerSideEncryption;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use md5::Md5;
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;

use super::client::{Clients, READ_TIMEOUT, variable};
use super::error::RequestError;
use crate::backends::s3::location::S3Location;
use crate::io::files::SizeLimit;

/// The slowest upload that is not taken for a dead connection, in bytes a second.
const SLOWEST_UPLOAD: u64 = 100_000;

/// A location together with the clients that reach it.
#[derive(Clone)]
pub struct Object {
    pub location: S3Location,
    clients: Arc<Clients>,
    runtime: Handle,
    customer_key: Option<CustomerKey>,
}

/// An SSE-C key, which must be sent with every read and write. Both parts are in base64.
#[derive(Clone)]
struct CustomerKey {
    key: String,
    md5: String,
}

impl CustomerKey {
    fn of(location: &S3Location) -> Result<Option<Self>> {
        // Terraform ignores the key unless `encrypt` is set.
        if location.from_backend && !location.encrypt {
            return Ok(None);
        }
        let Some(key) = location
            .customer_key
            .clone()
            .or(variable("AWS_SSE_CUSTOMER_KEY"))
        else {
            return Ok(None);
        };

        // The decoder's own error would quote a byte of the key.
        let bytes = BASE64
            .decode(&key)
            .ok()
            .context("the SSE-C key is not base64")?;
        Ok(Some(Self {
            key,
            md5: BASE64.encode(Md5::digest(bytes)),
        }))
    }
}

impl Object {
    pub fn new(location: S3Location, clients: Arc<Clients>, runtime: Handle) -> Result<Self> {
        Ok(Self {
            customer_key: CustomerKey::of(&location)?,
            location,
            clients,
            runtime,
        })
    }

    pub fn s3(&self) -> &aws_sdk_s3::Client {
        &self.clients.s3
    }

    pub fn dynamodb(&self) -> &aws_sdk_dynamodb::Client {
        &self.clients.dynamodb
    }

    /// Waits for the answer to a request. `action` is the IAM action that an error names.
    pub fn wait<T, E>(
        &self,
        action: &'static str,
        answer: impl Future<Output = Result<T, SdkError<E, HttpResponse>>>,
    ) -> Result<T, RequestError>
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        self.runtime
            .block_on(answer)
            .map_err(|error| RequestError::new(action, &error))
    }

    /// The size of every object whose key starts with this one's.
    pub fn sizes_under_prefix(&self) -> Result<BTreeMap<String, u64>> {
        let request = self
            .s3()
            .list_objects_v2()
            .bucket(&self.location.bucket)
            .prefix(&self.location.key);
        let mut pages = request.into_paginator().send();

        let mut sizes = BTreeMap::new();
        while let Some(page) = self.wait("s3:ListBucket", pages.try_next())? {
            for object in page.contents.unwrap_or_default() {
                if let Some(key) = object.key {
                    sizes.insert(key, object.size.unwrap_or(0).unsigned_abs());
                }
            }
        }
        Ok(sizes)
    }

    /// The headers of an object in this bucket, with its body still to be read. None if there is no such object.
    pub fn open(&self, key: &str) -> Result<Option<GetObjectOutput>, RequestError> {
        match self.wait("s3:GetObject", self.get_request(key).send()) {
            Ok(opened) => Ok(Some(opened)),
            Err(error) if error.code == "NoSuchKey" => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn read_body(&self, opened: &mut GetObjectOutput) -> Result<Vec<u8>> {
        SizeLimit::STATE.check(size(opened))?;

        let mut bytes = Vec::with_capacity(usize::try_from(size(opened))?);
        while let Some(chunk) = self
            .runtime
            .block_on(opened.body.try_next())
            .context("the download broke off")?
        {
            // A server need not say how long the body is.
            SizeLimit::STATE.check((bytes.len() + chunk.len()) as u64)?;
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    /// The start of the object, which is enough to tell whether it is a state.
    pub fn first_bytes(&self) -> Result<Vec<u8>> {
        let request = self.get_request(&self.location.key).range("bytes=0-4095");
        let mut opened = self.wait("s3:GetObject", request.send())?;
        self.read_body(&mut opened)
    }

    fn get_request(&self, key: &str) -> GetObjectFluentBuilder {
        let request = self
            .s3()
            .get_object()
            .bucket(&self.location.bucket)
            .key(key);
        match &self.customer_key {
            Some(CustomerKey { key, md5 }) => request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(key)
                .sse_customer_key_md5(md5),
            None => request,
        }
    }

    /// A write with a checksum and the backend's ACL. It is encrypted in the same way as the object
    /// `copy_encryption_from`, or else as the backend's arguments say.
    pub fn put_request(
        &self,
        key: &str,
        bytes: Vec<u8>,
        copy_encryption_from: Option<&GetObjectOutput>,
    ) -> PutObjectFluentBuilder {
        let location = &self.location;
        let mut request = self
            .s3()
            .put_object()
            .bucket(&location.bucket)
            .key(key)
            .content_type("application/json")
            .set_acl(location.acl.as_deref().map(Into::into))
            .content_md5(BASE64.encode(Md5::digest(&bytes)));
        if !location.skip_checksum {
            request = request.checksum_sha256(BASE64.encode(Sha256::digest(&bytes)));
        }

        self.encrypted(request, copy_encryption_from)
            .body(bytes.into())
    }

    fn encrypted(
        &self,
        request: PutObjectFluentBuilder,
        copy_encryption_from: Option<&GetObjectOutput>,
    ) -> PutObjectFluentBuilder {
        if let Some(CustomerKey { key, md5 }) = &self.customer_key {
            return request
                .sse_customer_algorithm("AES256")
                .sse_customer_key(key)
                .sse_customer_key_md5(md5);
        }
        if let Some(original) = copy_encryption_from
            && original.server_side_encryption.is_some()
        {
            return request
                .set_server_side_encryption(original.server_side_encryption.clone())
                .set_ssekms_key_id(original.ssekms_key_id.clone())
                .set_bucket_key_enabled(original.bucket_key_enabled);
        }
        if !self.location.encrypt {
            return request;
        }

        match &self.location.kms_key_id {
            Some(key) => request
                .server_side_encryption(ServerSideEncryption::AwsKms)
                .ssekms_key_id(key),
            None => request.server_side_encryption(ServerSideEncryption::Aes256),
        }
    }

    /// The object's tags as the query string that a write takes. None if it has none.
    pub fn tags(&self) -> Result<Option<String>, RequestError> {
        let request = self
            .s3()
            .get_object_tagging()
            .bucket(&self.location.bucket)
            .key(&self.location.key);
        let tags = match self.wait("s3:GetObjectTagging", request.send()) {
            Ok(answer) => answer.tag_set,
            // Some stores that speak S3 have no tags at all.
            Err(error) if error.code == "NotImplemented" => Vec::new(),
            Err(error) => return Err(error),
        };
        if tags.is_empty() {
            return Ok(None);
        }

        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(tags.iter().map(|tag| (&tag.key, &tag.value)));
        Ok(Some(query.finish().replace('+', "%20")))
    }

    /// Replaces the object if it is still `old`, and keeps what a plain write would wipe.
    pub fn overwrite(
        &self,
        bytes: Vec<u8>,
        old: &GetObjectOutput,
        tags: Option<String>,
    ) -> Result<(), RequestError> {
        // The wait for an answer includes the upload.
        let upload_time = Duration::from_secs(bytes.len() as u64 / SLOWEST_UPLOAD);
        let timeouts = TimeoutConfig::builder()
            .read_timeout(READ_TIMEOUT + upload_time)
            .build();

        let request = self
            .put_request(&self.location.key, bytes, Some(old))
            .set_if_match(old.e_tag.clone())
            .set_tagging(tags)
            .set_metadata(old.metadata.clone())
            .set_content_type(old.content_type.clone())
            .set_cache_control(old.cache_control.clone())
            .set_content_disposition(old.content_disposition.clone())
            .set_content_language(old.content_language.clone())
            .set_storage_class(old.storage_class.clone())
            .customize()
            .config_override(aws_sdk_s3::Config::builder().timeout_config(timeouts));
        self.wait("s3:PutObject", request.send())?;
        Ok(())
    }
}

pub fn size(opened: &GetObjectOutput) -> u64 {
    opened.content_length.unwrap_or(0).unsigned_abs()
}
