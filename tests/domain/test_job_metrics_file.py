import json

import pytest

from pcm.domain.transfers.metrics import MAX_METRICS, MAX_METRICS_BYTES, read_metrics


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_numbers_are_read_in_any_encoding_that_json_allows(encoding):
    text = '{"损失": 1e-4,\r\n "epochs": 3}\r\n'
    assert read_metrics(text.encode(encoding)) == ({"损失": 0.0001, "epochs": 3}, None)


@pytest.mark.parametrize(
    "entry",
    [
        '"x": NaN',
        '"x": 1e999',
        f'"x": {"9" * 5000}',
        '"x": true',
        '"x": "0.5"',
        '"x": {"y": 1}',
        '"": 1',
        '"\\u0000": 1',
        '"\\ud800": 1',
        f'"{"n" * 256}": 1',
    ],
    ids=lambda entry: entry[:20],
)
def test_anything_but_a_finite_number_with_a_plain_name_is_left_out(entry):
    values, problem = read_metrics(f'{{"loss": 1, {entry}}}'.encode())
    assert values == {"loss": 1}
    assert problem.startswith("left out")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'{"loss": NaN, "tag": "a"}', "'loss', which is NaN, and 1 more"),
        (b'{"loss": -Infinity}', "'loss', which is infinite"),
        (b'{"val": {"f1": 0.5}}', "'val', which is nested"),
        (b'{"loss": "0.5"}', "'loss', which is not a number"),
    ],
)
def test_the_note_says_what_is_wrong_with_the_first_entry_left_out(data, words):
    assert read_metrics(data).problem == f"left out of the metrics {words}"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "not valid JSON"),
        (b"{'loss': 1}", "not valid JSON"),
        (b'{"a": 1}\n{"a": 2}', "not valid JSON"),
        (b'{"\xff": 1}', "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[1]", "must be an object"),
        (b" " * MAX_METRICS_BYTES + b"{}", "larger than 1 MiB"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_file_gives_its_cause_and_no_metrics(data, words):
    values, problem = read_metrics(data)
    assert (values, words in problem) == ({}, True)


def test_only_so_many_metrics_are_kept():
    values, problem = read_metrics(json.dumps({f"m{n}": n for n in range(1000)}).encode())
    assert (len(values), str(MAX_METRICS) in problem) == (MAX_METRICS, True)
