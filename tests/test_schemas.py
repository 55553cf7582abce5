import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from pcm import JobSpec, schemas

ROOT = Path(__file__).parents[1]
EAST = "platforms: {east: {type: octopus, url: 'https://example.org', username: u, %s}}"


def errors(name, text):
    schema = json.loads((ROOT / "schemas" / f"{name}.json").read_text())
    return [each.message for each in Draft7Validator(schema).iter_errors(yaml.safe_load(text))]


def test_the_published_schemas_are_valid_and_current():
    for name, text in schemas.files().items():
        Draft7Validator.check_schema(json.loads(text))
        assert (ROOT / "schemas" / name).read_text() == text, "run `make schemas`"


@pytest.mark.parametrize(
    "fields",
    [
        "resources: {card: A100, cards: 2, cpu: 500m, memory: 64Gi, card_memory: 40 GB}",
        "resources: {accelerator: npu, cpu: 0.5, nodes: '2', internet: yes}",
        "params: {lr: 1e-4, decay: 1.0e-4, id: 007, flag: no, tag: 'a,b'}",
        "params: [[lr, 0.1], [seed, 1]]\nenv: {DEBUG: 1}",
        "kind: OnlineInference\nservice: {port: 8080}",
        "image: {east: img1, west: 1234}\ndataset: {east: [a, b]}\nmodel: [m]",
        "platforms: east\nafter: [k3f1c0de5a7b]\nhold: true\nname: null",
        "replicas: {east: 2}\nmax_runtime: 1h30m\nmax_wait: '12:00:00'\npriority: -1",
    ],
)
def test_a_job_that_pcm_reads_is_accepted(fields):
    text = f"script: train.py\n{fields}"
    JobSpec.from_bytes(text.encode(), source="job.yaml")
    assert errors("job", text) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job", "script: a.py\nsweep: {grid: {lr: [1e-3, 0.1]}, max_parallel: 20}"),
        ("job", "script: a.py\nsteps: {a: null, b: {inputs: {w: a}, labels: {x: null}}}"),
        ("config", ""),
        ("config", EAST % "password_file: /run/secrets/east, rate_limit: 20/s, cluster_id: 18308"),
        ("config", EAST % "password: '${EAST}', price_factor: 0.5, auto_shelve: on"),
        ("config", "platforms: {k: {type: Kubernetes, namespace: ml}, x: {type: plugin, y: 1}}"),
        ("config", "webhooks: {a: {url: 'https://example.org', secret_file: s, events: [state]}}"),
        ("config", "retention: {events: 90d}\nlease: 20s\nplatforms:"),
    ],
)
def test_sweeps_and_settings_are_accepted(name, text):
    assert errors(name, text) == []


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("job", "scrpit: a.py"),
        ("job", "resources: {memory: 64}"),
        ("job", "resources: {cards: -1}"),
        ("job", "max_runtime: 60"),
        ("job", "kind: training"),
        ("job", "params: {a: {b: 1}}"),
        ("config", EAST % "pasword: x"),
        ("config", EAST % "password: x, namespace: ml"),
        ("config", "platforms: {east: {url: x}}"),
        ("config", "retention: {events: 90}"),
    ],
)
def test_a_mistake_is_flagged(name, text):
    assert errors(name, text)


def test_the_samples_in_the_manual_are_accepted():
    checked = set()
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for text in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
            sample = yaml.safe_load(text)
            if {"script", "command", "code"} & set(sample):
                name = "job"
            elif isinstance(sample.get("platforms") or sample.get("webhooks"), dict):
                name = "config"
            else:
                continue
            assert errors(name, text) == [], page
            checked.add(name)
    assert checked == {"job", "config"}
