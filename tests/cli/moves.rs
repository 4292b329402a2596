//! A provider's address changes only where it must or where the user asks, and then everywhere.

use serde_json::{Value, json};

use crate::support::{Project, STATE_FILE, items, text};

const LOCK_FILE: &str = ".terraform.lock.hcl";
const OLD: &str = "registry.terraform.io/hashicorp/github";
const NEW: &str = "registry.terraform.io/integrations/github";
const REPOSITORY: &str = "resource \"github_repository\" \"a\" {}\n";
const CALL: &str = "module \"m\" {\n  source = \"./m\"\n}\n";

/// Each of the ways to ask for the move from [`OLD`] to [`NEW`].
const REQUESTS: [&str; 3] = [
    "--select provider-source-missing",
    "--map hashicorp/github=integrations/github",
    "--map github=integrations/github",
];

fn requires(entry: &str) -> String {
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

fn requires_github_from(source: &str) -> String {
    requires(&format!("github = {{ source = \"{source}\" }}"))
}

fn locked(address: &str, version: &str) -> String {
    format!("provider \"{address}\" {{\n  version = \"{version}\"\n}}\n")
}

/// A state with one resource in `module`, which is empty for the root module.
fn state_in(module: &str, provider: &str, writer: &str) -> String {
    let resource = json!({
        "module": module,
        "mode": "managed",
        "type": "github_repository",
        "name": "a",
        "provider": provider,
        "instances": [{"schema_version": 0, "attributes": {"id": "1"}}],
    });
    let state = json!({
        "version": 4,
        "terraform_version": writer,
        "serial": 1,
        "lineage": "l",
        "resources": [resource],
    });
    format!("{state:#}\n")
}

fn state_with(address: &str) -> String {
    state_in("", &format!("provider[\"{address}\"]"), "1.5.7")
}

fn legacy_state(name: &str) -> String {
    state_in("", &format!("provider.{name}"), "0.12.31")
}

/// Puts a package for this machine into the mirror `../mirror`.
fn stock(project: &Project, address: &str, version: &str) {
    let os = std::env::consts::OS.replace("macos", "darwin");
    let arch = std::env::consts::ARCH
        .replace("x86_64", "amd64")
        .replace("aarch64", "arm64");
    let name = address.rsplit('/').next().unwrap();

    let folder = format!("../mirror/{address}/{version}/{os}_{arch}");
    project.write(&format!("{folder}/terraform-provider-{name}"), version);
}

/// A root that works with an implied `hashicorp/github`, and a mirror that has the new address.
fn github_root() -> Project {
    let project = Project::new(&[
        ("main.tf", REPOSITORY),
        (LOCK_FILE, &locked(OLD, "4.0.0")),
        (STATE_FILE, &state_with(OLD)),
    ]);
    stock(&project, NEW, "4.0.0");
    stock(&project, NEW, "6.0.0");
    project
}

fn changed_paths(report: &Value) -> Vec<&str> {
    let changes = items(&report["changes"]).iter();
    changes.map(|change| text(&change["path"])).collect()
}

#[track_caller]
fn assert_nothing_changes(project: &Project, arguments: &str) {
    let report = project.json(&format!("fix --yes {arguments}"));
    assert_eq!(report["failures"], json!([]), "{arguments}");
    assert_eq!(changed_paths(&report), [""; 0], "{arguments}");
}

#[track_caller]
fn assert_moved(project: &Project, folder: &str) {
    let lock = project.read(&format!("{folder}/{LOCK_FILE}"));
    assert!(lock.contains(NEW) && !lock.contains(OLD), "{lock}");
    assert!(lock.contains("\"4.0.0\"") && lock.contains("h1:"), "{lock}");

    let state = project.read(&format!("{folder}/{STATE_FILE}"));
    assert!(state.contains(NEW) && !state.contains(OLD), "{state}");
}

#[test]
fn a_provider_that_installs_stays_where_it_is() {
    assert_nothing_changes(&github_root(), "--mirror ../mirror");
}

#[test]
fn one_run_moves_configuration_lock_and_states_at_the_same_version() {
    let workspace = "terraform.tfstate.d/dev/terraform.tfstate";

    for request in REQUESTS {
        let project = github_root();
        project.write(workspace, state_with(OLD));
        let arguments = format!("--mirror ../mirror {request}");

        project.run(&format!("fix --yes {arguments}")).exits(0);

        assert_moved(&project, ".");
        assert!(project.read(workspace).contains(NEW));
        assert!(project.read("versions.tf").contains("integrations/github"));
        assert_nothing_changes(&project, &arguments);
    }
}

#[test]
fn a_map_changes_a_source_that_is_written() {
    let project = github_root();
    project.write("versions.tf", requires_github_from("hashicorp/github"));

    project.run(&format!("fix --yes --mirror ../mirror {}", REQUESTS[1]));

    assert_moved(&project, ".");
    assert_eq!(
        project.read("versions.tf"),
        requires_github_from("integrations/github")
    );
}

#[test]
fn the_lock_entry_follows_a_source_that_was_changed_by_hand() {
    for request in [REQUESTS[1], "--select state-provider-mismatch"] {
        let project = github_root();
        project.write("versions.tf", requires_github_from("integrations/github"));

        project.run(&format!("fix --yes --mirror ../mirror {request}"));

        assert_moved(&project, ".");
    }
}

#[test]
fn nothing_moves_unless_every_part_can() {
    let in_json = r#"{"terraform": {"required_providers": {"github": {}}}}"#;
    let remote_module = "module \"m\" {\n  source = \"acme/m/github\"\n}\n";
    let remote_state = "terraform {\n  backend \"http\" {}\n}\n";

    for (path, content) in [
        (LOCK_FILE, locked(OLD, "3.0.0").as_str()),
        ("versions.tf.json", in_json),
        ("more.tf", remote_module),
        ("more.tf", remote_state),
        (
            "terraform.tfstate.d/dev/terraform.tfstate",
            "{\"version\": 4,",
        ),
    ] {
        for request in REQUESTS {
            let project = github_root();
            project.write(path, content);

            let report = project.json(&format!("plan --mirror ../mirror {request}"));

            assert_eq!(changed_paths(&report), [""; 0], "{request}: {content}");
        }
    }
}

fn duplicate_github(new_version: &str) -> Project {
    let project = github_root();
    project.write(
        "main.tf",
        requires_github_from("integrations/github") + CALL,
    );
    project.write("m/main.tf", REPOSITORY);
    project.write(LOCK_FILE, locked(OLD, "4.0.0") + &locked(NEW, new_version));

    let provider = format!("provider[\"{OLD}\"]");
    project.write(STATE_FILE, state_in("module.m", &provider, "1.5.7"));
    project
}

#[test]
fn one_run_ends_a_duplicate_provider() {
    for request in [REQUESTS[0], REQUESTS[1], "--select provider-duplicate-type"] {
        let project = duplicate_github("4.0.0");
        assert_nothing_changes(&project, "");

        project.run(&format!("fix --yes {request}")).exits(0);

        assert_eq!(project.findings("scan --ignore lock-weak,pin"), [""; 0]);
    }
}

#[test]
fn a_duplicate_at_another_version_is_held() {
    for request in REQUESTS {
        assert_nothing_changes(&duplicate_github("6.0.0"), request);
    }
}

#[test]
fn roots_that_share_a_module_move_together_or_not_at_all() {
    let project = Project::new(&[("m/main.tf", REPOSITORY)]);
    stock(&project, NEW, "4.0.0");
    for root in ["a", "b"] {
        let call = CALL.replace("./m", "../m");
        project.write(&format!("{root}/main.tf"), call + REPOSITORY);
        project.write(&format!("{root}/{LOCK_FILE}"), locked(OLD, "4.0.0"));
        project.write(&format!("{root}/{STATE_FILE}"), state_with(OLD));
    }
    let arguments = format!("--mirror ../mirror {}", REQUESTS[0]);

    project.write(&format!("b/{LOCK_FILE}"), locked(OLD, "3.0.0"));
    assert_nothing_changes(&project, &arguments);

    project.write(&format!("b/{LOCK_FILE}"), locked(OLD, "4.0.0"));
    project.run(&format!("fix --yes {arguments}")).exits(0);
    assert_moved(&project, "a");
    assert_moved(&project, "b");
}

#[test]
fn no_source_is_written_that_lacks_the_pinned_version() {
    for (entry, arguments) in [
        ("oci = \"~> 3.90\"", ""),
        ("oci = \"~> 3.90\"", "--select provider-source-missing"),
        ("oci = \"~> 3.90\"", "--map hashicorp/oci=oracle/oci"),
        ("auth0 = \"~> 0.12.0\"", ""),
    ] {
        assert_nothing_changes(&Project::new(&[("main.tf", &requires(entry))]), arguments);
    }

    let project = Project::new(&[("main.tf", &requires("auth0 = \"~> 0.12\""))]);
    project.run("fix --yes").exits(0);
    assert!(project.read("main.tf").contains("auth0/auth0"));
}

#[test]
fn a_state_gets_no_address_that_lacks_the_pinned_version() {
    let with_source = "auth0 = { source = \"auth0/auth0\", version = \"0.12.0\" }";

    for entry in ["auth0 = \"0.12.0\"", with_source] {
        let project = Project::new(&[
            ("main.tf", &requires(entry)),
            (STATE_FILE, &legacy_state("auth0")),
        ]);
        assert_nothing_changes(&project, "");
    }
}

#[test]
fn a_mirror_outranks_the_first_version_in_the_table() {
    let project = Project::new(&[("main.tf", &requires("auth0 = \"0.12.0\""))]);
    stock(&project, "registry.terraform.io/auth0/auth0", "0.12.0");

    project.run("fix --yes --mirror ../mirror").exits(0);

    assert!(project.read("main.tf").contains("auth0/auth0"));
}

#[test]
fn a_legacy_name_keeps_the_implied_address_that_installs() {
    let project = Project::new(&[
        ("main.tf", REPOSITORY),
        (STATE_FILE, &legacy_state("github")),
    ]);

    assert_eq!(changed_paths(&project.json("fix --yes")), [STATE_FILE]);
    assert!(project.read(STATE_FILE).contains(OLD));
}

#[test]
fn a_legacy_name_follows_a_move_in_the_same_run() {
    let selected = "--select state-legacy-provider,provider-source-missing";

    for request in [selected, REQUESTS[1], REQUESTS[2]] {
        let project = Project::new(&[
            ("main.tf", REPOSITORY),
            (STATE_FILE, &legacy_state("github")),
        ]);

        project.run(&format!("fix --yes {request}")).exits(0);

        assert!(project.read(STATE_FILE).contains(NEW), "{request}");
        assert!(project.read("versions.tf").contains("integrations/github"));
    }
}

#[test]
fn a_new_address_in_a_state_comes_with_its_source() {
    let project = Project::new(&[
        ("main.tf", "provider \"datadog\" {}\n"),
        (STATE_FILE, &legacy_state("datadog")),
    ]);

    let report = project.json("fix --yes --select state-legacy-provider");

    assert_eq!(changed_paths(&report), [STATE_FILE, "versions.tf"]);
}

#[test]
fn a_state_is_held_when_its_source_cannot_be_written() {
    let in_json = r#"{"terraform": {"required_providers": {"datadog": "~> 2.0"}}}"#;
    let json_module = Project::new(&[
        ("main.tf.json", in_json),
        (STATE_FILE, &legacy_state("datadog")),
    ]);
    assert_nothing_changes(&json_module, "");

    let remote_module = Project::new(&[
        ("main.tf", "module \"m\" {\n  source = \"acme/m/x\"\n}\n"),
        (
            STATE_FILE,
            &state_in("module.m", "provider.datadog", "0.12.31"),
        ),
    ]);
    assert_nothing_changes(&remote_module, "");

    let manifest = json!({"Modules": [
        {"Key": "m", "Source": "acme/m/x", "Version": "1.0.0", "Dir": ".terraform/modules/m"},
    ]});
    remote_module.write(".terraform/modules/modules.json", manifest.to_string());
    remote_module.write(".terraform/modules/m/main.tf", "provider \"datadog\" {}\n");
    assert_nothing_changes(&remote_module, "");
}

#[test]
fn a_map_to_an_address_that_does_not_install_needs_a_mirror() {
    let project = Project::new(&[(STATE_FILE, &legacy_state("newrelic"))]);
    let command = "fix --yes --map newrelic=hashicorp/newrelic";

    project
        .run(command)
        .fails_with("published as newrelic/newrelic");
    assert_eq!(project.read(STATE_FILE), legacy_state("newrelic"));

    stock(
        &project,
        "registry.terraform.io/hashicorp/newrelic",
        "1.0.0",
    );
    project
        .run(&format!("{command} --mirror ../mirror"))
        .exits(0);
}

fn root_with_a_tofu_file() -> Project {
    Project::new(&[
        ("main.tf", "resource \"null_resource\" \"a\" {}\n"),
        ("extra.tofu", "# for those who try OpenTofu\n"),
        (
            LOCK_FILE,
            &locked("registry.terraform.io/hashicorp/null", "2.1.2"),
        ),
    ])
}

#[test]
fn a_tofu_file_alone_changes_no_lock_entry() {
    let project = root_with_a_tofu_file();
    assert_nothing_changes(&project, "");

    // Only Terraform reads `main.tf` now, and only OpenTofu needs `random`.
    project.write("main.tofu", "resource \"random_id\" \"a\" {}\n");
    stock(&project, "registry.opentofu.org/hashicorp/random", "3.0.0");
    assert_nothing_changes(&project, "--mirror ../mirror");
}

#[test]
fn a_version_file_outranks_a_tofu_file() {
    let project = root_with_a_tofu_file();
    project.write(".terraform-version", "1.15.5\n");

    assert_eq!(
        project.findings("scan --select lock-wrong-registry"),
        [""; 0]
    );
}

#[test]
fn a_target_or_a_version_file_moves_the_lock_entry_to_opentofu() {
    let with_version_file = root_with_a_tofu_file();
    with_version_file.write(".opentofu-version", "1.11.5\n");

    for (project, arguments) in [
        (with_version_file, ""),
        (root_with_a_tofu_file(), "--target tofu"),
    ] {
        project.run(&format!("fix --yes {arguments}")).exits(0);

        let lock = project.read(LOCK_FILE);
        assert!(
            lock.contains("registry.opentofu.org/hashicorp/null"),
            "{lock}"
        );
    }
}

#[test]
fn a_lock_entry_outlives_a_missing_source() {
    let entry = locked("registry.terraform.io/datadog/datadog", "2.0.0");
    let project = Project::new(&[
        ("main.tf", "provider \"datadog\" {}\n"),
        (LOCK_FILE, &entry),
    ]);

    assert_eq!(changed_paths(&project.json("fix --yes")), ["versions.tf"]);
}

#[test]
fn no_address_is_to_move_to_itself() {
    let provider = format!("provider[\"{OLD}\"]");
    let project = Project::new(&[
        ("main.tf", &(requires_github_from(OLD) + CALL)),
        (
            "m/main.tf",
            &(requires_github_from("hashicorp/github") + REPOSITORY),
        ),
        (STATE_FILE, &state_in("module.m", &provider, "1.15.5")),
    ]);

    assert_eq!(
        project.findings("scan --target tofu --select state,provider"),
        ["warning provider-duplicate-type"]
    );
}

#[test]
fn repairing_a_state_bounds_its_provider_at_the_major_version_in_use() {
    let plugin = ".terraform/plugins/linux_amd64/terraform-provider-github_v2.9.2_x4";

    for (before, after) in [(">= 2.0", "\">= 2.0, ~> 2.9\""), ("~> 2.0", "\"~> 2.0\"")] {
        let project = Project::new(&[
            ("main.tf", &requires(&format!("github = \"{before}\""))),
            (STATE_FILE, &legacy_state("github")),
            (plugin, ""),
        ]);

        project.run("fix --yes").exits(0);

        let repaired = project.read("main.tf");
        assert!(repaired.contains(after), "{repaired}");
    }
}
