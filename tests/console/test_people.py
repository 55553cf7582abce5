"""The small cases of the pages about people, without a browser."""

import pytest
from bs4 import BeautifulSoup

from pcm.domain.audit import FieldChange
from pcm.server.console.pages.people.audit import readable
from tests.support.console_requests import link, signed_in, submit, texts


@pytest.fixture
def olga(api):
    return signed_in(api, "olga", "operator")


def test_a_viewer_reads_organisations_and_quotas_and_is_offered_nothing_else(rig, api):
    rig.client.add_org("vision", ["alice"])
    rig.client.set_quota(org="vision", jobs=2)
    vera = signed_in(api, "vera", "viewer")

    for address in ("/people", "/people/org?name=vision", "/people/quotas"):
        response = vera.get(address)
        assert "vision" in response.text
        assert texts(response, ".tabs a") == ["Organisations", "Quotas"]
        assert texts(response, "main form[method=post]") == []
        for each in BeautifulSoup(response.text, "html.parser").select("main a"):
            assert vera.get(each["href"]).status_code == 200


def test_users_are_found_by_name_role_and_state_a_page_at_a_time(sql_rig, serve):
    client, olga = sql_rig.client, signed_in(serve(sql_rig), "olga", "operator")
    for name in ("50%_off", "Émile", *(f"user-{n:02}" for n in range(51))):
        client.add_user(name)
    client.set_user("user-03", role="viewer", disabled=True)

    def found(**query):
        return texts(olga.get("/people/users", params=query), "tbody th")

    assert found(q="%_") == ["50%_off"]
    assert found(q="éMI") == ["Émile"]
    assert found(role="viewer") == found(state="disabled") == ["user-03"]
    assert found(q="user", page=2) == found(q="user", page=2**62) == ["user-50"]


@pytest.mark.parametrize("name", ["..", "a/b?c#d&e=f", "{0} %s", "李 雷"])
def test_any_name_has_a_working_page(rig, olga, name):
    added = submit(olga, olga.get("/people/users/new"), user=name, role="user")
    asked = submit(olga, added, "form[action*=disable]")
    assert not rig.client.get_user(name).disabled
    submit(olga, asked)

    assert rig.client.get_user(name).disabled
    assert texts(submit(olga, olga.get("/people/orgs"), org=name), "h1") == [name]


def test_an_unregistered_member_can_be_registered_from_the_organisation(rig, olga):
    rig.client.add_org("vision", ["carol"])

    offer = olga.get(link(olga.get("/people/org?name=vision"), "#members tbody a"))
    added = submit(olga, offer, role="user")

    assert "carol is not registered" in texts(offer, "main .banner")[0]
    assert texts(added, ".facts dd")[0].startswith("vision Members are added")


def test_the_last_operator_is_warned_and_then_refused(rig, olga):
    own = olga.get("/people/user?name=olga")
    for asked in (
        submit(olga, own, "form[action*=disable]"),
        submit(olga, own, "form[action*=rights]", role="user"),
    ):
        assert "This is your own account" in asked.text
        assert "without an operator" in texts(submit(olga, asked), "main .banner.danger")[0]
    assert rig.client.get_user("olga").administers


def test_a_quota_with_a_bad_field_keeps_what_was_typed(rig, olga):
    form, good = olga.get("/people/quotas/new"), {"scope": "user", "name": "alice", "cards": "8"}
    for field, typed in [
        ("jobs", {"jobs": "1.5"}),
        ("jobs", {"jobs": str(2**62)}),
        ("jobs", {"cards": ""}),
        ("budget", {"budget": "-1"}),
        ("budget", {"budget": "12,50"}),
        ("name", {"name": ""}),
        ("name", {"scope": "each_user"}),
        ("expires", {"expires": "2020-01-01"}),
        ("expires", {"expires": "9999-12-31"}),
        ("expires", {"expires": "soon"}),
    ]:
        page = BeautifulSoup(submit(olga, form, **good | typed).text, "html.parser")
        assert page.select_one("[aria-invalid]")["name"] == field
        assert page.select_one("[name=cards]")["value"] == (good | typed)["cards"]
    assert rig.client.quotas() == []


def test_a_quotas_figures_are_read_as_people_type_them(rig, olga):
    typed = {"jobs": " １２ ", "cards": "1 024", "budget": "9,000.50\u200b", "expires": "７ｄ"}

    submit(olga, olga.get("/people/quotas/new"), scope="user", name="olga", **typed)

    (quota,) = rig.client.quotas()
    assert (quota.jobs, quota.cards, quota.budget, quota.temporary) == (12, 1024, 9000.5, True)


def test_an_edit_keeps_the_expiry_and_a_limit_of_zero_and_notices_another_edit(rig, olga):
    which = {"each": "org", "kind": "notebook", "accelerator": "CPU/GPU", "expires": "3d"}
    rig.client.set_quota(**which, jobs=0, cards=2, budget="1")
    form = olga.get(link(olga.get("/people/quotas"), "tbody a.button"))
    other = rig.client.set_quota(**which, cards=3, budget="1234.000001")

    refused = submit(olga, form, cards="")
    assert "cards changed meanwhile" in refused.text
    assert "Cards at once: 3" in refused.text
    assert rig.client.quotas() == [other]
    submit(olga, refused)

    assert [x.to_json() for x in rig.client.quotas()] == [other.to_json() | {"cards": None}]


def test_two_edits_of_different_figures_both_hold_and_a_repeat_does_nothing(rig, olga):
    rig.client.set_quota(user="alice", jobs=1, cards=2)
    form = olga.get(link(olga.get("/people/quotas"), "tbody a.button"))
    rig.client.set_quota(user="alice", cards=3, stop_running=False)

    assert [submit(olga, form, jobs="5").status_code for _ in range(2)] == [200, 200]

    assert [(x.jobs, x.cards, x.stop_running) for x in rig.client.quotas()] == [(5, 3, False)]
    assert len(rig.client.audit("quota")) == 3


def test_a_form_of_rights_that_was_left_open_undoes_no_other_edit(rig, olga):
    for org in "abcd":
        rig.client.add_org(org)
    rig.client.add_user("mona", role="operator", manages=["a"])
    form = olga.get("/people/user?name=mona")
    rig.client.set_user("mona", role="user", manages=["b"])

    submit(olga, form, "form[action*=rights]", role="operator", manages=["a", "c"])

    mona = rig.client.get_user("mona")
    assert (mona.role, mona.manages) == ("user", {"b", "c"})


def test_a_name_that_may_be_misspelt_is_pointed_out(rig, olga):
    rig.client.add_org("vision")
    org, quota = olga.get("/people/org?name=vision"), olga.get("/people/quotas/new")

    def notice(*form, **typed):
        return texts(submit(olga, *form, **typed), "[role=status]")[0]

    assert notice(org, "#members form", add=" olga\nann, bo").endswith("spelling: “ann, bo”")
    assert notice(org, "#managers form", add="olga") == "The managers have been added."
    assert notice(quota, scope="user", name="Olga", jobs="1").endswith("spelling: “Olga”")


def test_the_audit_trail_is_filtered_and_paged(rig, olga):
    for number in range(52):
        rig.client.set_quota(user="alice", jobs=number, by="ada" if number else "eve")

    def changes(**query):
        return texts(olga.get("/people/audit", params=query), "td.changes")

    first = olga.get("/people/audit?topic=quota")
    assert texts(first, "td.changes")[0] == "jobs Before: 50 After: 51"
    assert len(texts(olga.get(link(first, "a[rel=next]")), "tbody tr")) == 2
    assert len(changes(actor="eve")) == len(changes(subject="olga")) == 1
    assert changes(until="2020-01-01") == []
    assert len(changes(until=rig.now.date().isoformat())) == 50
    for day in ("soon", "9999-12-31"):
        assert "must be a date" in olga.get("/people/audit", params={"until": day}).text


def test_the_audit_trail_says_which_spec_a_number_is(rig, olga):
    spec = rig.client.specs()[0]
    rig.client.price_spec(spec.id, "7")

    [latest, *_] = texts(olga.get("/people/audit"), "td[data-label=Subject]")

    assert latest == f"{spec.id} east / {spec.source_id}"


def test_a_change_shows_only_what_differs_and_stays_short():
    members = [f"user-{n}" for n in range(2000)]
    listed, nested, reordered, added = readable(
        [
            FieldChange("members", members, [*members[1:], "new"]),
            FieldChange("spec", {"cards": 1, "card": "A100"}, {"cards": 0, "card": "A100"}),
            FieldChange("order", ["a", "b"], ["b", "a"]),
            FieldChange("managers", None, []),
            FieldChange("members", None, members),
        ]
    )

    assert (listed, nested) == (("members", "user-0", "new"), ("spec.cards", "1", "0"))
    assert reordered == ("order", "a, b", "b, a")
    assert added.new.endswith("…")
    assert len(added.new) == 201
