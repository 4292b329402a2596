//! The two locks of the S3 backend: the `.tflock` object (the lock file) and the DynamoDB item.
//!
//! They do not see each other, so all that any root of the state uses are taken, in Terraform's order
//! and with one ID. A lock is only ever released if it is ours.

use anyhow::{Error, Result, anyhow};

use super::error::RequestError;
use super::items::{self, LOCK_ID, string};
use super::object::{Object, Table};
use crate::backends::s3::aws_cli;
use crate::backends::store::our_lock_record;
use crate::state::lock_info::LockInfo;
use crate::value::shell::Shell;

/// What a scan sees of a state's locks.
pub enum Sighting {
    Free,
    HeldBy {
        holder: LockInfo,
        /// The command that frees it, if it has no ID or is of a kind that the backend does not name.
        break_lock: Option<Vec<String>>,
    },
    /// To whoever may not list its key, S3 denies a lock file that is absent.
    FileDenied,
}

pub fn look(object: &Object, shell: Shell) -> Result<Sighting> {
    for table in &object.tables {
        if let Some(holder) = item_holder(object, table)? {
            let is_beyond_terraform = holder.id.is_empty() || table.location.has_table_from_flag;
            let break_lock = is_beyond_terraform
                .then(|| aws_cli::delete_lock_item(&table.location, &table.name, shell));
            return Ok(Sighting::HeldBy { holder, break_lock });
        }
    }

    let holder = if object.location.use_lockfile {
        file_holder(object)
    } else {
        Ok(unannounced_file_holder(object))
    };
    match holder {
        Err(error) if is_denied(&error) => Ok(Sighting::FileDenied),
        holder => Ok(holder?.map_or(Sighting::Free, |holder| {
            let location = &object.location;
            let is_beyond_terraform =
                holder.id.is_empty() || (location.from_backend && !location.use_lockfile);
            let break_lock = is_beyond_terraform.then(|| aws_cli::delete_lock_file(location));
            Sighting::HeldBy { holder, break_lock }
        })),
    }
}

/// Whether a request failed only because the IAM policy does not allow it.
pub fn is_denied(error: &Error) -> bool {
    error.downcast_ref().is_some_and(RequestError::is_denied)
}

fn item_holder(object: &Object, table: &Table) -> Result<Option<LockInfo>> {
    let info = items::read_attribute(object, table, object.location.lock_id(), "Info")?;
    Ok(info.map(|info| LockInfo::parse(info.as_bytes())))
}

fn file_holder(object: &Object) -> Result<Option<LockInfo>> {
    let Some(mut opened) = object.open(&object.location.lock_key())? else {
        return Ok(None);
    };
    Ok(Some(LockInfo::parse(&object.read_body(&mut opened)?)))
}

/// Another checkout may use a lock file where this one does not, so one counts if it can be seen. Not
/// being allowed to look is then no error.
fn unannounced_file_holder(object: &Object) -> Option<LockInfo> {
    file_holder(object).ok().flatten()
}

/// The locks that may be ours. Each is marked before it is asked for, because a request that fails
/// on the way back has still taken it.
pub struct OurLocks {
    object: Object,
    info: LockInfo,
    asked_for_file: bool,
    has_file: bool,
    /// In how many of the object's tables an item was asked for.
    tables_asked: usize,
}

impl OurLocks {
    pub fn none_yet(object: Object) -> Self {
        Self {
            info: our_lock_record(object.location.lock_id()),
            object,
            asked_for_file: false,
            has_file: false,
            tables_asked: 0,
        }
    }

    /// Takes every lock, or returns the holder of one. Whatever happens, `release` must follow.
    pub fn take(&mut self) -> Result<Option<LockInfo>> {
        let holder = if self.object.location.use_lockfile {
            self.take_file()?
        } else {
            unannounced_file_holder(&self.object)
        };
        if holder.is_some() {
            return Ok(holder);
        }

        for table in &self.object.tables {
            self.tables_asked += 1;
            if let Some(holder) = self.take_item(table)? {
                return Ok(Some(holder));
            }
        }
        Ok(None)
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
            Ok(_) => {
                self.has_file = true;
                Ok(None)
            }
            Err(error) if error.is_conflict() => Ok(self.unless_ours(self.visible_file_holder()?)),
            Err(error) => Err(error.into()),
        }
    }

    /// A lock file that is denied counts as absent, unless we know that we have written one.
    fn visible_file_holder(&self) -> Result<Option<LockInfo>> {
        match file_holder(&self.object) {
            Err(error) if is_denied(&error) && !self.has_file => Ok(None),
            holder => holder,
        }
    }

    fn take_item(&self, table: &Table) -> Result<Option<LockInfo>> {
        let object = &self.object;
        let request = table
            .dynamodb()
            .put_item()
            .table_name(&table.name)
            .condition_expression("attribute_not_exists(LockID)")
            .item(LOCK_ID, string(object.location.lock_id()))
            .item("Info", string(self.info.to_json()));

        match object.wait("dynamodb:PutItem", request.send()) {
            Ok(_) => Ok(None),
            Err(error) if error.is_conflict() => Ok(self.unless_ours(item_holder(object, table)?)),
            Err(error) => Err(error.into()),
        }
    }

    /// Who a request for a lock lost to. A retried request can lose to its own first attempt, and
    /// then the lock is ours. If the winner has already let go, it is an unknown holder.
    fn unless_ours(&self, holder: Option<LockInfo>) -> Option<LockInfo> {
        let holder = holder.unwrap_or_default();
        (holder.id != self.info.id).then_some(holder)
    }

    /// Tries to release every lock, even if one attempt fails.
    pub fn release(self) -> Result<()> {
        let mut released = self.release_file();
        for table in &self.object.tables[..self.tables_asked] {
            released = released.and(self.release_item(table));
        }

        released.map_err(|error| {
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
            && self
                .visible_file_holder()?
                .is_some_and(|holder| holder.id == self.info.id)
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

    fn release_item(&self, table: &Table) -> Result<()> {
        let object = &self.object;
        let request = table
            .dynamodb()
            .delete_item()
            .table_name(&table.name)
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
