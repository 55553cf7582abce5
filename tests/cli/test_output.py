import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pcm.cli.formatting import escape_controls

MARKUP = "[red]训练[/b] :smile:"


@pytest.fixture
def job(client):
    params = {"note": "a\x1b]0;title\x07\nb\tc"}
    return client.submit({"command": "true", "user": "alice", "name": MARKUP, "params": params})


@given(st.text(st.characters()))
def test_any_text_becomes_one_field_of_one_line(text):
    shown = escape_controls(text)
    assert len(f"<{shown}>".splitlines()) == 1
    assert not re.search("[\x00-\x1f\x7f-\x9f\u202a-\u202e]", shown)
    assert escape_controls(shown) == shown


def test_a_pipe_gets_whole_records_one_to_a_line(pcm, job):
    (line,) = pcm("list", env={"COLUMNS": "20", "FORCE_COLOR": "1"}).stdout.splitlines()
    assert line.split("\t")[:5] == [job.id, "queued", MARKUP, "alice", "-"]


def test_a_terminal_shows_markup_and_escapes_as_text(pcm, job):
    table, details = pcm.on_terminal("list"), pcm.on_terminal("status", job.id)

    assert ("STATE" in table, MARKUP in table, MARKUP in details) == (True, True, True)
    assert r"note=a\x1b]0;title\x07\nb\tc" in details


def test_a_narrow_terminal_cuts_nothing(pcm, job):
    shown = pcm.on_terminal("list", columns=30)
    assert (job.id in shown, "alice" in shown, "…" in shown) == (True, True, False)


def test_an_ascii_locale_gets_escapes_for_chinese_text(pcm, job):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    assert r"[red]\u8bad\u7ec3" in pcm("list", env=ascii_only).stdout
    assert pcm("status", "训练", env=ascii_only).returncode in (1, 2)
    assert pcm("list", "--platform", "训练", env=ascii_only).returncode == 1


def test_a_message_stays_on_one_line(pcm):
    done = pcm("submit", "a\n\x1b[2Jb")
    assert done.stderr == "pcm: cannot read a\\n\\x1b[2Jb: No such file or directory\n"
