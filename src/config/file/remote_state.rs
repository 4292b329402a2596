//! The `terraform_remote_state` data sources of a file, each as the backend that it reads.

use std::sync::Arc;

use crate::config::backend::{self, BackendConfig};
use crate::syntax::eval::Value;
use crate::syntax::view::{Block, Body};
use crate::value::source::Source;

pub struct RemoteState {
    /// The data source's name.
    pub name: String,
    /// It has no arguments unless `config` is written as an object.
    pub backend: BackendConfig,
    /// Whether `config` is written as an object whose keys are all plain.
    pub shows_every_argument: bool,
    /// Whether all of `config` is constant. Terraform then checks it even if it has no instances.
    pub is_constant: bool,
    /// Whether it has `count`, `for_each` or a `lifecycle` block, and so may have no instances.
    pub may_be_absent: bool,
}

impl RemoteState {
    /// Those whose `backend` is a constant.
    pub(super) fn read_all(source: &Arc<Source>, body: Body) -> Vec<Self> {
        body.blocks("data", 2)
            .iter()
            .filter(|block| block.labels[0] == "terraform_remote_state")
            .filter_map(|block| Self::read(source, block))
            .collect()
    }

    fn read(source: &Arc<Source>, block: &Block) -> Option<Self> {
        let body = block.body;
        let kind = body.attribute("backend")?.value;
        let config = body.attribute("config").map(|config| config.value);
        let entries = config
            .and_then(|config| config.entries())
            .unwrap_or_default();

        let mut arguments = backend::read_arguments(source, entries);
        if matches!(body, Body::Json(_)) {
            for argument in arguments.values_mut() {
                forget_if_template(&mut argument.value);
            }
        }

        let shows_every_argument =
            config.is_some_and(|config| matches!(config.constant(), Value::Object(_)));
        let is_constant = config.is_none()
            || (shows_every_argument
                && arguments.values().all(|argument| argument.value.is_known()));

        Some(Self {
            name: block.labels[1].to_owned(),
            backend: BackendConfig {
                kind: kind
                    .constant()
                    .text()
                    .ok()
                    .filter(|kind| !kind.contains("${"))?,
                span: source.span(kind.range()),
                arguments,
                blocks: Vec::new(),
            },
            shows_every_argument,
            is_constant,
            may_be_absent: body.attribute("count").is_some()
                || body.attribute("for_each").is_some()
                || body.nested("lifecycle").count() > 0,
        })
    }
}

/// In the JSON of a data source, unlike that of a backend, every string is a template.
fn forget_if_template(value: &mut Value) {
    match value {
        Value::String(text) if text.contains('{') => *value = Value::Unknown("a template".into()),
        Value::List(items) => items.iter_mut().for_each(forget_if_template),
        Value::Object(entries) => entries.values_mut().for_each(forget_if_template),
        _ => {}
    }
}
