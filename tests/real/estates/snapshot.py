"""The files of an estate at one moment, without what `init` installs and without backups."""

import os
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from .estate import BACKEND_POINTER, Estate, Root

# The last holds one file on its way to its name, and a killed `fix` may leave it behind.
SKIPPED_FOLDERS = [".git", ".terraform", ".terragrunt-cache", ".terraform-doctor-backups", ".terraform-doctor-*.tmp"]


@dataclass(frozen=True)
class File:
    # For a symbolic link, the content of the file that it leads to.
    content: bytes
    mode: int = 0o644
    link: str | None = None


@dataclass
class Snapshot:
    files: dict[str, File]

    @staticmethod
    def of_estate(estate: Estate) -> "Snapshot":
        files = {path: File(text.encode()) for path, text in estate.files.items()}
        for link, path in estate.links.items():
            files[link] = File(files[path].content, link=os.path.relpath(path, os.path.dirname(link)))
        return Snapshot(files)

    @staticmethod
    def of_folder(folder: Path) -> "Snapshot":
        files = {}
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if not any(fnmatch(name, skipped) for skipped in SKIPPED_FOLDERS)]
            if Path(parent, BACKEND_POINTER).exists():
                names.append(BACKEND_POINTER)
            for path in (Path(parent, name) for name in names if not name.endswith(".backup")):
                link = os.readlink(path) if path.is_symlink() else None
                files[str(path.relative_to(folder))] = File(path.read_bytes(), path.stat().st_mode & 0o777, link)
        return Snapshot(files)

    def restore(self, folder: Path) -> Path:
        for name, file in self.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if file.link:
                path.symlink_to(file.link)
            else:
                path.write_bytes(file.content)
                path.chmod(file.mode)
        return folder

    def text(self, path: str) -> str:
        return self.files[path].content.decode()

    def paths_of(self, root: Root) -> list[str]:
        return sorted(filter(root.reads, self.files))

    def differences(self, other: "Snapshot") -> list[str]:
        return sorted(path for path in self.files | other.files if self.files.get(path) != other.files.get(path))
