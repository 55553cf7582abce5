import gzip

import pytest

from pcm import InvalidInput
from pcm.domain.simulation import swf
from pcm.domain.simulation.jobs import TraceJob
from tests.support.traces import job_line

TEXT = (
    "; Installation: Kungliga Tekniska högskolan\n"
    + job_line(1, submit=10, run=50, cards=2, limit=60, user=7)
    + job_line(2, submit=20.5, run=30, cards=4, user=8)
)
JOBS = [TraceJob(1, "7", 10, 2, 60, 50), TraceJob(2, "8", 20.5, 4, None, 30)]


def read(data, cards=8):
    return swf.read_trace(data.encode() if isinstance(data, str) else data, "t.swf", cards)


def refusal(data):
    with pytest.raises(InvalidInput) as raised:
        read(data)
    return str(raised.value)


SAVED_AS = {
    "plain": TEXT.encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "UTF-16 with no mark": TEXT.encode("utf-16-le"),
    "Latin-1": TEXT.encode("latin-1"),
    "CRLF and Ctrl-Z": TEXT.replace("\n", "\r\n").encode() + b"\x1a",
    "CR": TEXT.replace("\n", "\r").encode(),
    "tabs": TEXT.replace(" ", "\t").encode(),
    "padded": TEXT.replace("\n", "  \n\n  ").encode(),
    "no last newline": TEXT.rstrip().encode(),
    "unsorted": "\n".join(reversed(TEXT.splitlines())).encode(),
    "from a data frame": TEXT.replace(" -1", " -1.0").replace(" 7 ", " 7.0 ").encode(),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_trace_gives_the_same_jobs_however_it_was_saved(form):
    assert read(SAVED_AS[form]).jobs == JOBS


@pytest.mark.parametrize(("requested", "cards"), [(3, 3), (-1, 4), (0, 4)])
def test_the_size_is_the_requested_processors_or_else_the_allocated(requested, cards):
    assert read(job_line(1, cards=requested, allocated=4)).jobs[0].cards == cards


@pytest.mark.parametrize(
    ("requested", "limit", "run_time"), [(40, 40, 40), (60, 60, 50), (0, None, 50), (-1, None, 50)]
)
def test_a_run_is_cut_at_its_limit_if_it_has_one(requested, limit, run_time):
    [job] = read(job_line(1, run=50, limit=requested)).jobs
    assert (job.limit, job.run_time) == (limit, run_time)


def test_jobs_that_cannot_be_replayed_are_counted_by_cause():
    odd = [{"run": 0}, {"run": -1}, {"cards": -1}, {"cards": 9}, {"submit": -1}, {"cards": 8}]
    trace = read("".join(job_line(number, **each) for number, each in enumerate(odd, 1)))

    assert [job.number for job in trace.jobs] == [6]
    assert swf.describe_left_out(trace.left_out) == (
        "1 with no submit time, 2 with no run time, 1 with no size, 1 larger than the pool"
    )


def test_the_parts_of_a_suspended_run_are_not_further_jobs():
    parts = job_line(1, run=30, status=2) + job_line(1, submit=-1, run=20, status=3)
    trace = read(job_line(1, run=50) + parts)
    assert ([job.run_time for job in trace.jobs], trace.left_out) == ([50], {})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("3 0 0 5", "has 18 numbers between spaces, but this has 4"),
        (job_line(3).rstrip() + " 0", "but this has more"),
        (job_line(3).replace(" ", ","), "looks like CSV"),
        ("# A note", "a comment starts with ;"),
        ("PK\x03\x04\0\0", "not plain text"),
        (job_line(1), "job 1 is also on line 2"),
        (job_line(3, run="nan"), "field 4 (run time) must be a number, not 'nan'"),
        (job_line(3, limit="inf"), "field 9 (requested time) must be a number"),
        (job_line(3, run="1,5"), "must be a number, not '1,5'"),
        (job_line(3, user="\x1b[2J"), r"field 12 (user) must be a number, not '\x1b[2J'"),
        (job_line(3, submit="1e999"), "field 2 (submit time) must be from 0 to 10,000,000,000"),
        (job_line(3, run=-5), "or -1, not '-5'"),
        (job_line(3, cards=1.5), "must be a whole number"),
        pytest.param(job_line("9" * 5000), "field 1 (job number) must be from 0", id="long"),
    ],
)
def test_a_malformed_line_is_refused_with_its_number_and_cause(line, cause):
    message = refusal((TEXT + line).replace("\n", "\r\n"))
    assert message.startswith("t.swf:4: ")
    assert cause in message
    assert len(message) < 200


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "the trace has no jobs"),
        ("; Version: 2.2\n", "the trace has no jobs"),
        (
            job_line(1, cards=9),
            "the trace has no jobs that can be replayed (1 larger than the pool)",
        ),
        (SAVED_AS["gzip"][:-12], "the gzip file is damaged or incomplete"),
    ],
    ids=["empty", "only comments", "all left out", "cut short"],
)
def test_a_trace_with_nothing_to_replay_is_refused(data, cause):
    assert refusal(data) == f"t.swf: {cause}"


def test_the_size_limit_applies_after_unpacking():
    megabyte = gzip.compress(b";" * 2**20)
    assert "larger than 128 MiB" in refusal(megabyte * 129)


def test_the_line_limit_is_exact(monkeypatch):
    monkeypatch.setattr(swf, "MAX_LINES", 3)
    assert read(TEXT).jobs == JOBS
    assert "more than 3 lines" in refusal(TEXT + job_line(3))
