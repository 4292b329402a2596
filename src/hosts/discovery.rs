//! Finds a host's services by Terraform's remote service discovery.
//!
//! A `host` block in the CLI configuration takes the place of the host's own answer.

use url::Url;

use super::setup::Setup;
use crate::io::http::{Http, HttpError, HttpReply, resolve_url};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Service {
    Providers,
    Modules,
    /// The API of HCP Terraform and Terraform Enterprise, as a `cloud` block asks for it.
    Cloud,
    /// The same, as the `remote` backend does.
    Remote,
}

#[derive(Clone)]
pub struct ServiceUrl {
    /// It ends with a slash, so that paths can be joined to it.
    pub base: Url,
    /// Whether the user chose it in a `host` block, and not the host itself.
    pub is_configured: bool,
}

impl Service {
    fn id(self) -> &'static str {
        match self {
            Self::Providers => "providers.v1",
            Self::Modules => "modules.v1",
            Self::Cloud => "tfe.v2",
            Self::Remote => "tfe.v2.1",
        }
    }

    fn missing_from(self, host: &str) -> HttpError {
        let subject = match self {
            Self::Providers => "a provider registry",
            Self::Modules => "a module registry",
            Self::Cloud | Self::Remote => "an HCP Terraform or Terraform Enterprise server",
        };
        HttpError(format!("{host} is not {subject}"))
    }
}

pub fn discover(
    http: &Http,
    setup: &Setup,
    host: &str,
    service: Service,
) -> Result<ServiceUrl, HttpError> {
    if let Some(problem) = &setup.problem {
        return Err(HttpError(problem.clone()));
    }
    let Ok(discovery_url) = Url::parse(&format!("https://{host}/.well-known/terraform.json"))
    else {
        return Err(HttpError(format!("{host} is not a host name")));
    };

    if let Some(configured) = setup.config.services.get(host) {
        let Some(address) = configured.get(service.id()) else {
            return Err(HttpError(format!(
                "the `host` block for {host} in the CLI configuration has no {}",
                service.id()
            )));
        };
        return Ok(ServiceUrl {
            base: base_url(&discovery_url, address)?,
            is_configured: true,
        });
    }

    // As in Terraform, a credentials helper that fails does not stop the discovery.
    let token = setup.token(host).unwrap_or_default();
    let reply: HttpReply<serde_json::Value> = http
        .json(&discovery_url, token.as_deref())?
        .ok_or_else(|| service.missing_from(host))?;
    let address = reply.body[service.id()]
        .as_str()
        .ok_or_else(|| service.missing_from(host))?;

    Ok(ServiceUrl {
        base: base_url(&reply.url, address)?,
        is_configured: false,
    })
}

fn base_url(discovery_url: &Url, address: &str) -> Result<Url, HttpError> {
    let mut base = resolve_url(discovery_url, address)?;
    base.set_path(&format!("{}/", base.path().trim_end_matches('/')));
    Ok(base)
}
