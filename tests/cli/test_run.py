import json
import os
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from pcm.emulators.faults import HttpError
from pcm.emulators.octopus import OctopusEmulator
from tests.support.cluster import QUICK

EXAMPLE = Path(__file__).parents[2] / "examples/train/job.yaml"


def test_the_example_trains_with_no_configuration_and_no_word_of_celery(pcm, client):
    done = pcm("run", str(EXAMPLE))

    (job,) = client.list()
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].startswith("Saved the weights")
    notice, *lines = done.stderr.splitlines()
    *progress, outputs = (line for line in lines if not line.startswith("pcm: metrics: "))
    assert progress[-1] == f"pcm: {job.id} succeeded"
    assert outputs.endswith(f"fetch them with `pcm download {job.id}`")
    assert "created a private database" in notice
    assert all(line.startswith(f"pcm: {job.id} ") for line in progress)
    assert not client.platforms()[0].served


def test_a_failed_job_exits_1_with_its_whole_log_on_stderr_beside_the_json(pcm):
    done = pcm("run", "-", "--json", input="command: seq 300000; exit 7")

    job = json.loads(done.stdout)
    assert (done.returncode, job["state"], job["attempts"][0]["exit_code"]) == (1, "failed", 7)
    assert [line for line in done.stderr.split("\n") if line.isdecimal()][-1] == "300000"


def test_a_failure_is_stated_once_by_run_and_by_status(pcm, client):
    done = pcm("run", pcm.job(command="exit 2"))

    (job,) = client.list()
    (attempt,) = job.attempts
    assert done.stderr.splitlines()[-1] == f"pcm: {job.id} failed on local: exit code 2"
    assert pcm("status", job.id).stdout.splitlines()[-1] == (
        f"attempt\tfailed on local (local job {attempt.remote_id}): exit code 2;"
        f" {attempt.spec.describe()}"
    )


def test_the_log_passes_through_unchanged_in_an_ascii_locale(pcm):
    ascii_only = {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    done = pcm("run", pcm.job(command=r"printf '训练\033[1m[b]'"), env=ascii_only)
    assert (done.returncode, done.stdout) == (0, "训练\x1b[1m[b]")


def test_a_closed_pipe_does_not_leave_the_job_unattended(pcm, client):
    reading, writing = os.pipe()
    os.close(reading)
    done = pcm("run", pcm.job(command="echo a; sleep 1; echo b"), stdout=writing)
    os.close(writing)

    assert (done.returncode, client.list()[0].state) == (0, "succeeded")
    assert done.stderr.count("without its log") == 1


@pytest.mark.parametrize("killed", [False, True])
def test_a_waiting_run_takes_over_the_workers(pcm, killed):
    pcm.configure()
    (first_job, first_gate), (second_job, second_gate) = pcm.gated_job(), pcm.gated_job()
    first = pcm.start("run", first_job)
    first.expect("begun")
    second = pcm.start("run", second_job)
    second.expect("begun")
    assert "took over" not in second.stderr

    if killed:
        first.process.kill()
    else:
        first_gate.touch()
        assert first.finish() == 0
        assert "1 job still active" in first.stderr
    second.expect("took over the workers")
    second_gate.touch()

    assert (second.finish(), second.stdout) == (0, "begun\ndone\n")
    assert [len(job["attempts"]) for job in pcm.json("list")] == [1, 1]


def test_a_run_takes_over_from_a_killed_worker_process(pcm):
    pcm.configure()
    up = pcm.up()
    file, gate = pcm.gated_job()
    run = pcm.start("run", file)
    run.expect("begun")

    os.kill(json.loads(up.stdout)["worker_pid"], signal.SIGKILL)
    gate.touch()

    assert (run.finish(), run.stdout) == (0, "begun\ndone\n")
    assert up.finish() == 1
    assert "the workers ended (signal 9)" in up.stderr


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm"])
def test_an_interrupt_stops_the_job_and_waits_for_confirmation(pcm, client, how):
    run = pcm.start("run", pcm.gated_job()[0])
    run.expect("begun")

    run.ctrl_c() if how == "ctrl-c" else run.process.terminate()

    assert (run.finish(), client.list()[0].state) == (1, "stopped")
    assert "took over" not in run.stderr


def test_a_second_interrupt_exits_and_says_that_the_job_may_still_run(pcm):
    with OctopusEmulator(run_for=None) as emu:
        pcm.configure(platforms={"east": QUICK | emu.settings()})
        run = pcm.start("run", "--json", pcm.octopus_job())
        run.expect("running on east")
        emu.faults.outage = True
        run.ctrl_c()
        run.expect("not confirmed yet")
        run.ctrl_c()

        assert run.finish() == 130
        assert "may still run" in json.loads(run.stdout)["error"]["message"]
        assert pcm.json("list")[0]["state"] == "stopping"


def test_a_log_that_cannot_be_fetched_does_not_hold_up_the_outcome(pcm):
    with OctopusEmulator(run_for=None) as emu:
        pcm.configure(platforms={"east": QUICK | emu.settings()})
        run = pcm.start("run", pcm.octopus_job())
        run.expect("running on east")
        emu.faults.inject(HttpError(500), on="logs", times=None)
        emu.finish(emu.jobs()[0].id, "succeeded")

        assert run.finish() == 0
        assert "the log may be incomplete" in run.stderr


def test_a_run_outlasts_a_restart_of_the_database(pcm, own_postgres):
    pcm.configure(database_url=own_postgres.url)
    assert pcm("db", "upgrade").returncode == 0
    file, gate = pcm.gated_job()
    run = pcm.start("run", file)
    run.expect("begun")

    own_postgres.stop()
    run.expect("still trying")
    gate.touch()
    own_postgres.start()

    assert (run.finish(), run.stdout) == (0, "begun\ndone\n")


def test_following_ends_when_a_newer_release_makes_the_job_unreadable(pcm, client):
    run = pcm.start("run", pcm.gated_job()[0])
    run.expect("begun")
    (job,) = client.list()
    logs, events = (pcm.start(command, "-f", job.id) for command in ("logs", "events"))
    logs.expect("begun")
    events.expect("running")

    with closing(sqlite3.connect(Path(os.environ["PCM_HOME"], "pcm.db"), 60)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
        db.execute("UPDATE jobs SET document = json_set(document, '$.colour', 'red')")

    for command in (run, logs, events):
        assert command.finish() == 1
        assert command.stderr.count("pcm: the database was upgraded to schema 9999 ") == 1
    assert run.stderr.endswith(f"; the job may still run: see `pcm status {job.id}`\n")


def test_workers_that_die_at_start_give_one_message_and_leave_no_job(pcm, client, tmp_path):
    (tmp_path / "celeryconfig.py").write_text("raise ImportError('a broken installation')")
    pcm.configure()

    done = pcm("run", pcm.job(command="true"), env={"PYTHONPATH": str(tmp_path)})

    assert (done.returncode, client.list()) == (1, [])
    assert done.stderr == (
        "pcm: the workers did not start (exit status 1): ImportError: a broken installation\n"
    )
