"""Follows the help of every rule as it is written, and has a real release plan the result."""

import pytest
from advice_cases import CASES, User


def test_every_rule_has_a_case(box):
    assert {case.rule for case in CASES} == {rule["id"] for rule in box.doctor("explain")["rules"]}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.rule}:{case.follow.__name__}")
def test_following_the_help_does_no_harm_that_it_does_not_name(box, request, case):
    user = User(box, case.rule, case.words)

    case.follow(user, *map(request.getfixturevalue, case.fixtures))

    assert user.help, "the case never read the help"
    planned = user.plans()
    assert bool(planned["delete"]) == case.destroys, planned
    if case.destroys:
        assert "destroy" in user.help, f"following it destroys {planned['delete']}"
    else:
        assert not planned["create"], f"following it loses track of {planned['create']}"
    assert bool(user.findings()) == case.stays
