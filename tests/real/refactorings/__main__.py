"""Run it in tests/real as `python -m refactorings`."""

import sys

from seeds import main

from .trial import describe, try_refactoring

if __name__ == "__main__":
    sys.exit(main("refactorings", try_refactoring, describe))
