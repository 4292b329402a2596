//! Which stored attributes name one real object in all the world, for the providers that have such names.
//!
//! Most ids are only names, and repeat between accounts, regions or clusters.

/// Their `arn` is an input, and names an object that many of them share.
const ARN_OF_ANOTHER: [&str; 2] = [
    "aws_cloudwatch_event_target",
    "aws_notifications_channel_association",
];

/// The attributes of an object that may name it.
pub struct Names<'a> {
    pub id: &'a str,
    pub arn: &'a str,
    pub self_link: &'a str,
}

/// Whether the type's `identity` says in which account, subscription or project the object lies.
pub fn has_global_identity(resource_type: &str) -> bool {
    ["aws_", "azurerm_", "google_"]
        .iter()
        .any(|prefix| resource_type.starts_with(prefix))
}

/// What only this object of its type is called.
pub fn global_name(resource_type: &str, names: &Names) -> Option<String> {
    let Names { id, arn, self_link } = *names;
    match resource_type.split('_').next()? {
        "aws" if ARN_OF_ANOTHER.contains(&resource_type) => None,
        "aws" => {
            let is_bucket = resource_type.starts_with("aws_s3_bucket")
                && resource_type != "aws_s3_bucket_object";
            // The `arn` of a secret's version is that of the secret, and its `id` is its own.
            let name = [id, arn].into_iter().find(|name| name.starts_with("arn:"));
            name.or((is_bucket && !id.is_empty()).then_some(id))
                .map(str::to_owned)
        }
        "azurerm" => Some(id.to_lowercase()).filter(|id| id.starts_with("/subscriptions/")),
        "google" => {
            // What stands before these is the host and the version of the API.
            let start = ["/projects/", "/b/"]
                .iter()
                .filter_map(|part| self_link.find(part))
                .min();
            let name = start.map(|start| &self_link[start + 1..]);
            name.or(id.starts_with("projects/").then_some(id))
                .map(str::to_owned)
        }
        _ => None,
    }
}

/// Whether several states often manage one such object on purpose.
pub fn is_often_shared(resource_type: &str) -> bool {
    resource_type.starts_with("aws_default_")
        || resource_type.ends_with("_policy_attachment")
        || resource_type == "google_project_service"
        || (resource_type.starts_with("google_") && resource_type.ends_with("_iam_member"))
}
