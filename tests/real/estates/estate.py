"""What an estate consists of. Every path is relative to the estate's folder."""

from dataclasses import dataclass, field
from typing import Any

from sandbox import LOCK

from .releases import same_tool
from .shapes import Shape

VERSION_FILES = (".terraform-version", ".opentofu-version", ".tool-versions")
# The one file of a root with a state of 0.11 that came after its last apply.
UPGRADE_FILE = "upgrade.tf"
# Where `init` notes the backend that it was given.
BACKEND_POINTER = ".terraform/terraform.tfstate"


@dataclass
class Module:
    """A folder of configuration, which every release in `releases` must accept."""

    folder: str
    releases: frozenset[str]
    blocks: dict[str, list[str]] = field(default_factory=dict)
    json: dict[str, Any] = field(default_factory=dict)
    required_version: str | None = None
    # The entries of `required_providers`, by the provider's name.
    requirements: dict[str, str] = field(default_factory=dict)

    def add(self, file: str, block: str) -> None:
        self.blocks.setdefault(file, []).append(block)


@dataclass(frozen=True)
class Environment:
    # The value for `init -backend-config`.
    backend_config: str
    state: str
    # The file with its settings, if it has one.
    file: str | None = None


@dataclass
class Root:
    # Where commands are run, and the state and the lock file lie.
    folder: str
    release: str
    # Its own configuration, which for a Terragrunt unit is in another folder.
    code: Module
    shape: Shape = Shape.ORDINARY
    calls: list[Module] = field(default_factory=list)
    keeps_lock_file: bool = False
    # Whether a pin allows no minor release but its own. A floor, or `~> 1.5`, does not.
    is_pinned: bool = False
    has_version_file: bool = False
    # Whether it has moved to its release without an apply, so that its state still has format 3.
    has_state_of_0_11: bool = False
    environments: list[Environment] = field(default_factory=list)
    keeps_backend_pointer: bool = False

    @property
    def uses_terragrunt(self) -> bool:
        return self.folder != self.code.folder

    @property
    def runs_committed_code(self) -> bool:
        return self.shape is Shape.OWN_REPOSITORY

    @property
    def states(self) -> list[str]:
        return [environment.state for environment in self.environments] or [f"{self.folder}/terraform.tfstate"]

    @property
    def lock_file(self) -> str:
        return f"{self.folder}/{LOCK}"

    def may_change_tools(self, target: str | None) -> bool:
        """Whether it has a lock file of Terraform, and the target is OpenTofu."""
        return self.keeps_lock_file and target is not None and not same_tool(self.release, target)

    def reads(self, path: str) -> bool:
        """Whether a file bears on this root, as a version file at the top of the estate does on every root."""
        folders = [self.folder, self.code.folder, *(module.folder for module in self.calls)]
        files = [*VERSION_FILES, *self.states, *(environment.file for environment in self.environments)]
        return path in files or path.rpartition("/")[0] in folders


@dataclass
class Estate:
    target: str
    # That of its first root.
    shape: Shape
    roots: list[Root] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    # Symbolic links, and the files that they lead to.
    links: dict[str, str] = field(default_factory=dict)
    read_only: list[str] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    # Files that the real binaries get and the product does not, like a state in a backend that it cannot reach.
    withheld: list[str] = field(default_factory=list)
    input: str = "."
    # The value for `--environments`, if there are environments with files.
    environment_pattern: str | None = None
    has_templates: bool = False
    # Whatever may rightly make `fix` hold a repair, apart from pins.
    obstacles: set[str] = field(default_factory=set)

    def may_write(self, path: str) -> bool:
        is_excluded = any(path == pattern or path.startswith(f"{pattern}/") for pattern in self.excluded)
        is_input = self.input == "." or path.startswith(f"{self.input}/")
        return is_input and not is_excluded and path not in self.read_only
