"""The guide for researchers, followed in a copy of the example project."""

import json
import re
import shutil
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
GUIDE = (ROOT / "docs/guide.md").read_text()
EXAMPLE = ROOT / "examples/train"


@pytest.fixture
def project(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / "train"))


def test_the_guide_shows_the_example_s_files():
    shown = dict(re.findall(r"```yaml\n# (\S+)\n(.*?)```", GUIDE, re.DOTALL))
    assert shown.keys() == {path.name for path in EXAMPLE.glob("*.yaml")}
    for name, text in shown.items():
        assert yaml.safe_load(text) == yaml.safe_load((EXAMPLE / name).read_text())


def test_the_pipeline_evaluates_the_model_that_it_trained(pcm, project):
    assert pcm("run", str(project / "pipeline.yaml")).returncode == 0
    assert pcm("download", "spirals-train", "--to", str(project / "results")).returncode == 0

    assert json.loads((project / "results/weights.json").read_text())["sizes"] == [2, 12, 12, 1]
    evaluated = json.loads(pcm("status", "spirals-evaluate", "--json").stdout)
    assert evaluated["metrics"]["test_accuracy"] > 0.9


def test_a_retry_of_the_example_resumes(pcm, project):
    # The first run fails after it has trained for a while.
    command = "python train.py --epochs=$((PCM_ATTEMPT == 0 ? 2 : 120))"
    (project / "job.yaml").write_text(
        json.dumps({"workdir": ".", "command": command, "retries": 1})
    )

    done = pcm("run", str(project / "job.yaml"))

    assert done.returncode == 0
    assert "Resuming after epoch 2" in done.stdout
