//! One function for each S3 request about a state.
//!
//! A write always carries one checksum, since some stores refuse two.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::Arc;

use anyhow::{Context, Result};
use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_s3::operation::get_object::GetObjectOutput;
use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;
use aws_sdk_s3::types::{ChecksumAlgorithm, ServerSideEncryption};
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use bytes::Bytes;
use md5::Md5;
use sha2::{Digest, Sha256};
use tokio::runtime::Handle;

use super::client::Clients;
use super::error::RequestError;
use crate::backends::arguments::variable;
use crate::backends::s3::location::S3Location;
use crate::io::files::SizeLimit;
use crate::state::head::HEAD_BYTES;

/// A location together with the clients that reach it.
#[derive(Clone)]
pub struct Object {
    pub location: S3Location,
    /// Every table in which some root keeps a lock and a digest for it.
    pub tables: Vec<Table>,
    clients: Arc<Clients>,
    runtime: Handle,
    customer_key: Option<CustomerKey>,
}

/// A DynamoDB table, as one root reaches it.
#[derive(Clone)]
pub struct Table {
    pub name: String,
    pub location: S3Location,
    pub clients: Arc<Clients>,
}

impl Table {
    /// Other credentials or another region may lead to another table of the same name.
    pub fn is_that_of(&self, other: &S3Location) -> bool {
        self.location.table == other.table && self.location.access == other.access
    }

    pub fn dynamodb(&self) -> &aws_sdk_dynamodb::Client {
        &self.clients.dynamodb
    }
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
    pub fn new(
        location: S3Location,
        tables: Vec<Table>,
        clients: Arc<Clients>,
        runtime: Handle,
    ) -> Result<Self> {
        Ok(Self {
            customer_key: CustomerKey::of(&location)?,
            location,
            tables,
            clients,
            runtime,
        })
    }

    pub fn s3(&self) -> &aws_sdk_s3::Client {
        &self.clients.s3
    }

    pub fn account(&self) -> Option<&str> {
        self.runtime.block_on(self.clients.account())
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
        let request = self.get_request(&self.location.key).range(start_range());
        let mut opened = self.wait("s3:GetObject", request.send())?;
        self.read_body(&mut opened)
    }

    pub fn get_request(&self, key: &str) -> GetObjectFluentBuilder {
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

    /// A write with a checksum and the backend's ACL. It is encrypted with the backend's key, or else in
    /// the same way as the object `copy_encryption_from`, or else as `encrypt` says.
    pub fn put_request(
        &self,
        key: &str,
        bytes: Bytes,
        copy_encryption_from: Option<&GetObjectOutput>,
    ) -> PutObjectFluentBuilder {
        let location = &self.location;
        let mut request = self
            .s3()
            .put_object()
            .bucket(&location.bucket)
            .key(key)
            .content_type("application/json")
            .set_acl(location.acl.as_deref().map(Into::into));
        request = if location.skip_checksum {
            request.content_md5(BASE64.encode(Md5::digest(&bytes)))
        } else {
            request
                .checksum_algorithm(ChecksumAlgorithm::Sha256)
                .checksum_sha256(BASE64.encode(Sha256::digest(&bytes)))
        };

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
        if self.location.encrypt
            && let Some(key) = &self.location.kms_key_id
        {
            return request
                .server_side_encryption(ServerSideEncryption::AwsKms)
                .ssekms_key_id(key)
                .set_bucket_key_enabled(
                    copy_encryption_from.and_then(|old| old.bucket_key_enabled),
                );
        }
        if let Some(original) = copy_encryption_from
            && original.server_side_encryption.is_some()
        {
            return request
                .set_server_side_encryption(original.server_side_encryption.clone())
                .set_ssekms_key_id(original.ssekms_key_id.clone())
                .set_bucket_key_enabled(original.bucket_key_enabled);
        }
        request.set_server_side_encryption(
            self.location
                .encrypt
                .then_some(ServerSideEncryption::Aes256),
        )
    }
}

pub fn start_range() -> String {
    format!("bytes=0-{}", HEAD_BYTES - 1)
}

pub fn size(opened: &GetObjectOutput) -> u64 {
    opened.content_length.unwrap_or(0).unsigned_abs()
}
