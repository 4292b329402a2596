//! Puts a root's backend together as `init` would.
//!
//! The arguments come from four places. From the weakest to the strongest they are: the backend that
//! the last `init` cached, the `backend` block, Terragrunt, and `--backend-config`. For an
//! environment, its file outranks them all and the cached backend does not count.

use std::path::Path;

use super::loader::Loader;
use super::options::BackendFlag;
use crate::config::backend::{self, Argument, Arguments, BackendConfig, TERRAGRUNT_ROLE};
use crate::config::backend_pointer::{Edited, edit_since_init, is_same};
use crate::config::module::Module;
use crate::config::terragrunt::Unit;
use crate::known::backends::{place_names, server_names};
use crate::model::root::Root;
use crate::syntax::eval::{Reason, Value};
use crate::value::path::FilePath;

/// All that a root's own files say about its backend.
pub struct BackendSources<'a> {
    pub dir: &'a FilePath,
    pub module: &'a Module,
    pub unit: Option<&'a Unit>,
    pub cached: Option<&'a BackendConfig>,
    /// The files of `--backend-config` that do not count, because each is an environment of its own.
    pub other_environments: &'a [FilePath],
}

/// What it means if a root lacks a file that `--backend-config` names.
#[derive(Clone, Copy, PartialEq)]
pub enum MissingFile {
    /// The file could have set anything, so the state's place is unknown.
    HidesTheState,
    /// The file is meant for other roots.
    IsPassedOver,
}

impl<'a> BackendSources<'a> {
    pub fn of(root: &'a Root) -> Self {
        Self {
            dir: &root.dir,
            module: root.module(),
            unit: root.unit.as_deref(),
            cached: root.cached_backend.as_ref(),
            other_environments: &[],
        }
    }

    /// The backend as the block and Terragrunt give it.
    pub fn as_written(&self) -> Option<BackendConfig> {
        let in_module = self.module.backend.as_ref();
        let of_unit = self.unit.and_then(|unit| unit.backend.as_ref());
        let mut backend = of_unit.or(in_module)?.clone();

        if let Some(in_module) = in_module
            && in_module.kind == backend.kind
        {
            fill_in(&mut backend, in_module);
        }
        if let Some(role) = self.unit.and_then(|unit| unit.iam_role.clone()) {
            backend
                .arguments
                .extend(one_argument(TERRAGRUNT_ROLE, role));
        }
        if self.unit.is_some_and(|unit| unit.sets_backend_by_arguments) {
            let unknown = unknown_place(&backend, "Terragrunt's `extra_arguments`".into());
            backend.arguments.extend(unknown);
        }
        Some(backend)
    }
}

impl Loader<'_> {
    pub fn complete_backend(
        &self,
        sources: &BackendSources,
        missing: MissingFile,
    ) -> Option<BackendConfig> {
        let mut backend = sources.as_written()?;
        let from_flags = self.arguments_from_flags(sources, &backend, missing);

        if let Some(cached) = sources.cached
            && cached.kind == backend.kind
            && !names_another_state(&from_flags, cached)
            && !names_another_server(&backend, &from_flags, cached)
        {
            match edit_since_init(&backend, cached) {
                Some(Edited::AllOfIt) => {}
                Some(Edited::BesideFlags) => fill_in(&mut backend, cached),
                None => {
                    fill_in(&mut backend, cached);
                    self.mark_disagreements(&mut backend, cached);
                }
            }
        }

        backend.arguments.extend(from_flags);
        Some(backend)
    }

    pub fn arguments_from_flags(
        &self,
        sources: &BackendSources,
        backend: &BackendConfig,
        missing: MissingFile,
    ) -> Arguments {
        let flags = self.options.backend_config.iter();
        flags
            .flat_map(|flag| self.flag_arguments(sources, flag, backend, missing))
            .collect()
    }

    /// Where the block and the last `init` differ, either `-backend-config` overrode the block or
    /// the block was edited since. Where its checksum does not show an edit, the value is unknown.
    fn mark_disagreements(&self, backend: &mut BackendConfig, cached: &BackendConfig) {
        let Some(kind) = self.shared.backends.named(&backend.kind) else {
            return;
        };

        for &name in kind.deciding_arguments() {
            let disagrees = cached.sets_all(&[name])
                && !backend
                    .get(name)
                    .is_some_and(|own| is_same(own, cached.get(name)));
            if disagrees && let Some(argument) = backend.arguments.get_mut(name) {
                argument.value = Value::Unknown(Reason::Disputed);
            }
        }
    }

    fn flag_arguments(
        &self,
        sources: &BackendSources,
        flag: &BackendFlag,
        backend: &BackendConfig,
        missing: MissingFile,
    ) -> Arguments {
        let path = match flag {
            BackendFlag::Argument { name, value } => {
                return one_argument(name, backend::parse_value(&self.expand(value, sources.dir)));
            }
            BackendFlag::File(path) => path,
        };

        let file = self.find_flag_file(sources.dir, path);
        let is_passed_over = match &file {
            Some(file) => sources.other_environments.contains(file),
            None => missing == MissingFile::IsPassedOver,
        };
        if is_passed_over {
            return Arguments::new();
        }

        let arguments = file.and_then(|file| self.read_arguments_file(&file));
        arguments.unwrap_or_else(|| {
            let why = format!(
                "the unreadable or missing file {}",
                BackendFlag::shown_file(path)
            );
            unknown_place(backend, why)
        })
    }

    /// The file is looked for in the root, where `init` would look, and then in the working folder.
    pub fn find_flag_file(&self, dir: &FilePath, path: &Path) -> Option<FilePath> {
        let path = path
            .to_str()
            .map_or(path.to_owned(), |text| self.expand(text, dir).into());
        let disk = self.files.disk;
        disk.resolve(&dir.real().join(&path))
            .or_else(|| disk.resolve(&path))
    }

    fn expand(&self, text: &str, dir: &FilePath) -> String {
        BackendFlag::expand(text, dir.real(), &self.options.naming.working_dir)
    }

    pub fn read_arguments_file(&self, file: &FilePath) -> Option<Arguments> {
        let source = self.files.read(file)?;

        match backend::parse_arguments(&source) {
            Ok(arguments) => Some(arguments),
            Err(error) => {
                let line = source.position(error.offset).line;
                self.files.fail(
                    file,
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
    place_names(&cached.kind).into_iter().any(|name| {
        from_flags
            .get(name)
            .is_some_and(|given| !is_same(&given.value, cached.get(name)))
    })
}

/// Whether the server has changed since the last `init`, whose credentials are then for another one.
/// If the block and that `init` each name one, `mark_disagreements` deals with it.
fn names_another_server(
    block: &BackendConfig,
    from_flags: &Arguments,
    cached: &BackendConfig,
) -> bool {
    server_names(&cached.kind)
        .iter()
        .any(|&name| match from_flags.get(name) {
            Some(given) => !is_same(&given.value, cached.get(name)),
            None => block.text(name).is_some() && cached.text(name).is_none(),
        })
}

/// An argument that keeps the state from being read, and says why.
fn unknown_place(backend: &BackendConfig, why: String) -> Arguments {
    let names = place_names(&backend.kind);
    one_argument(
        names.first().unwrap_or(&"organization"),
        Value::unknown(why),
    )
}

fn one_argument(name: &str, value: Value) -> Arguments {
    Arguments::from([(name.to_owned(), Argument::computed(value))])
}
