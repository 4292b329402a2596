"""The provider that the lock file tests use, and the text of a lock file for it."""

from collections.abc import Collection

from sandbox import terraform_block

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
