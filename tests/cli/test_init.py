import json
import re
from pathlib import Path

import pytest

from pcm.cli.main import main
from pcm.config import load_config

FILE = Path("pcm.yaml")


def test_the_file_loads_as_written_and_with_every_example_switched_on(monkeypatch):
    assert main(["init"]) == 0
    assert list(load_config().platforms) == ["local"]
    FILE.write_text(re.sub(r"^( *)#(?=\w|  )", r"\1", FILE.read_text(), flags=re.MULTILINE))
    monkeypatch.setenv("POSTGRES_PASSWORD", "a")
    monkeypatch.setenv("REDIS_PASSWORD", "b")
    config = load_config()
    assert list(config.platforms) == ["local", "east", "openi", "hpc", "k8s"]
    assert config.broker_url == "redis://:b@localhost:6379/0"


def test_a_file_is_replaced_only_on_request_and_is_kept(capsys):
    FILE.write_text("mine")
    assert main(["init"]) == 1
    assert "--force" in capsys.readouterr().err
    assert FILE.read_text() == "mine"
    assert main(["init", "--force", "--json"]) == 0
    assert Path(json.loads(capsys.readouterr().out)["kept"]).read_text() == "mine"
    assert load_config().platforms


def test_a_broken_link_is_not_written_through():
    FILE.symlink_to("elsewhere.yaml")
    assert main(["init"]) == 1
    assert not Path("elsewhere.yaml").exists()


def test_it_writes_where_other_commands_will_look(monkeypatch):
    monkeypatch.setenv("PCM_CONFIG", "a.yaml")
    assert main(["init"]) == main(["init", "--config", "b.yaml"]) == 0
    assert sorted(each.name for each in Path().iterdir()) == ["a.yaml", "b.yaml"]


@pytest.mark.parametrize(("path", "words"), [(".", "is a folder"), ("no/a.yaml", "cannot write")])
def test_a_path_that_cannot_be_a_file_is_refused(path, words, capsys):
    assert main(["init", "--force", "--config", path]) != 0
    assert words in capsys.readouterr().err
