//! Gets the documents of registries and the packages that they point to, as often as Terraform would try.

use reqwest::blocking::Response;
use serde::de::DeserializeOwned;
use url::Url;

use super::body::read_body;
use super::client::Http;
use super::netrc;
use super::request::{Request, basic_login};
use super::urls::{HttpError, shown};
use crate::io::timeouts;

const TOKEN_STEP: &str = "check the token in TF_TOKEN_<host> or the CLI configuration";
const NETRC_STEP: &str =
    "no registry token is sent for a package; check the login for its host in .netrc";
const REDIRECT_STEP: &str = "it was redirected to another host, and no credentials follow there";

/// A response that was read to its end.
pub struct HttpReply<T> {
    pub body: T,
    /// Where it came from after any redirects. References in the body are relative to this.
    pub url: Url,
}

/// Each method returns `None` for a 404.
impl Http {
    /// Asks a registry, and leaves the body to be streamed.
    pub fn get(&self, url: &Url, token: Option<&str>) -> Result<Option<Response>, HttpError> {
        self.get_as(
            url,
            token.map(|token| format!("Bearer {token}")),
            TOKEN_STEP,
        )
    }

    /// Asks for a package, with the login that `.netrc` has for its host.
    pub fn download(&self, url: &Url) -> Result<Option<Response>, HttpError> {
        self.get_as(
            url,
            netrc::login_for(url)?.as_deref().map(basic_login),
            NETRC_STEP,
        )
    }

    pub fn json<T: DeserializeOwned>(
        &self,
        url: &Url,
        token: Option<&str>,
    ) -> Result<Option<HttpReply<T>>, HttpError> {
        let Some(reply) = self.get(url, token)?.map(HttpReply::read).transpose()? else {
            return Ok(None);
        };
        let Ok(body) = serde_json::from_slice(&reply.body) else {
            return Err(HttpError(format!(
                "{} did not answer with the JSON that the protocol describes",
                shown(url)
            )));
        };
        Ok(Some(HttpReply {
            body,
            url: reply.url,
        }))
    }

    /// `step` is what to do if access is refused.
    fn get_as(
        &self,
        url: &Url,
        authorization: Option<String>,
        step: &str,
    ) -> Result<Option<Response>, HttpError> {
        let request = Request::get("the download", url.clone())
            .header_if("authorization", authorization.as_deref())
            .retries(timeouts::retries());
        let reply = self.exchange(request)?;

        let answered = format!("{} answered {}", shown(url), reply.response.status());
        let is_elsewhere = reply.response.url().origin() != url.origin();
        match reply.status() {
            200..300 => Ok(Some(reply.response)),
            404 => Ok(None),
            401 | 403 if is_elsewhere => Err(HttpError(format!("{answered}; {REDIRECT_STEP}"))),
            401 | 403 => Err(HttpError(format!("{answered}; {step}"))),
            _ => Err(HttpError(answered)),
        }
    }
}

impl HttpReply<Vec<u8>> {
    pub fn read(response: Response) -> Result<Self, HttpError> {
        let url = response.url().clone();
        match read_body(response) {
            Ok(body) => Ok(Self { body, url }),
            Err(why) => Err(HttpError(format!(
                "the answer from {} was not used: {why}",
                shown(&url)
            ))),
        }
    }
}
