"""The commands for users, tokens and logins."""

import json
import os
import pty
import re
import stat
import subprocess
import termios

import pytest

from pcm.client.logins import Server, login_file, save_login, saved_login
from tests.support.api import Api
from tests.support.shell import PCM, read_until_closed


def test_a_first_operator_is_made_on_the_database(pcm):
    pcm("orgs", "add", "vision")
    pcm("users", "add", "root", "--role", "operator", "--manages", "vision")

    made = pcm("tokens", "create", "root", "--expires", "1d")

    assert re.fullmatch(r"pcm_[0-9a-f]{48}\n", made.stdout)
    (listed,) = pcm.json("tokens")
    assert listed["id"] in made.stderr
    assert "token" not in listed
    assert pcm.json("tokens", "revoke", listed["id"])["state"] == "revoked"
    assert pcm("orgs", "managers", "vision", "--add", "bob").stdout == "vision\t-\tbob,root\n"
    assert pcm.json("users", "set", "root", "--manages-none")["manages"] == []
    assert pcm.json("users", "disable", "root")["disabled"]
    assert pcm("users", "enable", "root").stdout.startswith("root\toperator\tenabled\t-\t")
    assert re.search(r"database\t.*pcm\.db", pcm("whoami").stdout)


def test_a_login_is_checked_before_it_is_saved(pcm, api):
    token = api.token("alice")

    assert pcm("login", api.url, input=token + "\n").returncode == 0
    assert "does not know this token" in pcm("login", api.url, input="pcm_wrong").stderr
    assert "no token was given" in pcm("login", api.url).stderr
    assert token not in pcm("tokens", token).stderr

    assert json.loads(login_file().read_text()) == {"url": api.url, "token": token}
    assert f"server\t{api.url}\n" in pcm("whoami").stdout
    assert stat.S_IMODE(login_file().stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("keys", "answer"), [("TOKEN\n", "logged in"), ("\n", "no token"), ("\x04", "no token")]
)
def test_the_prompt_hides_what_is_typed(api, keys, answer):
    token, (ours, theirs), shown = api.token("alice"), pty.openpty(), b""
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)

    # In a session of its own, the command cannot reach the terminal on which the tests run.
    with (
        subprocess.Popen([*PCM, "login", api.url], start_new_session=True, **terminal),
        os.fdopen(ours, "r+b", buffering=0) as screen,
    ):
        os.close(theirs)
        while b"Token: " not in shown:
            shown += screen.read(1000)
        screen.write(keys.replace("TOKEN", token).encode())
        shown += read_until_closed(ours)
        echoes_again = termios.tcgetattr(screen)[3] & termios.ECHO

    assert answer in shown.decode()
    assert token not in shown.decode()
    assert echoes_again
    assert saved_login() == (Server(api.url, token) if answer == "logged in" else None)


def test_logout_leaves_an_operators_token_working(pcm, api, rig, monkeypatch):
    monkeypatch.setenv("PCM_TOKEN", api.token("alice"))
    assert pcm.json("login", api.url)["name"] == "alice"

    assert pcm.json("logout") == {"url": api.url, "revoked": False}
    assert not login_file().exists()
    assert [each.state for each in rig.client.tokens()] == ["active"]


def test_logout_works_with_a_dead_server_a_damaged_file_or_no_login(pcm, rig):
    with Api(rig) as api:
        save_login(Server(api.url, api.token("alice")))

    dead = pcm("logout")
    assert (dead.returncode, login_file().exists()) == (0, False)
    assert "was not revoked" in dead.stderr
    login_file().write_text("{")
    assert pcm("logout").stdout == "logged out\n"
    assert pcm("logout").stdout == "there was no login to forget\n"


@pytest.mark.parametrize(
    ("url", "exposed"),
    [
        ("http://pcm.example.org", True),
        ("http://127.0.0.1.example.org", True),
        ("https://pcm.example.org", False),
        ("http://localhost:8080", False),
        ("http://[::1]:8080", False),
    ],
)
def test_only_plain_http_to_another_host_gets_a_warning(url, exposed):
    assert Server(url).exposed is exposed
