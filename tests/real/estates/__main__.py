"""Run it in tests/real as `python -m estates`."""

import sys
from pathlib import Path

from seeds import Verdict, main

from .trial import Trial, describe


def try_estate(seed: int, folder: Path) -> Verdict:
    return Trial(seed, folder).run()


if __name__ == "__main__":
    sys.exit(main("estates", try_estate, describe))
