import json
from dataclasses import replace

import pytest

from pcm.emulators.faults import ErrorReply, Garbage
from pcm.platforms import (
    AttemptState,
    BadCredentials,
    Kind,
    NameTaken,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Throttled,
    Unavailable,
    Unreachable,
)
from pcm.platforms.errors import QueueFull, QueueRejected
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
    training = [each for each in spec_list.offers if Kind.TRAIN in each.kinds]
    assert (len(training), len(spec_list.set_aside)) == (3, 2)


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
        ("ModelArts.0113", NoCapacity),
        ("ModelArts.6302", NoCapacity),
        ("ModelArts.2837", NoCapacity),
        ("ModelArts.2833", QueueFull),
        ("ModelArts.2887", QueueFull),
        ("ModelArts.6716", QueueFull),
        ("ModelArts.2763", QueueRejected),
        ("ModelArts.2793", QueueRejected),
        ("ModelArts.2886", QueueRejected),
        ("ModelArts.2890", QueueRejected),
        ("ModelArts.6323", QueueRejected),
        ("ModelArts.6301", NameTaken),
        ("ModelArts.0102", Rejected),
        ("ModelArts.2810", Rejected),
        ("ModelArts.0420", OutcomeUnknown),
        ("ModelArts.6361", OutcomeUnknown),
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


def notebook_offers(rig):
    offers = rig.adapter.specs().offers
    return {each.source_id: each for each in offers if Kind.NOTEBOOK in each.kinds}


def test_notebooks_are_offered_the_flavours_that_the_site_lists_for_them(connect, api):
    rig = connect(api)
    offers = notebook_offers(rig)
    assert offers.keys() == rig.emulator.notebook_flavors
    small = offers["modelarts.vm.cpu.2u"]
    assert (small.kinds, small.cpu, small.memory_bytes) == ({Kind.NOTEBOOK}, 2, 8 * GIB)
    for offer in offers.values():
        rig.create(replace(rig.launch(NOTEBOOK), offer=offer))


def test_a_pool_offers_notebooks_only_the_flavours_of_its_card(connect):
    (offer,) = notebook_offers(connect(pool="pool0001", pool_card="910")).values()
    assert (offer.queue, offer.card, offer.cards) == ("pool0001", "ASCEND910", 1)
    assert offer.card_memory_bytes == 32 * GIB
    assert list(notebook_offers(connect(pool="pool-cpu"))) == ["modelarts.vm.cpu.2u"]


def test_a_site_that_lists_no_flavours_for_notebooks_is_offered_those_of_training(connect, api):
    rig = connect(api)
    rig.emulator.older_site = True
    assert "modelarts.example.8npu" in notebook_offers(rig)


@pytest.mark.parametrize("older_site", [False, True])
def test_a_job_in_a_workspace_is_found_under_either_spelling(connect, api, older_site):
    rig = connect(api, workspace="w1")
    rig.emulator.workspaces.add("w1")
    rig.emulator.older_site = older_site
    for job in (rig.create(rig.launch(NOTEBOOK)), rig.create()):
        assert [each.id for each in rig.adapter.find(job)] == [job.id]


@pytest.mark.parametrize("opens_at_end", [True, False])
@pytest.mark.parametrize("lines", [1, 500, 501, 1300])
def test_a_v2_log_is_read_from_its_first_line_wherever_it_opens(connect, opens_at_end, lines):
    rig = connect()
    rig.emulator.logs_open_at_end = opens_at_end
    job, written = rig.running(), b"".join(b"%d\n" % number for number in range(lines))
    rig.stage.write_log(job, written)
    read, page = b"", rig.adapter.logs(job, None)
    while page.data:
        read += page.data
        page = rig.adapter.logs(job, page.cursor)
    assert read == written


def test_a_byte_that_is_not_utf_8_does_not_push_others_out_of_a_tail(connect):
    rig = connect()
    rig.emulator.older_site = True
    job, cursor = rig.running(), None
    for written in (b"loss \xff 1\n", "损失 2\n".encode()):
        rig.stage.write_log(job, written)
        page = rig.adapter.logs(job, cursor)
        assert page.data == written.replace(b"\xff", b"?")
        cursor = page.cursor


@pytest.mark.parametrize("counts_all_jobs", [True, False])
def test_a_v1_search_ends_whatever_its_total_counts(connect, counts_all_jobs):
    rig = connect("v1")
    rig.emulator.counts_all_jobs = counts_all_jobs
    rig.emulator.add_job("someone-elses")
    assert rig.adapter.find(rig.name_of(rig.launch())) == []
    job = rig.running()
    assert [each.id for each in rig.adapter.active()] == [job.id]


def test_a_v1_site_that_refuses_a_duplicate_name_has_the_job_already(connect):
    rig = connect("v1")
    launch = rig.launch()
    rig.create(launch)
    with pytest.raises(NameTaken):
        rig.create(launch)


@pytest.mark.parametrize("code", ["ModelArts.6307", "ModelArts.6308"])
def test_stopping_a_notebook_again_is_harmless(connect, code):
    rig = connect()
    job = rig.create(rig.launch(NOTEBOOK))
    rig.faults.inject(ErrorReply(code), on="stop")
    rig.adapter.stop(job)
    assert rig.emulator.calls["stop"] == 1


@pytest.mark.parametrize("file", ["empty.py", "obs://bucket", "/bucket/folder/"])
def test_the_placeholder_must_be_a_file_in_obs(connect, file):
    with pytest.raises(ValueError, match="must be a file in OBS"):
        connect("v1", v1_placeholder=file)


@pytest.mark.parametrize("code", ["ModelArts.6309", "ModelArts.6407", "ModelArts.2788"])
def test_a_refused_list_of_notebook_flavours_leaves_those_of_training(connect, code):
    rig = connect()
    training = json.dumps({"flavors": rig.emulator.specs}).encode()
    rig.faults.inject(Garbage(training), on="specs")
    rig.faults.inject(ErrorReply(code), on="specs")
    assert "modelarts.example.8npu" in notebook_offers(rig)
