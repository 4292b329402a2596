//! The addresses of an Azure cloud: built in for the public ones, and from a metadata host for others.

use anyhow::{Context, Result};
use serde_json::Value;
use url::Url;

use crate::backends::arguments::ArgumentReader;
use crate::io::http::{Http, Request};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum CloudChoice {
    BuiltIn(Cloud),
    Described { host: String, name: String },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Cloud {
    /// It has no slash at its end.
    pub login: String,
    /// As the cloud spells it, since it is also what a token is asked for.
    pub resource_manager: String,
    /// What follows `ACCOUNT.blob.` in the name of a host.
    pub storage_suffix: String,
}

impl CloudChoice {
    pub fn read(arguments: ArgumentReader) -> Result<Self, String> {
        let name = arguments.text_or_variable("environment", &["ARM_ENVIRONMENT"])?;
        let name = name.as_deref().unwrap_or("public").trim().to_lowercase();

        // Before there was a `metadata_host`, `endpoint` named that host for Azure Stack.
        let host = arguments
            .text_or_variable(
                "metadata_host",
                &["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"],
            )?
            .or(arguments.text_or_variable("endpoint", &["ARM_ENDPOINT"])?);
        if let Some(host) = host {
            let host = host
                .trim_start_matches("https://")
                .trim_end_matches('/')
                .to_owned();
            return Ok(Self::Described { host, name });
        }

        let [login, resource_manager, storage_suffix] = match name.as_str() {
            "public" | "global" | "canary" => [
                "login.microsoftonline.com",
                "management.azure.com",
                "core.windows.net",
            ],
            "usgovernment" | "usgovernmentl4" | "usgovernmentl5" | "dod" => [
                "login.microsoftonline.us",
                "management.usgovcloudapi.net",
                "core.usgovcloudapi.net",
            ],
            "china" => [
                "login.chinacloudapi.cn",
                "management.chinacloudapi.cn",
                "core.chinacloudapi.cn",
            ],
            _ => return Err("`environment` is none of public, usgovernment and china".into()),
        };
        Ok(Self::BuiltIn(Cloud {
            login: format!("https://{login}"),
            resource_manager: format!("https://{resource_manager}"),
            storage_suffix: storage_suffix.to_owned(),
        }))
    }

    /// What tells two accounts of one name apart.
    pub fn name(&self) -> &str {
        match self {
            Self::BuiltIn(cloud) => cloud.resource_manager.trim_start_matches("https://"),
            Self::Described { host, .. } => host,
        }
    }

    pub fn resolve(&self, client: &Http) -> Result<Cloud> {
        let (host, name) = match self {
            Self::BuiltIn(cloud) => return Ok(cloud.clone()),
            Self::Described { host, name } => (host, name),
        };

        let url = Url::parse(&format!("https://{host}/metadata/endpoints"));
        let request = Request::get(
            "reading the cloud's metadata",
            url.context("`metadata_host` is not a host name")?,
        )
        .query("api-version", "2022-09-01");
        let reply = client.send(request)?.success()?;

        let unexpected = reply.unexpected_body();
        Cloud::described(&reply.json()?, host, name).context(unexpected)
    }
}

impl Cloud {
    /// What a CI service is asked to make a job's token out to.
    pub fn federation_audience(&self) -> &'static str {
        match self.login.rsplit('.').next() {
            Some("us") => "api://AzureADTokenExchangeUSGov",
            Some("cn") => "api://AzureADTokenExchangeChina",
            _ => "api://AzureADTokenExchange",
        }
    }
    /// An older host answers with a list of clouds, and leaves its own address out.
    fn described(answer: &Value, host: &str, name: &str) -> Option<Self> {
        let cloud = match answer.as_array().map(Vec::as_slice) {
            None => answer,
            Some([only]) => only,
            Some(clouds) => clouds.iter().find(|cloud| {
                cloud["name"]
                    .as_str()
                    .is_some_and(|own| own.eq_ignore_ascii_case(name))
            })?,
        };

        let login = cloud["authentication"]["loginEndpoint"].as_str()?;
        let own_address = format!("https://{host}");
        let resource_manager = cloud["resourceManager"].as_str().unwrap_or(&own_address);
        Some(Self {
            login: login.trim_end_matches('/').to_owned(),
            resource_manager: resource_manager.to_owned(),
            storage_suffix: cloud["suffixes"]["storage"].as_str()?.to_owned(),
        })
    }
}
