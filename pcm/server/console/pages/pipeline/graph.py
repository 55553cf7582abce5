"""Lays out a pipeline's steps in columns, so that every line runs from left to right.

A line that passes a column gets a slot of its own there, and so never runs behind a step.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from pcm.domain.jobs.pipelines import PipelineStep

BOX_WIDTH, BOX_HEIGHT = 168, 46
_COLUMN_GAP, _ROW_GAP, _PASSING_HEIGHT = 44, 12, 4
_MOST_SEGMENTS = 400


class _Slot(NamedTuple):
    """A step's box in its own column, or the line from it where that passes a later column."""

    step: str
    column: int


class Box(NamedTuple):
    step: PipelineStep
    x: int
    y: int


@dataclass(frozen=True)
class Graph:
    width: int
    height: int
    boxes: list[Box]
    lines: list[str]
    """Each is the `d` of an SVG path."""
    box_size = BOX_WIDTH, BOX_HEIGHT


def graph_of(steps: Sequence[PipelineStep]) -> Graph | None:
    """Lay out steps that each follow those they wait for. Return None for no lines or too many."""
    column_of: dict[str, int] = {}
    for step in steps:
        column_of[step.name] = max((column_of[each] + 1 for each in step.after), default=0)
    sources: dict[_Slot, set[_Slot]] = {_Slot(*each): set() for each in column_of.items()}
    for earlier, later in _direct_dependencies(steps):
        route = [_Slot(earlier, n) for n in range(column_of[earlier], column_of[later])]
        for left, right in pairwise([*route, _Slot(later, column_of[later])]):
            sources.setdefault(right, set()).add(left)
    if not 0 < sum(map(len, sources.values())) <= _MOST_SEGMENTS:
        return None

    def height_of(slot: _Slot) -> int:
        return BOX_HEIGHT if column_of[slot.step] == slot.column else _PASSING_HEIGHT

    # Each column is centred on 0, in the order of the average height of what its slots come from.
    middle: dict[_Slot, int] = {}
    columns, height = max(column_of.values()) + 1, 0
    for column in range(columns):
        slots = [slot for slot in sources if slot.column == column]
        slots.sort(key=lambda slot: fmean([middle[each] for each in sources[slot]] or [0]))
        total = sum(height_of(slot) + _ROW_GAP for slot in slots)
        top, height = -total // 2, max(height, total)
        for slot in slots:
            middle[slot] = top + (height_of(slot) + _ROW_GAP) // 2
            top += height_of(slot) + _ROW_GAP

    def at(slot: _Slot) -> tuple[int, int]:
        return 2 + slot.column * (BOX_WIDTH + _COLUMN_GAP), middle[slot] + height // 2

    boxes = []
    for step in steps:
        x, y = at(_Slot(step.name, column_of[step.name]))
        boxes.append(Box(step, x, y - BOX_HEIGHT // 2))
    lines = [
        _line(at(left), at(right), passes=height_of(right) == _PASSING_HEIGHT)
        for right, lefts in sources.items()
        for left in sorted(lefts)
    ]
    return Graph(columns * (BOX_WIDTH + _COLUMN_GAP) - _COLUMN_GAP + 4, height, boxes, lines)


def _direct_dependencies(steps: Sequence[PipelineStep]) -> list[tuple[str, str]]:
    """Return pairs of a step and one that waits for it, but none that other pairs imply."""
    ancestors: dict[str, set[str]] = {}
    pairs = []
    for step in steps:
        implied = set[str]().union(*(ancestors[each] for each in step.after))
        pairs += [(each, step.name) for each in step.after if each not in implied]
        ancestors[step.name] = implied | set(step.after)
    return pairs


def _line(left: tuple[int, int], right: tuple[int, int], *, passes: bool) -> str:
    (start, from_y), (end, to_y) = (left[0] + BOX_WIDTH, left[1]), right
    bend = (start + end) // 2
    curve = f"M{start} {from_y}C{bend} {from_y} {bend} {to_y} {end} {to_y}"
    return curve + (f"h{BOX_WIDTH}" if passes else "m-6 -4l6 4l-6 4")
