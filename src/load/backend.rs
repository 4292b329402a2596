//! Puts a root's backend together as `init` would.
//!
//! The arguments come from four places. From the weakest to the strongest they are: the backend that
//! the last `init` cached, the `backend` block, Terragrunt, and `--backend-config`.

use std::path::Path;

use super::loader::Loader;
use super::options::BackendFlag;
use crate::config::backend::{self, Argument, Arguments, BackendConfig};
use crate::config::module::Module;
use crate::config::terragrunt::Unit;
use crate::syntax::eval::Value;
use crate::value::path::FilePath;

impl Loader<'_> {
    pub fn complete_backend(
        &self,
        dir: &FilePath,
        module: &Module,
        unit: Option<&Unit>,
        cached: Option<&BackendConfig>,
    ) -> Option<BackendConfig> {
        let written = module.backend.as_ref();
        let generated = unit.and_then(|unit| unit.backend.as_ref());
        let mut backend = generated.or(written)?.clone();
        let from_flags: Arguments = self
            .options
            .backend_config
            .iter()
            .flat_map(|flag| self.flag_arguments(dir, flag))
            .collect();

        if let Some(written) = written
            && written.kind == backend.kind
        {
            fill_in(&mut backend, written);
        }
        if let Some(cached) = cached
            && cached.kind == backend.kind
            && !names_another_state(&from_flags, cached)
        {
            fill_in(&mut backend, cached);
            self.mark_disagreements(&mut backend, cached);
        }

        backend.arguments.extend(from_flags);
        Some(backend)
    }

    /// Where the block and the last `init` differ, either `-backend-config` overrode the block or
    /// the block was edited since. Which of the two cannot be told, so the value is unknown.
    fn mark_disagreements(&self, backend: &mut BackendConfig, cached: &BackendConfig) {
        let Some(kind) = self.shared.backends.named(&backend.kind) else {
            return;
        };

        for &name in kind.deciding_arguments() {
            let disagrees = cached
                .text(name)
                .is_some_and(|text| backend.text(name) != Some(text));
            if disagrees && let Some(argument) = backend.arguments.get_mut(name) {
                let why = "whether the backend block or the last `init` is right (--backend-config settles it)";
                argument.value = Value::Unknown(why.into());
            }
        }
    }

    fn flag_arguments(&self, dir: &FilePath, flag: &BackendFlag) -> Arguments {
        match flag {
            BackendFlag::Argument { name, value } => {
                one_argument(name, backend::parse_value(value))
            }
            // The file could have set anything. An unknown bucket keeps the state from being read.
            BackendFlag::File(path) => self.read_arguments_file(dir, path).unwrap_or_else(|| {
                one_argument(
                    "bucket",
                    Value::Unknown(format!("the unreadable or missing file {}", path.display())),
                )
            }),
        }
    }

    /// The file is looked for in the root, where `init` would look, and then in the working folder.
    fn read_arguments_file(&self, dir: &FilePath, path: &Path) -> Option<Arguments> {
        let disk = self.files.disk;
        let file = disk
            .resolve(&dir.real().join(path))
            .or_else(|| disk.resolve(path))?;
        let source = self.files.read(&file)?;

        match backend::parse_arguments(&source) {
            Ok(arguments) => Some(arguments),
            Err(error) => {
                let line = source.position(error.offset).line;
                self.files.fail(
                    &file,
                    format!("it does not parse at line {line}: {}", error.message),
                );
                None
            }
        }
    }
}

/// Takes from a weaker source what `backend` lacks or could not evaluate.
fn fill_in(backend: &mut BackendConfig, weaker: &BackendConfig) {
    for (name, argument) in &weaker.arguments {
        let own = backend
            .arguments
            .entry(name.clone())
            .or_insert_with(|| argument.clone());
        if own.value.is_unknown() && argument.value != Value::Null {
            own.value = argument.value.clone();
        }
    }
}

/// Whether the flags point at another state than the last `init` did. Its locks and credentials
/// then belong to some other environment, and must not be used.
fn names_another_state(from_flags: &Arguments, cached: &BackendConfig) -> bool {
    ["bucket", "key"].into_iter().any(|name| {
        from_flags
            .get(name)
            .is_some_and(|given| given.value.text().ok() != cached.text(name))
    })
}

fn one_argument(name: &str, value: Value) -> Arguments {
    Arguments::from([(
        name.to_owned(),
        Argument {
            value,
            written: None,
        },
    )])
}
