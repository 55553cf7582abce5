"""`pcm export` and `pcm apply`, as a user runs them."""

import json
from pathlib import Path

SITE = """\
users:
- {name: "007", role: operator}
- {name: 张伟, role: user}
orgs:
- name: 'no'
  members:
  - "007"
  - 张伟
quotas:
- {org: 'no', kinds: [train], cards: 8, budget: "0.10"}
scenes: []
prices: []
"""


def test_a_file_is_applied_and_exported_as_it_was(pcm):
    Path("site.yaml").write_text(SITE)

    tried = pcm("apply", "site.yaml", "--dry-run")
    done = pcm("apply", "site.yaml")

    assert tried.stdout == done.stdout
    assert "would make 4 changes; nothing was stored" in tried.stderr
    assert done.stdout.splitlines()[-1] == "add\tquotas\torg no (train)\tcards 8; budget 0.10"
    assert pcm("export").stdout == SITE
    again = pcm("apply", "-", "--prune", "--json", input=pcm("export", "--json").stdout)
    assert json.loads(again.stdout)["changes"] == []


def test_changes_show_old_and_new_values_and_what_was_kept(pcm):
    pcm("apply", "-", input=SITE)
    edited = "users: []\norgs: [{name: no, members: [bob, 007]}]\n"
    edited += "quotas: [{org: no, kinds: [train], cards: 16}]"

    done = pcm("apply", "-", input=edited)

    assert done.stdout.splitlines() == [
        "change\torgs\tno\tmembers +bob -张伟",
        "change\tquotas\torg no (train)\tcards 8 -> 16; budget 0.10 -> none",
    ]
    assert "users: stored but not listed, and kept (see --prune): 007, 张伟" in done.stderr


def test_a_bad_file_is_bad_input(pcm):
    done = pcm("apply", "-", input="quotas:\n- {org: vision, jobs: 1}")

    assert done.returncode == 2
    assert "<stdin>:2: quotas[0].org: there is no organisation 'vision'\n" in done.stderr
