import os
import pty

import pytest

from pcm.services.shared.secret_keys import Keyring
from pcm.store import secrets
from tests.support.shell import PCM


def stored_values(client):
    context = client._context
    with context.db.read() as tx:
        listed = secrets.listed(tx, client.whoami().name)
    return [Keyring(context).reveal(each) for each, _ in listed]


def set_from(pcm, tmp_path, data):
    """Run the command as `pcm secrets set KEY < FILE` does."""
    (tmp_path / "value").write_bytes(data)
    with (tmp_path / "value").open("rb") as file:
        return pcm("secrets", "set", "KEY", input=None, stdin=file)


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b" two words \n", " two words "),
        (b"\xef\xbb\xbfone\r\ntwo\r\n\r\n", "one\r\ntwo\r\n"),
        ("pässword\r\n".encode("utf-16"), "pässword"),
    ],
)
def test_only_what_editors_and_shells_add_is_dropped(pcm, client, tmp_path, data, value):
    assert set_from(pcm, tmp_path, data).returncode == 0
    assert stored_values(client) == [value]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\n", "must not be empty"),
        (b"hunter\x0022", "without NUL"),
        (b"hunter\xff", "must be UTF-8"),
        ("é".encode() * 100_000, "larger than 16 KiB"),
    ],
    ids=["empty", "NUL", "binary", "long"],
)
def test_a_bad_value_leaves_the_stored_one(pcm, client, tmp_path, data, message):
    client.set_secret("KEY", "earlier")

    done = set_from(pcm, tmp_path, data)

    assert (done.returncode, message in done.stderr) == (2, True)
    assert stored_values(client) == ["earlier"]


@pytest.mark.parametrize("arguments", [["KEY=hunter22"], ["KEY", "hunter22"]])
def test_a_value_among_the_arguments_is_refused_and_not_repeated(pcm, arguments):
    done = pcm("secrets", "set", *arguments)

    assert (done.returncode, "give only the name" in done.stderr) == (2, True)
    assert "hunter22" not in done.stderr


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_the_prompt_does_not_show_what_is_typed(client):
    child, terminal = pty.fork()
    if child == 0:
        os.execv(PCM[0], [*PCM, "secrets", "set", "KEY"])
    shown = b""
    while b"not shown): " not in shown:
        shown += os.read(terminal, 1000)
    os.write(terminal, b"hunter22\n")
    while b"set KEY" not in shown:
        shown += os.read(terminal, 1000)
    os.waitpid(child, 0)
    os.close(terminal)

    assert b"hunter22" not in shown
    assert stored_values(client) == ["hunter22"]
