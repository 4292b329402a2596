//! A storage account that has been signed in to: the address of its blobs, and how a request to them
//! is authorised.

use std::sync::Arc;

use anyhow::{Context, Error, Result, ensure};
use serde_json::Value;
use url::Url;

use super::cloud::{Cloud, CloudChoice};
use super::entra::{Entra, STORAGE};
use super::identity::Identity;
use super::settings::{Access, AccountSettings};
use super::{az_cli, shared_key};
use crate::io::http::{Http, Method, Reply, Request, escape_segment};
use crate::value::memo::Memo;

/// The versions of the two APIs that Terraform uses.
const BLOB_API: &str = "2023-11-03";
const RESOURCE_MANAGER_API: &str = "2023-01-01";

/// What all the accounts of a run share.
#[derive(Default)]
pub struct Connection {
    client: Http,
    entra: Entra,
    clouds: Memo<CloudChoice, Result<Cloud, String>>,
    accounts: Memo<AccountSettings, Result<Arc<Account>, String>>,
}

struct Account {
    cloud: Cloud,
    /// It ends with a slash.
    endpoint: Url,
    /// The key that Resource Manager gave, if the settings ask for that.
    listed_key: Option<String>,
}

impl Connection {
    /// What to do if the settings lead to no credentials.
    pub fn how_to_sign_in(&self, settings: &AccountSettings) -> Option<&'static str> {
        match (&settings.access, &settings.identity) {
            (Access::Key(_) | Access::Sas(_), _) => None,
            (Access::ListedKey, _) if settings.resource_group.is_none() => Some(
                "set ARM_ACCESS_KEY, ARM_SAS_TOKEN or ARM_USE_AZUREAD, or give `resource_group_name`",
            ),
            (_, Identity::Missing(step)) => Some(step),
            (_, Identity::Cli { .. }) if az_cli::default_subscription().is_err() => {
                Some("run `az login`, or set ARM_ACCESS_KEY or the ARM_ variables of an identity")
            }
            (_, Identity::Managed { .. }) if self.first_token(settings).is_err() => {
                Some("`use_msi` is set, and this machine's managed identity gave no token")
            }
            (_, identity) if identity.lacks_a_file() => {
                Some("a file that a `_path` setting names cannot be read")
            }
            _ => None,
        }
    }

    /// The token that reaching a blob begins with.
    fn first_token(&self, settings: &AccountSettings) -> Result<String> {
        let cloud = self.cloud(&settings.cloud)?;
        let resource = match settings.access {
            Access::ListedKey => &cloud.resource_manager,
            _ => STORAGE,
        };
        self.token(settings, &cloud, resource)
    }

    fn cloud(&self, choice: &CloudChoice) -> Result<Cloud> {
        let cloud = self.clouds.get(choice.clone(), || {
            choice
                .resolve(&self.client)
                .map_err(|error| format!("{error:#}"))
        });
        cloud.map_err(Error::msg)
    }

    /// The address of a container, or of a blob in it. `path` is escaped already.
    pub fn url(&self, settings: &AccountSettings, path: &str) -> Result<Url> {
        Ok(self.account(settings)?.endpoint.join(path)?)
    }

    pub fn send(&self, settings: &AccountSettings, request: Request) -> Result<Reply> {
        let account = self.account(settings)?;
        let now = jiff::Timestamp::now().strftime("%a, %d %b %Y %H:%M:%S GMT");
        let mut request = request
            .header("x-ms-date", &now.to_string())
            .header("x-ms-version", BLOB_API);

        match (&settings.access, &account.listed_key) {
            (Access::Key(key), _) | (_, Some(key)) => {
                request = shared_key::sign(request, &settings.name, key)?
            }
            (Access::Sas(signature), _) => request.append_query(signature.trim()),
            (Access::Token | Access::ListedKey, None) => {
                request = request.bearer(&self.token(settings, &account.cloud, STORAGE)?);
            }
        }
        self.client.send(request)
    }

    fn token(&self, settings: &AccountSettings, cloud: &Cloud, resource: &str) -> Result<String> {
        self.entra
            .token(&self.client, &settings.identity, cloud, resource)
    }

    fn account(&self, settings: &AccountSettings) -> Result<Arc<Account>> {
        let account = self.accounts.get(settings.clone(), || {
            self.sign_in(settings)
                .map(Arc::new)
                .map_err(|error| format!("{error:#}"))
        });
        account.map_err(Error::msg)
    }

    fn sign_in(&self, settings: &AccountSettings) -> Result<Account> {
        let cloud = self.cloud(&settings.cloud)?;

        let lists_key = settings.access == Access::ListedKey;
        let mut endpoint = None;
        if lists_key || settings.looks_up_endpoint {
            endpoint = self.look_up_endpoint(settings, &cloud)?;
        }
        let endpoint = endpoint
            .unwrap_or_else(|| format!("https://{}.blob.{}/", settings.name, cloud.storage_suffix));

        let endpoint = Url::parse(&endpoint).context("the account's address is not a URL")?;
        ensure!(
            endpoint.scheme() == "https",
            "the account's address is not https"
        );
        Ok(Account {
            endpoint,
            listed_key: lists_key
                .then(|| self.list_key(settings, &cloud))
                .transpose()?,
            cloud,
        })
    }

    /// Terraform before 1.11 did not ask, so a role that may only list keys must still do.
    fn look_up_endpoint(
        &self,
        settings: &AccountSettings,
        cloud: &Cloud,
    ) -> Result<Option<String>> {
        let request =
            self.to_resource_manager("reading the storage account", settings, cloud, "")?;
        let reply = self.client.send(request)?;
        if reply.status() == 403 && !settings.looks_up_endpoint {
            return Ok(None);
        }

        let account: Value = reply.success()?.json()?;
        let endpoint = account["properties"]["primaryEndpoints"]["blob"].as_str();
        Ok(endpoint.map(str::to_owned))
    }

    fn list_key(&self, settings: &AccountSettings, cloud: &Cloud) -> Result<String> {
        let mut request =
            self.to_resource_manager("listing the account's keys", settings, cloud, "/listKeys")?;
        request.method = Method::POST;
        let listing: Value = self.client.send(request)?.success()?.json()?;

        let mut keys = listing["keys"].as_array().into_iter().flatten();
        let full = keys.find(|key| {
            key["permissions"]
                .as_str()
                .is_some_and(|text| text.eq_ignore_ascii_case("full"))
        });
        let key = full.and_then(|key| key["value"].as_str());
        Ok(key
            .context("Azure listed no key that may write; set `use_azuread_auth`")?
            .to_owned())
    }

    fn to_resource_manager(
        &self,
        action: &'static str,
        settings: &AccountSettings,
        cloud: &Cloud,
        ending: &str,
    ) -> Result<Request> {
        let of_cli = match settings.identity {
            Identity::Cli { .. } => az_cli::default_subscription()
                .unwrap_or_default()
                .map(str::to_owned),
            _ => None,
        };
        let subscription = settings.subscription.clone().or(of_cli);
        let subscription =
            subscription.context("no subscription is known; set ARM_SUBSCRIPTION_ID")?;
        let group = settings
            .resource_group
            .as_ref()
            .context("the backend has no `resource_group_name`")?;

        let url = format!(
            "{}/subscriptions/{}/resourceGroups/{}/providers/Microsoft.Storage/storageAccounts/{}{ending}",
            cloud.resource_manager.trim_end_matches('/'),
            escape_segment(&subscription),
            escape_segment(group),
            settings.name
        );
        Ok(Request::get(action, Url::parse(&url)?)
            .query("api-version", RESOURCE_MANAGER_API)
            .bearer(&self.token(settings, cloud, &cloud.resource_manager)?))
    }
}
