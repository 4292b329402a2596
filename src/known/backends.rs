//! The arguments with which each kind of backend is told where a state lies.
//!
//! Those that are usually taken from the environment, such as a region or a credential, are left out.

/// The kinds whose states `--remote` reads.
pub const READ_IN_PLACE: [&str; 6] = ["s3", "azurerm", "gcs", "http", "remote", "cloud"];

pub struct PlaceArguments {
    /// `init` fails without these.
    pub required: &'static [&'static str],
    /// These have a default, and are what environments usually differ in.
    pub optional: &'static [&'static str],
}

impl PlaceArguments {
    pub fn all(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.required.iter().chain(self.optional).copied()
    }
}

/// The names of all the arguments that say where a state of this kind lies.
pub fn place_names(kind: &str) -> Vec<&'static str> {
    place_arguments(kind).map_or(Vec::new(), |arguments| arguments.all().collect())
}

/// None for a kind that is not known, or that takes no `-backend-config`.
pub fn place_arguments(kind: &str) -> Option<PlaceArguments> {
    let (required, optional): (&[&str], &[&str]) = match kind {
        "local" => (&[], &["path"]),
        "s3" => (&["bucket", "key"], &[]),
        "azurerm" | "azure" => (&["storage_account_name", "container_name", "key"], &[]),
        "gcs" => (&["bucket"], &["prefix"]),
        "cos" | "oss" | "oci" => (&["bucket"], &["key"]),
        "http" => (&["address"], &[]),
        "consul" => (&["path"], &[]),
        "pg" => (&["conn_str"], &[]),
        "kubernetes" => (&["secret_suffix"], &[]),
        "remote" => (&["organization", "workspaces"], &[]),
        _ => return None,
    };
    Some(PlaceArguments { required, optional })
}

/// The argument with which the server's certificate is not checked.
pub fn insecure_name(kind: &str) -> Option<&'static str> {
    match kind {
        "s3" => Some("insecure"),
        "http" => Some("skip_cert_verification"),
        _ => None,
    }
}

/// The arguments that choose the server, and so who gets the backend's credentials.
pub fn server_names(kind: &str) -> &'static [&'static str] {
    match kind {
        "azurerm" => &["environment", "metadata_host", "endpoint"],
        "gcs" => &["storage_custom_endpoint", "universe_domain"],
        "http" => &["address"],
        "remote" | "cloud" => &["hostname"],
        _ => &[],
    }
}
