from dataclasses import replace

import pytest

from pcm.emulators.faults import ErrorReply
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Throttled,
    Unavailable,
    Unreachable,
)
from pcm.platforms.modelarts.log_pages import GAP_NOTICE
from tests.support.modelarts import NOTEBOOK

GIB = 2**30
OTHER = {"v1": "v2", "v2": "v1"}


def test_flavours_are_read_with_their_cards(connect, api):
    offers = {each.source_id: each for each in connect(api).adapter.specs().offers}
    npu, cpu = offers["modelarts.example.8npu"], offers["modelarts.example.cpu"]
    assert (npu.accelerator, npu.card, npu.cards) == ("NPU", "ASCEND910", 8)
    assert (npu.cpu, npu.memory_bytes, npu.max_nodes, npu.price) == (192, 2048 * GIB, 8, None)
    assert npu.card_memory_bytes == (32 * GIB if api == "v2" else None)
    assert (cpu.accelerator, cpu.card, cpu.cards) == ("CPU", None, 0)


def test_a_flavour_with_unreadable_cards_is_set_aside(connect):
    rig = connect()
    rig.emulator.specs[0]["flavor_info"]["gpu"]["unit_num"] = "many"
    del rig.emulator.specs[1]["flavor_info"]["gpu"]
    spec_list = rig.adapter.specs()
    assert (len(spec_list.offers), len(spec_list.set_aside)) == (3, 2)


def test_changing_the_api_strands_no_job(connect, api):
    rig = connect(api)
    job, changed = rig.running(), connect(OTHER[api], beside=rig)
    assert changed.poll([job])[job.id].state == AttemptState.RUNNING
    assert [each.id for each in changed.adapter.find(job)] == [job.id]
    assert changed.stop(job).state == AttemptState.STOPPED


def test_a_create_first_sent_to_v1_is_not_resent_after_the_api_changes_to_v2(connect):
    rig = connect("v1")
    with pytest.raises(Unavailable):
        connect("v2", beside=rig).create(rig.launch())
    assert rig.emulator.calls["create"] == 0


def test_a_spec_synced_under_v2_is_usable_under_v1(connect):
    rig = connect("v1")
    job = rig.create(replace(rig.launch(), offer=connect("v2").launch().offer))
    assert rig.emulator.job(job.id).request["config"]["spec_id"] == 1


def test_the_wrong_api_is_pointed_out(connect, api):
    with pytest.raises(Unreachable, match="check url and api"):
        connect(OTHER[api], beside=connect(api)).adapter.probe()


def test_changing_the_workspace_strands_no_job(connect):
    rig = connect()
    rig.emulator.workspaces.add("w1")
    job = connect(beside=rig, workspace="w1").create()
    assert [each.id for each in rig.adapter.find(job)] == [job.id]


@pytest.mark.parametrize("auth", ["token", "aksk"])
def test_either_api_works_under_either_authentication(connect, api, auth):
    rig = connect(api, auth)
    assert rig.stop(rig.running()).state == AttemptState.STOPPED


def test_a_403_for_an_expired_token_leads_to_a_login(connect):
    rig = connect()
    rig.adapter.probe()
    rig.emulator.expired_token_code = "ModelArts.2784"
    rig.emulator.expire_tokens()
    rig.adapter.probe()
    assert rig.emulator.calls["login"] == 2


@pytest.mark.parametrize(
    ("code", "error"),
    [
        ("ModelArts.0118", NoCapacity),
        ("ModelArts.2815", NoCapacity),
        ("ModelArts.2810", Rejected),
        ("ModelArts.2785", BadCredentials),
        ("ModelArts.2786", BadCredentials),
        ("ModelArts.2799", Throttled),
        ("ModelArts.0010", OutcomeUnknown),
        ("APIGW.0201", OutcomeUnknown),
    ],
)
def test_a_refused_create_has_its_meaning(connect, api, code, error):
    rig = connect(api)
    rig.faults.inject(ErrorReply(code), on="create")
    with pytest.raises(PlatformError) as caught:
        rig.create()
    assert type(caught.value) is error


def test_a_refused_v1_stop_of_a_running_job_is_reported(connect):
    rig = connect("v1")
    job = rig.running()
    rig.faults.inject(ErrorReply("ModelArts.2788"), on="stop")
    with pytest.raises(PlatformError, match="2788"):
        rig.adapter.stop(job)


def test_a_failure_brings_its_exit_code_and_message(connect):
    rig = connect()
    job = rig.running()
    rig.emulator.finish(job.id, "failed", exit_code=137, message="out of memory")
    seen = rig.adapter.status(job)
    assert (seen.exit_code, seen.message) == (137, "out of memory")


def test_an_ended_job_is_polled_with_its_start(connect, api):
    rig = connect(api)
    job = rig.running()
    rig.stage.finish(job, "succeeded")
    started = rig.poll([job])[job.id].started_at.timestamp()
    assert started == pytest.approx(rig.emulator.job(job.id).started_at, abs=0.002)


def test_a_notebook_that_is_still_being_created_is_stopped_in_the_end(connect):
    rig = connect()
    job = rig.create(rig.launch(NOTEBOOK))
    assert rig.stop(job).state == AttemptState.STOPPED


def test_a_notebooks_token_is_a_query_string(connect):
    rig = connect()
    job = rig.create(rig.launch(NOTEBOOK))
    assert rig.adapter.notebook_token(job) == f"token={rig.emulator.access_token(job.id)}"


def test_a_waiting_job_has_an_empty_log(connect, api):
    rig = connect(api)
    assert rig.adapter.logs(rig.create(), None).data == b""


def test_an_older_site_gives_its_log_by_the_tail(connect):
    rig = connect()
    rig.emulator.older_site = True
    job, cursor = rig.running(), None
    for written in ("损失 1\n".encode(), b"", b"done\n"):
        rig.stage.write_log(job, written)
        page = rig.adapter.logs(job, cursor)
        assert page.data == written
        cursor = page.cursor


def test_what_a_tail_no_longer_contains_is_marked(connect):
    rig = connect()
    rig.emulator.older_site = True
    job = rig.running()
    rig.stage.write_log(job, b"0123456\n" * 2**20)
    assert rig.adapter.logs(job, None).data.startswith(GAP_NOTICE)


def test_a_stray_v1_job_is_noticed_between_full_listings(connect):
    rig = connect("v1")
    for _ in range(3):
        rig.plant("succeeded")
    assert not rig.adapter.active()
    stray = rig.plant("running")
    assert [each.id for each in rig.adapter.active()] == [stray.id]
