import json

import pytest

from pcm.cli.main import main


@pytest.mark.parametrize(
    "group", ["orgs", "scenes", "data", "platforms", "specs", "quota", "webhooks"]
)
def test_a_group_lists_both_bare_and_with_list(group, client, capfd):
    client.add_org("vision")
    client.add_scene("own", kind="train", specs=[client.add_spec("local", "big", cpu=1).id])
    client.add_data("dataset", "cats", {"local": "/data/cats"})
    client.set_quota(user="alice", jobs=1)

    def listed(*words):
        assert main([*words, "--json"]) == 0
        return json.loads(capfd.readouterr().out)

    assert listed(group) == listed(group, "list")
    assert len(listed(group)) == (0 if group == "webhooks" else 1)
