"""Reads the limits that slurmdbd sets on one job, through QOSs and the user's associations.

An association is slurmdbd's record of a user in an account, and perhaps in one partition. For each
limit, the first of these that sets it decides: the partition's QOS, the job's QOS, the association.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AliasChoices, BeforeValidator, Field

from pcm.platforms.slurm.payloads import Number, Payload, StringList, Text, found_at
from pcm.platforms.slurm.resources import Partition


class _Amount(Payload):
    """An amount of a trackable resource (TRES), such as `cpu`, `mem` in MiB, or `gres/gpu`."""

    type: str
    name: Text = ""
    count: Number = None


def _by_resource(value: object) -> object:
    if not isinstance(value, list):
        return value
    amounts = [_Amount.model_validate(each) for each in value]
    return {f"{x.type}/{x.name}".rstrip("/"): x.count for x in amounts if x.count is not None}


_Amounts = Annotated[dict[str, int] | None, BeforeValidator(_by_resource)]


class _Limits(Payload):
    flags: StringList = Field(default_factory=list)
    max_minutes: Number = found_at("limits.max.wall_clock.per.job", "max.jobs.per.wall_clock")
    per_job: _Amounts = found_at("limits.max.tres.per.job", "max.tres.per.job")
    per_node: _Amounts = found_at("limits.max.tres.per.node", "max.tres.per.node")
    per_user: _Amounts = found_at("limits.max.tres.per.user")
    per_account: _Amounts = found_at("limits.max.tres.per.account")
    in_total: _Amounts = found_at("limits.max.tres.total", "max.tres.total")
    at_least: _Amounts = found_at("limits.min.tres.per.job")


class _Qos(_Limits):
    name: str


class _Association(_Limits):
    user: Text = ""
    account: Text = ""
    partition: Text = ""
    is_default: bool | None = None
    default_qos: str | None = found_at("default.qos")
    qos: StringList = Field(default_factory=list)

    @property
    def usual_qos(self) -> str:
        """The QOS of a job that names none."""
        return self.default_qos or (self.qos[0] if len(self.qos) == 1 else "normal")


class QosList(Payload):
    qos: list[_Qos] = Field(validation_alias=AliasChoices("qos", "QOS"))


class Associations(Payload):
    associations: list[_Association]


@dataclass(frozen=True)
class Demand:
    """What a job asks for."""

    minutes: int | None
    nodes: int
    per_node: Mapping[str, int]
    """By TRES. It has `mem` only if the job names its memory."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The limits on the jobs that PCM submits. The default has none, as without slurmdbd."""

    all_qos: Sequence[_Qos] = ()
    associations: Sequence[_Association] = ()
    """Those of PCM's user."""
    account: str | None = None
    qos: str | None = None

    def max_minutes(self, partition: Partition) -> int | None:
        """Return the longest that a job may run in the partition, or None if it has no limit."""
        limits = []
        for chain, job_qos in self._chains(partition):
            overrides = job_qos is not None and "PARTITION_TIME_LIMIT" in job_qos.flags
            both = (_first_time_limit(chain), None if overrides else partition.max_minutes)
            limits.append(min(filter(None, both), default=0))
        return max(limits) if all(limits) else None

    def objection(self, partition: Partition, demand: Demand) -> str | None:
        """Return a limit that the job breaks even with no other job in the queue, or None."""
        found = [next(_breaches(chain, demand), None) for chain, _ in self._chains(partition)]
        return found[0] if all(found) else None

    def _chains(self, partition: Partition) -> Iterator[tuple[list[_Limits], _Qos | None]]:
        """Yield the limits in order of precedence, and the job's QOS.

        A slurmdbd that serves several clusters has an association for each, so there may be several
        results. Callers take the most generous.
        """
        by_name = {each.name: each for each in self.all_qos}
        ours = [
            each
            for each in self.associations
            if (each.account == self.account.lower() if self.account else each.is_default)
        ]
        specific = [each for each in ours if each.partition == partition.name]
        candidates: list[_Association | None] = [
            *(specific or (x for x in ours if not x.partition))
        ]
        for association in candidates or [None]:
            name = self.qos or (association.usual_qos if association else "normal")
            job_qos = by_name.get(name.lower())
            both = [by_name.get(partition.qos or ""), job_qos]
            if job_qos and "OVERRIDE_PARTITION_QOS" in job_qos.flags:
                both.reverse()
            yield [each for each in (*both, association) if each], job_qos


def _first_time_limit(chain: Sequence[_Limits]) -> int | None:
    return next((each.max_minutes for each in chain if each.max_minutes), None)


def _breaches(chain: Sequence[_Limits], demand: Demand) -> Iterator[str]:
    def first(field: str) -> dict[str, int]:
        return {k: v for each in reversed(chain) for k, v in (getattr(each, field) or {}).items()}

    limit = _first_time_limit(chain)
    if limit and demand.minutes and demand.minutes > limit:
        yield f"it allows {limit} minutes, and the job asks for {demand.minutes}"
    total = {name: n * demand.nodes for name, n in {**demand.per_node, "node": 1}.items()}
    for field in ("per_job", "per_node", "per_user", "per_account", "in_total"):
        asked = demand.per_node if field == "per_node" else total
        for name, most in first(field).items():
            if asked.get(name, 0) > most:
                scope = field.replace("_", " ")
                yield f"it allows {name}={most} {scope}, and the job asks for {asked[name]}"
    for name, least in first("at_least").items():
        if (name in total or name.startswith("gres/")) and total.get(name, 0) < least:
            yield f"it requires {name}={least}, and the job asks for {total.get(name, 0)}"
