"""Users' secrets, from being stored to being masked. The platform is the Octopus emulator."""

import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from pcm import Client, Forbidden, InvalidInput, NotFound, Refused
from pcm.domain.duties import Duty
from pcm.domain.secrets.values import MAX_SECRETS, MAX_VALUE_BYTES
from pcm.platforms import Rejected
from pcm.platforms.secrets import Secret
from pcm.services.dispatch.worker_runtime import WorkerRuntime
from pcm.services.shared import secret_keys
from pcm.store.tables.secrets import secrets, sent_secrets
from tests.support.doctor import diagnose
from tests.support.leaks import error_text, log_text
from tests.support.rig import JOB, statements

VALUE = "sk-live-0123456789"
OLD_KEY, NEW_KEY = "the key of last year", "the key of this year"
WITH_SECRET = JOB | {"secrets": ["API_KEY"]}
REPORT = {
    "scheduledDatas": [
        {
            "dataType": "image",
            "results": [
                {"status": True, "clusters": [{"clusterID": "east", "jsonData": '{"id": "img1"}'}]}
            ],
        }
    ]
}


@pytest.fixture
def keyed(sql_rig):
    """A rig on each database, in which alice has a secret."""
    sql_rig.restart(secret_key=OLD_KEY)
    sql_rig.direct.set_secret("API_KEY", VALUE, user="alice")
    return sql_rig


@pytest.fixture
def stored(rig):
    """A rig on SQLite with the default key, in which alice has a secret."""
    rig.direct.set_secret("API_KEY", VALUE, user="alice")
    return rig


def log_of(rig, job_id):
    return rig.answer(rig.client.logs, job_id, pace=1)


def failure_of(rig, job_id):
    return rig.reach(job_id, "failed").reason.message


class TestStoring:
    def test_each_user_has_their_own(self, api):
        alice, bob = api.client("alice"), api.client("bob")

        made = alice.set_secret("API_KEY", VALUE)

        assert alice.secrets() == [made]
        assert bob.secrets() == []
        with pytest.raises(NotFound, match="has no secret API_KEY"):
            bob.remove_secret("API_KEY")
        with pytest.raises(Forbidden):
            bob.secrets("alice")
        alice.remove_secret("API_KEY")
        assert alice.secrets() == []
        entries = api.rig.direct.audit(topic="secret")
        assert {(x.actor, x.action, x.subject) for x in entries} == {
            ("alice", action, "alice API_KEY") for action in ("set", "remove")
        }

    def test_the_request_leaves_no_trace_of_the_value(self, api, caplog):
        caplog.set_level("DEBUG")
        session = api.session("alice")

        replies = [
            session.put("/v1/secrets/API_KEY", json=body, headers={"Idempotency-Key": "k"})
            for body in ({"value": VALUE}, {"value": f"{VALUE}\0"}, {"value": [VALUE]}, VALUE)
        ]

        assert [each.status_code for each in replies] == [200, 422, 422, 422]
        assert VALUE not in api.rig.dump() + log_text(caplog) + "".join(x.text for x in replies)
        with api.rig.db.read() as tx:
            assert not tx.connection.exec_driver_sql("SELECT * FROM receipts").all()

    @pytest.mark.parametrize(
        ("name", "value", "message"),
        [
            (f"KEY={VALUE}", "x", "expected only a variable's name"),
            ("PCM_OUTPUT", VALUE, "PCM_ is for PCM's own"),
            ("KEY", " \n", "must not be empty"),
            ("KEY", f"{VALUE}\0", "without NUL"),
            ("KEY", f"{VALUE}\ud800", "must be UTF-8"),
            ("KEY", VALUE.encode(), "expected text"),
            ("KEY", "é" * (MAX_VALUE_BYTES // 2 + 1), "larger than 16 KiB"),
        ],
        ids=range(7),
    )
    def test_bad_input_is_refused_without_being_quoted(self, rig, name, value, message):
        with pytest.raises(InvalidInput, match=message) as raised:
            rig.client.set_secret(name, value)

        assert VALUE not in error_text(raised.value)

    def test_at_the_limit_a_value_can_still_be_replaced(self, rig):
        for number in range(MAX_SECRETS):
            rig.direct.set_secret(f"KEY_{number}", VALUE)

        rig.direct.set_secret("KEY_0", "another")
        with pytest.raises(Refused, match="may have 100 secrets"):
            rig.direct.set_secret("ONE_MORE", VALUE)


class TestAdmission:
    def test_a_secret_that_the_user_lacks_refuses_the_job(self, stored):
        with pytest.raises(Refused, match=r"bob. has no secret API_KEY; store it with"):
            stored.submit(user="bob", secrets=["API_KEY"])

    @pytest.mark.parametrize(
        ("fields", "message"),
        [({"env": {"API_KEY": "x"}}, "is in env too"), ({"secrets": ["PCM_X"]}, "PCM's own")],
    )
    def test_a_clashing_name_refuses_the_job(self, stored, fields, message):
        with pytest.raises(InvalidInput, match=message):
            stored.client.submit(WITH_SECRET | fields)

    @pytest.mark.parametrize("on_behalf_of", [None, "alice"])
    def test_an_operator_cannot_choose_what_runs_with_them(self, stored, api, on_behalf_of):
        operator = api.client("olga", "operator", on_behalf_of=on_behalf_of)
        saved = api.client("alice").submit(WITH_SECRET | {"hold": True})

        for request in (
            lambda: operator.submit(WITH_SECRET),
            lambda: operator.submit_many([JOB, WITH_SECRET]),
            lambda: operator.submit_sweep(WITH_SECRET | {"sweep": {"grid": {"lr": [1]}}}),
            lambda: operator.release(saved.id, REPORT),
            lambda: operator.set_secret("API_KEY", "chosen", user="alice"),
        ):
            with pytest.raises(Forbidden, match=r"only .alice., or a service that acts for them"):
                request()
        assert operator.release(saved.id).state == "queued"

    def test_a_service_has_the_users_rights(self, stored, api):
        portal = api.client("portal", "service", on_behalf_of="alice")

        saved = portal.submit(WITH_SECRET | {"hold": True})

        assert portal.release(saved.id, REPORT).state == "queued"


class TestSending:
    def test_the_job_gets_the_value_and_nothing_else_does(self, keyed, east, caplog):
        caplog.set_level("DEBUG")
        keyed.direct.set_secret("API_KEY", "bob's own", user="bob")
        keyed.direct.set_secret("UNUSED", "another", user="alice")

        job_id, remote_id = keyed.running(secrets=["API_KEY"])

        assert east.job(remote_id).env["API_KEY"] == VALUE
        assert "UNUSED" not in east.job(remote_id).env
        assert VALUE not in keyed.dump() + log_text(caplog) + repr(keyed.client.get(job_id))

    def test_a_job_whose_secret_was_removed_is_not_run(self, stored, east):
        job_id = stored.submit(secrets=["API_KEY"])
        stored.direct.remove_secret("API_KEY", user="alice")

        assert "the secret API_KEY was removed" in failure_of(stored, job_id)
        assert east.jobs() == []

    @pytest.mark.parametrize("change", [{"user": "bob"}, {"name": "OTHER"}])
    def test_a_value_does_not_decrypt_in_another_row(self, stored, east, change):
        with stored.db.write() as tx:
            tx.run(secrets.update().values(change))

        job_id = stored.submit(
            user=change.get("user", "alice"), secrets=[change.get("name", "API_KEY")]
        )

        assert "its stored value is damaged" in failure_of(stored, job_id)

    @pytest.mark.parametrize("error", [Rejected, KeyError])
    def test_an_error_from_the_create_does_not_quote_it(self, stored, monkeypatch, caplog, error):
        def create(launch):
            raise error(f"bad variable {launch.secrets['API_KEY']}")

        monkeypatch.setattr(stored.adapter("east")._adapter, "create", create)
        stored.submit(secrets=["API_KEY"])
        stored.run_for(2)

        assert "bad variable ***" in stored.dump() + log_text(caplog)
        assert VALUE not in stored.dump() + log_text(caplog)

    @pytest.mark.parametrize("learnt_by", ["polling", "checking", "a restore"])
    def test_a_status_message_does_not_quote_it(self, stored, east, monkeypatch, learnt_by):
        job_id, remote_id = stored.running(secrets=["API_KEY"])
        east.finish(remote_id, "failed")
        adapter = stored.adapter("east")._adapter
        ended = replace(adapter.status(stored.attempts(job_id)[0].by_id()), message=f"no {VALUE}")
        monkeypatch.setattr(adapter, "status", lambda _: ended)
        monkeypatch.setattr(adapter, "statuses", lambda _: [ended] * (learnt_by == "polling"))
        if learnt_by == "a restore":
            stored.client.mark_restored()
            stored.advance(60)
            stored.run(Duty.SURVEY)
            assert "no ***" in stored.dump()

        assert failure_of(stored, job_id).endswith("no ***")
        assert VALUE not in stored.dump()

    def test_other_jobs_cost_no_statement_for_secrets(self, stored, east):
        with statements(stored.workers[0].context.db) as run, statements(stored.db) as asked:
            job_id, remote_id = stored.running()
            east.finish(remote_id, "failed", message="out of memory")
            stored.reach(job_id, "failed")
            log_of(stored, job_id)

        assert any("log_chunks" in each or "UPDATE logs" in each for each in run)
        assert not [each for each in run + asked if "secrets" in each.replace("has_secrets", "")]


class TestLogs:
    def test_a_value_that_spans_fetches_is_never_stored(self, keyed, east):
        job_id, remote_id = keyed.running(secrets=["API_KEY"])

        east.write_log(remote_id, f"key={VALUE[:-1]}".encode())
        assert log_of(keyed, job_id).text == "key="
        assert VALUE[:-1] not in keyed.dump()
        east.write_log(remote_id, f"{VALUE[-1]}\nlast words: sk-l".encode())
        assert log_of(keyed, job_id).text == "key=***\nlast words: "
        east.finish(remote_id)
        keyed.reach(job_id, "succeeded")
        keyed.advance(600)

        assert log_of(keyed, job_id).text == "key=***\nlast words: sk-l"

    def test_each_value_that_was_sent_is_masked_after_it_is_gone(self, keyed, east):
        job_id, first = keyed.running(secrets=["API_KEY"], retries=1)
        keyed.direct.set_secret("API_KEY", "line one\nline two", user="alice")
        east.write_log(first, f"{VALUE}\n".encode())
        east.finish(first, "failed")
        keyed.run_until(lambda: len(east.jobs()) == 2)
        second = next(job for job in east.jobs() if job.id != first)
        second.write_log(b"> line one\n> line two\n")
        east.finish(second.id)
        keyed.reach(job_id, "succeeded")
        keyed.direct.remove_secret("API_KEY", user="alice")
        keyed.advance(600)

        assert log_of(keyed, job_id).text == "***\n> ***\n> ***\n"

    def test_the_current_value_is_masked_if_a_restore_lost_the_record(self, stored, east):
        job_id, remote_id = stored.running(secrets=["API_KEY"])
        with stored.db.write() as tx:
            tx.run(sent_secrets.delete())
        east.write_log(remote_id, f"{VALUE}\n".encode())

        assert log_of(stored, job_id).text == "***\n"

    def test_without_the_key_nothing_is_stored_until_it_is_back(self, keyed, east):
        job_id, remote_id = keyed.running(secrets=["API_KEY"])
        east.write_log(remote_id, f"{VALUE}\n".encode())
        keyed.restart(secret_key=NEW_KEY)

        log = log_of(keyed, job_id)

        assert (log.text, "cannot be masked" in log.problem) == ("", True)
        keyed.restart(secret_key=OLD_KEY)
        assert log_of(keyed, job_id).text == "***\n"


class TestKeys:
    @pytest.mark.parametrize(
        ("setting", "reason"),
        [
            (NEW_KEY, "encrypted with a secret_key that the worker does not have"),
            ("short", "needs at least 16 characters"),
            ("${NO_SUCH_KEY}", "secret_key cannot be read"),
            (None, "an operator must set secret_key"),
        ],
    )
    def test_a_bad_key_fails_only_jobs_with_secrets(
        self, build, postgres_url, east, setting, reason
    ):
        rig = build(postgres_url, east=east)
        rig.restart(secret_key=OLD_KEY)
        rig.direct.set_secret("API_KEY", VALUE, user="alice")
        rig.restart(secret_key=setting)

        assert reason in failure_of(rig, rig.submit(secrets=["API_KEY"]))
        assert east.jobs() == []
        rig.running()

    def test_nothing_can_be_stored_until_a_worker_has_a_key(self, build, postgres_url, east):
        rig = build(postgres_url, east=east)

        with pytest.raises(Refused, match="an operator must set secret_key"):
            rig.direct.set_secret("API_KEY", VALUE)

    def test_rotation_moves_current_and_sent_values_to_the_first_key(
        self, build, postgres_url, east
    ):
        rig = build(postgres_url, east=east)
        rig.restart(secret_key=OLD_KEY)
        rig.direct.set_secret("API_KEY", VALUE, user="alice")
        job_id, remote_id = rig.running(secrets=["API_KEY"])
        east.write_log(remote_id, f"{VALUE}\n".encode())
        rig.direct.set_secret("API_KEY", "the next value", user="alice")
        rig.restart(secret_key=NEW_KEY)
        assert [each.current_key for each in rig.direct.secrets("alice")] == [False]

        rig.restart(secret_key=f"{NEW_KEY}\n{OLD_KEY}")
        rig.restart(secret_key=NEW_KEY)

        assert [each.current_key for each in rig.direct.secrets("alice")] == [True]
        assert east.job(rig.running(secrets=["API_KEY"])[1]).env["API_KEY"] == "the next value"
        assert log_of(rig, job_id).text == "***\n"

    def test_the_default_key_is_private_and_made_once(self, tmp_path):
        def make(_):
            secret_keys.make_default_key(tmp_path / "home")
            return (tmp_path / "home" / "secret.key").read_text()

        with ThreadPoolExecutor(8) as threads:
            (key,) = set(threads.map(make, range(8)))

        (file,) = (tmp_path / "home").iterdir()
        assert (stat.S_IMODE(file.stat().st_mode), len(key)) == (0o600, 44)

    def test_a_lost_default_key_is_replaced_when_the_worker_starts(self, stored, east):
        (stored.config.home / "secret.key").unlink()
        stored.restart()

        assert "the worker does not have" in failure_of(stored, stored.submit(secrets=["API_KEY"]))
        stored.direct.set_secret("API_KEY", VALUE, user="alice")
        assert east.job(stored.running(secrets=["API_KEY"])[1]).env["API_KEY"] == VALUE

    def test_a_producer_needs_no_key_even_if_its_file_names_one(self, build, postgres_url, east):
        rig = build(postgres_url, east=east)
        rig.restart(secret_key=OLD_KEY)
        file = rig.config_file.with_name("producer.yaml")
        file.write_text(f"database_url: {postgres_url}\nsecret_key_file: not-mounted-here")

        with Client(config=file) as producer:
            producer.set_secret("API_KEY", VALUE, user="alice")

        assert east.job(rig.running(secrets=["API_KEY"])[1]).env["API_KEY"] == VALUE

    def test_users_are_not_told_where_the_key_is(self, build, serve, postgres_url, east, caplog):
        rig = build(postgres_url, east=east)
        rig.restart(secret_key_file="/nowhere/the.key")
        alice = serve(rig).client("alice")
        with pytest.raises(Refused, match="an operator must set secret_key") as refusal:
            alice.set_secret("API_KEY", VALUE)
        rig.restart(secret_key_file=None, secret_key=OLD_KEY)
        alice.set_secret("API_KEY", VALUE)
        rig.restart(secret_key=None, secret_key_file="/nowhere/the.key")

        failure = failure_of(rig, rig.submit(secrets=["API_KEY"]))

        assert "secret_key cannot be read" in failure
        assert "nowhere" not in failure + str(refusal.value)
        assert "cannot read /nowhere/the.key" in log_text(caplog)

    def test_a_worker_without_a_key_logs_no_error_until_there_are_secrets(
        self, build, postgres_url, east, caplog, monkeypatch
    ):
        def errors_at_start(key):
            monkeypatch.setenv("SECRET_KEY", key)
            caplog.clear()
            rig.restart(secret_key="${SECRET_KEY}")
            return [each for each in caplog.records if each.levelname == "ERROR"]

        rig = build(postgres_url, east=east)

        assert [len(errors_at_start(key)) for key in ("", OLD_KEY, "")] == [0, 0, 1]

    @pytest.mark.parametrize("setting", ["${NO_SUCH_KEY}", NEW_KEY])
    def test_a_control_worker_has_nothing_to_do_with_the_key(self, keyed, caplog, setting):
        # The two workers share a pool, which must not be closed during a heartbeat.
        keyed.workers[0].stop_timer()
        context = keyed.workers[0].context
        config = replace(context.config, secret_key=Secret(setting))

        worker = WorkerRuntime(replace(context, config=config), [], control=True)
        worker.open()
        worker.close()

        assert "secret" not in log_text(caplog)
        assert [each.current_key for each in keyed.direct.secrets("alice")] == [True]


class TestDoctor:
    @pytest.mark.parametrize(
        ("setting", "result", "detail"),
        [
            (OLD_KEY, "ok", "every platform's worker has the key"),
            (f"{NEW_KEY}\n{OLD_KEY}", "ok", "every platform's worker has the key"),
            (NEW_KEY, "failed", "cannot decrypt 1 of the 1 stored"),
            ("${NO_SUCH_KEY}", "failed", "no usable secret_key"),
            (None, "failed", "no usable secret_key"),
        ],
    )
    def test_it_compares_the_workers_keys_with_the_secrets(
        self, build, postgres_url, east, setting, result, detail
    ):
        rig = build(postgres_url, east=east)
        rig.restart(secret_key=OLD_KEY)
        assert "secret_key" not in diagnose(rig.config_file)
        rig.direct.set_secret("API_KEY", VALUE, user="alice")
        rig.restart(secret_key=setting)
        # The doctor's own host need not have the key.
        file = rig.config_file.with_name("doctor.yaml")
        file.write_text(f"database_url: {postgres_url}")

        check = diagnose(file)["secret_key"]

        assert (check.result, detail in check.detail) == (result, True), check

    def test_a_lost_default_key_is_noticed_without_a_worker(self, stored):
        assert diagnose(stored.config_file)["secret_key"].result == "ok"
        stored.workers.pop().close()
        (stored.config.home / "secret.key").unlink()

        check = diagnose(stored.config_file)["secret_key"]

        assert (check.result, "secret.key" in check.detail) == ("failed", True)
