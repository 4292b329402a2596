//! Reads from `providers schema -json` which resource types each provider has, and their versions.

use std::collections::HashMap;
use std::sync::Arc;

use serde::Deserialize;

use super::causes::{self, Stop};
use super::runner::Runner;
use crate::model::verification::{Obstacle, Stage};
use crate::value::addr::{Provider, ProviderSource};
use crate::value::release::Tool;

pub type Schemas = HashMap<Provider, Arc<ProviderSchema>>;

/// Each map is by resource type.
#[derive(Deserialize)]
pub struct ProviderSchema {
    #[serde(default)]
    pub resource_schemas: HashMap<String, Versioned>,
    #[serde(default)]
    pub resource_identity_schemas: HashMap<String, Versioned>,
}

#[derive(Deserialize)]
pub struct Versioned {
    #[serde(default)]
    pub version: u64,
}

#[derive(Deserialize)]
struct Document {
    #[serde(default)]
    provider_schemas: HashMap<String, ProviderSchema>,
}

/// The schemas of all the providers in a folder in which `init` has passed.
pub fn read(runner: &mut Runner, tool: Tool) -> Result<Schemas, Obstacle> {
    let output = runner.run(&["providers", "schema", "-json"])?;
    let Some(document) = output
        .json::<Document>()
        .filter(|_| output.status.success())
    else {
        let obstacle = Obstacle::new(
            "the schemas of its providers could not be read",
            "run `providers schema -json` by hand to see why",
        );
        return Err(match Stop::of(Stage::Schemas, &output) {
            Stop::Errors(_, errors) => causes::with_detail(obstacle, &errors[0]),
            Stop::Obstacle(_) => obstacle,
        });
    };

    let mut schemas = Schemas::new();
    for (address, schema) in document.provider_schemas {
        if let Ok(source) = address.parse::<ProviderSource>() {
            schemas.insert(source.resolve(tool), Arc::new(schema));
        }
    }
    Ok(schemas)
}
