"""Finds the jobs, groups and platforms that a request names. An unknown name raises `NotFound`."""

from collections.abc import Mapping, Sequence

from pcm.config import Config
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Owners
from pcm.domain.jobs.records import JobRecord
from pcm.domain.names import is_group, not_a_group, noun_of
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.platforms.state import PlatformRecord
from pcm.services.shared.context import Context
from pcm.store import groups, jobs, platforms
from pcm.store.database import Transaction


def expand(tx: Transaction, ids: Sequence[str]) -> list[str]:
    """Return these job ids without repeats, with each group's id replaced by its jobs' ids."""
    require_jobs(tx, [each for each in ids if not is_group(each)])
    found: list[str] = []
    for each in ids:
        if not is_group(each):
            found.append(each)
        elif latest := groups.latest_jobs(tx, each):
            found += latest
        else:
            raise NotFound(f"there is no {noun_of(each)} {quoted(each)}")
    return list(dict.fromkeys(found))


def require_jobs(
    tx: Transaction, job_ids: Sequence[str], owners: Owners | None = None
) -> list[JobRecord]:
    """Return the jobs in the order asked for. With `owners`, other people's count as unknown."""
    return require_among(jobs.get(tx, job_ids), job_ids, owners)


def require_among(
    stored: Sequence[JobRecord], job_ids: Sequence[str], owners: Owners | None
) -> list[JobRecord]:
    """Do the work of `require_jobs`, given the jobs that exist."""
    found = {job.id: job for job in stored if owners is None or owners.cover(job.user, job.org)}
    for job_id in job_ids:
        if not_a_group(job_id) not in found:
            raise NotFound(f"there is no job {quoted(job_id)}")
    return [found[job_id] for job_id in job_ids]


def require_platform(context: Context, tx: Transaction, name: str) -> PlatformRecord:
    known = known_platforms(tx, context.config)
    if name not in known:
        advice = f"; {suggestion(name, list(known))}" if known else ""
        raise NotFound(f"there is no platform {quoted(name)}{advice}")
    return known[name]


def known_platforms(tx: Transaction, config: Config) -> dict[str, PlatformRecord]:
    """Return the stored platforms, and the configured ones that no worker has registered yet."""
    return with_configured(platforms.every(tx), config)


def with_configured(
    stored: Mapping[str, PlatformRecord], config: Config
) -> dict[str, PlatformRecord]:
    """Do the work of `known_platforms`, given the stored platforms."""
    fresh = {
        name: _configured(config, name)
        for name in config.platforms
        if name not in stored or stored[name].retired
    }
    return dict(sorted({**stored, **fresh}.items()))


def configured_platforms(config: Config) -> list[PlatformRecord]:
    return [_configured(config, name) for name in config.platforms]


def _configured(config: Config, name: str) -> PlatformRecord:
    settings = config.platforms[name]
    return PlatformRecord(name=name, type=settings.type, cluster_id=settings.cluster_id or name)
