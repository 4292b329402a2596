//! The runs that one root needs: one for each state that was read, in each environment.

use std::path::{Component, Path};

use crate::config::names::DEFAULT_WORKSPACE;
use crate::model::Model;
use crate::model::environment::Environment;
use crate::model::policy::Policy;
use crate::model::root::Root;
use crate::model::stored::StateFile;

pub struct Case<'a> {
    pub environment: Option<&'a Environment>,
    /// None if the root or the environment has no state yet, or if that was not read.
    pub state: Option<&'a StateFile>,
    /// It is safe as the name of a folder.
    pub workspace: &'a str,
}

pub fn cases_of<'a>(model: &'a Model, policy: &'a Policy, root: &'a Root) -> Vec<Case<'a>> {
    let mut states: Vec<&StateFile> = model.states_of(root).collect();
    // Where only a state was given, the root's own states are not what was asked about.
    if !root.in_scope && states.iter().any(|file| file.in_scope) {
        states.retain(|file| file.in_scope);
    }

    let mut cases = Vec::new();
    for environment in root.environments.iter().filter(|_| root.in_scope) {
        let mut own = states.clone();
        own.retain(|file| environment.states.contains(&file.path));

        if own.is_empty() {
            cases.push(Case::new(policy, Some(environment), None));
        }
        let own = own.into_iter();
        cases.extend(own.map(|file| Case::new(policy, Some(environment), Some(file))));
    }

    states.retain(|file| !root.in_scope || root.environment_of(&file.path).is_none());
    let others = states.into_iter();
    cases.extend(others.map(|file| Case::new(policy, root.environment_of(&file.path), Some(file))));

    if cases.is_empty() {
        cases.push(Case::new(policy, None, None));
    }
    cases
}

/// Why the cases do not cover all the states that count, if they do not.
pub fn why_incomplete<'a>(model: &Model, root: &'a Root) -> Option<&'a str> {
    let is_given_a_state = !root.in_scope && model.states_of(root).any(|file| file.in_scope);
    root.state_not_read.as_deref().filter(|_| !is_given_a_state)
}

impl<'a> Case<'a> {
    fn new(
        policy: &'a Policy,
        environment: Option<&'a Environment>,
        state: Option<&'a StateFile>,
    ) -> Self {
        let of_state = state.and_then(|file| file.workspace.as_deref());
        let named = of_state.or(policy.workspace.as_deref());

        Self {
            environment,
            state,
            workspace: named.filter(is_one_name).unwrap_or(DEFAULT_WORKSPACE),
        }
    }
}

fn is_one_name(workspace: &&str) -> bool {
    let parts: Vec<Component> = Path::new(workspace).components().collect();
    matches!(parts[..], [Component::Normal(_)])
}
