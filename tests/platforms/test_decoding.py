import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.platforms import Unreachable
from pcm.platforms.messages import Reply, Request


def read(body):
    return Reply(Request("GET", "/jobs"), 200, {}, body).json()


@pytest.mark.parametrize(
    ("written", "name"),
    [
        ("训练".encode("gbk"), "\u0475\ufffd\ufffd"),
        ("训".encode()[:2], "\ufffd"),
        (b"a\tb\x01", "a\tb\x01"),
        (rb"\ud83d!", "\ufffd!"),
        (rb"\uDE00\ud83d\ude00", "\ufffd😀"),
        (rb"\\ud83d", r"\ud83d"),
    ],
)
def test_another_persons_text_spoils_no_other_entry(written, name):
    assert read(b'[{"name": "%s"}, {"name": "ours"}]' % written) == [
        {"name": name},
        {"name": "ours"},
    ]


@given(st.text(st.sampled_from('\\ud8cD0"😀训\n')), st.booleans())
def test_valid_text_is_read_unchanged(text, escaped):
    assert read(json.dumps(text, ensure_ascii=escaped).encode()) == text


@pytest.mark.parametrize("body", [b"", b"\xff\xfe", b'{"jobs": [\xff]}', b'{"jobs": ['])
def test_a_body_that_is_not_json_is_still_no_answer(body):
    with pytest.raises(Unreachable, match="not JSON"):
        read(body)
