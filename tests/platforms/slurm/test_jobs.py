from datetime import UTC, datetime

import pytest

from pcm.platforms import Kind, PlatformError
from pcm.platforms.slurm.jobs import read_job, remote_name

START, END = (datetime(2025, 1, 1, hour, tzinfo=UTC) for hour in (1, 2))
UNSET = {"set": False, "infinite": False, "number": 0}


def wrapped(number):
    return {"set": True, "infinite": False, "number": int(number)}


def sighting(**fields):
    times = {"start_time": int(START.timestamp()), "end_time": int(END.timestamp())}
    record = {"job_id": 7, "job_state": "FAILED", "nodes": "n1", **times, **fields}
    return read_job(record, "pcm1").sighting(Kind.TRAIN)


@pytest.mark.parametrize(
    ("word", "state"),
    [
        ("PENDING", "pending"),
        ("CONFIGURING", "pending"),
        ("RUNNING", "running"),
        ("COMPLETED", "succeeded"),
        ("CANCELLED", "stopped"),
        *((word, "failed") for word in ("FAILED", "TIMEOUT", "OUT_OF_MEMORY", "NODE_FAIL")),
        *((word, "failed") for word in ("BOOT_FAIL", "DEADLINE", "PREEMPTED")),
        *((word, None) for word in ("COMPLETING", "SUSPENDED", "HIBERNATING")),
    ],
)
def test_each_state_has_its_meaning_as_a_word_or_a_list(word, state):
    for seen in (sighting(job_state=word), sighting(job_state=[word])):
        assert (seen.word, seen.state) == (word, state)


@pytest.mark.parametrize(
    ("words", "state"),
    [
        (["CANCELLED", "COMPLETING"], None),
        (["COMPLETED", "STAGE_OUT"], None),
        (["NODE_FAIL", "REQUEUED"], "pending"),
        (["RUNNING", "CONFIGURING"], "pending"),
        (["FAILED", "LAUNCH_FAILED"], "failed"),
    ],
)
def test_a_job_is_not_over_while_a_flag_says_that_it_uses_nodes_or_will_run(words, state):
    assert sighting(job_state=words).state == state


@pytest.mark.parametrize(
    ("exit_code", "code", "message"),
    [
        (768, 3, None),
        (9, None, "killed by signal 9"),
        (4021, None, None),
        ({"status": ["ERROR"], "return_code": wrapped(3), "signal": {"id": UNSET}}, 3, None),
        (
            {"status": ["SIGNALED"], "return_code": UNSET, "signal": {"id": wrapped(9)}},
            None,
            "killed by signal 9",
        ),
        ({"status": "SUCCESS", "return_code": 0}, None, None),
    ],
)
def test_a_failure_has_an_exit_code_or_a_signal_but_never_reads_zero(exit_code, code, message):
    seen = sighting(exit_code=exit_code, state_reason="NonZeroExitCode")
    assert (seen.exit_code, seen.message) == (code, message)


def test_a_timeout_says_so_rather_than_naming_its_signal():
    assert sighting(job_state="TIMEOUT", exit_code=15).message == "TIMEOUT"


def test_a_timeout_names_the_limit_that_slurm_gave():
    assert "allowed it 60 min" in sighting(job_state="TIMEOUT", time_limit=wrapped(60)).message


@pytest.mark.parametrize(
    ("reason", "remedy"),
    [
        ("AssocMaxWallDurationPerJobLimit", "shorter max_runtime"),
        ("QOSMaxCpuMinutesPerJobLimit", "shorter max_runtime or smaller"),
        ("QOSMaxGRESPerJob", "smaller resources"),
        ("QOSMinGRES", "larger resources"),
        ("PartitionConfig", "smaller resources"),
        ("PartitionNodeLimit", "resources.nodes"),
        ("QOSNotAllowed", "the platform's qos"),
        ("AssocGrpBillingMinutes", "administrator for more"),
        ("JobHeldAdmin", "scontrol release 7"),
    ],
)
def test_a_job_that_will_not_start_by_itself_names_the_remedy(reason, remedy):
    message = sighting(job_state="PENDING", state_reason=reason).message
    assert message.startswith(f"{reason}: ")
    assert remedy in message


@pytest.mark.parametrize("reason", ["Priority", "QOSMaxJobsPerUserLimit", "QOSGrpGRESRunMinutes"])
def test_a_job_that_only_waits_its_turn_needs_no_remedy(reason):
    assert sighting(job_state="PENDING", state_reason=reason).message == reason


def test_a_job_that_is_held_after_a_failed_launch_says_so():
    seen = sighting(job_state="PENDING", state_description="launch failed requeued held")
    assert "scontrol release 7" in seen.message


def test_forecast_times_are_left_out():
    running, waiting = sighting(job_state="RUNNING"), sighting(job_state="PENDING")
    assert (running.started_at, running.ended_at, waiting.started_at) == (START, None, None)


def test_wrapped_times_are_read():
    seen = sighting(start_time=wrapped(START.timestamp()), end_time=UNSET)
    assert (seen.started_at, seen.ended_at) == (START, None)


def test_a_record_of_slurmdbd_in_v40_is_read():
    record = {
        "job_id": 7,
        "nodes": "n1",
        "state": {"current": ["COMPLETED"], "reason": "None"},
        "time": {"start": int(START.timestamp()), "end": int(END.timestamp())},
        "exit_code": {"status": ["SUCCESS"], "return_code": wrapped(0)},
    }
    seen = read_job(record, "pcm1").sighting(Kind.TRAIN)
    assert (seen.state, seen.exit_code) == ("succeeded", 0)
    assert (seen.started_at, seen.ended_at) == (START, END)


def test_a_record_with_no_state_is_an_error():
    with pytest.raises(PlatformError, match="job_state"):
        read_job({"job_id": 7}, "pcm1")


def test_the_remote_name_survives_a_renaming_and_an_addition_to_the_comment():
    assert remote_name({"name": "renamed", "comment": "pcm:pcm1;site=x"}) == "pcm1"
    assert remote_name({"name": "pcm1", "comment": None}) == "pcm1"
