"""Plays `command_table.SESSION` on two like installations, directly and through a server."""

import json
import os
import random
import re
import shlex
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import partialmethod
from pathlib import Path
from unittest import mock

import typer

from pcm import lockfile
from pcm.cli.app import app
from pcm.emulators.jobs import Job
from pcm.emulators.octopus import OctopusEmulator
from pcm.server.runtime import Runtime
from pcm.server.serving import HttpServer
from pcm.store.database import Database
from tests.cli.command_table import DIFFERENT, FILES, LOCAL, SESSION
from tests.support import captured
from tests.support.rig import Rig

LINES = re.findall(r"^(\d) (?:([A-Z]+)= )?(& )?(.+)$", SESSION, re.MULTILINE)
HEAVY = {"sqlalchemy", "psycopg", "alembic", "celery", "redis", "fastapi", "starlette", "uvicorn"}
RANDOM = re.compile(r"\bk[0-9a-f]{31}\b|\b(?:tok-|pcm_)[0-9a-f]{8,}\b|127\.0\.0\.1:\d+")
# The metrics say how long calls to the platform took, which no clock of the test's controls.
DURATION = re.compile(r'(duration_seconds_(?:bucket|sum)[^}]*}(?:, "value":)?) [\d.e+-]+')


@contextmanager
def installation(folder):
    """Yield a rig with the operator ann, its server, and her token. Jobs' ids are seeded."""
    folder.mkdir()
    with (
        mock.patch("secrets.randbits", random.Random(0).getrandbits),
        OctopusEmulator(run_for=None) as east,
        Rig(folder, f"sqlite:///{folder}/pcm.db", {"east": east}) as rig,
        # Like a direct command, this server does not reach the rig's broker.
        HttpServer(Runtime(rig.config), "127.0.0.1", 0) as server,
    ):
        rig.add_worker()
        rig.step()
        rig.client.add_user("ann", role="operator")
        # While the workers' lock is taken, `pcm run` starts none beside the rig's.
        with lockfile.locked(lockfile.sqlite_lock_path(folder / "pcm.db"), wait=True):
            yield rig, server.url, rig.client.create_token("ann").token


def play(rig, run):
    """Return each line with its outcome, in which random ids are replaced by numbers."""
    kept, numbers, outcomes = {}, {}, []

    def numbered(found):
        return f"<{numbers.setdefault(found[0], len(numbers))}>"

    for _, name, needs_workers, line in LINES:
        with rig.working() if needs_workers else nullcontext():
            status, out, err = run(shlex.split(line.format_map(kept)))
        kept[name] = out.strip()
        out = DURATION.sub(r"\1", out)
        outcomes.append((line, status, RANDOM.sub(numbered, out), RANDOM.sub(numbered, err)))
        rig.run_for(2)
        # This heartbeat stores the last step's counts. Otherwise the worker's own, which goes by
        # the real clock, might store them before the next command in only one of the sessions.
        rig.advance(0)
    return outcomes


def test_commands_print_the_same_over_http_and_load_no_database_driver(
    isolated, tmp_path, monkeypatch
):
    for name, text in FILES.items():
        Path(name).write_text(text)
    # The clocks stand still unless a rig moves them, so both sessions see the same times.
    begin, start = Database._begin, datetime.now(UTC)
    monkeypatch.setattr(Database, "_begin", lambda *args: begin(*args) and start)
    monkeypatch.setattr("time.time", start.timestamp)
    monkeypatch.setattr(Job, "__init__", partialmethod(Job.__init__, created_at=start.timestamp()))
    monkeypatch.setenv("LOGNAME", "ann")
    with installation(tmp_path / "direct") as (rig, _, _):
        direct = play(rig, lambda words: captured.run([*words, f"--config={rig.config_file}"]))

    with installation(tmp_path / "served") as (rig, url, token):
        home = tmp_path / "callers-home"
        env = {"PCM_URL": url, "PCM_TOKEN": token, "PCM_HOME": str(home), "LOGNAME": "not-ann"}
        with subprocess.Popen(
            [sys.executable, "-P", captured.__file__],
            env=os.environ | env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as caller:

            def run(words):
                print(json.dumps(words), file=caller.stdin, flush=True)
                reply = json.loads(caller.stdout.readline())
                assert not HEAVY & set(reply["packages"]), words
                return reply["outcome"]

            remote = play(rig, run)

    assert len(LINES) == len(SESSION.strip().splitlines())
    wrong = [x for x, (status, *_) in zip(direct, LINES, strict=True) if x[1] != int(status)]
    assert not wrong, "\n".join(map(repr, wrong))
    different = [pair for pair in zip(direct, remote, strict=True) if pair[0] != pair[1]]
    assert not different, "\n".join(f"{ours}\n{theirs}" for ours, theirs in different)
    assert not home.exists()


def test_every_command_is_in_the_session_or_is_known_to_differ():
    def names(path, command):
        for name, inner in command.commands.items():
            is_group = hasattr(inner, "commands")
            yield from names(f"{path}{name} ", inner) if is_group else [path + name]

    commands = set(names("", typer.main.get_command(app)))
    played = {x for x in commands if any(f"{line} ".startswith(f"{x} ") for *_, line in LINES)}

    assert commands - played == {*LOCAL, *DIFFERENT}
