"""Runs the real binaries on an estate, and tells which versions of the providers they start."""

import shutil
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from sandbox import Result, Sandbox, binary, launcher, tool, write

from .copies import commit_everything
from .estate import UPGRADE_FILE, Root
from .lock_files import TERRAFORM_HOST, TOFU_HOST
from .providers import PROVIDERS, Provider
from .releases import SINCE_0_13, V0_11
from .variant import MIRROR

HOSTS = (TERRAFORM_HOST, TOFU_HOST)
HAS_CHANGES = "there are changes"


@dataclass
class Run:
    # What went wrong, if anything did.
    problem: str | None
    providers: set[str]


class Binaries:
    def __init__(self, box: Sandbox) -> None:
        self.box = box
        self.log = box.base / "providers.log"
        self.start_null = launcher("null").removeprefix("#!/bin/sh\n")

        # No mirror has a legacy address, which would let 0.13 run a state that was not repaired.
        self.mirror, self.earlier_mirror = box.base / MIRROR, box.base / "mirror-earlier"
        # 0.11 and 0.12 know no mirrors. They install from `plugins`, which is filled from `all_plugins` for each run.
        self.plugins, self.all_plugins = box.base / "plugins", box.base / "all-plugins"
        for provider in PROVIDERS:
            self.publish(provider, provider.old, [self.mirror, self.earlier_mirror])
            self.publish(provider, provider.new, [self.mirror])
        self.publish_template()
        self.use_mirror(self.mirror)

        # Terragrunt passes `-no-color` on by itself. The last line only saves time.
        del box.env["TF_CLI_ARGS"]
        box.env |= {"TG_NON_INTERACTIVE": "true", "TG_NO_AUTO_INIT": "true", "TG_NO_AUTO_PROVIDER_CACHE_DIR": "true"}
        box.env |= {"TF_DISABLE_PLUGIN_TLS": "1", "GOGC": "400", "GOMAXPROCS": "1"}

    def publish(self, provider: Provider, version: str, mirrors: list[Path]) -> None:
        name = f"terraform-provider-{provider.name}_v{version}"
        script = f'#!/bin/sh\necho "{provider.name} {version}" >>"{self.log}"\n{self.start_null}'
        self.put(name, script, f"{provider.source}/{version}", mirrors)
        # OpenTofu's registry serves the third party's provider under `hashicorp/` too, and Terraform's does not.
        self.put(name, script, f"hashicorp/{provider.name}/{version}", mirrors, hosts=(TOFU_HOST,))

    def publish_template(self) -> None:
        """It is the real one, and is not logged, since a root may rightly stop running it."""
        mirrors = [self.mirror, self.earlier_mirror]
        self.put("terraform-provider-template_v2.2.0", launcher("template"), "hashicorp/template/2.2.0", mirrors)

    def put(self, name: str, script: str, release: str, mirrors: list[Path], hosts: tuple[str, ...] = HOSTS) -> None:
        packages = [mirror / host / release / "linux_amd64" for mirror in mirrors for host in hosts]
        for folder in [self.all_plugins, *packages]:
            (write(folder, {name: script}) / name).chmod(0o755)

    def use_mirror(self, mirror: Path) -> None:
        self.box.install_from(f'filesystem_mirror {{ path = "{mirror}" }}')

    def apply(self, folder: Path, root: Root) -> Run:
        """A root that keeps its lock file is applied before the new providers come out, so the file holds it back."""
        if root.has_state_of_0_11:
            return self.apply_before_upgrade(folder, root)

        self.use_mirror(self.earlier_mirror if root.keeps_lock_file else self.mirror)
        run = self.init_and(["apply", "-auto-approve"], folder, root, root.release)
        self.use_mirror(self.mirror)
        return run

    def apply_before_upgrade(self, folder: Path, root: Root) -> Run:
        pin = folder / root.folder / UPGRADE_FILE
        hidden = pin.rename(pin.with_suffix(".later"))
        run = self.init_and(["apply", "-auto-approve"], folder, root, V0_11)
        hidden.rename(pin)
        return run

    def plan(self, folder: Path, root: Root, release: str) -> Run:
        is_frozen = root.keeps_lock_file and release == root.release
        # The state may be read-only, and could not be locked then.
        command = ["plan", "-detailed-exitcode", "-lock=false"]
        return self.init_and(command, folder, root, release, ("-lockfile=readonly",) if is_frozen else ())

    def init_and(self, command: list[str], folder: Path, root: Root, release: str, init: tuple[str, ...] = ()) -> Run:
        """Runs `init` with the options in `init`, and then the command, in each environment until one fails."""
        if root.runs_committed_code:
            commit_everything(self.box, folder)

        providers = set()
        for environment in root.environments or [None]:
            backend = ["-reconfigure", f"-backend-config={environment.backend_config}"] if environment else []
            problem = self.init([*init, *backend], folder, root, release)
            if not problem:
                self.log.write_text("")
                problem = self.run(command, folder, root, release)
                providers |= set(self.log.read_text().splitlines())
            if problem:
                return Run(f"with {environment.backend_config}, {problem}" if environment else problem, providers)
        return Run(None, providers)

    def init(self, options: list[str], folder: Path, root: Root, release: str) -> str | None:
        if release in SINCE_0_13:
            return self.run(["init", *options], folder, root, release)

        shutil.copytree(self.all_plugins, self.plugins, dirs_exist_ok=True)
        plugins = [f"-plugin-dir={self.plugins}", "-get-plugins=false"]
        problem = self.run(["init", *options, *plugins], folder, root, release)

        # Only what `init` chose may stay, as if it had been downloaded. `plan` would sometimes choose otherwise.
        chosen = "".join(path.read_text() for path in (folder / root.folder).rglob("lock.json"))
        for plugin in self.plugins.iterdir():
            if sha256(plugin.read_bytes()).hexdigest() not in chosen:
                plugin.unlink()
        return problem

    def run(self, arguments: list[str], folder: Path, root: Root, release: str) -> str | None:
        self.box.env["TG_TF_PATH"] = str(binary(release))
        program = tool("terragrunt-1.0.6/bin", "terragrunt") if root.uses_terragrunt else binary(release)

        result = self.box.run(program, *arguments, "-no-color", cwd=folder / root.folder, ok=None)
        return None if result.returncode == 0 else f"{release} {arguments[0]}: {complaint(result)}"

    def unformatted(self, folder: Path, release: str) -> set[str]:
        """The names of the files in `folder` that fail `fmt -check`. Those that do not parse may be missing."""
        return set(self.box.terraform(release, "fmt", "-check", "-no-color", cwd=folder, ok=None).stdout.split())


def complaint(result: Result) -> str:
    if result.returncode == 2:
        return HAS_CHANGES

    words = " ".join((result.stderr or result.stdout).split())
    return words[max(words.find("Error"), 0) :][:240]
