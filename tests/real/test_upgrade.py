"""`fix --upgrade`, compared with `init -upgrade` and `providers lock`."""

import re
import shutil

import pytest
from locks import DEMO, NAMED, PLATFORMS, use_source, works_read_only
from sandbox import DOCTOR, LOCK, MODERN, binary, launcher, rules, terraform_block, write

OTHER = "example.test/acme/other"


def main(constraint):
    demo = f'demo = {{ source = "{DEMO}", version = "{constraint}" }}'
    return terraform_block(f'{demo}\nother = {{ source = "{OTHER}" }}')


def publish(registry, name, *versions):
    for version in versions:
        registry.publish(f"acme/{name}", version, f"{launcher('null')}# {name} {version}\n".encode())


def lock_all_platforms(box, target, *options, cwd="."):
    box.terraform(target, "providers", "lock", *options, *(f"-platform={name}" for name in NAMED), cwd=cwd)


def entries(lock_file):
    return {found[1]: found[0] for found in re.finditer(r'provider "(.*?)" \{.*?\n\}\n', lock_file.read_text(), re.S)}


@pytest.fixture
def locked(box, registry):
    """A root with both providers locked at 1.0.0, after which newer versions have come out."""
    publish(registry, "demo", "1.0.0")
    publish(registry, "other", "1.0.0")
    write(box.work, {"main.tf": main("~> 1.0")})
    lock_all_platforms(box, "1.15.5")

    publish(registry, "demo", "1.1.0", "2.0.0", "2.1.0", "2.2.0-beta1", "3.0.0")
    publish(registry, "other", "1.1.0")
    registry.requests.clear()
    return (box.work / LOCK).read_text()


@pytest.mark.parametrize("target", MODERN)
@pytest.mark.parametrize("source", ["registry", "network", "packed", "unpacked"])
@pytest.mark.parametrize(("constraint", "flag"), [("~> 2.0", "--upgrade"), (">= 1.0, < 2.0", f"--upgrade={DEMO}")])
def test_the_entry_is_what_terraform_writes_and_no_other_moves(box, registry, locked, target, source, constraint, flag):
    theirs, ours = use_source(box, registry, source)
    before = entries(box.work / LOCK)
    write(box.work, {"main.tf": main(constraint)})
    shutil.copytree(box.work, box.base / "theirs")
    box.terraform(target, "init", "-upgrade", cwd=box.base / "theirs")
    lock_all_platforms(box, target, *theirs, cwd=box.base / "theirs")

    box.doctor("fix", "--yes", flag, "--target", target, *PLATFORMS, *ours)

    assert entries(box.work / LOCK) == {DEMO: entries(box.base / "theirs" / LOCK)[DEMO], OTHER: before[OTHER]}
    assert works_read_only(box, target)
    assert box.doctor("plan", flag, "--target", target, *PLATFORMS, *ours)["changes"] == []


def test_without_the_flag_no_version_changes_and_the_printed_command_repairs_it(box, locked):
    write(box.work, {"main.tf": main("~> 2.0")})

    report = box.doctor("fix", "--yes", "--online", *PLATFORMS, ok=1)
    assert (box.work / LOCK).read_text() == locked

    [finding] = [found for found in report["findings"] if found["rule"] == "lock-version-mismatch"]
    box.shell(finding["help"].splitlines()[1] + " --yes")
    assert works_read_only(box, "1.15.5")


def test_an_allowed_entry_moves_only_if_it_is_named(box, locked):
    assert box.doctor("plan", "--upgrade", "--online", *PLATFORMS)["changes"] == []

    report = box.doctor("plan", "--upgrade=acme/demo", "--online", *PLATFORMS)
    assert report["changes"] == [] and "is in no lock file" in report["notices"][0]


def test_the_flag_alone_counts_beside_a_named_provider(box, locked):
    write(box.work, {"main.tf": main("~> 2.0")})

    box.doctor("fix", "--yes", "--upgrade", f"--upgrade={OTHER}", "--online", *PLATFORMS)

    after = entries(box.work / LOCK)
    assert '"2.1.0"' in after[DEMO] and '"1.1.0"' in after[OTHER]
    assert works_read_only(box, "1.15.5")


def test_many_roots_need_one_download_for_each_package(box, registry, locked):
    for number in range(5):
        write(box.work, {f"{number}/main.tf": main("~> 1.0"), f"{number}/{LOCK}": locked})

    report = box.doctor("fix", "--yes", f"--upgrade={DEMO}", "--select", "state", "--online", *PLATFORMS)

    assert len(report["changes"]) == 6
    downloads = [path for path in registry.downloads() if "demo" in path]
    assert len(downloads) == len(NAMED) and all("1.1.0" in path for path in downloads)


@pytest.mark.parametrize(
    ("constraint", "words"),
    [("~> 1.1", "1.0.0 to 1.1.0\n"), ("~> 2.0", "crosses a major version"), ("< 1.0", "an older version")],
)
def test_the_plan_says_how_far_the_version_moves(box, registry, locked, constraint, words):
    publish(registry, "demo", "0.9.0")
    write(box.work, {"main.tf": main(constraint)})

    assert words in box.run(DOCTOR, "plan", "--upgrade", "--online", *PLATFORMS, ok=1).stdout


UNREAD = 'module "m" {\n  source = "s3::https://127.0.0.1:9/bucket/m.zip"\n}\n'


@pytest.mark.parametrize(
    ("code", "options", "reason"),
    [
        (main("~> 2.0"), PLATFORMS, "add --online or --mirror"),
        (main("~> 2.0") + UNREAD, ["--online", *PLATFORMS], "was not read"),
        (main("~> 2.0"), ["--online"], "name them with --platform"),
        (main("~> 2.0"), ["--online", "--platform", "linux_amd64,freebsd_arm"], "for freebsd_arm"),
        (main("~> 9.0"), ["--online", *PLATFORMS], "no version"),
    ],
)
def test_an_upgrade_that_could_go_wrong_is_held(box, locked, code, options, reason):
    write(box.work, {"main.tf": code})

    report = box.doctor("fix", "--yes", "--upgrade", *options, ok=1)

    [finding] = [found for found in report["findings"] if found["rule"] == "lock-version-mismatch"]
    assert reason in finding["held"]
    assert (box.work / LOCK).read_text() == locked


def test_the_real_binary_can_rehearse_an_upgrade(box, locked):
    write(box.work, {"main.tf": main("~> 2.0")})

    report = box.doctor("fix", "--yes", "--upgrade", "--online", *PLATFORMS, "--verify", "--binary", binary("1.15.5"))

    assert report["roots"][0]["verified"] == "validate" and not rules(report, "error")
    assert '"2.1.0"' in entries(box.work / LOCK)[DEMO]
