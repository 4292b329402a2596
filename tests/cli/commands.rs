//! The exit status, inputs and outputs of each command.

use crate::support::{LEGACY_STATE, Project, Run, STATE_FILE, names_in, repaired_state, text};

/// The MD5 of the repaired sample state.
const REPAIRED_DIGEST: &str = "cc21c4ba5c3a65491bdaa45c56f9758e";

/// The sample state, cut off in the middle.
fn truncated_state() -> &'static str {
    &LEGACY_STATE[..700]
}

#[test]
fn exit_codes_follow_the_findings_and_pending_changes() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);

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

        // None of these may write anything.
        assert_eq!(names_in(&project.folder()), [STATE_FILE], "{arguments}");
        assert_eq!(project.read(STATE_FILE), LEGACY_STATE, "{arguments}");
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
}

#[test]
fn an_empty_folder_is_not_called_clean() {
    Project::empty()
        .run("scan")
        .fails_with("no Terraform configuration");
}

#[test]
fn one_bad_input_does_not_stop_the_others() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE), ("cut.json", truncated_state())]);

    project
        .run("fix --yes missing cut.json terraform.tfstate")
        .fails_with("missing: no such file");

    assert_eq!(project.read(STATE_FILE), repaired_state());
    assert_eq!(project.read("cut.json"), truncated_state());
}

/// Writes the sample state, repairs it, and returns the path of the backup.
fn repair_sample(project: &Project) -> String {
    project.write(STATE_FILE, LEGACY_STATE);

    let change = &project.json("fix --yes")["changes"][0];
    assert_eq!(change["digest"], REPAIRED_DIGEST);

    text(&change["backup"]).to_owned()
}

#[test]
fn a_repair_keeps_the_original_and_never_overwrites_a_backup() {
    let project = Project::empty();

    let first = repair_sample(&project);
    let second = repair_sample(&project);

    assert_ne!(first, second);
    assert_eq!(project.read(&first), LEGACY_STATE);
    assert_eq!(project.read(&second), LEGACY_STATE);
}

#[test]
fn stdin_goes_to_stdout_even_if_nothing_is_wrong() {
    for input in [LEGACY_STATE, &repaired_state()] {
        let run = Project::empty().run_with_stdin("fix -", input).exits(0);

        assert_eq!(run.stdout, repaired_state());
        assert!(run.stderr.contains("silently drops"), "{}", run.stderr);
    }
}

#[test]
fn nothing_goes_to_stdout_if_stdin_cannot_be_repaired() {
    let project = Project::empty();
    let unknown_name = LEGACY_STATE.replace("provider.random", "provider.obscure");

    let unresolved = project.run_with_stdin("fix - --fail-on never", &unknown_name);
    assert_eq!(unresolved.exits(1).stdout, "");

    let empty = project.run_with_stdin("fix -", "");
    assert_eq!(empty.fails_with("it is empty").stdout, "");
}

#[test]
fn stdin_may_be_a_lock_file() {
    let lock = "provider \"a.test/b/c\" {\n  version = \"v1\"\n}\n";

    let run = Project::empty().run_with_stdin("fix -", lock).exits(0);

    assert_eq!(run.stdout, lock.replace("v1", "1.0.0"));
}

#[test]
fn out_leaves_the_input_and_asks_before_overwriting() {
    let project = Project::new(&[("download", LEGACY_STATE), ("precious", "x")]);

    project.run("fix download --out new").exits(0);
    project
        .run("fix download --out precious")
        .fails_with("--yes");
    project
        .run("fix download --out download --yes")
        .fails_with("the input itself");

    assert_eq!(project.read("download"), LEGACY_STATE);
    assert_eq!(project.read("new"), repaired_state());
    assert_eq!(project.read("precious"), "x");
}

#[test]
fn digest_prints_the_command_only_for_a_sound_state() {
    let project = Project::new(&[("new", &repaired_state()), ("cut", truncated_state())]);
    let location = "--s3-location s3://b/a//k --dynamodb-table t";

    let without_location = project.run("digest new").exits(0);
    assert_eq!(without_location.stdout, format!("{REPAIRED_DIGEST}\n"));

    let sh = project.run(&format!("digest new {location} --shell sh"));
    let powershell = project.run(&format!("digest new {location} --shell powershell"));
    insta::assert_snapshot!(sh.stdout + &powershell.stdout);

    let damaged = project.run(&format!("digest cut {location}")).exits(1);
    assert_eq!(damaged.stdout.lines().count(), 1);
}

#[test]
fn every_command_has_examples_and_completions() {
    let project = Project::empty();
    let completions = project.run("completions bash").exits(0).stdout;

    for command in ["scan", "plan", "fix", "digest", "explain", "completions"] {
        let help = project.run(&format!("{command} --help")).stdout;

        assert!(help.contains(&format!("Examples:\n  terraform-doctor {command}")));
        assert!(completions.contains(command));
    }
}

/// Whether a plan that is piped has colour under these environment variables.
fn is_coloured(variables: &[(&str, &str)]) -> bool {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);
    let run = Run::of(project.command("plan").envs(variables.iter().copied()));
    run.stdout.contains('\x1b')
}

#[test]
fn colour_only_where_it_is_wanted() {
    assert!(!is_coloured(&[]));
    assert!(is_coloured(&[("CLICOLOR_FORCE", "1")]));
    assert!(!is_coloured(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_is_quiet() {
    let project = Project::new(&[(STATE_FILE, LEGACY_STATE)]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);

    let run = Run::of(project.command("scan").stdout(writer)).exits(1);

    assert_eq!(run.stderr, "");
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

    for (arguments, status) in [
        ("scan", "ready"),
        ("scan --workspace prdo", "not-checked"),
        ("scan --select lock", "not-checked"),
        ("scan --exclude *.tfstate", "not-checked"),
    ] {
        let report = project.json(arguments);
        assert_eq!(report["roots"][0]["status"], status, "{arguments}");
    }
}
