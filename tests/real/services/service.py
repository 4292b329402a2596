"""What the tests that run on every backend need of one."""

from abc import ABC, abstractmethod

from .server import Mock, Request

# Every credential in these tests holds this, and no report may.
SECRET = "planted-secret"


class Service(Mock, ABC):
    """The states of one root. Making one puts the credentials for it into the sandbox's environment."""

    workspaces = ["default", "dev"]

    @abstractmethod
    def block(self, more: str = "") -> str:
        """The `terraform` block of that root. `more` holds further arguments."""

    @abstractmethod
    def put(self, data: bytes, workspace: str | None = None) -> None:
        """Sets a state, by default that of the first workspace."""

    @abstractmethod
    def get(self, workspace: str | None = None) -> bytes: ...

    @abstractmethod
    def delete(self) -> None:
        """Deletes the first workspace's state as a person would, which may leave its versions."""

    def start_again(self, data: bytes, _kept: str) -> None:
        """Leaves the first workspace with the version of that id, and with `data` as its state."""
        self.put(data)

    def keep_version(self) -> None:  # noqa: B027
        """Does what it takes for the first workspace's state to outlast the next write."""

    @abstractmethod
    def is_locked(self) -> bool:
        """Whether the first workspace is."""

    @abstractmethod
    def break_lock(self) -> None: ...

    @abstractmethod
    def is_write(self, request: Request) -> bool:
        """Whether a request replaces a state."""
