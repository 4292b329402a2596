//! The requests for one state in the `http` backend.
//!
//! Some servers release a lock whoever asks, so none is released unless it is known to be ours.

use std::sync::Arc;

use anyhow::Result;

use super::gitlab::{self, GitLabState};
use super::settings::{Endpoint, Settings};
use crate::backends::rest::{NewState, Opened, StateObject, Surroundings, force_unlock};
use crate::backends::sharers::Sharers;
use crate::backends::store::Receipt;
use crate::backends::versions::StoredVersion;
use crate::io::http::{Http, Method, Network, Reply, Request, Trust};
use crate::state::head::{HEAD_BYTES, Head};
use crate::state::lock_info::LockInfo;
use crate::value::hash::StateDigest;
use crate::value::memo::Memo;
use crate::value::path::FilePath;

const JSON: &str = "application/json";
/// The statuses with which a server says that someone holds the lock.
const HELD: [u16; 2] = [409, 423];

/// What all the states of a run share.
#[derive(Default)]
pub struct Connections {
    clients: Memo<Trust, Arc<Http>>,
    sharers: Sharers<Settings>,
}

pub struct HttpState {
    settings: Settings,
    connections: Arc<Connections>,
}

/// One of the locks that the roots which share a state name for it.
pub struct AskedLock {
    settings: Settings,
    lock: Endpoint,
    unlock: Endpoint,
    /// False if the request for it got no clear answer.
    is_ours: bool,
}

impl HttpState {
    pub fn new(settings: Settings, connections: &Arc<Connections>) -> Self {
        connections.sharers.add(settings.path(), settings.clone());
        Self {
            settings,
            connections: Arc::clone(connections),
        }
    }

    fn send(&self, settings: &Settings, request: Request) -> Result<Reply> {
        let client = self.connections.clients.get(settings.trust.clone(), || {
            Arc::new(Http::for_states(Network {
                trust: settings.trust.clone(),
                ..Network::default()
            }))
        });

        let headers = settings.headers.iter();
        let headers = headers.map(|(name, value)| (name.as_str(), value.as_str()));
        client.send(request.headers(headers).retries(settings.retries))
    }

    /// Each lock once, in an order that every run agrees on.
    fn locks(&self) -> Vec<AskedLock> {
        let sharers = self.connections.sharers.of(&self.path()).into_iter();
        let mut locks: Vec<AskedLock> = sharers
            .filter_map(|settings| {
                Some(AskedLock {
                    lock: settings.lock.clone()?,
                    unlock: settings.unlock.clone()?,
                    is_ours: false,
                    settings,
                })
            })
            .collect();

        locks.sort_by(|a, b| a.lock.url.cmp(&b.lock.url));
        locks.dedup_by(|a, b| a.lock.url == b.lock.url);
        locks
    }

    fn ask_for(&self, asked: &AskedLock, record: &LockInfo) -> Result<Reply> {
        self.send(
            &asked.settings,
            with_record("taking the lock", &asked.lock, record),
        )
    }

    fn release(&self, asked: &AskedLock, record: &LockInfo) -> Result<()> {
        // Asking again is the only way to learn who has it.
        if !asked.is_ours && other_holder(self.ask_for(asked, record)?, record)?.is_some() {
            return Ok(());
        }

        let request = with_record("releasing the lock", &asked.unlock, record);
        let reply = self.send(&asked.settings, request)?;
        // GitLab refuses to release a lock that an earlier attempt has released.
        if HELD.contains(&reply.status()) && reply.leaves_doubt() {
            return Ok(());
        }
        reply.success().map(drop)
    }
}

impl StateObject for HttpState {
    type Version = ();
    type Lock = Vec<AskedLock>;

    fn path(&self) -> FilePath {
        self.settings.path()
    }

    fn open(&self) -> Result<Option<Opened<()>>> {
        let mut request = request_to("reading the state", &self.settings.state);
        request.method = Method::GET;

        let reply = self.send(&self.settings, request)?;
        match reply.status() {
            204 => Ok(None),
            404 => gitlab::check_project_is_seen(reply).map(|()| None),
            200 => Ok(Some(Opened { reply, version: () })),
            _ => Err(reply.refusal(None)),
        }
    }

    /// Only GitLab keeps any.
    fn versions(&self) -> Result<Vec<StoredVersion>> {
        let Some(state) = GitLabState::at(&self.settings.state) else {
            return Ok(Vec::new());
        };
        let Some(current) = self.open()? else {
            return Ok(Vec::new());
        };

        let newest = Head::of(&current.reply.start(HEAD_BYTES as u64)?).serial;
        let times = state
            .times_request()
            .and_then(|request| self.send(&self.settings, request).ok());
        Ok(gitlab::versions(newest, times))
    }

    fn open_version(&self, id: &str) -> Result<Option<Reply>> {
        match GitLabState::at(&self.settings.state).and_then(|state| state.version_request(id)) {
            Some(request) => self.send(&self.settings, request)?.found(),
            None => Ok(None),
        }
    }

    fn surroundings(&self, _: Option<&()>) -> Result<Surroundings> {
        Ok(Surroundings::default())
    }

    fn why_no_lock(&self) -> Option<String> {
        let reason = "the backend has no `lock_address` and `unlock_address`; add them, or give \
                      --lock=false if nothing else can be using the state";
        self.locks().is_empty().then(|| reason.to_owned())
    }

    fn lock(&self, record: &LockInfo, taken: &mut Self::Lock) -> Result<Option<LockInfo>> {
        for mut asked in self.locks() {
            let reply = self.ask_for(&asked, record);
            let is_in_doubt = reply.as_ref().map_or(true, Reply::leaves_doubt);
            let holder = reply.and_then(|reply| other_holder(reply, record));

            asked.is_ours = matches!(holder, Ok(None));
            if asked.is_ours || (holder.is_err() && is_in_doubt) {
                taken.push(asked);
            }
            if let Some(holder) = holder? {
                return Ok(Some(holder));
            }
        }
        Ok(None)
    }

    fn write(&self, new: NewState, _: Option<&()>, record: Option<&LockInfo>) -> Result<Receipt> {
        let request = request_to("writing the state", &self.settings.state)
            .query_if("ID", record.map(|record| record.id.as_str()))
            .header("content-md5", &new.digest.to_base64())
            .body(JSON, new.bytes);

        self.send(&self.settings, request)?.success()?;
        Ok(Receipt::default())
    }

    /// Tries to release every lock, even if one attempt fails.
    fn unlock(&self, record: &LockInfo, taken: &Self::Lock) -> Result<()> {
        let results: Vec<_> = taken
            .iter()
            .map(|asked| self.release(asked, record))
            .collect();
        results.into_iter().collect()
    }

    /// The ID comes from whoever took the lock, so only a plain one is put into a command.
    fn how_to_free(&self, holder: &LockInfo) -> Option<String> {
        let is_plain = uuid::Uuid::try_parse(&holder.id).is_ok();
        Some(force_unlock(if is_plain { &holder.id } else { "LOCK-ID" }))
    }

    fn how_to_unlock(&self, record: &LockInfo, _: &Self::Lock) -> String {
        force_unlock(&record.id)
    }
}

fn request_to(action: &'static str, endpoint: &Endpoint) -> Request {
    Request::new(action, endpoint.method.clone(), endpoint.url.clone())
        .header_if("authorization", endpoint.authorization.as_deref())
}

fn with_record(action: &'static str, endpoint: &Endpoint, record: &LockInfo) -> Request {
    let body = record.to_json();
    request_to(action, endpoint)
        .header("content-md5", &StateDigest::of(body.as_bytes()).to_base64())
        .body(JSON, body)
}

/// Reads the answer to a request for a lock. A retry can lose to its own first attempt, and then the
/// lock is ours.
fn other_holder(reply: Reply, record: &LockInfo) -> Result<Option<LockInfo>> {
    match reply.status() {
        200 => Ok(None),
        status if HELD.contains(&status) => {
            let (is_in_doubt, refusal) = (
                reply.leaves_doubt(),
                reply.refusal(Some("it did not say who holds it")),
            );
            let holder = LockInfo::parse(&reply.bytes()?);
            if holder.id.is_empty() && is_in_doubt {
                return Err(refusal);
            }
            Ok((holder.id != record.id).then(|| gitlab::without_echo(holder, record)))
        }
        _ => Err(reply.refusal(None)),
    }
}
