"""Releasing a saved job with the results of a data service's transfers."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pcm.domain.errors import InvalidInput, Unplaceable
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.job_fields import at, on_platform
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.fields import as_flag, as_line, as_mapping, is_null
from pcm.domain.parsing.tree import check_limits
from pcm.domain.parsing.validation import Origin
from pcm.domain.placement.copies import DATA_TYPES

T = TypeVar("T")


@dataclass(frozen=True)
class Delivery:
    data_type: str
    cluster_id: str
    json_data: str


@dataclass(frozen=True)
class Release:
    """A data service's report. Its keys may be in any case, and those not read here are its own."""

    data_types: frozenset[str] = frozenset()
    """Every type that it names, whether or not its transfers succeeded."""
    deliveries: tuple[Delivery, ...] = ()

    @classmethod
    def read(cls, data: object, origin: Origin | None = None) -> Self:
        try:
            check_limits(data)
            fields = _fields(data)
            if fields and "scheduleddatas" not in fields:
                raise FieldError("is required", "scheduledDatas")
            reports = _each(fields, "scheduledDatas", _report)
        except ValueError as error:
            raise (origin or Origin()).refusal(error) from None
        deliveries = tuple(each for _, delivered in reports for each in delivered)
        return cls(frozenset(data_type for data_type, _ in reports), deliveries)

    def apply(self, job_id: str, document: JobSpec, cluster_ids: Mapping[str, str]) -> JobSpec:
        """The document to run. `cluster_ids` has the job's candidates.

        A platform that lacks a type of data is left out of that type's map, which rules it out.
        """
        needed = [name for name in DATA_TYPES if name in self.data_types or getattr(document, name)]
        maps = {
            name: dict(self._references(job_id, document, name, cluster_ids)) for name in needed
        }
        gaps = {
            platform: missing
            for platform in cluster_ids
            if (missing := [name for name in needed if platform not in maps[name]])
        }
        if gaps and (document.pinned or len(gaps) == len(cluster_ids)):
            causes = "; ".join(f"{name} has no {' or '.join(gaps[name])}" for name in gaps)
            raise Unplaceable(f"the job {job_id} stays saved: {causes}")
        changed = {name: maps[name] for name in self.data_types}
        try:
            merged = JobSpec.from_stored(document.to_json() | changed | {"hold": False})
        except InvalidInput as error:
            raise Unplaceable(f"the job {job_id} stays saved: {error}") from None
        return merged.with_defaults(folder=document.folder)

    def digest(self) -> str:
        """Equal for two reports that say the same."""
        latest = {f"{each.data_type} {each.cluster_id}": each.json_data for each in self.deliveries}
        text = json.dumps([sorted(self.data_types), latest], sort_keys=True)
        return hashlib.blake2s(text.encode()).hexdigest()[:32]

    def _references(
        self, job_id: str, document: JobSpec, data_type: str, cluster_ids: Mapping[str, str]
    ) -> Iterator[tuple[str, Any]]:
        for platform, cluster_id in cluster_ids.items():
            reference = on_platform(getattr(document, data_type), platform)
            for each in self.deliveries:
                if (each.data_type, each.cluster_id) == (data_type, cluster_id):
                    reference = _reference(each, f"job {job_id}, platform {platform}, {data_type}")
            if reference:
                yield platform, reference


def _reference(delivery: Delivery, where: str) -> str:
    try:
        fields = _fields(json.loads(delivery.json_data, parse_int=str, parse_float=str))
    except (ValueError, RecursionError):
        raise InvalidInput(f"{where}: jsonData is not the text of a JSON object") from None
    try:
        return as_line(fields.get("id"))
    except ValueError:
        raise InvalidInput(f"{where}: jsonData has no usable id") from None


def _report(value: object) -> tuple[str, list[Delivery]]:
    fields = _fields(value)
    data_type = at("dataType", as_line, fields.get("datatype")).lower()
    if data_type not in DATA_TYPES:
        advice = suggestion(data_type, DATA_TYPES)
        raise FieldError(f"{quoted(data_type)} is unknown; {advice}", "dataType")
    delivered = (each for result in _each(fields, "results", _result) for each in result)
    return data_type, [Delivery(data_type, *each) for each in delivered if each[1]]


def _result(value: object) -> list[tuple[str, str]]:
    fields = _fields(value)
    # Go leaves out a false `status`.
    status = fields.get("status")
    succeeded = not is_null(status) and at("status", as_flag, status)
    return _each(fields, "clusters", _cluster) if succeeded else []


def _cluster(value: object) -> tuple[str, str]:
    fields = _fields(value)
    data = fields.get("jsondata")
    # Anything but text is carried as text, so that its error can name the job and the platform.
    text = "" if is_null(data) else data if isinstance(data, str) else json.dumps(data, default=str)
    return at("clusterID", as_line, fields.get("clusterid")), text.strip()


def _fields(value: object) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, entry in () if value is None else as_mapping(value).items():
        if (plain := key.lower().replace("_", "")) in fields:
            raise FieldError("is repeated, in another letter case", key)
        fields[plain] = entry
    return fields


def _each(fields: Mapping[str, object], key: str, read: Callable[[object], T]) -> list[T]:
    def read_all(items: object) -> list[T]:
        if not isinstance(items, list | tuple):
            raise ValueError("expected a list")
        return [at(index, read, item) for index, item in enumerate(items)]

    items = fields.get(key.lower())
    return [] if is_null(items) else at(key, read_all, items)
