//! Puts the outcome of reading one state into the model: the state, or the reason why it is missing.

use std::sync::Arc;

use super::state_reader::{Expectation, WantedState};
use crate::model::outlook::Outlook;
use crate::model::root::Root;
use crate::model::stored::{Snapshot, StateFile};
use crate::model::whereabouts::MissingState;
use crate::model::{Failure, Model};
use crate::state::Content;
use crate::value::path::FilePath;

/// It has no snapshot for something that turned out not to be a state.
pub type Reading = Result<Option<Arc<Snapshot>>, Failure>;

/// Records that a state was not read, for its root and for each environment that has it.
fn miss_state(root: &mut Root, path: &FilePath, reason: String) {
    for environment in &mut root.environments {
        if environment.states.contains(path) {
            environment.state_not_read = Some(reason.clone());
        }
    }
    root.state_not_read = Some(reason);
}

pub fn add_reading(model: &mut Model, state: WantedState, reading: Reading) {
    let WantedState {
        path,
        root,
        workspace,
        in_scope,
        if_refused,
        environment,
        expectation,
        ..
    } = state;
    match reading {
        Ok(Some(snapshot)) if if_refused.is_none() || is_any_state(&snapshot) => {
            let not_seen = snapshot
                .remote
                .as_ref()
                .and_then(|remote| remote.not_seen.clone());
            if let Some(notice) = not_seen.filter(|notice| !model.notices.contains(notice)) {
                model.notices.push(notice);
            }
            if let Some(root) = root {
                model.roots[root].states.push(model.states.len());
            }
            model.states.push(StateFile {
                is_listed: path.is_remote()
                    && workspace.is_none()
                    && expectation != Expectation::Named,
                path,
                root,
                workspace,
                in_scope,
                environment,
                is_stray: false,
                outlook: Outlook::default(),
                misfits: Vec::new(),
                snapshot,
            });
        }
        // To a stranger, a server may also say that there is no state, or show a page to sign in on.
        Ok(Some(_)) => miss_without_credentials(model, root, &path, "it is no state", if_refused),
        Ok(None) if if_refused.is_some() => {
            miss_without_credentials(model, root, &path, "there is no state", if_refused);
        }
        Err(failure) if if_refused.is_some() => {
            let cause = failure.message.split(';').next().unwrap_or_default();
            miss_without_credentials(model, root, &path, cause, if_refused);
        }
        Ok(None) => {
            if let Some((root, workspace)) = root.zip(workspace).filter(|_| in_scope) {
                model.roots[root].whereabouts.missing.push(MissingState {
                    path,
                    workspace,
                    environment,
                    trace: None,
                });
            }
        }
        Err(failure) => {
            if let Some(root) = root {
                miss_state(
                    &mut model.roots[root],
                    &path,
                    format!("{path} could not be read"),
                );
            }
            if in_scope {
                model.failures.push(failure);
            }
        }
    }
}

fn is_any_state(snapshot: &Snapshot) -> bool {
    match &snapshot.document.content {
        Content::Damaged(damage) => damage.resembles_state,
        Content::Other(_) | Content::Empty => false,
        Content::State(_) | Content::Encrypted => true,
    }
}

fn miss_without_credentials(
    model: &mut Model,
    root: Option<usize>,
    path: &FilePath,
    cause: &str,
    step: Option<String>,
) {
    if let Some((root, step)) = root.zip(step) {
        let reason = format!("{path} was asked for without credentials, and {cause}; {step}");
        miss_state(&mut model.roots[root], path, reason);
    }
}
