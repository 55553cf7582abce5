import re

import pytest
import typer

from pcm.cli.app import app
from pcm.cli.main import main

ROOT = typer.main.get_command(app)
GROUPS = [name for name, command in ROOT.commands.items() if hasattr(command, "commands")]


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def read(*command):
        assert main([*command, "--help"]) == 0
        return capsys.readouterr().out

    return read


def test_each_command_is_listed_once_for_users_or_for_operators(help_of):
    _, rest = help_of().split("\nCommands for users:\n")
    users, operators = (
        re.findall(r"^  (\w+)", section, re.MULTILINE)
        for section in rest.split("\nCommands for operators:\n")
    )

    assert sorted(users + operators) == sorted(ROOT.commands)
    assert {"run", "status", "logs", "sweep"} <= set(users)
    assert {"up", "doctor", "quota", "abandon", "db"} <= set(operators)


@pytest.mark.parametrize("group", ["", *GROUPS])
def test_no_summary_is_cut_short_on_80_columns(help_of, group):
    _, listed = help_of(*group.split()).split("\nCommands", 1)

    assert [line for line in listed.splitlines() if line.endswith("...")] == []


def test_every_argument_and_option_has_help():
    def undescribed(path, command):
        for param in command.params:
            if not (param.help or param.hidden):
                yield f"{path} {param.name}"
        for name, inner in getattr(command, "commands", {}).items():
            yield from undescribed(f"{path} {name}", inner)

    assert list(undescribed("pcm", ROOT)) == []


def test_help_imports_nothing_heavy(pcm):
    done = pcm("--help", env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert (done.returncode, "typer" in imported) == (0, True)
    assert not imported & {"rich", "sqlalchemy", "prometheus_client", "celery", "requests"}
