"""A repair goes ahead where something shows that it is safe. Any other is held, and its root works as before."""

import shutil

import pytest
from pull_request import commit, git
from sandbox import (
    DOCTOR,
    FROM_0_12,
    LOCK,
    RESOURCE,
    TOFU,
    binary,
    reasons_held,
    rules,
    statuses,
    stock,
    terraform_block,
    tool,
    write,
)
from verifying import offer

NEWEST = "1.15.5"
MOVE = ["fix", "--yes", "--target", NEWEST, "--move-pins"]
MOVE_TO_TOFU = ["fix", "--yes", "--target", TOFU, "--move-pins"]
QUOTED_TYPE = 'variable "a" {\n  type    = "map"\n  default = {}\n}\n'


@pytest.mark.parametrize("case", ["old-counted-reference", "old-tags-block"])
def test_code_that_only_0_11_accepts_is_held_and_is_not_ready(box, case):
    box.copy_case(case)

    report = box.doctor(*MOVE, ok=1)

    assert report["changes"] == [] and statuses(report) == {".": "blocked"}
    assert "only Terraform 0.11" in reasons_held(report)
    box.init_before_0_13("0.11.14", null="1.0.0", aws="1.60.0")
    box.terraform("0.11.14", "validate")


def test_code_with_no_sign_of_its_release_is_held_until_the_rule_is_chosen(box):
    write(box.work, {"main.tf": QUOTED_TYPE})

    assert "--select removed-syntax" in reasons_held(box.doctor("fix", "--yes", ok=1))
    box.terraform("0.11.14", "validate")

    box.doctor("fix", "--yes", "--select", "removed-syntax")
    box.plans_nothing(NEWEST)


@pytest.mark.parametrize(
    "evidence",
    [
        {".terraform-version": "0.12.31\n"},
        FROM_0_12,
        {"newer.tf": "locals {\n  b = var.a\n}\n"},
        {LOCK: ""},
    ],
    ids=lambda files: next(iter(files)),
)
def test_any_sign_of_0_12_lets_the_repair_go_ahead(box, evidence):
    write(box.work, {"main.tf": QUOTED_TYPE, **evidence})

    box.doctor("fix", "--yes")

    box.plans_nothing(NEWEST)


@pytest.mark.parametrize("names", [("backend-prod.hcl", "backend-dev.hcl"), ("conf/one", "conf/two.txt")])
def test_pins_move_only_once_every_environment_is_named(box, names):
    box.copy_case("other-environment-stranded")
    for old, new in zip(("backend-prod.hcl", "backend-dev.hcl"), names, strict=True):
        (box.work / new).parent.mkdir(exist_ok=True)
        (box.work / old).rename(box.work / new)
        box.forget_init()
        box.init_before_0_13("0.12.31", ".", f"-backend-config={new}")
        box.terraform("0.12.31", "apply", "-auto-approve")

    report = box.doctor(*MOVE, ok=1)

    assert report["changes"] == [] and statuses(report) != {".": "ready"}
    assert "--environments" in reasons_held(report)

    box.doctor(*MOVE, *(f"--environments={name}" for name in names))
    for name in names:
        box.forget_init()
        box.plans_nothing(NEWEST, f"-backend-config={name}")


def test_the_reason_why_pins_stay_is_in_the_finding(box):
    box.copy_case("move-pins-says-move-pins")

    result = box.run(DOCTOR, "plan", "--target", "1.15", "--move-pins", ok=1)

    assert "the repair is held, because not every state was seen" in result.stdout and "--remote" in result.stdout
    assert "with --move-pins" not in result.stdout and result.stderr == ""


@pytest.mark.parametrize("obstacle", ["pin", "function"])
def test_a_root_that_stays_on_terraform_keeps_its_lock_file(box, obstacle):
    box.copy_case("tofu-lock-moves-root-stays")
    main = (box.work / "main.tf").read_text()
    if obstacle == "function":
        main = main.replace("~> 1.15.0", ">= 1.0") + "locals {\n  a = convert(1, string)\n}\n"
    write(box.work, {"main.tf": main})
    box.apply(NEWEST)
    write(box.work, {"main.tf": main.replace('"2.1.2"', '">= 2.0"')})
    box.stock_current_providers()
    shutil.rmtree(box.work / ".terraform")

    box.doctor(*MOVE_TO_TOFU, "--mirror", box.mirror, ok=1)

    assert "null v2.1.2" in box.terraform(NEWEST, "init", "-lockfile=readonly").stdout


def test_a_version_that_is_locked_for_one_registry_is_kept_for_the_other(box):
    write(box.work, {"main.tf": 'resource "random_id" "a" {\n  byte_length = 4\n}\n'})
    offer(box, "random", "3.7.2")
    box.apply(TOFU)
    offer(box, "random", "3.9.0")
    shutil.rmtree(box.work / ".terraform")

    box.doctor("fix", "--yes", "--target", NEWEST, "--mirror", box.mirror)

    assert "random v3.7.2" in box.terraform(NEWEST, "init", "-lockfile=readonly").stdout


def test_a_move_to_opentofu_says_how_it_ends(box):
    write(box.work, {"main.tf": RESOURCE})
    box.apply(NEWEST)

    report = box.doctor("fix", "--yes", "--target", TOFU, "--mirror", box.mirror)

    shutil.rmtree(box.work / ".terraform")
    box.terraform(TOFU, "init")
    assert "Failed to load plugin schemas" in box.refusal(TOFU, "show", "-json")
    [note] = [finding for finding in report["findings"] if finding["rule"] == "state-provider-mismatch"]
    box.shell(note["help"].splitlines()[1] + " -auto-approve", TOFU)
    box.terraform(TOFU, "show", "-json")
    assert "state-provider-mismatch" not in rules(box.doctor("scan", "--target", TOFU))


def test_a_module_that_a_unit_runs_through_its_own_repository_gets_no_required_providers(box):
    box.copy_case("tg-own-repo-source")
    write(box.work, {".terraform-version": NEWEST})
    box.env |= {"TG_TF_PATH": str(binary(NEWEST)), "TG_NON_INTERACTIVE": "true"}
    git(box, "init", "--initial-branch=main")
    commit(box, {})

    assert "Terragrunt" in reasons_held(box.doctor("fix", "--yes"))

    commit(box, {"README": ""})
    assert "1 to add" in box.run(tool("terragrunt-1.0.6/bin", "terragrunt"), "plan", cwd="live/dev").stdout


def test_no_entry_is_locked_for_one_platform_unasked(box):
    box.copy_case("lock-one-hash")

    assert "--platform" in reasons_held(box.doctor("fix", "--yes", ok=None))

    # Another platform's package has another hash.
    with stock(box.mirror, "registry.terraform.io/hashicorp/null", "2.1.2", "null").open("a") as package:
        package.write("# another build\n")
    box.terraform(NEWEST, "init")


def test_a_legacy_repair_keeps_the_major_version_that_0_12_ran(box):
    box.copy_case("unpinned-provider-jumps")
    plugin = stock(box.base, "plugins", "2.3.0", "random")
    plugins = box.work / ".terraform/plugins/linux_amd64"
    plugins.mkdir(parents=True)
    shutil.copy(plugin, plugins / "terraform-provider-random_v2.3.0_x4")
    box.terraform("0.12.31", "init", "-get-plugins=false")
    box.terraform("0.12.31", "apply", "-auto-approve")
    box.stock_current_providers()

    box.doctor("fix", "--yes")

    box.forget_init()
    box.plans_nothing(NEWEST)
    assert '"2.3.0"' in (box.work / LOCK).read_text()


def test_a_map_to_an_address_that_nothing_knows_is_not_ready(box):
    box.copy_case("map-typo-no-lock")
    box.apply("1.5.7")
    box.forget_init()
    typo = ["--map", "hashicorp/null=hashicrop/null"]

    assert box.doctor("fix", "--yes", *typo, "--mirror", box.mirror, ok=None)["changes"] == []
    box.plans_nothing("1.5.7")

    box.forget_init()
    box.install_from("direct {}")
    assert statuses(box.doctor("plan", *typo, ok=None)) == {".": "not-checked"}


def test_a_legacy_name_is_not_mapped_past_the_mirror(box):
    write(box.work, {"main.tf": RESOURCE})
    box.apply_with_0_12()

    assert "check the spelling" in reasons_held(box.doctor("fix", "--yes", "--map", "null=hashicrop/null", ok=1))


def test_a_rule_that_is_off_holds_no_repair(box):
    box.copy_case("held-by-a-rule-that-is-off")
    assert "Invalid legacy provider address" in box.refusal(NEWEST, "init")

    box.doctor("fix", "--yes")

    box.terraform(NEWEST, "init")
    box.terraform(NEWEST, "plan")


def rendering(variables, more=""):
    return f'data "template_file" "t" {{\n{more}  template = "a$${{b}}"\n  vars     = {{ b = {variables} }}\n}}\n'


HELM = terraform_block('helm = { source = "hashicorp/helm" }') + (
    'data "helm_template" "c" {\n  name                = "c"\n  chart               = "./chart"\n'
    '  repository_password = "made up"\n}\n'
)


@pytest.mark.parametrize("is_pinned", [False, True])
def test_the_template_repair_shows_no_sensitive_attribute_to_an_output(box, is_pinned):
    """No table of ours knows that this attribute is sensitive."""
    offer(box, "helm", "3.0.2")
    output = 'output "o" {\n  value = data.template_file.t.rendered\n}\n'
    write(box.work, {"main.tf": HELM + rendering("data.helm_template.c.repository_password") + output})
    write(box.work, {"chart/Chart.yaml": "apiVersion: v2\nname: c\nversion: 1.0.0\n"})
    if is_pinned:
        write(box.work, {".terraform-version": "1.5.7\n"})
    box.terraform("1.5.7", "init")
    box.terraform("1.5.7", "plan")

    report = box.doctor("fix", "--yes", "--select", "provider-archived")

    assert bool(report["changes"]) == is_pinned
    box.terraform("1.5.7", "init")
    assert '"amade up"' in box.terraform("1.5.7", "plan").stdout


def test_the_template_repair_takes_a_count_beyond_the_limit_of_range(box):
    output = 'output "o" {\n  value = md5(join("", data.template_file.t[*].rendered))\n}\n'
    write(box.work, {"main.tf": 'variable "n" {\n  default = 2\n}\n' + rendering("count.index", "  count = var.n\n")})
    write(box.work, {"outputs.tf": output, "terraform.tfvars": "n = 1030\n"})
    box.apply(NEWEST)

    assert box.doctor("fix", "--yes", "--select", "provider-archived")["changes"]

    box.plans_nothing(NEWEST)
