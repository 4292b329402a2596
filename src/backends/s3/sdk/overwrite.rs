//! Replaces a state's object, and keeps the headers, encryption and tags that a plain write would wipe.
//!
//! Terraform's own write asks for less, and so works under a narrower IAM policy and in more stores.
//! Where such a policy or store refuses ours, it falls back step by step to what Terraform sends.

use aws_sdk_s3::operation::get_object::GetObjectOutput;
use aws_sdk_s3::types::Grant;
use bytes::Bytes;

use super::error::RequestError;
use super::object::Object;

const TAGS_UNSEEN: &str =
    "its tags may not be read, so any that it has are lost, as in Terraform's own writes";
const TAGS_IN_DOUBT: &str =
    "its tags are lost unless s3:PutObjectTagging is allowed, as in Terraform's own writes";
const TAGS_LOST: &str =
    "its tags were lost, as in Terraform's own writes, because s3:PutObjectTagging is denied";
const ACL_UNSEEN: &str =
    "its ACL may not be read, and is reset if it has one of its own, as in Terraform's own writes";
const ACL_LOST: &str =
    "the grants in its ACL are lost, as in Terraform's own writes; --acl sets a canned one";

#[derive(Default)]
pub enum Tags {
    #[default]
    None,
    /// As the query string that a write takes.
    Some(String),
    Denied,
}

pub struct Overwrite<'a> {
    pub object: &'a Object,
    pub bytes: Bytes,
    /// The object that is to be replaced, if there is one.
    pub old: Option<&'a GetObjectOutput>,
    /// Whether a lock keeps Terraform away, so that the write may go without its condition.
    pub is_locked: bool,
}

impl Overwrite<'_> {
    /// Returns a note if the tags had to be dropped.
    pub fn send(&self, tags: &Tags) -> Result<Option<&'static str>, RequestError> {
        let Tags::Some(tags) = tags else {
            return self.send_if_unchanged(None).map(|()| None);
        };

        match self.send_if_unchanged(Some(tags)) {
            Err(error) if error.is_denied() => {
                self.send_if_unchanged(None).map(|()| Some(TAGS_LOST))
            }
            other => other.map(|()| None),
        }
    }

    /// DigitalOcean Spaces fails every `If-Match` that has its quotes, and Backblaze B2 has none.
    fn send_if_unchanged(&self, tags: Option<&str>) -> Result<(), RequestError> {
        let Err(error) = self.put(tags, true) else {
            return Ok(());
        };
        if !self.is_locked || !(error.is_conflict() || error.is_unsupported()) {
            return Err(error);
        }

        let now = self.object.open(&self.object.location.key)?;
        if now.as_ref().map(|now| &now.e_tag) != self.old.map(|old| &old.e_tag) {
            return Err(error);
        }
        self.put(tags, false)
    }

    fn put(&self, tags: Option<&str>, is_conditional: bool) -> Result<(), RequestError> {
        let Self { object, old, .. } = self;

        let request = object.put_request(&object.location.key, self.bytes.clone(), *old);
        let request = match old {
            None => request.set_if_none_match(is_conditional.then(|| "*".to_owned())),
            Some(old) => request
                .set_if_match(old.e_tag.clone().filter(|_| is_conditional))
                .set_tagging(tags.map(str::to_owned))
                .set_metadata(old.metadata.clone())
                .set_content_type(old.content_type.clone())
                .set_cache_control(old.cache_control.clone())
                .set_content_disposition(old.content_disposition.clone())
                .set_content_language(old.content_language.clone())
                .set_storage_class(old.storage_class.clone()),
        };
        object.wait("s3:PutObject", request.send())?;
        Ok(())
    }
}

pub fn tags(object: &Object) -> Result<Tags, RequestError> {
    let location = &object.location;
    let request = object
        .s3()
        .get_object_tagging()
        .bucket(&location.bucket)
        .key(&location.key);

    let tags = match object.wait("s3:GetObjectTagging", request.send()) {
        Ok(answer) => answer.tag_set,
        Err(error) if error.is_denied() => return Ok(Tags::Denied),
        // Some stores that speak S3 have no tags at all.
        Err(error) if error.is_unsupported() => Vec::new(),
        // The object is missing, or its newest version marks a deletion.
        Err(error) if ["NoSuchKey", "MethodNotAllowed"].contains(&error.code.as_str()) => {
            Vec::new()
        }
        Err(error) => return Err(error),
    };
    if tags.is_empty() {
        return Ok(Tags::None);
    }

    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.extend_pairs(tags.iter().map(|tag| (&tag.key, &tag.value)));
    Ok(Tags::Some(query.finish().replace('+', "%20")))
}

/// What a write would lose of the object, or may.
pub fn possible_losses(object: &Object) -> Vec<String> {
    let of_tags = match tags(object) {
        Ok(Tags::Denied) => Some(TAGS_UNSEEN),
        Ok(Tags::Some(_)) => Some(TAGS_IN_DOUBT),
        Ok(Tags::None) | Err(_) => None,
    };
    of_tags
        .into_iter()
        .chain(loss_of_acl(object))
        .map(str::to_owned)
        .collect()
}

fn loss_of_acl(object: &Object) -> Option<&'static str> {
    let location = &object.location;
    if location.acl.is_some() {
        return None;
    }

    let request = object
        .s3()
        .get_object_acl()
        .bucket(&location.bucket)
        .key(&location.key);
    match object.wait("s3:GetObjectAcl", request.send()) {
        Ok(acl) => {
            let owner = acl.owner().and_then(|owner| owner.id());
            let mut grantees = acl.grants().iter().filter_map(Grant::grantee);
            grantees
                .any(|grantee| grantee.id() != owner)
                .then_some(ACL_LOST)
        }
        Err(error) => error.is_denied().then_some(ACL_UNSEEN),
    }
}
