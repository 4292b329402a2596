//! Which roots `--changed-since` and `--staged` check, in real git repositories.

use std::collections::BTreeSet;

use crate::support::{LEGACY_STATE, Project, items, text};

const BROKEN: &str = "locals {\n  a = list(1)\n}\n";

fn calls(source: &str) -> String {
    format!("module \"m\" {{\n  source = \"{source}\"\n}}\n")
}

/// A repository whose branch `main` has these files, with another branch checked out.
pub fn repository(files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    project.git("init --quiet --initial-branch main");
    commit(&project);
    project.git("switch --quiet --create topic");
    project
}

pub fn commit(project: &Project) {
    project.git("add --all");
    project.git("commit --quiet --message change");
}

fn discard_changes(project: &Project) {
    project.git("reset --quiet --hard");
    project.git("clean --quiet --force -d");
}

#[track_caller]
fn roots(project: &Project, arguments: &str) -> Vec<String> {
    let report = project.json(&format!("scan {arguments}"));
    assert_eq!(report["failures"], serde_json::json!([]));

    let roots = items(&report["roots"]).iter();
    roots.map(|root| text(&root["path"]).to_owned()).collect()
}

/// Changes each file in turn, and asserts which roots are then checked.
#[track_caller]
fn assert_affects(project: &Project, options: &str, cases: &[(&str, &[&str])]) {
    for (path, expected) in cases {
        let old = std::fs::read_to_string(project.path(path)).unwrap_or_default();
        project.write(path, old + "\n");

        let checked = roots(project, &format!("--changed-since main {options}"));
        assert_eq!(checked, *expected, "{path}");
        discard_changes(project);
    }
}

fn estate() -> Project {
    let renders = "locals {\n  a = templatefile(\"${path.module}/../../shared/a.tpl\", {})\n}\n";
    let renders_from_root = "locals {\n  a = templatefile(\"${path.root}/own.tpl\", {})\n}\n";
    repository(&[
        ("envs/a/main.tf", &calls("../../modules/outer")),
        ("envs/a/own.tpl", ""),
        ("envs/b/main.tf", &calls("../../modules/inner")),
        ("envs/b/.terraform-version", "1.15.5"),
        ("envs/c/main.tf", renders),
        ("envs/c/old.tf", "# source = \"../../modules/inner\"\n"),
        ("modules/outer/main.tf", &calls("../inner")),
        ("modules/outer/text.tf", renders_from_root),
        ("modules/inner/main.tf", ""),
        ("modules/unused/main.tf", ""),
        ("shared/a.tpl", ""),
    ])
}

#[test]
fn a_root_is_affected_through_its_files_its_modules_and_their_templates() {
    assert_affects(
        &estate(),
        "",
        &[
            ("envs/a/main.tf", &["envs/a"]),
            ("envs/a/.terraform.lock.hcl", &["envs/a"]),
            ("envs/a/vars/prod.tfvars", &["envs/a"]),
            ("envs/a/tests/a.tftest.hcl", &["envs/a"]),
            ("envs/a/own.tpl", &["envs/a"]),
            ("envs/new/main.tf", &["envs/new"]),
            ("modules/outer/main.tf", &["envs/a"]),
            ("modules/inner/new.tf", &["envs/a", "envs/b"]),
            ("modules/unused/main.tf", &["modules/unused"]),
            ("shared/a.tpl", &["envs/c"]),
            ("envs/.terraform-version", &["envs/a", "envs/c"]),
            ("envs/a/README.md", &[]),
            ("modules/inner/README.md", &[]),
        ],
    );
}

#[test]
fn a_computed_source_and_one_in_json_are_followed() {
    let from_local = format!(
        "locals {{\n  m = \"../lib\"\n}}\n{}",
        calls("${local.m}/net")
    );
    let from_default = format!(
        "variable \"m\" {{\n  default = \"net\"\n}}\n{}",
        calls("../lib/${var.m}")
    );
    let json = r#"{"locals": {"a": "${templatefile(\"a.tpl\", {})}"}, "module": {"m": {"source": "..\/lib\/net"}}}"#;
    let project = repository(&[
        ("a/main.tf", &from_local),
        ("b/main.tf", &from_default),
        ("c/main.tf.json", json),
        ("c/a.tpl", ""),
        ("lib/net/main.tf", ""),
        ("lib/other/main.tf", ""),
    ]);

    assert_affects(
        &project,
        "--target tofu",
        &[
            ("lib/net/main.tf", &["a", "b", "c"]),
            ("lib/other/main.tf", &["lib/other"]),
            ("c/a.tpl", &["c"]),
        ],
    );
}

#[test]
fn files_that_lie_beside_a_root_affect_it() {
    let renders = "locals {\n  a = templatefile(\"../shared/a.tpl\", {})\n}\n";
    let backend =
        "terraform {\n  backend \"local\" {\n    workspace_dir = \"../workspaces\"\n  }\n}\n";
    let project = repository(&[
        ("envs/a/main.tf", &calls("../../modules/m")),
        ("envs/b/main.tf", backend),
        ("envs/shared/a.tpl", ""),
        ("envs/workspaces/dev/terraform.tfstate", LEGACY_STATE),
        ("modules/m/main.tf", renders),
    ]);

    assert_affects(
        &project,
        "",
        &[
            ("envs/shared/a.tpl", &["envs/a"]),
            ("envs/workspaces/dev/terraform.tfstate", &["envs/b"]),
        ],
    );
}

#[test]
fn a_module_outside_the_inputs_counts() {
    let both: &[&str] = &["envs/a", "envs/b"];
    assert_affects(
        &estate(),
        "envs",
        &[
            ("modules/inner/main.tf", both),
            ("modules/unused/main.tf", &[]),
        ],
    );
}

#[test]
fn the_settings_file_and_the_baseline_affect_every_root() {
    let project = estate();
    project.write(".terraform-doctor.toml", "baseline = \"accepted.json\"\n");
    project.run("scan --write-baseline accepted.json");
    commit(&project);
    project.git("branch --force main");

    let all: &[&str] = &["envs/a", "envs/b", "envs/c", "modules/unused"];
    assert_affects(
        &project,
        "",
        &[(".terraform-doctor.toml", all), ("accepted.json", all)],
    );
}

#[test]
fn a_module_that_was_deleted_or_renamed_blocks_its_callers() {
    let project = estate();
    project.git("mv modules/outer modules/renamed");

    assert_eq!(
        roots(&project, "--changed-since main"),
        ["envs/a", "modules/renamed"]
    );
    project.run("scan --changed-since main").exits(1);
}

#[test]
fn a_unit_is_affected_through_all_that_it_includes_and_reads() {
    let unit = "include {\n  path = find_in_parent_folders()\n}\nterraform {\n  source = \"../../../modules//app\"\n}\n";
    let parent = "locals {\n  env = read_terragrunt_config(find_in_parent_folders(\"env.hcl\"))\n}\n\
                  terraform_version_constraint = local.env.locals.version\n";
    let environment = "locals {\n  version = \">= 1.0\"\n}\n";
    let project = repository(&[
        ("live/terragrunt.hcl", parent),
        ("live/dev/env.hcl", environment),
        ("live/dev/app/terragrunt.hcl", unit),
        ("live/prod/env.hcl", environment),
        ("live/prod/app/terragrunt.hcl", unit),
        ("modules/app/main.tf", &calls("../net")),
        ("modules/net/main.tf", ""),
    ]);

    let both: &[&str] = &["live/dev/app", "live/prod/app"];
    assert_affects(
        &project,
        "",
        &[
            ("live/dev/app/terragrunt.hcl", &["live/dev/app"]),
            ("live/prod/env.hcl", &["live/prod/app"]),
            ("live/terragrunt.hcl", both),
            ("modules/net/main.tf", both),
        ],
    );
}

#[test]
fn a_root_is_affected_through_its_environments_and_its_pipeline() {
    let backend = "terraform {\n  backend \"s3\" {}\n}\n";
    let job =
        "jobs:\n  a:\n    steps:\n      - run: terraform plan\n        working-directory: y/b\n";
    let project = repository(&[
        ("x/a/main.tf", backend),
        ("x/config/prod.hcl", ""),
        ("y/b/main.tf", backend),
        (".github/workflows/plan.yml", job),
    ]);

    assert_affects(
        &project,
        "--environments ../config/*.hcl",
        &[
            ("x/config/prod.hcl", &["x/a"]),
            (".github/workflows/plan.yml", &["y/b"]),
            (".github/workflows/lint.yml", &[]),
        ],
    );
}

#[cfg(unix)]
#[test]
fn a_root_is_affected_through_links_to_files_and_to_folders() {
    let project = repository(&[
        ("a/main.tf", ""),
        ("b/main.tf", &calls("./linked/m")),
        ("common/versions.txt", ""),
        ("library/m/main.tf", ""),
    ]);
    std::os::unix::fs::symlink("../common/versions.txt", project.path("a/versions.tf")).unwrap();
    std::os::unix::fs::symlink("../library", project.path("b/linked")).unwrap();
    commit(&project);
    project.git("branch --force main");

    assert_affects(
        &project,
        "",
        &[
            ("common/versions.txt", &["a"]),
            ("library/m/main.tf", &["b"]),
        ],
    );

    project.git("rm --quiet -r library");
    assert_eq!(roots(&project, "--changed-since main"), ["b"]);
    discard_changes(&project);

    project.remove("b/linked");
    assert_eq!(roots(&project, "--changed-since main"), ["b"]);
}

#[test]
fn commits_of_the_branch_count_and_later_ones_of_the_reference_do_not() {
    let project = repository(&[("a/main.tf", ""), ("b/main.tf", ""), ("c/main.tf", "")]);
    project.git("switch --quiet main");
    project.write("b/main.tf", BROKEN);
    commit(&project);
    project.git("switch --quiet topic");
    project.write("a/main.tf", "# a comment\n");
    commit(&project);

    assert_eq!(roots(&project, "--changed-since main"), ["a"]);
}

#[test]
fn the_findings_of_an_affected_root_are_those_of_a_full_scan() {
    let project = estate();
    project.write("modules/inner/main.tf", BROKEN);
    project.write("envs/b/terraform.tfstate", LEGACY_STATE);

    let [narrowed, full] = [
        "scan --changed-since main",
        "scan --exclude envs/c --exclude unused",
    ]
    .map(|arguments| {
        BTreeSet::from_iter(
            items(&project.json(arguments)["findings"])
                .iter()
                .map(|finding| {
                    format!(
                        "{} {} {}",
                        finding["rule"], finding["path"], finding["roots"]
                    )
                }),
        )
    });

    assert!(narrowed.len() >= 2);
    assert_eq!(narrowed, full);
}

#[test]
fn a_change_that_affects_nothing_passes_and_a_folder_with_nothing_does_not() {
    let project = repository(&[
        ("a/main.tf", BROKEN),
        ("docs/a.md", ""),
        ("old.tfstate", LEGACY_STATE),
    ]);

    let report = project.run("scan --changed-since main").exits(0).stdout;

    assert!(
        report.contains("Only what the changes since main can affect"),
        "{report}"
    );
    project
        .run("scan docs --changed-since main")
        .fails_with("no Terraform configuration");
    project.run("scan docs --staged").exits(0);
}

#[test]
fn fix_repairs_only_the_affected_roots() {
    let project = repository(&[("a/main.tf", ""), ("b/main.tf", BROKEN)]);
    project.write("a/main.tf", BROKEN);

    project.run("fix --yes --changed-since main").exits(0);

    assert!(project.read("a/main.tf").contains("tolist"));
    assert_eq!(project.read("b/main.tf"), BROKEN);
}

#[test]
fn staged_takes_the_index_and_the_files_that_are_named() {
    let project = repository(&[
        ("a/main.tf", ""),
        ("b/main.tf", ""),
        ("c/main.tf", ""),
        ("c/gone.tf", ""),
    ]);
    project.write("a/main.tf", BROKEN);
    project.git("add a");
    project.git("rm --quiet c/gone.tf");
    project.write("b/main.tf", BROKEN);

    assert_eq!(roots(&project, "--staged"), ["a", "c"]);
    assert_eq!(roots(&project, "--staged b/main.tf"), ["a", "b", "c"]);

    let report = project.run("scan --staged a/main.tf").stdout;
    assert!(
        report.contains(" terraform-doctor fix --staged\n"),
        "{report}"
    );
}

#[test]
fn staged_leaves_out_what_a_merge_only_takes_over() {
    let project = repository(&[("a/main.tf", ""), ("b/main.tf", ""), ("c/main.tf", "")]);
    for (branch, path) in [("main", "a/main.tf"), ("topic", "b/main.tf")] {
        project.git(&format!("switch --quiet {branch}"));
        project.write(path, BROKEN);
        commit(&project);
    }

    project.git("merge --quiet --no-commit main");
    project.write("c/main.tf", BROKEN);
    project.git("add c");

    assert_eq!(roots(&project, "--staged"), ["c"]);
}

#[test]
fn a_submodule_that_points_to_another_commit_affects_its_callers() {
    let ignored = "[submodule \"lib\"]\n  path = lib\n  url = ./lib\n  ignore = all\n";
    let project = repository(&[
        ("a/main.tf", &calls("../lib")),
        ("b/main.tf", ""),
        (".gitmodules", ignored),
    ]);

    project.git(&format!(
        "update-index --add --cacheinfo 160000,{},lib",
        "1".repeat(40)
    ));
    assert_eq!(roots(&project, "--staged"), ["a"]);

    project.git("commit --quiet --message change");
    project.write("lib/.keep", "");
    assert_eq!(roots(&project, "--changed-since main"), ["a"]);
}

#[test]
fn the_entries_of_roots_that_were_not_checked_stay_in_the_baseline() {
    let project = repository(&[("a/main.tf", BROKEN), ("b/main.tf", BROKEN)]);
    project.run("scan --write-baseline ../accepted.json");
    project.write("a/main.tf", "");

    let report = project.json("scan --changed-since main --baseline ../accepted.json");

    assert_eq!(report["summary"]["unused_baseline_entries"], 1);
    project
        .run("scan --changed-since main --write-baseline b.json")
        .exits(2);
}

#[test]
fn a_reference_that_cannot_be_used_names_the_cure() {
    let project = repository(&[("main.tf", "")]);
    project.write("main.tf", "\n");
    commit(&project);

    project
        .run("scan --changed-since origin/main")
        .fails_with("git fetch origin");
    project
        .run("scan --changed-since=--output=x")
        .fails_with("git does not have");
    project
        .run("scan --changed-since=")
        .fails_with("is a variable not set?");

    let origin = url::Url::from_file_path(project.folder()).unwrap();
    project.git(&format!(
        "clone --quiet --depth 1 --no-single-branch {origin} shallow"
    ));
    project
        .run("scan shallow --changed-since origin/main")
        .fails_with("fetch-depth: 0");

    Project::new(&[("main.tf", "")])
        .run("scan --changed-since main")
        .fails_with("is in no git repository");
}

#[cfg(unix)]
#[test]
fn git_runs_no_filter_of_the_repository() {
    let project = repository(&[
        ("main.tf", "# a\n"),
        (".gitattributes", "*.tf filter=mark\n"),
    ]);
    project.git("config filter.mark.clean >ran;cat");
    project.git("config filter.mark.required true");
    project.write("main.tf", "# b\n");

    assert_eq!(roots(&project, "--changed-since main"), ["."]);
    assert!(!project.path("ran").exists());
}
