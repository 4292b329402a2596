"""Git repositories and small modules for the tests of remote modules."""

import json
import shutil
from pathlib import Path
from typing import Any

from sandbox import Files, Sandbox, write

CLEAR = "# Any release runs this.\n"
# Every release in the tests refuses this at `init`.
BLOCKED = 'terraform {\n  required_version = "< 0.12"\n}\n'


def call(source: str, version: str | None = None, name: str = "m", more: str = "") -> str:
    version_line = f'  version = "{version}"\n' if version is not None else ""
    return f'module "{name}" {{\n  source = "{source}"\n{version_line}{more}}}\n'


class Repository:
    """A git repository in the sandbox. The user's `insteadOf` leads its https and ssh addresses here."""

    def __init__(self, box: Sandbox, name: str = "vpc") -> None:
        self.box = box
        self.path = box.base / "git/acme" / f"{name}.git"
        self.url = f"git::file://{self.path}"
        self.path.mkdir(parents=True)

        hosts = ("https://github.com/", "https://bitbucket.org/", "https://git.test/", "ssh://git@git.test/")
        rules = "".join(f"  insteadOf = {host}\n" for host in hosts)
        identity = "[user]\n  name = Test\n  email = test@example.test\n"
        write(box.home, {".gitconfig": f'{identity}[url "file://{box.base}/git/"]\n{rules}'})
        self.git("init", "--initial-branch=main")

    def git(self, *arguments: str) -> str:
        return self.box.run("git", *arguments, cwd=self.path).stdout.strip()

    def commit(self, files: Files, tag: str | None = None) -> str:
        """Adds the files to those that are there, and gives the hash of the commit."""
        write(self.path, files)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", "Change")
        if tag:
            self.git("tag", "--annotate", "--message", tag, tag)
        return self.git("rev-parse", "HEAD")


def count_git_fetches(box: Sandbox) -> Path:
    """Puts a `git` on the path that writes a line to the returned file whenever it asks a server."""
    log = box.base / "fetches"
    log.touch()
    script = (
        f'#!/bin/sh\ncase " $* " in *" fetch "* | *" clone "* | *" ls-remote "*) echo "$*" >> {log} ;; esac\n'
        f'exec {shutil.which("git")} "$@"\n'
    )
    write(box.base, {"bin/git": script})
    (box.base / "bin/git").chmod(0o755)
    box.env["PATH"] = f"{box.base}/bin:{box.env['PATH']}"
    return log


def installed(root: Path, key: str = "m") -> dict[str, Any]:
    """What `init` recorded about a module."""
    manifest = json.loads((root / ".terraform/modules/modules.json").read_text())
    return next(module for module in manifest["Modules"] if module["Key"] == key)


def errors(report: dict[str, Any]) -> list[dict[str, Any]]:
    return [finding for finding in report["findings"] if finding["severity"] == "error"]


def status(report: dict[str, Any]) -> str:
    [root] = report["roots"]
    return root["status"]


def why_not_read(report: dict[str, Any]) -> str:
    [finding] = [finding for finding in report["findings"] if finding["rule"] == "module-not-read"]
    return "\n".join(place["message"] for place in finding["related"])
