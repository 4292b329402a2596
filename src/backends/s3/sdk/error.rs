//! Names the cause of a failed request. AWS's own messages are left out, because one about a
//! signature quotes the session token.

use std::error::Error;
use std::fmt;

use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};

use crate::value::words::clip;

#[derive(Debug)]
pub struct Refusal {
    /// The IAM action, such as `s3:GetObject`.
    action: &'static str,
    pub code: String,
    status: Option<u16>,
    cause: String,
}

impl Refusal {
    pub fn of<E: ProvideErrorMetadata + Error + 'static>(
        action: &'static str,
    ) -> impl Fn(SdkError<E, HttpResponse>) -> Self {
        move |error| {
            let (code, response) = (
                error.code().unwrap_or_default().to_owned(),
                error.raw_response(),
            );
            let status = response.map(|response| response.status().as_u16());
            let region =
                response.and_then(|response| response.headers().get("x-amz-bucket-region"));
            let cause = match (code.as_str(), status) {
                ("ExpiredToken" | "ExpiredTokenException" | "TokenRefreshRequired", _) => {
                    "the credentials have expired; sign in again".into()
                }
                (
                    "InvalidAccessKeyId"
                    | "InvalidToken"
                    | "SignatureDoesNotMatch"
                    | "UnrecognizedClientException"
                    | "InvalidSignatureException",
                    _,
                ) => "the credentials are not valid; check the profile or keys in use".into(),
                ("AccessDenied" | "AccessDeniedException", _) | (_, Some(403)) => {
                    "access denied; the IAM policy must allow this action".into()
                }
                (
                    "PermanentRedirect"
                    | "AuthorizationHeaderMalformed"
                    | "IllegalLocationConstraintException",
                    _,
                )
                | (_, Some(301)) => {
                    format!(
                        "wrong region; set `region` or AWS_REGION to {}",
                        region.unwrap_or("that of the bucket")
                    )
                }
                ("NoSuchBucket", _) => {
                    "the bucket does not exist; check its name and the account".into()
                }
                ("ResourceNotFoundException", _) => {
                    "the DynamoDB table does not exist; check its name, the region and the account"
                        .into()
                }
                (
                    "SlowDown"
                    | "ThrottlingException"
                    | "ProvisionedThroughputExceededException"
                    | "RequestLimitExceeded",
                    _,
                )
                | (_, Some(429)) => {
                    "it was throttled on every attempt; try again, or raise AWS_MAX_ATTEMPTS".into()
                }
                (_, Some(412)) => "the object changed meanwhile; run fix again".into(),
                (_, Some(status)) => format!("the service answered with status {status}"),
                (_, None) => no_answer(&error),
            };
            Self {
                action,
                code,
                status,
                cause,
            }
        }
    }

    /// Whether a conditional write lost to something that was already there.
    pub fn is_conflict(&self) -> bool {
        matches!(self.status, Some(409 | 412)) || self.code == "ConditionalCheckFailedException"
    }
}

fn no_answer(error: &(dyn Error + 'static)) -> String {
    let causes: Vec<String> = std::iter::successors(Some(error), |error| (*error).source())
        .map(ToString::to_string)
        .collect();
    let last = clip(
        causes
            .last()
            .and_then(|last| last.lines().next())
            .unwrap_or_default(),
        120,
    );
    if causes.iter().any(|cause| cause.contains("credential")) {
        format!("no AWS credentials could be loaded ({last}); sign in, or set AWS_PROFILE")
    } else {
        format!("the service could not be reached ({last}); check the endpoint and the network")
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let code = if self.code.is_empty() {
            String::new()
        } else {
            format!(" with {}", clip(&self.code, 64))
        };
        write!(f, "{} failed{code}: {}", self.action, self.cause)
    }
}

impl Error for Refusal {}
