"""`fix` keeps its promise on generated estates. `python -m estates` tries more seeds."""

import pytest
from estates.generate import generate
from estates.releases import ALL
from estates.trial import Trial

SEEDS = range(1, 31)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_root_is_left_worse(tmp_path, record_property, seed):
    verdict = Trial(seed, tmp_path).run()
    record_property("roots", dict(verdict.roots))
    assert not verdict.failures, "\n".join(verdict.failures)


def test_the_seeds_have_every_release_and_estates_that_must_be_repaired():
    estates = [generate(seed) for seed in SEEDS]
    assert {root.release for estate in estates for root in estate.roots} == ALL
    assert sum(not estate.obstacles for estate in estates) >= len(SEEDS) // 4
