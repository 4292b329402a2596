//! The schema of one version of a provider. It remembers how each module fits it, for all the roots of a run.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use semver::Version;

use super::conformance;
use super::misfit::{Certainty, Conformance, Misfit, MisfitKind};
use super::types::Shapes;
use crate::config::module::Module;
use crate::known::migrations;
use crate::value::addr::Provider;
use crate::value::memo::{ByIdentity, Memo};
use crate::value::release::Tool;

pub struct ProviderSchema {
    pub provider: Provider,
    pub version: Version,
    pub shapes: Shapes,
    checked: Memo<(ByIdentity<Module>, Tool), Arc<Conformance>>,
}

impl ProviderSchema {
    /// None unless the shapes are sound.
    pub fn new(provider: Provider, version: Version, shapes: Shapes) -> Option<Self> {
        shapes.is_sound().then(|| Self {
            provider,
            version,
            shapes,
            checked: Memo::default(),
        })
    }

    pub fn conformance(&self, module: &Arc<Module>, tool: Tool) -> Arc<Conformance> {
        self.checked.get((ByIdentity::of(module), tool), || {
            let mut names: Vec<&str> = module.providers.keys().map(String::as_str).collect();
            names.retain(|name| module.provider(name, tool).as_ref() == Some(&self.provider));
            let mut found = conformance::check(&self.shapes, module, &names);
            for misfit in found
                .misfits
                .iter_mut()
                .filter(|misfit| self.refuses_deprecated(misfit))
            {
                // `validate` passes while the value is unknown.
                (misfit.kind, misfit.certainty) = (MisfitKind::Retired, Certainty::IfReached);
            }
            self.drop_missing_successors(&mut found.misfits);
            Arc::new(found)
        })
    }

    /// A required argument that still has its old name is one fault, and not two.
    fn drop_missing_successors(&self, misfits: &mut Vec<Misfit>) {
        let renamed = misfits
            .iter()
            .filter(|misfit| misfit.kind == MisfitKind::UnknownArgument)
            .filter_map(|old| {
                let new_name = migrations::of(&self.provider, &old.cause())?
                    .change
                    .new_name()?;
                Some((old.subject.clone(), old.parent, new_name))
            });
        let renamed: HashSet<_> = renamed.collect();

        misfits.retain(|misfit| {
            misfit.kind != MisfitKind::MissingArgument
                || !renamed.contains(&(misfit.subject.clone(), misfit.parent, misfit.name()))
        });
    }

    fn refuses_deprecated(&self, misfit: &Misfit) -> bool {
        let refused_from = || {
            migrations::of(&self.provider, &misfit.cause())?
                .refused_from
                .as_ref()
        };
        misfit.is_deprecation() && refused_from().is_some_and(|first| *first <= self.version)
    }
}

/// As in "aws 6.46.0".
impl fmt::Display for ProviderSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.provider.name(), self.version)
    }
}
