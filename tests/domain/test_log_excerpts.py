"""How a log's bytes become lines, and how text is found in them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.domain.jobs import log_excerpts, log_matches
from pcm.domain.jobs.log_excerpts import excerpt, fingerprint, first_lines, last_lines, locate
from pcm.domain.jobs.terminal_text import Run

PARTS = [b"a", b"Err", "训".encode(), b"\n", b"\r", b"\x1b[31m", b"\x1b[0m", b"\xff", b" "]
LOGS = st.lists(st.sampled_from(PARTS), max_size=40).map(b"".join)


def texts(found):
    return ["".join(run.text for run in line.runs) for line in found.lines]


@pytest.mark.parametrize(
    ("data", "shown"),
    [
        (b"one\r\n\ntwo", ["one", "", "two"]),
        (b" 10%\r 50%\r100%\r\ndone\n", ["100%", "done"]),
        (b"\r 10%\r 50%\r\x1b[A\n", [" 50%"]),
        (b"\x1b[2K\x1b[?25la\x00\x07\x08b\tc\x1b(B", ["ab\tc"]),
        (b"\x1b]8;;https://example.org\x1b\\link\x1b]8;;\x07", ["link"]),
        (b"\x1b]0;a title that never ends\nnext", ["0;a title that never ends", "next"]),
        (b"<b>\xff</b>", ["<b>\ufffd</b>"]),
    ],
)
def test_a_line_shows_what_a_terminal_would(data, shown):
    assert texts(excerpt(data, 0, may_grow=False)) == shown


def test_basic_colours_are_kept_until_the_end_of_their_line():
    data = b"\x1b[1;31ma\x1b[22mb\x1b[38;5;1mc\x1b[48;2;1;31;1;92md\x1b[me\x1b[34m\nf"

    first, second = excerpt(data, 0, may_grow=False).lines

    assert first.runs == [
        Run("a", "red", True),
        Run("b", "red"),
        Run("c"),
        Run("d", "green"),
        Run("e"),
    ]
    assert second.runs == [Run("f")]


@given(LOGS, st.integers(1, 9))
def test_following_a_log_shows_the_same_lines_as_opening_it(log, pace):
    shown, resume, stop = [], 0, 0
    for size in range(pace, len(log) + pace, pace):
        found = excerpt(log[resume:size], resume, may_grow=size < len(log))
        shown = (shown[:-1] if resume < stop else shown) + texts(found)
        resume, stop = found.resume, found.stop

    assert shown == texts(excerpt(log, 0, may_grow=False))


def test_a_line_that_never_ends_is_not_sent_again_and_again():
    assert excerpt(b"\r 10%" * 9000, 7, may_grow=True).resume == 7 + 44_996
    assert excerpt(b"x" * 45_000, 7, may_grow=True).resume == 7 + 45_000


def test_an_excerpt_has_a_limited_number_of_whole_lines():
    assert last_lines(b"ne\ntwo\nthree\n", is_cut=True) == b"two\nthree\n"
    assert first_lines(b"one\ntwo\nthr", is_cut=True) == b"one\ntwo\n"
    assert last_lines("训练".encode()[1:] + b"\n", is_cut=True) == "练\n".encode()
    for trim in (first_lines, last_lines):
        assert trim(b"\n" * 5000, is_cut=False) == b"\n" * log_excerpts.MAX_LINES


def test_the_focus_shows_text_that_was_drawn_over():
    found = excerpt(b"one\nwarning\r100%\n", 10, may_grow=False, focus=16)

    assert texts(found) == ["one", "warning"]
    assert [line.is_focus for line in found.lines] == [False, True]


def test_a_tail_is_located_by_its_fingerprint():
    log = b"\n\none\ntwo\nthree\ntwo\nthree\nfour"

    assert locate(fingerprint(b"two\nthr"), log) == log.rindex(b"two")
    assert locate(fingerprint(b"our"), log) == len(log) - 3
    assert locate(fingerprint(b"five\n"), log) is None
    assert locate("not one", log) is None


@given(LOGS)
def test_each_matching_line_is_found_once_and_can_be_jumped_to(log):
    plain = log.replace(b"\x1b[31m", b"").replace(b"\x1b[0m", b"")

    matches = list(log_matches.find(log_matches.needle_for("ERRa"), log, 100))

    assert len(matches) == sum(b"Erra" in line for line in plain.splitlines())
    for match in matches:
        found = excerpt(log, 100, may_grow=False, focus=match.offset)
        [text] = [x for x, line in zip(texts(found), found.lines, strict=True) if line.is_focus]
        assert (match.text, "Erra" in text) == ("Erra", True)
