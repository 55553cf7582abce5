from dataclasses import replace

import pytest

from pcm.platforms import AttemptState, Kind, NameTaken, NoSuchJob, RemoteJob, Unreachable
from pcm.platforms.contract import LOG_PAGE_BYTES
from tests.support.waiting import eventually

AWKWARD = (
    "two  words ",
    "a,b=c",
    'it\'s "quoted"',
    "$(echo run) `echo run` $HOME; echo * \\",
    "first\nsecond\n",
    "学习率，１",
    "007",
)


def test_every_kind_on_offer_has_a_sample_that_it_accepts(rig, subject):
    assert subject.works.keys() == rig.adapter.abilities.kinds.keys()
    assert not any(map(rig.adapter.abilities.objection, subject.works.values()))


def test_building_an_adapter_makes_no_call_and_a_probe_creates_nothing(rig):
    assert rig.announced == []
    rig.adapter.probe()
    assert set(rig.announced) == {False}


def test_offers_are_distinct_and_cover_every_kind(rig, subject):
    spec_list = rig.adapter.specs()
    assert len({offer.key for offer in spec_list.offers}) == len(spec_list.offers)
    assert {kind for offer in spec_list.offers for kind in offer.kinds} == subject.works.keys()
    assert spec_list.set_aside == ()


def test_a_job_is_followed_from_create_to_its_end(rig, subject, kind):
    launch = rig.launch(rig.stage.long_running(subject.works[kind]))
    job = rig.create(launch)
    assert rig.announced.count(True) == 1
    if "queue" in subject.features:
        assert rig.poll([job])[job.id].state == AttemptState.PENDING
    rig.stage.start(job)
    running = rig.wait_for(job, AttemptState.RUNNING)
    assert (running.id, running.name, running.kind) == (job.id, launch.name, kind)
    assert running.ended_at is None
    assert [each.id for each in rig.adapter.active()] == [job.id]

    if kind.has_endpoint:
        assert running.endpoint or rig.adapter.endpoint(job)
        rig.stop(job)
    else:
        rig.stage.finish(job, "succeeded")
    ending = AttemptState.STOPPED if kind.has_endpoint else AttemptState.SUCCEEDED
    rig.wait_for(job, ending)
    polled = rig.poll([job])[job.id]
    assert (polled.state, polled.kind) == (ending, kind)
    assert [each.id for each in rig.adapter.find(job)] == [job.id]
    assert not rig.adapter.active()


def test_a_job_that_fails_is_failed(rig):
    job = rig.running()
    rig.stage.finish(job, "failed")
    assert rig.wait_for(job, AttemptState.FAILED).exit_code != 0


@pytest.mark.needs("emulator")
def test_every_status_has_its_meaning_and_an_unknown_one_has_none(rig, subject, kind):
    job = rig.create(rig.launch(subject.works[kind]))
    for word, state in {**subject.statuses[kind], "Hibernating": None}.items():
        rig.emulator.set_status(job.id, word)
        for seen in (rig.adapter.status(job), rig.poll([job])[job.id], *rig.adapter.find(job)):
            assert (seen.word, seen.state) == (word, state)


def test_a_second_create_under_one_name_does_what_unique_names_says(rig, subject, kind):
    launch = rig.launch(rig.stage.long_running(subject.works[kind]))
    ids = [rig.create(launch).id]
    if rig.adapter.abilities.kinds[kind].unique_names or kind in subject.refuses_duplicates:
        with pytest.raises(NameTaken):
            rig.create(launch)
    else:
        ids.append(rig.create(launch).id)
    assert [each.id for each in rig.adapter.find(rig.name_of(launch))] == ids


def test_a_create_that_the_site_forbids_is_not_sent(rig):
    def forbid(creating):
        if creating:
            raise Unreachable("the lease is gone")

    launch = rig.launch()
    rig.on_request = forbid
    with pytest.raises(Unreachable):
        rig.create(launch)
    assert not rig.adapter.find(rig.name_of(launch))


@pytest.mark.needs("queue")
def test_a_job_stopped_before_its_run_never_starts(rig):
    last = rig.stop(rig.create())
    assert last is None or (last.state, last.started_at) == (AttemptState.STOPPED, None)
    assert not rig.adapter.active()


def test_a_stop_during_the_run_ends_that_job_alone(rig):
    job, other = rig.running(), rig.running()
    last = rig.stop(job)
    assert last is None or last.state == AttemptState.STOPPED
    assert [each.id for each in rig.adapter.active()] == [other.id]


def test_a_stop_after_the_run_changes_nothing(rig):
    job = rig.running()
    rig.stage.finish(job, "succeeded")
    rig.wait_for(job, AttemptState.SUCCEEDED)
    rig.adapter.stop(job)
    assert rig.adapter.status(job).state == AttemptState.SUCCEEDED


def test_a_job_that_never_existed_is_no_such_job(rig, subject):
    job = RemoteJob(id=subject.unused_id, **vars(rig.name_of(rig.launch())))
    with pytest.raises(NoSuchJob):
        rig.adapter.status(job)
    assert not rig.adapter.statuses([job])


@pytest.mark.needs("emulator")
def test_a_deleted_job_is_no_such_job_and_affects_no_other(rig):
    job, other = rig.running(), rig.running()
    rig.emulator.forget(job.id)
    with pytest.raises(NoSuchJob):
        rig.adapter.status(job)
    assert [each.id for each in rig.adapter.statuses([job, other])] == [other.id]


def test_awkward_params_and_env_arrive_unchanged(rig, subject):
    abilities = rig.adapter.abilities.kinds[Kind.TRAIN]
    work = subject.works[Kind.TRAIN]
    if "command" in abilities.carries:
        work = rig.stage.reporting(work)
    params = tuple((f"p{index}", value) for index, value in enumerate(AWKWARD))
    env = tuple((f"V{index}", value) for index, value in enumerate(AWKWARD))
    env = env if "env" in abilities.carries else ()
    launch = rig.launch(replace(work, params=params, env=env))

    arguments, variables = rig.stage.received(rig.create(launch))

    if subject.trims_params:
        params = tuple((name, value.strip()) for name, value in params)
    assert arguments == [f"--{name}={value}" for name, value in params]
    if env:
        assert {name: variables[name] for name, _ in env} == dict(env)
        assert variables["PCM_JOB_ID"] == launch.job_id


@pytest.mark.parametrize("width", [10, 3000])
def test_the_end_of_a_log_comes_without_the_rest(rig, subject, width):
    job = rig.running()
    empty = rig.adapter.log_tail(job, 500)
    assert empty is None or empty.data == b""
    log = b"".join(b"%s step %d\n" % (b"#" * width, step) for step in range(1200))
    rig.stage.write_log(job, log)
    if not subject.gives_log_tails:
        assert rig.adapter.log_tail(job, 500) is None
        return

    eventually(lambda: (tail := rig.adapter.log_tail(job, 500)) and tail.data == log[-500:])
    assert rig.adapter.log_tail(job, 500).size in (None, len(log))


def test_a_short_page_says_if_more_of_the_log_is_waiting(rig):
    job = rig.running()
    rig.stage.write_log(job, b"x\n" * 11_000 + b"end\n")
    eventually(lambda: rig.adapter.logs(job, None).data)

    pages = [rig.adapter.logs(job, None)]
    while pages[-1].more:
        pages.append(rig.adapter.logs(job, pages[-1].cursor))

    assert pages[-1].data.rstrip().endswith(b"end")


def test_a_log_comes_back_byte_for_byte_over_pages(rig, subject):
    job = rig.running()
    page = rig.adapter.logs(job, None)
    assert page.data == b""
    foreign = b"" if subject.text_logs else "损失".encode("gbk")
    line = "损失 0.5\r\n404 Not Found\n".encode() + foreign + b"\0" + b"#" * 400 + b"\n"
    pages, log, read = [], b"", b""
    for written in (line * (2 * LOG_PAGE_BYTES // len(line) + 9), "完\n".encode()):
        rig.stage.write_log(job, written)
        log += written
        expected = log.strip() if subject.trims_logs else log
        while len(read) < len(expected):
            cursor = page.cursor
            eventually(lambda cursor=cursor: rig.adapter.logs(job, cursor).data)
            page = rig.adapter.logs(job, cursor)
            pages.append(len(page.data))
            read += page.data
        assert read == expected
        page = rig.adapter.logs(job, page.cursor)
        assert page.data == b""
    assert max(pages) <= 1.1 * LOG_PAGE_BYTES
