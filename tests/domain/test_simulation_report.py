from collections import Counter

from pcm.domain.simulation.jobs import Start, TraceJob
from pcm.domain.simulation.report import summarise


def start(wait, *, user="a", cards=1, submitted=1000, run_time=10):
    return Start(TraceJob(1, user, submitted, cards, None, run_time), submitted + wait)


def test_the_p95_is_the_wait_that_95_in_100_jobs_did_not_exceed():
    report = summarise([start(wait) for wait in range(100, 0, -1)], 10, Counter())
    waits = report.mean_wait_seconds, report.p95_wait_seconds, report.worst_wait_seconds
    assert waits == (50.5, 95, 100)


def test_a_large_job_needs_half_of_the_pool_or_more():
    starts = [start(1000, cards=4), start(10, cards=5), start(30, cards=9)]
    assert summarise(starts, 10, Counter()).large_jobs_mean_wait_seconds == 20
    assert summarise(starts, 11, Counter()).large_jobs_mean_wait_seconds == 30
    assert summarise(starts, 19, Counter()).large_jobs_mean_wait_seconds is None


def test_each_user_counts_once_for_the_median():
    starts = [*[start(900, user="busy")] * 5, start(0, user="b"), start(20, user="b"), start(1)]
    assert summarise(starts, 10, Counter()).median_user_mean_wait_seconds == 10


def test_utilisation_runs_from_the_first_submit_to_the_last_end():
    starts = [start(20, cards=2, run_time=80), start(0, submitted=1050, cards=4)]
    assert summarise(starts, 10, Counter()).utilisation == 0.2
