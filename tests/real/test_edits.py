"""The real binaries judge the expected results that `cargo test` holds edits of configuration to."""

import shutil

import pytest
from sandbox import FROM_0_12, MODERN, MOTO_SETTINGS, PROVIDERS, REPOSITORY, backend_block, stock, write

TESTDATA = REPOSITORY / "testdata"
FORMATTERS = ["0.12.31", *MODERN]
ROLE = 'role_arn = "arn:aws:iam::123456789012:role/ci"'


@pytest.mark.parametrize("target", FORMATTERS)
def test_fmt_gives_the_layout_that_we_do(box, target):
    write(box.work, {"main.tf": (TESTDATA / "format/untidy.hcl").read_bytes()})

    box.terraform(target, "fmt")

    assert (box.work / "main.tf").read_bytes() == (TESTDATA / "format/tidy.hcl").read_bytes()


@pytest.mark.parametrize("target", FORMATTERS)
def test_every_kind_of_edit_passes_fmt(box, target):
    for case in (TESTDATA / "edits").iterdir():
        shutil.copytree(case / "after", box.work / case.name)

    box.terraform(target, "fmt", "-check", "-diff", "-recursive")


@pytest.mark.parametrize("target", FORMATTERS)
def test_the_grammar_refuses_what_we_do(box, target):
    rows = [row.split("\t") for row in (TESTDATA / "grammar-cases.tsv").read_text().splitlines()]
    write(box.work, {f"case{number}.tf": text.replace("\\n", "\n") for number, (_, text) in enumerate(rows)})

    errors = box.terraform(target, "fmt", "-write=false", ok=2).stderr

    for number, (verdict, text) in enumerate(rows):
        assert (f"on case{number}.tf" in errors) == (verdict == "refused"), text


def test_a_map_of_heredocs_keeps_its_value(box):
    shutil.copytree(TESTDATA / "edits/heredocs/before", box.work, dirs_exist_ok=True)
    box.apply_with_0_12()
    before = box.terraform("0.12.31", "output", "-json").stdout

    box.doctor("fix", "--yes", "--target", "1.15")

    box.terraform("1.15.5", "apply", "-auto-approve")
    assert box.terraform("1.15.5", "output", "-json").stdout == before


@pytest.mark.parametrize("case", ["one-line-block", "amended-entries", "new-entries"])
def test_a_moved_version_still_pins_its_provider(box, case):
    shutil.copytree(TESTDATA / "edits" / case / "after", box.work, dirs_exist_ok=True)
    for provider in PROVIDERS:
        stock(box.mirror, f"registry.terraform.io/hashicorp/{provider}", "9.0.0", provider)

    installed = box.terraform("1.15.5", "init").stdout

    assert "hashicorp/null v2.1.2" in installed
    assert "hashicorp/random v2.3.0" in installed


@pytest.mark.parametrize("target", ["0.13.7", "1.15.5"])
def test_a_source_in_an_override_file_takes_effect(box, target):
    shutil.copytree(TESTDATA / "edits/override/after", box.work, dirs_exist_ok=True)
    stock(box.mirror, "registry.terraform.io/datadog/datadog", "2.1.2", "null")

    assert "datadog/datadog v2.1.2" in box.terraform(target, "init").stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ['role_arn = ""'],
        ['role_arn = ""', 'session_name = ""', "external_id = null"],
        [ROLE, 'session_name = ""', 'external_id = ""', 'assume_role_policy = ""'],
        [ROLE, "assume_role_duration_seconds = 0", "assume_role_tags = {}", "assume_role_policy_arns = []"],
        [ROLE, "assume_role_duration_seconds = 900", 'session_name = "ci"', 'assume_role_tags = { a = "b" }'],
    ],
)
def test_role_arguments_that_worked_still_do(box, bucket, arguments):
    body = f'bucket = "{bucket}"\nkey = "k"{MOTO_SETTINGS}' + "\n".join(arguments)
    write(box.work, {"main.tf": backend_block("s3", body), **FROM_0_12})
    box.terraform("1.5.7", "init")
    box.forget_init()

    box.doctor("fix", "--yes", "--target", "1.15")

    box.terraform("1.15.5", "init")
