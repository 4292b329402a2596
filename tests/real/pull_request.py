"""A repository with two roots, in which another team's has an error, as CI checks out a pull request."""

from sandbox import DOCTOR, Files, Sandbox, write

BROKEN = "locals {\n  a = list(1)\n}\n"


def git(box: Sandbox, *arguments: str, cwd: str = ".", ok: int | None = 0) -> str:
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "gc.auto=0"]
    result = box.run("git", *settings, *arguments, cwd=cwd, ok=ok)
    return result.stdout + result.stderr


def commit(box: Sandbox, files: Files, cwd: str = ".", ok: int | None = 0) -> str:
    write(box.work / cwd, files)
    git(box, "add", "--all", cwd=cwd)
    return git(box, "commit", "--quiet", "--message", "change", cwd=cwd, ok=ok)


def start_pull_request(box: Sandbox, more: Files | None = None) -> None:
    git(box, "init", "--quiet")
    commit(box, {"envs/ours/main.tf": "locals {}\n", "envs/theirs/main.tf": BROKEN, **(more or {})})
    git(box, "update-ref", "refs/remotes/origin/main", "HEAD")


def take_the_binary_off_the_path(box: Sandbox) -> None:
    box.env["PATH"] = box.env["PATH"].removeprefix(f"{DOCTOR.parent}:")
