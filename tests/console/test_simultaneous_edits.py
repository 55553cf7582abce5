"""An edit that arrives while a form is being saved waits for it, and so neither is lost."""

from concurrent.futures import wait

import pytest

from pcm.server.console import edits
from tests.support.console_requests import signed_in, submit


@pytest.fixture
def olga(sql_rig, serve):
    for org in "abc":
        sql_rig.client.add_org(org)
    return signed_in(serve(sql_rig), "olga", "operator")


@pytest.fixture
def meanwhile(sql_rig, monkeypatch):
    """Starts an edit after a page has read what is stored, and gives it time to get in first."""

    def arrange(edit):
        started, merge = [], edits.merge

        def merge_after_the_edit(*arguments):
            if not started:
                started.append(sql_rig.spawn(edit))
                wait(started, timeout=1)
            return merge(*arguments)

        monkeypatch.setattr(edits, "merge", merge_after_the_edit)
        return started

    return arrange


def test_a_right_that_is_taken_away_during_a_save_stays_away(sql_rig, olga, meanwhile):
    client = sql_rig.client
    client.add_user("mona", manages=["a"])
    form = olga.get("/people/user?name=mona")
    other = meanwhile(lambda: client.change_managers("a", remove=["mona"]))

    submit(olga, form, "form[action*=rights]", role="user", manages=["a", "b"])

    other[0].result()
    assert client.get_user("mona").manages == {"b"}


def test_a_scene_that_is_edited_during_a_save_keeps_both_edits(sql_rig, olga, meanwhile):
    client = sql_rig.client
    client.add_scene("big", kind="train", specs=[1], orgs=["a"])
    form = olga.get("/catalogue/scenes/edit?scene=big")
    other = meanwhile(lambda: client.edit_scene("big", orgs=["c"]))

    submit(olga, form, "form[action*='scenes/edit']", specs=["1", "2"], orgs=["a"])

    other[0].result()
    [scene] = client.scenes()
    assert (scene.specs, scene.orgs) == ({1, 2}, {"c"})
