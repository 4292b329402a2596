"""`scan --verify` gives the real binary's verdict, at the real file and line."""

import json
import shutil

import pytest
from registry import h1
from remote_modules import Repository, call
from sandbox import (
    DOCTOR,
    LOCK,
    REPOSITORY,
    RESOURCE,
    TARGETS,
    TOFU,
    backend_block,
    binary,
    entry,
    launcher,
    rules,
    state,
    terraform_block,
    write,
)
from verifying import findings, offer, places, verdicts, verify, wrap

MISTAKE = 'resource "null_resource" "b" {\n  colour = "red"\n}\n'
NEEDS_NAME = 'variable "name" {}\nresource "null_resource" "a" {\n  triggers = { name = var.name }\n}\n'
DEMO = 'demo = { source = "example.test/acme/demo", version = "%s" }'
USES_DEMO = RESOURCE.replace("{}", "{ provider = demo }")


def copy_case(box, name):
    shutil.copytree(REPOSITORY / "testdata/verify" / name, box.work, dirs_exist_ok=True)


def lock(address, version, *hashes):
    return f'provider "{address}" {{\n  version = "{version}"\n  hashes = {json.dumps(hashes)}\n}}\n'


@pytest.mark.parametrize("release", TARGETS)
def test_a_sound_root_is_verified_and_a_mistake_has_its_place(box, release):
    write(box.work, {"good/main.tf": RESOURCE, "modules/m/main.tf": "\n" + MISTAKE})
    write(box.work, {f"{name}/main.tf": call("../modules/m") for name in ("one", "two")})

    report = verify(box, "scan", release=release, ok=1)

    assert verdicts(report) == {"good": ("ready", "validate"), "one": ("blocked", None), "two": ("blocked", None)}
    [finding] = findings(report)
    assert (finding["path"], finding["line"], finding["column"]) == ("modules/m/main.tf", 3, 3)
    assert finding["message"].endswith("validate` fails: Unsupported argument") and finding["roots"] == ["one", "two"]


def test_text_and_markdown_say_which_binary_verified(box):
    write(box.work, {"main.tf": RESOURCE})
    for form in ("text", "markdown"):
        plain = box.run(DOCTOR, "scan", "--format", form).stdout
        verified = box.run(DOCTOR, "scan", "--format", form, "--verify", "--binary", binary("1.15.5")).stdout
        assert "verified" not in plain and "ready, verified with Terraform 1.15.5" in verified
    assert box.doctor("scan")["roots"][0]["verified"] is None


def test_the_manual_shows_a_real_report(box):
    main = 'resource "random_id" "suffix" {\n  byte_length = 4\n}\n'
    output = '\noutput "suffix" {\n  value = random_id.suffix.b64\n}\n'
    write(box.work, {"envs/dev/main.tf": main, "envs/prod/main.tf": main + output})
    offer(box, "random", "3.7.2")
    shown = (REPOSITORY / "docs/verify.md").read_text().split("```text\n")[1].split("```")[0]

    assert shown in box.shell("terraform-doctor scan --verify --ignore lock,pin", ok=1).stdout


def test_a_locked_helm_3_refuses_blocks(box):
    copy_case(box, "helm-3")
    offer(box, "helm", "3.0.2")
    package = h1({"terraform-provider-helm_v3.0.2": launcher("helm", "3.0.2").encode()})
    write(box.work, {LOCK: lock("registry.terraform.io/hashicorp/helm", "3.0.2", package)})

    assert box.doctor("scan", "--target", "1.15")["roots"][0]["status"] == "ready"
    assert places(verify(box, "scan", "--target", "1.15", ok=1)) == [("main.tf", 11), ("main.tf", 20)]


@pytest.mark.parametrize("release", ["1.5.7", "1.13.5", "1.15.5", TOFU])
@pytest.mark.parametrize("case", ["identity-after-downgrade", "state-from-newer-provider", "unknown-resource-type"])
def test_a_state_that_the_provider_cannot_read(box, case, release):
    copy_case(box, case)
    report = verify(box, "scan", release=release, ok=None)

    box.terraform(release, "init")
    fails = box.terraform(release, "plan", ok=None).returncode != 0
    assert fails == (case != "identity-after-downgrade" or release == "1.13.5")
    assert [finding["path"] for finding in findings(report, "state-schema")] == ["terraform.tfstate"] * fails
    assert not findings(report)
    assert report["roots"][0]["state"] == ("blocked" if fails else "ready")


def test_an_older_schema_is_healthy(box):
    write(box.work, {"main.tf": 'resource "random_password" "p" { length = 12 }\n'})
    box.terraform("1.5.7", "init")
    box.terraform("1.5.7", "apply", "-auto-approve")
    box.forget_init()
    offer(box, "random", "3.7.2")

    assert verdicts(verify(box, "scan", "--verify=plan")) == {".": ("ready", "plan")}


@pytest.mark.parametrize("release", TARGETS)
def test_a_plan_is_reported_by_address(box, release):
    before = 'resource "null_resource" "gone" {}\nresource "random_pet" "p" { length = 1 }\n'
    write(box.work, {"main.tf": before})
    box.terraform(release, "init")
    box.terraform(release, "apply", "-auto-approve")
    assert findings(verify(box, "scan", "--verify=plan", release=release), "verify-plan-changes") == []

    write(box.work, {"main.tf": before.replace("gone", "new").replace("= 1", "= 2")})
    changes = findings(verify(box, "scan", "--verify=plan", release=release), "verify-plan-changes")

    assert {found["message"].split()[3]: found["resources"][0]["address"] for found in changes} == {
        "create": "null_resource.new",
        "destroy": "null_resource.gone",
        "replace": "random_pet.p",
    }


@pytest.mark.parametrize("release", TARGETS)
def test_a_missing_variable_is_no_error(box, release):
    write(box.work, {"main.tf": NEEDS_NAME, "prod.tfvars": 'name = "a"\n'})

    report = verify(box, "scan", "--verify=plan", release=release)
    assert verdicts(report) == {".": ("ready", "validate")}
    assert report["roots"][0]["not_verified"] == "the variable `name` has no value"

    report = verify(box, "scan", "--verify=plan", "--var-file", "prod.tfvars", release=release)
    assert verdicts(report) == {".": ("ready", "plan")}
    assert verify(box, "scan", "--var-file", "prd.tfvars", release=release, ok=2)["failures"][0]["path"] == "prd.tfvars"


def test_each_environment_and_workspace_gets_its_own_state_and_variables(box):
    main = NEEDS_NAME.replace("var.name", '"${var.name}-${terraform.workspace}"')
    write(box.work, {"main.tf": backend_block("local") + main, "z.auto.tfvars": 'name = "overridden"\n'})
    for name in ("dev", "prod"):
        settings = f'path = "{name}.state"\nworkspace_dir = "{name}.d"\n'
        write(box.work, {f"{name}.tfbackend": settings, f"vars/{name}.tfvars": f'name = "{name}"\n'})
        box.terraform("1.15.5", "init", f"-backend-config={name}.tfbackend")
        box.terraform("1.15.5", "apply", "-auto-approve", f"-var-file=vars/{name}.tfvars")
        box.terraform("1.15.5", "workspace", "new", "blue")
        box.terraform("1.15.5", "apply", "-auto-approve", f"-var-file=vars/{name}.tfvars")
        box.forget_init()
    options = ["--verify=plan", "--environments", "*.tfbackend", "--var-file", "vars/{environment}.tfvars"]

    report = verify(box, "scan", *options)
    assert verdicts(report) == {".": ("ready", "plan")} and "verify-plan-changes" not in rules(report)

    write(box.work, {"vars/prod.tfvars": 'name = "other"\n'})
    changed = [found["path"] for found in findings(verify(box, "scan", *options), "verify-plan-changes")]
    assert sorted(changed) == ["prod.d/blue/terraform.tfstate", "prod.state"]


@pytest.mark.parametrize("release", TARGETS)
@pytest.mark.parametrize("need", [RESOURCE, call("git::https://127.0.0.1:9/m.git"), call("acme/vpc/aws", "1.0.0")])
def test_a_missing_network_is_no_error(box, release, need):
    services = '{ "providers.v1" = "https://127.0.0.1:9/p/", "modules.v1" = "https://127.0.0.1:9/m/" }'
    hosts = (f'host "registry.{host}" {{ services = {services} }}\n' for host in ("terraform.io", "opentofu.org"))
    box.install_from("direct {}", "".join(hosts))
    box.env["TF_REGISTRY_DISCOVERY_RETRY"] = "1"
    write(box.work, {"main.tf": need})

    [root] = verify(box, "scan", release=release)["roots"]

    assert (root["verified"], root["not_verified"]) == (None, "`init` could not reach a server")


def test_a_data_source_that_cannot_be_read_is_no_error(box):
    settings = 'backend = "http"\n config = { address = "http://127.0.0.1:9", retry_max = 0 }'
    write(box.work, {"main.tf": f'data "terraform_remote_state" "r" {{\n {settings}\n}}\n'})

    report = verify(box, "scan", "--verify=plan")

    assert verdicts(report) == {".": ("ready", "validate")} and "verify-incomplete" in rules(report, "warning")


def test_the_copy_has_the_files_that_the_root_uses(box):
    values = [
        'file("${path.module}/../../shared/a.txt")',
        'file("../../shared/b.txt")',
        'file("${local.top}/other/c.txt")',
        'file("files/deep/d.txt")',
        'file("linked.txt")',
        'join("", fileset("../../many", "*.txt"))',
        'filemd5("${path.module}/../../${local.name}/h.txt")',
        'tostring(fileexists("../../${local.name}/i.txt"))',
        'join("", fileset(local.top, "deep/*/*.txt"))',
        "module.m.text",
        "data.terraform_remote_state.r.outputs.a",
    ]
    remote = 'data "terraform_remote_state" "r" {\n backend = "local"\n config = { path = "../net/n.tfstate" }\n}\n'
    main = 'locals {\n top = "${path.module}/../.."\n name = lower("FN")\n}\n' + call("./link/m") + remote
    main += RESOURCE.replace("{}", f'{{\n triggers = {{ a = join("", [{", ".join(values)}]) }}\n}}')
    outputs = json.dumps({**json.loads(state()), "outputs": {"a": {"value": "1", "type": "string"}}})
    names = ["shared/a", "shared/b", "other/c", "envs/app/files/deep/d", "shared/e", "many/f", "lib/g"]
    names += ["fn/h", "fn/i", "deep/er/j"]
    write(box.work, {f"{name}.txt": name for name in names})
    write(box.work, {"envs/app/main.tf": main, "envs/net/n.tfstate": outputs})
    write(box.work, {"lib/m/main.tf": 'output "text" { value = file("${path.module}/../g.txt") }\n'})
    (box.work / "envs/app/link").symlink_to(box.work / "lib")
    (box.work / "envs/app/linked.txt").symlink_to("../../shared/e.txt")
    box.terraform("1.15.5", "init", cwd="envs/app")
    box.terraform("1.15.5", "apply", "-auto-approve", cwd="envs/app")

    report = verify(box, "scan", "--verify=plan", "envs/app")

    assert verdicts(report) == {"envs/app": ("ready", "plan")} and "verify-plan-changes" not in rules(report)


@pytest.mark.parametrize("function", ["file", "filemd5", "filebase64sha256"])
def test_a_file_that_was_not_copied_is_no_error_and_a_missing_one_is(box, function):
    value = f'{function}(join("/", ["..", "a.txt"]))'
    write(box.work, {"app/main.tf": f'output "a" {{ value = {value} }}\n', "a.txt": ""})
    assert "does not have" in verify(box, "scan", "--verify=plan")["roots"][0]["not_verified"]

    (box.work / "a.txt").unlink()
    assert places(verify(box, "scan", "--verify=plan", ok=1)) == [("app/main.tf", 1)]


@pytest.mark.parametrize("release", ["0.13.7", "1.15.5"])
def test_a_root_that_needs_a_workspace(box, release):
    main = 'locals { n = { prod = 1 } }\nresource "null_resource" "a" { count = local.n[terraform.workspace] }\n'
    write(box.work, {"main.tf": main})
    assert "workspace `default`" in verify(box, "scan", release=release)["roots"][0]["not_verified"]

    write(box.work, {".terraform/environment": "prod"})
    assert verdicts(verify(box, "scan", "--verify=plan", release=release)) == {".": ("ready", "plan")}


@pytest.mark.parametrize("release", ["tofu@1.9.1", TOFU])
def test_a_variable_that_init_needs(box, release):
    write(box.work, {"app/main.tf": 'variable "kind" {}\n' + call("../modules/${var.kind}")})
    write(box.work, {"modules/a/main.tf": RESOURCE, "app/a.tfvars": 'kind = "a"\n'})
    assert "`kind` has no value" in verify(box, "scan", "app", release=release)["roots"][0]["not_verified"]

    report = verify(box, "scan", "app", "--verify=plan", "--var-file", "a.tfvars", release=release)
    assert verdicts(report) == {"app": ("ready", "plan")}


def test_a_file_of_variables_that_does_not_parse_is_one_finding(box):
    write(box.work, {"main.tf": 'variable "a" {}\n', "terraform.tfvars": 'a = "b"\n'.encode("utf-16")})
    assert places(verify(box, "scan", "--verify=plan", ok=1)) == [("terraform.tfvars", 1)]


def test_an_error_in_a_remote_module_points_at_its_call(box):
    repository = Repository(box)
    repository.commit({"main.tf": MISTAKE})
    write(box.work, {"main.tf": call("./own", name="own"), "own/main.tf": "\n" + call(repository.url)})

    [finding] = findings(verify(box, "scan", ok=1))

    assert (finding["path"], finding["line"]) == ("own/main.tf", 2)
    assert "line 2 of main.tf in module.own.module.m" in finding["message"]


def test_a_real_plan_settles_a_module_that_we_did_not_read(box):
    repository = Repository(box)
    repository.commit({"main.tf": RESOURCE})
    write(box.work, {"main.tf": call(repository.url)})

    assert verdicts(verify(box, "scan")) == {".": ("not-checked", "validate")}
    assert verdicts(verify(box, "scan", "--verify=plan")) == {".": ("ready", "plan")}

    box.terraform("1.15.5", "init")
    shutil.rmtree(repository.path)
    assert verdicts(verify(box, "scan")) == {".": ("ready", "validate")}


@pytest.mark.parametrize("release", TARGETS)
def test_each_provider_version_is_downloaded_once_and_asked_for_its_schema_directly(box, registry, release):
    for version in ("1.0.0", "2.0.0"):
        registry.publish("acme/demo", version, launcher("null").encode())
    repository = Repository(box)
    repository.commit({"main.tf": terraform_block(DEMO % "< 2.0.0") + USES_DEMO})
    stored = state(entry('provider["example.test/acme/demo"]'))
    for number, constraint in enumerate([">= 1.0.0", "~> 2.0", "2.0.0", "1.0.0", "< 3.0.0", ">= 1.0.0"]):
        main = terraform_block(DEMO % constraint) + USES_DEMO
        write(box.work / str(number), {"main.tf": main, "terraform.tfstate": stored})
    write(box.work, {"0/" + LOCK: lock("example.test/acme/demo", "1.0.0", *registry.signed("acme/demo", "1.0.0"))})
    write(box.work, {"remote/main.tf": call(repository.url)})
    log = box.base / "commands"

    report = box.doctor("scan", "--verify", "--binary", wrap(box, f'echo "$1" >> {log}', release))

    assert {root["verified"] for root in report["roots"]} == {"validate"}
    assert len(registry.downloads()) == 2 and "providers" not in log.read_text().split()


def test_the_roots_own_lock_file_still_counts(box, registry):
    for version in ("1.0.0", "2.0.0"):
        registry.publish("acme/demo", version, launcher("null").encode())
    write(box.work, {"main.tf": terraform_block(DEMO % ">= 1.0.0") + USES_DEMO})
    write(box.work, {LOCK: lock("example.test/acme/demo", "1.0.0", *registry.signed("acme/demo", "2.0.0"))})

    [finding] = findings(verify(box, "scan", ok=1))

    assert finding["message"] == "`terraform init` fails: Failed to install provider"
    assert finding["provider"] == "example.test/acme/demo"


def test_the_binary_must_be_of_the_targets_series(box):
    write(box.work, {"main.tf": terraform_block(settings='required_version = "1.15.5"')})
    for target, release, name in [("1.9", "1.15.5", "Terraform 1.15.5"), ("1.11", TOFU, "OpenTofu 1.11.5")]:
        refused = box.run(DOCTOR, "scan", "--verify", "--target", target, "--binary", binary(release), ok=2)
        assert f"is {name}, which cannot verify the target Terraform {target};" in refused.stderr
    assert "0.13" in box.run(DOCTOR, "scan", "--verify", "--binary", binary("0.12.31"), ok=2).stderr

    assert verify(box, "scan", "--target", "1.15")["roots"][0]["target"] == "Terraform 1.15.5"
    write(box.work, {"main.tf": terraform_block(settings='required_version = "1.15.9"')})
    assert "not Terraform 1.15.5" in verify(box, "scan", "--target", "1.15.9")["roots"][0]["not_verified"]


def test_the_binary_is_found_on_the_path(box):
    write(box.work, {"main.tf": RESOURCE})
    box.env["PATH"] = str(binary(TOFU).parent)
    assert box.doctor("scan", "--verify")["roots"][0]["target"] == "OpenTofu 1.11.5"

    box.env["PATH"] = f"{box.env['PATH']}:{binary('1.5.7').parent}"
    assert box.doctor("scan", "--verify")["roots"][0]["target"] == "Terraform 1.5.7"
    assert box.doctor("scan", "--verify", "--target", "tofu@1.11")["roots"][0]["verified"] == "validate"


UNIT = """
terraform { source = "%s" }
remote_state {
  backend  = "local"
  generate = { path = "backend.tf", if_exists = "overwrite" }
  config   = { path = "${get_terragrunt_dir()}/unit.tfstate" }
}
generate "more" {
  path      = "more.tf"
  if_exists = "overwrite"
  contents  = "locals { generated = %s }"
}
inputs = { name = %s, sizes = { a = [1, true] }, undeclared = run_cmd("true") }
"""
UNIT_MODULE = NEEDS_NAME + 'variable "sizes" { type = any }\noutput "a" { value = [local.generated, var.sizes.a[0]] }\n'


@pytest.mark.parametrize("is_fetched", [False, True])
def test_a_terragrunt_unit_is_verified_like_any_root(box, is_fetched):
    repository = Repository(box)
    repository.commit({"m/main.tf": UNIT_MODULE}, tag="v1")
    write(box.work, {"modules/m/main.tf": UNIT_MODULE})
    source = f"{repository.url}//m?ref=v1" if is_fetched else "../modules//m"
    options = ["--verify=plan", "--online", "unit"]

    write(box.work, {"unit/terragrunt.hcl": UNIT % (source, "1", '"a"')})
    assert verdicts(verify(box, "scan", *options)) == {"unit": ("ready", "plan")}

    write(box.work, {"unit/terragrunt.hcl": UNIT % (source, "1", "dependency.a.outputs.name")})
    [root] = verify(box, "scan", *options)["roots"]
    assert root["verified"] == "validate" and "its input `name` depends on dependency.a" in root["not_verified"]

    write(box.work, {"unit/terragrunt.hcl": UNIT % (source, "abs(true)", '"a"')})
    assert places(verify(box, "scan", *options, ok=1)) == [("unit/terragrunt.hcl", 8)]


def test_a_unit_that_cannot_be_put_together_says_why(box):
    write(box.work, {"terragrunt.hcl": 'terraform { source = run_cmd("echo", "../m") }\n'})

    [root] = verify(box, "scan")["roots"]

    assert root["verified"] is None and "run_cmd()" in root["not_verified"]
