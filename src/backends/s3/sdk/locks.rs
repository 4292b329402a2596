//! The `.tflock` object and the DynamoDB item. They do not see each other, so both are taken where
//! the backend uses both, in Terraform's order and with one ID.

use std::env;

use anyhow::{Result, anyhow, ensure};

use super::error::Refusal;
use super::object::{Object, text};
use crate::state::lock_info::LockInfo;

/// The locks that may be ours. One is listed before it is asked for: a request that fails on the
/// way back has still taken it.
pub struct Held<'a> {
    object: &'a Object,
    info: LockInfo,
    file: bool,
    item: bool,
}

impl Object {
    fn file_holder(&self) -> Result<Option<LockInfo>> {
        let object = self.open(&self.location.lock_key())?;
        object
            .map(|mut object| Ok(LockInfo::parse(&self.body(&mut object)?)))
            .transpose()
    }

    fn item_holder(&self) -> Result<Option<LockInfo>> {
        Ok(self
            .item(self.location.lock_id(), "Info")?
            .map(|info| LockInfo::parse(info.as_bytes())))
    }

    /// Who holds either lock. With no backend to say which is in use, a `.tflock` counts if it can be seen.
    pub fn holder(&self) -> Result<Option<LockInfo>> {
        match self.item_holder()? {
            None if self.location.use_lockfile => self.file_holder(),
            None if !self.location.from_backend => Ok(self.file_holder().unwrap_or(None)),
            holder => Ok(holder),
        }
    }
}

impl<'a> Held<'a> {
    pub fn nothing(object: &'a Object) -> Self {
        let user = env::var("USER")
            .or_else(|_| env::var("USERNAME"))
            .unwrap_or("unknown".into());
        let who = format!("{user}@{}", gethostname::gethostname().to_string_lossy());
        Self {
            object,
            info: LockInfo::ours(
                uuid::Uuid::new_v4().to_string(),
                who,
                object.location.lock_id(),
            ),
            file: false,
            item: false,
        }
    }

    /// Takes every lock, or returns the holder of one. Whatever happens, `release` must follow.
    pub fn take(&mut self) -> Result<Option<LockInfo>> {
        let (object, location) = (self.object, &self.object.location);
        ensure!(
            location.table.is_some() || location.use_lockfile,
            "no lock is known for this state, so it was not written; give --dynamodb-table or --use-lockfile, or --lock=false if nothing else can be using it"
        );
        if location.use_lockfile {
            self.file = true;
            // Without a backend, the state shows which encryption a bucket policy may insist on.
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
            let outcome = object
                .wait(request.send())
                .map(drop)
                .map_err(Refusal::of("s3:PutObject"));
            if let Some(holder) = self.rival(outcome, || object.file_holder())? {
                return Ok(Some(holder));
            }
        } else if !location.from_backend
            && let Some(holder) = object.file_holder().unwrap_or(None)
        {
            return Ok(Some(holder));
        }
        let Some(table) = &location.table else {
            return Ok(None);
        };
        self.item = true;
        let request = object
            .dynamodb()
            .put_item()
            .table_name(table)
            .condition_expression("attribute_not_exists(LockID)");
        let request = request
            .item("LockID", text(location.lock_id()))
            .item("Info", text(self.info.to_json()));
        self.rival(
            object
                .wait(request.send())
                .map(drop)
                .map_err(Refusal::of("dynamodb:PutItem")),
            || object.item_holder(),
        )
    }

    /// A retried request can lose to its own first attempt.
    fn rival(
        &self,
        outcome: Result<(), Refusal>,
        holder: impl Fn() -> Result<Option<LockInfo>>,
    ) -> Result<Option<LockInfo>> {
        match outcome {
            Err(refusal) if refusal.is_conflict() => {
                Ok(Some(holder()?.unwrap_or_default()).filter(|holder| holder.id != self.info.id))
            }
            other => Ok(other.map(|()| None)?),
        }
    }

    /// Releases what is ours, and nothing else.
    pub fn release(self) -> Result<()> {
        let (file, item) = (self.release_file(), self.release_item());
        file.and(item).map_err(|error| {
            anyhow!("our lock may still be held ({error:#}); if it is, run `terraform force-unlock {}` in its root and workspace", self.info.id)
        })
    }

    fn release_file(&self) -> Result<()> {
        let (object, location) = (self.object, &self.object.location);
        if self.file
            && object
                .file_holder()?
                .is_some_and(|holder| holder.id == self.info.id)
        {
            let request = object
                .s3()
                .delete_object()
                .bucket(&location.bucket)
                .key(location.lock_key());
            object
                .wait(request.send())
                .map_err(Refusal::of("s3:DeleteObject"))?;
        }
        Ok(())
    }

    fn release_item(&self) -> Result<()> {
        let Some(table) = self.object.location.table.as_ref().filter(|_| self.item) else {
            return Ok(());
        };
        let request = self
            .object
            .dynamodb()
            .delete_item()
            .table_name(table)
            .key("LockID", text(self.object.location.lock_id()));
        let request = request
            .condition_expression("Info = :info")
            .expression_attribute_values(":info", text(self.info.to_json()));
        match self
            .object
            .wait(request.send())
            .map_err(Refusal::of("dynamodb:DeleteItem"))
        {
            Err(refusal)
                if !refusal.is_conflict() && refusal.code != "ResourceNotFoundException" =>
            {
                Err(refusal.into())
            }
            _ => Ok(()),
        }
    }
}
