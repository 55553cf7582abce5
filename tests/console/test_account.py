"""The account's page, without a browser."""

import pytest

from pcm.services.shared.secret_keys import Keyring
from pcm.store import secrets
from tests.console.form_filling import open_as
from tests.support.console import HOSTILE

SAVE_SECRET, SAVE_SCHEDULE = "Save the secret", "Save the schedule"
SCHEDULE = {"name": "nightly", "cron": "0 2 * * *", "document": "image: img1\ncommand: x\n"}


@pytest.fixture
def account(api):
    return open_as(api, "alice", "/account")


@pytest.mark.parametrize(
    ("role", "parts", "makes_tokens"),
    [
        ("user", "Tokens Secrets Schedules", False),
        ("viewer", "Tokens", False),
        ("operator", "Tokens Secrets Schedules", True),
    ],
)
def test_each_role_sees_only_its_parts_and_its_own_things(rig, api, role, parts, makes_tokens):
    api.token("bob")
    rig.client.set_secret("BOBS", "value", user="bob")
    rig.client.add_schedule("bobs", {"user": "bob", "image": "i", "command": "x"}, cron="@daily")

    page = open_as(api, "caller", "/account", role)

    assert page.text("main h2") == parts
    assert len(page.soup.select("tbody tr")) == 1
    assert page.has_button("Make the token") == makes_tokens
    assert ("Only an operator can make one" in page.text()) != makes_tokens


def test_with_openid_connect_a_token_comes_from_signing_in(rig, serve):
    oidc = {"issuer": "http://127.0.0.1:9/realm", "client_id": "pcm"}
    api = serve(rig, public_url="http://127.0.0.1/pcm", oidc=oidc)

    assert open_as(api, "alice", "/account").soup.select('#tokens a[href="/pcm/auth/login"]')


def test_revoking_asks_first_and_says_if_it_ends_this_session(rig, account):
    (current,) = rig.client.tokens("alice")
    other = rig.client.create_token("alice", description=HOSTILE)
    page = account.open("/account")
    assert page.text("tr:has(.tag) code") == current.id

    question = page.press(f"Revoke {other.id}")
    assert HOSTILE in question.text(".affected")
    assert {each.state for each in rig.client.tokens("alice")} == {"active"}
    assert "Revoked" in question.press("Revoke").follow().text(f"#{other.id}")

    question = page.press(f"Revoke {current.id}")
    assert "you will be signed out" in question.text()
    assert question.press("Revoke").location == "/sign-in"
    assert page.open("/account").location.startswith("/sign-in")


def test_another_users_token_is_not_revoked_here_even_by_an_operator(rig, api):
    api.token("bob")
    (token,) = rig.client.tokens("bob")
    session = open_as(api, "olga", "/account", "operator").session

    answer = session.post(f"/account/tokens/{token.id}/revoke", data={"confirmed": "yes"})

    assert answer.status_code == 404
    assert rig.client.tokens("bob") == [token]


def test_a_new_token_is_made_once_shown_once_and_not_stored(rig, api):
    page = open_as(api, "olga", "/account", "operator")

    assert "expires" in page.press("Make the token", {"expires": "soon"}).errors
    token, again = page.press("Make the token").text("#new-token"), page.press("Make the token")

    whoami = api.session().get("/v1/whoami", headers={"Authorization": f"Bearer {token}"})
    assert whoami.json()["name"] == "olga"
    assert "cannot be shown again" in again.text(".banner")
    assert len(rig.client.tokens("olga")) == 2
    assert token not in again.response.text + rig.dump()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("hunter2\r\n", "hunter2"),
        (" a b ", " a b "),
        ("BEGIN\r\n 键\r\nEND\r\n", "BEGIN\n 键\nEND\n"),
    ],
)
def test_a_secret_is_stored_as_typed(rig, account, typed, stored):
    account.press(SAVE_SECRET, {"name": "KEY", "secret_value": typed})

    assert value_of(rig, "KEY") == stored


def value_of(rig, name):
    with rig.db.read() as tx:
        (secret,) = secrets.named(tx, "alice", [name])
    return Keyring(rig.context).reveal(secret)


def test_a_value_is_not_shown_again_even_after_an_error(rig, account):
    account.press(SAVE_SECRET, {"name": "TAKEN", "secret_value": "first"})
    cases = [
        ({"name": "TAKEN", "secret_value": "hunter2"}, "name", "TAKEN"),
        ({"name": "KEY=hunter2", "secret_value": "hunter2"}, "name", ""),
        ({"name": "KEY", "secret_value": "hunter2" * 3000}, "secret_value", "KEY"),
        ({"name": "KEY", "secret_value": " "}, "secret_value", "KEY"),
    ]
    for typed, field, kept_name in cases:
        refused = account.press(SAVE_SECRET, typed)

        assert list(refused.errors) == [field]
        assert refused.values(SAVE_SECRET)["name"] == [kept_name]
        assert "hunter2" not in refused.response.text
    assert value_of(rig, "TAKEN") == "first"


def test_a_secret_is_replaced_and_removed_only_after_a_warning(rig, account):
    page = account.press(SAVE_SECRET, {"name": "KEY", "secret_value": "first"}).follow()

    replacing = page.open(page.soup.select_one("#secret-KEY a")["href"])
    assert "cannot be recovered" in replacing.text()
    replacing.press("Replace", {"secret_value": "second"})
    question = page.press("Remove KEY")

    assert value_of(rig, "KEY") == "second"
    assert [question.press("Remove").status for _ in range(2)] == [303, 303]
    assert rig.client.secrets("alice") == []


def test_a_schedule_shows_its_last_run_and_why_one_was_skipped(rig, account):
    typed = SCHEDULE | {"cron": "* * * * *", "timezone": "Asia/Shanghai"}
    assert [account.press(SAVE_SCHEDULE, typed).status for _ in range(2)] == [303, 303]

    rig.run_until(lambda: rig.client.schedules()[0].last_outcome == "skipped", pace=10)

    (job,), page = rig.client.list(), account.open("/account")
    assert page.soup.select_one("#schedule-nightly a")["href"] == f"/jobs/{job.id}"
    row = page.text("#schedule-nightly")
    assert all(each in row for each in ("* * * * * Asia/Shanghai", "Skipped", "Running"))
    assert rig.client.schedules()[0].last_message in row


def test_a_schedule_is_replaced_only_if_the_box_is_ticked(rig, account):
    page = account.press(SAVE_SCHEDULE, SCHEDULE).follow()

    refused = page.press(SAVE_SCHEDULE, SCHEDULE | {"cron": "@hourly"})
    assert "already" in refused.errors["name"]
    assert rig.client.schedules()[0].cron == "0 2 * * *"
    refused.press(SAVE_SCHEDULE, {"update": "yes"})
    assert rig.client.schedules()[0].cron == "0 * * * *"


def test_a_schedule_is_saved_with_its_warnings(account):
    saved = account.press(SAVE_SCHEDULE, SCHEDULE | {"document": "image: i\ncommand: x &"})

    assert "has been saved. Warnings: command" in saved.follow().text(".banner")


def test_a_pasted_timetable_is_read_as_it_looks_and_a_pasted_command_gets_a_warning(rig, account):
    typed = {"cron": "０\xa0２ ＊ * *", "document": "image: i\ncommand: python\xa0a.py"}

    saved = account.press(SAVE_SCHEDULE, SCHEDULE | typed)

    assert rig.client.schedules()[0].cron == "0 2 * * *"
    assert "command has the character U+00A0" in saved.follow().text(".banner")


def test_an_error_in_a_schedule_is_at_its_field_and_loses_nothing(rig, api):
    page, job = open_as(api, "olga", "/account", "operator"), SCHEDULE["document"]
    cases = [
        ({"name": "a b"}, "name", "letters"),
        ({"cron": "0 2 * *"}, "cron", "expected minute"),
        (
            {"cron": "* * * * *", "document": job + "sweep: {grid: {a: [1,2,3,4,5,6,7]}}"},
            "cron",
            "10,000",
        ),
        ({"timezone": "Asia/Shangai"}, "timezone", "did you mean Asia/Shanghai"),
        ({"document": ""}, "document", "needs one of"),
        ({"document": job + "name: ''"}, "document", "line 3: name:"),
        ({"document": job + "key: k"}, "document", "line 3: key:"),
        ({"document": job + "user: bob"}, "document", "line 3: user:"),
        ({"document": job + "workdir: ."}, "document", "line 3: workdir: a browser"),
        ({"document": job + "secrets: [GONE]"}, "document", "line 3: secrets:"),
        ({"document": job + "resources: {card: H100}"}, "document", "H100"),
    ]
    for typed, field, message in cases:
        refused = page.press(SAVE_SCHEDULE, SCHEDULE | typed)

        assert message in refused.errors.get(field, ""), (typed, refused.errors)
        kept = refused.values(SAVE_SCHEDULE)
        assert {name: kept[name][0] for name in SCHEDULE | typed} == SCHEDULE | typed
    assert rig.client.schedules() == []
