//! The edits that `provider-schema` makes, and the forms that it leaves to a person.

use crate::provider_upgrades::{SCHEMAS, project, requiring};
use crate::support::items;

/// The file after `fix`, with the reasons for what is held.
fn fixed(provider: &str, version: &str, name: &str, code: &str) -> (String, String) {
    let project = project(&[("versions.tf", &requiring(provider, version)), (name, code)]);
    let report = project.json(&format!("fix --yes {SCHEMAS}"));

    let reasons: Vec<&str> = items(&report["findings"])
        .iter()
        .filter_map(|finding| finding["held"].as_str())
        .collect();
    (project.read(name), reasons.join("\n"))
}

fn release(body: &str) -> String {
    format!("resource \"helm_release\" \"a\" {{\n  name  = \"a\"\n  chart = \"a\"\n\n{body}}}\n")
}

const BLOCKS: &str = r#"  # The first
  set {
    name  = "a" # its name
    value = 1
  }

  wait = true

  # The second
  set {
    name  = "b"
    value = 2
  } # its end

  dynamic "set_sensitive" {
    # One for each secret
    for_each = length(local.secrets) > 0 ? local.secrets : {}

    content {
      name  = set_sensitive.key
      value = "-${set_sensitive.value.text}"
    }
  }

  dynamic "postrender" {
    for_each = local.programs

    content {
      binary_path = postrender.value
    }
  }
"#;

const REST: &str = r#"
locals {
  secrets  = {}
  programs = []
}

output "revision" {
  value = [helm_release.a.metadata[0].revision, helm_release.a.metadata.0.name]
}
"#;

#[test]
fn blocks_become_arguments() {
    let code = release(BLOCKS) + REST;
    let (after, held) = fixed("helm", "3.1.2", "main.tf", &code);
    assert_eq!(held, "");
    insta::assert_snapshot!(after);

    let (with_crlf, _) = fixed("helm", "3.1.2", "main.tf", &code.replace('\n', "\r\n"));
    assert_eq!(with_crlf, after.replace('\n', "\r\n"));
}

#[test]
fn blocks_that_cannot_be_turned_are_held() {
    let cases = [
        (
            "set {\nname = 1\nvalue = 1\nvalu = 1\n}\n",
            "an argument that the new form lacks",
        ),
        (
            "postrender {\nbinary_path = 1\n}\npostrender {\nbinary_path = 2\n}\n",
            "several blocks",
        ),
        (
            "dynamic \"set\" {\nfor_each = []\ncontent {\nname = jsonencode(set)\n}\n}\n",
            "used as a whole",
        ),
    ];

    for (body, reason) in cases {
        let (after, held) = fixed("helm", "3.1.2", "main.tf", &release(body));
        assert_eq!(after, release(body));
        assert!(held.contains(reason), "{held}");
    }
}

const RENAMED: &str = r#"resource "aws_db_instance" "a" {
  count          = 1
  instance_class = "a"
  name           = "orders" # its first database

  lifecycle {
    ignore_changes = [name, "name"]
  }
}

resource "aws_autoscaling_group" "a" {
  max_size = 1
  min_size = 1

  tags = [
    { key = "a", value = "b", propagate_at_launch = true },
    { "key" = "c", "value" = local.name, "propagate_at_launch" = false },
  ]
}

locals {
  name  = "${aws_db_instance.a[0].name}-a"
  names = [for a in aws_db_instance.a : a.name]
  all   = try(aws_db_instance.a[*].name, [])
}
"#;

#[test]
fn references_and_ignored_changes_follow_a_rename() {
    let (after, held) = fixed("aws", "6.46.0", "main.tf", RENAMED);
    assert_eq!(held, "");
    insta::assert_snapshot!(after);
}

#[test]
fn a_rename_is_made_in_json() {
    let code = r#"{"resource": {"aws_eip": {"a": {"vpc": true, "lifecycle": {"ignore_changes": ["vpc"]}}}}}"#;
    let expected = code
        .replace("\"vpc\"", "\"domain\"")
        .replace("true", "\"vpc\"");
    assert_eq!(fixed("aws", "6.46.0", "main.tf.json", code).0, expected);
}

#[test]
fn a_rename_is_held_whole() {
    let cases = [
        ("vpc = false\n}\n", "not plainly `true`"),
        (
            "vpc = true\ndomain = \"vpc\"\n}\n",
            "sets its successor too",
        ),
        (
            "vpc = true\n}\nlocals {\na = aws_eip.a.vpc\n}\n",
            "has no equal",
        ),
    ];

    for (rest, reason) in cases {
        let code = format!("resource \"aws_eip\" \"a\" {{\n{rest}");
        let (after, held) = fixed("aws", "6.46.0", "main.tf", &code);
        assert_eq!(after, code);
        assert!(held.contains(reason), "{held}");
    }
}

#[test]
fn a_rename_that_creates_the_object_again_is_not_made() {
    let code = "resource \"aws_autoscaling_attachment\" \"a\" {\n  autoscaling_group_name = \"a\"\n  alb_target_group_arn   = \"a\"\n}\n";
    assert_eq!(fixed("aws", "6.46.0", "main.tf", code).0, code);
}

#[test]
fn an_edit_that_could_fail_or_change_the_meaning_is_held() {
    let group = |rest: &str| {
        format!(
            "resource \"aws_autoscaling_group\" \"a\" {{\n  max_size = 1\n  min_size = 1\n  {rest}\n}}\n"
        )
    };
    let captures = "resource \"helm_release\" \"a\" {\n  name = \"a\"\n  chart = \"a\"\n  dynamic \"set\" {\n    for_each = {}\n    \
        content {\n      name = join(\"\", [for set_key in [\"z\"] : set.key])\n      value = 1\n    }\n  }\n}\n";
    let cases = [
        (
            "aws",
            "6.46.0",
            group("tags = [{ key = \"a\", value = null, propagate_at_launch = true }]"),
            "lacks a value",
        ),
        (
            "aws",
            "6.46.0",
            group("tags = concat([{ key = \"a\", value = \"b\" }], [])"),
            "lacks a value",
        ),
        (
            "aws",
            "6.46.0",
            group("lifecycle {\n    ignore_changes = [tags]\n  }"),
            "does not set it",
        ),
        (
            "helm",
            "3.1.2",
            captures.to_owned(),
            "already uses the name",
        ),
    ];

    for (provider, version, code, reason) in cases {
        let (after, held) = fixed(provider, version, "main.tf", &code);
        assert_eq!(after, code);
        assert!(held.contains(reason), "{held}");
    }
}
