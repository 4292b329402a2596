//! What the tests of single rules share: the list of rules, and a project made from a fixture.
//!
//! A fixture is a folder in `testdata/rules/RULE/`. If it has a file named `args`, that holds more
//! arguments for the binary, which may refer to `../mirror` and `../cache`.

use std::fs::{self, File};

use serde_json::{Value, json};

use crate::support::{Project, STATE_FILE, items, text};

/// These rules need S3, git, a real binary or a kill, so they have no fixtures. `tests/real` has their cases.
pub const RULES_WITHOUT_FIXTURES: [&str; 7] = [
    "state-orphan",
    "rename-without-moved",
    "s3-digest-mismatch",
    "repair-unfinished",
    "verify-failed",
    "verify-incomplete",
    "verify-plan-changes",
];

/// Defines one test for each rule, which calls the given function with the rule's id, and one more
/// that fails if the list below is not that of the binary.
macro_rules! test_each_rule {
    ($check:ident) => {
        test_each_rule!(
            $check:
            state_legacy_provider,
            state_invalid_provider,
            state_provider_mismatch,
            state_provider_config_missing,
            state_would_destroy,
            state_destroy_prevented,
            state_only_provider,
            state_old_format,
            state_flat_attributes,
            state_encoding,
            state_damaged,
            state_encrypted,
            state_too_new,
            state_locked,
            state_shared,
            state_unpushed,
            state_missing,
            state_object_shared,
            state_orphan,
            remote_state_broken,
            state_not_read,
            module_not_read,
            s3_digest_mismatch,
            lock_invalid,
            lock_merge_conflict,
            lock_weak_hashes,
            lock_platform_missing,
            lock_platform_unknown,
            lock_platform_unavailable,
            lock_hash_mismatch,
            lock_version_mismatch,
            lock_version_outdated,
            lock_entry_missing,
            lock_entry_unused,
            lock_file_missing,
            lock_file_misnamed,
            lock_wrong_registry,
            constraint_invalid,
            constraint_conflict,
            required_version,
            version_drift,
            pipeline_command,
            provider_source_missing,
            provider_duplicate_type,
            provider_archived,
            provider_too_old,
            pin_root_unbounded,
            pin_module_capped,
            removed_provisioner,
            removed_syntax,
            removed_backend,
            backend_invalid,
            backend_changed,
            backend_locking,
            backend_checksums,
            unsupported_feature,
            module_call_invalid,
            duplicate_declaration,
            reference_undeclared,
            refactoring_invalid,
            rename_without_moved,
            sensitive_exposed,
            removed_block_destroys,
            cloudinit_double_encoding,
            provider_schema,
            state_schema,
            provider_upgrade,
            schema_not_read,
            // Windows has no execute bit.
            #[cfg(unix)]
            plugin_not_executable,
            plugin_layout,
            plugin_not_installed,
            config_unreadable,
            repair_unfinished,
            verify_failed,
            verify_incomplete,
            verify_plan_changes,
        );
    };
    ($check:ident: $($(#[$condition:meta])? $rule:ident,)+) => {
        $(
            $(#[$condition])?
            #[test]
            fn $rule() {
                $check(&stringify!($rule).replace('_', "-"));
            }
        )+

        #[test]
        fn every_rule_has_a_test() {
            let tested = [$(stringify!($rule).replace('_', "-")),+];
            assert_eq!(
                crate::each_rule::rule_ids(),
                tested,
                "update the list in tests/cli/each_rule.rs"
            );
        }
    };
}
pub(crate) use test_each_rule;

/// The id of every rule, in the order in which `explain` lists them.
pub fn rule_ids() -> Vec<String> {
    let manual = Project::empty().json("explain");
    items(&manual["rules"])
        .iter()
        .map(|rule| text(&rule["id"]).to_owned())
        .collect()
}

/// A scratch copy of one fixture.
pub struct Case {
    pub project: Project,
    /// The fixture's folder below `testdata/rules`, such as `lock-invalid/fires`.
    pub name: String,
    /// `--select RULE`, and what the file `args` adds.
    pub arguments: String,
    /// Keeps the state locked for as long as the case lives.
    _state_lock: Option<File>,
}

impl Case {
    pub fn new(rule: &str, folder: &str) -> Self {
        let name = format!("{rule}/{folder}");
        let project = Project::empty();
        project.copy_testdata(&format!("rules/{name}"), "");
        project.copy_testdata("mirror", "../mirror");
        project.copy_testdata("cache", "../cache");

        let more = fs::read_to_string(project.path("args")).unwrap_or_default();
        let arguments = format!("--select {rule} {more}").trim().to_owned();

        // A lock belongs to a running process, so no fixture can hold one by itself.
        let state_lock = if name == "state-locked/fires" {
            Some(project.lock_as_terraform(STATE_FILE))
        } else {
            None
        };

        Self {
            project,
            name,
            arguments,
            _state_lock: state_lock,
        }
    }

    /// The text report of `scan` or `plan`, without the age of a lock.
    pub fn output(&self, command: &str) -> String {
        let arguments = format!("{command} {} --shell sh", self.arguments);
        let age = regex_lite::Regex::new(r"for \d+ days").unwrap();
        age.replace_all(&self.project.run(&arguments).stdout, "for N days")
            .into_owned()
    }

    /// Scans the case, which must be readable, and returns the findings.
    pub fn scan(&self) -> Vec<Value> {
        let report = self.project.json(&format!("scan {}", self.arguments));
        assert_eq!(report["failures"], json!([]), "{}", self.name);
        assert_eq!(report["notices"], json!([]), "{}", self.name);

        items(&report["findings"]).to_vec()
    }

    /// Fixes the case, and returns the changes, all of which must have been applied.
    pub fn fix(&self) -> Vec<Value> {
        let report = self.project.json(&format!("fix --yes {}", self.arguments));
        let changes = items(&report["changes"]);
        for change in changes {
            assert_eq!(change["applied"], true, "{}", self.name);
        }

        changes.to_vec()
    }
}
