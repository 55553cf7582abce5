"""Who searches the year of stored jobs, and for what."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from benchmarks.speed.api_server import tokens_for
from benchmarks.speed.mixed_installation import MixedInstallation
from benchmarks.speed.stored_jobs import StoredJobs

# This user has the most jobs, and this organisation pays for them. So all three callers see them.
USER, ORG = "user-0", "org-0"


def callers_tokens(pcm: MixedInstallation) -> Mapping[str, str]:
    return {
        **tokens_for(pcm, ["operator"], role="operator"),
        **tokens_for(pcm, ["manager"], manages=[ORG, "org-1"]),
        **tokens_for(pcm, [USER]),
    }


def deep_job(stored: StoredJobs, column: str) -> str:
    """Return a column of the user's job that is 90% of the way down the list."""
    deep = f"\"user\" = '{USER}' AND seq > {stored.finished // 10}"
    query = f"SELECT {column} FROM jobs WHERE {deep} ORDER BY seq LIMIT 1"
    return str(stored.pcm.testbed.sql(query))


def filters(stored: StoredJobs) -> Iterator[dict[str, str]]:
    """Yield no filter, and then each filter with a common, a rare and an absent value."""
    sql, load = stored.pcm.testbed.sql, stored.load

    def oldest(column: str) -> str:
        """Return the user's oldest value, which is the furthest from the first page."""
        owned = f"\"user\" = '{USER}' AND {column} IS NOT NULL"
        return str(sql(f"SELECT {column} FROM jobs WHERE {owned} ORDER BY seq LIMIT 1"))

    def ago(days: float) -> str:
        return f"{datetime.now(UTC) - timedelta(days):%Y-%m-%dT%H:%M:%SZ}"

    by_use = sql(
        "SELECT array_agg(platform ORDER BY uses DESC)"
        " FROM (SELECT platform, count(*) AS uses FROM attempts GROUP BY platform) counted"
    )
    unused = [each.name for each in load.platforms if each.name not in by_use]
    experiment = oldest("document -> 'labels' ->> 'experiment'")
    values = {
        "state": ["succeeded", "stopped", "running", "queued", "saved"],
        "user": [USER, load.users[-len(load.orgs)].name, "nobody"],
        "org": [ORG, load.orgs[-1], "nowhere"],
        "platform": [by_use[0], by_use[-1], *unused[:1]],
        "kind": ["train", "benchmark", "service"],
        "name": ["finetune", oldest("nullif(name, 'finetune')"), "unheard-of"],
        "key": [oldest("key"), "unheard-of"],
        "label": ["team", "team=team-0", f"experiment={experiment}", "team=unheard-of"],
        "sweep": [oldest("sweep_id"), sql("SELECT max(id) FROM sweeps"), "sweep-000000000000"],
        "created_before": [ago(1), ago(360), ago(400)],
        "created_after": [ago(360), ago(1), ago(-1)],
    }
    yield {}
    yield from ({name: value} for name, each in values.items() for value in each)
