import math
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, repeat
from unittest import mock

import pytest

from pcm.emulators import sandbox
from pcm.emulators.faults import DropReply, HttpError, Stall
from pcm.platforms import Inbound, NotReady, PlatformError, Rejected, Work
from pcm.platforms.octopus import models
from tests.support.folder_contents import files
from tests.support.site_files import collect, launch_of, once_ready, staged

WORK = Work(image="img1", script="train.py", workdir=True, snapshot="0" * 64)
PROJECT = {"train.py": "print(1)", ".env": "A=1", "bin/go*": "echo went", "数据.txt": ""}
FILES = Inbound(workdir=files(PROJECT))
IN_CODE = {f"workdir/{path.rstrip('*')}": text.encode() for path, text in PROJECT.items()}
WEIGHTS = {"weights": files({"model.pt": "w"})}
MODEL = {"model.pt": b"mine", "plots/loss.txt": b"down"}
COLLECTED = {path: content.decode() for path, content in MODEL.items()}


@pytest.fixture
def rig(connect):
    rig = connect(output_lag="1h")
    emu = rig.emulator
    emu.unpacking_for = emu.copying_for = emu.zipping_for = emu.version_gap = 0
    return rig


@pytest.fixture
def emu(rig):
    return rig.emulator


def started(rig, work=WORK, inbound=FILES):
    launch = staged(rig, launch_of(rig, work), inbound)
    job = rig.create(launch)
    rig.emulator.start_job(job.id)
    return job, launch


def end(emu, job, output, marked=True):
    """End a job. `marked` stands for the first step of the command that the adapter sent."""
    emu.write_output(job.id, output | ({f".pcm-from-{job.name}": b""} if marked else {}))
    emu.finish(job.id)


def run(emu, job, home=None):
    """Run the job's command on what the site would give it, and return what it leaves."""
    record, script = emu.job(job.id), "chmod +x /code/workdir/bin/go; cd /code; "
    given = sandbox.placed("/code", emu.code(job.id)) | (home or {})
    given |= sandbox.placed("/dataset", emu.dataset(job.id))
    container = sandbox.Container(("/code", "/model", "/dataset", "/userhome"), given)
    command = record.request["config"][0]["command"].replace("$$$", "$$").replace("$$(", "$(")
    return sandbox.run(container, script + command, record.env)


def uploaded(emu):
    records = [*emu.uploaded_algorithms.records.values(), *emu.uploaded_datasets.records.values()]
    return [each.name for each in records if not each.deleted_at]


class TestStaging:
    def test_dot_files_and_run_bits_survive_the_copy(self, rig, emu, tmp_path):
        job, _ = started(rig)
        assert emu.code(job.id) == IN_CODE
        emu.copy_code(job.id, tmp_path / "code")
        runnable = [path for path in IN_CODE if (tmp_path / "code" / path).stat().st_mode & 0o100]
        assert runnable == ["workdir/bin/go"]

    def test_the_command_finds_its_files_and_variables_and_leaves_a_marker(self, rig, emu):
        command = 'cat .env "$PCM_INPUT_WEIGHTS/model.pt" > "${PCM_OUTPUT:?}/seen"; echo $MADE $KEY'
        work = replace(WORK, script=None, command=command, setup="MADE=1", inputs=("weights",))
        launch = staged(rig, launch_of(rig, work), replace(FILES, inputs=WEIGHTS))
        job = rig.create(replace(launch, secrets={"KEY": "k"}))
        result = run(emu, job)
        assert (result.exit_code, result.log) == (0, b"1 k\n")
        left = sandbox.below("/model", result.files)
        assert left == {"seen": b"A=1w", f".pcm-from-{job.name}": b""}

    def test_the_next_run_finds_the_checkpoint(self, rig, emu):
        command = 'echo $PCM_ATTEMPT >> "${PCM_CHECKPOINT:?}/runs"; cat "${PCM_CHECKPOINT:?}/runs"'
        job, first = started(rig, replace(WORK, script=None, command=command))
        home = sandbox.placed("/userhome", sandbox.below("/userhome", run(emu, job).files))
        names = {"name": first.name[:-1] + "1", "run_name": first.name[:-1] + "1f"}
        second = rig.create(staged(rig, replace(first, run=1, staged=None, **names), FILES))
        assert run(emu, second, home).log == b"0\n1\n"

    @pytest.mark.parametrize(("command", "given"), [("train", False), ("go $PCM_CHECKPOINT", True)])
    def test_a_job_that_brings_no_files_has_a_checkpoint_if_it_names_it(self, rig, command, given):
        job = rig.create(launch_of(rig, Work(image="img1", command=command)))
        assert ("PCM_CHECKPOINT" in rig.emulator.job(job.id).env) is given

    @pytest.mark.parametrize("fault", [DropReply(), HttpError(502)], ids=["lost", "unsent"])
    @pytest.mark.parametrize(
        "step",
        [
            *("algorithms", "create_algorithm", "get_algorithm", "upload", "signed_put", "confirm"),
            *("datasets", "create_dataset", "get_dataset"),
        ],
    )
    def test_a_call_that_failed_at_any_step_is_finished_by_the_next(self, rig, emu, step, fault):
        launch = launch_of(rig, replace(WORK, inputs=("weights",)))
        inbound = replace(FILES, inputs=WEIGHTS)
        # The client repeats a dropped read by itself, so one fault would not be enough.
        emu.faults.inject(fault, on=step, times=None)
        with pytest.raises(PlatformError):
            rig.adapter.stage(launch, inbound)
        emu.faults.clear()
        job = rig.create(staged(rig, launch, inbound))
        assert (emu.code(job.id), emu.dataset(job.id)) == (IN_CODE, {"weights/model.pt": b"w"})
        assert uploaded(emu) == [launch.run_name] * 2

    def test_nothing_is_sent_again_during_or_after_the_unpacking(self, rig, emu):
        launch, emu.unpacking_for = launch_of(rig, WORK), math.inf
        for _ in range(2):
            with pytest.raises(NotReady, match="unpacking"):
                rig.adapter.stage(launch, FILES)
        emu.unpacking_for = 0
        assert rig.adapter.stage(launch, FILES) == rig.adapter.stage(launch, FILES)
        assert (emu.calls["signed_put"], emu.calls["confirm"]) == (1, 1)

    @pytest.mark.parametrize("step", ["create_algorithm", "upload", "signed_put"])
    def test_a_call_that_is_overtaken_confirms_nothing(self, rig, emu, step):
        launch, stall = launch_of(rig, WORK), emu.faults.inject(Stall(after=False), on=step)
        with ThreadPoolExecutor() as threads:
            slow = threads.submit(rig.adapter.stage, launch, FILES)
            assert stall.reached.wait(30)
            notes = rig.adapter.stage(launch, FILES)
            stall.release()
            assert slow.result() == notes
        assert emu.calls["confirm"] == 1

    def test_a_failed_unpacking_uses_up_a_try_and_is_repeated(self, rig, emu):
        launch, emu.unpacking_fails = launch_of(rig, WORK), True
        with pytest.raises(PlatformError, match="could not unpack"):
            rig.adapter.stage(launch, FILES)
        emu.unpacking_fails = False
        assert emu.code(rig.create(staged(rig, launch, FILES)).id) == IN_CODE

    def test_inputs_go_with_the_code_if_the_job_has_a_dataset(self, rig, emu):
        work = replace(WORK, inputs=("weights",), datasets=("ds-19c2:V3",))
        job, _ = started(rig, work, replace(FILES, inputs=WEIGHTS))
        record = emu.job(job.id)
        assert emu.code(job.id)["inputs/weights/model.pt"] == b"w"
        assert record.env["PCM_INPUT_WEIGHTS"] == "/code/inputs/weights"
        assert record.request["dataSetId"] == "ds-19c2"

    def test_inputs_go_with_the_users_code_or_dataset_but_not_both(self, rig, emu):
        work = Work(image="img1", code="algo-7f3a:V1", script="t.py", inputs=("weights",))
        job, _ = started(rig, work, Inbound(inputs=WEIGHTS))
        assert emu.job(job.id).request["algorithmId"] == "algo-7f3a"
        with pytest.raises(Rejected, match="no place left for inputs"):
            started(rig, replace(work, datasets=("ds-19c2:V3",)), Inbound(inputs=WEIGHTS))

    def test_no_listing_shows_a_runs_uploads(self, rig):
        before = [rig.adapter.assets(each) for each in ("algorithms", "datasets")]
        started(rig, replace(WORK, inputs=("weights",)), replace(FILES, inputs=WEIGHTS))
        assert [rig.adapter.assets(each) for each in ("algorithms", "datasets")] == before

    def test_a_discard_needs_no_notes_and_leaves_the_model_and_other_runs(self, rig, emu):
        work, inbound = replace(WORK, inputs=("weights",)), replace(FILES, inputs=WEIGHTS)
        (_, other), (job, launch) = started(rig), started(rig, work, inbound)
        end(emu, job, MODEL)
        for _ in range(2):
            rig.adapter.discard(replace(launch, name="", staged=None))
        assert uploaded(emu) == [other.run_name]
        assert collect(rig, job, launch) == COLLECTED


class TestCollecting:
    def test_jobs_that_end_together_each_get_their_own_files(self, rig, emu):
        runs = [started(rig) for _ in range(3)]
        for job, _ in runs:
            end(emu, job, {"model.pt": job.name.encode()})
        for job, launch in runs:
            assert collect(rig, job, launch) == {"model.pt": job.name}

    @pytest.mark.parametrize("delay", ["filing_delay", "copying_for", "zipping_for"])
    def test_it_waits_for_the_model_its_copy_and_its_zip(self, rig, emu, delay):
        job, launch = started(rig)
        setattr(emu, delay, math.inf)
        end(emu, job, MODEL)
        with pytest.raises(NotReady):
            collect(rig, job, launch)
        setattr(emu, delay, 0)
        assert collect(rig, job, launch) == COLLECTED

    def test_a_job_that_wrote_nothing_has_no_files(self, rig, emu):
        job, launch = started(rig)
        end(emu, job, {})
        assert collect(rig, job, launch) == {}

    def test_the_wait_for_a_model_that_never_comes_is_bounded(self, connect):
        rig = connect(output_lag="1s")
        job, launch = started(rig)
        rig.emulator.finish(job.id, "failed")
        assert once_ready(lambda: collect(rig, job, launch)) == {}

    def test_a_late_model_of_a_job_that_succeeded_is_not_taken_for_no_files(self, connect):
        rig = connect(output_lag="1ms")
        emu, (job, launch) = rig.emulator, started(rig)
        emu.filing_delay = math.inf
        end(emu, job, MODEL)
        with pytest.raises(PlatformError, match="has made no model"):
            once_ready(lambda: collect(rig, job, launch))
        emu.filing_delay = 0
        assert once_ready(lambda: collect(rig, job, launch)) == COLLECTED

    def test_a_job_that_deleted_its_marker_still_gets_its_files(self, rig, emu):
        job, launch = started(rig)
        end(emu, job, MODEL, marked=False)
        assert collect(rig, job, launch) == COLLECTED

    def test_a_later_version_from_a_job_with_no_code_is_ignored(self, rig, emu):
        (job, launch), other = started(rig), rig.running()
        end(emu, job, MODEL)
        end(emu, other, {"model.pt": b"theirs"}, marked=False)
        assert emu.filed_as(other.id) == emu.filed_as(job.id).replace(":V1", ":V2")
        assert collect(rig, job, launch) == COLLECTED

    def test_a_version_that_another_job_was_copied_into_is_refused(self, rig, emu):
        (job, launch), other = started(rig), rig.running()
        emu.copying_for = math.inf
        end(emu, job, MODEL)
        end(emu, other, dict.fromkeys(MODEL, b"them"), marked=False)
        assert emu.filed_as(other.id) == emu.filed_as(job.id)
        emu.copying_for = 0
        with pytest.raises(Rejected, match="another job's files"):
            collect(rig, job, launch)

    def test_two_attempts_of_one_run_are_told_apart(self, rig, emu):
        first, launch = started(rig)
        second = rig.create(replace(launch, name=launch.name[:-1] + "1"))
        emu.start_job(second.id)
        end(emu, first, {"by": b"first"})
        end(emu, second, {"by": b"second"})
        assert collect(rig, second, launch) == {"by": "second"}

    def test_a_job_with_no_algorithm_of_its_own_gets_nothing(self, rig, emu):
        launch = launch_of(rig, Work(image="img1", code="algo-7f3a:V1", script="t.py"))
        with pytest.raises(Rejected, match="give the job a workdir"):
            collect(rig, rig.create(launch), launch)

    def test_a_failed_copy_is_final(self, rig, emu):
        (job, launch), emu.copying_fails = started(rig), True
        end(emu, job, MODEL)
        with pytest.raises(Rejected, match="failed to copy"):
            collect(rig, job, launch)

    def test_a_file_that_the_zip_lacks_or_that_is_unsafe_is_reported(self, rig, emu):
        job, launch = started(rig)
        end(emu, job, MODEL | {"a\\b": b""})
        version = emu.outputs.version(*emu.filed_as(job.id).split(":"))
        del version.zipped_files["plots/loss.txt"]
        found = collect(rig, job, launch)
        assert found["plots/loss.txt"] == ("skipped", "is not in the zip that Octopus made")
        assert (found["a\\b"][0], found["model.pt"]) == ("skipped", "mine")

    def test_a_zip_that_would_fill_the_disk_is_not_fetched(self, rig, emu, monkeypatch):
        job, launch = started(rig)
        end(emu, job, MODEL)
        monkeypatch.setattr(models.shutil, "disk_usage", lambda path: mock.Mock(free=10))
        with pytest.raises(PlatformError, match="no room"):
            collect(rig, job, launch)

    def test_a_download_stops_before_the_disk_is_full(self, rig, emu, monkeypatch):
        job, launch = started(rig)
        end(emu, job, {"model.pt": os.urandom(2**18)})
        # Other transfers use up the room once this one has begun.
        free = chain([2**40], repeat(2**20))
        monkeypatch.setattr(models.shutil, "disk_usage", lambda path: mock.Mock(free=next(free)))
        with pytest.raises(PlatformError, match="no room"):
            collect(rig, job, launch)

    @pytest.mark.parametrize(
        "step", ["models", "model_versions", "model_files", "download", "signed_get"]
    )
    def test_a_failure_at_any_step_can_be_repeated(self, rig, emu, step):
        job, launch = started(rig)
        end(emu, job, MODEL)
        emu.faults.inject(HttpError(502), on=step)
        with pytest.raises(PlatformError) as raised:
            collect(rig, job, launch)
        assert not isinstance(raised.value, Rejected)
        assert collect(rig, job, launch) == COLLECTED


@pytest.mark.parametrize("dialect", ["gateway"])
def test_the_gateway_rules_files_out_with_a_reason(rig):
    launch = launch_of(rig, WORK)
    assert "use dialect: native" in rig.adapter.abilities.objection(WORK)
    with pytest.raises(Rejected, match="use dialect: native"):
        collect(rig, rig.running(), launch)
