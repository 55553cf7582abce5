"""Transfers that are cut off or cannot start leave nothing half done, and say why."""

import time
from io import BytesIO

import pytest
import yaml

from pcm.domain.transfers.files import File, chunks
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import (
    AttemptState,
    Inbound,
    NotReady,
    NotSetUp,
    PlatformError,
    Rejected,
    Unavailable,
)
from pcm.platforms.kubernetes import helper_scripts, helpers
from tests.clusters.kubelet import images
from tests.clusters.kubelet.jobs import ended
from tests.clusters.kubelet.runs import (
    await_no_helpers,
    collected,
    launch_of,
    staged,
)
from tests.support import http_client
from tests.support.folder_contents import files
from tests.support.staged_runs import when_ready
from tests.support.waiting import eventually

pytestmark = pytest.mark.cluster
tunnel = http_client.tunnel

PROJECT = files({"a": "1" * 3 * 2**20, "b": "2"})


class Crash(BaseException):
    """Stands for the death of the worker."""


@pytest.fixture
def volume(stage):
    return stage.claim("work")


@pytest.fixture
def rig(connect, volume):
    return connect(work_claim="work")


def names_in(volume):
    return sorted(path.name for path in volume.rglob("*") if path.is_file())


def die(creating):
    raise Crash


def kill_helper(stage):
    pods = f"/api/v1/namespaces/{stage.namespace}/pods"
    stage.node.call("DELETE", pods, labelSelector="pcm/helper")
    eventually(lambda: not stage.listed("pods", "pcm/helper"))


def test_a_worker_that_dies_as_it_sends_leaves_no_run_and_no_pod(rig, stage, volume, monkeypatch):
    monkeypatch.setattr(helper_scripts, "IDLE_SECONDS", 8)
    launch = launch_of(rig, workdir=True)

    def cut_short():
        yield next(PROJECT())
        # A helper is not idle while a command runs in it, however slowly the files come.
        time.sleep(12)
        assert [pod["status"]["phase"] for pod in stage.listed("pods")] == ["Running"]
        assert rig.adapter.active() == rig.adapter.history(rig.name_of(launch).sent_at) == []
        rig.on_request = die
        raise Crash

    with pytest.raises(Crash):
        staged(rig, launch, workdir=cut_short)
    assert stage.listed("pods", "pcm/helper")
    await_no_helpers(stage)
    assert not list(volume.rglob(launch.run_name))

    rig.on_request = lambda creating: None
    staged(rig, launch, workdir=PROJECT)
    assert names_in(volume) == ["a", "b"]


def test_a_repeat_leaves_staged_files_alone_and_does_not_read_them_again(rig, volume):
    launch = staged(rig, launch_of(rig, workdir=True), workdir=PROJECT)
    next(volume.rglob("b")).write_text("changed by the job")
    assert staged(rig, launch, workdir=lambda: pytest.fail("the files were read")) == launch
    assert next(volume.rglob("b")).read_text() == "changed by the job"


def test_a_failure_to_unpack_is_reported_ends_the_sending_and_leaves_nothing(rig, stage, volume):
    def endless():
        yield from files({"a": "", "a/b": ""})()
        for number in range(2000):
            yield File(str(number), BytesIO(bytes(2**20)), 2**20)
        pytest.fail("everything was sent")

    with pytest.raises(PlatformError, match=r"the helper pod failed: tar: .*Not a directory"):
        staged(rig, launch_of(rig, workdir=True), workdir=endless)
    assert names_in(volume) == []
    await_no_helpers(stage)


def test_a_helper_that_is_killed_as_it_unpacks_commits_nothing(rig, stage, volume):
    def interrupted():
        yield from PROJECT()
        kill_helper(stage)

    launch = launch_of(rig, workdir=True)
    with pytest.raises(PlatformError) as raised:
        staged(rig, launch, workdir=interrupted)
    assert not isinstance(raised.value, Rejected | Unavailable)
    assert not list(volume.rglob(launch.run_name))


def test_outputs_that_are_cut_off_never_look_complete(rig, stage):
    launch = launch_of(rig, "for name in $(seq 50); do truncate -s 20M /output/$name; done")
    ended(rig, job := rig.create(launch))

    def read_all():
        for number, file in enumerate(rig.adapter.collect(job, launch, Folder.OUTPUT)):
            if number == 1:
                kill_helper(stage)
            for _ in chunks(file.data):
                pass

    with pytest.raises(PlatformError, match="helper pod"):
        when_ready(read_all)


def test_an_output_that_cannot_be_read_fails_the_collection_and_is_named(connect, volume):
    rig = connect(work_claim="work", security="restricted")
    launch = launch_of(rig, "cd /output; touch open closed; chmod 0 closed")
    ended(rig, job := rig.create(launch))
    with pytest.raises(PlatformError, match=r"closed.*Permission denied"):
        collected(rig, job, launch)


def test_a_reader_that_stops_early_ends_the_helper(rig, stage):
    launch = launch_of(rig, "truncate -s 1G /output/a /output/b")
    ended(rig, job := rig.create(launch))
    when_ready(lambda: next(rig.adapter.collect(job, launch, Folder.OUTPUT)))
    await_no_helpers(stage)


def test_a_helper_that_must_wait_says_why_and_is_found_again(connect, stage, monkeypatch):
    monkeypatch.setattr(helpers, "START_PAUSES", [0.5] * 4)
    rig = connect(work_claim="late")
    launch = launch_of(rig, workdir=True)

    def why_it_waits():
        with pytest.raises(NotReady) as raised:
            rig.adapter.stage(launch, Inbound(workdir=PROJECT))
        return str(raised.value)

    eventually(lambda: 'persistentvolumeclaim "late" not found' in why_it_waits())
    assert len(stage.listed("pods")) == 1
    volume = stage.claim("late")
    staged(rig, launch, workdir=PROJECT)
    assert names_in(volume) == ["a", "b"]


def test_a_helper_that_the_namespace_refuses_names_the_settings(connect, rig, stage):
    stage.add("LimitRange", "site", limits=[{"type": "Container", "min": {"memory": "300Mi"}}])
    with pytest.raises(Rejected, match="`helper_cpu` and `helper_memory` are outside"):
        staged(rig, launch_of(rig, workdir=True), workdir=PROJECT)
    larger = connect(work_claim="work", helper_memory="300Mi")
    staged(larger, launch_of(larger, workdir=True), workdir=PROJECT)
    await_no_helpers(stage)


def test_a_helper_image_without_a_shell_is_an_error_and_not_a_wait(connect, volume):
    rig = connect(work_claim="work", helper_image=images.NO_SHELL)
    with pytest.raises(PlatformError, match="ended early"):
        staged(rig, launch_of(rig, workdir=True), workdir=PROJECT)


def test_files_move_with_a_kubeconfigs_server_name_and_proxy(connect, stage, volume, tunnel):
    direct = stage.settings()
    # The proxy connects to loopback whatever the host, and nothing else could reach this one.
    cluster = {
        "server": f"https://k8s.invalid:{stage.node.port}",
        "tls-server-name": "127.0.0.1",
        "certificate-authority": direct["ca_file"],
        "proxy-url": tunnel,
    }
    kubeconfig = {
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "me", "user": {"token": direct["token"]}}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "me"}}],
        "current-context": "lab",
    }
    (path := stage.folder / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))
    stage.settings = lambda: {key: direct[key] for key in ("type", "namespace", "helper_image")}
    rig = connect(work_claim="work", kubeconfig=str(path))
    staged(rig, launch_of(rig, workdir=True), workdir=PROJECT)
    assert names_in(volume) == ["a", "b"]


def test_without_the_new_rights_jobs_run_as_before_and_transfers_name_the_right(rig, stage):
    stage.withdraw_rights("pods/exec")
    stage.withdraw_rights("secrets")
    launch = launch_of(rig)
    job = rig.create(launch)
    assert ended(rig, job).state == AttemptState.SUCCEEDED
    with pytest.raises(Rejected, match="get and create on pods/exec"):
        staged(rig, launch_of(rig, workdir=True), workdir=PROJECT)
    with pytest.raises(NotSetUp, match="get and create on pods/exec"):
        collected(rig, job, launch)
    await_no_helpers(stage)
