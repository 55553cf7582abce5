from dataclasses import replace
from decimal import Decimal

import pytest

from pcm import NotFound, Refused
from pcm.domain.billing.quota import Quota, Scope
from pcm.services.billing import quota_editing
from pcm.services.billing.quota_editing import Edit
from tests.support.metering import ONE_CARD


def test_an_edit_clears_figures_and_leaves_the_temporary_quota_alone(sql_rig):
    client, context = sql_rig.client, sql_rig.client._context
    old = client.set_quota(user="alice", jobs=2, cards=4)
    temporary = client.set_quota(user="alice", jobs=9, cards=9, expires="2d")

    new = replace(old, jobs=3, cards=None)
    quota_editing.save(context, Edit(new, None, old), "olga")
    assert client.quotas() == [new, temporary]
    quota_editing.save(context, Edit(replace(new, jobs=None), None, new), "olga")

    assert client.quotas() == [temporary]
    assert [(x.actor, x.action) for x in client.audit("quota")[2:]] == [
        ("olga", "set"),
        ("olga", "remove"),
    ]
    with pytest.raises(NotFound, match="expired or been removed"):
        quota_editing.stored(context, old, temporary=False)


def test_an_edit_never_overwrites_a_quota_that_its_author_has_not_seen(sql_rig):
    client, context = sql_rig.client, sql_rig.client._context
    seen = client.set_quota(user="alice", jobs=2)
    changed = client.set_quota(user="alice", cards=4)

    with pytest.raises(Refused, match="has just been changed"):
        quota_editing.save(context, Edit(replace(seen, jobs=3), None, seen), "olga")
    with pytest.raises(Refused, match="has such a quota already"):
        quota_editing.save(context, Edit(replace(seen, jobs=3), None, None), "olga")
    assert client.quotas() == [changed]


def test_a_quota_can_be_removed_after_its_organisation_but_not_added(sql_rig):
    client, context = sql_rig.client, sql_rig.client._context
    client.add_org("vision")
    old = client.set_quota(org="vision", jobs=2)
    client.remove_org("vision")

    quota_editing.save(context, Edit(replace(old, jobs=None), None, old), "olga")
    with pytest.raises(NotFound, match="no organisation 'vision'"):
        quota_editing.save(context, Edit(old, None, None), "olga")
    assert client.quotas() == []


def test_the_jobs_that_an_edit_would_stop_are_those_that_it_does_stop(sql_rig, east, clock):
    rig, context = clock.attach(sql_rig), sql_rig.client._context
    own = rig.client.set_quota(user="alice", budget=100)
    rig.client.set_quota(user="bob", budget=100)
    rig.client.set_quota(each="user", budget=1, stop_running=True)
    alices, bobs = (rig.submit(user=user, resources=ONE_CARD) for user in ("alice", "bob"))
    for job_id in (alices, bobs):
        rig.reach(job_id, "running")
    clock.pass_hours(1)

    lowered = Edit(replace(own, budget=Decimal(50)), None, own)
    removal = Edit(Quota(scope=Scope.USER, subject="alice"), None, own)
    assert quota_editing.jobs_stopped_by(context, lowered) == []
    assert quota_editing.jobs_stopped_by(context, removal) == [alices]
    quota_editing.save(context, removal, "olga")

    assert rig.reach(alices, "failed").reason.code == "budget_exhausted"
    assert rig.state(bobs) == "running"
