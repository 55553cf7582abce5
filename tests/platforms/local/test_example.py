import json
from pathlib import Path

import yaml

EXAMPLE = Path(__file__).parents[3] / "examples" / "train"


def start_example(host, **changes):
    document = yaml.load((EXAMPLE / "job.yaml").read_text(), yaml.BaseLoader)
    params = tuple((document["params"] | changes).items())
    return host.start(code=str(EXAMPLE), script=document["script"], params=params, output="out")


def test_the_example_learns_and_saves_its_weights(host):
    assert "held-out accuracy" in host.output(start_example(host))
    weights = json.loads((host.folder / "out" / "weights.json").read_text())
    assert [len(layer) for layer in weights["layers"]] == [12, 12, 1]


def test_the_example_fails_when_it_does_not_learn(host):
    job = start_example(host, lr="0", epochs="1")
    assert host.end(job).exit_code == 1
    assert "did not learn" in host.log(job)
