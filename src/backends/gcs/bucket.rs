//! One bucket in Cloud Storage: the addresses of its objects, and its listing.

use std::sync::Arc;

use anyhow::{Error, Result};
use serde::Deserialize;
use url::Url;

use super::settings::{SCHEME, Settings};
use super::sign_in::SignIn;
use crate::io::http::{Http, Reply, Request, escape_segment};
use crate::value::path::FilePath;

/// What all the buckets of a run share.
#[derive(Default)]
pub struct Connection {
    client: Http,
    pub sign_in: SignIn,
}

pub struct Bucket {
    pub name: String,
    pub settings: Settings,
    pub connection: Arc<Connection>,
}

#[derive(Deserialize)]
pub struct ListedItem {
    pub name: String,
    /// A number, as text.
    #[serde(default)]
    pub size: String,
    /// The same.
    #[serde(default)]
    pub generation: String,
    #[serde(rename = "timeCreated")]
    pub created: Option<String>,
    /// When another generation took its place, or it was deleted.
    #[serde(rename = "timeDeleted")]
    pub ended: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    items: Vec<ListedItem>,
    next_page_token: Option<String>,
}

impl Bucket {
    pub fn path_of(&self, object: &str) -> FilePath {
        let url = format!("{SCHEME}://{}/{object}", self.name);
        FilePath::remote(url, Some(self.settings.api.to_string()))
    }

    pub fn object_url(&self, object: &str) -> Result<Url> {
        let path = format!("b/{}/o/{}", self.name, escape_segment(object));
        Ok(self.settings.api.join(&path)?)
    }

    pub fn upload_url(&self) -> Result<Url> {
        let path = format!("/upload/storage/v1/b/{}/o", self.name);
        Ok(self.settings.api.join(&path)?)
    }

    pub fn send(&self, mut request: Request) -> Result<Reply> {
        let headers = self.connection.sign_in.headers(&self.settings.identity);
        request.headers.extend(headers.map_err(Error::msg)?);
        self.connection.client.send(request)
    }

    /// The objects whose names start with `prefix`, and have no `delimiter` after it.
    pub fn list(&self, prefix: &str, delimiter: Option<&str>) -> Result<Vec<ListedItem>> {
        self.list_with(prefix, ("delimiter", delimiter))
    }

    /// Every generation that the bucket keeps of the objects whose names start with `prefix`.
    pub fn list_generations(&self, prefix: &str) -> Result<Vec<ListedItem>> {
        self.list_with(prefix, ("versions", Some("true")))
    }

    fn list_with(
        &self,
        prefix: &str,
        (name, value): (&str, Option<&str>),
    ) -> Result<Vec<ListedItem>> {
        let url = self.settings.api.join(&format!("b/{}/o", self.name))?;
        let first = Request::get("listing the bucket", url)
            .query("prefix", prefix)
            .query_if(name, value);

        let mut items = Vec::new();
        let mut token = None;
        loop {
            let reply = self.send(first.clone().query_if("pageToken", token.as_deref()))?;
            if reply.status() == 404 {
                return Err(reply.refusal(Some("the bucket does not exist; check its name")));
            }

            let page: Page = reply.success()?.json()?;
            items.extend(page.items);
            if page.next_page_token.is_none() || page.next_page_token == token {
                return Ok(items);
            }
            token = page.next_page_token;
        }
    }
}
