import pytest

from pcm.platforms.slurm.limits import Associations, Demand, Policy, QosList
from pcm.platforms.slurm.resources import Partition

PARTITION = Partition.model_validate(
    {"name": "p", "state": "UP", "qos": "part", "max_time_limit": 100}
)


def qos(name, minutes=None, flags=(), **tres):
    limits = {"max": {"wall_clock": {"per": {"job": minutes}}, "tres": {"per": tres}}}
    return {"name": name, "flags": list(flags), "limits": limits}


def association(minutes=None, **fields):
    limits = {"jobs": {"per": {"wall_clock": minutes}}}
    return {"account": "lab", "is_default": True, "max": limits, **fields}


def policy(all_qos=(), associations=(), **settings):
    return Policy(
        all_qos=QosList(qos=all_qos).qos,
        associations=Associations(associations=associations).associations,
        **settings,
    )


@pytest.mark.parametrize(
    ("limits", "minutes"),
    [
        (policy(), 100),
        (policy([qos("normal", 500)]), 100),
        (policy([qos("normal", 500, ["PARTITION_TIME_LIMIT"])]), 500),
        (policy([qos("normal", None, ["PARTITION_TIME_LIMIT"])]), None),
        (policy([qos("normal", 20), qos("part", 30)]), 30),
        (policy([qos("normal", 20, ["OVERRIDE_PARTITION_QOS"]), qos("part", 30)]), 20),
        (policy([qos("normal", 20)], [association(10)]), 20),
        (policy([qos("normal", 20), qos("long", 50)], qos="Long"), 50),
        (policy([qos("long", 50)], [association(default={"qos": "long"})]), 50),
        (policy([], [association(10), association(40, partition="p")]), 40),
        (policy([], [association(10), association(40, partition="other")]), 10),
        (policy([], [association(10), association(40, account="b")], account="b"), 40),
        (policy([], [association(10, cluster="a"), association(40, cluster="b")]), 40),
    ],
)
def test_the_time_limit_follows_slurms_order_of_precedence(limits, minutes):
    assert limits.max_minutes(PARTITION) == minutes


@pytest.mark.parametrize(
    ("scope", "objection"),
    [
        ("job", "it allows gres/gpu=3 per job, and the job asks for 4"),
        ("user", "it allows gres/gpu=3 per user, and the job asks for 4"),
        ("node", None),
    ],
)
def test_a_limit_on_cards_counts_those_of_every_node_unless_it_is_for_one(scope, objection):
    limits = policy([qos("normal", **{scope: [{"type": "gres", "name": "gpu", "count": 3}]})])
    assert limits.objection(PARTITION, Demand(None, 2, {"cpu": 1, "gres/gpu": 2})) == objection
