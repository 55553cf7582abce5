"""A command says so when it creates a database that nobody asked for, or upgrades one."""

import json
import os
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import NullPool, create_engine

from pcm.store import schema


@pytest.fixture
def file(isolated):
    return Path(os.environ["PCM_HOME"], "pcm.db")


@pytest.mark.parametrize(
    "line", ["quota set --user alice --jobs 1", "list", "db upgrade", "doctor"]
)
def test_a_command_with_no_configuration_says_where_it_created_a_database(pcm, file, line):
    first, second = pcm(*line.split(), "--json"), pcm(*line.split(), "--json")

    assert (
        first.stderr.count(f"no pcm.yaml here, so PCM created a private database at {file};") == 1
    )
    assert "private database" not in first.stdout + second.stderr
    assert json.loads(first.stdout) is not None


def test_a_database_that_was_asked_for_is_created_in_silence(pcm, file, monkeypatch):
    pcm.configure()
    Path("pcm.yaml").rename("other.yaml")
    assert pcm("list", "--config", "other.yaml").stderr == ""
    assert file.exists()

    monkeypatch.setenv("PCM_DATABASE_URL", "sqlite:///named.db")
    assert pcm("list").stderr == ""


def test_a_command_says_that_it_upgraded_the_database_and_where_the_copy_is(pcm, file):
    config = Config()
    config.set_main_option("script_location", str(schema.MIGRATIONS))
    with create_engine(f"sqlite:///{file}", poolclass=NullPool).begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0001")

    first, second = pcm("list", "--json"), pcm("list", "--json")

    (line,) = first.stderr.splitlines()
    assert line.startswith(f"pcm: upgraded the database {file.resolve()}")
    assert Path(line.split()[-1]).exists()
    assert (first.stdout, second.stderr) == ("[]\n", "")
