"""Runs the commands that the adapters send, on the files that they staged."""

import json
from dataclasses import replace
from io import BytesIO

import pytest

from pcm.domain.transfers.outputs import Folder
from pcm.platforms import Rejected
from pcm.storage.archives import write_zip
from tests.support.site_files import SAVES_WHEN_STOPPED
from tests.support.site_stores import SITES

REPORT = b"""
import json, os, sys
from pathlib import Path

def read(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}

report = {name: read(os.environ[f"PCM_{name}"]) for name in ("INPUT_WEIGHTS", "CHECKPOINT")}
report |= {"empty": os.listdir(os.environ["PCM_INPUT_NONE"]), "here": sorted(os.listdir())}
report |= {"arguments": sys.argv[1:], **{name: os.environ[name] for name in ("KEY", "SET_UP")}}
Path(os.environ["PCM_OUTPUT"], "deep").mkdir()
Path(os.environ["PCM_OUTPUT"], "deep/report.json").write_text(json.dumps(report))
"""
AWKWARD = "a 'b' \"c\" $(d) `e` \\ \n; 汉"
COUNT = (
    'n=$(cat "${PCM_CHECKPOINT:?}/n" 2>/dev/null); echo "${n}x" > "${PCM_CHECKPOINT:?}/n";'
    ' ls "$PCM_CHECKPOINT" > "${PCM_OUTPUT:?}/seen"; exit 3'
)


@pytest.mark.parametrize("site", SITES)
def test_a_job_gets_all_that_it_brought_and_its_outputs_come_back(connect, site):
    rig = connect(site)
    launch = rig.staged(
        {"my train.py": REPORT, "bin/tool.sh": b"#!/bin/sh\necho ran", ".env": b"", "logs/": b""},
        {"weights": {"a/b.pt": b"12"}, "none": {}},
        {"epoch": b"7"},
        command=None,
        script="my train.py",
        setup="export SET_UP=$(bin/tool.sh)",
        params=(("tag", AWKWARD),),
        secrets=("KEY",),
    )
    launch = replace(launch, secrets={"KEY": AWKWARD})
    job, record = rig.run(launch)
    assert record.exit_code == 0, record.log.decode()
    [(path, report)] = rig.collect(job, launch).items()
    assert (path, json.loads(report)) == (
        "deep/report.json",
        {
            "INPUT_WEIGHTS": {"a/b.pt": "12"},
            "CHECKPOINT": {"epoch": "7"},
            "empty": [],
            "here": [".env", "bin", "logs", "my train.py"],
            "arguments": [f"--tag={AWKWARD}"],
            "KEY": AWKWARD,
            "SET_UP": "ran",
        },
    )
    assert not any(AWKWARD.encode() in content for content in rig.objects().values())


@pytest.mark.parametrize("site", SITES)
def test_a_failed_job_keeps_its_exit_code_and_its_outputs(connect, site):
    rig = connect(site)
    launch = rig.staged({}, command=COUNT + " # a comment")
    job, record = rig.run(launch)
    assert (record.exit_code, rig.collect(job, launch)) == (3, {"seen": b"n\n"})


def test_a_failed_setup_ends_the_job(connect, site):
    rig = connect(site)
    launch = rig.staged({"a": b""}, setup="test -f b", command='touch "${PCM_OUTPUT:?}/ran"')
    job, record = rig.run(launch)
    assert (record.exit_code, rig.collect(job, launch)) == (1, {})
    assert b"setup failed at line 1" in record.log


def test_a_job_with_inputs_starts_in_its_own_code(connect, site, bucket):
    rig = connect(site)
    rig.emulator.store.write_folder(bucket, "my code", {"a": b"1"})
    command = 'cat a "$PCM_INPUT_W/b" > "${PCM_OUTPUT:?}/both"'
    launch = rig.staged(inputs={"w": {"b": b"2"}}, code=f"s3://{bucket}/my code/", command=command)
    job, record = rig.run(launch)
    assert rig.collect(job, launch) == {"both": b"12"}, record.log


@pytest.mark.parametrize("site", ["v2", "v1"])
def test_modelarts_keeps_a_replicas_checkpoint_until_another_is_brought(connect, site):
    rig = connect(site)
    first = rig.staged({}, command=COUNT)
    rig.collect(rig.run(first)[0], first)
    second = rig.staged({}, command=COUNT, after=first)
    assert rig.collect(rig.run(second)[0], second, Folder.CHECKPOINT) == {"n": b"xx\n"}
    third = rig.staged({}, None, {"other": b""}, command=COUNT, after=second)
    assert rig.collect(rig.run(third)[0], third, Folder.CHECKPOINT) == {"n": b"x\n", "other": b""}


def test_only_the_first_node_of_a_v1_job_sends_the_checkpoint(connect):
    rig = connect("v1")
    launch = rig.staged({}, None, {"n": b"x"}, command=COUNT, nodes=2)
    job = rig.create(launch)
    record = rig.emulator.job(job.id)
    record.command = f"DLS_TASK_INDEX=1; {record.command}"
    rig.run_created(job)
    assert rig.collect(job, launch) == {"seen": b"n\n"}
    assert rig.collect(job, launch, Folder.CHECKPOINT) == {"n": b"x"}


@pytest.mark.parametrize(("rank", "kept"), [(0, b"xx\n"), (1, b"x")])
def test_only_the_first_node_of_a_v2_job_sends_the_checkpoint(connect, rank, kept):
    rig = connect("v2")
    launch = rig.staged({}, None, {"n": b"x"}, command=COUNT, nodes=2)
    job = rig.create(launch)
    record = rig.emulator.job(job.id)
    record.command = f"VC_TASK_INDEX={rank}; {record.command}"
    rig.run_created(job)
    assert rig.collect(job, launch, Folder.CHECKPOINT) == {"n": kept}


@pytest.mark.parametrize("site", ["c2net", "c2net-copying", "v1"])
def test_a_stop_reaches_the_program_and_what_it_saves_comes_back(connect, site):
    rig = connect(site)
    launch = rig.staged({}, command=SAVES_WHEN_STOPPED)
    job = rig.create(launch)
    record = rig.emulator.job(job.id)
    if site != "v1":
        record.command = f"export LAUNCHER=$$; {record.command}"
    rig.run_created(job)
    assert (record.exit_code, rig.collect(job, launch)) == (143, {"a": b"saved\n"})


def test_v1_follows_no_link_among_the_outputs(connect):
    rig = connect("v1")
    command = 'to=${PCM_OUTPUT:?}; cp a "$to"; ln -s "$PWD/a" "$to/b"; ln -s "$PWD" "$to/all"'
    launch = rig.staged({"a": b"1"}, command=command)
    assert rig.collect(rig.run(launch)[0], launch) == {"a": b"1"}


@pytest.mark.parametrize(("failures", "arrived"), [(2, ["a", "b"]), (3, ["b"])])
def test_v1_repeats_a_failed_upload_and_goes_on_to_the_other_files(connect, failures, arrived):
    rig = connect("v1")
    launch = rig.staged({}, command='cd "${PCM_OUTPUT:?}" && touch a b')
    job, record = rig.run(launch, STAND_IN_UPLOADS_FAIL=str(failures))
    assert (record.exit_code, sorted(rig.collect(job, launch))) == (0, arrived)
    assert (b"pcm: could not send a of PCM_OUTPUT" in record.log) == ("a" not in arrived)


def test_setup_is_not_dropped_where_run_train_starts_the_script_itself(connect):
    rig = connect("v1-ascend")
    launch, _ = rig.prepare(code="/bucket/code", command=None, script="a.py", setup="make")
    with pytest.raises(Rejected, match="no command or setup"):
        rig.create(launch)


def test_setup_on_c2net_finds_an_archive_of_code_unpacked(connect, bucket):
    rig, archive = connect("c2net"), BytesIO()
    write_zip(rig.files_of({"a.py": b"print('trained')"})(), archive)
    rig.emulator.store.write_folder(bucket, "mine", {"code.zip": archive.getvalue()})
    code = f"s3://{bucket}/mine/code.zip"
    launch, _ = rig.prepare(code=code, command=None, script="a.py", setup="test -f a.py")
    assert b"trained" in rig.run(launch)[1].log


def test_the_copies_that_an_ascend_image_starts_share_one_working_folder(connect):
    rig = connect("v1-ascend")
    command = 'echo ran >> a; cp a "${PCM_OUTPUT:?}/$CARD"'
    launch = rig.staged({"a": b""}, command=command)
    job = rig.create(launch)
    record = rig.emulator.job(job.id)
    record.command = f"for CARD in 0 1; do export CARD; {record.command}; done"
    rig.run_created(job)
    assert rig.collect(job, launch) == {"0": b"ran\n", "1": b"ran\nran\n"}
