"""Nothing that a release offered has gone. The files in `released` list what that is."""

import pytest

from tests.compatibility.surface import collecting, comparison

_MOST_SHOWN = 60


@pytest.fixture(scope="module")
def declared():
    return collecting.collect(collecting.DECLARED)


def check(part, collected):
    __tracebackhide__ = True
    released = comparison.read(part)
    assert released, f"released/{part}.txt is missing or empty"
    problems = comparison.breaks(released, collected.lines)
    if len(problems) > _MOST_SHOWN:
        problems[_MOST_SHOWN:] = [f"and {len(problems) - _MOST_SHOWN} more"]
    if collected.failure:
        problems.insert(0, f"collectors/{part}.py stopped early:\n{collected.failure}")
    if problems:
        heading = f"This breaks what released/{part}.txt promises:"
        pytest.fail("\n".join([heading, *problems]), pytrace=False)


@pytest.mark.parametrize("part", collecting.DECLARED)
def test_the_code_declares_all_that_was_released(declared, part):
    check(part, declared[part])


def test_an_installation_gives_out_all_that_was_released(redis_server):
    for part, collected in collecting.collect(collecting.OBSERVED, redis_server.url).items():
        check(part, collected)


def test_each_list_is_sorted_and_has_a_collector():
    files = sorted(comparison.RELEASED.iterdir())

    assert [file.stem for file in files] == sorted([*collecting.DECLARED, *collecting.OBSERVED])
    for file in files:
        assert file.read_text().splitlines() == sorted(comparison.read(file.stem))
