//! Which Microsoft Entra identity a backend uses, chosen in Terraform's order.
//!
//! These types hold secrets, so they do not implement `Debug`.

use std::path::Path;

use super::certificate::{Bundle, Certificate};
use crate::backends::arguments::{ArgumentReader, Secret, variable};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Identity {
    /// An application, which proves who it is to its tenant.
    Application {
        tenant: String,
        client: Secret,
        proof: Proof,
    },
    /// The identity of the Azure machine on which this runs.
    Managed {
        endpoint: Option<String>,
        client: Option<Secret>,
    },
    /// Whoever has run `az login`.
    Cli {
        tenant: Option<String>,
        /// It stands for its tenant if none is named.
        subscription: Option<String>,
    },
    /// There is none that can be used. The text says how to give one.
    Missing(&'static str),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Proof {
    Certificate(Certificate),
    ClientSecret(Secret),
    OidcToken(Secret),
    /// An OIDC token that the CI service gives to the job.
    OidcRequest {
        url: String,
        bearer: String,
        /// Set for Azure Pipelines, and not for GitHub.
        service_connection: Option<String>,
    },
}

/// `NAME`, or the file that `NAME_file_path` names.
fn secret(arguments: ArgumentReader, name: &str, root: &Path) -> Result<Option<Secret>, String> {
    let file = setting(arguments, &format!("{name}_file_path"))?;
    let file = file.map(|path| Secret::File(root.join(path)));
    Ok(file.or(setting(arguments, name)?.map(Secret::Text)))
}

/// An argument, under its name or the one that it had up to 0.14, or else its `ARM_` variable.
pub fn setting(arguments: ArgumentReader, name: &str) -> Result<Option<String>, String> {
    let old_name = format!("arm_{name}");
    let written = arguments.text(&[name, &old_name])?;
    Ok(written.or_else(|| variable(&old_name.to_uppercase())))
}

fn switch(arguments: ArgumentReader, name: &str) -> Result<Option<bool>, String> {
    arguments.flag_or_variable(name, &format!("ARM_{}", name.to_uppercase()))
}

impl Identity {
    pub fn lacks_a_file(&self) -> bool {
        let Self::Application { client, proof, .. } = self else {
            return false;
        };
        client.read().is_err()
            || matches!(proof, Proof::Certificate(Certificate { bundle: bundle @ Bundle::File(_), .. }) if bundle.read().is_err())
            || matches!(proof, Proof::ClientSecret(secret) | Proof::OidcToken(secret) if secret.read().is_err())
    }

    pub fn read(arguments: ArgumentReader, root: &Path) -> Result<Self, String> {
        let is_in_aks = switch(arguments, "use_aks_workload_identity")? == Some(true);
        let mut tenant = setting(arguments, "tenant_id")?;
        let mut client = secret(arguments, "client_id", root)?;
        if is_in_aks {
            tenant = tenant.or(variable("AZURE_TENANT_ID"));
            client = client.or(variable("AZURE_CLIENT_ID").map(Secret::Text));
        }

        if let (Some(tenant), Some(client)) = (tenant.clone(), client.clone())
            && let Some(proof) = Proof::read(arguments, root, is_in_aks)?
        {
            return Ok(Self::Application {
                tenant,
                client,
                proof,
            });
        }

        if switch(arguments, "use_msi")? == Some(true) {
            let endpoint = setting(arguments, "msi_endpoint")?;
            return Ok(Self::Managed { endpoint, client });
        }
        Ok(match switch(arguments, "use_cli")? {
            Some(false) => {
                Self::Missing("set ARM_ACCESS_KEY, or the ARM_ variables of an identity")
            }
            _ => Self::Cli {
                tenant,
                subscription: setting(arguments, "subscription_id")?,
            },
        })
    }
}

impl Proof {
    fn read(
        arguments: ArgumentReader,
        root: &Path,
        is_in_aks: bool,
    ) -> Result<Option<Self>, String> {
        let file = setting(arguments, "client_certificate_path")?
            .map(|path| Bundle::File(root.join(path)));
        if let Some(bundle) = setting(arguments, "client_certificate")?
            .map(Bundle::Base64)
            .or(file)
        {
            let password = setting(arguments, "client_certificate_password")?.unwrap_or_default();
            return Ok(Some(Self::Certificate(Certificate { bundle, password })));
        }
        if let Some(password) = secret(arguments, "client_secret", root)? {
            return Ok(Some(Self::ClientSecret(password)));
        }
        if !is_in_aks && switch(arguments, "use_oidc")? != Some(true) {
            return Ok(None);
        }

        let federated =
            variable("AZURE_FEDERATED_TOKEN_FILE").map(|path| Secret::File(path.into()));
        let written = secret(arguments, "oidc_token", root)?;
        if let Some(token) = if is_in_aks {
            federated.or(written)
        } else {
            written.or(federated)
        } {
            return Ok(Some(Self::OidcToken(token)));
        }

        let url = arguments.text_or_variable(
            "oidc_request_url",
            &[
                "ARM_OIDC_REQUEST_URL",
                "ACTIONS_ID_TOKEN_REQUEST_URL",
                "SYSTEM_OIDCREQUESTURI",
            ],
        )?;
        let bearer = arguments.text_or_variable(
            "oidc_request_token",
            &[
                "ARM_OIDC_REQUEST_TOKEN",
                "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
                "SYSTEM_ACCESSTOKEN",
            ],
        )?;
        // The first name is Terraform's, and the second OpenTofu's. Azure Pipelines sets the last variable itself.
        let variables = [
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
            "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
        ];
        let service_connection = arguments
            .text(&[
                "ado_pipeline_service_connection_id",
                "ado_service_connection_id",
            ])?
            .or_else(|| variables.into_iter().find_map(variable));
        Ok(url.zip(bearer).map(|(url, bearer)| Self::OidcRequest {
            url,
            bearer,
            service_connection,
        }))
    }
}
