"""States that do not load, or load and lose objects: our verdict and our mending, against real plans."""

import copy
import json
import shutil

import pytest
from plans import findings, plan
from sandbox import REPOSITORY, TOFU, rules, write
from services.service import SECRET

TOOLS = ["1.15.5", TOFU]
MEND = ("fix", "--yes", "--select", "state-damaged")
STATE = "terraform.tfstate"
CODE = {
    "main.tf": """
resource "terraform_data" "a" {}
resource "terraform_data" "b" { depends_on = [terraform_data.a] }
module "m" {
  source   = "./m"
  for_each = toset(["k"])
}
""",
    "m/main.tf": 'resource "terraform_data" "c" { count = 1 }\n',
}


def entry(name, **more):
    attributes = {"id": f"{name}-{SECRET}", "input": None, "output": None, "triggers_replace": None}
    provider = 'provider["terraform.io/builtin/terraform"]'
    instance = {"schema_version": 0, "attributes": attributes, "sensitive_attributes": []}
    return {
        "mode": "managed",
        "type": "terraform_data",
        "name": name,
        "provider": provider,
        "instances": [instance],
    } | more


def sound():
    entries = [entry("a"), entry("b"), entry("c", module='module.m["k"]')]
    entries[2]["instances"][0]["index_key"] = 0
    return {
        "version": 4,
        "terraform_version": "1.5.7",
        "serial": 3,
        "lineage": "l",
        "outputs": {},
        "resources": entries,
    }


def changed(change):
    state = sound()
    change(state)
    return json.dumps(state, indent=2)


def instance(index=1, **fields):
    return changed(lambda state: state["resources"][index]["instances"][0].update(fields))


def module(address):
    return changed(lambda state: state["resources"][2].update(module=address))


def top(**fields):
    return changed(lambda state: state.update(fields))


def output(**fields):
    return top(outputs={"o": fields})


def checked(kind, address, of_object=None):
    objects = [{"object_addr": of_object or address, "status": "pass"}]
    return top(check_results=[{"object_kind": kind, "config_addr": address, "status": "pass", "objects": objects}])


def repeated(index=0, entry_fields=None, **fields):
    def add(state):
        again = copy.deepcopy(state["resources"][index]) | (entry_fields or {})
        again["instances"][0].update(fields)
        state["resources"].append(again)

    return changed(add)


def chunked(text, size, extension=""):
    chunks = [text[start : start + size] for start in range(0, len(text), size)]
    framed = "".join(f"{len(chunk):x}{extension}\r\n{chunk}\r\n" for chunk in chunks)
    return f"{framed}0{extension}\r\nx-amz-checksum-sha256:AAAA\r\n\r\n"


MENDED = {
    "entry twice": repeated(),
    "instance twice": changed(lambda state: state["resources"][0]["instances"].append(entry("a")["instances"][0])),
    "twice, with spaces": repeated(2, {"module": 'module.m[ "k" ]'}),
    "twice, with a bad dependency": instance(0, dependencies=["x"]).replace(
        "[\n    {", "[" + json.dumps(entry("b")) + ",{", 1
    ),
    "module without its word": module('m["k"]'),
    "module with a bare key": module("module.m[k]"),
    "malformed dependency": instance(dependencies=["terraform_data.a", "a"]),
    "dependency with a key": instance(dependencies=["terraform_data.a[0]"]),
    "dependency on a module": instance(dependencies=["module.m", "terraform_data.a"]),
    "output with no type": output(value=SECRET),
    "output with no value": output(type="string"),
    "output of another type": output(value=SECRET, type="number"),
    "output with an unknown attribute": output(value={"a": SECRET}, type=["object", {}]),
    "output that is a short tuple": output(value=[], type=["tuple", ["string"]]),
    "check of no resource": checked("resource", "a"),
    "check of no output": checked("output", "output.a", "terraform_data.a"),
    "one chunk": chunked(top(), 10_000),
    "signed chunks": chunked(top(), 100, ";chunk-signature=00ff"),
    "chunks and a copy": chunked(repeated(), 500),
}

NOT_MENDED = {
    "two objects": repeated(attributes={"id": "other"}),
    "two objects, one with a fraction": repeated(2, index_key=0.0, attributes={"id": "other"}),
    "module that is not called": module("other"),
    "module that is no address": module("module.m["),
    "boolean key": instance(index_key=True),
    "mode": changed(lambda state: state["resources"][0].update(mode="ephemeral")),
    "status": instance(status="ready"),
    "private": instance(private=f"{SECRET}!"),
    "sensitive attributes": instance(sensitive_attributes=[{"type": "get_attr", "value": "id"}]),
    "sensitive step": instance(sensitive_attributes=[[{"type": "step", "value": "id"}]]),
    "schema version": instance(schema_version="0"),
    "dependencies": instance(dependencies="terraform_data.a"),
    "serial": top(serial="3"),
    "lineage": top(lineage=1),
    "outputs": top(outputs=[]),
    "cut chunk": chunked(top(), 10_000)[:400],
    "curable and not": repeated(attributes={"id": "other"}).replace('"outputs": {}', '"outputs": {"o": {}}'),
}

LOSING = {
    "null attributes": instance(attributes=None),
    "resources misspelt": top().replace('"resources"', '"resource"'),
    "resources twice": top().removesuffix("}") + ', "resources": []}',
}

HARMLESS = {
    "dangling dependency": instance(dependencies=["aws_vpc.gone", 'module.m["k"].data.aws_ami.a']),
    "null fields": instance(dependencies=None, private=None, status=None, sensitive_attributes=None, deposed=None),
    "private": instance(private="bnVsbA=="),
    "marked": instance(sensitive_attributes=[[{"type": "get_attr", "value": "input"}]]),
    "number as text": output(value="3", type="number"),
    "missing attribute": output(value={}, type=["object", {"a": "string"}]),
    "dynamic": output(value=[{"value": 1, "type": "number"}], type=["tuple", ["dynamic"]]),
    "null": output(value=None, type="dynamic"),
    "checks": checked("var", "module.m.var.v", 'module.m["k"].var.v'),
    "unknown check kind": checked("other", "?"),
    "no serial": top(serial=None),
}


def scan(box, text, release):
    write(box.work, {**CODE, STATE: text})
    result = box.run("terraform-doctor", "scan", "--target", release, "--format", "json", ok=None)
    assert SECRET not in result.stdout + result.stderr
    return json.loads(result.stdout)


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("name", MENDED)
def test_a_mended_state_plans_nothing(box, name, release):
    assert rules(scan(box, MENDED[name], release), "error") == {"state-damaged"}
    assert plan(box, release).errors
    assert box.doctor("fix", "--yes", ok=1)["changes"] == []

    report = box.doctor(*MEND)
    assert SECRET not in json.dumps(report) and not findings(report, "state-damaged")
    assert (box.work / report["changes"][0]["backup"]).read_bytes() == MENDED[name].encode()
    assert json.loads((box.work / STATE).read_text())["serial"] == 4
    box.plans_nothing(release)


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("name", NOT_MENDED)
def test_what_takes_a_choice_is_left_alone(box, name, release):
    assert rules(scan(box, NOT_MENDED[name], release), "error") == {"state-damaged"}
    assert plan(box, release).errors
    assert box.doctor(*MEND, ok=1)["changes"] == []


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("name", LOSING)
def test_what_loads_and_loses_objects(box, name, release):
    [finding] = findings(scan(box, LOSING[name], release), "state-damaged")
    assert finding["severity"] == "error" and "loses objects" in finding["message"]
    assert plan(box, release).actions["create"]


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize("name", HARMLESS)
def test_what_only_looks_damaged(box, name, release):
    assert not findings(scan(box, HARMLESS[name], release), "state-damaged")
    assert not plan(box, release).errors


@pytest.mark.parametrize("release", TOOLS)
@pytest.mark.parametrize(
    "name",
    [
        "bad-dependency",
        "bad-deposed-key",
        "bad-module-address",
        "dependency-cycle",
        "duplicate-instance",
        "output-wrong-type",
    ],
)
def test_a_recorded_state_that_no_plan_gets_past(box, name, release):
    shutil.copytree(REPOSITORY / "testdata/states" / name, box.work, dirs_exist_ok=True)
    box.stock_current_providers()
    assert "state-damaged" in rules(box.doctor("scan", "--target", release, ok=1), "error")
    assert plan(box, release).errors

    changes = box.doctor(*MEND, "--target", release, ok=None)["changes"]
    assert bool(changes) == (name != "duplicate-instance")
    assert bool(plan(box, release).errors) == (not changes)


def test_a_cycle_that_an_apply_settles_is_only_a_warning(box):
    state = sound()
    state["resources"][0]["instances"][0]["dependencies"] = ["terraform_data.b"]
    state["resources"][1]["instances"][0]["dependencies"] = ["terraform_data.a"]

    [finding] = findings(scan(box, json.dumps(state), "1.15.5"), "state-damaged")
    assert finding["severity"] == "warning" and box.doctor(*MEND)["changes"] == []
    box.apply("1.15.5")
    assert not findings(box.doctor("scan"), "state-damaged")


def test_a_state_is_mended_in_every_backend(box, service):
    write(box.work, {**CODE, "backend.tf": service.block(), ".terraform/environment": service.workspaces[0]})
    service.put(MENDED["entry twice"].encode())

    assert len(box.doctor(*MEND, "--remote")["changes"]) == 1
    assert not service.is_locked()
    box.plans_nothing("1.15.5")


def test_framing_is_cut_off_although_the_digest_is_that_of_its_content(box, s3):
    write(box.work, {**CODE, "backend.tf": s3.block()})
    s3.put(top().encode())
    s3.moto.s3.put_object(Bucket=s3.bucket, Key="app", Body=MENDED["one chunk"])

    box.doctor(*MEND, "--remote")
    box.plans_nothing("1.15.5")
