//! The requests for the state of one workspace.
//!
//! A workspace's lock has no ID, and any run with the same token may release it. So ours is known by
//! its reason, and nothing is written or unlocked before that has been looked at.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use serde_json::json;

use super::api::{Document, JSON_API, Organization, Resource};
use super::state_version;
use crate::backends::rest::{NewState, Opened, StateObject, Surroundings, force_unlock};
use crate::backends::store::Receipt;
use crate::backends::versions::{StoredVersion, VersionKind};
use crate::io::http::{Method, Reply, Request};
use crate::model::stored::Remote;
use crate::state::head::{HEAD_BYTES, Head};
use crate::state::lock_info::LockInfo;
use crate::value::constraint::parse_version;
use crate::value::path::FilePath;

/// The server keeps a workspace locked while it works on a new version.
const UNLOCK_PAUSES: [Duration; 5] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
];

pub struct HcpState {
    pub organization: Arc<Organization>,
    pub workspace: String,
}

pub struct Current {
    workspace: Resource,
    version: Resource,
}

#[derive(Default)]
pub enum Lock {
    #[default]
    NotOurs,
    /// The request for it got no clear answer.
    InDoubt,
    Ours {
        workspace_id: String,
    },
}

enum Holder {
    Nobody,
    Us,
    Another,
    /// The server does not show the reason of a lock.
    Unknown,
}

impl Holder {
    fn is_not_us(&self) -> bool {
        matches!(self, Self::Nobody | Self::Another)
    }
}

impl HcpState {
    fn describe(&self) -> Result<Resource> {
        self.organization.workspace(&self.workspace)
    }

    fn download(&self, version: &Resource) -> Result<Reply> {
        let address = version.text("hosted-state-download-url").context(
            "that version of the state cannot be downloaded yet, or not with this token",
        )?;
        let request = Request::get("reading the state", self.organization.resolve(address)?);
        self.organization.send(request)?.success()
    }

    /// What `force-unlock` takes.
    fn lock_id(&self) -> String {
        format!(
            "{}/{}",
            self.organization.settings.organization, self.workspace
        )
    }

    fn act(
        &self,
        action: &'static str,
        workspace_id: &str,
        verb: &str,
        body: String,
    ) -> Result<Reply> {
        let url = self
            .organization
            .url(&["workspaces", workspace_id, "actions", verb])?;
        let request = Request::new(action, Method::POST, url).body(JSON_API, body);
        self.organization.send(request.retries(0))
    }

    fn lock_record(&self, workspace: &Resource) -> LockInfo {
        let locked_by = workspace.relationships["locked-by"]["data"]["id"].as_str();
        LockInfo {
            id: self.lock_id(),
            who: locked_by.unwrap_or_default().to_owned(),
            operation: workspace
                .text("locked-reason")
                .unwrap_or_default()
                .to_owned(),
            ..LockInfo::default()
        }
    }

    fn release(&self, workspace_id: &str, record: &LockInfo) -> Result<()> {
        // If it cannot be seen who has it, it is far more likely still ours than not.
        if self
            .describe()
            .is_ok_and(|workspace| holder_of(&workspace, record).is_not_us())
        {
            return Ok(());
        }

        let mut pauses = UNLOCK_PAUSES.iter();
        loop {
            let reply = self.act("releasing the lock", workspace_id, "unlock", String::new());
            let is_in_doubt = reply.as_ref().map_or(true, Reply::leaves_doubt);
            let is_denied = reply
                .as_ref()
                .is_ok_and(|reply| matches!(reply.status(), 401 | 403 | 404));
            let Err(error) = reply.and_then(Reply::success) else {
                return Ok(());
            };

            let pause = pauses.next().filter(|_| !is_denied);
            thread::sleep(pause.copied().unwrap_or_default());
            match holder_of(&self.describe()?, record) {
                Holder::Nobody | Holder::Another => return Ok(()),
                Holder::Unknown if is_in_doubt => return Err(error),
                Holder::Us | Holder::Unknown if pause.is_none() => return Err(error),
                Holder::Us | Holder::Unknown => {}
            }
        }
    }
}

impl StateObject for HcpState {
    type Version = Current;
    type Lock = Lock;

    const NEEDS_LOCK: bool = true;

    fn path(&self) -> FilePath {
        self.organization.path_of(&self.workspace)
    }

    fn open(&self) -> Result<Option<Opened<Current>>> {
        let organization = &self.organization;
        let workspace = self.describe()?;
        let url = organization.url(&["workspaces", &workspace.id, "current-state-version"])?;
        let reply = organization.send(Request::get("finding the state", url))?;

        if reply.status() == 404 {
            ensure!(
                !hides_state(&workspace),
                "the token may not read this workspace's state; it needs the permission to read state versions"
            );
            return Ok(None);
        }

        let version: Resource = reply.success()?.json::<Document<_>>()?.data;
        Ok(Some(Opened {
            reply: self.download(&version)?,
            version: Current { workspace, version },
        }))
    }

    fn versions(&self) -> Result<Vec<StoredVersion>> {
        let listed = self.organization.state_versions(&self.workspace)?;
        let versions = listed.iter().map(|version| StoredVersion {
            serial: version.attributes["serial"].as_u64(),
            ..StoredVersion::new(
                VersionKind::Version,
                &version.id,
                version.text("created-at"),
            )
        });
        Ok(versions.collect())
    }

    fn open_version(&self, id: &str) -> Result<Option<Reply>> {
        let request = Request::get(
            "finding a version",
            self.organization.url(&["state-versions", id])?,
        );
        let Some(reply) = self.organization.send(request)?.found()? else {
            return Ok(None);
        };
        self.download(&reply.json::<Document<_>>()?.data).map(Some)
    }

    fn surroundings(&self, current: Option<&Current>) -> Result<Surroundings> {
        let Some(Current { workspace, version }) = current else {
            return Ok(Surroundings::default());
        };

        Ok(Surroundings {
            holder: is_locked(workspace).then(|| self.lock_record(workspace)),
            remote: Remote {
                modified: version.text("created-at").map(str::to_owned),
                runs_with: release_of_runs(workspace),
                ..Remote::default()
            },
        })
    }

    fn lock(&self, record: &LockInfo, lock: &mut Lock) -> Result<Option<LockInfo>> {
        let workspace = self.describe()?;
        if is_locked(&workspace) {
            return Ok(Some(self.lock_record(&workspace)));
        }

        *lock = Lock::InDoubt;
        let body = json!({ "reason": reason(record) }).to_string();
        let reply = self.act("taking the lock", &workspace.id, "lock", body)?;
        if !reply.leaves_doubt() {
            *lock = Lock::NotOurs;
        }

        match reply.status() {
            409 => return Ok(Some(self.lock_record(&workspace))),
            404 => {
                return Err(reply.refusal(Some(
                    "the token needs the permission to lock this workspace",
                )));
            }
            _ => reply.success()?,
        };
        *lock = Lock::Ours {
            workspace_id: workspace.id,
        };
        Ok(None)
    }

    fn write(
        &self,
        new: NewState,
        old: Option<&Current>,
        record: Option<&LockInfo>,
    ) -> Result<Receipt> {
        let workspace = self.describe()?;
        ensure!(
            !record.is_some_and(|record| holder_of(&workspace, record).is_not_us()),
            "someone else has taken or broken the lock; run it again"
        );

        let url = self
            .organization
            .url(&["workspaces", &workspace.id, "state-versions"])?;
        // The server refuses another lineage unless it is forced. Whoever asks for such a write has been warned.
        let old_head = old
            .map(|old| self.download(&old.version)?.start(HEAD_BYTES as u64))
            .transpose()?;
        let is_forced =
            old_head.is_some_and(|old| Head::of(&old).lineage != Head::of(&new.bytes).lineage);
        let request = Request::new("writing the state", Method::POST, url)
            .body(JSON_API, state_version::body(&new, is_forced)?);

        let reply = self.organization.send(request)?;
        if reply.status() == 404 {
            return Err(reply.refusal(Some(
                "the token needs the permission to write state versions",
            )));
        }
        reply.success()?;

        Ok(Receipt {
            version_id: old.map(|old| old.version.id.clone()),
            ..Receipt::default()
        })
    }

    fn unlock(&self, record: &LockInfo, lock: &Lock) -> Result<()> {
        match lock {
            Lock::NotOurs => Ok(()),
            Lock::Ours { workspace_id } => self.release(workspace_id, record),
            Lock::InDoubt => {
                let workspace = self.describe()?;
                match holder_of(&workspace, record) {
                    Holder::Nobody | Holder::Another => Ok(()),
                    Holder::Us => self.release(&workspace.id, record),
                    Holder::Unknown => {
                        bail!("the workspace is locked, and the server does not say by what")
                    }
                }
            }
        }
    }

    fn how_to_unlock(&self, _: &LockInfo, _: &Lock) -> String {
        force_unlock(&self.lock_id())
    }
}

fn reason(record: &LockInfo) -> String {
    format!("{} by {} ({})", record.operation, record.who, record.id)
}

fn is_locked(workspace: &Resource) -> bool {
    workspace.attributes["locked"] == true
}

fn holder_of(workspace: &Resource, record: &LockInfo) -> Holder {
    match workspace.text("locked-reason") {
        _ if !is_locked(workspace) => Holder::Nobody,
        Some(reason) if reason.contains(&record.id) => Holder::Us,
        Some(_) => Holder::Another,
        None => Holder::Unknown,
    }
}

/// Whether a state that was not found is in fact there, or may be.
fn hides_state(workspace: &Resource) -> bool {
    workspace.attributes["permissions"]["can-read-state-versions"] == false
        || workspace.relationships["current-state-version"]["data"].is_object()
}

/// The setting is a version, `latest`, or a constraint such as `~> 0.12.0` that keeps to a minor release.
fn release_of_runs(workspace: &Resource) -> Option<Version> {
    if workspace.text("execution-mode") == Some("local") {
        return None;
    }

    let setting = workspace.text("terraform-version")?;
    let Some(lowest) = setting.strip_prefix("~>") else {
        return parse_version(setting);
    };
    let lowest = lowest.trim();
    let has_patch = lowest.split('.').count() == 3;
    let minor = parse_version(lowest).filter(|_| has_patch)?;
    Some(Version::new(minor.major, minor.minor, u64::MAX))
}
