"""Plans the jobs of a run. The same seed gives the same plan."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

IMAGES = {
    "c2net": "img1",
    "cloudbrain": "images.example.test/ml/torch:2.1",
    "modelarts": "pcm/mindspore:2.2",
    "octopus": "img1",
    "openi": "img1",
    "cloudbrain-b": "images.example.test/ml/torch:2.1",
}
PLATFORMS = tuple(IMAGES)
CLOUDBRAINS = ("cloudbrain", "cloudbrain-b")
"""A checkpoint can move between these two."""
KEEP_CHECKPOINTS = (*CLOUDBRAINS, "octopus")
"""These take `inputs` too."""
TAKE_WORKDIRS = (*KEEP_CHECKPOINTS, "openi")
INPUT = "model"
"""The name under which a pipeline's second step reads the outputs of the first."""

FREE_ORGS = {"vision": ("free-1", "free-2", "free-3"), "speech": ("free-4", "free-5")}
"""Organisations that have no limits."""
QUOTA_USERS = ("few-jobs", "few-cards", "member-1", "member-2")
THRIFTY_USERS = ("thrifty-1", "thrifty-2")
"""Their jobs have a `max_runtime`, whose worst case their organisation's budget must cover."""
THRIFTY_MAX_RUNTIME = 36_000
SPENDTHRIFT = "spendthrift"
"""The start of the names of users whose jobs run until their budget stops them."""
MAX_PARALLEL = 2
KEYLESS = "keyless"
"""The start of the names of the jobs and sweeps that have no `key`."""

_FREE_USERS = (*(user for users in FREE_ORGS.values() for user in users), "free-6")
# The other platforms take no `output`.
_OUTPUT_FOLDERS = {"c2net": "s3://results", "cloudbrain": "/results", "modelarts": "s3://results"}
_JOBS_PER_SPENDTHRIFT = 300
_JOBS_PER_BLOCK = 60
_SWEEP_SIZE = 4
_CHAIN_LENGTH = 3
# These jobs of a block arrive together, so that they compete for their budget.
_THRIFTY_PLACES = range(20, 23)
# These jobs of a block bring files. They are spread out, so that some transfer is always near.
_ROUND_TRIP_PLACES = range(8, _JOBS_PER_BLOCK, 5)
_MOVING_PLACES = (13, 43)
_RESUMING_PLACES = (18, 48)
_PIPELINE_PLACES = (28, 53)
_PROJECTS_PER_BLOCK = 4


class Channel(StrEnum):
    """How a job's requests reach PCM."""

    DIRECT = "a direct client"
    MESSAGE = "raw Redis messages"
    USER = "its user's token"
    SERVICE = "a service's token"


THROUGH_SERVERS = (Channel.USER, Channel.SERVICE)


@dataclass(frozen=True, kw_only=True)
class PlannedJob:
    """One job, what its user does to it, and how it behaves on a platform. Times are seconds."""

    number: int
    at: float = 0
    user: str = _FREE_USERS[0]
    platform: str | None = None
    """The platform that the job must run on, or None to let PCM choose."""
    cards: int = 1
    priority: int = 0
    max_runtime: int | None = None
    max_wait: int | None = None
    after: int | None = None
    """The number of the job that must succeed first."""
    sweep: str | None = None
    """The name of its sweep. A sweep's jobs are due together, and differ only in how they run."""
    replicas: int = 1
    retries: int = 0
    failures: int = 0
    """How many runs of each replica fail before one succeeds."""
    runs_for: float | None = 3
    """How long each run lasts, or None to run until the job is stopped."""
    release_after: float | None = None
    """If this is set, the job is submitted as saved (`hold: true`) and released this much later."""
    stop_after: float | None = None
    channel: Channel = Channel.DIRECT
    has_key: bool = True
    """Without a `key`, only the `Idempotency-Key` header keeps a repeated submit single."""

    project: str | None = None
    """The name of the folder that it brings as its `workdir`."""
    moves: bool = False
    """Whether it may use either CloudBrain, and the one where it fails refuses its retry."""
    pipeline: str | None = None
    """The name of its pipeline. The second step has `after`, and reads that job's outputs."""

    @property
    def platforms(self) -> tuple[str, ...]:
        """The platforms that its document names."""
        return CLOUDBRAINS if self.moves else (self.platform,) if self.platform else ()

    def document(self, projects: Path = Path()) -> dict[str, Any]:
        """Return the job's document. `projects` has a folder for each project."""
        folder = not self.project and _OUTPUT_FOLDERS.get(self.platform or "")
        optional = {
            "key": self.has_key and str(self.number),
            "name": not self.has_key and f"{KEYLESS}-{self.number}",
            # A server knows the user from the request's headers.
            "user": self.channel not in THROUGH_SERVERS and self.user,
            "platforms": list(self.platforms),
            "code": self.platform == "openi" and not self.project and "demo/master",
            "workdir": self.project and str(projects / self.project),
            "output": folder and f"{folder}/{self.number}",
            "max_runtime": self.max_runtime and f"{self.max_runtime}s",
            "max_wait": self.max_wait and f"{self.max_wait}s",
        }
        return {
            "image": IMAGES[self.platform] if self.platform else IMAGES,
            "script": "train.py",
            "params": {"order": self.number},
            "resources": {"card": "A100", "cards": self.cards},
            "priority": self.priority,
            "replicas": self.replicas,
            "retries": self.retries,
            "hold": self.release_after is not None,
            **{name: value for name, value in optional.items() if value},
        }


def sweep_document(points: Sequence[PlannedJob]) -> dict[str, Any]:
    sweep = {"grid": {"order": [each.number for each in points]}, "max_parallel": MAX_PARALLEL}
    return points[0].document() | {"params": {}, "sweep": sweep}


def pipeline_document(steps: Sequence[PlannedJob], projects: Path) -> dict[str, Any]:
    train, evaluate = (each.document(projects) for each in steps)
    shared = {name: train.pop(name) for name in ("key", "name", "user") if name in train}
    evaluate = {name: value for name, value in evaluate.items() if name not in shared}
    return shared | {"steps": {"train": train, "evaluate": evaluate | {"inputs": {INPUT: "train"}}}}


def plan_jobs(seed: int, count: int, duration: float) -> list[PlannedJob]:
    """Plan the jobs. Each block of them begins with a sweep, followed by a chain of dependants."""
    rng = random.Random(f"orders {seed}")
    jobs: list[PlannedJob] = []
    for number in range(count):
        job, place = _plan_job(rng, number, duration * number / count), number % _JOBS_PER_BLOCK
        if place < _SWEEP_SIZE:
            job = _in_sweep(job, jobs[number - place] if place else job)
        elif place < _SWEEP_SIZE + _CHAIN_LENGTH:
            after = number - 1 if place > _SWEEP_SIZE else None
            job = replace(job, after=after, release_after=None, channel=Channel.DIRECT)
        elif place in _THRIFTY_PLACES:
            job = _thrifty(rng, job)
        elif place % 30 == 15:
            job = _spendthrift(job)
        jobs.append(job)
    channels = random.Random(f"channels {seed}")
    jobs = [_maybe_through_servers(channels, job) for job in jobs]
    _add_round_trips(random.Random(f"round trips {seed}"), jobs)
    return jobs


def _add_round_trips(rng: random.Random, jobs: list[PlannedJob]) -> None:
    """Give some jobs a project. Some of those fail once, and some begin a pipeline."""
    for number in (n for n in range(len(jobs) - 1) if n % _JOBS_PER_BLOCK in _ROUND_TRIP_PLACES):
        job, place = _with_project(rng, jobs[number]), number % _JOBS_PER_BLOCK
        if place in (*_MOVING_PLACES, *_RESUMING_PLACES, *_PIPELINE_PLACES):
            # Nothing cuts these short, so that even a short run has several of each.
            job = _left_alone(rng, job)
        if place in _MOVING_PLACES:
            job = replace(job, platform=None, moves=True, failures=1, retries=1)
        elif place in _RESUMING_PLACES:
            job = replace(job, platform=rng.choice(KEEP_CHECKPOINTS), failures=1, retries=1)
        elif place in _PIPELINE_PLACES:
            job = replace(job, pipeline=f"pipeline-{number}")
            platform = rng.choice(KEEP_CHECKPOINTS)
            jobs[number + 1] = replace(job, number=number + 1, after=number, platform=platform)
        jobs[number] = job


def _with_project(rng: random.Random, job: PlannedJob) -> PlannedJob:
    """A block's users share a few projects, so some uploads are new and some are repeats."""
    channel = rng.choice((*THROUGH_SERVERS, Channel.DIRECT, Channel.DIRECT))
    return replace(
        job,
        project=f"project-{job.number // _JOBS_PER_BLOCK}-{rng.randrange(_PROJECTS_PER_BLOCK)}",
        platform=rng.choice(TAKE_WORKDIRS),
        replicas=1,
        channel=channel,
        has_key=channel is Channel.DIRECT or rng.random() < 0.25,
    )


def _left_alone(rng: random.Random, job: PlannedJob) -> PlannedJob:
    return replace(
        job,
        user=rng.choice(_FREE_USERS),
        runs_for=rng.uniform(2.5, 4),
        failures=0,
        max_runtime=None,
        release_after=None,
        stop_after=None,
    )


def _maybe_through_servers(rng: random.Random, job: PlannedJob) -> PlannedJob:
    """Send about a third of all jobs through the servers, and three in four of those keyless."""
    block, place = divmod(job.number, _JOBS_PER_BLOCK)
    if job.sweep:
        # Sweeps take turns, so that a short run has one for each channel.
        channel, has_key = (*THROUGH_SERVERS, Channel.DIRECT)[block % 3], block % 4 == 3
    else:
        # A chain's jobs have different users, and a server lets no user name another's job.
        eligible = job.channel is Channel.DIRECT and place >= _SWEEP_SIZE + _CHAIN_LENGTH
        channel = rng.choice(THROUGH_SERVERS) if eligible and rng.random() < 0.37 else job.channel
        has_key = rng.random() < 0.25
    return replace(job, channel=channel, has_key=has_key) if channel in THROUGH_SERVERS else job


def _plan_job(rng: random.Random, number: int, at: float) -> PlannedJob:
    def sometimes(share: float) -> bool:
        return rng.random() < share

    platform = None if sometimes(0.2) else rng.choice(PLATFORMS)
    stopped = sometimes(0.12)
    job = PlannedJob(
        number=number,
        at=at,
        user=rng.choice(QUOTA_USERS if sometimes(0.1) else _FREE_USERS),
        platform=platform,
        # The ModelArts emulator has no spec with two cards.
        cards=2 if sometimes(0.15) and platform != "modelarts" else 1,
        priority=rng.randint(-5, 5) if sometimes(0.3) else 0,
        max_runtime=rng.randint(30, 3600) if sometimes(0.6) else None,
        replicas=rng.randint(2, 3) if sometimes(0.05) else 1,
        retries=rng.randint(1, 2) if sometimes(0.4) else 0,
        failures=rng.randint(1, 2) if sometimes(0.1) else 0,
        runs_for=None if stopped and sometimes(0.6) else rng.uniform(2.5, 5),
        release_after=rng.uniform(0, 6) if sometimes(0.1) else None,
        # Cubing favours short delays, so many stops arrive while the job is being placed or sent.
        stop_after=12 * rng.random() ** 3 if stopped else None,
        channel=Channel.MESSAGE if sometimes(0.1) else Channel.DIRECT,
    )
    return replace(job, runs_for=None, max_runtime=rng.randint(3, 6)) if sometimes(0.03) else job


def _in_sweep(job: PlannedJob, first: PlannedJob) -> PlannedJob:
    return replace(
        first,
        number=job.number,
        sweep=f"sweep-{first.number}",
        replicas=1,
        release_after=None,
        channel=Channel.DIRECT,
        failures=job.failures,
        runs_for=job.runs_for or 3,
        stop_after=job.stop_after,
    )


def _thrifty(rng: random.Random, job: PlannedJob) -> PlannedJob:
    return replace(
        job,
        user=rng.choice(THRIFTY_USERS),
        platform=rng.choice(("cloudbrain", "octopus")),
        replicas=1,
        max_runtime=rng.randint(THRIFTY_MAX_RUNTIME * 4 // 5, THRIFTY_MAX_RUNTIME) // job.cards,
        runs_for=job.runs_for or 3,
    )


def _spendthrift(job: PlannedJob) -> PlannedJob:
    """Plan a job that runs until its budget is exhausted, or that gives up waiting after that."""
    user = f"{SPENDTHRIFT}-{job.number // _JOBS_PER_SPENDTHRIFT}"
    return PlannedJob(
        number=job.number, at=job.at, user=user, platform="octopus", max_wait=12, runs_for=None
    )
