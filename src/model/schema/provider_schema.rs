//! The schema of one version of a provider. It remembers how each module fits it, for all the roots of a run.

use std::fmt;
use std::sync::Arc;

use semver::Version;

use super::conformance;
use super::misfit::Conformance;
use super::types::Shapes;
use crate::config::module::Module;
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
            Arc::new(conformance::check(&self.shapes, module, &names))
        })
    }
}

/// As in "aws 6.46.0".
impl fmt::Display for ProviderSchema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.provider.name(), self.version)
    }
}
