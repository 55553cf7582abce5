import runpy
from pathlib import Path

import yaml

from pcm.services.dispatch.duty_table import DUTIES


def test_threads_are_left_for_requests_when_every_duty_is_busy(tmp_path, monkeypatch):
    config = tmp_path / "pcm.yaml"
    config.write_text(yaml.safe_dump({"platforms": {name: {"type": "local"} for name in "ab"}}))
    monkeypatch.setenv("PCM_CONFIG", str(config))
    declared = [*DUTIES.control.values(), *DUTIES.platform.values(), *DUTIES.platform.values()]

    settings = runpy.run_path(str(Path(__file__).parents[2] / "celeryconfig.py"))

    assert settings["worker_concurrency"] >= sum(each.threads for each in declared) + 16
