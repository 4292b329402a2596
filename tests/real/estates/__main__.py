"""Tries a range of seeds, and prints a line for each that fails. Run it in tests/real as `python -m estates`."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from .trial import Trial, Verdict, describe


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise ValueError(text)
    return seeds


def try_seed(parent: Path, seed: int) -> Verdict:
    """Keeps the seed's folder only if it fails."""
    folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=parent))
    try:
        verdict = Trial(seed, folder).run()
    except (AssertionError, subprocess.TimeoutExpired) as error:
        verdict = Verdict(seed, [" ".join(str(error).split())])

    if not verdict.failures:
        shutil.rmtree(folder)
    return verdict


def try_seeds(seeds: range, jobs: int, parent: Path) -> int:
    """Returns the number of seeds that fail."""
    failed, roots = 0, Counter[str]()

    with ProcessPoolExecutor(jobs) as pool:
        for verdict in pool.map(partial(try_seed, parent), seeds):
            roots.update(verdict.roots)
            if verdict.failures:
                failed += 1
                print(f"seed {verdict.seed}: {' | '.join(verdict.failures)}", flush=True)

    print(f"{failed} of {len(seeds)} seeds failed. {describe(roots)}.")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m estates", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1-30", metavar="FIRST[-LAST]", help="default: 1-30")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="how many seeds to try at once; default: 2")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to keep the folders of the seeds that fail")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        parent = (options.keep or Path(scratch)).resolve()
        parent.mkdir(parents=True, exist_ok=True)
        return 1 if try_seeds(options.seeds, options.jobs, parent) else 0


if __name__ == "__main__":
    sys.exit(main())
