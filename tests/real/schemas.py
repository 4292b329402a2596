"""What the tests of `--schemas` share. Run as a program, it records `testdata/schemas` anew.

That folder is a cache with slices of large schemas: the provider block, and the types that the tests name.
"""

import hashlib
import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from sandbox import IS_FULL, REPOSITORY, Sandbox, terraform_block, write
from verifying import offer

SLICES = REPOSITORY / "testdata/schemas"
VERSIONS = {
    "aws": ["3.74.1", "4.67.0", "5.100.0", "6.46.0"],
    "azurerm": ["3.62.1", "4.74.0"],
    "helm": ["2.17.0", "3.0.2", "3.1.2"],
}
NAMING_FILES = [
    "testdata/providers/**/*.tf*",
    "tests/real/schema_cases.py",
    "tests/real/migration_cases.py",
    "tests/cli/provider_*.rs",
]
TABLES = ("resources", "data_sources", "ephemeral_resources")

Report = dict[str, Any]


def requiring(provider: str, version: str) -> str:
    return terraform_block(f'{provider} = {{ source = "hashicorp/{provider}", version = "{version}" }}')


def is_installed(provider: str) -> bool:
    """Only `.ci/full` installs the large providers."""
    return IS_FULL or provider == "helm"


def schema_flags(box: Sandbox, provider: str, *versions: str) -> list[str]:
    """Offers the real provider where it is installed, and otherwise its slices."""
    if not is_installed(provider):
        return ["--schemas=cached", "--cache-dir", str(SLICES)]

    for version in versions:
        offer(box, provider, version)
    # Asking aws takes seconds, so the tests of one run share what it said.
    return ["--schemas", "--cache-dir", str(box.base.parent / "schemas")]


def about_schemas(report: Report, *severities: str) -> list[dict[str, Any]]:
    rules = ("provider-schema", "state-schema", "sensitive-exposed", "schema-not-read")
    found = (finding for finding in report["findings"] if finding["rule"] in rules)
    return [finding for finding in found if finding["severity"] in (severities or ("error", "warning"))]


def takes(report: Report) -> dict[str, str]:
    return {root["path"]: upgrade["takes"] for root in report["roots"] for upgrade in root["upgrades"]}


def slice_of(schema: dict[str, Any], names: set[str]) -> dict[str, Any]:
    kept: list[Any] = []
    new_ids: dict[int, int] = {}

    def keep(old: int) -> int:
        if old not in new_ids:
            match schema["types"][old]:
                case {"object": fields}:
                    kept.append({"object": [{**field, "type": keep(field["type"])} for field in fields]})
                case dict(collection):
                    kept.append({kind: keep(element) for kind, element in collection.items()})
                case plain:
                    kept.append(plain)
            new_ids[old] = len(kept) - 1
        return new_ids[old]

    tables = {
        table: {name: {**known, "body": keep(known["body"])} for name, known in schema[table].items() if name in names}
        for table in TABLES
    }
    return {"protocol": schema["protocol"], "configuration": keep(schema["configuration"]), **tables, "types": kept}


def record(box: Sandbox, into: Path) -> None:
    texts = (path.read_text() for pattern in NAMING_FILES for path in REPOSITORY.glob(pattern))
    names = {name for text in texts for name in re.findall(r"[a-z0-9]+_\w+", text)}

    for provider, versions in VERSIONS.items():
        for version in versions:
            offer(box, provider, version)
            write(box.work, {f"{provider}-{version}/main.tf": requiring(provider, version)})
    box.doctor("scan", "--schemas", "--cache-dir", box.base / "cache")

    for path in (box.base / "cache/schemas/v1").rglob("*.json"):
        name = path.relative_to(box.base / "cache/schemas/v1").with_suffix("").as_posix()
        schema = slice_of(json.loads(path.read_text())["value"]["schema"], names)
        value = json.dumps({"stamp": {"program_bytes": 0, "modified": None}, "schema": schema}, separators=(",", ":"))
        checksum = hashlib.sha256(f"{name}\n{value}".encode()).hexdigest()
        write(into, {f"schemas/v1/{name}.json": f'{{"sha256":"{checksum}","value":{value}}}'})


if __name__ == "__main__":
    shutil.rmtree(SLICES, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        record(Sandbox(Path(folder)), SLICES)
