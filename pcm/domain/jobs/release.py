"""Releases a saved job, using a data service's report of what it copied to each platform."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from pcm.domain.errors import InvalidInput, Unplaceable
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.job_fields import on_platform, read_at
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.fields import as_flag, as_line, as_mapping, is_null
from pcm.domain.parsing.tree import check_limits
from pcm.domain.parsing.validation import InputSource
from pcm.domain.placement.copies import DATA_TYPES

T = TypeVar("T")


@dataclass(frozen=True)
class Transfer:
    """One type of data that was successfully copied to one platform."""

    data_type: str
    cluster_id: str
    json_data: str
    """The text of a JSON object, whose `id` is the data's reference on that platform."""


@dataclass(frozen=True)
class Release:
    """A data service's report of its transfers for one saved job."""

    data_types: frozenset[str] = frozenset()
    """Every type of data that the report names, whether or not its transfers succeeded."""
    deliveries: tuple[Transfer, ...] = ()
    """The transfers that succeeded, in the report's order."""

    @classmethod
    def read(cls, data: object, origin: InputSource | None = None) -> Self:
        """Parse a report, or raise `InvalidInput`.

        Keys may be in any letter case, and unknown keys are ignored. `origin` gives errors a file
        and a line.
        """
        try:
            check_limits(data)
            fields = _with_normalised_keys(data)
            if fields and "scheduleddatas" not in fields:
                raise FieldError("is required", "scheduledDatas")
            reports = _read_list(fields, "scheduledDatas", _read_scheduled_data)
        except ValueError as error:
            raise (origin or InputSource()).invalid_input(error) from None
        deliveries = tuple(each for _, delivered in reports for each in delivered)
        return cls(frozenset(data_type for data_type, _ in reports), deliveries)

    @classmethod
    def from_bytes(cls, data: bytes, *, source: str) -> Self:
        """Read YAML or JSON. `source` names the file in errors."""
        origin = InputSource(source, read_tree(data, source))
        if origin.tree is None:
            raise origin.invalid_input(ValueError("the document is empty"))
        return cls.read(origin.tree, origin)

    def to_json(self) -> dict[str, Any]:
        """Return a report that says the same, in the form that a data service sends."""
        clusters: dict[str, list[dict[str, str]]] = {name: [] for name in sorted(self.data_types)}
        for each in self.deliveries:
            clusters[each.data_type] += [{"clusterID": each.cluster_id, "jsonData": each.json_data}]
        return {
            "scheduledDatas": [
                {"dataType": name, "results": [{"status": True, "clusters": delivered}]}
                for name, delivered in clusters.items()
            ]
        }

    def apply(self, job_id: str, document: JobSpec, cluster_ids: Mapping[str, str]) -> JobSpec:
        """Return the job's document with the transferred references, and with `hold` turned off.

        `cluster_ids` maps each of the job's candidate platforms to its cluster id. A platform that
        lacks a type of data is left out of that type's map, which rules the platform out. If no
        platform has everything, or a platform with pinned replicas lacks something, this raises
        `Unplaceable`.
        """
        needed = [name for name in DATA_TYPES if name in self.data_types or getattr(document, name)]
        maps = {
            name: dict(self._references(job_id, document, name, cluster_ids)) for name in needed
        }
        missing_types = {
            platform: missing
            for platform in cluster_ids
            if (missing := [name for name in needed if platform not in maps[name]])
        }
        if missing_types and (document.pinned or len(missing_types) == len(cluster_ids)):
            causes = "; ".join(
                f"{name} has no {' or '.join(missing_types[name])}" for name in missing_types
            )
            raise Unplaceable(f"the job {job_id} stays saved: {causes}")
        changed = {name: maps[name] for name in self.data_types}
        try:
            merged = JobSpec.from_stored(document.to_json() | changed | {"hold": False})
        except InvalidInput as error:
            raise Unplaceable(f"the job {job_id} stays saved: {error}") from None
        return merged.with_defaults(folder=document.folder).with_origin(document.origin)

    def digest(self) -> str:
        """Return a digest that is equal for two reports that say the same thing."""
        latest = {f"{each.data_type} {each.cluster_id}": each.json_data for each in self.deliveries}
        text = json.dumps([sorted(self.data_types), latest], sort_keys=True)
        return hashlib.blake2s(text.encode()).hexdigest()[:32]

    def _references(
        self, job_id: str, document: JobSpec, data_type: str, cluster_ids: Mapping[str, str]
    ) -> Iterator[tuple[str, Any]]:
        """Yield each platform's reference: the last one transferred, or else the job's own.

        The reference is None where the job says that it needs none, whatever was transferred.
        """
        own = getattr(document, data_type)
        for platform, cluster_id in cluster_ids.items():
            reference = on_platform(own, platform)
            if reference is None and isinstance(own, dict) and platform in own:
                yield platform, None
                continue
            for each in self.deliveries:
                if (each.data_type, each.cluster_id) == (data_type, cluster_id):
                    reference = _reference_in(
                        each, f"job {job_id}, platform {platform}, {data_type}"
                    )
            if reference:
                yield platform, reference


def _reference_in(delivery: Transfer, where: str) -> str:
    try:
        fields = _with_normalised_keys(
            json.loads(delivery.json_data, parse_int=str, parse_float=str)
        )
    except (ValueError, RecursionError):
        raise InvalidInput(f"{where}: jsonData is not the text of a JSON object") from None
    try:
        return as_line(fields.get("id"))
    except ValueError:
        raise InvalidInput(f"{where}: jsonData has no usable id") from None


def _read_scheduled_data(value: object) -> tuple[str, list[Transfer]]:
    """Return the data type and the successful transfers of one entry of `scheduledDatas`."""
    fields = _with_normalised_keys(value)
    data_type = read_at("dataType", as_line, fields.get("datatype")).lower()
    if data_type not in DATA_TYPES:
        advice = suggestion(data_type, DATA_TYPES)
        raise FieldError(f"{quoted(data_type)} is unknown; {advice}", "dataType")
    delivered = (each for result in _read_list(fields, "results", _read_result) for each in result)
    return data_type, [Transfer(data_type, *each) for each in delivered if each[1]]


def _read_result(value: object) -> list[tuple[str, str]]:
    """Return the cluster ids and `jsonData` of one result, or nothing if it failed."""
    fields = _with_normalised_keys(value)
    # A service written in Go leaves `status` out when it is false.
    status = fields.get("status")
    succeeded = not is_null(status) and read_at("status", as_flag, status)
    return _read_list(fields, "clusters", _read_cluster) if succeeded else []


def _read_cluster(value: object) -> tuple[str, str]:
    fields = _with_normalised_keys(value)
    data = fields.get("jsondata")
    # A value that is not text is turned into text here and checked in `apply`, where an error can
    # name the job and the platform.
    text = "" if is_null(data) else data if isinstance(data, str) else json.dumps(data, default=str)
    return read_at("clusterID", as_line, fields.get("clusterid")), text.strip()


def _with_normalised_keys(value: object) -> dict[str, object]:
    """Return a mapping with its keys in lower case and without underscores."""
    fields: dict[str, object] = {}
    for key, entry in () if value is None else as_mapping(value).items():
        if (normalised := key.lower().replace("_", "")) in fields:
            raise FieldError("is repeated, in another letter case", key)
        fields[normalised] = entry
    return fields


def _read_list(fields: Mapping[str, object], key: str, read: Callable[[object], T]) -> list[T]:
    """Read each item of the list under `key`. A missing list counts as empty."""

    def read_all(items: object) -> list[T]:
        if not isinstance(items, list | tuple):
            raise ValueError("expected a list")
        return [read_at(index, read, item) for index, item in enumerate(items)]

    items = fields.get(key.lower())
    return [] if is_null(items) else read_at(key, read_all, items)
