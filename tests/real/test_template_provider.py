"""`fix --select provider-archived`, judged by real plans of roots that the template provider has rendered."""

import itertools
import json
import shutil

import pytest
from sandbox import DOCTOR, LOCK, TOFU, backend_block, binary, write
from template_cases import LEFT, PLAIN, REWRITTEN, SINGLE, Case, block

NEWEST = "1.15.5"
FIX = ["fix", "--yes", "--select", "provider-archived"]
DECLARED = """\
terraform {
  required_providers {
    template = {
      source  = "hashicorp/template"
      version = "~> 2.2"
    }
  }
}

provider "template" {}
"""


@pytest.fixture(autouse=True)
def providers(box):
    box.stock_current_providers()


def files_of(case):
    """The text feeds a resource, and an output, whose type counts too."""
    users = (
        f'resource "null_resource" "user" {{\n  triggers = {{ text = jsonencode({case.text}) }}\n}}\n\n'
        f'output "rendered" {{\n  value = {case.text}\n}}\n'
    )
    return {"main.tf": case.code + users, **case.files}


def apply(box, target=NEWEST, cwd="."):
    box.terraform(target, "init", cwd=cwd)
    box.terraform(target, "apply", "-auto-approve", cwd=cwd)


def withdraw_template_provider(box):
    """As on Apple Silicon, for which it was never built."""
    for folder in [*box.mirror.glob("*/*/template"), *box.work.rglob(".terraform/providers")]:
        shutil.rmtree(folder)


def configuration(box):
    return {path: path.read_bytes() for path in box.work.rglob("*.tf*") if ".terraform" not in path.parts}


def as_modules(cases):
    """One root that calls each case as a module, so that a few runs of the binary judge them all."""
    files, calls = {}, ""
    for number, case in enumerate(cases.values()):
        own = files_of(case)
        own["main.tf"] = own["main.tf"].replace("path.root", "path.module").replace('"a.tpl"', '"${path.module}/a.tpl"')
        files |= {f"m{number}/{name}": text for name, text in own.items()}
        calls += f'module "m{number}" {{\n  source = "./m{number}"\n}}\n\n'
        calls += f'output "m{number}" {{\n  value = module.m{number}.rendered\n}}\n\n'
    return files | {"main.tf": calls + DECLARED}


@pytest.mark.parametrize("target", ["1.3.9", NEWEST, TOFU])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_safe_form_renders_the_same_without_the_provider(box, target, newline):
    files = as_modules(REWRITTEN)
    write(
        box.work, {name: text.replace("\n", newline) if name.endswith(".tf") else text for name, text in files.items()}
    )
    box.terraform(target, "fmt", "-recursive")
    apply(box, target)

    report = box.doctor(*FIX, "--target", target, "--mirror", box.mirror)

    assert report["findings"] == []
    withdraw_template_provider(box)
    box.plans_nothing(target, "-lockfile=readonly")
    box.terraform(target, "fmt", "-check", "-recursive")
    assert box.doctor(*FIX, "--target", target)["changes"] == []


@pytest.mark.parametrize("name", ["style of 0.11", "count", "comments"])
def test_paths_from_the_root_and_comments_are_kept(box, name):
    before = files_of(REWRITTEN[name])
    write(box.work, before | {"versions.tf": DECLARED})
    apply(box)

    box.doctor(*FIX)

    withdraw_template_provider(box)
    box.plans_nothing(NEWEST, "-lockfile=readonly")
    after = (box.work / "main.tf").read_text()
    assert after.count("#") == before["main.tf"].count("#")


@pytest.mark.parametrize("name", LEFT)
def test_a_trap_is_left_with_its_reason(box, name):
    case = LEFT[name]
    write(box.work, files_of(case))
    apply(box)
    before = configuration(box)

    [finding] = box.doctor(*FIX)["findings"]

    assert case.left in finding["held"]
    assert configuration(box) == before


def test_short_texts_are_either_left_or_render_the_same(box):
    """The provider has the scanner of 2019, so this tries every way in which its special characters can meet."""
    pieces = ["$", "%", "{", "}", "\\", "\n", "\r\n", "~", "${x}"]
    texts = ["".join(parts) for length in (1, 2, 3) for parts in itertools.product(pieces, repeat=length)]
    texts = [text for text in texts if "${" not in text.replace("${x}", "").replace("$${", "") and "%{" not in text]
    texts = [text for text in texts if "${${" not in text]

    files, code = {}, ""
    for number, text in enumerate(texts):
        quoted = json.dumps(text.replace("${", "$${"))
        files[f"t{number}.tpl"] = text
        code += block(f'template = file("t{number}.tpl")', 'vars = { x = "v" }', name=f"f{number}")
        code += block(f"template = {quoted}", 'vars = { x = "v" }', name=f"i{number}")
        for name in (f"f{number}", f"i{number}"):
            code += f'output "{name}" {{\n  value = data.template_file.{name}.rendered\n}}\n'
    write(box.work, files | {"main.tf": code})
    apply(box)

    box.doctor(*FIX)

    assert (box.work / "main.tf").read_text().count("locals {") > len(texts)
    box.plans_nothing(NEWEST)


def test_the_safe_blocks_beside_one_that_is_left_are_rewritten(box):
    code = SINGLE + block('template = "$${upper(x)}"', "vars = { x = data.template_file.a.rendered }", name="b")
    write(box.work, files_of(Case(code, "data.template_file.b.rendered", PLAIN)) | {"versions.tf": DECLARED})
    apply(box)

    [finding] = box.doctor(*FIX)["findings"]

    assert "data.template_file.b is left" in finding["held"]
    assert "templatefile(" in (box.work / "main.tf").read_text()
    assert (box.work / "versions.tf").read_text() == DECLARED
    box.plans_nothing(NEWEST, "-lockfile=readonly")


def test_the_entries_leave_every_workspace(box):
    write(box.work, files_of(REWRITTEN["cloud-init, gzipped"]) | {"versions.tf": DECLARED})
    apply(box)
    box.terraform(NEWEST, "workspace", "new", "other")
    apply(box)

    box.doctor(*FIX, "--mirror", box.mirror, "--verify=plan", "--binary", binary(NEWEST))

    assert "hashicorp/cloudinit" in (box.work / "versions.tf").read_text()
    withdraw_template_provider(box)
    for workspace in ("other", "default"):
        box.env["TF_WORKSPACE"] = workspace
        box.plans_nothing(NEWEST, "-lockfile=readonly")


@pytest.mark.parametrize("declaration", ["", DECLARED])
def test_the_provider_stays_while_a_state_is_not_seen(box, declaration):
    write(box.work, files_of(REWRITTEN["count"]) | {"versions.tf": declaration})
    apply(box)
    kept = {name: (box.work / name).read_bytes() for name in (LOCK, "versions.tf", "terraform.tfstate")}

    [finding] = box.doctor("scan", "--select=provider-archived", "--exclude=terraform.tfstate")["findings"]
    box.doctor(*FIX, "--exclude=terraform.tfstate")

    assert "a state that may still need it was not read" in " ".join(finding["notes"])
    assert "templatefile(" in (box.work / "main.tf").read_text()
    assert kept == {name: (box.work / name).read_bytes() for name in kept}
    box.plans_nothing(NEWEST, "-lockfile=readonly")

    box.doctor(*FIX)
    withdraw_template_provider(box)
    box.plans_nothing(NEWEST, "-lockfile=readonly")


@pytest.mark.parametrize("target", [NEWEST, TOFU])
def test_a_state_that_alone_needs_the_provider_is_freed_of_it(box, target):
    write(box.work, {"main.tf": SINGLE, **PLAIN})
    apply(box, target)
    write(box.work, {"main.tf": backend_block("local", 'path = "terraform.tfstate"')})
    withdraw_template_provider(box)
    box.terraform(target, "init", ok=1)

    box.doctor(*FIX, "--target", target)

    box.plans_nothing(target, "-lockfile=readonly")


def test_a_root_on_0_12_stays_on_it(box):
    pinned = 'terraform {\n  required_version = "0.12.31"\n}\n\nprovider "template" {\n  version = "~> 2.1"\n}\n'
    write(box.work, files_of(REWRITTEN["heredoc"]) | {"versions.tf": pinned})
    box.apply_with_0_12()

    box.doctor(*FIX)

    assert all(b"template" not in text for path, text in configuration(box).items() if path.suffix != ".backup")
    box.init_before_0_13("0.12.31")
    box.terraform("0.12.31", "plan", "-detailed-exitcode")


def test_roots_that_share_a_module_move_together_or_not_at_all(box):
    module = as_modules({"": REWRITTEN["cloud-init, plain"]})
    del module["main.tf"]
    call = 'module "m" {\n  source = "../m0"\n}\n'
    write(box.work, module | {"m0/versions.tf": DECLARED, "a/main.tf": call, "b/main.tf": call})
    box.run("git", "init", "--quiet")
    for root in "ab":
        apply(box, cwd=root)
    before = configuration(box)

    box.doctor(*FIX, "a", "m0", "--mirror", box.mirror)
    (box.work / "b" / LOCK).chmod(0o444)
    box.doctor(*FIX, "--mirror", box.mirror)
    assert configuration(box) == before

    (box.work / "b" / LOCK).chmod(0o644)
    box.doctor(*FIX, "--mirror", box.mirror)
    withdraw_template_provider(box)
    for root in "ab":
        box.plans_nothing(NEWEST, "-lockfile=readonly", cwd=root)


def test_nothing_is_changed_if_cloudinit_cannot_be_locked(box):
    write(box.work, files_of(REWRITTEN["cloud-init, plain"]))
    apply(box)
    for folder in box.mirror.glob("*/*/cloudinit"):
        shutil.rmtree(folder)
    before = configuration(box)

    [locked] = box.doctor(*FIX)["findings"]
    (box.work / LOCK).unlink()
    [unlocked] = box.doctor(*FIX)["findings"]

    assert "add --online or --mirror" in locked["held"]
    assert "a mirror that lacks hashicorp/cloudinit" in unlocked["held"]
    assert configuration(box) == before


def test_a_root_from_0_11_leaves_its_format_and_the_provider_in_one_write(box):
    code = block('template = "${file("a.tpl")}"', "vars = { x = 1 }")
    user = 'resource "null_resource" "a" {\n  triggers = { a = "${data.template_file.a.rendered}" }\n}\n'
    write(box.work, {"main.tf": code + user, **PLAIN})
    box.init_before_0_13("0.11.14", template="1.0.0")
    box.terraform("0.11.14", "apply", "-auto-approve")
    box.forget_init()
    both = ["fix", "--yes", "--select", "provider-archived,state-old-format"]
    write(box.work, {".terraform-version": "0.11.14\n"})
    assert box.doctor(*both)["changes"] == []

    write(box.work, {".terraform-version": "1.15.5\n"})
    box.doctor(*both)

    assert len(list(box.work.rglob("terraform.tfstate.*.backup"))) == 1
    withdraw_template_provider(box)
    box.plans_nothing(NEWEST)


def test_the_plan_shows_no_part_of_a_template(box):
    code = block('template = "password=hunter2 $${x} swordfish"', 'vars = { x = "letmein", y = "opensesame" }')
    write(box.work, files_of(Case(code)))
    apply(box)

    shown = box.run(DOCTOR, "plan", "--select", "provider-archived", ok=1)

    assert "locals {" in shown.stdout
    assert not any(word in shown.stdout + shown.stderr for word in ("hunter2", "swordfish", "letmein", "opensesame"))
