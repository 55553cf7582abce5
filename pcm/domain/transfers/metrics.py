"""Reads the `metrics.json` that a job leaves among its outputs: an object of names and numbers."""

import json
import math
from typing import NamedTuple

from pcm.domain.parsing.field_errors import quoted
from pcm.domain.parsing.fields import MAX_LABEL_LENGTH

METRICS_FILE = "metrics.json"
MAX_METRICS_BYTES = 2**20
MAX_METRICS = 200


class Metrics(NamedTuple):
    values: dict[str, float]
    problem: str | None = None
    """What was wrong with the file, or what was left out of `values`."""


def read_metrics(data: bytes) -> Metrics:
    """Return the file's finite numbers. A bad file gives a problem, because the job has ended."""
    if len(data) > MAX_METRICS_BYTES:
        return Metrics({}, f"{METRICS_FILE} was not read, because it is larger than 1 MiB")
    try:
        entries = json.loads(data, parse_int=float)
    except (ValueError, RecursionError) as error:
        return Metrics({}, f"{METRICS_FILE} is not valid JSON: {error}")
    if not isinstance(entries, dict):
        return Metrics({}, f'{METRICS_FILE} must be an object, such as {{"loss": 0.25}}')
    values = {name: value for name, value in entries.items() if not _why_not_metric(name, value)}
    if len(values) > MAX_METRICS:
        kept = dict(list(values.items())[:MAX_METRICS])
        return Metrics(kept, f"only the first {MAX_METRICS} numbers of {METRICS_FILE} are metrics")
    if others := [name for name in entries if name not in values]:
        more = f", and {len(others) - 1} more" if len(others) > 1 else ""
        why = _why_not_metric(others[0], entries[others[0]])
        return Metrics(values, f"left out of the metrics {quoted(others[0])}, which {why}{more}")
    return Metrics(values)


def _why_not_metric(name: str, value: object) -> str | None:
    if isinstance(value, dict | list):
        return "is nested"
    if not isinstance(value, float):
        return "is not a number"
    if not math.isfinite(value):
        return "is NaN" if math.isnan(value) else "is infinite"
    if not (name.isprintable() and 0 < len(name) <= MAX_LABEL_LENGTH):
        return f"is not a name of 1 to {MAX_LABEL_LENGTH} printable characters"
    return None
