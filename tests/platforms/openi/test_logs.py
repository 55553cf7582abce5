import re
from random import Random

import pytest

from pcm.platforms import Kind, PlatformError
from pcm.platforms.contract import LOG_PAGE_BYTES
from tests.support.rig import Rig

TRACEBACK = b"Traceback (most recent call last):\nImportError: no module named gradio\n"


class Reader:
    """Reads a job's log as the worker does, and keeps what it has been given."""

    def __init__(self, rig, job, cursor=None):
        self.rig, self.job, self.cursor, self.stored = rig, job, cursor, b""

    def read(self):
        while (page := self.rig.adapter.logs(self.job, self.cursor)).data:
            self.stored, self.cursor = self.stored + page.data, page.cursor
        self.cursor = page.cursor
        return self.stored

    def read_after(self, written):
        self.rig.stage.write_log(self.job, written)
        return self.read()


@pytest.fixture
def reader(rig):
    return Reader(rig, rig.running())


def failed_service(rig, move):
    job = rig.create(rig.launch(rig.subject.works[Kind.SERVICE]))
    rig.stage.start(job)
    rig.stage.write_log(job, TRACEBACK)
    rig.emulator.moves[job.id] = move
    rig.stage.finish(job, "failed")
    return job


def test_a_growing_log_loses_and_gains_no_byte(rig, reader):
    assert reader.read() == b""
    assert reader.read_after(b"epoch 1\nloss 0.") == b"epoch 1\nloss 0."
    assert reader.read_after(b"25\n") == b"epoch 1\nloss 0.25"
    rig.stage.finish(reader.job, "succeeded")
    assert reader.read() == b"epoch 1\nloss 0.25"


def test_white_space_that_openi_trims_arrives_with_the_text_after_it(rig, reader):
    assert reader.read_after(b"epoch 1\n\n") == b"epoch 1"
    assert reader.read_after(b"epoch 2") == b"epoch 1\n\nepoch 2"


def test_diagnostics_come_once_and_only_after_the_end(rig, reader):
    rig.emulator.job(reader.job.id).message = "Back-off restarting"
    assert reader.read_after(b"loss 0.") == b"loss 0."
    rig.stage.write_log(reader.job, b"25")
    rig.emulator.finish(reader.job.id, "failed", message="OOMKilled\nexit code 137")
    assert reader.read() == reader.read() == b"loss 0.25\nOOMKilled\nexit code 137"


def test_lines_that_arrive_after_the_diagnostics_are_not_lost(rig, reader):
    rig.stage.write_log(reader.job, b"epoch 1\n")
    rig.emulator.finish(reader.job.id, "failed", message="OOMKilled")
    assert reader.read() == b"epoch 1\nOOMKilled"
    assert reader.read_after(b"epoch 2\n") == b"epoch 1\nOOMKilled\nepoch 2"


def test_late_lines_are_not_lost_after_diagnostics_of_several_lines(rig, reader):
    rig.stage.write_log(reader.job, b"epoch 1\n")
    rig.emulator.finish(reader.job.id, "failed", message="OOMKilled\n\nexit code 137")
    ending = b"epoch 1\nOOMKilled\n\nexit code 137"
    assert reader.read() == ending
    assert reader.read_after(b"epoch 2\n") == ending + b"\nepoch 2"
    assert reader.read_after(b"epoch 3\n") == ending + b"\nepoch 2\nepoch 3"


def test_a_log_that_grows_under_diagnostics_of_several_lines_loses_nothing(rig, reader):
    rig.emulator.job(reader.job.id).message = "Unhealthy\nBack-off"
    assert reader.read() == b""
    assert reader.read_after(b"epoch 1\n") == b"epoch 1\nUnhealthy"
    assert reader.read_after(b"loss 0.") == b"epoch 1\nUnhealthy\nloss 0."
    assert reader.read_after(b"25\n") == b"epoch 1\nUnhealthy\nloss 0.25"


def test_a_log_starts_again_if_the_diagnostics_were_too_long_to_find_its_end(rig, reader):
    rig.stage.write_log(reader.job, b"epoch 1\n")
    rig.emulator.finish(reader.job.id, "failed", message="\n".join(map(str, range(100))))
    assert b"starts again here]\nepoch 1\nepoch 2\n" not in reader.read()
    assert b"starts again here]\nepoch 1\nepoch 2\n" in reader.read_after(b"epoch 2\n")


def test_diagnostics_are_not_taken_for_a_log_that_openi_fails_to_fetch(rig, reader):
    reader.read_after(b"epoch 1\n")
    rig.emulator.unfetchable_logs.add(reader.job.id)
    rig.emulator.finish(reader.job.id, "failed", message="the node was lost\nexit code 137")
    with pytest.raises(PlatformError, match="could not fetch"):
        reader.read()
    rig.emulator.unfetchable_logs.clear()
    assert reader.read() == b"epoch 1\nthe node was lost\nexit code 137"


@pytest.mark.parametrize("size", [LOG_PAGE_BYTES - 3, LOG_PAGE_BYTES, LOG_PAGE_BYTES + 70_000])
def test_the_diagnostics_are_told_from_the_log_at_the_edge_of_a_page(rig, reader, size):
    rig.emulator.job(reader.job.id).message = "Back-off restarting"
    assert reader.read_after(b"#" * size) == b"#" * size


def test_a_fetch_that_fails_inside_openi_is_not_the_end_of_the_log(rig, reader):
    reader.read_after(b"epoch 1\n")
    rig.emulator.unfetchable_logs.add(reader.job.id)
    assert reader.read_after(b"epoch 2\n") == b"epoch 1"
    rig.stage.finish(reader.job, "succeeded")
    with pytest.raises(PlatformError, match="could not fetch"):
        reader.read()
    rig.emulator.unfetchable_logs.clear()
    assert reader.read() == b"epoch 1\nepoch 2"


def test_a_cursor_that_is_a_bare_offset_is_followed(rig, reader):
    rig.stage.write_log(reader.job, b"epoch 1\nepoch 2\n")
    assert Reader(rig, reader.job, "8").read() == b"epoch 2"
    rig.emulator.finish(reader.job.id, "failed", message="OOM")
    assert Reader(rig, reader.job, str(len("epoch 1\nepoch 2\n"))).read() == b"OOM"
    assert Reader(rig, reader.job, str(len("epoch 1\nepoch 2\nOOM"))).read() == b""


@pytest.mark.parametrize(
    ("dialect", "move"), [("native", "waiting"), ("native", "moving"), ("gateway", "moving")]
)
def test_an_ended_services_log_is_awaited_while_its_files_are_moved(rig, move):
    reader = Reader(rig, failed_service(rig, move))
    with pytest.raises(PlatformError, match="still moving"):
        reader.read()
    rig.emulator.moves.clear()
    assert reader.read() == TRACEBACK


def test_a_service_that_wrote_nothing_has_an_empty_log(rig):
    job = rig.create(rig.launch(rig.subject.works[Kind.SERVICE]))
    rig.stage.start(job)
    rig.stage.finish(job, "failed")
    assert Reader(rig, job).read() == b""


@pytest.mark.parametrize("dialect", ["native"])
def test_a_user_gets_the_traceback_however_long_the_move_takes(rig, tmp_path):
    site = rig.emulator
    site.pending_for = 0
    with Rig(tmp_path, f"sqlite:///{tmp_path}/pcm.db", {"openi": site}) as pcm:
        pcm.add_worker()
        fields = {"kind": "service", "code": "demo/master/app.py", "command": None}
        job_id, remote_id = pcm.running(resources={"cards": 1}, **fields)
        site.write_log(remote_id, TRACEBACK)
        site.moves[remote_id] = "moving"
        site.finish(remote_id, "failed")
        pcm.reach(job_id, "failed")
        pcm.advance(600)
        piece = pcm.answer(pcm.client.logs, job_id, 0, timeout=60)
        assert (piece.text, piece.complete) == ("", False)
        assert "still moving" in piece.problem
        site.moves.clear()
        pcm.advance(5)
        assert pcm.answer(pcm.client.logs, job_id, 0, timeout=60).text == TRACEBACK.decode()


@pytest.mark.parametrize("seed", range(3))
def test_only_whole_lines_of_diagnostics_are_ever_added_to_a_log(rig, reader, seed):
    random, written = Random(seed), b""
    for _ in range(40):
        message = random.choice(["", "X", "X\nY", "XX\nY\nZ"])
        rig.emulator.job(reader.job.id).message = message
        more = "".join(random.choices("ab \n", k=random.randrange(6))).encode()
        written += more
        reader.read_after(more)
    rig.emulator.finish(reader.job.id, "failed", message="X\nY\nZ")
    assert re.sub(rb"\n[XYZ]+", b"", reader.read()) == written.strip()
    assert reader.stored.endswith(b"\nZ")
