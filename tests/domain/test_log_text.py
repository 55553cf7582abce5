from hypothesis import given
from hypothesis import strategies as st

from pcm.domain.jobs import log_text

fragments = st.one_of(
    st.text().map(str.encode), st.binary(), st.sampled_from(["训练".encode("gbk"), b"\0", b"\r"])
)


def read_as_it_grows(data, sizes):
    text, offset = "", 0
    for size in sorted(sizes):
        words, used = log_text.decode(data[offset:size], last=False)
        text, offset = text + words, offset + used
    return text + log_text.decode(data[offset:], last=True)[0]


def test_chinese_text_split_at_any_byte_is_intact():
    text = "第 1 轮\r损失 0.5 🚀\n"
    data = text.encode()

    assert {read_as_it_grows(data, [cut]) for cut in range(len(data) + 1)} == {text}


@given(st.lists(fragments).map(b"".join), st.lists(st.integers(0, 100)))
def test_reading_in_pieces_gives_what_reading_at_once_does(data, sizes):
    assert read_as_it_grows(data, sizes) == data.decode(errors="replace")
