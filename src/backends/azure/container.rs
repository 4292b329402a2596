//! One container of blobs: their addresses, its listing, and what Azure's error codes mean.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use roxmltree::{Document, Node};
use url::Url;

use super::account::Connection;
use super::settings::{AccountSettings, BlobSettings, SCHEME};
use crate::io::http::{Reply, Request, escape_segment};
use crate::value::path::FilePath;
use crate::value::source::decode;
use crate::value::words::clip;

pub struct Container {
    pub name: String,
    pub account: AccountSettings,
    pub blobs: BlobSettings,
    pub connection: Arc<Connection>,
}

pub struct ListedBlob {
    pub name: String,
    pub size: u64,
}

impl Container {
    pub fn path_of(&self, blob: &str) -> FilePath {
        let url = format!("{SCHEME}://{}/{}/{blob}", self.account.name, self.name);
        FilePath::remote(url, Some(self.account.cloud.name().to_owned()))
    }

    pub fn blob_url(&self, blob: &str) -> Result<Url> {
        // A URL would lose such a part, and lead to another blob.
        ensure!(
            blob.split('/').all(|part| part != "." && part != ".."),
            "a key with `.` or `..` between its slashes is not supported; give the name that the blob has in Azure"
        );

        let parts: Vec<String> = blob.split('/').map(escape_segment).collect();
        let path = format!("{}/{}", escape_segment(&self.name), parts.join("/"));
        self.connection.url(&self.account, &path)
    }

    pub fn send(&self, request: Request) -> Result<Reply> {
        self.connection.send(&self.account, request)
    }

    pub fn list(&self, prefix: &str) -> Result<Vec<ListedBlob>> {
        self.list_with(prefix, None, listed_blob)
    }

    /// What `read` makes of each blob. `include` names what is listed besides them, such as snapshots.
    pub fn list_with<T>(
        &self,
        prefix: &str,
        include: Option<&str>,
        read: impl Fn(Node) -> Option<T>,
    ) -> Result<Vec<T>> {
        let url = self
            .connection
            .url(&self.account, &escape_segment(&self.name))?;
        let first = Request::get("listing the container", url)
            .query("restype", "container")
            .query("comp", "list")
            .query_if("include", include)
            .query_if("prefix", Some(prefix).filter(|text| !text.is_empty()));

        let mut blobs = Vec::new();
        let mut marker = None;
        loop {
            let reply = success(self.send(first.clone().query_if("marker", marker.as_deref()))?)?;
            let next = read_xml(reply, |page| {
                blobs.extend(elements(page, "Blob").filter_map(&read));
                text_of(page, "NextMarker").map(str::to_owned)
            })?;

            if next.is_none() || next == marker {
                return Ok(blobs);
            }
            marker = next;
        }
    }
}

/// In an account with a hierarchy, folders are listed as blobs too.
fn listed_blob(blob: Node) -> Option<ListedBlob> {
    if text_of(blob, "ResourceType") == Some("directory") {
        return None;
    }
    Some(ListedBlob {
        name: text_of(blob, "Name")?.to_owned(),
        size: text_of(blob, "Content-Length")?.parse().ok()?,
    })
}

pub fn read_xml<T>(reply: Reply, read: impl FnOnce(Node) -> T) -> Result<T> {
    let unexpected = reply.unexpected_body();
    let bytes = reply.bytes()?;
    let text = decode(&bytes);

    let document = Document::parse(&text).ok().context(unexpected)?;
    Ok(read(document.root()))
}

pub fn elements<'a>(within: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    within
        .descendants()
        .filter(move |node| node.has_tag_name(name))
}

pub fn text_of<'a>(within: Node<'a, 'a>, name: &'a str) -> Option<&'a str> {
    elements(within, name).next()?.text()
}

/// Azure's name for what went wrong, such as `BlobNotFound`.
pub fn error_code(reply: &Reply) -> &str {
    reply.header("x-ms-error-code").unwrap_or_default()
}

pub fn success(reply: Reply) -> Result<Reply> {
    let code = error_code(&reply);
    let step = match code {
        "" => return reply.success(),
        "ContainerNotFound" => "check `container_name`",
        "AuthenticationFailed" | "InvalidAuthenticationInfo" => {
            "the key, signature or token is wrong or has expired"
        }
        "AuthorizationFailure" => {
            "check the credentials, and whether the account's firewall lets this machine in"
        }
        "AuthorizationPermissionMismatch" => {
            "the identity needs the role Storage Blob Data Contributor, or the signature more permissions"
        }
        "KeyBasedAuthenticationNotPermitted" => "the account takes no keys; set `use_azuread_auth`",
        "BlobUsesCustomerSpecifiedEncryption" => "give the blob's `customer_provided_key`",
        "ConditionNotMet" | "BlobNotFound" => "the state changed meanwhile; run it again",
        "LeaseIdMissing"
        | "LeaseIdMismatchWithBlobOperation"
        | "LeaseNotPresentWithBlobOperation" => {
            "someone else has taken or broken the lock; run it again"
        }
        _ => "try again, and check the backend's arguments",
    };
    Err(reply.refusal(Some(&format!("{}: {step}", clip(code, 64)))))
}
