"""The addresses at which the `console` benchmark asks for each page."""

from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from benchmarks.speed.mixed import Document
from benchmarks.speed.options import Options
from benchmarks.speed.searches import ORG, USER, deep_job, filters
from benchmarks.speed.stored_jobs import StoredJobs

SWEEP_POINTS = 10_000
PIPELINE_STEPS = 100


def addresses(stored: StoredJobs, options: Options) -> dict[str, list[str]]:
    """Return the paths of each page. This submits a sweep and a pipeline, which join the queue."""
    sql, client = stored.pcm.testbed.sql, stored.pcm.client

    def newest(state: str) -> str:
        owned = f"\"user\" = '{USER}' AND state = '{state}'"
        return str(sql(f"SELECT id FROM jobs WHERE {owned} ORDER BY seq DESC LIMIT 1"))

    jobs = [*map(newest, ("queued", "running", "failed")), deep_job(stored, "id")]
    document: Document = stored.load.job(stored.load.users[0]) | {"params": {}}
    grid = {"lr": [10 ** (-n / 20) for n in range(100)]}
    grid["seed"] = list(range(options.scaled(SWEEP_POINTS // 100)))
    sweep = client.submit_sweep(document | {"sweep": {"grid": grid}})
    steps = {f"step-{n}": {"after": [f"step-{n // 2}"] if n else []} for n in range(PIPELINE_STEPS)}
    pipeline = client.submit_pipeline(document | {"steps": steps})
    last_month = f"{datetime.now(UTC).replace(day=1) - timedelta(1):%Y-%m}"
    busiest = max(client.platforms(), key=lambda platform: platform.active).name
    return {
        "Jobs": _lists_of_jobs(stored),
        "Job": [f"/jobs/{job_id}" for job_id in (*jobs, sweep.jobs[-1])],
        "New job": ["/jobs/new", "/jobs/new?view=yaml", f"/jobs/new?from={jobs[-1]}"],
        "Sweep": [f"/sweeps/{sweep.id}", f"/sweeps/{sweep.id}?sort=param.lr&page=100"],
        "Pipeline": [f"/pipelines/{pipeline.id}"],
        "Usage": ["/usage", f"/usage?month={last_month}", "/usage/limits"],
        "Account": ["/account"],
        "Platforms": ["/platforms", f"/platforms/{busiest}"],
        "Catalogue": [
            *("/catalogue", "/catalogue?page=20", "/catalogue?q=a100", "/catalogue/sync"),
            *("/catalogue/scenes", "/catalogue/scenes/new", "/catalogue/history"),
            f"/catalogue/specs/{client.specs()[0].id}",
        ],
        "People": [
            *("/people/users", "/people/orgs", "/people/quotas", "/people/audit"),
            *(f"/people/user?name={USER}", f"/people/org?name={ORG}"),
        ],
    }


def _lists_of_jobs(stored: StoredJobs) -> list[str]:
    """Return each filter and some searches, at the start of the list and 90% deep."""
    texts = ("finetune", "run-4", "queued-9", deep_job(stored, "id")[:6], "unheard-of")
    queries = [*filters(stored), *({"q": text} for text in texts)]
    starts: tuple[dict[str, str], ...] = ({}, {"older": deep_job(stored, "seq")})
    return [f"/?{urlencode(query | start)}" for query in queries for start in starts]
