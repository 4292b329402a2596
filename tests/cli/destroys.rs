//! What `state-would-destroy` may conclude, show and write. `tests/real` compares it with real plans.

use serde_json::{Value, json};

use crate::changes_with_git::{commit, repository};
use crate::support::{FORMATS, Project, Run, STATE_FILE, items, text};

const WRITE_MOVES: &str = "fix --yes --select state-would-destroy";
const SECRET: &str = "hunter2-hunter2";

fn block(name: &str, body: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  {body}\n}}\n")
}

/// A state with one entry, whose instances have these keys and inputs.
fn state(name: &str, instances: &[(Value, &str)]) -> String {
    let instances = instances
        .iter()
        .map(|(key, input)| json!({"index_key": key, "attributes": {"id": "1", "input": input}}));
    let entry = json!({
        "mode": "managed", "type": "terraform_data", "name": name,
        "provider": "provider[\"terraform.io/builtin/terraform\"]", "instances": Vec::from_iter(instances),
    });
    json!({"version": 4, "terraform_version": "1.15.5", "serial": 1, "lineage": "l", "resources": [entry]}).to_string()
}

fn root(code: &str, state: &str) -> Project {
    Project::new(&[("main.tf", code), (STATE_FILE, state)])
}

fn two_counted() -> String {
    state("a", &[(json!(0), "x"), (json!(1), "y")])
}

fn renamed() -> Project {
    root(
        &block("b", "input = \"db\""),
        &state("a", &[(Value::Null, "db")]),
    )
}

/// The severity of each finding of the rule.
fn severities(project: &Project, arguments: &str) -> Vec<String> {
    let report = project.json(&format!("scan --select state-would-destroy {arguments}"));
    items(&report["findings"])
        .iter()
        .map(|finding| text(&finding["severity"]).to_owned())
        .collect()
}

#[test]
fn every_verdict_says_how_many_objects_go_and_none_promises_that_all_stay() {
    let project = root(&block("a", "count = 1"), &two_counted());
    let report = project.json("scan");
    assert_eq!(report["roots"][0]["status"], "ready");
    assert_eq!(report["roots"][0]["destroys"], 1);
    assert_eq!(report["findings"][0]["resources"][0]["cause"], "key-gone");
    for format in ["text", "markdown"] {
        let printed = project.run(&format!("scan --format {format}")).stdout;
        assert!(printed.contains("would destroy 1 object"), "{printed}");
    }

    project.write("main.tf", block("a", "count = 2"));
    assert!(!project.run("scan").stdout.contains("destroy"));
    project.write("backend.tf", "terraform {\n  backend \"s3\" {}\n}\n");
    assert_eq!(project.json("scan")["roots"][0]["destroys"], Value::Null);
}

#[test]
fn a_rename_that_rests_on_a_default_is_a_warning() {
    let project = renamed();
    assert_eq!(severities(&project, ""), ["error"]);

    project.write(
        "main.tf",
        block("b", "input = var.name") + "variable \"name\" {\n  default = \"db\"\n}\n",
    );
    assert_eq!(severities(&project, ""), ["warning"]);
    project.write("terraform.tfvars", "name = \"db\"\n");
    assert_eq!(severities(&project, ""), ["error"]);
    project.write("prod.tfvars", "name = \"db\"\n");
    assert_eq!(severities(&project, ""), ["warning"]);
    assert_eq!(project.json(WRITE_MOVES)["changes"], json!([]));
    assert_eq!(severities(&project, "--var-file prod.tfvars"), ["error"]);

    project
        .run("scan --var-file none.tfvars")
        .fails_with("this --var-file is in no root");
}

#[test]
fn a_file_of_variables_counts_in_any_encoding_and_is_named_if_it_does_not_parse() {
    let project = root(
        &(block("a", "count = var.n") + "variable \"n\" {\n  default = 0\n}\n"),
        &two_counted(),
    );
    let utf_16: Vec<u8> = "\u{feff}n = 2\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();

    for contents in [b"\xef\xbb\xbfn = 2\r\n".as_slice(), &utf_16, b"n = ["] {
        project.write("a.auto.tfvars", contents);
        assert_eq!(severities(&project, ""), [] as [&str; 0]);
    }
    assert!(
        project
            .run("scan")
            .stderr
            .contains("a.auto.tfvars was not read")
    );
}

#[test]
fn the_blocks_are_written_only_on_request_and_once() {
    let project = renamed();
    project.write("moved.tf", "# Earlier moves.\r\nlocals {}");
    assert_eq!(project.json("fix --yes")["changes"], json!([]));

    project.run(WRITE_MOVES).exits(0);
    project.run(WRITE_MOVES).exits(0);
    let block = "moved {\r\n  from = terraform_data.a\r\n  to   = terraform_data.b\r\n}\r\n";
    assert_eq!(
        project.read("moved.tf"),
        format!("# Earlier moves.\r\nlocals {{}}\r\n\r\n{block}")
    );
}

#[test]
fn a_state_that_was_not_seen_holds_the_blocks() {
    let project = renamed();
    project.write("terraform.tfstate.d/prod/terraform.tfstate", "{");

    let report = project.json(WRITE_MOVES);
    assert_eq!(report["changes"], json!([]));
    assert!(text(&report["findings"][0]["held"]).contains("not seen"));
    assert!(text(&report["findings"][0]["help"]).contains("from = terraform_data.a"));
}

#[test]
fn a_unit_gets_its_blocks_in_its_own_folder() {
    let unit = "terraform {\n  source = \"../module\"\n}\ninputs = {\n  name = \"db\"\n}\n";
    let project = Project::new(&[
        ("unit/terragrunt.hcl", unit),
        (
            "unit/terraform.tfstate",
            &state("a", &[(Value::Null, "db")]),
        ),
        (
            "module/main.tf",
            &(block("b", "input = var.name") + "variable \"name\" {}\n"),
        ),
    ]);

    project.run(WRITE_MOVES).exits(0);
    assert!(
        project
            .read("unit/moved.tf")
            .contains("to   = terraform_data.b")
    );
}

#[test]
fn no_stored_value_and_no_key_from_a_file_or_the_environment_is_shown() {
    let keys = ["[file(\"token\")]", "[var.token]"];
    for keys in keys {
        let code = block(
            "a",
            &format!("for_each = toset({keys})\n  input = each.key"),
        ) + "variable \"token\" {}\n";
        let project = root(&code, &state("a", &[(json!(0), SECRET)]));
        project.write("token", SECRET);

        for format in FORMATS {
            let mut command = project.command(&format!(
                "plan --select state-would-destroy --format {format}"
            ));
            let printed = Run::of(command.env("TF_VAR_token", SECRET)).stdout;
            assert!(
                printed.contains("destroy") && !printed.contains(SECRET),
                "{printed}"
            );
        }
    }
}

#[test]
fn a_file_outside_the_inputs_is_not_read() {
    let project = root(&block("a", "count = file(\"../count\")"), &two_counted());
    project.write("../count", "1");
    assert_eq!(severities(&project, ""), [] as [&str; 0]);

    project.write(
        "main.tf",
        block(
            "a",
            "count = length(fileset(path.module, \"users/*.json\"))",
        ),
    );
    project.write("users/a.json", "");
    project.write("users/old/b.json", "");
    assert_eq!(project.json("scan")["roots"][0]["destroys"], 1);
}

#[test]
fn a_key_stays_text_in_every_format() {
    let key = "\u{1b}[31m\n::error::${x} <b> ##[group]";
    let project = root("", &state("a", &[(json!(key), "x")]));
    let address = r#"terraform_data.a["\u001b[31m\n::error::$${x} <b> ##[group]"]"#;
    assert_eq!(
        project.json("scan")["findings"][0]["resources"][0]["address"],
        address
    );

    for format in ["text", "github", "markdown"] {
        let printed = project.run(&format!("scan --format {format}")).stdout;
        assert!(
            !printed.contains(['\u{1b}'])
                && !printed.contains("\n::error::$")
                && !printed.contains("##["),
            "{printed}"
        );
    }
}

#[test]
fn what_is_too_large_to_work_out_gives_no_finding() {
    let nested = "[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : 1]]]";
    for count in [
        "1000000000000",
        "length(range(1000000000))",
        &format!("length({nested}) - 999"),
        "local.a",
    ] {
        let code =
            block("a", &format!("count = {count}")) + "locals {\n  a = local.a + local.a\n}\n";
        assert_eq!(
            severities(&root(&code, &two_counted()), ""),
            [] as [&str; 0],
            "{count}"
        );
    }
}

#[test]
fn more_moves_than_the_limit_leave_the_root_not_checked() {
    let moves = (0..10_001).map(|n| format!("moved {{\n  from = a.b[{n}]\n  to = a.c[{n}]\n}}\n"));
    let report = root(&moves.collect::<String>(), &two_counted()).json("scan");

    assert_eq!(report["roots"][0]["status"], "not-checked");
    assert!(report.to_string().contains("than the limit of 10000"));
}

#[test]
fn a_baseline_that_accepts_one_loss_does_not_hide_another() {
    let project = root(&block("a", "count = 1"), &two_counted());
    project.run("scan --write-baseline known.json");
    assert_eq!(
        severities(&project, "--baseline known.json"),
        [] as [&str; 0]
    );

    project.write("main.tf", block("a", "count = 0"));
    assert_eq!(severities(&project, "--baseline known.json"), ["warning"]);
}

#[test]
fn with_git_a_block_that_was_renamed_with_its_body_is_paired() {
    let body = "input = timestamp()";
    let project = repository(&[
        ("main.tf", &block("a", body)),
        (STATE_FILE, &state("a", &[(Value::Null, "then")])),
    ]);
    project.write("main.tf", block("b", body));
    assert_eq!(severities(&project, ""), ["error"]);

    commit(&project);
    project.write("main.tf", block("b", "input = uuid()"));
    commit(&project);
    project.run(WRITE_MOVES).exits(0);
    assert!(project.read("moved.tf").contains("to   = terraform_data.b"));
}

#[test]
fn with_git_the_stored_values_overrule_the_same_body() {
    let code =
        |name| block(name, "input = local.name") + &format!("locals {{\n  name = \"{name}\"\n}}\n");
    let project = repository(&[
        ("main.tf", &code("a")),
        (STATE_FILE, &state("a", &[(Value::Null, "a")])),
    ]);

    project.write("main.tf", code("b"));
    assert_eq!(project.json(WRITE_MOVES)["changes"], json!([]));
}

#[test]
fn with_git_the_block_to_paste_has_the_index_that_count_adds() {
    let project = repository(&[("main.tf", &block("a", "input = 1"))]);
    let help = |body| {
        project.write("main.tf", block("b", body));
        text(&project.json("scan --changed-since main")["findings"][0]["help"]).to_owned()
    };

    assert!(help("input = 1\n  count = 1").contains("to   = terraform_data.b[0]"));
    assert!(!help("input = 1\n  for_each = {}").contains("moved {"));
}

#[test]
fn with_git_a_rename_in_a_pull_request_needs_no_state() {
    let call = |name| format!("module \"{name}\" {{\n  source = \"../shared\"\n}}\n");
    let shared = |name, other| {
        block(name, "input = 1") + &block(other, &format!("depends_on = [terraform_data.{name}]"))
    };
    let project = repository(&[
        ("a/main.tf", &call("old")),
        ("b/main.tf", &call("m")),
        ("shared/main.tf", &shared("a", "b")),
    ]);
    let messages =
        || {
            let report = project.json("scan --changed-since main --select rename-without-moved");
            Vec::from_iter(items(&report["findings"]).iter().map(|finding| {
                text(&finding["message"]).replace(", and no `moved` block says so", "")
            }))
        };

    project.write("a/main.tf", call("new"));
    project.write("shared/main.tf", shared("c", "d"));
    commit(&project);
    let expected = [
        "module.old was renamed to module.new",
        "terraform_data.a was renamed to terraform_data.c",
        "terraform_data.b was renamed to terraform_data.d",
    ];
    assert_eq!(messages(), expected);

    project.write(
        "a/moved.tf",
        "moved {\n  from = module.old\n  to = module.new\n}\n",
    );
    project.write("shared/main.tf", block("c", "input = 2"));
    assert_eq!(messages(), [] as [&str; 0]);
}
