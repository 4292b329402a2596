"""The provider that the lock file tests use, the text of a lock file for it, and the sources that it comes from."""

import shutil
from collections.abc import Collection

from registry import Registry
from sandbox import Sandbox, terraform_block

NAMED = ["darwin_arm64", "linux_amd64", "windows_amd64"]
PLATFORMS = ["--platform", ",".join(NAMED)]
DEMO = "example.test/acme/demo"
MAIN = terraform_block(f'demo = {{ source = "{DEMO}", version = "~> 1.0" }}') + (
    'resource "null_resource" "a" { provider = demo }\n'
)


def lock_text(hashes: Collection[str], address: str = DEMO, version: str = "1.0.0") -> str:
    listed = "".join(f'    "{value}",\n' for value in sorted(hashes))
    block = f"  hashes = [\n{listed}  ]\n" if hashes else ""
    return f'provider "{address}" {{\n  version     = "{version}"\n  constraints = "~> 1.0"\n{block}}}\n'


def use_source(box: Sandbox, registry: Registry, source: str) -> tuple[list[str], list[str]]:
    """Makes Terraform install from `source`. Returns its options for `providers lock`, and ours."""
    if source == "registry":
        return [], ["--online"]
    if source == "network":
        url = f"https://{registry.host}/mirror/"
        box.install_from(f'network_mirror {{ url = "{url}" }}', registry.host_blocks())
        return [f"-net-mirror={url}"], ["--mirror", url]
    folder = registry.export(box.base / source, "example.test", packed=source == "packed")
    box.install_from(f'filesystem_mirror {{ path = "{folder}" }}', registry.host_blocks())
    return [f"-fs-mirror={folder}"], ["--mirror", str(folder)]


def works_read_only(box: Sandbox, target: str) -> bool:
    shutil.rmtree(box.work / ".terraform", ignore_errors=True)
    init = box.terraform(target, "init", "-lockfile=readonly", ok=None)
    return init.returncode == 0 and box.terraform(target, "plan", ok=None).returncode == 0
