"""An error in a remote module points at its call, and names the version that a real release then accepts."""

import json

from remote_modules import BLOCKED, CLEAR, Repository, call, count_git_fetches, errors, status
from sandbox import DOCTOR, rules, terraform_block, write

VPC = "acme/vpc/aws"
TARGET = "1.15.5"
OLD_SYNTAX = 'output "ports" {\n  value = list(80)\n}\n'


def scan(box, *more, ok=1):
    return box.doctor("scan", "--online", "--target", TARGET, *more, ok=ok)


def works(box, text):
    root = write(box.base / "trial", {"main.tf": text})
    init = box.terraform(TARGET, "init", "-upgrade", cwd=root, ok=None)
    return init.returncode == 0 and box.terraform(TARGET, "validate", cwd=root, ok=None).returncode == 0


def test_the_oldest_clear_version_is_named_although_blockers_come_back(box, registry):
    registry.publish_module("acme/inner/aws", "1.0.0", {"main.tf": BLOCKED})
    history = {
        "0.9.0": CLEAR,
        "1.0.0": OLD_SYNTAX,
        "1.1.0": BLOCKED,
        "1.2.0": call("acme/inner/aws", "1.0.0"),
        "1.3.0-rc1": CLEAR,
        "1.10.0": CLEAR,
        **{f"1.{minor}.0": OLD_SYNTAX for minor in range(11, 20)},
        "2.0.0": CLEAR,
    }
    for version, text in history.items():
        registry.publish_module(VPC, version, {"main.tf": text})
    for root in "abc":
        write(box.work, {f"{root}/main.tf": "\n" + call(VPC, "1.0.0")})

    [error] = errors(scan(box))
    assert (error["path"], error["line"], error["roots"], error["fixable"]) == ("a/main.tf", 2, ["a", "b", "c"], False)
    assert (error["module"]["path"], error["module"]["line"]) == (f"registry.terraform.io/{VPC}@1.0.0//main.tf", 2)
    assert error["module"]["upgrade_to"] == "1.10.0" and "major" not in error["help"]
    assert [works(box, call(VPC, version)) for version in ("1.0.0", "1.1.0", "1.2.0", "1.10.0")] == [0, 0, 0, 1]

    registry.requests.clear()
    assert errors(scan(box)) == errors(box.doctor("scan", "--target", TARGET, ok=1)) == [error]
    assert box.doctor("fix", "--yes", "--online", "--target", TARGET, "--move-pins", ok=1)["changes"] == []
    assert registry.requests == []


def test_a_version_must_fit_the_call_and_the_roots_providers(box, registry):
    def module(variable, constraint):
        declared = f'variable "{variable}" {{\n  default = 1\n}}\n'
        return {"main.tf": declared + terraform_block(f'null = {{ version = "{constraint}" }}')}

    registry.publish("hashicorp/null", "2.1.2", b"")
    registry.publish_module(VPC, "1.0.0", {**module("size", ">= 1"), "old.tf": BLOCKED})
    registry.publish_module(VPC, "1.1.0", module("other", ">= 1"))
    registry.publish_module(VPC, "1.2.0", module("size", ">= 3"))
    registry.publish_module(VPC, "2.0.0", module("size", ">= 2"))
    root = terraform_block('null = { version = "~> 2.0" }') + call(VPC, "1.0.0", more="  size = 2\n")
    write(box.work, {"a/main.tf": root, "b/main.tf": root, "c/main.tf": call(VPC, "1.0.0")})

    [error] = errors(scan(box))
    assert error["module"]["upgrade_to"] == "2.0.0" and "major" in error["help"]
    assert any(note.startswith("for c: move to 1.1.0") for note in error["notes"])


def test_a_version_that_needs_another_call_says_what_must_change(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": BLOCKED})
    registry.publish_module(VPC, "1.1.0", {"main.tf": 'variable "zone" {}\n'})
    write(box.work, {"main.tf": call(VPC, "1.0.0")})

    [error] = errors(scan(box))
    assert error["module"]["upgrade_to"] is None and "1.1.0" in error["help"] and "`zone`" in error["help"]
    assert not works(box, call(VPC, "1.1.0")) and works(box, call(VPC, "1.1.0", more="  zone = 1\n"))


def test_the_newer_versions_of_a_repository_are_its_tags(box):
    repository = Repository(box)
    commit = repository.commit({"main.tf": OLD_SYNTAX}, tag="vpc-v1.0.0")
    repository.commit({"main.tf": CLEAR}, tag="dns-v1.1.0")
    repository.commit({"main.tf": BLOCKED}, tag="vpc-v1.1.0")
    repository.commit({"main.tf": CLEAR}, tag="vpc-v1.2.0")
    log = count_git_fetches(box)

    for ref in ("vpc-v1.0.0", commit):
        write(box.work, {"main.tf": call(f"github.com/acme/vpc?ref={ref}")})
        [error] = errors(scan(box))
        assert error["module"]["upgrade_to"] == "vpc-v1.2.0"

    asked = log.read_text()
    scan(box)
    assert log.read_text() == asked
    assert works(box, call("github.com/acme/vpc?ref=vpc-v1.2.0"))


def test_an_installed_module_gets_the_same_advice(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": OLD_SYNTAX})
    registry.publish_module(VPC, "1.1.0", {"main.tf": CLEAR})
    write(box.work, {"main.tf": call(VPC, "1.0.0")})
    box.terraform(TARGET, "get")

    [error] = errors(scan(box))
    assert error["path"] == ".terraform/modules/m/main.tf" and error["module"]["upgrade_to"] == "1.1.0"


def test_a_fetched_modules_required_version_counts_without_a_target(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": BLOCKED})
    write(box.work, {"main.tf": call(VPC, "1.0.0")})
    assert rules(box.doctor("scan", "--online", ok=1), "error") == {"required-version"}


def test_a_comment_or_an_exclude_silences_one_call_and_a_baseline_outlasts_it(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": OLD_SYNTAX})
    text = call(VPC, "1.0.0")
    write(box.work, {"a/main.tf": f"# terraform-doctor:ignore removed-syntax\n{text}"})
    write(box.work, {f"{root}/main.tf": text for root in "bc"})

    [error] = errors(scan(box))
    assert (error["path"], error["roots"]) == ("b/main.tf", ["b", "c"])
    scan(box, "--write-baseline", "known.json", ok=0)
    assert errors(scan(box, "--baseline", "known.json", "--exclude", "b", ok=0)) == []


def test_every_format_gives_the_call_and_the_modules_own_line(box, registry):
    registry.publish_module(VPC, "1.0.0", {"net.tf": OLD_SYNTAX})
    write(box.work, {"main.tf": call(VPC, "1.0.0")})

    for name in ("text", "github", "gitlab", "markdown"):
        printed = box.run(DOCTOR, "scan", "--online", "--format", name, ok=1).stdout
        assert "@1.0.0//net.tf:2" in printed and "main.tf" in printed, printed
    sarif = json.loads(box.run(DOCTOR, "scan", "--online", "--format", "sarif", ok=1).stdout)
    [result] = [result for result in sarif["runs"][0]["results"] if result["level"] == "error"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "main.tf"
    assert "net.tf" in json.dumps(result)


def test_a_state_is_repaired_with_the_source_that_a_fetched_module_gives(box, registry):
    module = (
        terraform_block('null = { source = "acme/null" }') + 'provider "null" {}\nresource "null_resource" "a" {}\n'
    )
    registry.publish_module(VPC, "1.0.0", {"main.tf": module})
    entry = {"module": "module.m", "mode": "managed", "type": "null_resource", "name": "a", "instances": []}
    state = {"version": 4, "terraform_version": "0.12.31", "serial": 1, "lineage": "l", "outputs": {}}
    state["resources"] = [{**entry, "provider": "module.m.provider.null"}]
    write(box.work, {"main.tf": call(VPC, "1.0.0"), "terraform.tfstate": json.dumps(state)})

    assert status(box.doctor("fix", "--yes", "--online")) == "ready"
    assert "registry.terraform.io/acme/null" in (box.work / "terraform.tfstate").read_text()


def test_a_version_without_an_output_that_the_root_reads_does_not_clear_it(box, registry):
    output = 'output "id" {\n  value = 1\n}\n'
    for version, text in {"1.0.0": BLOCKED + output, "1.1.0": CLEAR, "1.2.0": output}.items():
        registry.publish_module(VPC, version, {"main.tf": text})
    use = 'output "id" {\n  value = module.m.id\n}\n'
    write(box.work, {"main.tf": call(VPC, "1.0.0") + use})

    [error] = errors(scan(box))
    assert "1.2.0" in error["help"]
    assert not works(box, call(VPC, "1.1.0") + use) and works(box, call(VPC, "1.2.0") + use)
