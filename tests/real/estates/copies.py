"""The copies of an estate that the product gets to see. Each is a git work tree, without the withheld files."""

from pathlib import Path

from sandbox import Sandbox

from .estate import Estate
from .snapshot import Snapshot


def create_repository(box: Sandbox, folder: Path) -> None:
    box.run("git", "init", "--quiet", "--template=", "--initial-branch=main", cwd=folder)


def commit_everything(box: Sandbox, folder: Path) -> None:
    author = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    create_repository(box, folder)
    box.run("git", "add", "--all", cwd=folder)
    box.run("git", *author, "commit", "--quiet", "--allow-empty", "--message=Estate", cwd=folder)


class Copies:
    def __init__(self, box: Sandbox, estate: Estate, applied: Snapshot) -> None:
        self.box = box
        self.estate = estate
        self.withheld = {path: applied.files[path] for path in estate.withheld}

    def create(self, name: str, snapshot: Snapshot) -> Path:
        visible = Snapshot({path: file for path, file in snapshot.files.items() if path not in self.withheld})
        folder = visible.restore(self.box.work / name)

        if any(root.runs_committed_code for root in self.estate.roots):
            commit_everything(self.box, folder)
        else:
            create_repository(self.box, folder)
        return folder

    def read(self, folder: Path) -> Snapshot:
        """The whole estate, with the withheld files back in their places."""
        return Snapshot(self.withheld | Snapshot.of_folder(folder).files)
