"""Compares the verdicts of `--schemas` with those of real `validate`, wherever the provider is installed."""

import csv
import json
import shutil

import pytest
from sandbox import IS_FULL, LOCK, REPOSITORY, write
from schema_cases import CASES, REFUSED_BY_1_15
from schemas import SLICES, about_schemas, is_installed, record, requiring, schema_flags, takes
from verifying import snapshot

with (REPOSITORY / "testdata/providers.tsv").open() as table:
    ROWS = list(csv.DictReader(table, delimiter="\t"))

# Only the provider's own validation finds it.
BEYOND_SCHEMAS = "value-refused"


def is_valid(box):
    box.forget_init()
    box.terraform("1.15.5", "init")
    box.env["TF_DISABLE_PLUGIN_TLS"] = "1"
    valid = json.loads(box.terraform("1.15.5", "validate", "-json", ok=None).stdout)["valid"]
    box.run("rm", "-r", ".terraform", LOCK)
    return valid


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["case"])
def test_a_recorded_upgrade(box, row):
    provider, old, new = row["provider"], row["from"], row["to"]
    shutil.copytree(REPOSITORY / "testdata/providers" / row["case"], box.work, dirs_exist_ok=True)
    flags = schema_flags(box, provider, old, new)
    today = about_schemas(box.doctor("scan", *flags, ok=None))
    report = box.doctor("scan", *flags, f"--upgrade={provider}@{new}", ok=None)
    found = about_schemas(report)

    assert bool(today) == ("fails, then" in row["why"])
    if row["case"].startswith("clean-") or row["case"] == BEYOND_SCHEMAS:
        assert not found
        assert takes(report) == {".": "pin"}
    elif row["line"] == "-":
        assert {(finding["rule"], finding["severity"]) for finding in found} == {("state-schema", "error")}
    else:
        assert ",".join(f"{finding['path']}:{finding['line']}" for finding in found) == row["line"]
        refused = {finding["severity"] for finding in found if finding["rule"] == "provider-schema"}
        assert ("error" in refused) == (row["validate_to"] == "fails")

    if is_installed(provider):
        write(box.work, {"versions.tf": requiring(provider, new)})
        assert is_valid(box) == (row["validate_to"] == "ok")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_an_error_is_what_validate_refuses(box, case):
    provider, version = case.provider
    write(box.work, {**case.files, "versions.tf": requiring(provider, version)})
    report = box.doctor("scan", *schema_flags(box, provider, version), ok=None)

    assert {finding["severity"] for finding in about_schemas(report)} == {case.severity} - {None}
    if is_installed(provider):
        assert is_valid(box) == (case.severity != "error" and case.name not in REFUSED_BY_1_15)


if IS_FULL:

    def test_the_slices_are_those_of_the_real_schemas(box):
        record(box, box.base / "slices")
        recorded, real = (
            {path.relative_to(folder): data for path, data in snapshot(folder).items()}
            for folder in (SLICES, box.base / "slices")
        )
        assert recorded == real, "run `python3 -m schemas`"
