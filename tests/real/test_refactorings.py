"""We name the objects that a real plan destroys, in generated roots. `python -m refactorings` tries more seeds."""

import pytest
from refactorings.trial import try_refactoring
from sandbox import IS_FULL


@pytest.mark.parametrize("seed", range(1, 41 if IS_FULL else 11))
def test_we_agree_with_the_plan(tmp_path, seed):
    assert not try_refactoring(seed, tmp_path).failures
