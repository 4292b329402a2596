//! Assumes IAM roles, with every argument that a backend can give for one.
//!
//! The SDK's own providers lack a source identity, transitive tags and a custom endpoint.

use std::time::SystemTime;

use aws_credential_types::Credentials;
use aws_credential_types::credential_fn::provide_credentials_fn;
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{self, SharedCredentialsProvider};
use aws_sdk_sts::Client;
use aws_sdk_sts::types::{self, PolicyDescriptorType, Tag};

use super::error::RequestError;
use crate::backends::s3::access::{Role, WebIdentity};

/// What CloudTrail shows for an assumed role, unless the backend names a session.
const SESSION_NAME: &str = "terraform-doctor";

/// `sts` has the credentials with which the role is assumed.
pub fn assumed(sts: Client, role: Role) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(provide_credentials_fn(move || {
        assume(sts.clone(), role.clone())
    }))
}

pub fn assumed_with_token(sts: Client, identity: WebIdentity) -> SharedCredentialsProvider {
    SharedCredentialsProvider::new(provide_credentials_fn(move || {
        assume_with_token(sts.clone(), identity.clone())
    }))
}

async fn assume(sts: Client, role: Role) -> provider::Result {
    let mut request = sts
        .assume_role()
        .role_arn(&role.arn)
        .role_session_name(session_name(&role))
        .set_policy_arns(policy_arns(&role))
        .set_duration_seconds(role.duration_seconds)
        .set_external_id(role.external_id)
        .set_policy(role.policy)
        .set_source_identity(role.source_identity);

    for (key, value) in role.tags {
        let tag = Tag::builder().key(key).value(value).build();
        request = request.tags(tag.map_err(CredentialsError::invalid_configuration)?);
    }
    for key in role.transitive_tag_keys {
        request = request.transitive_tag_keys(key);
    }

    let answer = request
        .send()
        .await
        .map_err(|error| RequestError::new("sts:AssumeRole", &error));
    granted(answer.map(|answer| answer.credentials))
}

async fn assume_with_token(sts: Client, identity: WebIdentity) -> provider::Result {
    let WebIdentity { role, token } = identity;
    let token = token
        .read()
        .map_err(|error| CredentialsError::invalid_configuration(format!("{error:#}")))?;

    let request = sts
        .assume_role_with_web_identity()
        .role_arn(&role.arn)
        .role_session_name(session_name(&role))
        .set_policy_arns(policy_arns(&role))
        .set_duration_seconds(role.duration_seconds)
        .set_policy(role.policy)
        .web_identity_token(token);

    let answer = request.send().await;
    let answer = answer.map_err(|error| RequestError::new("sts:AssumeRoleWithWebIdentity", &error));
    granted(answer.map(|answer| answer.credentials))
}

fn session_name(role: &Role) -> &str {
    role.session_name.as_deref().unwrap_or(SESSION_NAME)
}

fn policy_arns(role: &Role) -> Option<Vec<PolicyDescriptorType>> {
    let arns = role.policy_arns.iter();
    let policies = arns.map(|arn| PolicyDescriptorType::builder().arn(arn).build());
    (!role.policy_arns.is_empty()).then(|| policies.collect())
}

fn granted(answer: Result<Option<types::Credentials>, RequestError>) -> provider::Result {
    let granted = answer
        .map_err(CredentialsError::provider_error)?
        .ok_or_else(|| CredentialsError::provider_error("STS gave no credentials"))?;

    Ok(Credentials::new(
        granted.access_key_id,
        granted.secret_access_key,
        Some(granted.session_token),
        SystemTime::try_from(granted.expiration).ok(),
        "role",
    ))
}
