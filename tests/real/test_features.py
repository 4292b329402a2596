"""Every function, backend, backend argument and command in the table of features stands as the table says."""

import json
import re

import pytest
from sandbox import RELEASES, REPOSITORY, one_line, write

# Values for the options that would answer `1` with their usage.
VALUES = {"lock-timeout": "1s"}
ROWS = [
    line.split("\t")
    for line in (REPOSITORY / "src/known/features/features.tsv").read_text().splitlines()
    if line and not line.startswith("#")
]


def features(kind):
    """Each feature of a kind, as its place and its name."""
    rows = [row for row in ROWS if row[0] == kind]
    return [(place, name) for _, places, names, *_ in rows for place in places.split() for name in names.split()]


def lines_with_errors(box, target, file):
    findings = box.doctor("scan", "--target", target, ok=None)["findings"]
    return {finding["line"] for finding in findings if finding["severity"] == "error" and finding["path"] == file}


def diagnostics(box, target):
    box.terraform(target, "init", "-backend=false")
    return json.loads(box.terraform(target, "validate", "-json", ok=None).stdout)["diagnostics"]


@pytest.mark.parametrize("target", RELEASES)
def test_functions(box, target):
    names = [name for _, name in features("function")]
    write(box.work, {"main.tf": "".join(f"locals {{ {name} = {name}(path.module, 1) }}\n" for name in names)})

    refused = {
        found["range"]["start"]["line"]
        for found in diagnostics(box, target)
        if found["summary"] == "Call to unknown function" or "was deprecated in" in found["detail"]
    }
    assert {names[line - 1] for line in lines_with_errors(box, target, "main.tf") ^ refused} == set()
    assert refused


@pytest.mark.parametrize("target", [target for target in RELEASES if target not in ("0.13.7", "1.3.9")])
def test_the_table_has_every_function(box, target):
    listed = json.loads(box.terraform(target, "metadata", "functions", "-json").stdout)["function_signatures"]
    assert {name.removeprefix("core::") for name in listed} <= {name for _, name in features("function")}


def data_source(number, backend, config):
    return f'data "terraform_remote_state" "r{number}" {{\n backend = "{backend}"\n config = {{ {config} }}\n}}\n'


def blocks(lines):
    """The numbers of the data sources in which these lines lie."""
    return {(line - 1) // 4 for line in lines}


@pytest.mark.parametrize("target", RELEASES)
def test_backends(box, target):
    names = [name for _, name in features("backend")]
    refused = set()
    for name in names:
        write(box.work, {"main.tf": data_source(0, name, "")})
        printed = json.dumps(diagnostics(box, target))
        if re.search(
            r"no backend type named|not supported in|is not a valid|no longer supported|has been removed", printed
        ):
            refused.add(name)

    write(box.work, {"main.tf": "".join(data_source(number, name, "") for number, name in enumerate(names))})
    assert {names[number] for number in blocks(lines_with_errors(box, target, "main.tf"))} == refused


@pytest.mark.parametrize("target", RELEASES)
def test_backend_arguments(box, target):
    """A `backend` block names every argument that it does not know, before anything is contacted."""
    for backend in sorted({place for place, _ in features("backend-argument")}):
        names = [name for place, name in features("backend-argument") if place == backend]
        body = "".join(f"{name} = null\n" for name in [*names, "no_such_argument"])
        write(box.work, {"main.tf": f'terraform {{\nbackend "{backend}" {{\n{body}}}\n}}\n'})

        printed = one_line(box.terraform(target, "init", ok=1).stderr)
        if "Unsupported backend type" in printed:
            continue
        refused = set(
            re.findall(r'An argument named "(\w+)" is not expected here\.(?! Did you mean to define a block)', printed)
        )
        assert "no_such_argument" in refused, printed

        ours = {[*names, "no_such_argument"][line - 3] for line in lines_with_errors(box, target, "main.tf")}
        # Up to 0.15.3 the schema still has these two, only in order to refuse any value.
        assert ours - ({"project", "region"} if (backend, target) == ("gcs", "0.13.7") else set()) == refused


@pytest.mark.parametrize("target", RELEASES)
def test_commands_and_options(box, target):
    program = "tofu" if target.startswith("tofu") else "terraform"
    commands = [f"{place} -{name}={VALUES.get(name, 1)}" for place, name in features("option") if place != "-"]
    commands += [f"{name} ." for _, name in features("folder-argument")] + ["-chdir=. version"]
    script = "".join(f"    - {program} {command}\n" for command in commands)
    write(box.work, {"main.tf": "", ".gitlab-ci.yml": f"job:\n  script:\n{script}"})
    ours = {commands[line - 3] for line in lines_with_errors(box, target, ".gitlab-ci.yml")}

    # Some commands answer an unknown option with nothing but their usage.
    refusal = r"flag provided but not defined|Too many command line|Failed to load \"\.\"|Usage: |Invalid flags"
    refused = set()
    for command in commands:
        operands = ["a.b", "id"] if command.startswith("import") else []
        result = box.terraform(target, *command.split(), *operands, ok=None)
        if re.search(refusal, one_line(result.stdout + result.stderr)):
            refused.add(command)
    assert ours == refused
