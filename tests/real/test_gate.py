"""`scan --target` exits 1 exactly where that release's `init` and `plan` fail."""

import shutil

import pytest
from gate_cases import CASES, VENDORED, s3
from sandbox import FROM_0_12, RESOURCE, TOFU, assert_quotes_are_printed, launcher, rules, stock, terraform_block, write
from verifying import errors_beside_ours

ALL = CASES | VENDORED


def failure(box, target):
    """What the release prints if it fails on a clean copy."""
    copy = box.base / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(box.work, copy)
    for command in ("init", "plan"):
        result = box.terraform(target, command, cwd=copy, ok=None)
        if result.returncode:
            return result.stdout + result.stderr
    return None


def prepare(box, case, target, bucket):
    shutil.rmtree(box.work)
    host = "registry.opentofu.org" if target == TOFU else "registry.terraform.io"
    for name, content in {"main.tf": case.main, **case.files}.items():
        if isinstance(content, str):
            content = content.replace("HOST", host).replace("BUCKET", bucket).replace("RUN", launcher("null"))
        write(box.work, {name: content})
    for path in box.work.rglob(case.executable or "nothing"):
        path.chmod(0o755)


@pytest.mark.parametrize("name", ALL)
def test_the_gate_agrees(box, name, request):
    case = ALL[name]
    bucket = request.getfixturevalue("bucket") if name.startswith("s3") else ""
    if name in VENDORED:
        box.install_from('filesystem_mirror { path = "terraform.d/plugins" }')
    failures = 0
    for target in case.targets:
        prepare(box, case, target, bucket)
        printed = failure(box, target)
        failures += bool(printed)
        report = box.doctor("scan", "--target", target, ok=None)
        assert rules(report, "error") == ({case.rule} if printed else set()), f"{target}: {printed}"
        assert_quotes_are_printed(report, printed or "")
        box.doctor("scan", "--target", target, ok=int(bool(printed)))
        assert errors_beside_ours(box, target, printed) == []
        write(box.work, FROM_0_12)
        chosen = ["--select", case.rule] if case.needs_selecting else []
        if case.fixable and box.doctor("fix", "--yes", "--target", target, *chosen)["changes"]:
            assert failure(box, target) is None, target
    assert bool(failures) == bool(case.rule)


def test_a_renamed_provider_beside_the_original_is_healthy(box):
    stock(box.mirror, "registry.terraform.io/hashicorp/null2", "1.0.0", "null")
    second = 'resource "null_resource" "b" { provider = null2 }\n'
    requirements = 'null = { version = "~> 2.0" }\nnull2 = { source = "hashicorp/null2", version = "~> 1.0" }'
    write(box.work, {"main.tf": terraform_block(requirements) + RESOURCE + second + 'module "m" { source = "./m" }\n'})
    write(box.work, {"m/main.tf": second})
    assert failure(box, "1.15.5") is None
    assert rules(box.doctor("scan")) == set()


@pytest.mark.parametrize("is_set", [True, False])
def test_removed_arguments_that_only_the_pointer_holds(box, bucket, is_set):
    write(box.work, {"main.tf": s3("").replace("BUCKET", bucket)})
    box.terraform("1.5.7", "init", *["-backend-config=role_arn=arn:aws:iam::123456789012:role/r"] * is_set)
    report = box.doctor("scan", "--target", "1.15.5", "--select", "removed-backend", ok=int(is_set))
    [finding] = [finding for finding in report["findings"] if finding["path"] == ".terraform/terraform.tfstate"]
    assert finding["severity"] == ("error" if is_set else "warning")
    assert "Backend configuration changed" in box.terraform("1.15.5", "init", ok=1).stderr


def test_the_execute_bit_is_mended_in_gits_index(box):
    case = VENDORED["vendored without the bit"]
    box.install_from('filesystem_mirror { path = "terraform.d/plugins" }')
    prepare(box, case, "1.15.5", "")
    box.run("git", "init", "--quiet")
    box.run("git", "add", ".")
    # As on Windows, where the bit on disk says nothing.
    box.run("git", "config", "core.fileMode", "false")
    box.run("chmod", "-R", "+x", "terraform.d")
    assert "git's index" in box.doctor("scan", "--select", "plugin", ok=1)["findings"][0]["message"]
    box.doctor("fix", "--yes")
    box.run("git", "checkout-index", "--all", f"--prefix={box.base}/checkout/")
    box.terraform("1.15.5", "init", cwd=box.base / "checkout")
    box.terraform("1.15.5", "plan", cwd=box.base / "checkout")


def test_installed_modules_are_read(box):
    source = write(box.base / "remote", {"main.tf": RESOURCE + 'output "a" { value = list(1) }\n'})
    box.run("tar", "czf", "../remote.tgz", ".", cwd=source)
    write(box.work, {"main.tf": f'module "m" {{ source = "{box.base}/remote.tgz" }}\n'})
    report = box.doctor("scan")
    assert "module-not-read" in rules(report) and report["roots"][0]["status"] == "not-checked"
    box.shell(next(f["help"] for f in report["findings"] if f["rule"] == "module-not-read").split("\n")[1])
    report = box.doctor("fix", "--yes", ok=1)
    assert report["changes"] == [] and rules(report, "error") == {"removed-syntax"}


def test_a_vendored_package_that_init_passes_over_is_no_error(box):
    stock(box.mirror, "example.test/acme/demo", "1.0.0", "null")
    prepare(box, VENDORED["vendored without the bit"], "1.15.5", "")
    assert failure(box, "1.15.5") is None
    assert rules(box.doctor("scan"), "error") == set()
