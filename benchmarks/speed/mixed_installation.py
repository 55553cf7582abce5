"""Runs PCM with the platforms, organisations and quotas of a mixed load."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from psycopg import sql

from benchmarks.speed.emulator_process import Fleet, emulated_fleet
from benchmarks.speed.mixed import MixedLoad
from benchmarks.speed.testbed import Testbed, open_testbed
from pcm import Client

PLATFORM_WORKERS = 2


@dataclass(frozen=True)
class Quota:
    jobs: int
    cards: int
    budget: Decimal


# These are checked for every job, but are too high to hold jobs back.
USER_QUOTA = Quota(jobs=1000, cards=8000, budget=Decimal(10**7))
ORG_QUOTA = Quota(jobs=20_000, cards=160_000, budget=Decimal(10**9))


@dataclass(frozen=True)
class MixedInstallation:
    testbed: Testbed
    client: Client
    fleet: Fleet

    def start_workers(self) -> None:
        names = list(self.fleet.platforms)
        groups = [names[n::PLATFORM_WORKERS] for n in range(PLATFORM_WORKERS)]
        self.testbed.start_workers(self.client, groups)


@contextmanager
def mixed_installation(
    load: MixedLoad,
    run_for: float | None,
    quotas: Mapping[str, Quota] | None = None,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
) -> Iterator[MixedInstallation]:
    """Start everything, with jobs that run for `run_for` seconds, or for ever if that is None.

    `quotas` replaces the usual quota of the users and organisations that it names, and `settings`
    adds to the settings of the platforms that it names.
    """
    specs = {platform.name: platform.octopus_specs() for platform in load.platforms}
    with emulated_fleet(specs, run_for) as fleet, open_testbed() as testbed:
        client = testbed.configure_pcm(
            {
                name: {**emulator.settings(), **(settings or {}).get(name, {})}
                for name, emulator in fleet.platforms.items()
            }
        )
        for org in load.orgs:
            client.add_org(org, [user.name for user in load.users if user.org == org])
            client.set_quota(org=org, **asdict((quotas or {}).get(org, ORG_QUOTA)))
        users = {user.name: (quotas or {}).get(user.name, USER_QUOTA) for user in load.users}
        _set_user_quotas(testbed, client, users)
        installation = MixedInstallation(testbed, client, fleet)
        installation.start_workers()
        if len(client.specs()) != sum(map(len, specs.values())):
            raise RuntimeError("not every spec was synced")
        yield installation


def _set_user_quotas(testbed: Testbed, client: Client, quotas: Mapping[str, Quota]) -> None:
    """Set each different quota once with the client, and copy its row for its other users.

    Calling the client for each of thousands of users would take most of the set-up's time.
    """
    first_users: dict[Quota, str] = {}
    copies = []
    for user, quota in quotas.items():
        if quota in first_users:
            copies.append({"subject": user, "original": first_users[quota]})
        else:
            first_users[quota] = user
            client.set_quota(user=user, **asdict(quota))
    statement = sql.SQL(
        "INSERT INTO quotas SELECT (jsonb_populate_record(quotas, copy - 'original')).*"
        " FROM jsonb_array_elements({}::jsonb) copy"
        " JOIN quotas ON scope = 'user' AND subject = copy ->> 'original'"
    )
    testbed.sql(statement.format(json.dumps(copies)).as_string())
