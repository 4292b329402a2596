"""What we say that a plan destroys or refuses, and the moves that we write, against real plans."""

import csv
import json
import re
import shutil

import pytest
from plans import doomed, findings, plan
from sandbox import REPOSITORY, TOFU, assert_quotes_are_printed, rules, statuses, write
from verifying import offer

TOOLS = ["1.15.5", TOFU]
WRITE_MOVES = ("fix", "--yes", "--select", "state-would-destroy")
with (REPOSITORY / "testdata/states.tsv").open() as table:
    ROWS = {row["case"]: row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE)}
PLANNED = [name for name, row in ROWS.items() if row["plan_1.15"] == "ok"]


def resource(name, body=""):
    return f'resource "terraform_data" "{name}" {{\n  {body}\n}}\n'


def call(name, body=""):
    return f'module "{name}" {{\n  source = "./m"\n  {body}\n}}\n'


def moved(source, destination):
    return f"moved {{\n  from = {source}\n  to = {destination}\n}}\n"


def imports(destination, body='id = "1"'):
    return f"import {{\n  to = {destination}\n  {body}\n}}\n"


def removed(source):
    return f"removed {{\n  from = {source}\n  lifecycle {{ destroy = false }}\n}}\n"


def open_state_case(box, name):
    shutil.copytree(REPOSITORY / "testdata/states" / name, box.work, dirs_exist_ok=True)
    box.stock_current_providers()


def written_moves(box):
    text = "".join(path.read_text() for path in box.work.glob("*.tf"))
    return {f"{source}>{destination}" for source, destination in re.findall(r"from += (.*)\n +to += (.*)", text)}


def assert_keeps_everything(box, release, *options, cwd="."):
    planned = plan(box, release, *options, cwd=cwd)
    assert not planned.errors
    assert set(planned.actions) <= {"move"}, planned.actions


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("name", PLANNED)
def test_a_recorded_state(box, name, release):
    open_state_case(box, name)
    row, destroyed = ROWS[name], plan(box, release).actions["delete"]
    report = box.doctor("scan", "--target", release, ok=None)

    assert set(doomed(report)) == {address for address in destroyed if not address.startswith("data.")}
    assert report["roots"][0]["destroys"] == len(doomed(report))
    if name.startswith("clean-"):
        assert not findings(report, "state-would-destroy", "state-destroy-prevented", *REFUSED)
    if release != TOFU:
        assert sorted(doomed(report)) == sorted(row["destroyed"].replace("-", "").split())

    changes = box.doctor(*WRITE_MOVES, "--target", release, ok=None)["changes"]
    if row["right_moves"] == "-" or not doomed(report):
        assert changes == []
    else:
        assert "state-would-destroy" in rules(report, "error")
        assert written_moves(box) == set(row["right_moves"].split())
        assert_keeps_everything(box, release)


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize(
    ("name", "rule"), [("moved-cycle", "refactoring-invalid"), ("prevent-destroy-shrunk", "state-destroy-prevented")]
)
def test_a_recorded_state_whose_plan_fails(box, name, rule, release):
    open_state_case(box, name)
    report = box.doctor("scan", "--target", release, ok=1)

    assert rules(report, "error") == {rule} and not doomed(report)
    assert_quotes_are_printed(report, " ".join(plan(box, release).errors))


def test_a_move_of_one_instance_leaves_the_other_without_its_provider(box):
    box.copy_case("moved-key-lost")
    assert "state-provider-config-missing" in rules(box.doctor("scan", ok=1), "error")
    assert "Provider configuration not present" in plan(box, "1.15.5").errors


def test_what_is_moved_and_then_removed_is_destroyed_only_by_terraform(box):
    box.copy_case("moved-then-removed")
    report = box.doctor("scan", "--target", "1.15.5", ok=1)
    assert "removed-block-destroys" in rules(report, "error")
    assert not doomed(box.doctor("scan", "--target", TOFU, ok=None))
    assert not plan(box, TOFU).actions["delete"]

    box.forget_init()
    assert plan(box, "1.15.5").actions["delete"] == set(doomed(report)) != set()


A, B = "terraform_data.a", "terraform_data.b"
OUTPUT = 'output "o" {\n  value = 1\n}\n'
REFUSED = {
    "refactoring-invalid": [
        resource("a") + moved(A, A),
        resource("a", "count = 0") + moved(A, B),
        resource("a", "count = 2") + moved(f"{A}[1]", f"{A}[0]"),
        call("m") + moved("module.m", "module.n"),
        moved(A, B) + moved(A, "terraform_data.c"),
        moved(A, B) + moved("terraform_data.c", B),
        moved(A, "module.m"),
        moved(f'"{A}"', B),
        f"moved {{\n  from = {A}\n}}\n",
        resource("a") + removed(A),
        call("m") + removed("module.m"),
        removed(f"{A}[0]"),
        removed("data.terraform_remote_state.a"),
        imports(A),
        resource("a") + imports(f"{A}[0]"),
        resource("a", "count = 1") + imports(f"{A}[1]"),
        resource("a", "count = 1") + imports(A),
        resource("a") + imports(A) + imports(A, 'id = "2"'),
        resource("a") + imports(A, ""),
        call("m") + imports("module.m"),
    ],
    "duplicate-declaration": [
        resource("a") * 2,
        call("m") * 2,
        OUTPUT * 2,
        'variable "v" {\n  default = 1\n}\n' * 2,
        "locals {\n  a = 1\n}\n" * 2,
        'provider "null" {}\n' * 2,
    ],
    "reference-undeclared": [
        resource("a", "input = var.no"),
        resource("a", "count = 0\n  input = try(local.no, 1)"),
        resource("a", "depends_on = [terraform_data.no]"),
        "locals {\n  unused = data.terraform_remote_state.no.outputs\n}\n",
        resource("a", "input = module.no.o"),
        call("m") + resource("a", "input = module.m.no"),
    ],
}
ACCEPTED = [
    resource("b") + moved(A, B) * 2,
    resource("a", "count = 1") + moved(f"{A}[1]", B),
    resource("a", "count = 1") + moved(A, f"{A}[0]"),
    resource("a", 'for_each = { k = "1" }') + imports(f"{A}[each.key]", 'for_each = { k = "1" }\n  id = each.value'),
    resource("a", "count = 2") + imports(f"{A}[each.key]", 'for_each = ["x", "y"]\n  id = each.value'),
    call("m") + resource("a", "input = try(module.m.no, module.m.o)"),
    call("m", 'for_each = toset(["k"])') + resource("a", "input = [module.m.k.o, module.m[*]]"),
    resource("a", "input = [for var in [{ no = 1 }] : var.no]"),
    resource("a", "lifecycle {\n    ignore_changes = [input.no]\n  }"),
    'check "c" {\n  assert {\n    condition     = path.module != ""\n    error_message = "no"\n  }\n}\n',
]


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize(("rule", "code"), [(rule, code) for rule, cases in REFUSED.items() for code in cases])
def test_what_every_release_refuses(box, rule, code, release):
    write(box.work, {"main.tf": code, "m/main.tf": OUTPUT})
    report = box.doctor("scan", "--target", release, ok=1)
    errors = plan(box, release).errors

    assert errors and rules(report, "error") == {rule}
    assert_quotes_are_printed(report, " ".join(errors))


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("code", ACCEPTED)
def test_what_only_looks_wrong(box, code, release):
    write(box.work, {"main.tf": code, "m/main.tf": OUTPUT})
    assert not plan(box, release).errors
    assert not findings(box.doctor("scan", "--target", release), *REFUSED)


@pytest.mark.parametrize("release", TOOLS)
def test_nothing_looks_at_the_content_of_a_dynamic_block_that_makes_none(box, release):
    offer(box, "helm", "2.17.0")
    block = 'dynamic "set" {\n for_each = []\n content {\n name = var.no\n value = 1\n }\n }'
    write(box.work, {"main.tf": f'resource "helm_release" "a" {{\n name = "a"\n chart = "a"\n {block}\n}}\n'})

    assert not plan(box, release).errors
    assert rules(box.doctor("scan", "--target", release), "warning") >= {"reference-undeclared"}


def test_an_entry_with_no_instances_blocks_a_move_only_if_it_does_for_the_tools(box):
    write(box.work, {"main.tf": resource("a")})
    box.apply("1.15.5")
    state = json.loads((box.work / "terraform.tfstate").read_text())
    state["resources"].append({**state["resources"][0], "name": "b", "instances": []})
    write(box.work, {"terraform.tfstate": json.dumps(state), "main.tf": resource("b") + moved(A, B)})

    for release in TOOLS:
        assert set(doomed(box.doctor("scan", "--target", release, ok=None))) == plan(box, release).actions["delete"]


def test_a_move_is_written_only_if_it_is_right_in_every_workspace(box):
    write(box.work, {"main.tf": resource("a", "input = terraform.workspace")})
    box.apply("1.15.5")
    box.terraform("1.15.5", "workspace", "new", "prod")
    box.apply("1.15.5")

    write(box.work, {"main.tf": resource("b", 'input = "default"')})
    report = box.doctor(*WRITE_MOVES, ok=1)
    assert report["changes"] == [] and any("another state" in (found["held"] or "") for found in report["findings"])

    write(box.work, {"main.tf": resource("b", "input = terraform.workspace")})
    box.doctor(*WRITE_MOVES)
    assert (box.work / "moved.tf").read_text().count("moved {") == 1
    for workspace in ("default", "prod"):
        box.env["TF_WORKSPACE"] = workspace
        assert_keeps_everything(box, "1.15.5")


def test_no_move_is_written_from_an_address_that_another_workspace_declares(box):
    only_in = 'count = terraform.workspace == "WORKSPACE" ? 1 : 0\n  input = terraform.workspace'
    write(box.work, {"main.tf": resource("a", only_in.replace("WORKSPACE", "default"))})
    box.apply("1.15.5")
    box.terraform("1.15.5", "workspace", "new", "prod")
    box.apply("1.15.5")

    code = resource("a", only_in.replace("WORKSPACE", "prod")) + resource("b", only_in.replace("WORKSPACE", "default"))
    write(box.work, {"main.tf": code})
    assert box.doctor(*WRITE_MOVES, ok=1)["changes"] == []

    write(box.work, {"moved.tf": moved(f"{A}[0]", f"{B}[0]")})
    assert "refactoring-invalid" in rules(box.doctor("scan", ok=1), "error")
    assert plan(box, "1.15.5").errors == ["Moved object still exists"]


def test_a_module_that_only_shares_a_resource_name_is_not_paired(box):
    write(box.work, {"main.tf": call("billing"), "m/main.tf": resource("this", 'triggers_replace = "a"')})
    box.apply("1.15.5")
    write(box.work, {"main.tf": call("search"), "m/main.tf": resource("this")})
    assert box.doctor(*WRITE_MOVES)["changes"] == []


VARIABLES = """
variable "map" {
  type    = map(any)
  default = { on = true, name = "x" }
}
variable "objects" {
  type    = list(object({ name = string, size = optional(number, 2) }))
  default = [{ name = 1 }, { name = "b", size = "3" }]
}
"""
# Each of these must be worked out.
EXPRESSIONS = [
    'var.map.on == "true"',
    "var.objects[*].size",
    'tolist([1, "a"])',
    'true ? [1] : ["a"]',
    'true ? toset(["b", "a"]) : []',
    'coalesce(1, "a") == "1"',
    'distinct([1, "1"])',
    '[dirname("./a/b"), dirname("/a"), dirname("a/../../b/c"), basename(""), basename("/"), basename("a/b/")]',
    'formatlist("%s-%s", ["a", "b"], "x")',
    "{ for key, value in merge({ a = 1 }, null, { b = 2 }) : upper(key) => value * 2 if value > 1 }",
    'flatten([for pair in setproduct(["a", "b"], range(2)) : join("-", pair)])',
    '[try(var.map.none, "d"), can(regex("^x", var.map.name)), substr("héllo", 1, 3), replace("a.b", "/[.]/", "-")]',
    'yamldecode("a: [1, b]").a',
]
# These may be unknown, but never wrong.
DOUBTFUL = [
    'lookup(var.map, "none", false) == false',
    'length(true ? ["a", "a"] : toset(["b"]))',
    '[for key, value in (true ? toset(["b", "a"]) : tolist(["b"])) : key]',
    'contains(concat(tolist([1]), tolist(["a"])), "1")',
    'can(concat(toset(["a"]), ["b"]))',
    'upper("straße")',
    '<<-EOT\n    %{ for x in ["a", "b"] ~}\n    ${x}\n    %{ endfor ~}\n  EOT\n',
]


def test_we_work_out_the_keys_that_terraform_does(box):
    """Each result is made a key, so any difference shows as a destroy."""
    blocks = [f"for_each = toset([jsonencode(\n{code}\n)])" for code in EXPRESSIONS + DOUBTFUL]
    write(box.work, {"main.tf": VARIABLES + "".join(resource(f"r{n}", body) for n, body in enumerate(blocks))})
    box.apply("1.15.5")
    assert not doomed(box.doctor("scan"))

    write(box.work, {"main.tf": (box.work / "main.tf").read_text().replace("\n)])", '\n) == "" ? "" : "other"])')})
    assert {address.split("[")[0] for address in doomed(box.doctor("scan"))} >= {
        f"terraform_data.r{n}" for n in range(len(EXPRESSIONS))
    }


def test_a_var_file_settles_what_a_default_leaves_open(box):
    code = 'variable "n" {\n  default = 1\n}\n' + resource("a", "count = var.n\n  lifecycle { prevent_destroy = true }")
    write(box.work, {"main.tf": code, "prod.tfvars": "n = 3\n", "less.tfvars": "n = 2\n"})
    box.terraform("1.15.5", "apply", "-auto-approve", "-var-file=prod.tfvars")

    assert rules(box.doctor("scan"), "warning") == {"state-destroy-prevented"}
    assert not rules(box.doctor("scan", "--var-file", "prod.tfvars"))
    assert rules(box.doctor("scan", "--var-file", "less.tfvars", ok=1), "error") == {"state-destroy-prevented"}
    assert plan(box, "1.15.5", "-var-file=less.tfvars").errors == ["Instance cannot be destroyed"]


def test_before_1_1_the_commands_are_printed(box):
    code = 'resource "null_resource" "NAME" {\n  triggers = { name = "db" }\n}\n'
    write(box.work, {"main.tf": code.replace("NAME", "a")})
    box.apply("0.13.7")
    write(box.work, {"main.tf": code.replace("NAME", "b")})

    report = box.doctor(*WRITE_MOVES, "--target", "0.13.7", ok=1)
    [finding] = findings(report, "state-would-destroy")
    assert report["changes"] == [] and statuses(report) == {".": "blocked"}
    box.shell(finding["help"].splitlines()[1], "0.13.7")
    box.plans_nothing("0.13.7")


def test_an_object_is_not_paired_with_a_block_of_another_provider_configuration(box):
    providers = 'provider "null" {}\nprovider "null" {\n  alias = "eu"\n}\n'
    code = 'resource "null_resource" "NAME" {\n  triggers = { name = "db" }\n  PROVIDER\n}\n'
    write(box.work, {"main.tf": providers + code.replace("NAME", "a").replace("PROVIDER", "provider = null.eu")})
    box.apply("1.15.5")

    write(box.work, {"main.tf": providers + code.replace("NAME", "b").replace("PROVIDER", "")})
    assert doomed(box.doctor("scan"))["null_resource.a"]["new_address"] is None

    write(box.work, {"main.tf": code.replace("NAME", "b").replace("PROVIDER", "")})
    report = box.doctor("scan", "--select", "state-would-destroy,state-provider-config-missing", ok=1)
    assert "`to = null_resource.b`" in findings(report, "state-provider-config-missing")[0]["help"]
    assert "provider configuration" in findings(report, "state-would-destroy")[0]["held"]


def test_a_call_is_moved_together_with_its_provider_block(box):
    module = 'provider "null" {\n  version = "2.1.2"\n}\nresource "null_resource" "a" {}\n'
    write(box.work, {"main.tf": call("old"), "m/main.tf": module})
    box.apply("1.15.5")
    write(box.work, {"main.tf": call("new")})

    box.doctor(*WRITE_MOVES)
    assert_keeps_everything(box, "1.15.5")
