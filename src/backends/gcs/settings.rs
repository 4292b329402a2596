//! Reads the arguments of a `backend "gcs"` block, and the variables that stand in for them.
//!
//! These types hold secrets, so they do not implement `Debug`.

use std::path::Path;

use url::Url;

use crate::backends::arguments::{ArgumentReader, Secret, expand_home, variable};
use crate::backends::url::clean;
use crate::config::names::DEFAULT_WORKSPACE;

/// The label of the `backend` block.
pub const NAME: &str = "gcs";
pub const SCHEME: &str = "gs";
pub const STATE_ENDING: &str = ".tfstate";

/// The domain of Google's public cloud. A sovereign cloud has another.
pub const DEFAULT_UNIVERSE: &str = "googleapis.com";

/// How the objects of a bucket are reached and encrypted.
pub struct Settings {
    /// The base of the JSON API. It ends with a slash.
    pub api: Url,
    pub identity: Identity,
    /// A key of the user's own, in base64.
    pub customer_key: Option<Secret>,
    pub kms_key: Option<String>,
}

/// Who makes the requests. With neither a token nor a key, it is the application default credentials.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub access_token: Option<String>,
    /// A JSON document, such as a service account's key.
    pub credentials: Option<Secret>,
    pub impersonated: Option<String>,
    pub delegates: Vec<String>,
    pub universe: Option<String>,
}

/// Such a setting names a file if there is one of that name, and is the contents otherwise.
fn text_or_file(text: String, root: &Path) -> Secret {
    let path = root.join(expand_home(&text));
    if path.is_file() {
        Secret::File(path)
    } else {
        Secret::Text(text)
    }
}

impl Settings {
    /// Relative paths in the arguments count from `root`.
    pub fn read(arguments: ArgumentReader, root: &Path) -> Result<Self, String> {
        let identity = Identity::read(arguments, root)?;
        let customer_key =
            arguments.text_or_variable("encryption_key", &["GOOGLE_ENCRYPTION_KEY"])?;

        Ok(Self {
            api: read_api(arguments, identity.universe.as_deref())?,
            identity,
            customer_key: customer_key.map(|text| text_or_file(text, root)),
            kms_key: arguments
                .text_or_variable("kms_encryption_key", &["GOOGLE_KMS_ENCRYPTION_KEY"])?,
        })
    }
}

impl Identity {
    fn read(arguments: ArgumentReader, root: &Path) -> Result<Self, String> {
        let credentials = arguments.text_or_variable(
            "credentials",
            &["GOOGLE_BACKEND_CREDENTIALS", "GOOGLE_CREDENTIALS"],
        )?;

        Ok(Self {
            access_token: arguments
                .text_or_variable("access_token", &["GOOGLE_OAUTH_ACCESS_TOKEN"])?,
            credentials: credentials.map(|text| text_or_file(text, root)),
            impersonated: arguments.text_or_variable(
                "impersonate_service_account",
                &[
                    "GOOGLE_BACKEND_IMPERSONATE_SERVICE_ACCOUNT",
                    "GOOGLE_IMPERSONATE_SERVICE_ACCOUNT",
                ],
            )?,
            delegates: arguments.list(&["impersonate_service_account_delegates"])?,
            universe: arguments.text_or_variable(
                "universe_domain",
                &[
                    "GOOGLE_BACKEND_UNIVERSE_DOMAIN",
                    "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
                ],
            )?,
        })
    }

    /// Whether `credentials` names a file that this machine does not have.
    pub fn lacks_its_file(&self) -> bool {
        self.access_token.is_none()
            && matches!(&self.credentials, Some(Secret::Text(text)) if !text.contains('{'))
    }

    /// Whether nothing but a metadata server could give it credentials.
    pub fn rests_on_metadata_server(&self) -> bool {
        let gcloud = if cfg!(windows) {
            dirs::config_dir()
        } else {
            Some(expand_home("~/.config"))
        };
        let saved = gcloud.map(|folder| folder.join("gcloud/application_default_credentials.json"));

        self.access_token.is_none()
            && self.credentials.is_none()
            && variable("GOOGLE_APPLICATION_CREDENTIALS").is_none()
            && !saved.is_some_and(|file| file.is_file())
    }
}

fn read_api(arguments: ArgumentReader, universe: Option<&str>) -> Result<Url, String> {
    let custom = arguments.text_or_variable(
        "storage_custom_endpoint",
        &[
            "GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT",
            "GOOGLE_STORAGE_CUSTOM_ENDPOINT",
        ],
    )?;
    let address = custom.unwrap_or_else(|| {
        format!(
            "https://storage.{}/storage/v1/",
            universe.unwrap_or(DEFAULT_UNIVERSE)
        )
    });

    // As in Google's client, a last part with no slash after it is dropped, so `/storage/v1/b` works.
    Url::parse(&address)
        .and_then(|url| url.join("./"))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| "`storage_custom_endpoint` is not an HTTP URL".to_owned())
}

/// Where in its bucket a root keeps its workspaces.
pub struct Layout {
    /// Empty, or with a slash at its end.
    pub prefix: String,
    /// Up to Terraform 0.14, `path` could name the default workspace's object.
    default_object: Option<String>,
}

impl Layout {
    pub fn read(arguments: ArgumentReader) -> Result<Self, String> {
        let mut prefix = clean(&arguments.text(&["prefix"])?.unwrap_or_default());
        if !prefix.is_empty() {
            prefix.push('/');
        }

        let path = arguments.text(&["path"])?;
        Ok(Self {
            prefix,
            default_object: path.map(|path| path.trim_start_matches('/').to_owned()),
        })
    }

    pub fn object_of(&self, workspace: &str) -> String {
        match &self.default_object {
            Some(object) if workspace == DEFAULT_WORKSPACE => object.clone(),
            _ => format!("{}{workspace}{STATE_ENDING}", self.prefix),
        }
    }

    /// The workspace other than `default` whose state is this object, if there is one.
    pub fn workspace_at<'a>(&self, object: &'a str) -> Option<&'a str> {
        let name = object
            .strip_prefix(&self.prefix)?
            .strip_suffix(STATE_ENDING)?;
        let is_default =
            name == DEFAULT_WORKSPACE || self.default_object.as_deref() == Some(object);
        (!is_default).then_some(name)
    }
}
