//! The runs that one root needs: one for each state that was read, in each environment.

use crate::config::names::DEFAULT_WORKSPACE;
use crate::load::selected_workspace;
use crate::model::Model;
use crate::model::environment::Environment;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::stored::StateFile;
use crate::value::source::Encoding;

pub struct Case<'a> {
    pub environment: Option<&'a Environment>,
    /// None if the root or the environment has no state yet, or if that was not read.
    pub state: Option<&'a StateFile>,
    /// It is safe as the name of a folder.
    pub workspace: String,
    /// Whether nothing shows that the root is ever run in that workspace.
    pub is_workspace_guessed: bool,
}

pub fn cases_of<'a>(model: &'a Model, policy: &'a Policy, root: &'a Root) -> Vec<Case<'a>> {
    let mut states: Vec<&StateFile> = model.states_in_use(root).collect();
    if is_given_only_a_state(model, root) {
        states.retain(|file| file.in_scope);
    }

    if states.iter().any(|file| !is_unused_default(file)) {
        states.retain(|file| !is_unused_default(file) || root.environment_of(file).is_some());
    }

    let mut cases = Vec::new();
    for environment in root.environments.iter().filter(|_| root.in_scope) {
        let mut own = states.clone();
        own.retain(|file| environment.states.contains(&file.path));

        if own.is_empty() {
            cases.push(Case::new(policy, root, Some(environment), None));
        }
        let own = own.into_iter();
        cases.extend(own.map(|file| Case::new(policy, root, Some(environment), Some(file))));
    }

    states.retain(|file| !root.in_scope || root.environment_of(file).is_none());
    let others = states.into_iter();
    cases.extend(others.map(|file| Case::new(policy, root, root.environment_of(file), Some(file))));

    if cases.is_empty() {
        cases.push(Case::new(policy, root, None, None));
    }
    cases
}

/// Why the cases do not cover all the states that count, if they do not.
pub fn why_incomplete<'a>(model: &Model, root: &'a Root) -> Option<&'a str> {
    let not_read = root.state_not_read.as_deref();
    not_read.filter(|_| !is_given_only_a_state(model, root))
}

/// The root's other states are then not what was asked about.
fn is_given_only_a_state(model: &Model, root: &Root) -> bool {
    !root.in_scope && model.is_asked_about(root)
}

/// A root with named workspaces often has an empty state in `default`, and cannot run there.
fn is_unused_default(file: &StateFile) -> bool {
    file.workspace.as_deref() == Some(DEFAULT_WORKSPACE)
        && file.snapshot.document.encoding == Encoding::Utf8
        && file.state().is_some_and(|state| state.resources.is_empty())
}

impl<'a> Case<'a> {
    fn new(
        policy: &Policy,
        root: &Root,
        environment: Option<&'a Environment>,
        state: Option<&'a StateFile>,
    ) -> Self {
        let named = state
            .and_then(|file| file.workspace.clone())
            .or_else(|| policy.workspace.clone())
            .or_else(|| selected_workspace(root))
            .filter(|name| is_one_name(name));

        Self {
            environment,
            state,
            is_workspace_guessed: named.is_none(),
            workspace: named.unwrap_or_else(|| DEFAULT_WORKSPACE.to_owned()),
        }
    }
}

/// Whether the binary takes it for the name of a workspace, and it is that of one folder.
fn is_one_name(workspace: &str) -> bool {
    !matches!(workspace, "" | "." | "..")
        && workspace
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(c))
}
