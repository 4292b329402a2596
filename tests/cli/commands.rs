//! Exit codes, inputs and outputs of each command.

use serde_json::json;

use crate::support::{OLD, Project, Run, STATE, names, repaired};

#[test]
fn exit_codes_follow_the_findings_and_pending_changes() {
    let project = Project::new(&[(STATE, OLD)]);
    for (arguments, code) in [
        ("scan", 1),
        ("scan --fail-on never", 0),
        ("scan --ignore state-legacy-provider", 0),
        ("scan --ignore state-legacy-provider --fail-on warning", 1),
        ("scan --target 0.13", 0),
        ("plan --fail-on never", 1),
        ("fix", 2),
    ] {
        project.run(arguments).exits(code);
        assert_eq!(
            (names(&project.path("")), project.read(STATE)),
            (vec![STATE.into()], OLD.into()),
            "{arguments}"
        );
    }
    project.run("fix --auto-approve").exits(0);
    project.run("plan").exits(0);
}

#[test]
fn bad_usage_says_what_to_do() {
    let project = Project::new(&[("a/main.tf", "")]);
    for (arguments, cause) in [
        ("scan missing", "missing: no such file"),
        (
            "scan --exclude a",
            "no Terraform configuration, state or lock file",
        ),
        ("scan a/main.tf", "give its folder"),
        ("scan --select lock-invalud", "did you mean `lock-invalid`?"),
        (
            "scan --platform darwin_aarch64",
            "did you mean `darwin_arm64`?",
        ),
        ("scan --target 0.12", "oldest Terraform target is 0.13"),
        ("scan --map aws=aws", "needs a namespace"),
        (
            "scan --map a/x=b/x --map b/x=a/x",
            "straight to its last one",
        ),
        ("scan --mirror http://example.test/", "over https"),
        ("fix a --out x", "exactly one such file"),
        ("explain state-legacy", "`explain` lists them"),
        ("digest a", "give the state file"),
    ] {
        project.run(arguments).fails_with(cause);
    }
    Project::new(&[])
        .run("scan")
        .fails_with("no Terraform configuration");
}

#[test]
fn one_bad_input_does_not_stop_the_others() {
    let project = Project::new(&[(STATE, OLD), ("cut.json", &OLD[..700])]);
    project
        .run("fix --yes missing cut.json terraform.tfstate")
        .fails_with("missing: no such file");
    assert_eq!(
        (project.read(STATE), project.read("cut.json")),
        (repaired(), OLD[..700].into())
    );
}

#[test]
fn a_repair_keeps_the_original_and_never_overwrites_a_backup() {
    let project = Project::new(&[]);
    let backups = [0, 1].map(|_| {
        project.write(STATE, OLD);
        let change = &project.json("fix --yes")["changes"][0];
        assert_eq!(change["digest"], "cc21c4ba5c3a65491bdaa45c56f9758e");
        change["backup"].as_str().unwrap().to_owned()
    });
    assert_ne!(backups[0], backups[1]);
    assert_eq!(backups.map(|name| project.read(&name)), [OLD, OLD]);
}

#[test]
fn stdin_goes_to_stdout_even_if_nothing_is_wrong() {
    let project = Project::new(&[]);
    for input in [OLD, &repaired()] {
        let run = Run::of(&mut project.command("fix -"), input.as_bytes()).exits(0);
        assert!(run.stdout == repaired() && run.stderr.contains("silently drops"));
    }
    let unknown = OLD.replace("provider.random", "provider.obscure");
    assert_eq!(
        Run::of(
            &mut project.command("fix - --fail-on never"),
            unknown.as_bytes()
        )
        .exits(1)
        .stdout,
        ""
    );
    assert_eq!(
        Run::of(&mut project.command("fix -"), b"")
            .fails_with("it is empty")
            .stdout,
        ""
    );
    let lock = "provider \"a.test/b/c\" {\n  version = \"v1\"\n}\n";
    assert_eq!(
        Run::of(&mut project.command("fix -"), lock.as_bytes())
            .exits(0)
            .stdout,
        lock.replace("v1", "1.0.0")
    );
}

#[test]
fn out_leaves_the_input_and_asks_before_overwriting() {
    let project = Project::new(&[("download", OLD), ("precious", "x")]);
    project.run("fix download --out new").exits(0);
    project
        .run("fix download --out precious")
        .fails_with("--yes");
    project
        .run("fix download --out download --yes")
        .fails_with("the input itself");
    assert_eq!(
        ["download", "new", "precious"].map(|name| project.read(name)),
        [OLD.into(), repaired(), "x".into()]
    );
}

#[test]
fn a_state_uses_the_configuration_only_at_its_own_path() {
    let source = "terraform {\n required_providers {\n null = { source = \"acme/null\" }\n}\n}\n";
    let workspace = "app/terraform.tfstate.d/dev/terraform.tfstate";
    let project = Project::new(&[
        ("app/main.tf", source),
        (workspace, OLD),
        ("app/copy.tfstate", OLD),
    ]);
    let replacement = |arguments: &str| {
        project.json(&format!("scan {arguments}"))["findings"][0]["replacement"].clone()
    };
    assert_eq!(replacement(workspace), "registry.terraform.io/acme/null");
    assert_eq!(
        replacement("app/copy.tfstate"),
        "registry.terraform.io/hashicorp/null"
    );
    assert_eq!(
        replacement("app/copy.tfstate --config-dir app"),
        "registry.terraform.io/acme/null"
    );
    assert_eq!(
        replacement(&format!("{workspace} --map -/null=other/null")),
        "registry.terraform.io/other/null"
    );
}

#[test]
fn pruning_makes_an_unknown_name_harmless() {
    let project = Project::new(&[(STATE, &OLD.replace("provider.random", "provider.obscure"))]);
    assert_eq!(project.json("fix --yes")["changes"], json!([]));
    project.run("fix --yes --prune-empty").exits(0);
    assert!(!project.read(STATE).contains("zero"));
}

#[test]
fn digest_prints_the_command_only_for_a_sound_state() {
    let project = Project::new(&[("new", &repaired()), ("cut", &OLD[..700])]);
    let place = "--s3-location s3://b/a//k --dynamodb-table t";
    assert_eq!(
        project.run("digest new").exits(0).stdout,
        "cc21c4ba5c3a65491bdaa45c56f9758e\n"
    );
    insta::assert_snapshot!(
        ["sh", "powershell"]
            .map(|shell| project
                .run(&format!("digest new {place} --shell {shell}"))
                .stdout)
            .concat()
    );
    assert_eq!(
        project
            .run(&format!("digest cut {place}"))
            .exits(1)
            .stdout
            .lines()
            .count(),
        1
    );
}

#[test]
fn every_command_has_examples_and_completions() {
    let project = Project::new(&[]);
    let script = project.run("completions bash").exits(0).stdout;
    for command in ["scan", "plan", "fix", "digest", "explain", "completions"] {
        assert!(
            project
                .run(&format!("{command} --help"))
                .stdout
                .contains(&format!("Examples:\n  terraform-doctor {command}"))
        );
        assert!(script.contains(command));
    }
}

#[test]
fn colour_only_where_it_is_wanted() {
    let project = Project::new(&[(STATE, OLD)]);
    let is_coloured = |variables: &[(&str, &str)]| {
        Run::of(project.command("plan").envs(variables.iter().copied()), b"")
            .stdout
            .contains('\x1b')
    };
    assert!(
        !is_coloured(&[])
            && is_coloured(&[("CLICOLOR_FORCE", "1")])
            && !is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
    );
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = Project::new(&[(STATE, OLD)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Run::of(project.command("scan").stdout(writer), b"")
            .exits(1)
            .stderr,
        ""
    );
}

#[test]
fn a_state_is_not_written_while_its_configuration_leaves_the_address_in_doubt() {
    let requires = |source: &str| {
        format!(
            "terraform {{\n required_providers {{\n null = {{ source = \"{source}\" }}\n}}\n}}\n"
        )
    };
    let call = "module \"m\" { source = \"./m\" }\n";
    let pinned = "terraform_version_constraint = \"= 0.12.31\"\n";
    for files in [
        [
            ("main.tf", call),
            ("versions.tf", &(requires("acme/null") + "locals {")),
        ],
        [("main.tf", call), ("versions.tf", &requires("my_org/null"))],
        [("main.tf", call), ("m/main.tf", &requires("acme/null"))],
        [("main.tf", call), ("terragrunt.hcl", pinned)],
    ] {
        let project = Project::new(&files);
        project.write(STATE, OLD);
        project.run("fix --yes").exits(1);
        assert_eq!(project.read(STATE), OLD, "{files:?}");
    }
    let generate = format!(
        "generate \"v\" {{\n contents = <<E\n{}E\n}}\n",
        requires("acme/null")
    );
    let project = Project::new(&[("main.tf", ""), ("terragrunt.hcl", &generate), (STATE, OLD)]);
    assert_eq!(
        project.json("scan --select state-legacy")["findings"][0]["replacement"],
        "registry.terraform.io/acme/null"
    );
}

#[test]
fn no_command_is_printed_that_would_drop_or_move_other_entries() {
    let broken = OLD.replace("provider.random", r#"provider[\"my_org/random\"]"#);
    assert_eq!(
        Project::new(&[(STATE, &broken)]).json("plan")["changes"][0]["commands"],
        json!([])
    );
    let module = "terraform {\n required_providers {\n null = { source = \"acme/null\" }\n}\n}\nresource \"null_resource\" \"inner\" {}\n";
    let project = Project::new(&[
        (STATE, &repaired()),
        ("main.tf", "module \"a\" { source = \"./a\" }\n"),
        ("a/main.tf", module),
    ]);
    assert_eq!(
        project.json("plan --select state-provider-mismatch")["changes"][0]["commands"],
        json!([])
    );
}

#[test]
fn a_root_is_ready_only_if_nothing_was_left_out() {
    let project = Project::new(&[
        ("main.tf", "locals {}\n"),
        (
            "terraform.tfstate.d/prod/terraform.tfstate",
            r#"{"version": 4}"#,
        ),
    ]);
    let status =
        |arguments: &str| project.json(&format!("scan {arguments}"))["roots"][0]["status"].clone();
    assert_eq!(
        [
            "",
            "--workspace prdo",
            "--select lock",
            "--exclude *.tfstate"
        ]
        .map(status),
        ["ready", "not-checked", "not-checked", "not-checked"]
    );
}
