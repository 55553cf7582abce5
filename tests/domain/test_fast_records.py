from dataclasses import dataclass

import pytest

from pcm.domain.fast_records import copy_with


@dataclass(frozen=True)
class Point:
    x: int
    y: int


def test_a_copy_has_the_changes_and_leaves_the_original_alone():
    original = Point(1, 2)

    assert (copy_with(original, y=3), original) == (Point(1, 3), Point(1, 2))


def test_a_misspelt_field_is_refused():
    with pytest.raises(TypeError, match="Point has no field 'why'"):
        copy_with(Point(1, 2), x=0, why=3)
