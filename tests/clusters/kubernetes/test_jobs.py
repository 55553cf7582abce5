from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from pcm.platforms import (
    AttemptState,
    NoCapacity,
    NoSuchJob,
    PlatformError,
    Rejected,
    RemoteJob,
    Work,
)
from pcm.platforms.contract import LOG_PAGE_BYTES
from pcm.platforms.kubernetes import adapter, api
from tests.clusters.kubernetes.stage import JOBS, NAMESPACE
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster

START = datetime(2026, 3, 1, 12, tzinfo=UTC)
WORK = Work(image="torch:2", command="true")


def on_card(rig, card, cards=1, work=WORK):
    offers = rig.adapter.specs().offers
    offer = next(each for each in offers if (each.card, each.cards) == (card, cards))
    return rig.create(replace(rig.launch(work), offer=offer))


def why_it_waits(rig, job):
    eventually(lambda: rig.adapter.status(job).message)
    (listed,) = rig.adapter.statuses([job])
    assert (listed.state, listed.started_at) == (AttemptState.PENDING, None)
    return listed.message


def test_specs_are_what_the_nodes_hold(rig):
    gib = 2**30
    sizes = [
        (each.accelerator, each.card, each.cards, each.cpu, each.memory_bytes // gib)
        for each in rig.adapter.specs().offers
    ]
    assert sizes == [
        ("CPU", None, 0, 63.5, 256),
        ("NPU", "ASCEND910", 1, 16, 64),
        ("GPU", "A100", 1, 32, 128),
        ("GPU", "T4", 1, 32, 128),
        ("GPU", "A100", 2, 32, 128),
        ("GPU", "T4", 2, 32, 128),
    ]


def test_the_scheduler_puts_each_job_on_a_node_with_its_card(rig, stage):
    jobs = [on_card(rig, card) for card in ("T4", "T4", "A100", "ASCEND910")]
    nodes = [stage.kubelet.placed(job.name)["spec"]["nodeName"] for job in jobs]
    assert nodes == ["t4", "t4", "a100", "ascend"]


def test_a_job_waits_for_a_card_with_the_schedulers_reason(rig, stage):
    stage.kubelet.placed(on_card(rig, "A100", 2).name)
    assert "Insufficient nvidia.com/gpu" in why_it_waits(rig, on_card(rig, "A100"))


def test_a_job_waits_for_its_image_with_the_kubelets_reason(rig, stage):
    job = rig.create()
    stage.kubelet.hold_up(job.name, "ImagePullBackOff", "no such\x1b[2J image")
    assert why_it_waits(rig, job) == "ImagePullBackOff: no such [2J image"


def test_the_server_accepts_every_field_and_a_missing_claim_is_a_reason_to_wait(connect):
    rig = connect(keep_ended="7d", image_pull_secrets=["registry"], tolerations=["dedicated"])
    work = replace(
        WORK,
        code="shared/src",
        datasets=("shared/数据", "sets"),
        models=("models/a/b",),
        output="shared/out/",
        cpu=0.5,
        memory_bytes=10**9,
        max_runtime=timedelta(days=3650),
    )
    assert 'persistentvolumeclaim "shared" not found' in why_it_waits(
        rig, on_card(rig, "T4", 1, work)
    )


def test_a_full_quota_holds_back_the_pod_and_then_refuses_the_job(rig, stage):
    quotas = f"/api/v1/namespaces/{NAMESPACE}/resourcequotas"
    hard = {"requests.nvidia.com/gpu": "1", "count/jobs.batch": "2"}
    stage.plane.call("POST", quotas, {"metadata": {"name": "small"}, "spec": {"hard": hard}})
    try:
        eventually(
            lambda: len(stage.plane.call("GET", f"{quotas}/small")["status"].get("used", ())) == 2
        )
        stage.kubelet.placed(on_card(rig, "T4").name)
        assert "exceeded quota: small" in why_it_waits(rig, on_card(rig, "T4"))
        with pytest.raises(NoCapacity, match="exceeded quota: small"):
            rig.create()
    finally:
        stage.plane.call("DELETE", quotas)


def test_a_job_that_the_server_finds_invalid_is_rejected_in_its_words(rig):
    launch = rig.launch(replace(WORK, env=(("A=B", "private-value"),)))
    with pytest.raises(Rejected, match=r"env\[\d\]\.name") as caught:
        rig.create(launch)
    assert "private-value" not in str(caught.value)


def test_an_ended_job_keeps_its_exit_code_times_and_log_through_a_late_stop(rig, stage):
    job = rig.create()
    stage.kubelet.start(job.name, at=START)
    stage.write_log(job, b"Traceback\n")
    stage.kubelet.finish(job.name, 3, at=START + timedelta(hours=2))
    rig.adapter.stop(job)
    seen = rig.wait_for(job, AttemptState.FAILED)
    rig.adapter.stop(job)
    assert rig.adapter.status(job) == seen
    assert (seen.exit_code, seen.started_at, seen.ended_at.hour) == (3, START, 14)
    assert rig.adapter.logs(job, None).data == b"Traceback\n"
    assert len(stage.kubelet.pods(job.name)) == 1


def test_a_stop_is_confirmed_only_once_the_pod_is_gone_and_keeps_the_start_and_log(rig, stage):
    job, kubelet = rig.create(), stage.kubelet
    kubelet.start(job.name, at=START)
    kubelet.slow_to_die.add(job.name)
    stage.write_log(job, b"epoch 1\n")
    first = rig.adapter.logs(job, None)
    stage.write_log(job, b"epoch 2\n")
    asked_at = datetime.now(UTC).replace(microsecond=0)

    rig.adapter.stop(job)
    eventually(lambda: "DeadlineExceeded" in stage.plane.request("GET", f"{JOBS}/{job.name}").text)
    dying = rig.adapter.status(job)
    assert (dying.state, dying.word) == (AttemptState.RUNNING, "Terminating")
    assert [each.id for each in rig.adapter.active()] == [job.id]
    stage.write_log(job, b"checkpoint saved\n")
    rig.adapter.stop(job)
    kubelet.slow_to_die.remove(job.name)

    stopped = rig.wait_for(job, AttemptState.STOPPED)
    assert kubelet.pods(job.name) == []
    assert stopped.started_at == START
    assert asked_at <= stopped.ended_at <= datetime.now(UTC)
    assert rig.adapter.logs(job, first.cursor).data == b"epoch 2\ncheckpoint saved\n"


def test_a_log_goes_on_after_a_line_of_several_pages(rig, stage):
    job = rig.running()
    log, bar = stage.kubelet.logs[job.name], b"\r=" * 2 * LOG_PAGE_BYTES + b"\n"
    log.write(b"progress", at=START)
    log.write(bar + b"done\n", at=START + timedelta(seconds=5))
    read, cursor = b"", None
    while (page := rig.adapter.logs(job, cursor)).data:
        read, cursor = read + page.data, page.cursor
    log.write(b"saved\n", at=START + timedelta(seconds=6))
    assert read == b"progress" + bar + b"done\n"
    assert rig.adapter.logs(job, cursor).data == b"saved\n"


def test_a_node_that_gives_no_log_troubles_one_job_and_prevents_no_stop(rig, stage):
    job = rig.running()
    stage.kubelet.broken_logs.add(job.name)
    with pytest.raises(PlatformError, match="node gives no log") as caught:
        rig.adapter.logs(job, None)
    assert type(caught.value) is PlatformError
    assert rig.stop(job).state == AttemptState.STOPPED


def test_a_deleted_pod_fails_its_job_and_is_not_replaced(rig, stage):
    job = rig.running()
    stage.plane.call("DELETE", f"/api/v1/namespaces/{NAMESPACE}/pods")
    assert "pod was deleted" in rig.wait_for(job, AttemptState.FAILED).message
    assert stage.kubelet.pods(job.name) == []


def test_a_pod_that_outlives_its_job_is_running_until_it_is_stopped(rig, stage):
    job = rig.running()
    stage.plane.call("DELETE", f"{JOBS}/{job.name}", propagationPolicy="Orphan")
    eventually(lambda: stage.plane.request("GET", f"{JOBS}/{job.name}").status_code == 404)
    for seen in (rig.adapter.statuses([job]), rig.adapter.active(), [rig.adapter.status(job)]):
        assert [(each.id, each.state) for each in seen] == [(job.id, AttemptState.RUNNING)]
    assert rig.stop(job) is None
    assert stage.kubelet.pods(job.name) == []


def test_a_suspended_job_waits_and_can_be_stopped(rig, stage):
    job = rig.create()
    stage.plane.call("PATCH", f"{JOBS}/{job.name}", {"spec": {"suspend": True}})
    assert why_it_waits(rig, job) == "the Job is suspended"
    assert rig.stop(job).state == AttemptState.STOPPED


def test_another_job_of_the_same_name_is_neither_reported_nor_stopped(rig, stage):
    other = replace(rig.running(), id="an-earlier-uid")
    rig.adapter.stop(other)
    with pytest.raises(NoSuchJob):
        rig.adapter.status(other)
    assert not rig.adapter.statuses([other])
    assert stage.plane.call("GET", f"{JOBS}/{other.name}")["spec"]["parallelism"] == 1


def test_lists_go_past_one_page_and_a_poll_reads_only_the_jobs_asked_for(rig, stage, monkeypatch):
    jobs = [rig.create() for _ in range(7)]
    for job in jobs:
        stage.kubelet.placed(job.name)
    monkeypatch.setattr(api, "PAGE_SIZE", 2)
    monkeypatch.setattr(adapter, "NAMES_PER_SELECTOR", 5)
    ids = sorted(job.id for job in jobs)
    assert sorted(each.id for each in rig.adapter.statuses(jobs)) == ids
    assert sorted(each.id for each in rig.adapter.active()) == ids
    rig.announced.clear()
    assert [each.id for each in rig.adapter.statuses(jobs[:1])] == [jobs[0].id]
    assert len(rig.announced) == 2


def test_a_preempted_job_says_so_even_after_its_pod_has_gone(connect, stage):
    urgent = {"metadata": {"name": "urgent"}, "value": 1000}
    stage.plane.call("POST", "/apis/scheduling.k8s.io/v1/priorityclasses", urgent)
    job = on_card(rig := connect(), "ASCEND910")
    stage.kubelet.start(job.name)
    on_card(connect(pod_patch={"spec": {"priorityClassName": "urgent"}}), "ASCEND910")
    eventually(lambda: not stage.kubelet.pods(job.name))
    assert rig.wait_for(job, AttemptState.FAILED).message.startswith("the pod was preempted")


def test_a_job_that_is_seen_during_its_eviction_keeps_its_log(rig, stage):
    job = rig.running()
    stage.write_log(job, b"saving\n")
    stage.kubelet.slow_to_die.add(job.name)
    name = stage.kubelet.placed(job.name)["metadata"]["name"]
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
    stage.plane.call("POST", f"/api/v1/namespaces/{NAMESPACE}/pods/{name}/eviction", eviction)
    assert rig.poll([job])[job.id].state == AttemptState.RUNNING
    stage.kubelet.slow_to_die.remove(job.name)
    assert rig.wait_for(job, AttemptState.FAILED).message.startswith("the pod was evicted")
    assert rig.adapter.logs(job, None).data == b"saving\n"


def test_other_peoples_copies_of_a_job_and_its_pod_are_neither_listed_nor_stopped(rig, stage):
    job = rig.running()
    original = stage.plane.call("GET", f"{JOBS}/{job.name}")
    metadata = {"name": "my-copy", "labels": original["metadata"]["labels"]}
    metadata["labels"] = {key: value for key, value in metadata["labels"].items() if "pcm" in key}
    metadata["annotations"] = {"pcm/outcome": "{", "pcm/started-at": "昨天"}
    template = {"metadata": metadata, "spec": original["spec"]["template"]["spec"]}
    stage.plane.call("POST", JOBS, {"metadata": metadata, "spec": {"template": template}})
    stage.plane.call("POST", f"/api/v1/namespaces/{NAMESPACE}/pods", template)
    stage.kubelet.placed("my-copy")

    for listing in (rig.adapter.active(), rig.adapter.find(job), rig.adapter.history(START)):
        assert [each.id for each in listing] == [job.id]
    rig.stop(job)
    assert "deletionTimestamp" not in stage.kubelet.placed("my-copy")["metadata"]


def test_a_job_that_an_earlier_release_created_is_followed_read_and_stopped(rig, stage):
    launch = rig.launch(WORK)
    labels = {"pcm/installation": rig.site.prefix, "pcm/name": launch.name, "pcm/kind": "train"}
    container = {"name": "main", "image": "torch:2", "command": ["/bin/sh", "-c", "true"]}
    pod = {"restartPolicy": "Never", "containers": [container]}
    spec = {"backoffLimit": 0, "template": {"metadata": {"labels": labels}, "spec": pod}}
    manifest = {"metadata": {"name": launch.name, "labels": labels}, "spec": spec}
    uid = stage.plane.call("POST", JOBS, manifest)["metadata"]["uid"]
    job = RemoteJob(id=uid, **vars(rig.name_of(launch)))
    stage.start(job)
    stage.write_log(job, b"epoch 1\n")
    assert [each.state for each in rig.adapter.statuses([job])] == [AttemptState.RUNNING]
    assert rig.stop(job).state == AttemptState.STOPPED
    assert rig.adapter.logs(job, None).data == b"epoch 1\n"
