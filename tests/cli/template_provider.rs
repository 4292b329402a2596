//! Which files `fix --select provider-archived` changes, and when it changes none.
//!
//! `tests/real/test_template_provider.py` has real releases compare the rendered text.

use crate::support::Project;

const FIX: &str = "fix --yes --select provider-archived";
const PAST_0_11: &str = "terraform {\n  required_version = \">= 0.12.2\"\n}\n";

fn block(name: &str) -> String {
    format!("data \"template_file\" \"{name}\" {{\n  template = \"text\"\n}}\n")
}

#[test]
fn nothing_is_rewritten_unless_the_rule_is_selected_by_its_id() {
    let project = Project::new(&[("main.tf", &block("a")), ("versions.tf", PAST_0_11)]);

    let report = project.run("fix --yes").stdout;
    assert!(report.contains("--select provider-archived"), "{report}");
    project.run("fix --yes --select provider");
    assert_eq!(project.read("main.tf"), block("a"));

    project.run(FIX).exits(0);
    assert_eq!(project.read("main.tf"), "locals {\n  a = \"text\"\n}\n");
}

#[test]
fn code_that_0_11_may_still_run_is_held_until_a_pin_rules_that_out() {
    let project = Project::new(&[("main.tf", &block("a"))]);

    let report = project.run(FIX).stdout;

    assert!(
        report.contains("nothing shows that Terraform 0.12"),
        "{report}"
    );
    assert!(!report.contains("0.12upgrade"), "{report}");
    assert_eq!(project.read("main.tf"), block("a"));
}

#[test]
fn a_block_that_a_comment_ignores_is_left() {
    let ignored = format!(
        "# terraform-doctor:ignore provider-archived\n{}",
        block("b")
    );
    let main = format!("{}module \"m\" {{\n  source = \"./m\"\n}}\n", block("a"));
    let project = Project::new(&[
        ("main.tf", &main),
        ("second.tf", &ignored),
        ("m/main.tf", &ignored),
        ("versions.tf", PAST_0_11),
    ]);

    project.run(FIX).exits(0);

    assert!(project.read("main.tf").starts_with("locals {"));
    assert_eq!(project.read("second.tf"), ignored);
    assert_eq!(project.read("m/main.tf"), ignored);
}

#[test]
fn one_file_that_may_not_be_written_holds_them_all() {
    let output = "output \"a\" {\n  value = data.template_file.a.rendered\n}\n";
    let project = Project::new(&[
        ("main.tf", &block("a")),
        ("outputs.tf", output),
        ("versions.tf", PAST_0_11),
    ]);

    project.run(&format!("{FIX} --exclude outputs.tf"));

    assert_eq!(project.read("main.tf"), block("a"));
    assert_eq!(project.read("outputs.tf"), output);
}
