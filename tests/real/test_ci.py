"""What CI systems take in: SARIF, the recipes in the manual, and the pre-commit hooks."""

import json
import re
import shutil

import jsonschema
import pytest
import yaml
from pull_request import BROKEN, commit, git, start_pull_request, take_the_binary_off_the_path
from release import ARCHIVE, VERSION, WHEELS
from sandbox import DOCTOR, OLD, REPOSITORY, TOOLS, write


def test_sarif_of_every_fixture_fits_the_published_schema(box):
    shutil.copytree(REPOSITORY / "testdata/rules", box.work / "a folder")
    log = json.loads(box.run(DOCTOR, "scan", ".", "missing", "--format", "sarif", ok=2).stdout)
    schema = json.loads((TOOLS / "sarif-schema.json").read_text())
    jsonschema.validate(log, schema, format_checker=jsonschema.FormatChecker())
    results = log["runs"][0]["results"]
    assert len({result["ruleId"] for result in results}) > 25
    assert len({str(result["partialFingerprints"]) for result in results}) == len(results)


def test_a_finding_in_a_remote_state_stands_at_its_backend_block(box, service):
    write(box.work, {"app/main.tf": service.block(), ".git/HEAD": ""})
    service.put(OLD)

    reports = ["--report", "sarif=../a.sarif", "--report", "gitlab=../a.json"]
    annotations = box.run(DOCTOR, "scan", "--remote", "--format", "github", *reports, cwd="app", ok=1).stdout

    assert set(re.findall(r"file=([^,]*),line=2,", annotations)) == {"app/main.tf"}
    assert re.search(r"title=state-legacy-provider::in \w+://", annotations)
    assert set(re.findall(r'"uri": "(.*)"', (box.work / "a.sarif").read_text())) <= {"app/main.tf", "app"}
    assert {issue["location"]["path"] for issue in json.loads((box.work / "a.json").read_text())} <= {
        "app/main.tf",
        "app",
    }


def recipe(heading, language="yaml"):
    page = (REPOSITORY / "docs/ci.md").read_text()
    return re.search(rf"# {heading}\n.*?```{language}\n(.*?)```", page, re.DOTALL)[1]


@pytest.mark.parametrize(
    ("heading", "schema"),
    [
        ("GitHub Actions", "github-workflows"),
        ("GitLab CI", "gitlab-ci"),
        ("Bitbucket Pipelines", "bitbucket-pipelines"),
        ("Azure Pipelines", "azure-pipelines"),
    ],
)
def test_a_recipe_fits_its_schema_and_names_this_version(box, heading, schema):
    write(box.work, {"recipe.yml": recipe(heading)})

    box.run("check-jsonschema", "--builtin-schema", schema, "recipe.yml")
    assert f"v{VERSION}\n" in recipe(heading)


SCRIPTS = {
    "GitLab CI": lambda file: file["terraform-doctor"]["script"],
    "Bitbucket Pipelines": lambda file: file["pipelines"]["pull-requests"]["**"][0]["step"]["script"],
    "Azure Pipelines": lambda file: [file["steps"][-1]["bash"]],
}


@pytest.mark.parametrize("heading", SCRIPTS)
def test_a_recipe_installs_a_release_and_fails_only_for_new_errors(box, release, heading):
    script = "\n".join(SCRIPTS[heading](yaml.safe_load(recipe(heading)))).replace("https://github.com", release.url)
    start_pull_request(box, {".terraform-doctor.toml": recipe("Recipes for CI and pre-commit", "toml")})
    box.doctor("scan", "--write-baseline", ".terraform-doctor-baseline.json")
    commit(box, {})
    git(box, "update-ref", "refs/remotes/origin/main", "HEAD")

    base = git(box, "rev-parse", "HEAD").strip()
    box.env |= {"CI_MERGE_REQUEST_DIFF_BASE_SHA": base, "BITBUCKET_PR_DESTINATION_COMMIT": base[:12]}
    box.env |= {"SYSTEM_PULLREQUEST_TARGETBRANCH": "refs/heads/main", "PIPELINE_WORKSPACE": str(box.base)}
    take_the_binary_off_the_path(box)

    commit(box, {"envs/theirs/more.tf": "# a comment\n"})
    assert "Checked 1 root" in box.shell(script).stdout

    write(box.work, {"envs/ours/main.tf": BROKEN})
    assert "envs/ours/main.tf:2" in box.shell(script, ok=1).stdout

    (release.files / ARCHIVE).write_bytes(b"something else")
    assert "FAILED" in box.shell(script, ok=1).stdout


def test_the_gitlab_recipe_gives_the_target_branch_a_report_to_compare_with(box, release):
    job = yaml.safe_load(recipe("GitLab CI"))["terraform-doctor"]
    start_pull_request(box, {})
    take_the_binary_off_the_path(box)

    box.shell("\n".join(job["script"]).replace("https://github.com", release.url))
    assert {"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"} in job["rules"]
    assert "envs/theirs/main.tf" in (box.work / job["artifacts"]["reports"]["codequality"]).read_text()


def test_the_hook_that_builds_uses_the_lock_file():
    hooks = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())

    assert {hook["language"] for hook in hooks} == {"python", "system"}
    assert "locked = true" in (REPOSITORY / "pyproject.toml").read_text()


def system_hook(box):
    (box.base / "hooks").mkdir()
    git(box, "init", "--quiet", cwd="../hooks")
    commit(box, {".pre-commit-hooks.yaml": (REPOSITORY / ".pre-commit-hooks.yaml").read_text()}, cwd="../hooks")

    revision = git(box, "rev-parse", "HEAD", cwd="../hooks").strip()
    return recipe("Build from source").replace("GIT-URL", str(box.base / "hooks")).replace("COMMIT", revision)


def wheel_hook(box):
    assert list(WHEELS.glob(f"terraform_doctor-{VERSION}-*.whl")), "run `maturin build`"
    take_the_binary_off_the_path(box)
    # pip reads "0" as a wish for no isolated build, which would download setuptools.
    box.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(WHEELS), "PIP_NO_BUILD_ISOLATION": "0"}
    box.env["VIRTUALENV_NO_PERIODIC_UPDATE"] = "1"
    return recipe("pre-commit")


@pytest.mark.parametrize("hook", [system_hook, pytest.param(wheel_hook, marks=pytest.mark.wheel)])
def test_a_hook_checks_the_roots_that_a_commit_can_affect(box, hook):
    module = {"envs/ours/call.tf": 'module "m" {\n  source = "../../m"\n}\n', "m/main.tf": ""}
    start_pull_request(box, {".pre-commit-config.yaml": hook(box), **module})
    box.run("pre-commit", "install")

    assert "Passed" in commit(box, {"envs/ours/main.tf": "# a comment\n"})

    write(box.work, {"m/main.tf": BROKEN})
    refusal = git(box, "commit", "--all", "--message", "change", ok=1)
    assert "m/main.tf:2" in refusal and "theirs" not in refusal

    git(box, "rm", "--quiet", "--force", "m/main.tf")
    assert "module-call-invalid" in git(box, "commit", "--message", "change", ok=1)

    git(box, "reset", "--quiet", "--hard")
    assert "envs/theirs/main.tf:2" in box.run("pre-commit", "run", "--all-files", ok=1).stdout
