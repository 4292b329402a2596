"""Code for aws 6 and helm 3, each with our verdict. Real `validate` refuses those that are an error."""

from dataclasses import dataclass

from sandbox import Files


@dataclass
class Case:
    name: str
    # "error", "warning", or None for neither.
    severity: str | None
    files: Files

    @property
    def provider(self) -> tuple[str, str]:
        return ("helm", "3.1.2") if "helm" in self.name else ("aws", "6.46.0")


def case(name: str, severity: str | None, code: str, **more: str) -> Case:
    """In `code`, a semicolon stands for a line break. `more` has further files, by their names without `.tf`."""
    files = {f"{file.replace('__', '/')}.tf": text.replace(";", "\n") for file, text in {"main": code, **more}.items()}
    return Case(name, severity, dict(files))


def in_json(name: str, severity: str | None, template: str) -> Case:
    return Case(name, severity, {"main.tf.json": f'{{"resource": {{"aws_launch_template": {{"a": {template}}}}}}}'})


def template(body: str) -> str:
    return f'variable "v" {{}};resource "aws_launch_template" "a" {{;{body};}};'


def group(body: str) -> str:
    return f'variable "v" {{}};resource "aws_security_group" "a" {{;{body};}};'


def reading(value: str, repetition: str = "") -> str:
    return template(repetition) + f'output "o" {{;value = {value};}};'


def licences(collection: str, content: str) -> str:
    return f'dynamic "license_specification" {{;for_each = {collection};content {{;{content};}};}}'


def release(body: str, value: str = "1") -> str:
    return f'resource "helm_release" "a" {{;name = "a";chart = "a";{body};}};output "o" {{;value = {value};}};'


LICENCE = 'license_configuration_arn = "arn:aws:license-manager:us-east-1:123456789012:license-configuration:a"'
QUEUE = 'resource "aws_sqs_queue" "q" {};'
WEST = 'provider "aws" {;alias = "west";gone = true;};'
CALL = 'module "m" {;source = "./m";providers = { aws = aws.west };};'
NEEDS_AWS = 'terraform {;required_providers {;aws = { source = "hashicorp/aws" };};};'

OVERRIDE = 'resource "aws_launch_template" "a" {;%s;}'

# Terraform 1.5 and OpenTofu accept these, so they are only warnings.
REFUSED_BY_1_15 = {"read-nested-splat", "read-through-local"}

CASES = [
    # Bodies
    case("argument-for-block", "error", template("monitoring = { enabled = true }")),
    case("block-for-map", "error", template("tag_specifications {;tags {;a = 1;};}")),
    case("nested-unknown-argument", "error", template("monitoring {;gone = 1;}")),
    case("nested-meta-name", "error", template("monitoring {;count = 1;}")),
    case("unknown-argument-is-null", "error", template("count = 0;gone = null")),
    case("too-many-blocks", "error", template("monitoring {};monitoring {}")),
    case(
        "second-block-is-dynamic", None, template('monitoring {};dynamic "monitoring" {;for_each = var.v;content {};}')
    ),
    case("missing-in-nested-block", "error", template("license_specification {}")),
    case("missing-block", "error", 'resource "aws_s3_bucket_versioning" "a" {;bucket = "a";}'),
    case("escaped-unknown-argument", "error", template("_ {;count = 1;}")),
    case("computed-is-set", "error", template('arn = "a"')),
    case("computed-is-a-variable", "error", template("arn = var.v")),
    case("computed-is-null", None, "locals {;n = null;};" + template("arn = local.n")),
    case("list-for-string", "error", template('name = ["a"]')),
    case("string-for-set", "error", template('vpc_security_group_ids = "a"')),
    case("word-for-number", "error", template('default_version = "latest"')),
    case("number-in-quotes", None, template('default_version = "1";disable_api_stop = "true"')),
    case("indexed-literal", None, template('name = ["abc"][0]')),
    case("list-in-map", "error", template("tags = { a = [1] }")),
    case("object-lacks-a-key", "error", group("ingress = [{ from_port = 1 }]")),
    case("attribute-as-block-unknown-key", "error", group("ingress {;gone = 1;}")),
    case(
        "data-in-check",
        "error",
        'check "c" {;data "aws_region" "a" {;gone = 1;};'
        'assert {;condition = data.aws_region.a.region != "";error_message = "a";};}',
    ),
    case("ephemeral-unknown-argument", "error", 'ephemeral "aws_kms_secrets" "a" {;gone = 1;}'),
    # Dynamic blocks
    case("dynamic-unknown", "error", template(licences("var.v", f"{LICENCE};gone = 1"))),
    case("dynamic-not-empty", "error", template(licences("[1]", f"{LICENCE};gone = 1"))),
    case("dynamic-conditional", "error", template(licences("var.v != null ? [1] : []", ""))),
    case("dynamic-function", "error", template(licences("try(var.v.a, [])", f"{LICENCE};gone = 1"))),
    case("dynamic-empty-by-function", None, template(licences("compact([])", "gone = 1"))),
    case(
        "dynamic-after-unknown",
        "warning",
        template(licences("var.v", LICENCE) + ";" + licences("var.v", "gone = 1" + ";" + LICENCE)),
    ),
    case("dynamic-value-of-wrong-type", "warning", template(licences("var.v", "license_configuration_arn = [1]"))),
    case("dynamic-attribute-as-block", "error", group('dynamic "ingress" {;for_each = var.v;content {;gone = 1;};}')),
    # Overrides
    case(
        "override-replaces-block",
        None,
        template("monitoring {;gone = 1;}"),
        override='resource "aws_launch_template" "a" {;monitoring {};}',
    ),
    case("override-has-unknown", "warning", template(""), override=OVERRIDE % "gone = 1"),
    case("override-hides-unknown", "warning", template("gone = 1;lost {}"), override=OVERRIDE % ""),
    case("override-hides-wrong-form", "warning", template("monitoring = {};name {}"), override=OVERRIDE % ""),
    case("override-keeps-nested-unknown", "error", template("monitoring {;gone = 1;}"), override=OVERRIDE % ""),
    case(
        "override-keeps-dynamic",
        "error",
        template('dynamic "gone" {;for_each = [];content {};}'),
        override=OVERRIDE % "",
    ),
    case(
        "override-replaces-reference", None, reading("aws_launch_template.a.gone"), override='output "o" {;value = 1;}'
    ),
    # Provider blocks
    case("provider-unknown-block", "error", 'provider "aws" {;gone {};};' + QUEUE),
    case("provider-alias-used", "error", WEST + 'resource "aws_sqs_queue" "q" {;provider = aws.west;}'),
    case("provider-alias-passed", "error", WEST + CALL, m__main=NEEDS_AWS + QUEUE),
    case("provider-alias-passed-and-unused", None, WEST + CALL + QUEUE, m__main=NEEDS_AWS),
    case("provider-inherited", "error", 'provider "aws" {;gone = 1;};module "m" {;source = "./m";}', m__main=QUEUE),
    # References
    case("read-gone", "error", reading("aws_launch_template.a.gone")),
    case("read-nested-gone", "error", reading("aws_launch_template.a.monitoring[0].gone")),
    case("read-legacy-index", "error", reading("aws_launch_template.a.monitoring.0.gone")),
    case("read-list-without-index", "error", reading("aws_launch_template.a.monitoring.enabled")),
    case("read-index-of-set", "error", reading("aws_launch_template.a.vpc_security_group_ids[0]")),
    case("read-part-of-string", "error", reading("aws_launch_template.a.name.a")),
    case("read-by-key", "error", reading('aws_launch_template.a["k"].gone', "for_each = toset(var.v)")),
    case("read-in-branch", "error", reading("true ? 1 : aws_launch_template.a.gone")),
    case("read-computed-index", "warning", reading("aws_launch_template.a[var.v].gone", "count = var.v")),
    case("read-computed-index-in-try", None, reading("try(aws_launch_template.a[var.v].gone, 1)", "count = var.v")),
    case("read-in-loop", "warning", reading("[for a in aws_launch_template.a : a.gone]", "count = var.v")),
    case("read-legacy-splat-then-index", None, reading("aws_launch_template.a.*.name[0]", "count = var.v")),
    case("read-nested-splat", "warning", reading("aws_launch_template.a.monitoring[*].gone")),
    case("read-nested-splat-in-try", None, reading("try(aws_launch_template.a.monitoring[*].gone, 1)")),
    case("read-nested-splat-in-branch", "warning", reading("var.v ? [] : aws_launch_template.a.monitoring[*].gone")),
    case(
        "read-each-value",
        "warning",
        template("for_each = toset(var.v)")
        + 'resource "aws_sqs_queue" "q" {;for_each = aws_launch_template.a;name = each.value.gone;}',
    ),
    case("read-through-local", "warning", "locals {;t = aws_launch_template.a;};" + reading("local.t.gone")),
    case("read-in-unused-local", "error", template("") + "locals {;t = aws_launch_template.a.gone;}"),
    case("read-self", "error", template('provisioner "local-exec" {;command = self.gone;}')),
    case(
        "read-in-dynamic",
        "warning",
        QUEUE + template(licences("var.v", "license_configuration_arn = aws_sqs_queue.q.gone")),
    ),
    case(
        "read-in-dynamic-in-try",
        None,
        QUEUE + template(licences("var.v", "license_configuration_arn = try(aws_sqs_queue.q.gone, 1)")),
    ),
    case("read-in-for-each-of-dynamic", "error", QUEUE + template(licences("aws_sqs_queue.q.gone", LICENCE))),
    case(
        "read-in-assert",
        "error",
        template("") + 'check "c" {;assert {;condition = aws_launch_template.a.gone;error_message = "a";};}',
    ),
    case("ignore-gone", "error", template("lifecycle {;ignore_changes = [gone];}")),
    case("ignore-gone-in-quotes", "error", template('lifecycle {;ignore_changes = ["gone"];}')),
    case("ignore-nested-gone", "error", template("lifecycle {;ignore_changes = [monitoring[0].gone];}")),
    case("ignore-all", None, template("lifecycle {;ignore_changes = all;}")),
    case("trigger-gone", None, QUEUE + template("lifecycle {;replace_triggered_by = [aws_sqs_queue.q.gone];}")),
    # JSON
    in_json(
        "json-blocks",
        None,
        '{"monitoring": {"enabled": true}, "placement": [{"tenancy": "default"}], "tags": {"a": "b"}}',
    ),
    in_json("json-nested-unknown", "error", '{"monitoring": [{"gone": true}]}'),
    in_json("json-dynamic", "error", '{"dynamic": {"monitoring": {"for_each": [1], "content": {"gone": true}}}}'),
    in_json(
        "json-dynamic-fits",
        None,
        '{"dynamic": {"monitoring": {"for_each": [true], "content": {"enabled": "${monitoring.value}"}}}}',
    ),
    in_json(
        "json-meta-arguments",
        None,
        '{"count": 1, "lifecycle": {"ignore_changes": ["tags"]}, "provisioner": [{"local-exec": {"command": "a"}}]}',
    ),
    in_json("json-ignore-gone", "error", '{"lifecycle": {"ignore_changes": ["gone"]}}'),
    # Nested types
    case("helm-object-for-list", "error", release('set = { name = "a" }')),
    case("helm-lacks-required-key", "error", release('set = [{ value = "a" }]')),
    case("helm-extra-key", None, release('set = [{ name = "a", value = "a", more = 1 }]')),
    case("helm-index-of-object", "error", release("", "helm_release.a.metadata[0].name")),
    case("helm-splat-of-object", None, release("", "helm_release.a.metadata[*].name")),
]
