"""Small roots, each with the rule that is to blame wherever a real release fails on it."""

from dataclasses import dataclass, field

from registry import pack
from sandbox import (
    LOCK,
    MODERN,
    RESOURCE,
    TARGETS,
    TOFU,
    Files,
    backend_block,
    entry,
    launcher,
    s3_backend_block,
    state,
    terraform_block,
)

NULL = 'provider["registry.terraform.io/hashicorp/null"]'
CALL = 'module "m" { source = "./m" }\n'
PLUGINS = "terraform.d/plugins/example.test/acme/demo"
PACKAGE = f"{PLUGINS}/1.0.0/linux_amd64"
USES_DEMO = terraform_block('demo = { source = "example.test/acme/demo" }') + RESOURCE.replace(
    "{}", "{ provider = demo }"
)


@dataclass
class Case:
    # None for a root on which no release fails.
    rule: str | None
    main: str | bytes
    files: Files = field(default_factory=dict)
    # A release is left out only where it would need a server that is not here.
    targets: list[str] = field(default_factory=lambda: TARGETS)
    # Whether every error has a fix, after which the release must pass.
    fixable: bool = False
    # Whether only 0.11 can run it, so that it is edited only if its rule is selected by id.
    needs_selecting: bool = False
    executable: str | None = None


def output(expression: str) -> str:
    return f'variable "none" {{ default = [] }}\noutput "a" {{\n  value = {expression}\n}}\n'


def resource(body: str) -> str:
    return f'resource "null_resource" "b" {{}}\nresource "null_resource" "a" {{\n  count = 1\n  {body}\n}}\n'


def on_destroy(command: str, more: str = "") -> str:
    return resource(f'provisioner "local-exec" {{\n when = destroy\n command = "{command}"\n }}\n{more}')


def typed(kind: str, default: str) -> str:
    return f'variable "a" {{\n  type = {kind}\n  default = {default}\n}}\n'


def needs(version: str) -> str:
    return terraform_block(f'null = {{ source = "hashicorp/null", version = "{version}" }}')


def core(version: str) -> str:
    return f'terraform {{ required_version = "{version}" }}\n'


def s3(more: str) -> str:
    """`BUCKET` stands for a bucket and table in moto."""
    return s3_backend_block("BUCKET", "k", more)


def stored(*resources: dict, writer: str = "0.13.7") -> Files:
    return {"terraform.tfstate": state(*resources, writer=writer)}


def locked(body: str, address: str = "HOST/hashicorp/null") -> Files:
    """`HOST` stands for the target's registry."""
    return {LOCK: f'provider "{address}" {{\n  {body}\n}}\n'}


def utf16(text: str) -> bytes:
    return text.replace("\n", "\r\n").encode("utf-16")


ROLE = 'role_arn = "arn:aws:iam::123456789012:role/r"\nsession_name = "session"\nassume_role_duration_seconds = 900'
CHEF = (
    'provisioner "chef" {\n node_name = "n"\n server_url = "u"\n user_name = "u"\n user_key = "k"\n run_list = []\n }'
)
CONFLICT = (
    'version = "2.1.2"\n<<<<<<< ours\n  constraints = ">= 2.0.0"\n=======\n  constraints = ">= 1.0.0"\n>>>>>>> theirs'
)
REMOTE_STATE = 'data "terraform_remote_state" "r" {\n  backend = "local"\n  config {\n    path = "o.json"\n  }\n}\n'
DYNAMIC = 'variable "none" { default = [] }\n' + (
    'data "template_cloudinit_config" "c" {\n part { content = "x" }\n dynamic "part" {\n for_each = []\n'
    ' content { content = join("", list("x")) }\n }\n}\n'
)

CASES = {
    "empty": Case(None, "locals {}\n"),
    "healthy": Case(None, needs("~> 2.0") + RESOURCE, stored(entry(NULL))),
    "crlf and bom": Case(None, "\ufeff" + (needs("~> 2.0") + RESOURCE).replace("\n", "\r\n")),
    "latin-1 comment": Case(None, b"# caf\xe9\n" + RESOURCE.encode()),
    "repeated object key": Case(None, output("{ x = 1, x = 2 }")),
    "list call": Case("removed-syntax", output('list("a", "b")'), fixable=True),
    "map call": Case("removed-syntax", output('map("a", list(1), lower("B"), list(2))'), fixable=True),
    "call in a template": Case("removed-syntax", output('"x${join("", list("a"))}"'), fixable=True),
    "call in a heredoc": Case("removed-syntax", output('<<-E\n  ${length(map("a", 1))}\n  E'), fixable=True),
    "call in an unused local": Case("removed-syntax", "locals { a = list() }\n", fixable=True),
    "call in a module": Case("removed-syntax", CALL, {"m/main.tf": output("list(1)")}, fixable=True),
    "call under count 0": Case(
        "removed-syntax", 'resource "null_resource" "a" {\n count = 0\n triggers = map("a", "b")\n}\n'
    ),
    "call in json": Case("removed-syntax", "", {"a.tf.json": '{"output": {"a": {"value": "${list(1)}"}}}'}),
    "call in try": Case(None, output("try(list(1), [])")),
    "call in a branch": Case(None, output("false ? list(1) : []")),
    "call in an empty loop": Case(None, output("[for x in var.none : list(x)]")),
    "call in an empty dynamic block": Case(None, DYNAMIC),
    "call in a comment and a string": Case(None, "# list(1)\n" + output('"list(1) $${map()}"')),
    "list and map as types": Case(None, typed("map(list(string))", "{}")),
    "quoted string": Case("removed-syntax", typed('"string"', '"x"'), fixable=True),
    "quoted list": Case("removed-syntax", typed('"list"', "[{ a = 1 }]"), fixable=True),
    "quoted map": Case("removed-syntax", typed('"map"', "{ a = [1] }"), fixable=True),
    "quoted number": Case("removed-syntax", typed('"number"', "1"), fixable=True),
    "type in json": Case(None, "", {"a.tf.json": '{"variable": {"a": {"type": "list(string)", "default": []}}}'}),
    "ignore star": Case("removed-syntax", resource('lifecycle { ignore_changes = ["*"] }'), fixable=True),
    "ignore quoted name": Case(None, resource('lifecycle { ignore_changes = ["triggers"] }')),
    "destroy with a resource": Case("removed-syntax", on_destroy("echo ${null_resource.b.id}")),
    "destroy with self": Case(
        None, on_destroy("${self.id} ${count.index} ${path.module} %{for x in [1]}${x}%{endfor}")
    ),
    "destroy with a connection": Case("removed-syntax", on_destroy("true", "connection { host = null_resource.b.id }")),
    "create with a resource": Case(None, resource('provisioner "local-exec" { command = null_resource.b.id }')),
    "provider version": Case(None, 'provider "null" { version = "~> 2.0" }\n' + RESOURCE, fixable=True),
    "block for an argument": Case(
        "removed-syntax", REMOTE_STATE, {"o.json": state()}, fixable=True, needs_selecting=True
    ),
    "chef": Case("removed-provisioner", resource(f'{CHEF}\nconnection {{ host = "localhost" }}')),
    "0.11 quoted name": Case("config-unreadable", 'locals {\n  "a" = 1\n}\n'),
    "0.11 percent sign": Case("config-unreadable", output('"%{Referer}i"')),
    "repeated argument": Case("config-unreadable", "locals {\n  a = 1\n  a = 2\n}\n"),
    "two required_providers": Case("removed-syntax", needs(">= 2.0") + terraform_block()),
    "star beside a name": Case(
        "removed-syntax", resource('lifecycle { ignore_changes = ["*", triggers] }'), fixable=True
    ),
    "triggers block": Case("removed-syntax", resource("triggers {\n a = 1\n}"), fixable=True, needs_selecting=True),
    "call that is overridden": Case(None, "locals { a = list(1) }\n", {"override.tf": "locals { a = 1 }\n"}),
    "call in a test's module": Case(
        None, RESOURCE, {"a.tftest.hcl": 'run "a" {\n module { source = "./m" }\n}\n', "m/main.tf": output("list(1)")}
    ),
    "call with a comment": Case("removed-syntax", output('map("a", 1 # why\n, "b", 2)')),
    "call with a broken line": Case("removed-syntax", output('map("a", !\ntrue)'), fixable=True),
    "destroy in a removed block": Case(
        "removed-syntax",
        'variable "a" { default = 1 }\nremoved {\n from = null_resource.a\n'
        ' provisioner "local-exec" {\n when = destroy\n command = var.a\n }\n}\n',
        targets=["1.15.5", TOFU],
    ),
    "provider version for two tools": Case(
        None, 'provider "null" { version = "2.1.2" }\n', {"a.tofu": terraform_block()}, fixable=True
    ),
    "lock carried over and behind": Case(
        "lock-version-mismatch",
        needs(">= 2.1") + RESOURCE,
        locked('version = "2.0.0"', "registry.terraform.io/hashicorp/null"),
    ),
    "0.11 commas": Case("config-unreadable", "locals {\n  a = 1,\n  b = 2,\n}\n"),
    "utf-16 configuration": Case("config-unreadable", utf16(RESOURCE), fixable=True),
    "json with a bom": Case("config-unreadable", "", {"a.tf.json": '\ufeff{"locals": {"a": 1}}'}, fixable=True),
    "hidden and backup files": Case(None, RESOURCE, {".old.tf": output("list(1)"), "old.tf~": "{", "x.tf.bak": "{"}),
    "tofu file": Case("removed-syntax", RESOURCE, {"main.tofu": output("list(1)")}),
    "shadowed by a tofu file": Case("removed-syntax", output("list(1)"), {"main.tofu": RESOURCE}),
    "core below": Case("required-version", core("~> 0.13.0")),
    "core above": Case("required-version", core(">= 1.6")),
    "core one part": Case("required-version", core("~> 1")),
    "core in a module": Case("required-version", CALL, {"m/main.tf": core("< 1.10")}),
    "core conflict": Case("required-version", core(">= 1.0") + CALL, {"m/main.tf": core("< 1.0")}),
    "core overridden": Case(None, core("0.1"), {"override.tf": core(">= 0.13")}),
    "core prerelease": Case("constraint-invalid", core(">= 0.13.0-beta1")),
    "core invalid": Case("constraint-invalid", core("^1.0")),
    "constraint invalid": Case("constraint-invalid", needs("v2.1.2")),
    "source invalid": Case("constraint-invalid", terraform_block('a = { source = "my_org/a" }')),
    "constraint conflict": Case("constraint-conflict", needs("~> 2.0") + CALL, {"m/main.tf": needs(">= 3.0")}),
    "constraints that agree": Case(None, needs("~> 2.0") + CALL, {"m/main.tf": needs(">= 2.1, != 2.1.1")}),
    "source missing": Case("provider-source-missing", 'provider "docker" {}\n'),
    "source missing in a module": Case(
        "provider-source-missing", CALL, {"m/main.tf": 'resource "postgresql_x" "a" {}\n'}
    ),
    "built-in provider": Case(None, REMOTE_STATE.replace("config {", "config = {"), {"o.json": state()}),
    "archived provider": Case(None, 'data "template_file" "a" { template = "x" }\n'),
    "legacy dotted": Case("state-legacy-provider", RESOURCE, stored(entry("provider.null")), fixable=True),
    "legacy and empty": Case(
        "state-legacy-provider", "locals {}\n", stored(entry("provider.null", instances=0)), fixable=True
    ),
    "legacy literal": Case(
        "state-legacy-provider", RESOURCE, stored(entry(NULL.replace("hashicorp", "-"))), fixable=True
    ),
    "wrong built-in address": Case(
        "state-invalid-provider", "locals {}\n", stored(entry(NULL.replace("null", "terraform")))
    ),
    "state too new": Case("state-too-new", RESOURCE, stored(entry(NULL), writer="1.2.0")),
    "state truncated": Case("state-damaged", RESOURCE, {"terraform.tfstate": state(entry(NULL))[:-40]}),
    "state with an instance twice": Case("state-damaged", RESOURCE, stored(entry(NULL, instances=2))),
    "state in utf-16": Case("state-encoding", RESOURCE, {"terraform.tfstate": utf16(state(entry(NULL)))}, fixable=True),
    "state of zero bytes": Case(None, RESOURCE, {"terraform.tfstate": ""}),
    "alias gone": Case("state-provider-config-missing", RESOURCE, stored(entry(f"{NULL}.old", "gone"))),
    "alias kept": Case(None, 'provider "null" { alias = "old" }\n', stored(entry(f"{NULL}.old", "gone"))),
    "alias gone but block kept": Case(None, RESOURCE, stored(entry(f"{NULL}.old"))),
    "alias gone but resource moved": Case(
        None,
        RESOURCE + "moved {\n from = null_resource.gone\n to = null_resource.a\n}\n",
        stored(entry(f"{NULL}.old", "gone")),
        MODERN,
    ),
    "module provider gone": Case(
        "state-provider-config-missing", RESOURCE, stored(entry(f"module.m.{NULL}", module="module.m"))
    ),
    "module gone": Case(None, RESOURCE, stored(entry(NULL, module="module.m"))),
    "lock without hashes": Case(None, RESOURCE, locked('version = "2.1.2"')),
    "lock with a short version": Case("lock-invalid", RESOURCE, locked('version = "v2.1.2"'), fixable=True),
    "lock with loose constraints": Case(
        "lock-invalid", RESOURCE, locked('version = "2.1.2"\nconstraints = ">=2"'), fixable=True
    ),
    "lock without a host": Case("lock-invalid", RESOURCE, locked('version = "2.1.2"', "hashicorp/null"), fixable=True),
    "lock in conflict": Case("lock-merge-conflict", RESOURCE, locked(CONFLICT), fixable=True),
    "lock behind": Case("lock-version-mismatch", needs("~> 2.0") + RESOURCE, locked('version = "1.0.0"')),
    "lock with a foreign hash": Case("lock-hash-mismatch", RESOURCE, locked('version = "2.1.2"\nhashes = ["h1:a"]')),
    "lock with an unused entry": Case(None, "locals {}\n", locked('version = "2.1.2"'), fixable=True),
    "atlas": Case("removed-backend", backend_block("atlas"), targets=MODERN),
    "swift": Case("removed-backend", backend_block("swift"), targets=MODERN),
    "azure": Case("removed-backend", backend_block("azure"), targets=MODERN),
    "gcs path": Case("removed-backend", backend_block("gcs", 'bucket = "b"\npath = "p"'), targets=MODERN),
    "s3 dynamodb_table": Case(None, s3('dynamodb_table = "BUCKET"')),
    "s3 lock_table": Case("removed-backend", s3('lock_table = "BUCKET"'), fixable=True),
    "s3 flat role": Case("removed-backend", s3(ROLE), fixable=True),
    "s3 account id": Case("removed-backend", s3("skip_requesting_account_id = true")),
    "s3 legacy workflow": Case("removed-backend", s3("use_legacy_workflow = false"), targets=["1.15.5", TOFU]),
    "test with a provider version": Case(
        "removed-syntax", RESOURCE, {"a.tftest.hcl": 'provider "null" { version = "2.1.2" }\n'}
    ),
}

VENDORED = {
    "vendored": Case(None, USES_DEMO, {f"{PACKAGE}/terraform-provider-demo_v1.0.0": "RUN"}, executable="*_v1.0.0"),
    "vendored without the bit": Case(
        "plugin-not-executable", USES_DEMO, {f"{PACKAGE}/terraform-provider-demo": "RUN"}, fixable=True
    ),
    "vendored under another name": Case(
        "plugin-layout", USES_DEMO, {f"{PACKAGE}/terraform-provider-demo-v1": "RUN"}, executable="*-v1"
    ),
    "vendored lfs pointer": Case(
        "plugin-layout",
        USES_DEMO,
        {f"{PACKAGE}/terraform-provider-demo": "version https://git-lfs.github.com/spec/v1\n"},
    ),
    "vendored zip without the bit": Case(
        "plugin-not-executable",
        USES_DEMO,
        {
            f"{PLUGINS}/terraform-provider-demo_1.0.0_linux_amd64.zip": pack(
                {"terraform-provider-demo": launcher("null").encode()}, 0o644
            )
        },
    ),
}
