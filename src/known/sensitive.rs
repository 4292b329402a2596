//! Some attributes that providers mark sensitive, and that outputs often expose.
//!
//! Each was checked with `providers schema -json`, in the version given here and in a current one.

use semver::Version;

use crate::value::addr::{Mode, Provider, ResourceAddr};

pub struct SensitiveAttributes {
    provider: &'static str,
    /// The oldest version in which they are known to be marked.
    pub checked_from: Version,
    /// Each as `TYPE.ATTRIBUTE` or `data.TYPE.ATTRIBUTE`.
    attributes: &'static [&'static str],
}

const TABLE: &[SensitiveAttributes] = &[
    SensitiveAttributes {
        provider: "aws",
        checked_from: Version::new(2, 70, 0),
        attributes: &[
            "aws_api_gateway_api_key.value",
            "aws_cognito_user_pool_client.client_secret",
            "aws_db_instance.password",
            "aws_iam_access_key.secret",
            "aws_iam_access_key.ses_smtp_password_v4",
            "aws_rds_cluster.master_password",
            "aws_secretsmanager_secret_version.secret_string",
            "aws_ssm_parameter.value",
            "data.aws_ecr_authorization_token.password",
            "data.aws_eks_cluster_auth.token",
            "data.aws_secretsmanager_secret_version.secret_string",
            "data.aws_ssm_parameter.value",
        ],
    },
    SensitiveAttributes {
        provider: "azurerm",
        checked_from: Version::new(2, 1, 0),
        attributes: &[
            "azurerm_container_registry.admin_password",
            "azurerm_key_vault_secret.value",
            "azurerm_kubernetes_cluster.kube_config_raw",
            "azurerm_redis_cache.primary_access_key",
            "azurerm_storage_account.primary_access_key",
            "azurerm_storage_account.primary_connection_string",
            "azurerm_storage_account.secondary_access_key",
            "azurerm_storage_account.secondary_connection_string",
            "data.azurerm_key_vault_secret.value",
        ],
    },
    SensitiveAttributes {
        provider: "google",
        checked_from: Version::new(3, 0, 0),
        attributes: &[
            "data.google_client_config.access_token",
            "google_service_account_key.private_key",
        ],
    },
    SensitiveAttributes {
        provider: "random",
        checked_from: Version::new(2, 2, 0),
        attributes: &[
            "random_bytes.base64",
            "random_bytes.hex",
            "random_password.bcrypt_hash",
            "random_password.result",
        ],
    },
    SensitiveAttributes {
        provider: "tls",
        checked_from: Version::new(2, 1, 1),
        attributes: &[
            "tls_private_key.private_key_openssh",
            "tls_private_key.private_key_pem",
            "tls_private_key.private_key_pem_pkcs8",
        ],
    },
];

/// What is known about `provider`, which must be HashiCorp's own.
pub fn of(provider: &Provider) -> Option<&'static SensitiveAttributes> {
    let row = TABLE.iter().find(|row| row.provider == provider.name())?;
    provider.is_hashicorps().then_some(row)
}

/// Whether the table has an attribute of a resource or a data source of this type.
pub fn has_type(kind: &str) -> bool {
    let rows = TABLE.iter().filter(|row| kind.starts_with(row.provider));
    let mut names = rows.flat_map(|row| row.attributes);
    names.any(|name| name.split('.').any(|part| part == kind))
}

impl SensitiveAttributes {
    /// The sensitive attributes of resources of this one's type and mode.
    pub fn in_resource(&self, resource: &ResourceAddr) -> Vec<&'static str> {
        let prefix = match resource.mode {
            Mode::Managed => format!("{}.", resource.kind),
            Mode::Data => format!("data.{}.", resource.kind),
            Mode::Ephemeral | Mode::Action => return Vec::new(),
        };
        self.attributes
            .iter()
            .filter_map(|name| name.strip_prefix(&prefix))
            .collect()
    }
}
