"""Lock file verdicts and repairs, judged by real releases against a signed registry on loopback."""

import shutil
import time

import pytest
from locks import DEMO, MAIN, NAMED, PLATFORMS, lock_text, use_source, works_read_only
from registry import pack
from sandbox import DOCTOR, LOCK, MODERN, TOFU, launcher, rules, stock, terraform_block, write


@pytest.mark.parametrize("target", MODERN)
@pytest.mark.parametrize("source", ["registry", "network", "packed", "unpacked"])
def test_a_repair_is_what_providers_lock_writes(box, registry, demo, target, source):
    registry.publish("acme/extra", "2.0.0", launcher("null").encode())
    theirs, ours = use_source(box, registry, source)
    child = terraform_block(f'demo = {{ source = "{DEMO}", version = ">= 0.9" }}')
    box.terraform(target, "providers", "lock", "-platform=darwin_arm64", *theirs)
    # Since then a newer version has come out, and a module has added a constraint and a provider.
    registry.publish("acme/demo", "1.1.0", b"")
    write(box.work, {"more.tf": 'module "m" { source = "./m" }\nmodule "n" { source = "./n" }\n', "m/main.tf": child})
    write(box.work, {"n/main.tf": terraform_block('extra = { source = "example.test/acme/extra" }')})
    shutil.copytree(box.work, box.base / "theirs")
    box.terraform(target, "get", cwd=box.base / "theirs")
    box.terraform(target, "providers", "lock", *theirs, *(f"-platform={p}" for p in NAMED), cwd=box.base / "theirs")
    assert not works_read_only(box, target)
    box.doctor("fix", "--yes", "--target", target, *PLATFORMS, *ours)
    assert (box.work / LOCK).read_text() == (box.base / "theirs" / LOCK).read_text()
    assert works_read_only(box, target)
    assert box.doctor("plan", "--target", target, "--lockfile", "readonly", *PLATFORMS, *ours)["changes"] == []


ROWS = {
    "h1 and all zh": lambda here, other, signed: [here["h1"], *signed],
    "h1 alone": lambda here, other, signed: [here["h1"]],
    "h1 and some zh": lambda here, other, signed: [here["h1"], other["zh"]],
    "zh and another h1": lambda here, other, signed: [other["h1"], *signed],
    "zh and no h1": lambda here, other, signed: signed,
    "another h1 alone": lambda here, other, signed: [other["h1"]],
    "another zh alone": lambda here, other, signed: [other["zh"]],
    "no hashes": lambda here, other, signed: [],
}


@pytest.mark.parametrize("row", ROWS)
@pytest.mark.parametrize("source", ["registry", "network", "packed", "unpacked", "warm cache"])
def test_the_verdict_agrees_with_each_row_of_the_truth_table(box, registry, demo, row, source):
    _, options = use_source(box, registry, "registry" if source == "warm cache" else source)
    if source == "warm cache":
        box.env["TF_PLUGIN_CACHE_DIR"] = str(registry.export(box.base / "cache", "example.test", packed=False))
    hashes = ROWS[row](demo["linux_amd64"], demo["darwin_arm64"], registry.signed("acme/demo", "1.0.0"))
    write(box.work, {LOCK: lock_text(hashes)})
    report = box.doctor("scan", "--platform", "linux_amd64", *options, ok=None)
    assert not rules(report) & {"lock-platform-unknown", "lock-hash-mismatch"}
    for target in MODERN:
        assert works_read_only(box, target) == ("lock-platform-missing" not in rules(report, "error")), target
    missing = [finding for finding in report["findings"] if finding["rule"] == "lock-platform-missing"]
    if missing and source == "registry":
        says_init_fails = "Failed to install provider" in missing[0]["notes"][0]
        box.run("rm", "-rf", ".terraform")
        assert (box.terraform("1.15.5", "init", ok=None).returncode != 0) == says_init_fails


def test_each_package_is_downloaded_once_and_the_cache_works_offline(box, registry, demo):
    text = lock_text([demo["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")])
    for group in ("a", "b", "c"):
        for number in range(12):
            write(box.work / group / str(number), {"main.tf": MAIN, LOCK: text})
    assert len(box.doctor("fix", "a", "--yes", "--online", *PLATFORMS)["changes"]) == 12
    assert len(registry.downloads()) == len(set(registry.downloads())) == 3
    registry.requests.clear()
    assert len(box.doctor("fix", "b", "--yes", "--online", *PLATFORMS)["changes"]) == 12
    shutil.move(box.home / ".cache/terraform-doctor", box.base / "carried")
    assert len(box.doctor("fix", "c", "--yes", "--cache-dir", box.base / "carried", *PLATFORMS)["changes"]) == 12
    assert registry.requests == []
    assert len({(box.work / group / "0" / LOCK).read_text() for group in "abc"}) == 1


def test_concurrent_runs_share_a_cache_and_a_damaged_entry_adds_nothing(box, registry, demo):
    write(box.work, {LOCK: lock_text([demo["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")])})
    runs = [box.start(DOCTOR, "scan", "--online", *PLATFORMS) for _ in range(4)]
    assert len({run.communicate() for run in runs}) == 1
    [cached] = (box.home / ".cache").rglob("linux_amd64.json")
    cached.write_text(cached.read_text().replace(demo["linux_amd64"]["h1"], "h1:forged"))
    report = box.doctor("fix", "--yes", *PLATFORMS, ok=1)
    assert "damaged" in report["notices"][0] and "forged" not in (box.work / LOCK).read_text()
    box.doctor("fix", "--yes", "--online", *PLATFORMS)
    assert box.doctor("scan", *PLATFORMS)["notices"] == []


FAULTS = {
    "another zip": (".zip", lambda body: pack({"terraform-provider-demo": b"evil"}), "lock-hash-mismatch"),
    "altered sums": ("SHA256SUMS", lambda body: body + b"\n", "lock-hash-mismatch"),
    "no signature": (".sig", lambda body: b"junk", "lock-hash-mismatch"),
    "cut-off zip": (".zip", lambda body: "cut", "lock-platform-unknown"),
    "throttled": ("versions", lambda body: 429, "lock-platform-unknown"),
    "broken": ("amd64", lambda body: 503, "lock-platform-unknown"),
    "a login page": ("versions", lambda body: b"<html>", "lock-platform-unknown"),
    "an endless answer": ("versions", lambda body: b" " * (33 << 20), "lock-platform-unknown"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_answer_adds_no_hash_and_is_reported(box, registry, demo, fault):
    ending, answer, rule = FAULTS[fault]
    registry.fault = lambda path, body: answer(body) if path.endswith(ending) else None
    text = lock_text([demo["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")])
    write(box.work, {LOCK: text})
    report = box.doctor("fix", "--yes", "--online", "--platform", "linux_amd64", "--select", "lock", ok=None)
    assert rules(report) == {rule} and (box.work / LOCK).read_text() == text
    assert rule == "lock-hash-mismatch" or report["notices"]


def test_a_mirror_that_contradicts_the_lock_file_adds_nothing(box, registry, demo):
    _, options = use_source(box, registry, "packed")
    [path] = (box.base / "packed").rglob("*linux_amd64.zip")
    path.write_bytes(pack({"terraform-provider-demo": b"evil"}))
    write(box.work, {LOCK: lock_text([demo["darwin_arm64"]["h1"], *registry.signed("acme/demo", "1.0.0")])})
    report = box.doctor("fix", "--yes", *PLATFORMS, *options, ok=1)
    assert report["changes"] == [] and "lock-hash-mismatch" in rules(report, "error")
    assert "Failed to install provider" in box.terraform("1.15.5", "init", ok=1).stderr


def test_a_silent_host_is_waited_for_once(box, registry):
    registry.fault = lambda path, body: "hang"
    box.env["TF_REGISTRY_CLIENT_TIMEOUT"] = "1"
    for number in range(40):
        write(box.work / str(number), {LOCK: lock_text(["h1:a", "zh:b"], f"example.test/acme/p{number}")})
    start = time.monotonic()
    report = box.doctor("scan", "--online", "--platform", "linux_amd64")
    assert rules(report) == {"lock-platform-unknown"} and len(registry.requests) <= 8
    assert time.monotonic() - start < 20


def test_the_token_goes_only_where_terraform_sends_it(box, registry, demo):
    registry.token = "planted-secret"
    address = f"{registry.host}/acme/demo"
    write(box.work, {"main.tf": MAIN.replace(DEMO, address), LOCK: lock_text([], address)})
    assert "401" in box.doctor("fix", "--yes", "--online")["notices"][0]
    box.install_from("direct {}", f'credentials "{registry.host}" {{ token = "{registry.token}" }}')
    registry.requests.clear()
    result = box.run(DOCTOR, "fix", "--yes", "--online")
    assert registry.token not in result.stdout + result.stderr
    ours = set(registry.requests)
    registry.requests.clear()
    box.terraform("1.15.5", "providers", "lock")
    assert ours == set(registry.requests)


def test_a_token_in_the_environment(box, registry, demo):
    registry.token = box.env["TF_TOKEN_example_test"] = "t"
    box.doctor("fix", "--yes", "--online", "--select", "lock-file-missing")
    assert works_read_only(box, "1.15.5")


def test_a_proxy_is_used(box, registry, demo):
    box.install_from("direct {}", registry.host_blocks().replace("localhost", "registry.test"))
    write(box.work, {LOCK: lock_text(["h1:a", "zh:b"])})
    assert "could not be reached" in (notice := box.doctor("scan", "--online")["notices"][0]) and "refused" in notice


def test_opentofus_package_list_spares_the_downloads(box, registry, demo):
    registry.lists_packages = True
    write(box.work, {LOCK: lock_text([demo["darwin_arm64"]["h1"]])})
    box.doctor("fix", "--yes", "--online", *PLATFORMS)
    assert registry.downloads() == [] and works_read_only(box, TOFU)


def test_a_platform_that_was_never_published(box, registry):
    for version, platforms in (("1.0.0", NAMED[1:]), ("1.1.0", NAMED[1:]), ("1.2.0", NAMED), ("1.3.0", NAMED)):
        registry.publish("acme/demo", version, b"", platforms)
    write(box.work, {"main.tf": MAIN, LOCK: lock_text(registry.signed("acme/demo", "1.0.0"))})
    [finding] = box.doctor("fix", "--yes", "--online", *PLATFORMS, ok=1)["findings"]
    assert (finding["rule"], finding["platform"]) == ("lock-platform-unavailable", "darwin_arm64")
    assert "1.2.0" in finding["help"]
    box.terraform("1.15.5", "providers", "lock", "-platform=darwin_arm64", ok=1)


def test_a_zip_with_folder_entries_still_installs_from_a_mirror(box, registry):
    registry.publish("acme/demo", "1.0.0", launcher("null").encode(), folders=True)
    _, options = use_source(box, registry, "packed")
    write(box.work, {"main.tf": MAIN})
    box.terraform("1.15.5", "init")
    assert not works_read_only(box, "1.15.5")
    box.doctor("fix", "--yes", "--platform", "linux_amd64", *options)
    assert works_read_only(box, "1.15.5")


def test_pins_survive_the_move_to_opentofu(box, registry):
    registry.publish("acme/demo", "1.0.0", launcher("null").encode())
    write(box.work, {"main.tf": MAIN.replace("example.test/", "")})
    box.terraform("1.15.5", "init")
    old = registry.releases["acme/demo"]["1.0.0"]["linux_amd64"]["h1"]
    # The other registry serves another build, and a newer version.
    for version in ("1.0.0", "1.1.0"):
        registry.publish("acme/demo", version, launcher("null").encode() + b"# rebuilt\n")
    assert not works_read_only(box, TOFU)
    box.doctor("scan", "--target", TOFU, "--lockfile", "readonly", ok=1)
    box.doctor("fix", "--yes", "--target", TOFU, "--online")
    text = (box.work / LOCK).read_text()
    assert '"1.0.0"' in text and old not in text and works_read_only(box, TOFU)


@pytest.mark.parametrize("target", MODERN)
def test_the_printed_providers_lock_command_works(box, registry, demo, target):
    (box.work / "main.tf").unlink()
    write(box.work / "it's here", {"main.tf": MAIN, LOCK: lock_text([demo["darwin_arm64"]["h1"]])})
    finding = box.doctor("scan", "--target", target, "--select", "lock-platform", *PLATFORMS, ok=1)["findings"][0]
    assert registry.requests == []
    box.shell(finding["help"].split("\n")[1], target)
    assert rules(box.doctor("scan", "--target", target, "--online", *PLATFORMS)) == set()


def test_a_mirror_from_an_earlier_run_does_not_speak_for_the_registry(box, registry, demo):
    write(box.work, {LOCK: lock_text([])})
    box.doctor("scan", "--mirror", f"https://{registry.host}/mirror/", "--platform", "linux_amd64")
    assert box.doctor("plan", "--platform", "linux_amd64")["changes"] == []
    write(box.work, {LOCK: lock_text(["h1:the-registrys", "zh:build"])})
    assert rules(box.doctor("scan", "--platform", "linux_amd64")) == {"lock-platform-unknown"}


def test_a_changed_folder_does_not_displace_the_recorded_hash(box, registry, demo):
    _, options = use_source(box, registry, "unpacked")
    write(box.base / "unpacked", {f"{DEMO}/1.0.0/linux_amd64/extra": "changed"})
    hashes = [demo[platform]["h1"] for platform in NAMED]
    write(box.work, {LOCK: lock_text([*hashes, *registry.signed("acme/demo", "1.0.0")])})
    assert box.doctor("fix", "--yes", *PLATFORMS, *options, ok=1)["changes"] == []


def test_a_mirror_of_other_platforms_disputes_nothing(box, registry, demo):
    _, options = use_source(box, registry, "unpacked")
    shutil.rmtree(box.base / "unpacked" / DEMO / "1.0.0/linux_amd64")
    write(box.work, {LOCK: lock_text([demo["linux_amd64"]["h1"]])})
    assert "lock-platform-unknown" in rules(box.doctor("scan", "--platform", "linux_amd64", *options))


def test_a_vendored_provider_hides_the_registry(box, registry, demo):
    write(box.home, {"cli.tfrc": registry.host_blocks()})
    program = stock(box.work / "terraform.d/plugins", DEMO, "1.0.0", "null")
    box.terraform("1.15.5", "init")
    box.doctor("scan", "--online", "--platform", "linux_amd64")
    program.parent.rename(program.parent.with_name("darwin_arm64"))
    write(box.work, {LOCK: lock_text([demo["linux_amd64"]["h1"], *registry.signed("acme/demo", "1.0.0")])})
    assert not works_read_only(box, "1.15.5")
    report = box.doctor("scan", "--online", "--platform", "linux_amd64", ok=1)
    assert rules(report, "error") == {"lock-platform-unavailable"} and registry.requests == []


def test_what_keeps_an_entry_from_being_added_is_reported(box, registry, demo):
    write(box.work, {LOCK: ""})
    assert rules(box.doctor("fix", "--yes", "--online", "--platform", "freebsd_arm", ok=1), "error") == {
        "lock-platform-unavailable"
    }
    registry.fault = lambda path, body: b"other" if path.endswith(".zip") else None
    assert rules(box.doctor("fix", "--yes", "--online", ok=1), "error") == {"lock-hash-mismatch"}


def test_a_locked_version_that_does_not_exist(box, registry, demo):
    write(box.work, {LOCK: lock_text(["h1:a", "zh:b"], version="1.0.1")})
    assert rules(box.doctor("scan", "--online", ok=1)) == {"lock-platform-unavailable"}
    box.terraform("1.15.5", "init", ok=1)


def test_a_platform_that_is_added_to_a_release_later(box, registry):
    write(box.work, {"main.tf": MAIN, LOCK: lock_text([])})
    for platforms in (NAMED[1:], NAMED):
        registry.publish("acme/demo", "1.0.0", b"", platforms)
        assert box.doctor("fix", "--yes", "--online", "--platform", ",".join(platforms))["changes"]
