"""The release workflow and the GitHub action. The action's steps run here as a runner would run them."""

import re
from hashlib import sha256

import pytest
import yaml
from pull_request import BROKEN, commit, start_pull_request, take_the_binary_off_the_path
from release import ARCHIVE, WORKFLOW
from sandbox import REPOSITORY, tool, write

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())


def test_the_workflow_and_the_action_pass_their_linters(box):
    shellcheck = tool("shellcheck-0.11.0/bin", "shellcheck")
    box.run(
        tool("actionlint-1.7.12/bin", "actionlint"),
        f"-shellcheck={shellcheck}",
        REPOSITORY / ".github/workflows/release.yml",
    )
    box.run("check-jsonschema", "--builtin-schema", "github-actions", REPOSITORY / "action.yml")


def test_the_action_knows_every_archive_of_a_release():
    built = {row["target"] for row in WORKFLOW["jobs"]["build"]["strategy"]["matrix"]["include"]}

    installed = re.findall(
        r"archive=terraform-doctor-(\S+?)\.(?:tar\.gz|zip)", (REPOSITORY / "action/install.sh").read_text()
    )

    assert set(installed) == built and len(built) == 5


@pytest.fixture
def job(box, release):
    """A job in a pull request against `main`."""
    start_pull_request(box)
    take_the_binary_off_the_path(box)
    write(box.base, {"runner/path": "", "runner/summary.md": ""})
    box.env |= {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "RUNNER_TEMP": str(box.base / "runner")}
    box.env |= {
        "GITHUB_PATH": str(box.base / "runner/path"),
        "GITHUB_STEP_SUMMARY": str(box.base / "runner/summary.md"),
    }
    box.env |= {"GITHUB_ACTION_PATH": str(REPOSITORY), "GITHUB_SERVER_URL": release.url}
    return box


def run_action(box, inputs=None):
    """The result of the step that failed, or else of the last."""
    values = {name: found["default"] for name, found in ACTION["inputs"].items()} | {"changed-since": "origin/main"}
    context = {f"inputs.{name}": value for name, value in (values | (inputs or {})).items()}
    context["github.action_repository"] = "OWNER/terraform-doctor"

    def fill(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda found: context[found[1]], text)

    for step in ACTION["runs"]["steps"]:
        box.env |= {name: fill(value) for name, value in step["env"].items()}
        result = box.run("bash", "-ec", step["run"], cwd=fill(step.get("working-directory", ".")), ok=None)
        if result.returncode != 0:
            break
        box.env["PATH"] = ":".join([*(box.base / "runner/path").read_text().split(), box.env["PATH"]])
    return result


def test_a_pull_request_is_judged_by_its_own_roots(job):
    commit(job, {"envs/ours/main.tf": "# a comment\n"})
    passed = run_action(job)
    assert (passed.returncode, "::" in passed.stdout) == (0, False), passed.stdout + passed.stderr

    commit(job, {"envs/ours/main.tf": BROKEN})
    failed = run_action(job, {"working-directory": "envs"})

    assert failed.returncode == 1 and "error[removed-syntax]" in failed.stdout
    assert re.findall(r"^::error file=([^,]*)", failed.stdout, re.MULTILINE) == ["envs/ours/main.tf"]
    assert "| `ours` | blocked |" in (job.base / "runner/summary.md").read_text()


def test_the_arguments_keep_their_quotes_and_are_not_expanded(job):
    assert run_action(job, {"changed-since": ""}).returncode == 1

    result = run_action(job, {"changed-since": "", "args": "--exclude 'envs/th*'\n--exclude '$(touch ran) x'"})

    assert result.returncode == 0 and not (job.work / "ran").exists()


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"sha256": "0" * 64}, "does not match its checksum"),
        ({"version": "9.9.9"}, "could not be downloaded"),
        ({"version": "../x"}, "must be one such as"),
        ({"changed-since": "origin/gone"}, "the scan could not be done"),
    ],
)
def test_a_failure_is_annotated(job, inputs, cause):
    result = run_action(job, inputs)

    assert result.returncode == 2 and re.search(f"^::error title=terraform-doctor::.*{cause}", result.stdout, re.M)


@pytest.mark.parametrize("damaged", [ARCHIVE, "SHA256SUMS"])
def test_nothing_is_installed_unless_its_checksum_is_right(job, release, damaged):
    (release.files / damaged).write_bytes(b"")

    assert run_action(job).returncode == 2
    assert (job.base / "runner/path").read_text() == ""


def test_a_pinned_checksum_takes_the_place_of_the_list(job, release):
    (release.files / "SHA256SUMS").unlink()

    assert run_action(job, {"sha256": sha256((release.files / ARCHIVE).read_bytes()).hexdigest()}).returncode == 0
