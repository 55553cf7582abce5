import base64
import json
import shlex
from itertools import pairwise
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.domain.secrets.masking import HeldBack, Mask

KEY = "-----BEGIN KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END KEY-----"
AWKWARD = 'it\'s a "p&ss"/wörd\\1'


def masked(values, *pages):
    mask, held, stored = Mask(values), HeldBack(), b""
    for page in pages:
        data, held = mask.page(page, held)
        stored += data
    return stored + mask.page(b"", held, last=True)[0]


@pytest.mark.parametrize(
    ("values", "log", "expected"),
    [
        (["hunter22"], b"a hunter22 b hunter22", b"a *** b ***"),
        (["hunter22"], b"hunter2 \xff hunt", b"hunter2 \xff hunt"),
        (["abcdef", "defghi"], b"<abcdefghi>", b"<***>"),
        (["abcdefgh", "cde"], b"<abcdefgh> <abcde>", b"<***> <ab***>"),
        (["abab"], b"<abababa>", b"<***a>"),
        ([KEY], f"key={KEY}!".encode(), b"key=***!"),
        ([KEY], b"12:00 MIIEvQIBADANBg\r\n12:00 kqhkiG9w0BAQEF\r\n", b"12:00 ***\r\n12:00 ***\r\n"),
        (['{\n"key": "abcd"\n}'], b'{ "key": "abcd" }{}', b"***{}"),
    ],
)
def test_values_are_hidden_wherever_the_pages_end(values, log, expected):
    assert masked(values, *(bytes([each]) for each in log)) == expected
    assert {masked(values, log[:cut], log[cut:]) for cut in range(len(log))} == {expected}


@given(
    st.lists(st.text("ab\n", min_size=1, max_size=6).filter(str.strip), min_size=1, max_size=3),
    st.text("ab\n", max_size=40).map(str.encode),
    st.lists(st.integers(0, 40)),
)
def test_paging_changes_nothing_and_leaves_no_value(values, log, cuts):
    pages = [log[start:stop] for start, stop in pairwise([0, *sorted(cuts), len(log)])]

    stored = masked(values, *pages)

    assert stored == masked(values, log)
    assert not any(value.encode() in stored for value in values)


def test_only_a_possible_start_of_a_value_is_held_back():
    mask = Mask(["hunter22"])

    assert mask.page(b"epoch 1\n") == (b"epoch 1\n", HeldBack())
    assert mask.page(b"key: hunt") == (b"key: ", HeldBack(b"hunt"))


def test_a_log_that_repeats_a_value_without_end_holds_back_little():
    assert Mask(["aaaa"]).page(b"a" * 1000) == (b"***", HeldBack(b"aaa", 3))


@pytest.mark.parametrize(
    "printed",
    [
        json.dumps(AWKWARD),
        repr(AWKWARD),
        shlex.quote(AWKWARD),
        f"'{quote(AWKWARD, safe='')}'",
        f"'{base64.b64encode(AWKWARD.encode()).decode()}'",
        repr(base64.b64encode(f"{AWKWARD}\n".encode()).decode()),
    ],
)
def test_common_escapes_are_hidden(printed):
    assert Mask([AWKWARD]).message(printed)[1:-1] == "***"


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("bad: sk-live-0123…", "bad: ***…"),
        ("bad: sk-live-0123", "bad: ***"),
        ("no disk", "no disk"),
    ],
)
def test_a_message_that_was_cut_short_keeps_no_start_of_a_value(message, expected):
    assert Mask(["sk-live-0123456789", "k-other"]).message(message) == expected


@pytest.mark.parametrize("value", ["sk-live-0123456789", "abababab", "first line\nsecond line"])
def test_a_tail_shows_no_part_of_a_value_wherever_it_starts(value):
    log = f"[{value}] and {value}!".encode()

    for start in range(2, len(value) + 1):
        assert Mask([value]).tail(log[start:], last=True) == b"] and ***!"
    assert Mask([value]).tail(log, last=True) == b"[***] and ***!"
    assert Mask([value]).tail(value[2:-2].encode(), last=True) == b""
    assert Mask([value]).tail(log[:-3], last=False) == b"[***] and "
