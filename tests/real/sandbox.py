"""Runs the product and the real binaries in a folder from which only loopback can be reached."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = Path(os.environ.get("TERRAFORM_DOCTOR_TOOLS", Path.home() / ".cache/terraform-doctor-tools"))
DOCTOR = Path(os.environ.get("TERRAFORM_DOCTOR", REPOSITORY / "target/debug/terraform-doctor"))
SAMPLES = REPOSITORY / "testdata/state-samples"
TOFU = "tofu@1.11.5"
MODERN = ["1.5.7", "1.15.5", TOFU]
TARGETS = ["0.13.7", *MODERN]
# For the tests of what each release accepts.
RELEASES = ["0.13.7", "1.3.9", "1.5.7", "1.9.8", "1.15.5", "tofu@1.9.1", TOFU]
PROVIDERS = {"null": "2.1.2", "random": "2.3.0", "template": "2.2.0"}
CURRENT_PROVIDERS = {"null": "3.3.0", "random": "3.9.0", "cloudinit": "2.4.0"}
CLOSED_PORT = "http://127.0.0.1:9"
# `.ci/full` sets it. Without it, the slowest tests try only some of their cases.
IS_FULL = os.environ.get("TERRAFORM_DOCTOR_FULL") == "1"

LOCK = ".terraform.lock.hcl"
RESOURCE = 'resource "null_resource" "a" {}\n'
# What shows that Terraform 0.11 does not run the folder.
FROM_0_12 = {"pin.tf": 'terraform {\n  required_version = ">= 0.12"\n}\n'}
# The arguments with which an S3 backend talks to moto, and to nothing else.
MOTO_SETTINGS = """
    region                      = "us-east-1"
    force_path_style            = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
"""

# A state that 0.12 wrote, and what a repair makes of it.
OLD = (SAMPLES / "v4-0.12.31.tfstate").read_bytes()
NEW = (SAMPLES / "minimal-edit-of-0.12.31.tfstate").read_bytes().replace(b"0.12.31", b"0.13.0")

Files = dict[str, str | bytes]
Result = subprocess.CompletedProcess[str]


def tool(package: str, name: str) -> Path:
    """An installed program. A missing one fails the test: nothing is ever skipped."""
    found = sorted(path for path in (TOOLS / package).rglob(name) if path.is_file() and os.access(path, os.X_OK))
    if not found:
        raise FileNotFoundError(f"{name} is not in {TOOLS / package}; run .ci/tools")
    return found[0]


def binary(target: str) -> Path:
    if target.startswith("tofu@"):
        return tool(f"opentofu-{target.removeprefix('tofu@')}/bin", "tofu")
    return tool(f"terraform-{target}/bin", "terraform")


def launcher(provider: str, version: str | None = None) -> str:
    """A script that starts a real provider, and is quicker to copy and hash than that."""
    program = tool(
        f"terraform-provider-{provider}-{version or PROVIDERS[provider]}", f"terraform-provider-{provider}_v*"
    )
    return f'#!/bin/sh\nexec "{program}" "$@"\n'


def write(folder: Path, files: Files) -> Path:
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def stock(mirror: Path, address: str, version: str, provider: str, build: str | None = None) -> Path:
    """Puts a working provider into an unpacked mirror. `build` is the version that really runs."""
    name = f"{address}/{version}/linux_amd64/terraform-provider-{address.split('/')[-1]}_v{version}"
    write(mirror, {name: launcher(provider, build)})
    (mirror / name).chmod(0o755)
    return mirror / name


def terraform_block(requirements: str = "", settings: str = "") -> str:
    return f"terraform {{\n{settings}\n  required_providers {{\n    {requirements}\n  }}\n}}\n"


def backend_block(kind: str, body: str = "") -> str:
    return f'terraform {{\n  backend "{kind}" {{\n    {body}\n  }}\n}}\n'


def s3_backend_block(bucket: str, key: str, more: str = "") -> str:
    """The backend for a state in moto. `more` holds further arguments."""
    return backend_block("s3", f'bucket = "{bucket}"\nkey = "{key}"{MOTO_SETTINGS}{more}')


def state(*resources: dict[str, Any], writer: str = "0.13.7") -> str:
    document = {"version": 4, "terraform_version": writer, "serial": 1, "lineage": "l", "outputs": {}}
    return json.dumps({**document, "resources": list(resources)}, indent=2) + "\n"


def entry(provider: str, name: str = "a", instances: int = 1, **more: str) -> dict[str, Any]:
    instance = {"schema_version": 0, "attributes": {"id": "1", "triggers": None}}
    fields = {"mode": "managed", "type": "null_resource", "name": name, **more}
    return {**fields, "provider": provider, "instances": [instance] * instances}


def rules(report: dict[str, Any], severity: str | None = None) -> set[str]:
    return {finding["rule"] for finding in report["findings"] if severity in (None, finding["severity"])}


def statuses(report: dict[str, Any]) -> dict[str, str]:
    return {root["path"]: root["status"] for root in report["roots"]}


def reasons_held(report: dict[str, Any]) -> str:
    return "\n".join(finding["held"] for finding in report["findings"] if finding["held"])


def one_line(printed: str) -> str:
    """What a release printed, without the line breaks and frames that it puts into an error."""
    return " ".join(printed.replace("│", " ").split())


def assert_quotes_are_printed(report: dict[str, Any], printed: str) -> None:
    """A release stops at its first kind of error, so one of those that the findings quote is enough."""
    errors = [finding for finding in report["findings"] if finding["severity"] == "error"]
    quotes = [re.findall(r'(?:stops|fails) with "(.*)"', " ".join(error["notes"][:1])) for error in errors]
    if errors and all(quotes):
        parts = [quote.split("...") for [quote] in quotes]
        assert any(all(part in one_line(printed) for part in quote) for quote in parts), f"{quotes}\n{printed}"


@dataclass
class Sandbox:
    base: Path
    env: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.work, self.home, self.mirror = (self.base / name for name in ("work", "home", "mirror"))
        for folder in (self.work, self.home):
            folder.mkdir()
        for provider, version in PROVIDERS.items():
            for namespace in ("terraform.io/hashicorp", "terraform.io/-", "opentofu.org/hashicorp"):
                stock(self.mirror, f"registry.{namespace}/{provider}", version, provider)
        self.env = {
            "PATH": f"{DOCTOR.parent}:{TOOLS / 'python/bin'}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "CHECKPOINT_DISABLE": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": CLOSED_PORT,
            "GCE_METADATA_HOST": CLOSED_PORT.removeprefix("http://"),
            "TF_CLI_CONFIG_FILE": str(self.home / "cli.tfrc"),
            "TF_CLI_ARGS": "-no-color",
            "TF_INPUT": "0",
            # Whatever is not on loopback goes to a closed port.
            "HTTP_PROXY": CLOSED_PORT,
            "HTTPS_PROXY": CLOSED_PORT,
            "NO_PROXY": "localhost,127.0.0.1",
        }
        self.install_from(f'filesystem_mirror {{ path = "{self.mirror}" }}')

    def copy_case(self, name: str) -> None:
        """Fills the working folder from `testdata/cases`."""
        shutil.copytree(REPOSITORY / "testdata/cases" / name, self.work, dirs_exist_ok=True)

    def apply(self, target: str, cwd: str | Path = ".") -> None:
        self.terraform(target, "init", cwd=cwd)
        self.terraform(target, "apply", "-auto-approve", cwd=cwd)

    def refusal(self, target: str, *arguments: str, cwd: str | Path = ".") -> str:
        """What the release prints for a command that must fail."""
        result = self.terraform(target, *arguments, cwd=cwd, ok=1)
        return one_line(result.stdout + result.stderr)

    def install_from(self, methods: str, more: str = "") -> None:
        write(self.home, {"cli.tfrc": f"provider_installation {{\n  {methods}\n}}\n{more}"})

    def run(self, *command: str | Path, cwd: str | Path = ".", ok: int | None = 0, timeout: int = 180) -> Result:
        result = subprocess.run(
            command, cwd=self.work / cwd, env=self.env, input="", capture_output=True, errors="replace", timeout=timeout
        )
        assert ok in (None, result.returncode), f"{command}: {result.returncode}\n{result.stdout}\n{result.stderr}"
        assert "panicked" not in result.stderr, result.stderr
        return result

    def start(self, *command: str | Path) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.work, env=self.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True)

    def terraform(self, target: str, *arguments: str, cwd: str | Path = ".", ok: int | None = 0) -> Result:
        return self.run(binary(target), *arguments, cwd=cwd, ok=ok)

    def doctor(self, *arguments: str | Path, cwd: str | Path = ".", ok: int | None = 0) -> dict[str, Any]:
        return json.loads(self.run(DOCTOR, *arguments, "--format", "json", cwd=cwd, ok=ok).stdout)

    def plans_nothing(self, target: str, *init: str, cwd: str | Path = ".") -> None:
        self.terraform(target, "init", *init, cwd=cwd)
        self.terraform(target, "plan", "-detailed-exitcode", cwd=cwd)

    def stock_current_providers(self) -> None:
        for provider, version in CURRENT_PROVIDERS.items():
            for host in ("registry.terraform.io", "registry.opentofu.org"):
                stock(self.mirror, f"{host}/hashicorp/{provider}", version, provider, build=version)

    def init_before_0_13(self, release: str, cwd: str | Path = ".", *options: str, **versions: str) -> None:
        """These releases know no mirrors. `versions` replace those in `PROVIDERS`."""
        plugins = self.base / f"plugins-{release}"
        for provider, version in (PROVIDERS | versions).items():
            write(plugins, {f"terraform-provider-{provider}_v{version}": launcher(provider, version)})
            (plugins / f"terraform-provider-{provider}_v{version}").chmod(0o755)
        self.terraform(release, "init", f"-plugin-dir={plugins}", "-get-plugins=false", *options, cwd=cwd)

    def apply_with_0_12(self, workspaces: tuple[str, ...] = (), cwd: str | Path = ".") -> None:
        """Applies in `default` and each other workspace, and leaves no `.terraform` behind."""
        self.init_before_0_13("0.12.31", cwd)
        for workspace in (None, *workspaces):
            if workspace:
                self.terraform("0.12.31", "workspace", "new", workspace, cwd=cwd)
            self.terraform("0.12.31", "apply", "-auto-approve", cwd=cwd)
        self.forget_init(cwd)

    def forget_init(self, cwd: str | Path = ".") -> None:
        self.run("rm", "-rf", ".terraform", LOCK, cwd=cwd)

    def shell(self, script: str, target: str = "1.15.5", cwd: str | Path = ".", ok: int | None = 0) -> Result:
        """Runs pasted commands, with `terraform` or `tofu` being the target's binary."""
        return self.run("env", f"PATH={binary(target).parent}:{self.env['PATH']}", "sh", "-ec", script, cwd=cwd, ok=ok)
