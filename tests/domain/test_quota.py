"""The precedence of quotas, as the docstring of `pcm.domain.billing.quota` gives it."""

from datetime import UTC, datetime

import pytest

from pcm.domain.billing.quota import Quota, Scope, limits_of

MONDAY = datetime(2027, 1, 4, tzinfo=UTC)
FRIDAY = datetime(2027, 1, 8, tzinfo=UTC)


def limits(quotas, now):
    return {limit.measure: limit.amount for limit in limits_of(Scope.USER, "alice", quotas, now)}


@pytest.mark.parametrize("first", range(4))
def test_a_figure_comes_from_the_first_quota_in_order_of_precedence(first):
    in_order = [
        Quota(scope=Scope.USER, subject="alice", jobs=0, expires_at=FRIDAY),
        Quota(scope=Scope.USER, subject="alice", jobs=1),
        Quota(scope=Scope.USER, subject=None, jobs=2, expires_at=FRIDAY),
        Quota(scope=Scope.USER, subject=None, jobs=3),
    ][first:]

    assert limits(in_order, MONDAY) == limits(in_order[::-1], MONDAY) == {"jobs": first}


def test_each_figure_is_chosen_separately_and_a_temporary_one_ends():
    quotas = [
        Quota(scope=Scope.USER, subject=None, jobs=2, cards=4),
        Quota(scope=Scope.USER, subject="alice", cards=8),
        Quota(scope=Scope.USER, subject="alice", cards=16, expires_at=FRIDAY),
    ]

    assert limits(quotas, MONDAY) == {"jobs": 2, "cards": 16}
    assert limits(quotas, FRIDAY) == {"jobs": 2, "cards": 8}
