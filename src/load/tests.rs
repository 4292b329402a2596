//! Loads small repositories from a temporary folder, and looks at the model.

use std::fs;
use std::sync::Arc;

use super::files::Overlay;
use crate::cli::testing::TestRepository;
use crate::config::file::ConfigFile;
use crate::model::Model;
use crate::model::tree::GapKind;
use crate::value::source::Source;

const STATE: &str = include_str!("../../testdata/state-samples/v4-0.12.31.tfstate");
const BACKEND: &str = "terraform {\n  backend \"gcs\" {\n    bucket = \"b\"\n  }\n}\n";

fn calls(source: &str) -> String {
    format!("module \"m\" {{ source = \"{source}\" }}\n")
}

fn load(repository: &TestRepository, input: &str, options: &str) -> Model {
    repository
        .settings(input, options)
        .session()
        .load(&Overlay::default())
}

fn root_names(files: &[(&str, &str)]) -> Vec<String> {
    let repository = TestRepository::new(files);
    let model = load(&repository, "", "");
    model
        .roots
        .iter()
        .map(|root| repository.name_of(&root.dir))
        .collect()
}

fn files_of_first_root(model: &Model) -> &[Arc<ConfigFile>] {
    &model.roots[0].module().files
}

#[test]
fn a_called_module_is_a_root_only_if_it_shows_signs_of_being_run() {
    let caller = calls("../m");
    assert_eq!(
        root_names(&[("a/main.tf", &caller), ("m/main.tf", "")]),
        ["a"]
    );
    assert_eq!(
        root_names(&[("a/main.tf", &caller), ("m/main.tf", BACKEND)]),
        ["a", "m"]
    );
    assert_eq!(
        root_names(&[
            ("a/main.tf", &caller),
            ("m/main.tf", ""),
            ("m/.terraform.lock.hcl", "")
        ]),
        ["a", "m"]
    );
}

#[test]
fn a_terragrunt_unit_is_the_root_and_its_source_and_includes_are_not() {
    let unit = "include { path = find_in_parent_folders() }\nterraform { source = \"../../m\" }\n";
    let roots = root_names(&[
        ("live/terragrunt.hcl", "terraform { source = \"../m\" }\n"),
        ("live/app/terragrunt.hcl", unit),
        ("m/main.tf", "terraform {\n  backend \"gcs\" {}\n}\n"),
    ]);
    assert_eq!(roots, ["live/app"]);
}

#[test]
fn modules_that_only_call_each_other_get_one_root_and_a_cycle() {
    let repository =
        TestRepository::new(&[("a/main.tf", &calls("../b")), ("b/main.tf", &calls("../a"))]);

    let model = load(&repository, "", "");

    assert_eq!(model.roots.len(), 1);
    assert_eq!(model.roots[0].tree.nodes.len(), 2);
    assert!(model.roots[0].tree.has_gap(GapKind::Cycle));
}

#[test]
fn an_installed_module_is_used_only_for_the_version_that_is_asked_for() {
    let manifest = r#"{"Modules": [{"Key": "m", "Source": "example.test/acme/vpc/aws", "Version": "1.0.0", "Dir": ".terraform/modules/m"}]}"#;
    for (version, is_used) in [("~> 1.0", true), ("2.0.0", false)] {
        let call = format!(
            "module \"m\" {{\n  source = \"example.test/acme/vpc/aws\"\n  version = \"{version}\"\n}}\n"
        );
        let repository = TestRepository::new(&[
            ("main.tf", &call),
            (".terraform/modules/modules.json", manifest),
            (".terraform/modules/m/main.tf", ""),
        ]);

        let model = load(&repository, "", "");

        let tree = &model.roots[0].tree;
        assert_eq!(tree.nodes.iter().any(|node| node.is_remote), is_used);
        assert_eq!(tree.has_gap(GapKind::NotFetched), !is_used);
    }
}

#[test]
fn a_state_that_is_given_alone_finds_its_root_and_workspace() {
    let state = "app/terraform.tfstate.d/dev/terraform.tfstate";
    let repository = TestRepository::new(&[("app/main.tf", ""), (state, STATE)]);

    let model = load(&repository, state, "");

    let root = model.root(model.states[0].root).unwrap();
    assert_eq!(repository.name_of(&root.dir), "app");
    assert!(!root.in_scope);
    assert_eq!(model.states[0].workspace.as_deref(), Some("dev"));
}

#[test]
fn a_flag_overrides_the_backend_block_and_the_cached_backend_fills_it_in() {
    let cached = r#"{"backend": {"type": "gcs", "config": {"bucket": "b", "prefix": "cached"}}}"#;
    let repository = TestRepository::new(&[
        ("main.tf", BACKEND),
        (".terraform/terraform.tfstate", cached),
    ]);

    let backend = load(&repository, "", "").roots.remove(0).backend.unwrap();
    assert_eq!(backend.text("prefix").as_deref(), Some("cached"));

    // What was cached for one bucket says nothing about another.
    let backend = load(&repository, "", "--backend-config bucket=other")
        .roots
        .remove(0)
        .backend
        .unwrap();
    assert_eq!(backend.text("bucket").as_deref(), Some("other"));
    assert_eq!(backend.text("prefix"), None);
}

#[test]
fn with_a_target_pipelines_are_read_only_for_a_rule_that_needs_them() {
    let repository = TestRepository::new(&[
        ("main.tf", ""),
        (".gitlab-ci.yml", "plan:\n  script: [terraform plan]\n"),
    ]);

    assert_eq!(
        load(&repository, "", "--select version-drift")
            .jobs
            .all
            .len(),
        1
    );
    assert_eq!(
        load(
            &repository,
            "",
            "--target 1.15 --ignore version-drift,pipeline-command"
        )
        .jobs
        .all
        .len(),
        0
    );
}

#[test]
fn a_second_loading_reads_and_parses_only_what_the_overlay_changes() {
    let repository = TestRepository::new(&[("a.tf", ""), ("b.tf", "")]);
    let settings = repository.settings("", "");
    let session = settings.session();
    let first = session.load(&Overlay::default());

    // Any attempt to open `a.tf` again would now be a failure.
    fs::remove_file(repository.path("a.tf")).unwrap();
    let mut overlay = Overlay::default();
    for name in ["b.tf", "new.tf"] {
        let path = first.roots[0].dir.join(name);
        overlay
            .texts
            .insert(path.clone(), Source::new(path, BACKEND.into()));
    }
    let second = session.load(&overlay);

    assert_eq!(second.failures, []);
    let files = files_of_first_root(&second);
    assert!(Arc::ptr_eq(&files[0], &files_of_first_root(&first)[0]));
    assert_eq!(
        files
            .iter()
            .map(|file| file.backend.is_some())
            .collect::<Vec<_>>(),
        [false, true, true]
    );
}

#[test]
fn a_file_that_was_forgotten_is_read_again() {
    let repository = TestRepository::new(&[("main.tf", "")]);
    let settings = repository.settings("", "");
    let session = settings.session();
    let first = session.load(&Overlay::default());

    repository.write("main.tf", BACKEND);
    assert!(session.load(&Overlay::default()).roots[0].backend.is_none());

    session.forget_file(&files_of_first_root(&first)[0].source.path);
    assert!(session.load(&Overlay::default()).roots[0].backend.is_some());
}
