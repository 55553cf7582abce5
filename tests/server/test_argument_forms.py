"""A client of a server takes an argument in every form that a direct client does, to one effect."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from pcm import JobState, Kind, PcmError
from tests.support.populated import CALLER, populate


def outcome(client, method, arguments):
    """Return the JSON of a list's items, or the type of the error."""
    try:
        return [each.to_json() for each in getattr(client, method)(**arguments)]
    except PcmError as error:
        return type(error)


def test_each_form_gives_the_same_result(api, rig, east):
    ended, running, *_ = populate(rig, east)["jobs"]
    # What a running job has cost would change from one call to the next.
    rig.client.abandon(running)
    rig.submit(labels={"team": "a=b c&d"}, name="x+y z")
    forms = {
        "list": {
            "state": [[], (), "", {"queued"}, JobState.QUEUED, [JobState.RUNNING, "queued"]],
            "label": [[], {}, "team", {"team": None}, {"team": "a=b c&d"}, {"team=a": "b c&d"}],
            "name": ["", "x+y z"],
            "kind": [Kind.TRAIN],
            "created_after": [
                timedelta(days=1),
                timedelta(0),
                date(2001, 1, 1),
                datetime.max.replace(tzinfo=UTC),
                datetime.min.replace(tzinfo=UTC),
            ],
            "limit": [0, None, True],
        },
        "specs": {
            "cpu": [4, 4.0, 0.5, "500m", float("inf")],
            "internet": [True, False],
            "user": [CALLER, ""],
            "id": [0, -1],
        },
        "get_many": {"job_ids": [[], {ended}, [ended.upper(), ended], ended]},
        "accounts": {"kind": [[], "train", ["train", "debug"]]},
        "events": {"job_id": [ended.upper(), f" {ended} ", 7], "limit": [0, 3]},
        "ledger": {"month": ["", "2026-1"]},
        "data": {"name": ["@coco", ""]},
        "resend_deliveries": {"delivery_ids": [[], range(1, 3), "1", [Decimal(1)]]},
    }
    served = api.client("olga", "operator")

    differences = [
        (method, name, value)
        for method, parameters in forms.items()
        for name, values in parameters.items()
        for value in values
        if outcome(served, method, {name: value}) != outcome(rig.client, method, {name: value})
    ]

    assert not differences, str(differences)


def test_one_name_stands_for_a_list_of_it(api):
    assert api.client("olga", "operator").add_org("vision", members="alice").members == {"alice"}
