//! Takes the place of `sign_in.rs` in a build without the `gcs` feature.

use super::settings::Identity;

const ABSENT: &str = "this build takes only GOOGLE_OAUTH_ACCESS_TOKEN; install terraform-doctor with its default features";

#[derive(Default)]
pub struct SignIn {}

impl SignIn {
    pub fn headers(&self, identity: &Identity) -> Result<Vec<(String, String)>, String> {
        match (&identity.access_token, &identity.impersonated) {
            (Some(token), None) => Ok(vec![("authorization".into(), format!("Bearer {token}"))]),
            _ => Err(ABSENT.into()),
        }
    }
}
