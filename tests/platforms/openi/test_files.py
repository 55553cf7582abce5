import base64
import logging
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pytest

from pcm.emulators.faults import DropReply, ErrorReply, Garbage, HttpError, Stall, Truncated
from pcm.platforms import BadCredentials, File, Inbound, NotReady, PlatformError, Rejected, Work
from pcm.platforms.openi.git_pack import Pack
from pcm.platforms.openi.native import NativeTransport
from pcm.platforms.streams import spool
from tests.support.contract import Rig
from tests.support.folder_contents import files
from tests.support.leaks import error_text, log_text
from tests.support.site_files import SAVES_WHEN_STOPPED, collect, launch_of, once_ready, staged

WORK = Work(image="img1", script="train.py", workdir=True, snapshot="0" * 64)
PROJECT = {
    "train.py": "import sys; print(sys.argv[1:])",
    "same.py": "import sys; print(sys.argv[1:])",
    "bin/go*": "echo went",
    "base64.py": "raise SystemExit('the launcher imported this')",
    ".gitattributes": "* export-ignore",
    "空/": "",
}
FILES = Inbound(workdir=files(PROJECT))
MODEL = {"model.pt": b"weights", "plots/a b&c.txt": b"down", "empty": b""}
COLLECTED = {path: content.decode() for path, content in MODEL.items()}


@pytest.fixture
def dialect():
    return "native"


@pytest.fixture
def rig(connect):
    return connect(workdir_repository="demo", output_lag="1h")


@pytest.fixture
def emu(rig):
    return rig.emulator


def branches(emu):
    return sorted(set(emu.repos["alice/demo"]) - {"master"})


def started(rig, work=WORK):
    launch = staged(rig, launch_of(rig, work), FILES)
    job = rig.create(launch)
    rig.emulator.start_job(job.id)
    return job, launch


def ended(rig, output=MODEL):
    job = rig.running()
    rig.emulator.write_output(job.id, output)
    rig.emulator.finish(job.id)
    return job, rig.launch()


def boot(emu, job, folder, **variables):
    """Run the boot file as a centre would: from elsewhere, with no run bits and more arguments."""
    record, code = emu.job(job.id), folder / "code"
    emu.copy_code(job.id, code)
    (code / "bin/go").chmod(0o644)
    arguments = " ".join(f"--{name}={value}" for name, value in record.params.items())
    environment = {
        "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
        "LOCAL_OUTPUT_PATH": str(folder / "output"),
        "TMPDIR": str(folder),
    }
    boot_file = record.request["boot_file"]
    line = f"export LAUNCHER=$$; exec python code/{boot_file} --multi_data_url=[] {arguments}"
    return subprocess.run(
        ["/bin/sh", "-c", line],
        cwd=folder,
        env=environment | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )


class TestLauncher:
    def test_a_script_gets_its_params_exactly(self, rig, emu, tmp_path):
        job, _ = started(rig, replace(WORK, params=(("a", " $(x) 'é' "),)))
        (folder := tmp_path / "centre").mkdir()
        assert boot(emu, job, folder).stdout == "[\"--a= $(x) 'é' \"]\n"

    def test_a_command_has_its_setup_variables_and_files(self, rig, emu, tmp_path):
        command = (
            'bin/go; cat .gitattributes > "${PCM_OUTPUT:?}/seen"; ls -d 空;'
            ' touch "${PCM_CHECKPOINT:?}/c" && echo "$MADE $KEY $PCM_ATTEMPT $PCM_JOB_ID"; exit 3'
        )
        fields = {"command": command, "setup": "MADE=1", "env": (("KEY", "v@lue é"),)}
        job, launch = started(rig, replace(WORK, script=None, **fields))
        result = boot(emu, job, tmp_path)
        assert result.stdout == f"went\n空\n1 v@lue é 0 {launch.job_id}\n"
        assert (result.returncode, (tmp_path / "output/seen").read_text()) == (3, "* export-ignore")
        assert not any(b"v@lue" in content for content in emu.code(job.id).values())

    def test_where_data_is_copied_the_sites_package_sends_the_output(self, rig, emu, tmp_path):
        (package := tmp_path / "site/c2net").mkdir(parents=True)
        (package / "context.py").write_text("def upload_output(): print('sent')")
        job, _ = started(rig, replace(WORK, script=None, command="echo ran; exit 4"))
        centre = {"DATA_DOWNLOAD_METHOD": "MOXING", "PYTHONPATH": str(package.parent)}
        result = boot(emu, job, tmp_path, **centre)
        assert (result.stdout, result.returncode) == ("ran\nsent\n", 4)

    @pytest.mark.parametrize("method", ["MOUNT", "MOXING"])
    def test_a_stop_reaches_the_program_which_has_time_to_save(self, rig, emu, tmp_path, method):
        (package := tmp_path / "site/c2net").mkdir(parents=True)
        listing = "import os\ndef upload_output(): print(os.listdir('../output'))"
        (package / "context.py").write_text(listing)
        job, _ = started(rig, replace(WORK, script=None, command=SAVES_WHEN_STOPPED))
        centre = {"DATA_DOWNLOAD_METHOD": method, "PYTHONPATH": str(package.parent)}
        result = boot(emu, job, tmp_path, **centre)
        saved = [path.name for path in (tmp_path / "output").iterdir()]
        assert (result.returncode, saved) == (143, ["a"])
        assert result.stdout == ("['a']\n" if method == "MOXING" else "")

    def test_a_job_too_long_for_the_parameter_is_rejected_before_the_push(self, rig, emu):
        with pytest.raises(Rejected, match="move some into a file"):
            started(rig, replace(WORK, env=(("A", os.urandom(1500).hex()),)))
        assert branches(emu) == []

    def test_a_refusal_that_quotes_the_parameter_does_not_show_it(self, rig, monkeypatch):
        def refuse(transport, repository, fields):
            raise Rejected(transport.redactor.clean(f"bad params: {fields['params']}"))

        monkeypatch.setattr(NativeTransport, "create", refuse)
        with pytest.raises(Rejected, match=r'"value": "\*\*\*…$'):
            started(rig, replace(WORK, env=(("KEY", "a value that viewers may not see"),)))

    def test_a_workdir_cannot_have_the_launchers_name(self, rig):
        with pytest.raises(Rejected, match="a name that PCM needs"):
            staged(rig, launch_of(rig, WORK), Inbound(workdir=files({"pcm_launcher.py": ""})))

    @pytest.mark.parametrize(
        ("work", "reason"),
        [
            (replace(WORK, secrets=("KEY",)), "among the job's parameters"),
            (replace(WORK, inputs=("weights",)), "another job's outputs"),
            (Work(image="i", code="demo/master", command="x"), "unless the job has a workdir"),
        ],
    )
    def test_what_it_cannot_do_is_ruled_out(self, rig, work, reason):
        assert reason in rig.adapter.abilities.objection(work)


class TestPushing:
    def test_a_sweep_pushes_once_and_another_snapshot_gets_another_branch(self, rig, emu):
        points = [launch_of(rig, replace(WORK, params=(("n", str(n)),))) for n in range(20)]
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda launch: rig.adapter.stage(launch, FILES), points))
        assert (emu.calls["git_push"], len(branches(emu))) == (1, 1)
        started(rig, replace(WORK, snapshot="1" * 64))
        rig.adapter.discard(points[0])
        assert len(branches(emu)) == 2

    def test_two_workers_can_push_the_same_branch(self, rig, emu):
        launch, stall = launch_of(rig, WORK), emu.faults.inject(Stall(after=False), on="git_push")
        other = Rig(rig.subject, rig.stage, workdir_repository="alice:demo")
        with closing(other), ThreadPoolExecutor() as threads:
            slow = threads.submit(other.adapter.stage, launch, FILES)
            assert stall.reached.wait(30)
            notes = rig.adapter.stage(launch, FILES)
            stall.release()
            assert slow.result() == notes
        assert branches(emu) == [notes["branch"]]

    @pytest.mark.parametrize("fault", [DropReply(), Garbage(), Truncated()])
    def test_a_push_whose_reply_is_lost_counts(self, rig, emu, fault):
        emu.faults.inject(fault, on="git_push")
        job, _ = started(rig)
        assert (emu.code(job.id)["bin/go"], emu.calls["git_push"]) == (b"echo went", 1)

    @pytest.mark.parametrize(
        ("step", "fault"),
        [(step, HttpError(502)) for step in ("git_refs", "repos", "git_push")]
        + [("git_refs", Garbage()), ("git_refs", Truncated())],
    )
    def test_a_failure_at_any_step_can_be_repeated(self, rig, emu, step, fault):
        launch = launch_of(rig, WORK)
        emu.faults.inject(fault, on=step)
        with pytest.raises(PlatformError) as raised:
            rig.adapter.stage(launch, FILES)
        assert (isinstance(raised.value, Rejected), branches(emu)) == (False, [])
        assert [rig.adapter.stage(launch, FILES)["branch"]] == branches(emu)

    @pytest.mark.parametrize(("flaw", "reason"), [("public", "public"), ("read_only", "may not")])
    def test_the_repository_must_be_private_and_writable(self, rig, emu, flaw, reason):
        getattr(emu, flaw).add("alice/demo")
        with pytest.raises(Rejected, match=reason):
            started(rig)
        assert branches(emu) == []

    def test_a_rejected_token_is_shown_nowhere(self, rig, emu, caplog):
        caplog.set_level(logging.DEBUG)
        launch = launch_of(rig, WORK)
        emu.change_secret("another")
        with pytest.raises(BadCredentials) as raised:
            rig.adapter.stage(launch, FILES)
        shown = error_text(raised.value) + log_text(caplog)
        assert rig.secret not in shown
        assert base64.b64encode(f"alice:{rig.secret}".encode()).decode() not in shown

    def test_code_cannot_name_a_snapshots_branch(self, rig):
        code = f"demo/{started(rig)[1].staged['branch']}"
        with pytest.raises(Rejected, match="PCM pushed"):
            rig.create(rig.launch(Work(image="img1", code=code, script="train.py")))

    @pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
    def test_git_itself_accepts_the_pack(self, tmp_path):
        entries = [each for each in FILES.workdir() if not each.is_folder]
        with spool(tmp_path) as file:
            pack = Pack(entries, file)
            upload = pack.after(b"")
            body = b"".join(upload.chunks)

        def git(*words, **options):
            return subprocess.check_output(["git", "-C", tmp_path, *words], **options)

        git("init", "-q")
        git("index-pack", "--stdin", "--strict", input=body)
        assert len(body) == upload.size
        assert git("ls-tree", "-r", pack.commit, "bin/go").startswith(b"100755 blob")
        assert git("show", pack.commit + b":same.py").decode() == PROJECT["same.py"]

    def test_no_file_is_held_in_memory(self, tmp_path):
        large = File("large", BytesIO(os.urandom(2**20) * 24), 24 * 2**20)
        tracemalloc.start()
        try:
            with spool(tmp_path) as file:
                assert sum(map(len, Pack([large], file).after(b"").chunks)) > large.size
            assert tracemalloc.get_traced_memory()[1] < 2**23
        finally:
            tracemalloc.stop()


class TestCollecting:
    def test_any_job_has_its_files_at_every_level(self, rig, emu):
        emu.max_listed = 1
        found = collect(rig, *ended(rig, MODEL | {"a\\b": b"x"}))
        assert (found.pop("a\\b")[0], found) == ("skipped", COLLECTED)

    @pytest.mark.parametrize("move", ["waiting", "moving", "unrecorded"])
    def test_it_waits_for_the_move(self, rig, emu, move):
        job, launch = ended(rig)
        emu.moves[job.id] = move
        with pytest.raises(NotReady):
            collect(rig, job, launch)
        del emu.moves[job.id]
        assert collect(rig, job, launch) == COLLECTED

    def test_a_failed_move_uses_up_a_try_and_is_rescheduled(self, rig, emu):
        job, launch = ended(rig)
        emu.moves[job.id] = "failed"
        with pytest.raises(PlatformError, match="asked to try again") as raised:
            collect(rig, job, launch)
        assert type(raised.value) is PlatformError
        assert collect(rig, job, launch) == COLLECTED

    def test_an_empty_list_is_believed_in_the_end_unless_the_files_were_cleared(self, connect):
        rig = connect(output_lag="1s")
        quiet, cleared = ended(rig, {}), ended(rig)
        rig.emulator.moves[cleared[0].id] = "cleared"
        assert once_ready(lambda: collect(rig, *quiet)) == {}
        with pytest.raises(Rejected, match="cleared"):
            once_ready(lambda: collect(rig, *cleared))

    @pytest.mark.parametrize(
        ("step", "fault"),
        [
            ("output", HttpError(502)),
            ("download", ErrorReply(99)),
            ("download", Garbage()),
            *(
                ("signed_get", each)
                for each in (HttpError(403), DropReply(), Truncated(), Garbage())
            ),
        ],
    )
    def test_a_failed_or_wrong_download_can_be_repeated(self, rig, emu, step, fault):
        job, launch = ended(rig)
        emu.faults.inject(fault, on=step)
        with pytest.raises(PlatformError) as raised:
            collect(rig, job, launch)
        assert not isinstance(raised.value, Rejected)
        assert "Signature" not in error_text(raised.value)
        assert collect(rig, job, launch) == COLLECTED

    def test_the_files_of_a_deleted_job_are_gone(self, rig, emu):
        job, launch = ended(rig)
        emu.forget(job.id)
        with pytest.raises(Rejected, match="deleted"):
            collect(rig, job, launch)


def test_a_workdir_needs_the_setting(connect):
    assert "set its workdir_repository" in connect().adapter.abilities.objection(WORK)


@pytest.mark.parametrize("dialect", ["gateway"])
def test_the_gateway_rules_files_out_with_a_reason(connect):
    rig = connect()
    assert "use dialect: native" in rig.adapter.abilities.objection(WORK)
    with pytest.raises(Rejected, match="use dialect: native"):
        collect(rig, *ended(rig))
    with pytest.raises(ValueError, match="only for dialect: native"):
        connect(workdir_repository="demo")
