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
    assert texts(added, ".facts dd")[0] == "vision"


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


def test_an_edit_keeps_the_expiry_and_a_limit_of_zero_and_notices_another_edit(rig, olga):
    which = {"each": "org", "kind": "notebook", "accelerator": "CPU/GPU", "expires": "3d"}
    rig.client.set_quota(**which, jobs=0, cards=2, budget="1234.000001")
    form = olga.get(link(olga.get("/people/quotas"), "tbody a.button"))
    other = rig.client.set_quota(**which, cards=3)

    refused = submit(olga, form, cards="")
    assert "changed meanwhile" in refused.text
    assert "Cards at once: 3" in refused.text
    assert rig.client.quotas() == [other]
    submit(olga, refused)

    assert [x.to_json() for x in rig.client.quotas()] == [other.to_json() | {"cards": None}]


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
