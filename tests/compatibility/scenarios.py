"""The work that fills the stores. Each scenario returns the calls that are safe to repeat later.

When a release stores something new, add it here before making that release's stores.
"""

import json
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from unittest import mock

from pcm import JobSpec
from pcm.domain.duties import Duty
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.jobs import log_copies
from pcm.emulators.faults import DropReply, HttpError
from pcm.platforms.secrets import Secret
from pcm.services.identity import sessions
from pcm.services.jobs import log_browsing
from pcm.services.remote import log_fetching
from pcm.services.shared.waiting import block_on
from pcm.services.transfers import snapshots
from pcm.services.worker import job_secrets
from pcm.store import jobs
from tests.support.api import Api
from tests.support.workdirs import make_folder

# November ends four hours later in Shanghai, the installation's time zone.
START = "2026-11-30T12:00:00+00:00"
MONTHS = ("2026-11", "2026-12")

_HOUR = 3600
_JOB = {"user": "alice", "image": "img1", "command": "python train.py"}
_A100 = {"card": "A100"}
_DETAILED = {
    "user": "alice",
    "org": "vision",
    "image": {"east": "img1", "west": "img1"},
    "code": "algo-7f3a:V1",
    "script": {"east": "train.py"},
    "command": {"west": "python train.py --small"},
    "dataset": ["@corpus"],
    "model": "m1:V1",
    "params": [["lr", "1e-4"], ["tag", "a,b"], ["title", "模型 'one'"]],
    "env": {"SEED": "007"},
    "platforms": ["west", "east"],
    "retries": 2,
    "max_runtime": "12h",
    "max_wait": "2d",
    "strategy": "weighted",
    "weights": {"east": 3, "west": 1},
    "replicas": 2,
    "priority": 5,
    "move_after": "1h30m",
}
_EVERY_FIELD = _DETAILED | {
    "name": "every-field",
    "key": "every-field",
    "labels": {"team": "vision"},
    "kind": "service",
    "resources": {
        "card": "A100",
        "accelerator": "GPU",
        "spec": 2,
        "cards": 1,
        "cpu": "500m",
        "memory": "1.5Gi",
        "card_memory": "16Gi",
        "nodes": 2,
        "internet": False,
    },
    "output": {"east": "results/run-1", "west": None},
    "shell": "bash",
    "service": {"port": 8080, "framework": "pytorch"},
    "hold": True,
}
_SWEEP = _JOB | {
    "name": "sweep",
    "key": "sweep",
    "user": "carol",
    "sweep": {
        "grid": {"lr": ["0.1", "1e-2", "1e-3"]},
        "max_parallel": 1,
        "pause_after_failures": 2,
    },
}
_PIPELINE = _JOB | {
    "name": "pipeline",
    "key": "pipeline",
    "user": "carol",
    "steps": {"train": {"hold": True}, "evaluate": {"after": "train", "hold": True}},
}


def working(stage):
    """An installation in the middle of its work, with jobs in every state."""
    client = stage.client
    client.add_org("vision", ["alice", "carol"])
    client.add_org("speech", ["bob"])
    # No platform takes every field, so this job is accepted before any has said what it takes.
    every_field = _EVERY_FIELD | {"after": [_submit(stage, "saved", hold=True, kind="notebook")]}
    client.submit(every_field)
    files = _send_a_folder(stage)
    _keep_a_secret_and_a_schedule(stage)
    stage.start_worker(webhook=False)
    stage.rig.step()
    _administer(stage)
    _use_the_server(stage)
    _import_jobs(stage)
    _end_jobs(stage)
    trained = _make_a_round_trip(stage, files)
    detailed = _start_jobs(stage)
    client.submit_pipeline(_PIPELINE)
    _leave_deliveries_pending(stage)
    _poll_in_parts(stage)
    _leave_calls_unfinished(stage)
    _submit(stage, "not-staged-yet", user="alice", inputs={"weights": trained}, **files)
    return [
        ["outputs", [trained], {}],
        ["submit", [every_field], {}],
        ["submit", [detailed], {}],
        ["submit_sweep", [_SWEEP], {}],
        ["submit_pipeline", [_PIPELINE], {}],
        ["plan_pipeline", [_PIPELINE], {}],
        ["plan", [_JOB | {"resources": _A100, "max_runtime": "1h"}], {}],
    ]


def restoring(stage):
    """An installation after `pcm db restored`, when one of its two platforms has been listed."""
    stage.start_worker(webhook=False)
    stage.rig.step()
    _run(stage, _submit(stage, "running", resources=_A100))
    _submit(stage, "queued", user="bob")
    stage.client.mark_restored()
    stage.rig.advance(60)
    stage.rig.run(Duty("pcm.survey"), "east")
    return []


SCENARIOS = {"working": working, "restoring": restoring}


def _administer(stage):
    client = stage.client
    specs = {spec.source_id: spec.id for spec in client.specs(platform="east")}
    client.price_spec(specs["a100-2"], "3.75", reason="a discount")
    client.unshelve(specs["bi-v100-1"], reason="faulty cards")
    client.add_spec("west", "h100-8", kinds=["train"], card="H100", cards=8, detail={"rack": "7"})
    client.add_scene("npu", kind="train", specs=[specs["ascend910-1"]], orgs=["speech"])
    client.add_data("dataset", "corpus", {"east": "ds-19c2:V3", "west": "ds-19c2:V3"})
    client.set_quota(each="user", jobs=20)
    client.set_quota(user="bob", jobs=1)
    client.set_quota(org="vision", kind="train", platform="east", accelerator="GPU", cards=16)
    client.set_quota(org="speech", budget="500.25", stop_running=True)
    client.set_quota(user="alice", cards=32, expires="7d")


def _send_a_folder(stage):
    project = make_folder(stage.rig.config_file.parent / "project", {"train.py": "print(1)"})
    # The folder is uploaded by itself, so that the job stores no path of this machine.
    (sent,) = stage.client._with_snapshots([JobSpec(**_JOB, workdir=str(project))])
    files = {"workdir": ".", "snapshot": sent.document.snapshot}
    job_id = _submit(stage, "with-workdir", **files, setup=["make"], hold=True)
    document = JobSpec.from_mapping(stage.client.get(job_id).document)
    with stage.rig.db.write() as tx:
        snapshots.pin(tx, "a holder", [document])
    return files


def _make_a_round_trip(stage, files):
    """Run a job whose outputs are collected, and return its id."""
    rig, east = stage.rig, stage.sites["east"]
    job_id = _submit(stage, "round-trip", platforms="east", **files)
    remote_id = _run(stage, job_id)
    east.write_output(remote_id, {"model.pt": b"weights", "metrics.json": b'{"loss": 0.25}'})
    rig.advance(60)
    east.finish(remote_id)
    rig.run_until(lambda: stage.client.get(job_id).metrics)
    # Octopus takes no checkpoints, so this job is accepted as if it did.
    with (
        mock.patch("pcm.services.jobs.admission.unplaceable", return_value=None),
        mock.patch("pcm.services.jobs.sources.SourceCheck.problem", return_value=None),
    ):
        _submit(stage, "with-resume", resume=job_id, hold=True)
    return job_id


def _keep_a_secret_and_a_schedule(stage):
    client, context = stage.client, stage.rig.context
    keyed = replace(
        context,
        config=replace(context.config, secret_key=Secret("a key for the stores")),
    )
    job_secrets.publish_key(keyed)
    client.set_secret("API_KEY", "hunter22", user="alice")
    job_id = _submit(stage, "with-secret", secrets=["API_KEY"], hold=True)
    with stage.rig.db.write() as tx:
        job_secrets.claim(tx, jobs.documents(tx, [job_id]))
    client.add_schedule("nightly", _JOB, cron="0 2 * * *", overlap="replace")
    client.pause_schedule("nightly", user="alice")


def _use_the_server(stage):
    client = stage.client
    client.add_user("carol", manages=["vision"])
    client.add_user("vera", role="viewer")
    client.set_user("vera", disabled=True, oidc_subject="https://id.example.org#7c1e52")
    client.revoke_token(client.create_token("carol", description="a laptop").id)
    carol = Principal(name="carol", role=Role.USER, token_id=client.create_token("carol").id)
    sessions.start(replace(stage.rig.context, principal=carol))
    with Api(stage.rig) as api:
        portal = api.client("portal", "service", on_behalf_of="erin")
        portal.submit(_JOB | {"user": "erin", "name": "through-the-server", "hold": True})


def _import_jobs(stage):
    common = {"user": "dave", "platform": "east", "created_at": "2024-03-05T08:00:00Z"}
    times = {"started_at": "2024-03-05T08:01:00Z", "ended_at": "2024-03-05T09:00:00Z"}
    rows = [
        common | times | {"id": "old-1", "state": "succeeded", "flavour": "a100-1"},
        common | {"id": "old-2", "state": "failed", "card": "V100", "cards": 4},
    ]
    with chdir(stage.rig.config_file.parent):
        Path("earlier.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        stage.client.import_jobs("earlier.jsonl")
    stage.client.backfill(offline=True)


def _end_jobs(stage):
    rig, client, east = stage.rig, stage.client, stage.sites["east"]
    succeeded = _submit(stage, "across-months", resources={"card": "A100", "cards": 2, "nodes": 2})
    remote_id = _run(stage, succeeded)
    east.write_log(remote_id, "epoch 1\n准确率 0.9\n".encode())
    rig.advance(5 * _HOUR)
    east.finish(remote_id)
    rig.reach(succeeded, "succeeded")
    rig.answer(client.logs, succeeded)
    client.correct_charge(succeeded, "-1.5", reason="a slow node")

    failed = _submit(stage, "failed", user="bob", retries=1, max_runtime="1h", kind="inference")
    for _ in range(2):
        remote_id = _run(stage, failed)
        east.write_log(remote_id, b"".join(b"step %d\n" % step for step in range(200)))
        rig.advance(600)
        east.finish(remote_id, "failed")
        rig.run_for(2)
    rig.reach(failed, "failed")
    _read_end_of_log(rig, failed)

    stopped = _submit(stage, "stopped", user="carol", platforms="west", kind="benchmark")
    _run(stage, stopped)
    rig.advance(900)
    client.stop(stopped, by="carol")
    rig.reach(stopped, "stopped")
    _run(stage, client.restart(stopped, by="carol").id)


def _read_end_of_log(rig, job_id):
    """Leave a log of which only the tail is stored, as when a long one is opened in the console."""
    with (
        mock.patch.object(log_copies, "LONG_LOG_BYTES", 100),
        mock.patch.multiple(log_fetching, _TAIL_BYTES=100, _SHORT_PAGE_BYTES=100),
    ):
        viewing = log_browsing.view(rig.context, job_id, 0, None, log_browsing.End())
        assert rig.answer(block_on, viewing).tail


def _start_jobs(stage):
    """Leave jobs running, pending and queued. Returns the detailed document of a queued one."""
    rig, client, east = stage.rig, stage.client, stage.sites["east"]
    npu = {"user": "bob", "resources": {"accelerator": "NPU"}, "max_runtime": "6h"}
    running = _submit(stage, "running", **npu)
    east.write_log(_run(stage, running), b"the first half\n")
    rig.answer(client.logs, running)
    # A prioritized job gets a reservation even under a limit on jobs.
    client.prioritize([_submit(stage, "blocked-by-quota", **npu)], reason="a deadline", by="ops")
    detailed = _DETAILED | {"name": "dependent", "key": "dependent", "after": [running]}
    client.submit(detailed)

    service = {"kind": "service", "model": "m1:V1", "service": {"framework": "pytorch"}}
    _run(stage, client.submit({"name": "service", "user": "dave"} | service).id)

    released = _submit(stage, "released", hold=True, key="released")
    cluster = {"clusterID": "1001", "jsonData": json.dumps({"id": "ds-19c2:V3"})}
    transfer = {"dataType": "dataset", "results": [{"status": True, "clusters": [cluster]}]}
    client.release(released, {"scheduledDatas": [transfer]})
    rig.reach(released, "pending")

    first, second, _ = client.submit_sweep(_SWEEP).jobs
    remote_id = _run(stage, first)
    rig.advance(300)
    east.finish(remote_id)
    _run(stage, second)

    # This job has the installation's prefix, and belongs to no attempt.
    east.add_job(east.jobs()[0].name[:8] + "z" * 12 + "00000")
    rig.run_for(10)
    return detailed


def _leave_deliveries_pending(stage):
    stage.start_worker()
    stage.rig.step()
    stage.client.cordon("west", reason="new drivers", duration="2m")
    job_id = _submit(stage, "waits-for-west", user="dave", platforms="west")
    stage.rig.run_until(lambda: stage.client.deliveries(job_id=job_id, state="delivered"))
    stage.receiver.say(503)
    _run(stage, _submit(stage, "stopping", user="dave", resources=_A100))


def _poll_in_parts(stage):
    with mock.patch("pcm.services.remote.polling.MIN_ATTEMPTS_TO_DIVIDE", 1):
        stage.rig.run_for(2)


def _leave_calls_unfinished(stage):
    rig, client, east = stage.rig, stage.client, stage.sites["east"]
    # The caller dies before it can delete its inquiry.
    with mock.patch("pcm.store.inquiries.remove"):
        rig.answer(client.images, "east")
    (stopping,) = (job for job in client.list() if job.name == "stopping")
    client.stop(stopping.id, by="dave")

    east.faults.inject(DropReply())
    east.faults.inject(HttpError(503), on="list", times=None)
    _submit(stage, "outcome-unknown", resources=_A100)
    rig.run(Duty("pcm.place"))
    rig.run(Duty("pcm.submit"), "east")
    east.faults.clear()
    _submit(stage, "not-sent-yet", user="dave")
    rig.run(Duty("pcm.place"))
    _submit(stage, "not-placed-yet", user="dave", priority=-1)


def _submit(stage, name, **fields):
    return stage.client.submit(_JOB | {"name": name} | fields).id


def _run(stage, job_id):
    """Start the job's next remote job, and return that job's id once PCM has seen it run."""
    attempt = stage.rig.reach(job_id, "pending").attempts[-1]
    stage.sites[attempt.platform].start_job(attempt.remote_id)
    stage.rig.reach(job_id, "running")
    return attempt.remote_id
