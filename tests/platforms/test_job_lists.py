import pytest

from pcm.platforms import AttemptState, Kind, Sighting, Unreachable
from pcm.platforms.job_lists import (
    FULL_READ_SECONDS,
    ActiveJobTracker,
    Page,
    Row,
    jobs_named,
    jobs_with_prefix,
    walk,
)


def row(id, created=1, state=AttemptState.SUCCEEDED):
    return Row(Sighting(id=id, name=f"pcm{id}", kind=Kind.TRAIN, state=state, word=None), created)


def search(pages):
    return jobs_named("pcmx", list(walk(lambda number, _: pages[number - 1])))


def test_a_list_with_no_total_is_read_to_an_empty_page():
    pages = [Page([row("a")], None), Page([row("x")], None), Page([], None)]
    assert [each.id for each in search(pages)] == ["x"]


@pytest.mark.parametrize(
    ("pages", "reason"),
    [
        ([Page([row("a"), None], 2)], "could not be read"),
        ([Page([None, None], 2, names=["bobs", "pcmx"])], "could not be read"),
        ([Page([None, None], 2, names=["bobs", None])], "could not be read"),
        ([Page([row("a")], 3), Page([row("b")], 2)], "shrank"),
        ([Page([row("a")], 2), Page([], 2)], "ended before"),
        ([Page([row("a")], 2), Page([row("a")], 2)], "same page twice"),
    ],
)
def test_a_search_that_may_have_missed_the_job_does_not_say_absent(pages, reason):
    with pytest.raises(Unreachable, match=reason):
        search(pages)


def test_an_unreadable_entry_that_has_another_name_hides_nothing():
    pages = [Page([row("a"), None], 2, names=["pcma", "bobs"])]
    assert search(pages) == []
    assert [each.id for each in jobs_with_prefix("pcm", pages)] == ["a"]
    with pytest.raises(Unreachable):
        jobs_with_prefix("bob", pages)


def test_a_job_that_appears_deep_in_the_list_is_seen_at_the_next_full_read():
    now, pages = [0], [Page([row("new", 90_000)], 3), Page([row("old", 500)], 3)]
    tracker = ActiveJobTracker("pcm", lambda whole: pages, lambda jobs: (), clock=lambda: now[0])
    assert tracker.active() == []
    pages.append(Page([row("late", 400, AttemptState.RUNNING)], 3))
    assert tracker.active() == []
    now[0] = FULL_READ_SECONDS
    assert [each.id for each in tracker.active()] == ["late"]
