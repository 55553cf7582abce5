"""What a declaration may say, and how its mistakes are reported."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from pcm import Declaration, InvalidInput
from pcm.domain.declaration.writing import to_yaml

ROOT = Path(__file__).parents[2]
SAMPLE = (ROOT / "docs/declaring.md").read_text().split("```yaml\n")[1].partition("```")[0]


def read(text):
    return Declaration.from_bytes(text.encode(), source="site.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "site.yaml: the document is empty"),
        ("user: []", "site.yaml:1: user: unknown key; did you mean users?"),
        ("users: []\nquotas:", "site.yaml:2: quotas: has nothing under it"),
        ("users:\n  alice: {}", "site.yaml:1: users: expected a list"),
        ("users:\n- {name: a, role: operater}", ":2: users[0].role: 'operater' is unknown; did"),
        ("users:\n- {name: a, token: t}", ":2: users[0].token: unknown key"),
        ("users:\n- name: a\n- name: A", ":3: users[1]: has the same name as entry [0]"),
        ("orgs:\n- {name: a, members: 'b, c'}", ":2: orgs[0].members: expected a list"),
        ("quotas:\n- {jobs: 1}", "quotas[0]: give exactly one of user, org and each"),
        ("quotas:\n- {user: a}", "quotas[0]: give a limit"),
        ("quotas:\n- {user: a, jobs: -1}", "quotas[0].jobs: '-1' is not a whole number"),
        ("quotas:\n- {user: a, jobs: 1.000}", "quotas[0].jobs: '1.000' is not a whole number"),
        ("quotas:\n- {user: a, budget: 1,000}", ":2: an entry inside { } has no value"),
        ("quotas:\n- {user: a, budget: 0.0000001}", "more than six decimal places"),
        ("quotas:\n- {user: a, jobs: 1, expires: 7d}", "only permanent quotas"),
        (
            "quotas:\n- {user: a, kinds: [debug], jobs: 1}\n"
            "- {user: a, kinds: [notebook], jobs: 2}",
            ":3: quotas[1]: has the same subject and narrowing as entry [0]",
        ),
        ("scenes:\n- {name: a, kind: train, specs: []}", "scenes[0].specs: name at least one"),
        ("prices:\n- {platform: a, source_id: b}", ":2: prices[0].price: is required"),
        pytest.param("#" * (4 * 2**20 + 1), "larger than 4 MiB", id="too large"),
    ],
)
def test_a_mistake_is_reported_with_its_place(text, message):
    with pytest.raises(InvalidInput) as caught:
        read(text)

    assert message in str(caught.value)


def test_the_manuals_sample_matches_the_schema_and_survives_being_sent():
    schema = json.loads((ROOT / "schemas/declaration.json").read_text())
    validator, declaration = Draft7Validator(schema), read(SAMPLE)

    assert validator.is_valid(yaml.safe_load(SAMPLE))
    assert not validator.is_valid({"users": [{"name": "alice", "role": "boss"}]})
    assert dict(read(json.dumps(declaration.to_json()))) == dict(declaration)


def test_an_export_that_is_cut_short_never_loses_part_of_a_quota_or_a_scenes_orgs():
    whole = read(SAMPLE)
    text, readable = to_yaml(whole.to_json()), []

    for end in range(len(text)):
        with suppress(InvalidInput):
            readable.append(read(text[:end]))

    assert {x for each in readable for x in each.quotas or ()} == set(whole.quotas)
    assert {x.orgs for each in readable for x in each.scenes or ()} == {("vision",)}
