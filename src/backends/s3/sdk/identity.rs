//! Chooses the credentials that a backend starts from, in Terraform's order.

use crate::backends::arguments::{Secret, variable};
use crate::backends::s3::access::{Access, AccessKeys, Role, WebIdentity};

pub enum Identity<'a> {
    Token(Box<WebIdentity>),
    BackendKeys(&'a AccessKeys),
    BackendProfile(&'a str),
    EnvironmentKeys,
    /// Whatever else the SDK finds: a profile, a token, or the machine's role.
    Found,
}

impl<'a> Identity<'a> {
    pub fn of(access: &'a Access) -> Self {
        let has_keys_in_environment = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]
            .into_iter()
            .all(|name| variable(name).is_some());

        if let Some(identity) = &access.web_identity {
            return Self::Token(Box::new(identity.clone()));
        }
        if let Some(keys) = &access.keys {
            return Self::BackendKeys(keys);
        }
        if has_keys_in_environment && (access.profile.is_none() || access.prefers_environment) {
            return Self::EnvironmentKeys;
        }
        if let Some(profile) = &access.profile {
            return Self::BackendProfile(profile);
        }

        // The SDK would use this token too, but not with the backend's endpoint.
        let from_environment =
            web_identity_in_environment().filter(|_| access.sts_endpoint.is_some());
        from_environment
            .map(Box::new)
            .map_or(Self::Found, Self::Token)
    }
}

/// The credentials of the last request, as in "the profile `prod`".
pub fn describe(access: &Access) -> String {
    if let Some(role) = access.roles.last() {
        return format!("the role {}", role.arn);
    }

    match (Identity::of(access), &access.profile) {
        (Identity::Token(identity), _) => format!("the role {}", identity.role.arn),
        (Identity::BackendKeys(_), _) => "the backend's own keys".into(),
        (Identity::BackendProfile(name), _) => format!("the profile `{name}`"),
        (Identity::EnvironmentKeys, None) => "the keys in the environment".into(),
        (Identity::EnvironmentKeys, Some(name)) => {
            format!(
                "the keys in the environment, which before Terraform 1.7 win over the profile `{name}`"
            )
        }
        (Identity::Found, _) => match variable("AWS_PROFILE") {
            Some(name) => format!("the profile `{name}`"),
            None => "the default AWS credentials".into(),
        },
    }
}

fn web_identity_in_environment() -> Option<WebIdentity> {
    Some(WebIdentity {
        token: Secret::File(variable("AWS_WEB_IDENTITY_TOKEN_FILE")?.into()),
        role: Role {
            arn: variable("AWS_ROLE_ARN")?,
            session_name: variable("AWS_ROLE_SESSION_NAME"),
            ..Role::default()
        },
    })
}
