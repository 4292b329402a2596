"""A release on a loopback server, made by the release workflow's own steps from the binary under test."""

import shutil
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import yaml
from sandbox import DOCTOR, REPOSITORY, Sandbox

VERSION = tomllib.loads((REPOSITORY / "Cargo.toml").read_text())["package"]["version"]
WORKFLOW = yaml.safe_load((REPOSITORY / ".github/workflows/release.yml").read_text())
TARGET = "x86_64-unknown-linux-gnu"
ARCHIVE = f"terraform-doctor-{TARGET}.tar.gz"
# Where `maturin build` puts the wheel.
WHEELS = DOCTOR.parents[1] / "wheels"


def workflow_step(job: str, name: str) -> dict[str, Any]:
    return next(step for step in WORKFLOW["jobs"][job]["steps"] if step.get("name") == name)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


class Release:
    def __init__(self, folder: Path) -> None:
        box = Sandbox(folder)
        built = box.work / "target" / TARGET / "dist"
        built.mkdir(parents=True)
        (box.work / "dist").mkdir()
        # A script stands in for the binary, which is slow to compress.
        (built / DOCTOR.name).write_text(f'#!/bin/sh\nexec "{DOCTOR}" "$@"\n')
        (built / DOCTOR.name).chmod(0o755)
        for name in ("LICENSE", "README.md", "CHANGELOG.md"):
            shutil.copy(REPOSITORY / name, box.work)

        box.env["TARGET"] = TARGET
        for step in (workflow_step("build", "Pack the archive"), workflow_step("github", "Write the checksums")):
            box.run("bash", "-ec", step["run"], cwd=step.get("working-directory", "."))

        site = folder / "site"
        self.files = Path(
            shutil.copytree(box.work / "dist", site / f"OWNER/terraform-doctor/releases/download/v{VERSION}")
        )
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=site))
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, daemon=True).start()

    def close(self) -> None:
        self.server.shutdown()
        self.server.server_close()
