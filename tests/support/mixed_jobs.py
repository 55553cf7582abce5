"""An installation with jobs of several users, in several states, and callers of each sort."""

from pathlib import Path

import pytest

from tests.support.rig import JOB

_IMPORTED = """\
id,user,org,platform,state,name,kind,created_at
1,alice,,west,succeeded,train,notebook,2024-03-05T10:00:00Z
2,bob,vision,east,failed,old,train,2024-03-06T10:00:00Z
3,carol,speech,west,succeeded,old,train,2024-03-07T10:00:00Z
"""


class Mixed:
    """`maria` manages the organisations vision and speech, and has jobs of her own."""

    def __init__(self, rig, api):
        self.rig, self.api, direct = rig, api, rig.client
        self.callers = {
            "direct": direct,
            "operator": api.client("olga", "operator"),
            "alice": api.client("alice"),
            "maria": api.client("maria"),
        }
        orgs = {"vision": ["bob", "maria"], "speech": ["carol"], "robots": ["bob"]}
        for org, members in orgs.items():
            direct.add_org(org, members)
        for org in ("vision", "speech"):
            direct.change_managers(org, add=["maria"])
        owners = [("alice", None), ("bob", "vision"), ("bob", "robots"), ("carol", "speech")]
        owners.append(("maria", "vision"))
        self.ids = []
        for number in range(20):
            user, org = owners[number % 5]
            fields = {
                "user": user,
                "org": org,
                "name": "train" if number % 3 else f"job-{number}",
                "key": f"key-{number // 10}" if number % 10 < 2 else None,
                "kind": "benchmark" if number % 7 == 0 else "train",
                "labels": {"team": f"t{number % 2}"} | ({"a": "b=c"} if number % 3 == 0 else {}),
                "platforms": ["west" if number % 4 == 0 else "east"],
                "hold": number % 6 == 5,
            }
            self.ids.append(rig.submit(**fields))
            if number == 9:
                direct.stop_many(self.ids[:3])
                rig.reach(self.ids[9], "running")
                rig.advance(3 * 3600)
        grid = {"sweep": {"grid": {"lr": [1, 2, 3]}}, "labels": {"team": "t1"}, "name": "grid"}
        self.sweep = direct.submit_sweep(JOB | grid | {"user": "carol"})
        self.ids += self.sweep.jobs
        Path("old.csv").write_text(_IMPORTED)
        direct.import_jobs("old.csv")

    def readable(self, caller, jobs):
        rules = {
            "alice": lambda job: job.user == "alice",
            "maria": lambda job: job.user == "maria" or job.org in ("vision", "speech"),
        }
        return list(filter(rules.get(caller), jobs))


@pytest.fixture
def mixed(database_url, build, east, west, serve):
    rig = build(database_url, east=east, west=west)
    return Mixed(rig, serve(rig))
