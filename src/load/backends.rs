//! Puts a root's backend together from its block, Terragrunt, the pointer and `--backend-config`.

use super::{BackendFlag, Loader};
use crate::backends::s3::location::Location;
use crate::config::backend::{self, Argument, Arguments, BackendConfig};
use crate::model::root::Root;
use crate::syntax::SyntaxError;
use crate::syntax::eval::Value;
use crate::value::path::FilePath;

impl Loader<'_> {
    /// The block's arguments, completed as `init` would complete them.
    pub fn backend(
        &self,
        dir: &FilePath,
        written: Option<&BackendConfig>,
        generated: Option<&BackendConfig>,
        pointer: Option<&BackendConfig>,
    ) -> Option<BackendConfig> {
        let mut backend = generated.or(written)?.clone();
        let given: Arguments = self
            .options
            .backend_config
            .iter()
            .flat_map(|given| self.given_arguments(dir, given))
            .collect();
        let is_elsewhere = |pointer: &BackendConfig| {
            ["bucket", "key"].iter().any(|name| {
                given
                    .get(*name)
                    .is_some_and(|given| given.value.text().ok() != pointer.text(name))
            })
        };
        let same_kind = |other: &&BackendConfig| other.kind == backend.kind;
        let (written, pointer) = (
            written.filter(same_kind),
            pointer
                .filter(same_kind)
                .filter(|pointer| !is_elsewhere(pointer)),
        );
        for (name, argument) in written
            .iter()
            .chain(&pointer)
            .flat_map(|other| &other.arguments)
        {
            let own = backend
                .arguments
                .entry(name.clone())
                .or_insert_with(|| argument.clone());
            if own.value.is_unknown() && argument.value != Value::Null {
                own.value = argument.value.clone();
            }
        }
        // `-backend-config` overrides the block, and so does an edit since `init`; which happened cannot be told.
        for name in [
            "bucket",
            "key",
            "dynamodb_table",
            "use_lockfile",
            "workspace_key_prefix",
            "profile",
            "role_arn",
            "endpoint",
        ] {
            if pointer
                .and_then(|pointer| pointer.text(name))
                .is_some_and(|text| backend.text(name) != Some(text))
            {
                let why = "whether the backend block or the last `init` is right (--backend-config settles it)";
                backend
                    .arguments
                    .entry(name.to_owned())
                    .and_modify(|argument| argument.value = Value::Unknown(why.into()));
            }
        }
        backend.arguments.extend(given);
        Some(backend)
    }

    /// A file is looked for in the root, where `init` would look, and then in the working folder.
    fn given_arguments(&self, dir: &FilePath, given: &BackendFlag) -> Arguments {
        let single = |name: &str, value| {
            Arguments::from([(
                name.to_owned(),
                Argument {
                    value,
                    written: None,
                },
            )])
        };
        let path = match given {
            BackendFlag::Pair(name, text) => return single(name, backend::parse_value(text)),
            BackendFlag::File(path) => path,
        };
        let file = self
            .disk
            .resolve(&dir.real().join(path))
            .or_else(|| self.disk.resolve(path));
        let parsed = file
            .and_then(|file| self.disk.read(&file))
            .and_then(|source| {
                let refuse = |error: SyntaxError| {
                    self.disk.fail(
                        &source.path,
                        format!(
                            "it does not parse at line {}: {}",
                            source.position(error.offset).line,
                            error.message
                        ),
                    );
                };
                backend::parse_arguments(&source).map_err(refuse).ok()
            });
        parsed.unwrap_or_else(|| {
            single(
                "bucket",
                Value::Unknown(format!("the unreadable or missing file {}", path.display())),
            )
        })
    }

    /// Where the `default` workspace of an S3 backend lies, or why that is not known.
    pub fn s3_location(&self, root: &Root) -> Option<Result<Location, String>> {
        let backend = root
            .backend
            .as_ref()
            .filter(|backend| backend.kind == "s3")?;
        Some(
            Location::from_backend(backend, root.dir.real())
                .map(|location| self.session.with_flags(location)),
        )
    }
}
