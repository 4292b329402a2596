//! Names the cause of a failed request, with a next step.
//!
//! AWS's own messages are never shown, because the one about a wrong signature quotes the session token.

use std::error::Error;
use std::{fmt, iter};

use aws_sdk_s3::config::http::HttpResponse;
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};

use crate::io::http::HttpError;
use crate::value::words::clip;

#[derive(Debug)]
pub struct RequestError {
    /// The IAM action, such as `s3:GetObject`.
    action: &'static str,
    /// AWS's code, such as `NoSuchKey`. It is empty if no answer came.
    pub code: String,
    status: Option<u16>,
    cause: String,
}

impl RequestError {
    pub fn new<E>(action: &'static str, error: &SdkError<E, HttpResponse>) -> Self
    where
        E: ProvideErrorMetadata + Error + 'static,
    {
        let code = error.code().unwrap_or_default().to_owned();
        let response = error.raw_response();
        let cause = match response {
            Some(response) => cause_of_answer(&code, response),
            None => cause_of_silence(error),
        };
        Self {
            action,
            code,
            status: response.map(|response| response.status().as_u16()),
            cause,
        }
    }

    /// Whether the credentials were accepted, and their policy does not allow the request.
    pub fn is_denied(&self) -> bool {
        self.code == "AccessDenied"
    }

    /// Whether a store that speaks S3 lacks what the request asked for.
    pub fn is_unsupported(&self) -> bool {
        self.status == Some(501) || self.code == "NotImplemented"
    }

    /// Whether a conditional write lost to something that was already there.
    pub fn is_conflict(&self) -> bool {
        matches!(self.status, Some(409 | 412)) || self.code == "ConditionalCheckFailedException"
    }
}

fn cause_of_answer(code: &str, response: &HttpResponse) -> String {
    match (code, response.status().as_u16()) {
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
        ("AccessDenied" | "AccessDeniedException", _) | (_, 403) => {
            "access denied; the IAM policy must allow this action".into()
        }
        (
            "PermanentRedirect"
            | "AuthorizationHeaderMalformed"
            | "IllegalLocationConstraintException",
            _,
        )
        | (_, 301) => {
            let region = response
                .headers()
                .get("x-amz-bucket-region")
                .unwrap_or("that of the bucket");
            format!("wrong region; set `region` or AWS_REGION to {region}")
        }
        ("NoSuchBucket", _) => "the bucket does not exist; check its name and the account".into(),
        ("ResourceNotFoundException", _) => {
            "the DynamoDB table does not exist; check its name, the region and the account".into()
        }
        (
            "SlowDown"
            | "ThrottlingException"
            | "ProvisionedThroughputExceededException"
            | "RequestLimitExceeded",
            _,
        )
        | (_, 429) => {
            "it was throttled on every attempt; try again, or raise AWS_MAX_ATTEMPTS".into()
        }
        (_, 412) => "the object changed meanwhile; run it again".into(),
        (_, status) => format!("the service answered with status {status}"),
    }
}

/// Why no answer came: the request could not be signed, or could not be delivered.
fn cause_of_silence(error: &(dyn Error + 'static)) -> String {
    let chain = iter::successors(Some(error), |error| (*error).source());
    if let Some(own) = chain
        .clone()
        .find_map(|error| error.downcast_ref::<HttpError>())
    {
        return own.to_string();
    }

    let causes: Vec<String> = chain.map(ToString::to_string).collect();
    let innermost = causes.last().and_then(|cause| cause.lines().next());
    let innermost = clip(innermost.unwrap_or_default(), 120);

    if causes.iter().any(|cause| cause.contains("credential")) {
        format!("no AWS credentials could be loaded ({innermost}); sign in, or set AWS_PROFILE")
    } else {
        format!(
            "the service could not be reached ({innermost}); check the endpoint and the network"
        )
    }
}

impl fmt::Display for RequestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.action)?;
        if !self.code.is_empty() {
            write!(f, " with {}", clip(&self.code, 64))?;
        }
        write!(f, ": {}", self.cause)
    }
}

impl Error for RequestError {}
