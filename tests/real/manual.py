"""Reads the examples out of the README and the pages of the manual."""

import re
from dataclasses import dataclass

from sandbox import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
EXAMPLE = re.compile(
    r"^(?:<!-- in (?P<folder>\S+) -->\n)?```sh\n(?P<script>.*?)^```\n(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)


@dataclass
class Example:
    place: str
    script: str
    # Named by a comment before the block. An example that has it shows what the script prints there.
    folder: str | None
    shown: str | None

    def parts_shown(self) -> list[str]:
        """A line with only `…` stands for output that is left out."""
        assert self.shown, f"{self.place} names a folder and shows no output"
        return [part.strip("\n") for part in self.shown.split("\n…\n")]

    def commands(self) -> list[str]:
        lines = (line.split(" #")[0] for line in self.script.splitlines())
        return [" ".join(line.split()) for line in lines if line.startswith("terraform-doctor ")]


def examples() -> list[Example]:
    found = []
    # The examples of the rules are tested with the rules.
    for page in (page for page in PAGES if page.name != "rules.md"):
        text = page.read_text()
        for match in EXAMPLE.finditer(text):
            line = text.count("\n", 0, match.start()) + 1
            found.append(Example(f"{page.name}:{line}", match["script"], match["folder"], match["shown"]))
    return found


def anchors(text: str) -> set[str]:
    """Those that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
