//! The two locks of the S3 backend: the `.tflock` object (the lock file) and the DynamoDB item.
//!
//! They do not see each other, so where the backend uses both, both are taken, in Terraform's order
//! and with one ID. A lock is only ever released if it is ours.

use std::env;

use anyhow::{Result, anyhow, ensure};

use super::error::RequestError;
use super::items::{self, LOCK_ID, string};
use super::object::Object;
use crate::state::lock_info::LockInfo;

/// Who holds either lock, if anyone.
pub fn holder(object: &Object) -> Result<Option<LockInfo>> {
    if let Some(holder) = item_holder(object)? {
        return Ok(Some(holder));
    }
    if object.location.use_lockfile {
        return file_holder(object);
    }
    Ok(unannounced_file_holder(object))
}

fn item_holder(object: &Object) -> Result<Option<LockInfo>> {
    let info = items::read_attribute(object, object.location.lock_id(), "Info")?;
    Ok(info.map(|info| LockInfo::parse(info.as_bytes())))
}

fn file_holder(object: &Object) -> Result<Option<LockInfo>> {
    let Some(mut opened) = object.open(&object.location.lock_key())? else {
        return Ok(None);
    };
    Ok(Some(LockInfo::parse(&object.read_body(&mut opened)?)))
}

/// With no backend block to say whether a lock file is in use, one counts if it can be seen. Not
/// being allowed to look is then no error.
fn unannounced_file_holder(object: &Object) -> Option<LockInfo> {
    if object.location.from_backend {
        return None;
    }
    file_holder(object).ok().flatten()
}

/// The locks that may be ours. Each is marked before it is asked for, because a request that fails
/// on the way back has still taken it.
pub struct OurLocks {
    object: Object,
    info: LockInfo,
    asked_for_file: bool,
    asked_for_item: bool,
}

impl OurLocks {
    pub fn none_yet(object: Object) -> Self {
        let user = env::var("USER")
            .or_else(|_| env::var("USERNAME"))
            .unwrap_or("unknown".into());
        let who = format!("{user}@{}", gethostname::gethostname().to_string_lossy());
        let info = LockInfo::ours(
            uuid::Uuid::new_v4().to_string(),
            who,
            object.location.lock_id(),
        );
        Self {
            object,
            info,
            asked_for_file: false,
            asked_for_item: false,
        }
    }

    /// Takes every lock, or returns the holder of one. Whatever happens, `release` must follow.
    pub fn take(&mut self) -> Result<Option<LockInfo>> {
        let location = &self.object.location;
        ensure!(
            location.table.is_some() || location.use_lockfile,
            "no lock is known for this state, so it was not written; give --dynamodb-table or --use-lockfile, \
             or --lock=false if nothing else can be using it"
        );

        let holder = if location.use_lockfile {
            self.take_file()?
        } else {
            unannounced_file_holder(&self.object)
        };
        if holder.is_some() {
            return Ok(holder);
        }
        self.take_item()
    }

    fn take_file(&mut self) -> Result<Option<LockInfo>> {
        self.asked_for_file = true;
        let object = &self.object;
        let location = &object.location;

        // Without a backend block, the state shows which encryption a bucket policy may insist on.
        let like = if location.from_backend {
            None
        } else {
            object.open(&location.key)?
        };
        let request = object
            .put_request(
                &location.lock_key(),
                self.info.to_json().into(),
                like.as_ref(),
            )
            .if_none_match("*");

        match object.wait("s3:PutObject", request.send()) {
            Ok(_) => Ok(None),
            Err(error) if error.is_conflict() => Ok(self.unless_ours(file_holder(object)?)),
            Err(error) => Err(error.into()),
        }
    }

    fn take_item(&mut self) -> Result<Option<LockInfo>> {
        let object = &self.object;
        let Some(table) = &object.location.table else {
            return Ok(None);
        };
        self.asked_for_item = true;

        let request = object
            .dynamodb()
            .put_item()
            .table_name(table)
            .condition_expression("attribute_not_exists(LockID)")
            .item(LOCK_ID, string(object.location.lock_id()))
            .item("Info", string(self.info.to_json()));

        match object.wait("dynamodb:PutItem", request.send()) {
            Ok(_) => Ok(None),
            Err(error) if error.is_conflict() => Ok(self.unless_ours(item_holder(object)?)),
            Err(error) => Err(error.into()),
        }
    }

    /// Who a request for a lock lost to. A retried request can lose to its own first attempt, and
    /// then the lock is ours. If the winner has already let go, it is an unknown holder.
    fn unless_ours(&self, holder: Option<LockInfo>) -> Option<LockInfo> {
        let holder = holder.unwrap_or_default();
        (holder.id != self.info.id).then_some(holder)
    }

    /// Tries to release both locks, even if the first attempt fails.
    pub fn release(self) -> Result<()> {
        let file = self.release_file();
        let item = self.release_item();
        file.and(item).map_err(|error| {
            anyhow!(
                "our lock may still be held ({error:#}); if it is, run `terraform force-unlock {}` \
                 in its root and workspace",
                self.info.id
            )
        })
    }

    fn release_file(&self) -> Result<()> {
        let object = &self.object;
        if self.asked_for_file
            && file_holder(object)?.is_some_and(|holder| holder.id == self.info.id)
        {
            let request = object
                .s3()
                .delete_object()
                .bucket(&object.location.bucket)
                .key(object.location.lock_key());
            object.wait("s3:DeleteObject", request.send())?;
        }
        Ok(())
    }

    fn release_item(&self) -> Result<()> {
        let object = &self.object;
        let Some(table) = &object.location.table else {
            return Ok(());
        };
        if !self.asked_for_item {
            return Ok(());
        }

        let request = object
            .dynamodb()
            .delete_item()
            .table_name(table)
            .key(LOCK_ID, string(object.location.lock_id()))
            .condition_expression("Info = :info")
            .expression_attribute_values(":info", string(self.info.to_json()));
        match object.wait("dynamodb:DeleteItem", request.send()) {
            Err(error) if !was_never_ours(&error) => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// Whether a failed release shows that the item is someone else's, or that there is no such table.
fn was_never_ours(error: &RequestError) -> bool {
    error.is_conflict() || error.code == "ResourceNotFoundException"
}
