"""How a record's fields and declared keys become its JSON, its schema and its decoder."""

import subprocess
import sys
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, Generic, TypeVar

import pytest

from pcm import JobState, Reason
from pcm.domain.catalogue.specs import UNKNOWN_SPEC, Spec
from pcm.domain.json_types import JsonRecord, decode, encode, schemas
from pcm.domain.json_types.keys import SECONDS, Derived, Flattened, Key, Omitted

T = TypeVar("T")


@dataclass(frozen=True)
class Place(JsonRecord):
    city: str
    """Where it is, or None if nobody knows."""


@dataclass(frozen=True)
class Trip(JsonRecord):
    """A journey."""

    place: Place
    length: timedelta | None
    guests: frozenset[str] = frozenset()
    note: str | None = None
    cached: bool = False

    @property
    def alone(self) -> bool:
        """Whether there are no guests."""
        return not self.guests

    _json_keys = (
        Key("seconds", "length", form=SECONDS),
        Flattened("place"),
        ...,
        Key("note", when=lambda trip: trip.note),
        Derived("alone"),
        Omitted("cached"),
    )


@dataclass(frozen=True)
class Batch(JsonRecord, Generic[T]):
    items: list[T]
    first: T | None


TRIP = Trip(Place("Oslo"), timedelta(seconds=1.5), frozenset("cab"))


def test_declared_keys_are_written_in_order_and_read_back():
    data = replace(TRIP, cached=True).to_json()

    expected = {"seconds": 1.5, "city": "Oslo", "guests": ["a", "b", "c"], "alone": False}
    assert list(data.items()) == list(expected.items())
    assert decode(Trip, data) == TRIP
    other = replace(TRIP, length=None, note="by train")
    assert decode(Trip, other.to_json()) == other


def test_the_schema_requires_the_keys_that_are_always_sent_and_has_the_docstrings():
    (root,), components = schemas([Trip])

    assert root == {"$ref": "#/components/schemas/Trip"}
    trip = components["Trip"]
    assert (trip["description"], trip["required"]) == ("A journey.", list(TRIP.to_json()))
    assert trip["properties"]["seconds"] == {"anyOf": [{"type": "number"}, {"type": "null"}]}
    assert trip["properties"]["city"]["description"] == "Where it is, or null if nobody knows."
    assert trip["properties"]["alone"]["description"] == "Whether there are no guests."


def test_a_generic_record_is_named_after_its_argument():
    batch = Batch([TRIP], TRIP)

    assert batch.to_json() == {"items": [TRIP.to_json()], "first": TRIP.to_json()}
    assert decode(Batch[Trip], encode(Batch[Trip], batch)) == batch
    assert list(schemas([Batch[Trip], Batch[str]])[1]) == ["StrBatch", "Trip", "TripBatch"]


@pytest.mark.parametrize(
    ("annotation", "value", "data"),
    [
        (None, None, None),
        (str, "half of a pair: \ud800", "half of a pair: \ud800"),
        (dict[str, str], {"\ud800": "\udfff"}, {"\ud800": "\udfff"}),
        (dict[str, Any] | None, {"a": [1, {"b": None}]}, {"a": [1, {"b": None}]}),
        (dict[JobState, int], {JobState.QUEUED: 1}, {"queued": 1}),
        (tuple[str, ...], ("a",), ["a"]),
        (int | Decimal, 6, 6),
        (int | Decimal, Decimal("-6.00"), "-6.00"),
        (datetime, datetime(2027, 1, 2, 3, 4, 5, 6000, UTC), "2027-01-02T03:04:05.006Z"),
    ],
)
def test_a_plain_value_is_written_and_read_back(annotation, value, data):
    assert encode(annotation, value) == data
    assert repr(decode(annotation, data)) == repr(value)


def test_a_queues_time_limit_may_be_longer_than_a_job_could_ask_for():
    spec = replace(UNKNOWN_SPEC, max_runtime=timedelta(days=3_000_000, minutes=1, milliseconds=5))

    assert decode(Spec, spec.to_json()) == spec


def test_a_key_that_an_older_release_lacks_is_read_as_its_default():
    assert decode(Trip, {"city": "Oslo", "seconds": None}) == Trip(Place("Oslo"), None)


@pytest.mark.parametrize(
    ("annotation", "data", "message"),
    [
        (Trip, {"seconds": 1, "note": "hunter2"}, "city\n  Field required"),
        (Reason, {"code": "hunter2", "message": ""}, "code\n  Input should be"),
        (list[Decimal], ["hunter2"], "0\n  String should match"),
        (datetime, "2027-01-02T03:04:05", "timezone"),
    ],
)
def test_malformed_json_is_refused_without_being_quoted(annotation, data, message):
    with pytest.raises(ValueError, match=message) as caught:
        decode(annotation, data)

    assert "hunter2" not in str(caught.value)


def test_a_mistaken_declaration_is_refused():
    @dataclass
    class Visit:
        city: str
        place: Place
        _json_keys = (Flattened("place"),)

    @dataclass
    class Town:
        __json_name__ = "Place"

    with pytest.raises(TypeError, match="has the key 'city' twice"):
        schemas([Visit])
    with pytest.raises(TypeError, match="both named Place"):
        schemas([Place, Town])
    with pytest.raises(TypeError, match="has no JSON form"):
        schemas([list[bytes]])


def test_importing_pcm_does_not_load_the_codecs():
    code = "import sys, pcm; print('pydantic_core' in sys.modules)"

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
