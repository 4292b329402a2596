"""For each form of a remote source, `--online` must choose the version and give the verdict that `init` does."""

import io
import json
import tarfile

import pytest
from registry import Reply, pack
from remote_modules import BLOCKED, CLEAR, Repository, call, count_git_fetches, errors, installed, status, why_not_read
from sandbox import TARGETS, TOFU, rules, write

VPC = "acme/vpc/aws"


def scan(box, target, *more):
    return box.doctor("scan", "--online", "--target", target, *more, ok=None)


def assert_agrees(box, target):
    """Ready is what `init` accepts, and blocked what it refuses for the module's contents."""
    report = scan(box, target)
    assert not (box.work / ".terraform").exists()
    init = box.terraform(target, "init", ok=None)
    if init.returncode == 0:
        assert status(report) == "ready", report
    elif "Core version" in init.stderr:
        assert status(report) == "blocked", report
    else:
        assert status(report) != "ready", init.stderr
    box.forget_init()
    return status(report)


@pytest.mark.parametrize("target", TARGETS)
def test_the_version_is_the_one_that_init_chooses(box, registry, target):
    for version in ["1.2.0", "1.2.5", "v1.10.0", "2.0.0-rc1", "2.0.0", "3.0.0-rc1", "not-a-version"]:
        registry.publish_module(VPC, version, {"main.tf": "locals {\n  a = list(1)\n}\n"})

    rc = "3.0.0-rc1"
    constraints = [None, "1.2", "v1.2.5", "~> 1", "~> 1.2", "~> 1.2.0", ">= 1, != 2.0.0", "> 9", "= 1.2.0"]
    for constraint in [*constraints, rc, f"={rc}", f"= {rc}", f"v{rc}", f">= {rc}", f"{rc}, > 1"]:
        write(box.work, {"main.tf": call(VPC, constraint)})
        findings = scan(box, target)["findings"]
        ours = {finding["module"]["name"].split("@")[1] for finding in findings if finding["module"]}
        get = box.terraform(target, "get", ok=None)
        assert ours == ({installed(box.work)["Version"]} if get.returncode == 0 else set()), constraint
        box.forget_init()


def tar(files, compression):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text)
            archive.addfile(info, io.BytesIO(text.encode()))
    return buffer.getvalue()


@pytest.mark.parametrize("target", TARGETS)
def test_each_answer_of_a_registry(box, registry, target):
    files = {"top/main.tf": CLEAR, "top/old/main.tf": BLOCKED}
    Repository(box).commit(files, tag="v1")
    registry.files |= {
        "/a.zip": pack({name: text.encode() for name, text in files.items()}),
        "/a.tar.gz": tar(files, "gz"),
        "/a.tar.bz2": tar(files, "bz2"),
        "/a.txz": tar(files, "xz"),
        "/blob": tar({f"./{name}": text for name, text in files.items()}, "gz"),
    }
    base = f"https://{registry.host}"
    page = f'<html><head><meta name="terraform-get" content="{base}/a.zip//top"></head></html>'
    registry.replies |= {
        "/pointer": Reply(200, {"X-Terraform-Get": f"{base}/blob?archive=tgz"}),
        "/page": Reply(200, body=page.encode()),
        "/moved.zip": Reply(302, {"Location": "/a.zip"}),
    }
    body = json.dumps({"location": f"{base}/a.zip//top"}).encode()
    everywhere = [
        "/a.zip//top",
        "../../../../../../a.tar.gz//top",
        f"{base}/a.tar.bz2//top",
        f"{base}/a.txz//top",
        f"{base}/blob//top?token=1&archive=tar.gz",
        f"{base}/moved.zip//top",
        f"{base}/pointer//top",
        f"{base}/page",
        "git::https://git.test/acme/vpc.git//top?ref=v1",
        "github.com/acme/vpc//top?ref=v1",
    ]
    by_release = [
        f"{base}/a.zip//*",
        Reply(200, body=body),
        Reply(200, {"X-Terraform-Get": f"{base}/a.zip//top"}),
        Reply(200, {"X-Terraform-Get": f"{base}/absent.zip"}, body),
    ]

    for number, location in enumerate(everywhere + by_release):
        registry.list_module(VPC, f"1.0.{number}", location)
        verdicts = []
        for subfolder in ("", "//old"):
            write(box.work, {"main.tf": call(VPC + subfolder, f"1.0.{number}")})
            verdicts.append(assert_agrees(box, target))
        assert location not in everywhere or verdicts == ["ready", "blocked"], location


@pytest.mark.parametrize("target", TARGETS)
def test_each_form_of_a_git_source(box, target):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR, "old/main.tf": BLOCKED, "one/only/main.tf": CLEAR}, tag="v1")
    addresses = [
        repository.url,
        "github.com/acme/vpc",
        "git@git.test:acme/vpc.git",
        "git::https://git.test/acme/vpc.git",
    ]
    # The other releases ask Bitbucket's own API what kind of repository it is.
    addresses += ["bitbucket.org/acme/vpc"] if target == "1.15.5" else []

    for address in addresses:
        for ending, expected in [("", "ready"), ("?ref=v1", "ready"), ("//old?ref=v1&depth=1", "blocked")]:
            write(box.work, {"main.tf": call(address + ending)})
            assert assert_agrees(box, target) == expected, address + ending

    url = repository.url
    for source in ["github.com/acme/vpc/old", f"{url}//one/*", f"{url}//*", f"{url}//absent", f"{url}//../vpc.git"]:
        write(box.work, {"main.tf": call(source)})
        assert_agrees(box, target)


@pytest.mark.parametrize("target", TARGETS)
def test_a_ref_means_what_it_does_to_init(box, target):
    repository = Repository(box)
    old = repository.commit({"main.tf": BLOCKED}, tag="1.0")
    repository.git("branch", "dev")
    repository.git("tag", "both")
    repository.commit({"main.tf": CLEAR})
    repository.git("branch", "both")
    repository.git("update-ref", "refs/pull/1/head", "HEAD")

    blocked = ["1.0", "tags/1.0", "refs/tags/1.0", "dev", "origin/dev", old, old[:8], "main~1", "both"]
    others = ["main", "HEAD", "absent", "refs/pull/1/head", "refs/heads/both", "heads/main"]
    for ref in blocked + others:
        write(box.work, {"main.tf": call(f"{repository.url}?ref={ref}")})
        verdict = assert_agrees(box, target)
        assert ref not in blocked or verdict == "blocked", ref

    # 0.13 checks the ref out of a shallow clone of the default branch.
    for ref in [] if target == "0.13.7" else ["both", "1.0", "tags/1.0", old]:
        write(box.work, {"main.tf": call(f"{repository.url}?ref={ref}&depth=1")})
        assert_agrees(box, target)


@pytest.mark.parametrize("target", TARGETS)
def test_modules_below_a_fetched_one_are_fetched_too(box, registry, target):
    repository = Repository(box)
    repository.commit({"a/main.tf": call("../b"), "shared.txt": call(VPC, "1.0.0")})
    (repository.path / "b").mkdir()
    (repository.path / "b/main.tf").symlink_to("../shared.txt")
    repository.commit({}, tag="v1")
    registry.publish_module(VPC, "1.0.0", {"main.tf": BLOCKED})
    write(box.work, {"main.tf": call(f"{repository.url}//a?ref=v1")})

    assert assert_agrees(box, target) == "blocked"
    [error] = errors(scan(box, target))
    assert (error["path"], error["line"]) == ("main.tf", 1)
    assert error["related"][0]["path"].endswith("/acme/vpc/aws@1.0.0//main.tf") and error["related"][0]["line"] == 2


def test_a_template_of_a_fetched_module_is_read(box):
    repository = Repository(box)
    module = 'output "a" {\n  value = templatefile("${path.module}/t/boot.sh", {})\n}\n'
    repository.commit({"main.tf": module, "t/boot.sh": '${join(",", list("a"))}\n'}, tag="v1")
    write(box.work, {"main.tf": call(f"{repository.url}?ref=v1")})

    assert rules(scan(box, "1.15.5"), "error") == {"removed-syntax"}
    box.terraform("1.15.5", "init")
    box.terraform("1.15.5", "plan", ok=1)


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("hg::https://example.test/m", "Mercurial"),
        ("oci://example.test/m", "OCI"),
    ],
)
def test_other_kinds_of_source_are_named(box, source, kind):
    write(box.work, {"main.tf": call(source)})
    report = scan(box, TOFU)
    assert status(report) == "not-checked" and kind in why_not_read(report)


def test_each_version_is_fetched_once_and_then_comes_from_the_cache(box, registry):
    repository = Repository(box)
    for version in ("1.0.0", "1.1.0"):
        repository.commit({"main.tf": f"# {version}\n", "sub/main.tf": CLEAR}, tag=version)
        registry.publish_module(VPC, version, {"main.tf": CLEAR})
    for number in range(12):
        version = f"1.{number % 2}.0"
        calls = [call(VPC, version, "a"), call(f"github.com/acme/vpc?ref={version}", name="b")]
        calls.append(call(f"git::https://github.com/acme/vpc.git//sub?ref={version}", name="c"))
        write(box.work, {f"{number}/main.tf": "".join(calls)})
    log = count_git_fetches(box)

    cold = scan(box, "1.15.5")
    assert {root["status"] for root in cold["roots"]} == {"ready"}
    assert (len(log.read_text().splitlines()), len(registry.downloads()), len(registry.requests)) == (2, 2, 5)

    assert scan(box, "1.15.5") == cold
    assert box.doctor("scan", "--target", "1.15.5") == cold
    assert (len(log.read_text().splitlines()), len(registry.requests)) == (2, 5)


def test_a_branch_and_a_range_are_asked_about_again(box, registry):
    repository = Repository(box)
    repository.commit({"main.tf": CLEAR})
    registry.publish_module(VPC, "1.0.0", {"main.tf": CLEAR})
    write(box.work, {"a/main.tf": call(f"{repository.url}?ref=main"), "b/main.tf": call(VPC, "~> 1.0")})
    assert errors(scan(box, "1.15.5")) == []
    for root in "ab":
        box.terraform("1.15.5", "get", cwd=root)

    repository.commit({"main.tf": BLOCKED})
    registry.publish_module(VPC, "1.1.0", {"main.tf": BLOCKED})
    assert errors(box.doctor("scan", "--target", "1.15.5")) == []
    # The installed copies are old, and a clean checkout would get the new ones.
    assert len(errors(scan(box, "1.15.5"))) == 2
    assert len(errors(box.doctor("scan", "--target", "1.15.5", ok=1))) == 2


def test_a_damaged_cache_entry_is_not_trusted(box, registry):
    registry.publish_module(VPC, "1.0.0", {"main.tf": BLOCKED})
    write(box.work, {"main.tf": call(VPC, "1.0.0")})
    scan(box, "1.15.5")
    [package] = (box.home / ".cache/terraform-doctor/modules/v1/packages").iterdir()
    package.write_text(package.read_text().replace("main.tf", "main.tx"))

    offline = box.doctor("scan", "--target", "1.15.5")
    assert status(offline) == "not-checked" and "damaged" in offline["notices"][0]
    assert status(scan(box, "1.15.5")) == "blocked"


@pytest.mark.parametrize("installer", TARGETS)
def test_an_installed_module_counts_only_for_its_whole_source(box, installer):
    target = "1.15.5"
    repository = Repository(box)
    # `get` accepts this, and `plan` refuses it from 0.15 on.
    refused = "locals {\n  a = list(1)\n}\n"
    repository.commit({"new/vpc/main.tf": CLEAR, "old/vpc/main.tf": refused}, tag="v1")

    for first, second, verdict in [("new", "old", "ready"), ("old", "new", "blocked")]:
        box.forget_init()
        write(box.work, {"main.tf": call(f"github.com/acme/vpc//{first}/vpc?ref=v1")})
        box.terraform(installer, "get")
        assert status(box.doctor("scan", "--target", target, ok=None)) == verdict
        write(box.work, {"main.tf": call(f"github.com/acme/vpc//{second}/vpc?ref=v1")})
        assert status(box.doctor("scan", "--target", target)) == "not-checked"


@pytest.mark.parametrize("target", ["1.15.5", TOFU])
def test_a_local_value_in_a_source_is_certain_and_a_default_is_not(box, registry, target):
    registry.publish_module(VPC, "1.0.0", {"main.tf": BLOCKED})
    registry.publish_module(VPC, "2.0.0", {"main.tf": CLEAR})

    write(box.work, {"main.tf": 'locals {\n  name = "vpc"\n}\n' + call("acme/${local.name}/aws", "1.0.0")})
    assert assert_agrees(box, target) == "blocked"

    const = "" if target == TOFU else "  const = true\n"
    write(box.work, {"main.tf": f'variable "v" {{\n  default = "1.0.0"\n{const}}}\n' + call(VPC, "${var.v}")})
    report = scan(box, target)
    assert status(report) == "not-checked" and "required-version" in rules(report, "warning")
    box.terraform(target, "init", ok=1)
    box.terraform(target, "init", "-var=v=2.0.0")
