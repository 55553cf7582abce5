"""`pcm run` for sweeps and pipelines, its wait for outputs, and the overrides of a file."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from pcm.cli import group_follower, run_results
from pcm.cli.group_follower import GroupFollower
from pcm.domain.duties import Duty
from pcm.emulators.faults import HttpError
from pcm.platforms import PlatformError
from tests.support.memory_site import MemorySite, memory_type  # noqa: F401
from tests.support.rig import JOB

PIPELINE = """
name: exp
workdir: project
steps:
  evaluate:
    inputs: {weights: train}
    command: |
      cat "$PCM_INPUT_WEIGHTS/model"
      echo '{"accuracy": 0.75}' > "${PCM_OUTPUT:?}/metrics.json"
  train:
    command: sh train.sh
    params: {lr: 1}
"""


def test_a_pipeline_passes_a_model_on_and_leaves_its_results_ready(pcm, client):
    Path("project").mkdir()
    Path("project/train.sh").write_text(
        'echo "one $1"; printf two; echo "$A" > "${PCM_OUTPUT:?}/model"'
    )
    Path("steps.yaml").write_text(PIPELINE)

    done = pcm("run", "steps.yaml", "--param", "lr=1e-3", "--env", "A=a=b c")

    (pipeline,) = client.pipelines()
    evaluate = client.get(pipeline.jobs[1])
    assert (done.returncode, pipeline.state) == (0, "succeeded")
    assert done.stdout == "[train] one --lr=1e-3\n[train] two\n[evaluate] a=b c\n"
    assert (evaluate.outputs.state, evaluate.metrics) == ("ready", {"accuracy": 0.75})
    assert "[evaluate] metrics: accuracy=0.75" in done.stderr
    assert done.stderr.endswith(f"fetch them with `pcm download {evaluate.id}`\n")
    assert f"==> {evaluate.id} evaluate <==\na=b c\n" in pcm("logs", "exp").stdout
    assert f"step\tevaluate\t{evaluate.id}\tsucceeded\ttrain\t-" in pcm("status", "exp").stdout


@pytest.mark.parametrize("is_step", [False, True])
def test_each_retry_is_announced_once_with_its_cause(pcm, is_step):
    job = {"command": "exit $((PCM_ATTEMPT + 3))", "retries": 2}
    Path("job.json").write_text(json.dumps({"steps": {"train": job}} if is_step else job))

    notes = pcm("run", "job.json").stderr.splitlines()

    assert [each.partition(" was retried after ")[2] for each in notes if "retried" in each] == [
        "it failed on local: exit code 3",
        "it failed on local: exit code 4",
    ]


def test_the_json_of_a_job_has_its_metrics(pcm):
    file = pcm.job(command="""echo '{"loss": 2}' > "${PCM_OUTPUT:?}/metrics.json"; exit 3""")

    job = pcm.json("run", file, status=1)

    assert (job["outputs"]["state"], job["metrics"]) == ("ready", {"loss": 2})


def test_a_sweep_gives_the_sweep_and_fails_if_one_point_does(pcm, client):
    command = (
        """echo got "$@"; echo '{"loss": 1}' > "${PCM_OUTPUT:?}/metrics.json"; [ $1 = --n=1 ]"""
    )

    done = pcm("run", pcm.job(command=command, sweep={"grid": {"n": [1, 2]}}), "--json")

    sweep = json.loads(done.stdout)
    assert (done.returncode, sweep["counts"]) == (1, {"succeeded": 1, "failed": 1})
    assert {"[n=1] got --n=1", "[n=2] got --n=2"} <= set(done.stderr.splitlines())
    assert f"pcm sweep best {sweep['id']}" in done.stderr
    assert [job.metrics for job in client.get_many(sweep["jobs"])] == [{"loss": 1}] * 2


def test_an_interrupt_stops_every_step(pcm, client):
    steps = {"a": {"command": "echo begun; sleep 60"}, "b": {"command": "true", "after": "a"}}
    run = pcm.start("run", pcm.job(steps=steps), "--json")
    run.expect("[a] begun")

    run.ctrl_c()

    assert run.finish() == 1
    assert [step["state"] for step in json.loads(run.stdout)["steps"]] == ["stopped"] * 2
    assert "stopping the pipeline" in run.stderr


@pytest.fixture
def follow(rig, monkeypatch):
    """`follow(ID, between)` follows a group on a clock that only its pauses move."""

    def follow(group_id, between):
        seen = SimpleNamespace(now=0.0, text=[], notes=[], requests=0)

        def sleep(seconds):
            seen.now += seconds
            assert seen.now < 300
            between()
            rig.advance(1)
            rig.step()

        class Counting:
            def __getattr__(self, name):
                seen.requests += 1
                return getattr(rig.client, name)

        clock = SimpleNamespace(sleep=sleep, monotonic=lambda: seen.now)
        monkeypatch.setattr(group_follower, "time", clock)
        output = SimpleNamespace(note=seen.notes.append)
        pcm = SimpleNamespace(client=Counting(), output=output, server=None)
        seen.follower = GroupFollower(pcm, group_id, seen.text.append)
        seen.follower.follow(lambda _: None)
        seen.lines = "".join(seen.text).splitlines()
        return seen

    return follow


def test_a_large_sweep_is_followed_at_a_bounded_rate_and_loses_no_line(east, rig, follow):
    sweep = rig.client.submit_sweep(JOB | {"sweep": {"grid": {"n": list(range(60))}}})
    rig.run_until(lambda: rig.client.get_sweep(sweep.id).counts == {"running": 60})
    for job in east.jobs():
        east.write_log(job.id, b"first\nsec")
    rounds = iter(range(1000))

    def end_in_the_third_round():
        for job in east.jobs() if next(rounds) == 2 else ():
            east.write_log(job.id, b"ond")
            east.finish(job.id)

    seen = follow(sweep.id, end_in_the_third_round)

    for n in range(60):
        own = [line for line in seen.lines if line.startswith(f"[n={n}] ")]
        assert own[-2:] == [f"[n={n}] first", f"[n={n}] second"]
    assert seen.requests <= group_follower.REQUESTS_PER_SECOND * (seen.now + 1)
    assert seen.requests < 3 * 60 + 50


def test_a_retry_during_the_run_is_followed_in_place_of_the_failed_job(east, rig, follow):
    pipeline = rig.client.submit_pipeline(JOB | {"steps": {"a": {}, "b": {}}})
    rig.client.stop(pipeline.jobs[0])
    finished = set()

    def retry_and_finish():
        rig.client.retry_pipeline(pipeline.id)
        for remote_id in {job.id for job in east.jobs()} - finished:
            east.finish(remote_id)
            finished.add(remote_id)

    seen = follow(pipeline.id, retry_and_finish)

    assert [(job.step, job.state) for job in seen.follower.jobs] == [
        ("a", "succeeded"),
        ("b", "succeeded"),
    ]


def test_a_log_that_cannot_be_fetched_is_given_up(east, rig, follow, monkeypatch):
    pipeline = rig.client.submit_pipeline(JOB | {"steps": {"a": {}}})
    east.finish(rig.reach(pipeline.jobs[0], "running").attempts[0].remote_id)
    east.faults.inject(HttpError(500), on="logs", times=None)
    logs = rig.client.logs

    def logs_with_a_worker(job_id, offset, timeout):
        return (
            rig.answer(logs, job_id, offset, pace=1) if timeout else logs(job_id, offset, timeout=0)
        )

    monkeypatch.setattr(rig.client, "logs", logs_with_a_worker)

    seen = follow(pipeline.id, lambda: None)

    assert any("may be incomplete" in note for note in seen.notes)


@pytest.mark.usefixtures("memory_type")
@pytest.mark.parametrize(
    ("embedded", "errors", "state"),
    [(True, 0, "ready"), (False, 0, "collecting"), (True, 100, "collecting")],
)
def test_only_a_sound_collection_by_embedded_workers_is_awaited_without_limit(
    build, monkeypatch, embedded, errors, state
):
    site, now = MemorySite(), [0.0]
    rig = build(site=site.entry())
    job_id, _ = rig.running()
    site.end(job_id, output={"model": b"1"}, has_outputs=True)
    site.before["collect"] = [PlatformError("no route")] * errors
    rig.advance(2)
    rig.run(Duty.POLL)

    def sleep(_):
        now[0] += 5
        assert now[0] < 10 * run_results.PATIENCE_SECONDS
        if now[0] == 2 * run_results.PATIENCE_SECONDS:
            rig.run(Duty.COLLECT)

    monkeypatch.setattr(run_results, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: now[0]))
    pcm = SimpleNamespace(client=rig.client, output=SimpleNamespace(progress=nullcontext))
    workers = SimpleNamespace(needed=embedded, start_if_needed=lambda: False)

    (job,) = run_results.await_outputs(pcm, workers, [rig.client.get(job_id)])

    assert (job.state, job.outputs.state) == ("succeeded", state)
    assert bool(job.outputs.message) == bool(errors)


def test_overrides_reach_the_stored_job(pcm):
    file = pcm.job(command="true", name="old", params={"a": 1, "b": 2})
    options = ("--param", "c=", "--param", "a=007", "--env", "K=v", "--platform", "local")

    job = pcm.json("submit", file, *options, "--name", "new")

    assert job["document"]["params"] == [["a", "007"], ["b", "2"], ["c", ""]]
    assert (job["name"], job["env_names"], job["document"]["platforms"]) == (
        "new",
        ["K"],
        ["local"],
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--env", "hunter2"], "--env number 1: expected NAME=VALUE"),
        (["--env", "TOKEN", "hunter2"], "--env number 1: expected NAME=VALUE"),
        (["--env", "A=b", "--env", "hunter2+/=="], "--env number 2: a variable's name may have"),
        (["--env", "A=hunter2", "--env", "A=hunter22"], "--env number 2: an earlier one gives"),
        (["--param", "--lr=1"], "--param '--lr=1': a name cannot have spaces, = or leading"),
        (["--name", " "], "--name: must not be empty"),
        (["--platform", "west"], "the options do not fit the file: replicas.local: is not among"),
    ],
)
def test_a_bad_override_is_explained_and_shows_no_value_of_env(pcm, options, message):
    done = pcm("plan", pcm.job(command="true", replicas={"local": 1}), *options)

    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "hunter2" not in done.stderr
