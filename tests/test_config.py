import subprocess
import sys
from datetime import timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from sqlalchemy import make_url

from pcm.config import load_config
from pcm.domain.errors import InvalidInput

EAST = """\
platforms:
  east:
    type: Octopus
    url: https://octopus.example.org/
    username: pcm
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in ("PCM_CONFIG", "PCM_DATABASE_URL", "PCM_BROKER_URL", "PCM_TEST_SECRET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PCM_HOME", "home")
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve()


def write(text, name="pcm.yaml"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def refusal(*path, **urls):
    with pytest.raises(InvalidInput) as caught:
        load_config(*path, **urls)
    return str(caught.value)


def test_with_nothing_set_jobs_run_locally_on_sqlite(folder):
    config = load_config()
    assert (config.path, config.broker_url, config.lease) == (None, None, timedelta(seconds=20))
    assert config.database_url == f"sqlite:///{folder}/home/pcm.db"
    assert [(name, each.type) for name, each in config.platforms.items()] == [("local", "local")]
    assert not config.home.exists()


@pytest.mark.parametrize(
    "configure",
    [
        lambda env: load_config(write("")),
        lambda env: load_config(database_url="sqlite:///x.db"),
        lambda env: load_config(broker_url="redis://broker"),
        lambda env: env("PCM_DATABASE_URL", "postgres://db/pcm") or load_config(),
        lambda env: env("PCM_BROKER_URL", "memory://") or load_config(),
    ],
)
def test_any_file_or_url_takes_the_implied_local_platform_away(configure, monkeypatch):
    assert not configure(monkeypatch.setenv).platforms


def test_the_file_is_the_argument_or_the_variable_or_the_one_here(folder, monkeypatch):
    write("lease: 1s")
    assert load_config().path == folder / "pcm.yaml"
    monkeypatch.setenv("PCM_CONFIG", write("lease: 2s", "b.yaml"))
    assert load_config().lease.seconds == 2
    assert load_config(write("lease: 3s", "c.yaml")).lease.seconds == 3
    assert refusal("absent.yaml").startswith("cannot read absent.yaml")


def test_arguments_beat_the_environment_which_beats_the_file(monkeypatch):
    write("broker_url: redis://file\ndatabase_url: ${PCM_TEST_SECRET}")
    assert refusal() == "pcm.yaml:2: database_url: the variable PCM_TEST_SECRET is not set"
    monkeypatch.setenv("PCM_DATABASE_URL", "POSTGRES://db/pcm")
    assert load_config().database_url == "postgresql+psycopg://db/pcm"
    assert load_config().broker_url == "redis://file"
    monkeypatch.setenv("PCM_BROKER_URL", "rediss://env/1")
    assert load_config().broker_url == "rediss://env/1"
    assert load_config(broker_url="memory://").broker_url is None


@pytest.mark.parametrize("name", ["etc", "配置 50%41?#"])
def test_paths_in_a_file_are_relative_to_it(folder, name):
    text = f"database_url: sqlite:///jobs.db\n{EAST}    password_file: pw"
    config = load_config(write(text, f"{name}/pcm.yaml"))
    assert make_url(config.database_url).database == str(folder / name / "jobs.db")
    assert config.platforms["east"].password.file == folder / name / "pw"


def test_a_password_from_a_variable_may_contain_any_character(monkeypatch):
    monkeypatch.setenv("PCM_TEST_SECRET", "hunter2@/#?:")
    config = load_config(write("database_url: postgresql://pcm:${PCM_TEST_SECRET}@db/pcm"))
    url = make_url(config.database_url)
    assert (url.password, url.host) == ("hunter2@/#?:", "db")
    assert "hunter2" not in repr(config)


@pytest.mark.parametrize(
    ("name", "url"),
    [
        ("database_url", "mysql://pcm:hunter2@db/pcm"),
        ("database_url", "pcm:hunter2@db"),
        ("database_url", "postgresql://pcm:hunter2/db"),
        ("database_url", "postgresql://pcm:a@hunter2@db/pcm"),
        ("database_url", "sqlite://"),
        ("database_url", "sqlite://pcm.db"),
        ("database_url", "sqlite:///:memory:"),
        ("database_url", "sqlite:///file:x?mode=memory&uri=true"),
        ("broker_url", "amqp://pcm:hunter2@broker"),
        ("broker_url", "redis://:hunter2/x@broker"),
        ("broker_url", "redis://:hunter2@broker/zero"),
    ],
)
def test_a_bad_url_is_refused_without_its_password(name, url):
    message = refusal(**{name: url})
    assert message.startswith(f"{name}: ")
    assert "hunter2" not in message


def test_a_platform_is_read_without_resolving_its_secret():
    keys = [
        "password: ${PCM_TEST_SECRET}",
        "price_factor: 0.1",
        "cluster_id: 007",
        "rate_limit: 6/m",
    ]
    text = EAST.replace("east", "东部") + "".join(f"    {key}\n" for key in keys)
    east = load_config(write(text)).platforms["东部"]
    assert (east.type, east.url) == ("octopus", "https://octopus.example.org")
    assert (east.price_factor, east.cluster_id, east.rate_limit) == (Decimal("0.1"), "007", 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("leese: 5s", "1: leese: unknown key; did you mean lease?"),
        ("lease: 500ms", "1: lease: must be at least 1s"),
        ("platforms: [a]", "1: platforms: expected a mapping"),
        ("platforms:\n  a:", "2: platforms.a.type: is required"),
        (
            "platforms:\n  a:\n    type: locl",
            "3: platforms.a.type: 'locl' is unknown; did you mean",
        ),
        ("platforms:\n  ../a: {type: local}", "2: platforms.../a: a platform's name is"),
        ("platforms:\n  a: {type: local}\n  A: {type: local}", "3: platforms.A: differs from a"),
        (EAST, "2: platforms.east.password: is required"),
        (EAST + "    password:", "6: platforms.east.password: must not be empty"),
        (EAST + "    password: [hunter2]", "6: platforms.east.password: expected a single value"),
        (
            EAST + "    pasword_file: x",
            "6: platforms.east.pasword_file: unknown key; did you mean password_file?",
        ),
        (
            EAST + "    password: hunter2\n    password_file: x",
            "7: platforms.east.password_file: give password or password_file, not both",
        ),
        (EAST.replace("//", "//:hunter2@"), "4: platforms.east.url: the address must have no user"),
    ],
)
def test_a_mistake_gets_its_line_and_field(text, message):
    refused = refusal(write(text))
    assert refused.startswith(f"pcm.yaml:{message}")
    assert "hunter2" not in refused


def test_a_plug_in_adds_a_type_and_a_broken_one_is_named(folder, monkeypatch):
    write("Name: extra\nVersion: 1\n", "extra-1.dist-info/METADATA")
    entries = "Mine = pcm.platforms.local.settings:LocalSettings\nbroken = pcm_absent:Settings"
    write(f"[pcm.platforms]\n{entries}", "extra-1.dist-info/entry_points.txt")
    monkeypatch.syspath_prepend(folder)
    assert load_config(write("platforms: {a: {type: MINE}}")).platforms["a"].type == "mine"
    assert "cannot load pcm_absent:Settings" in refusal(write("platforms: {a: {type: broken}}"))


def test_loading_without_a_file_imports_nothing_heavy():
    code = "import sys, pcm.config; pcm.config.load_config(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"requests", "celery", "sqlalchemy", "yaml"} & set(loaded)
