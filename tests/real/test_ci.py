"""What CI systems take in: SARIF, the recipes in the manual, and the pre-commit hook."""

import json
import re
import shutil

import jsonschema
import pytest
from sandbox import DOCTOR, REPOSITORY, TOOLS, write


def test_sarif_of_every_fixture_fits_the_published_schema(box):
    shutil.copytree(REPOSITORY / "testdata/rules", box.work / "a folder")
    log = json.loads(box.run(DOCTOR, "scan", ".", "missing", "--format", "sarif", ok=2).stdout)
    schema = json.loads((TOOLS / "sarif-schema.json").read_text())
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    results = log["runs"][0]["results"]
    assert len({result["ruleId"] for result in results}) > 25
    assert len({str(result["partialFingerprints"]) for result in results}) == len(results)


@pytest.mark.parametrize(
    ("heading", "schema"),
    [
        ("GitHub Actions", "github-workflows"),
        ("GitLab CI", "gitlab-ci"),
        ("Bitbucket Pipelines", "bitbucket-pipelines"),
        ("Azure Pipelines", "azure-pipelines"),
    ],
)
def test_a_recipe_fits_its_schema_and_its_commands_run(box, heading, schema):
    page = (REPOSITORY / "docs/gate.md").read_text()
    recipe = re.search(rf"### {heading}\n.*?```yaml\n(.*?)```", page, re.DOTALL)[1]
    write(box.work, {"recipe.yml": recipe, "main.tf": "locals {}\n"})
    box.run("check-jsonschema", "--builtin-schema", schema, "recipe.yml")
    box.env["GITHUB_STEP_SUMMARY"] = "summary.md"
    commands = re.findall(r"terraform-doctor scan .*", recipe)
    assert commands and box.shell("\n".join(commands))


def test_the_pre_commit_hook(box):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test"]
    hooks = write(box.base / "hooks", {".pre-commit-hooks.yaml": (REPOSITORY / ".pre-commit-hooks.yaml").read_text()})
    write(box.work, {"main.tf": "locals {\n  a = list(1)\n}\n"})
    for folder in (hooks, box.work):
        for command in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "start"]):
            box.run(*git, *command, cwd=folder)
    hook = ["pre-commit", "try-repo", hooks, "terraform-doctor-system", "--all-files"]
    assert "error[removed-syntax]" in box.run(*hook, ok=1).stdout
    box.doctor("fix", "--yes")
    assert "Passed" in box.run(*hook).stdout
