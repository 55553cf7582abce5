import io
import json
import os
import pty
import select
import subprocess
import termios
from contextlib import closing

import pytest
from rich.console import Console

from pcm.cli import top_screen
from pcm.cli.main import main
from tests.support.rig import JOB
from tests.support.shell import PCM
from tests.support.waiting import eventually


@pytest.fixture
def busy(rig, east):
    """One job has failed, one runs and two wait for a quota."""
    job_id, remote_id = rig.running(name="[red]bert")
    east.finish(remote_id, "failed", message="out of\nmemory\x1b[2J" + " again" * 40)
    rig.reach(job_id, "failed")
    rig.client.set_quota(each="user", jobs=1)
    rig.running()
    rig.client.submit_many([JOB] * 2)
    rig.step()
    return rig


def screen(snapshot, width, height):
    console = Console(file=io.StringIO(), width=width)
    console.print(top_screen.draw(snapshot, height))
    return [" ".join(line.split()) for line in console.file.getvalue().splitlines()]


def test_a_pipe_and_json_get_one_snapshot(busy, capsys):
    assert main(["top", "--config", str(busy.config_file)]) == 0
    lines = [line.split("\t") for line in capsys.readouterr().out.splitlines()]
    assert main(["top", "--config", str(busy.config_file), "--json"]) == 0
    found = json.loads(capsys.readouterr().out)

    assert ["jobs", "queued", "2"] in lines
    assert ["quota", "user", "alice", "-", "jobs", "1", "1"] in lines
    assert ["platform", "east", "ok", "yes", "0", "0", "1"] in [line[:7] for line in lines]
    assert (lines[-1][0], lines[-1][3]) == ("failure", "[red]bert")
    assert [(x["reason"]["code"], x["jobs"]) for x in found["waits"]] == [("quota", 2)]
    assert [job["name"] for job in found["failures"]] == ["[red]bert"]


@pytest.mark.parametrize("width", [80, 120])
def test_the_screen_has_a_line_for_each_thing_and_shows_text_as_text(busy, width):
    lines = screen(busy.client.snapshot(), width, 24)

    assert len(lines) == 2 + 4 * 3
    assert lines[1].startswith("2 queued 1 running")
    assert lines[4].startswith("east ok 1 0")
    assert lines[7].startswith("quota 2 over user alice's limit")
    assert lines[10] == "user alice jobs ########## 1 1"
    assert "[red]bert alice" in lines[13]
    assert "\x1b" not in "".join(lines)


def test_a_long_section_crowds_out_no_other_and_a_late_tick_is_pointed_out(busy):
    for number in range(30):
        busy.client.set_quota(user=f"user{number}", jobs=5)
    busy.advance(600)

    lines = screen(busy.client.snapshot(), 80, 24)

    assert len(lines) == 24
    assert lines[2].startswith("no tick for 10m")
    # Of 31 quotas, 10 fit: 24 lines, less 3 at the top, 2 for each section and 3 other rows.
    assert lines[10].endswith("(21 more)")
    assert "[red]bert" in lines[-1]


@pytest.mark.parametrize("interval", ["0s", "soon", "9999h"])
def test_a_bad_interval_is_refused(interval, capsys):
    assert main(["top", "--interval", interval]) == 2
    assert "--interval: expected a duration" in capsys.readouterr().err


class Terminal:
    def __init__(self, *arguments):
        self.ours, self.theirs = pty.openpty()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.theirs)
        env = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "24"}
        self.process = subprocess.Popen([*PCM, *arguments], env=env, **ends)
        self._unread = b""

    def shows(self, text):
        while text.encode() not in self._unread and select.select([self.ours], [], [], 0)[0]:
            self._unread += os.read(self.ours, 65536)
        _, found, rest = self._unread.partition(text.encode())
        self._unread = rest if found else self._unread
        return bool(found)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.ours)
        os.close(self.theirs)


def test_it_outlasts_a_database_restart_and_leaves_the_terminal_as_it_was(pcm, own_postgres):
    with own_postgres.database() as url:
        pcm.configure(database_url=url)
        assert main(["db", "upgrade"]) == 0
        with closing(Terminal("top", "--interval=200ms")) as top:
            eventually(lambda: top.shows("no active jobs"))
            own_postgres.stop()
            eventually(lambda: top.shows("still trying"))
            own_postgres.start()
            assert main(["submit", pcm.job(command="true")]) == 0
            eventually(lambda: top.shows("oldest queued"))

            os.write(top.ours, b"q")
            eventually(lambda: top.shows("\x1b[?1049l"))
            assert top.process.wait(60) == 0
            assert termios.tcgetattr(top.theirs)[3] & termios.ECHO
