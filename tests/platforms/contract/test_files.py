"""The optional abilities: staging a job's files, collecting them, and passing secrets."""

import pytest

from pcm.platforms import Folder
from tests.support.staged_runs import Run

pytestmark = pytest.mark.needs("workdir")

COUNT_EPOCH = 'echo "epoch $PCM_ATTEMPT" >> "${PCM_CHECKPOINT:?}/epochs"'


def test_a_job_runs_in_its_workdir_after_its_setup_and_its_outputs_come_back(rig):
    workdir = {
        "bin/train*": "#!/bin/sh\ncat .hidden 'da ta/猫' built",
        ".hidden": "a",
        "da ta/猫": "b",
    }
    command = 'mkdir "${PCM_OUTPUT:?}/deep" && bin/train > "${PCM_OUTPUT:?}/deep/mo del"'

    run = Run(rig, command, workdir=workdir, setup="printf c > built").to_end()

    assert run.collect() == run.collect() == {"deep/mo del": "abc"}


def test_a_failed_job_has_its_outputs_too(rig):
    run = Run(rig, 'echo half > "${PCM_OUTPUT:?}/model"; exit 3', workdir={"a": ""}).to_end(
        "failed"
    )

    assert run.collect() == {"model": "half\n"}


def test_a_job_that_wrote_nothing_has_no_files_and_no_error(rig):
    run = Run(rig, "true", workdir={"a": ""}).to_end()

    assert not run.ending.has_outputs
    assert run.collect() == {}


def test_a_link_among_the_outputs_is_not_followed(rig):
    command = 'ln -s /etc/passwd "${PCM_OUTPUT:?}/link"; echo 1 > "${PCM_OUTPUT:?}/model"'

    found = Run(rig, command, workdir={"a": ""}).to_end().collect()

    assert [path for path, text in found.items() if isinstance(text, str)] == ["model"]


def test_staging_may_be_repeated_and_discarding_leaves_the_outputs(rig):
    run = Run(rig, 'cp a "$PCM_OUTPUT"', workdir={"a": "sent"})
    notes = run.stage().launch.staged
    assert run.to_end().stage().launch.staged == notes

    run.discard()
    run.discard()

    assert run.collect() == {"a": "sent"}


def test_a_run_that_was_never_staged_can_be_discarded(rig):
    Run(rig, "true", workdir={"a": ""}).discard()


def test_a_retry_starts_with_a_fresh_workdir_and_no_outputs(rig):
    command = 'echo more >> a; cp a "${PCM_OUTPUT:?}/$PCM_ATTEMPT"'
    first = Run(rig, command, workdir={"a": ""}).to_end()

    assert Run(rig, command, workdir={"a": ""}, after=first).to_end().collect() == {"1": "more\n"}


@pytest.mark.needs("inputs")
def test_each_input_is_a_folder(rig):
    inputs = {"weights": {"deep/w": "1"}, "Data_2": {"d": "2"}, "none": {}}
    command = (
        'ls "$PCM_INPUT_NONE" && '
        'cat "$PCM_INPUT_WEIGHTS/deep/w" "$PCM_INPUT_DATA_2/d" > "${PCM_OUTPUT:?}/both"'
    )

    assert Run(rig, command, inputs=inputs).to_end().collect() == {"both": "12"}


@pytest.mark.needs("checkpoints")
def test_a_retry_finds_its_checkpoint_with_nothing_staged_and_another_job_does_not(rig):
    first = Run(rig, f"{COUNT_EPOCH}; exit 1").to_end("failed")
    other = Run(rig, COUNT_EPOCH).to_end()
    second = Run(rig, COUNT_EPOCH, after=first).to_end()

    assert rig.adapter.abilities.keeps_checkpoints
    assert second.collect(Folder.CHECKPOINT) == {"epochs": "epoch 0\nepoch 1\n"}
    assert other.collect(Folder.CHECKPOINT) == {"epochs": "epoch 0\n"}


@pytest.mark.needs("checkpoints")
def test_a_staged_checkpoint_replaces_the_old_one_only_once(rig):
    first = Run(rig, 'touch "${PCM_CHECKPOINT:?}/stale"').to_end()
    second = Run(rig, COUNT_EPOCH, checkpoint={"epochs": "elsewhere\n"}, after=first).to_end()

    second.stage().discard()

    assert second.collect(Folder.CHECKPOINT) == {"epochs": "elsewhere\nepoch 1\n"}


@pytest.mark.needs("job_secrets")
def test_a_secret_reaches_the_job_as_text(rig):
    value = 'it\'s $(id) `id` $$ \\ "训练"\nsecond line'

    run = Run(rig, 'printf %s "$TOKEN" > "${PCM_OUTPUT:?}/seen"', secrets={"TOKEN": value}).to_end()

    assert run.collect() == {"seen": value}
