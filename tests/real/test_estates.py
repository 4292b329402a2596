"""`fix` keeps its promise on generated estates. `python -m estates` tries more seeds."""

import pytest
from estates.blockers import BLOCKERS
from estates.generate import generate
from estates.releases import ALL
from estates.shapes import Shape
from estates.trial import Trial
from estates.verification import is_compared
from sandbox import IS_FULL

ALL_SEEDS = range(1, 31)
QUICK_SEEDS = range(1, 9)
SEEDS = ALL_SEEDS if IS_FULL else QUICK_SEEDS


@pytest.mark.parametrize("seed", SEEDS)
def test_no_root_is_left_worse(tmp_path, record_property, seed):
    verdict = Trial(seed, tmp_path).run()
    record_property("roots", dict(verdict.tally))
    assert not verdict.failures, "\n".join(verdict.failures)


def test_the_seeds_have_every_release_and_estates_that_must_be_repaired():
    estates = [generate(seed) for seed in ALL_SEEDS]
    assert {root.release for estate in estates for root in estate.roots} == ALL
    assert sum(not estate.obstacles for estate in estates) >= len(ALL_SEEDS) // 4


def test_even_the_quick_seeds_have_every_shape_and_a_comparison_with_verify():
    estates = {seed: generate(seed) for seed in QUICK_SEEDS}
    assert {estate.shape for estate in estates.values()} == set(Shape)
    assert any(is_compared(seed, estate) for seed, estate in estates.items())


def test_the_seeds_block_a_move_in_every_way():
    obstacles = {obstacle for seed in ALL_SEEDS for obstacle in generate(seed).obstacles}
    assert obstacles >= {blocker for blockers in BLOCKERS.values() for blocker in blockers}


def test_the_seeds_have_environments_that_must_be_repaired_and_some_that_cannot_be_named():
    estates = [estate for estate in map(generate, ALL_SEEDS) if estate.shape is Shape.ENVIRONMENTS]
    assert any(estate.environment_pattern and not estate.obstacles for estate in estates)
    assert any(estate.environment_pattern is None for estate in estates)
