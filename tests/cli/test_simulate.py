import gzip
import subprocess
from pathlib import Path

import pytest

from pcm.cli.starts_file import starts_file
from tests.support.shell import PCM
from tests.support.traces import job_line

# On 4 cards there is only one sensible order: job 12 waits until job 11 is cut at its limit.
TRACE = (
    job_line(11, submit=100, run=9000, cards=4, limit=7200, user=1)
    + job_line(12, submit=3700, run=900, cards=1, user=2)
    + job_line(13, submit=9000.5, run=99.5, cards=2, limit=600, user=2)
    + job_line(14, cards=5)
    + job_line(15, run=0)
)
SIMULATE = ("simulate", "t.swf", "--cards", "4")


@pytest.fixture
def trace(isolated):
    path = Path("t.swf")
    path.write_text(TRACE)
    return path


def test_the_report_and_the_starts(pcm, trace):
    Path("out.csv").write_text("an earlier, longer result\n" * 10)

    assert pcm.json(*SIMULATE, "--starts", "out.csv") == {
        "cards": 4,
        "jobs": 3,
        "jobs_without_limit": 1,
        "left_out": {"no_submit_time": 0, "no_run_time": 1, "no_size": 0, "larger_than_pool": 1},
        "users": 2,
        "large_jobs": 2,
        "mean_wait_seconds": 1200,
        "p95_wait_seconds": 3600,
        "worst_wait_seconds": 3600,
        "large_jobs_mean_wait_seconds": 0,
        "median_user_mean_wait_seconds": 900,
        "utilisation": pytest.approx((4 * 7200 + 900 + 2 * 99.5) / (4 * 9000)),
    }
    assert Path("out.csv").read_bytes() == b"job,start\n11,100\n12,7300\n13,9000.5\n"


def test_a_pipe_gets_the_report_and_no_bar(pcm):
    done = pcm("simulate", "-", "--cards", "4", input=TRACE)

    fields = dict(line.split("\t") for line in done.stdout.splitlines())
    assert (done.returncode, done.stderr) == (0, "")
    assert fields["left out"] == "2: 1 with no run time, 1 larger than the pool"
    assert fields["worst wait"] == "1.00 h (3,600 s)"


def test_a_terminal_gets_a_progress_bar(pcm, trace):
    trace.write_bytes(gzip.compress(TRACE.encode()))
    shown = pcm.on_terminal(*SIMULATE)
    assert "3/3  jobs started" in shown
    assert "mean wait" in shown


def test_it_uses_no_configuration_and_no_database(pcm, trace):
    Path("pcm.yaml").write_text("not: [valid")
    done = pcm(*SIMULATE, env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"sqlalchemy", "celery", "requests"}


def test_a_malformed_trace_is_refused_with_its_line_and_nothing_is_written(pcm, trace):
    trace.write_text(TRACE + job_line(16, run="soon"))
    error = pcm.json(*SIMULATE, "--starts", "out.csv", status=2)["error"]
    assert error["message"] == "t.swf:6: field 4 (run time) must be a number, not 'soon'"
    assert not Path("out.csv").exists()


def test_a_trace_that_would_outlast_the_calendar_is_refused(pcm, trace):
    trace.write_text("".join(job_line(number, run=10**10, cards=4) for number in range(1, 31)))
    assert "thousands of years" in pcm.json(*SIMULATE, status=2)["error"]["message"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("no/such/folder.csv", "No such file or directory"),
        (".", "Is a directory"),
        ("-", "expected a file name"),
        ("./t.swf", "is the trace itself"),
        ("link.csv", "is the trace itself"),
    ],
)
def test_a_bad_starts_path_is_refused_before_the_replay(pcm, trace, path, cause):
    Path("link.csv").symlink_to(trace)
    done = pcm(*SIMULATE, "--starts", path)
    assert (done.returncode, done.stdout, trace.read_text()) == (2, "", TRACE)
    assert cause in done.stderr


def test_a_trace_on_standard_input_is_not_overwritten(trace):
    with trace.open() as redirected:
        command = [*PCM, "simulate", "-", "--cards", "4", "--starts", trace]
        done = subprocess.run(command, stdin=redirected, capture_output=True, check=False)
    assert (done.returncode, trace.read_text()) == (2, TRACE)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs /dev/full")
def test_the_report_is_printed_even_if_the_disk_is_full(pcm, trace):
    done = pcm(*SIMULATE, "--starts", "/dev/full")
    assert (done.returncode, "mean wait" in done.stdout) == (1, True)
    assert "No space left" in done.stderr


def test_an_interrupted_replay_leaves_the_starts_path_as_it_was(trace):
    Path("old.csv").write_text("kept")
    for path in ("old.csv", "new.csv"):
        with pytest.raises(KeyboardInterrupt), starts_file(path, str(trace)):
            raise KeyboardInterrupt
    assert (Path("old.csv").read_text(), Path("new.csv").exists()) == ("kept", False)
