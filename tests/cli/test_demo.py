import json
import re
import shlex
from itertools import groupby
from pathlib import Path

import pytest

from tests.support.waiting import eventually

HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where the demo's temporary folder goes."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


def processes_in(folder):
    def is_there(environ):
        try:
            return f"PCM_HOME={folder}/".encode() in environ.read_bytes()
        except OSError:
            return False

    return [each for each in Path("/proc").glob("[0-9]*/environ") if is_there(each)]


def test_a_port_is_only_for_a_demo_that_is_kept(pcm):
    refused = pcm("demo", "--port", "8080")

    assert (refused.returncode, "--keep" in refused.stderr) == (2, True)


def test_ctrl_c_leaves_nothing_behind(pcm, scratch):
    demo = pcm.start("demo", "--json")
    eventually(lambda: processes_in(scratch))

    demo.ctrl_c()

    assert demo.finish() == 130
    assert json.loads(demo.stdout)["error"]["code"] == "interrupted"
    assert list(scratch.iterdir()) == processes_in(scratch) == []


def test_one_demo_plays_on_a_terminal_while_another_is_kept(pcm, scratch, monkeypatch):
    """The two demos share a test because each spends most of its time waiting."""
    monkeypatch.setenv("PCM_DATABASE_URL", f"sqlite:///{Path('mine.db').absolute()}")
    kept = pcm.start("demo", "--keep")

    screen = pcm.on_terminal("demo", columns=80)

    assert "emulated" in screen
    health = re.findall(r"^octopus +\x1b\[\d+m(\w+)", screen, re.MULTILINE)
    assert [word for word, _ in groupby(health)] == ["ok", "unreachable", "ok"]
    assert "6 succeeded, 2 stopped. PCM made 9 attempts; the platforms got 9 jobs." in screen
    assert screen.rindex(SHOW_CURSOR) > screen.rindex(HIDE_CURSOR)

    kept.expect("pcm run")
    transcript, _, advice = kept.stdout.partition("another terminal, try:")
    assert "\x1b" not in transcript
    assert len(re.findall(r"http://127.0.0.1:\d+/sign-in#token=pcm_\w+\n", transcript)) == 3
    assert kept.stderr == ""
    unset, export, *commands = map(shlex.split, advice.strip().splitlines())
    monkeypatch.delenv(unset[1])
    monkeypatch.setenv(*export[1].split("=", 1))

    done = {command[1]: pcm(*command[1:]) for command in commands}

    assert [each.returncode for each in done.values()] == [0, 0, 0, 0]
    assert "vit-b16-finetune" in done["list"].stdout
    assert "balance\tunknown\n" in done["platforms"].stdout
    assert "?token=" in done["open"].stdout
    kept.ctrl_c()
    assert kept.finish() == 0
    assert list(scratch.iterdir()) == processes_in(scratch) == []
    assert not Path("mine.db").exists()
