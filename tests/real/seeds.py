"""Tries a range of seeds with a generator, and prints a line for each that fails."""

import argparse
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path


@dataclass
class Verdict:
    seed: int
    failures: list[str] = field(default_factory=list)
    # How often each thing happened, which shows that the seeds try something.
    tally: Counter[str] = field(default_factory=Counter)


Trial = Callable[[int, Path], Verdict]
Describe = Callable[[Counter[str]], str]


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    seeds = range(int(first), int(last or first) + 1)
    if not seeds:
        raise ValueError(text)
    return seeds


def try_seed(trial: Trial, parent: Path, seed: int) -> Verdict:
    """Keeps the seed's folder only if it fails."""
    folder = Path(tempfile.mkdtemp(prefix=f"seed-{seed}-", dir=parent))
    try:
        verdict = trial(seed, folder)
    except (AssertionError, subprocess.TimeoutExpired) as error:
        verdict = Verdict(seed, [" ".join(str(error).split())])

    if not verdict.failures:
        shutil.rmtree(folder)
    return verdict


def main(package: str, trial: Trial, describe: Describe) -> int:
    parser = argparse.ArgumentParser(prog=f"python -m {package}", description=__doc__)
    parser.add_argument("--seeds", type=seed_range, default="1-30", metavar="FIRST[-LAST]", help="default: 1-30")
    parser.add_argument("--jobs", type=int, default=2, metavar="N", help="how many seeds to try at once; default: 2")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where to keep the folders of the seeds that fail")
    options = parser.parse_args()
    failed, tally = 0, Counter[str]()

    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(options.jobs) as pool:
        parent = (options.keep or Path(scratch)).resolve()
        parent.mkdir(parents=True, exist_ok=True)
        for verdict in pool.map(partial(try_seed, trial, parent), options.seeds):
            tally.update(verdict.tally)
            if verdict.failures:
                failed += 1
                print(f"seed {verdict.seed}: {' | '.join(verdict.failures)}", flush=True)

    print(f"{failed} of {len(options.seeds)} seeds failed. {describe(tally)}.")
    return 1 if failed else 0
