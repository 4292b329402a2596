//! What GitLab does beyond the protocol: it keeps a version for each serial, and answers two requests in its own way.
//!
//! Its REST API serves a version and does not list them, so they are counted down from the newest. Only a
//! recent GitLab tells their times, through GraphQL, and not to a job's token.

use std::collections::HashMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::settings::Endpoint;
use crate::backends::versions::{StoredVersion, VersionKind};
use crate::io::http::{Method, Reply, Request};
use crate::state::head::HEAD_BYTES;
use crate::state::lock_info::LockInfo;

/// A state whose serial was raised by hand would otherwise seem to have billions of versions.
const MOST_VERSIONS: usize = 10_000;

pub struct GitLabState<'a> {
    endpoint: &'a Endpoint,
    /// What stands before `/api` in its path.
    base: &'a str,
    project: String,
    name: String,
}

impl<'a> GitLabState<'a> {
    /// None for an address of any other form.
    pub fn at(endpoint: &'a Endpoint) -> Option<Self> {
        let (base, rest) = endpoint.url.path().split_once("/api/v4/projects/")?;
        let (project, name) = rest.split_once("/terraform/state/")?;
        let [project, name] =
            [project, name].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned());
        Some(Self {
            endpoint,
            base,
            project,
            name,
        })
    }

    pub fn version_request(&self, id: &str) -> Option<Request> {
        let mut url = self.endpoint.url.clone();
        url.set_path(&format!(
            "{}/versions/{}",
            url.path(),
            id.parse::<u64>().ok()?
        ));
        Some(
            Request::get("reading a version", url)
                .header_if("authorization", self.endpoint.authorization.as_deref()),
        )
    }

    /// GraphQL takes the password as a bearer token.
    pub fn times_request(&self) -> Option<Request> {
        let login = BASE64
            .decode(
                self.endpoint
                    .authorization
                    .as_ref()?
                    .strip_prefix("Basic ")?,
            )
            .ok()?;
        let (_, token) = str::from_utf8(&login).ok()?.split_once(':')?;

        let filter = match self.project.parse::<u64>() {
            Ok(id) => format!("ids: [\"gid://gitlab/Project/{id}\"]"),
            Err(_) => format!("fullPaths: [{}]", json!(self.project)),
        };
        let state = format!("terraformState(name: {})", json!(self.name));
        let query = format!(
            "{{ projects({filter}) {{ nodes {{ {state} {{ versions {{ nodes {{ serial createdAt }} }} }} }} }} }}"
        );

        let url = self
            .endpoint
            .url
            .join(&format!("{}/api/graphql", self.base))
            .ok()?;
        let request = Request::new("listing the state's versions", Method::POST, url);
        Some(
            request
                .bearer(token)
                .body("application/json", json!({ "query": query }).to_string()),
        )
    }
}

/// GitLab answers 404 both for a state that is not there and for a project that the token may not see.
pub fn check_project_is_seen(reply: Reply) -> anyhow::Result<()> {
    let refusal = reply.refusal(Some(
        "the project does not exist, or the token may not see it",
    ));
    let answer: Value =
        serde_json::from_slice(&reply.start(HEAD_BYTES as u64)?).unwrap_or_default();

    if answer["message"] == "404 Project Not Found" {
        Err(refusal)
    } else {
        Ok(())
    }
}

/// GitLab keeps only the ID, user and time of a lock, and fills in the rest from the request that it refuses.
pub fn without_echo(holder: LockInfo, asked: &LockInfo) -> LockInfo {
    if (&holder.operation, &holder.version, &holder.path)
        != (&asked.operation, &asked.version, &asked.path)
    {
        return holder;
    }
    LockInfo {
        id: holder.id,
        who: holder.who,
        created: holder.created,
        ..LockInfo::default()
    }
}

/// Some of them may not be there. `times` is the answer to [`GitLabState::times_request`].
pub fn versions(newest: Option<u64>, times: Option<Reply>) -> Vec<StoredVersion> {
    let answer: Value = times
        .and_then(|reply| reply.json().ok())
        .unwrap_or_default();
    let nodes =
        answer["data"]["projects"]["nodes"][0]["terraformState"]["versions"]["nodes"].as_array();
    let times: HashMap<u64, &str> = (nodes.into_iter().flatten())
        .filter_map(|node| node["serial"].as_u64().zip(node["createdAt"].as_str()))
        .collect();

    // A damaged state shows no serial. Within the page that GraphQL gave, the gaps are known.
    let newest = newest.max(times.keys().copied().max());
    let oldest_timed = times.keys().copied().min().unwrap_or(u64::MAX);
    let mut serials: Vec<u64> = times.keys().copied().collect();
    serials.extend(
        newest
            .into_iter()
            .flat_map(|newest| (0..=newest.min(oldest_timed)).rev().take(MOST_VERSIONS)),
    );
    serials.sort_unstable();
    serials.dedup();

    let version = |serial: u64| StoredVersion {
        serial: Some(serial),
        ..StoredVersion::new(
            VersionKind::Version,
            &serial.to_string(),
            times.get(&serial).copied(),
        )
    };
    serials.into_iter().rev().map(version).collect()
}
