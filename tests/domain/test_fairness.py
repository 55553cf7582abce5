from datetime import UTC, date, datetime, timedelta

from pcm.domain.placement.fairness import FairQueue, Payer, recent_use
from tests.support.claimants import claimant

TODAY = date(2026, 1, 29)
NOW = datetime(2026, 1, 29, tzinfo=UTC)
ANN, AL, BO = Payer("vision", "ann"), Payer("vision", "al"), Payer("speech", "bo")


def turns(waiting, use=None):
    """Return the users in the order in which they are served, when each job takes one card."""
    days = [(payer, TODAY, seconds) for payer, seconds in (use or {}).items()]
    queue, served = FairQueue(recent_use(days, [], TODAY).__getitem__, NOW), []
    for seq, payer in enumerate(waiting):
        queue.push(claimant(seq=seq, payer=payer), "")
    for ticket in queue:
        served.append(ticket.payer.user)
        queue.charge(ticket.payer, 1)
    return served


def test_use_halves_each_week_and_a_live_card_counts_as_an_hour():
    days = [(ANN, TODAY, 100), (ANN, TODAY - timedelta(14), 400), (BO, TODAY - timedelta(7), 50)]

    use = recent_use(days, [(BO, 2)], TODAY)

    assert use == {ANN: 200, "org vision": 200, BO: 25 + 7200, "org speech": 25 + 7200}


def test_organisations_take_turns_however_many_users_they_have():
    assert turns([ANN, ANN, AL, AL, BO, BO, BO]) == ["ann", "bo", "al", "bo", "ann", "bo", "al"]


def test_a_colleagues_recent_use_counts_against_the_organisation():
    assert turns([ANN, BO, BO, BO], {AL: 5400}) == ["bo", "bo", "ann", "bo"]
