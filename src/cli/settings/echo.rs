//! Rebuilds this run's arguments, for next steps that can be pasted.
//!
//! It leaves out what could be a credential, and the flags that only shape the report or skip the prompt.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use url::Url;

use super::args::SettingsArgs;
use crate::cli::arguments::LockfileMode;
use crate::io::http::shown;
use crate::load::BackendFlag;
use crate::model::policy::{Locking, SchemaMode};
use crate::model::verification::Depth;
use crate::value::release::Target;
use crate::value::words::join;

/// Backend arguments that only say where a state is. The value of any other is left out.
const HARMLESS_BACKEND_ARGUMENTS: [&str; 14] = [
    "prefix",
    "path",
    "storage_account_name",
    "container_name",
    "bucket",
    "key",
    "region",
    "dynamodb_table",
    "use_lockfile",
    "workspace_key_prefix",
    "profile",
    "encrypt",
    "kms_key_id",
    "use_path_style",
];

/// `target` is the release that this run settled on.
pub fn echo_arguments(arguments: &SettingsArgs, target: Option<&Target>) -> Vec<String> {
    let SettingsArgs {
        inputs,
        check,
        verify,
        lookup,
        state,
        write,
        ..
    } = arguments;
    let mut words = Words(inputs.iter().map(|input| input_word(input)).collect());

    words.each(
        "--target",
        target
            .filter(|_| check.target.is_some())
            .map(Target::argument),
    );
    words.list("--platform", &check.platform);
    words.each("--lockfile", check.lockfile.map(lockfile_word));
    words.each("--map", &check.map);
    words.list("--select", &check.select);
    words.list("--ignore", &check.ignore);
    words.each("--exclude", &check.exclude);
    words.each("--environments", &check.environments);
    words.each("--changed-since", &check.changed_since);

    words.each(
        "--mirror",
        lookup.mirror.iter().map(|text| without_credentials(text)),
    );
    words.list("--module-hosts", &lookup.module_hosts);
    words.path("--cache-dir", &lookup.cache_dir);

    words.each("--workspace", &state.workspace);
    words.each("--s3-location", &state.s3_location);
    words.0.extend(echo_state_arguments(arguments));
    words.path("--out", &write.out);

    words.switch("--prune-empty", check.prune_empty);
    words.switch("--move-pins", check.move_pins);
    words.switch("--locking=both", check.locking == Some(Locking::Both));
    words.switch(
        "--locking=lockfile",
        check.locking == Some(Locking::Lockfile),
    );
    let upgrades = check.upgrades();
    words.switch("--upgrade", upgrades.of_refused);
    if !upgrades.named.is_empty() {
        words.optional_list("--upgrade", Some(&upgrades.named));
    }
    if !upgrades.versions.is_empty() {
        words.optional_list("--upgrade", Some(&upgrades.versions));
    }
    words.switch("--schemas", check.schemas == Some(SchemaMode::Run));
    words.switch(
        "--schemas=cached",
        check.schemas == Some(SchemaMode::Cached),
    );
    words.optional_list("--remote", check.remote.as_deref());
    match verify.verify {
        None => {}
        Some(Depth::Validate) => words.switch("--verify", true),
        Some(Depth::Plan) => words.switch("--verify=plan", true),
    }
    words.path("--binary", &verify.binary);
    words.each("--var-file", &verify.var_file);
    words.each(
        "--verify-timeout",
        verify
            .verify_timeout
            .map(|limit| format!("{}s", limit.as_secs_f64())),
    );
    words.switch("--online", lookup.online);
    words.0
}

/// Those that say how a state is reached.
pub fn echo_state_arguments(arguments: &SettingsArgs) -> Vec<String> {
    let state = arguments.state;
    let mut words = Words(Vec::new());

    words.path("--config-dir", &state.config_dir);
    words.each(
        "--backend-config",
        state
            .backend_config
            .iter()
            .map(|text| without_secret_value(text)),
    );
    words.each("--dynamodb-table", &state.dynamodb_table);
    words.switch("--use-lockfile", state.use_lockfile);
    words.each("--acl", &state.acl);
    words.path("--backup-dir", &arguments.write.backup_dir);
    words.0
}

struct Words(Vec<String>);

impl Words {
    /// Adds the flag once for each value.
    fn each(&mut self, flag: &str, values: impl IntoIterator<Item = impl Display>) {
        for value in values {
            self.0.extend([flag.to_owned(), value.to_string()]);
        }
    }

    /// Adds the flag once, with commas between the values.
    fn list(&mut self, flag: &str, values: &[impl Display]) {
        if !values.is_empty() {
            self.each(flag, [join(values, ",")]);
        }
    }

    /// Adds a flag that may stand alone, or have its values after `=`.
    fn optional_list(&mut self, flag: &str, values: Option<&[impl Display]>) {
        match values {
            None => {}
            Some([]) => self.0.push(flag.to_owned()),
            Some(values) => self.0.push(format!("{flag}={}", join(values, ","))),
        }
    }

    fn path(&mut self, flag: &str, path: &Option<PathBuf>) {
        self.each(flag, path.as_deref().map(Path::display));
    }

    fn switch(&mut self, flag: &str, is_set: bool) {
        if is_set {
            self.0.push(flag.to_owned());
        }
    }
}

/// An input in a form that is not mistaken for a flag.
fn input_word(input: &Path) -> String {
    let text = input.to_string_lossy();
    if text.starts_with('-') && text != "-" {
        format!("./{text}")
    } else {
        text.into_owned()
    }
}

fn lockfile_word(mode: LockfileMode) -> &'static str {
    match mode {
        LockfileMode::Default => "default",
        LockfileMode::Readonly => "readonly",
    }
}

fn without_credentials(mirror: &str) -> String {
    match Url::parse(mirror) {
        // A Windows path such as `C:\mirror` parses as a URL too.
        Ok(url) if mirror.contains("://") => shown(&url),
        _ => mirror.to_owned(),
    }
}

fn without_secret_value(backend_config: &str) -> String {
    match backend_config.split_once('=') {
        Some((name, _)) if !HARMLESS_BACKEND_ARGUMENTS.contains(&name) => format!("{name}=..."),
        Some(_) => backend_config.to_owned(),
        None => BackendFlag::shown_file(Path::new(backend_config)),
    }
}
