"""Recurring jobs, on the rig's clock."""

from datetime import timedelta

import pytest

from pcm import Forbidden, InvalidInput, NotFound, Refused, Unplaceable
from pcm.domain.duties import Duty
from pcm.domain.errors import DatabaseUnavailable
from pcm.domain.schedules.records import MAX_SCHEDULES
from pcm.services.schedules import occurrences, runs
from pcm.store import jobs, schedules
from pcm.store.schedules import ScheduleKey
from tests.support.rig import JOB, both_ways, statements

HOUR, DAY = 3600, 86_400
SWEEP = JOB | {"sweep": {"grid": {"lr": [1, 2]}}}
PIPELINE = JOB | {"steps": {"train": {}, "test": {"after": "train"}}}
EACH_TYPE = pytest.mark.parametrize(
    ("document", "size"), [(JOB, 1), (SWEEP, 2), (PIPELINE, 2)], ids=["job", "sweep", "pipeline"]
)
LOCAL = {"type": "local"}


def add(rig, document=JOB, name="hourly", *, client=None, **options):
    """Add a schedule at half past the hour, so that no test depends on when it is run."""
    rig.advance((HOUR / 2 - rig.now.timestamp()) % HOUR)
    return (client or rig.client).add_schedule(name, document, **{"cron": "@hourly"} | options)


def after(rig, seconds):
    """Move the clock at one stroke, let the workers act, and return the first schedule."""
    rig.advance(seconds)
    rig.step()
    return rig.direct.schedules()[0]


def submitted(rig, name="hourly"):
    return rig.direct.list(label={"schedule": name})[::-1]


def damage(rig, name, **values):
    with rig.db.write() as tx:
        schedules.update(tx, ScheduleKey("alice", name), **values)


class TestAdding:
    @both_ways
    def test_times_are_in_the_installations_zone_unless_one_is_given(self, rig):
        rig.restart(timezone="Asia/Shanghai")

        default = add(rig, cron="0 2 * * *")
        given = add(rig, name="other", cron="0 2 * * *", timezone="Asia/Kolkata")

        assert (default.timezone, f"{default.next_at:%H:%M}") == ("Asia/Shanghai", "18:00")
        assert f"{given.next_at:%H:%M}" == "20:30"

    @both_ways
    @pytest.mark.parametrize(
        ("document", "options", "error", "message"),
        [
            (JOB, {"name": "two words"}, InvalidInput, "name: expected"),
            (JOB, {"timezone": "Asia/Shangai"}, InvalidInput, "did you mean Asia/Shanghai"),
            (JOB, {"timezone": "__init__/x"}, InvalidInput, "is not a time zone"),
            (JOB, {"overlap": "queue"}, InvalidInput, "overlap: "),
            (JOB | {"key": "k"}, {}, InvalidInput, "key of its own"),
            (JOB | {"labels": {"schedule": "x"}}, {}, InvalidInput, "PCM adds the label"),
            (JOB | {"snapshot": "0" * 64, "platforms": "east"}, {}, Refused, "snapshot|workdir"),
            (JOB | {"after": "nosuchjob000"}, {}, Refused, "after: there is no job"),
            (SWEEP | {"resources": {"cards": 999}}, {}, Unplaceable, "no platform can run"),
            (PIPELINE | {"org": "lab"}, {}, Refused, "step train: org: "),
            (
                JOB | {"sweep": {"grid": {"n": list(range(7))}}},
                {"cron": "* * * * *"},
                InvalidInput,
                "10,080 jobs in a day",
            ),
        ],
    )
    def test_what_could_not_run_is_refused(self, rig, document, options, error, message):
        with pytest.raises(error, match=message):
            add(rig, document, **options)

        assert (rig.client.schedules(), rig.client.list()) == ([], [])

    @both_ways
    def test_warnings_are_given_when_it_is_added(self, rig):
        (warning,) = add(rig, JOB | {"command": "python train.py &"}).warnings

        assert warning.code == "left_in_background"

    def test_an_update_keeps_the_pause_and_the_last_run(self, sql_rig):
        rig = sql_rig
        add(rig)
        last_run = after(rig, HOUR).last_run
        rig.client.pause_schedule("hourly", user="alice")
        with pytest.raises(Refused, match="give --update"):
            add(rig)

        updated = add(rig, SWEEP, cron="@daily", update=True)

        assert (updated.paused, updated.last_run, updated.cron) == (True, last_run, "0 0 * * *")

    def test_an_update_does_not_lose_an_occurrence_that_is_due(self, rig):
        add(rig)
        rig.advance(HOUR)

        rig.client.add_schedule("hourly", JOB | {"name": "new"}, cron="@hourly", update=True)
        rig.step()

        assert [job.name for job in submitted(rig)] == ["new"]

    def test_a_user_has_a_limited_number(self, rig):
        for number in range(MAX_SCHEDULES):
            rig.client.add_schedule(f"s{number}", JOB, cron="@daily")

        with pytest.raises(Refused, match="may have 50 schedules"):
            add(rig)
        add(rig, name="s0", update=True)
        add(rig, JOB | {"user": "bob"})

    @both_ways
    def test_runs_get_the_folder_as_it_was_added_even_after_its_retention(self, build, tmp_path):
        rig = build(here=LOCAL)
        (tmp_path / "note").write_text("as it was added")
        user = rig.client.whoami().name
        add(rig, {"user": user, "command": "cat note", "workdir": str(tmp_path)}, cron="@yearly")
        (tmp_path / "note").write_text("edited")
        rig.client.pause_schedule("hourly")
        after(rig, 400 * DAY)
        rig.client.resume_schedule("hourly")

        job_id = after(rig, 366 * DAY).last_run
        rig.answer(rig.direct.wait, job_id, pace=0.2)

        assert rig.answer(rig.direct.logs, job_id, pace=1).text == "as it was added"
        rig.client.remove_schedule("hourly")
        rig.advance(400 * DAY)
        assert "snapshots pruned 1" in rig.run(Duty.PRUNE)


class TestRunning:
    @EACH_TYPE
    def test_each_occurrence_is_submitted_once(self, sql_rig, document, size):
        rig = sql_rig
        due_at = add(rig, document | {"labels": {"team": "cv"}}, overlap="allow").next_at
        assert after(rig, HOUR / 2 - 60).last_at is None

        schedule = after(rig, 120)
        rig.run_for(3)

        assert (schedule.last_at, schedule.last_outcome) == (due_at, "submitted")
        assert schedule.next_at == due_at + timedelta(hours=1)
        assert [job.labels["team"] for job in submitted(rig)] == ["cv"] * size
        assert rig.client.schedules()[0].last_run_state == "running"
        after(rig, HOUR)
        assert len(submitted(rig)) == 2 * size

    def test_workers_that_race_submit_each_run_once(self, sql_rig):
        rig = sql_rig
        names = [add(rig, name=f"s{n}", cron="0 0 1 1 *").name for n in range(12)]
        workers = [rig.workers[0], rig.add_worker(), rig.add_worker()]
        rig.advance(366 * DAY)

        for each in [rig.spawn(rig.run, Duty.SCHEDULES, worker=x) for x in workers]:
            each.result()

        assert sorted(job.name for job in rig.client.list()) == sorted(names)

    def test_a_worker_that_dies_before_its_commit_leaves_the_occurrence_due(self, sql_rig):
        rig = sql_rig
        added = add(rig, SWEEP)
        rig.advance(HOUR)

        def lose_connection(*_):
            raise DatabaseUnavailable("the connection was lost")

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(occurrences._Occurrence, "_note", lose_connection)
            assert rig.run(Duty.SCHEDULES) == "the connection was lost"
        assert (rig.client.schedules(), submitted(rig)) == ([added], [])

        rig.restart()
        rig.step()
        assert len(submitted(rig)) == 2

    def test_after_downtime_only_the_latest_is_caught_up(self, rig):
        first = add(rig, overlap="allow").next_at

        schedule = after(rig, 3 * DAY)
        rig.run_for(3)

        assert schedule.last_at == first + timedelta(hours=71)
        assert "earlier occurrences since" in schedule.last_message
        assert [x.key for x in submitted(rig)] == [f"schedule/hourly/{schedule.last_at:%FT%RZ}"]

    @both_ways
    def test_resuming_catches_nothing_up(self, rig):
        add(rig)
        rig.client.pause_schedule("hourly", user="alice")
        assert after(rig, DAY).next_at is None

        rig.client.resume_schedule("hourly", user="alice")

        assert after(rig, 60).last_at is None
        assert after(rig, HOUR).last_outcome == "submitted"

    def test_resuming_one_that_is_not_paused_loses_no_occurrence(self, rig):
        add(rig)
        rig.advance(HOUR)

        rig.client.resume_schedule("hourly", user="alice")

        assert after(rig, 0).last_outcome == "submitted"

    @pytest.mark.parametrize("hours", [2, 5])
    @pytest.mark.parametrize("updated", [False, True])
    def test_a_clock_that_goes_back_repeats_nothing(self, sql_rig, hours, updated):
        rig = sql_rig
        add(rig, JOB | {"hold": True}, overlap="replace")
        for _ in range(hours):
            last_run = after(rig, HOUR).last_run

        after(rig, -hours * HOUR)
        if updated:
            other = JOB | {"hold": True, "retries": 1}
            rig.client.add_schedule(
                "hourly", other, cron="0 0-23 * * *", overlap="replace", update=True
            )
        for _ in range(hours):
            after(rig, HOUR)

        assert (len(submitted(rig)), rig.state(last_run)) == (hours, "saved")
        assert after(rig, HOUR).last_run != last_run

    def test_a_clock_that_was_a_year_ahead_does_not_silence_it(self, sql_rig):
        rig = sql_rig
        first = add(rig, JOB | {"hold": True}, overlap="allow").next_at
        after(rig, 365 * DAY)
        rig.offset -= timedelta(days=365)

        assert after(rig, 0).next_at == first
        assert after(rig, HOUR).last_at == first

    def test_what_was_due_before_a_restore_is_skipped(self, sql_rig):
        rig = sql_rig
        add(rig)
        rig.advance(DAY)
        rig.client.mark_restored()
        assert rig.run(Duty.SCHEDULES) == "nothing due"

        rig.run_until(lambda: rig.client.schedules()[0].last_at, pace=10)

        assert "database was restored" in rig.client.schedules()[0].last_message
        assert submitted(rig) == []
        assert after(rig, HOUR).last_outcome == "submitted"

    def test_a_tick_with_nothing_due_runs_no_statement_of_its_own(self, rig):
        add(rig)
        rig.step()

        with statements(rig.workers[0].context.db) as seen:
            rig.step()

        assert len([each for each in seen if "schedules" in each]) == 1


class TestOverlap:
    @EACH_TYPE
    def test_skip_waits_for_all_of_the_last_run(self, rig, document, size):
        add(rig, document)
        last_run = after(rig, HOUR).last_run

        skipped = after(rig, HOUR)
        rig.client.stop_many([last_run])
        rig.run_until(lambda: rig.client.schedules()[0].last_run_state.final)

        assert (skipped.last_outcome, skipped.last_run) == ("skipped", last_run)
        assert skipped.last_message == f"its last run, {last_run}, had not ended"
        assert after(rig, HOUR).last_outcome == "submitted"
        assert len(submitted(rig)) == 2 * size

    def test_a_restarted_copy_counts_as_the_last_run(self, rig):
        add(rig, JOB | {"hold": True})
        rig.client.restart(rig.client.stop(after(rig, HOUR).last_run).id)

        schedule = after(rig, HOUR)

        assert (schedule.last_outcome, schedule.last_run_state) == ("skipped", "saved")

    @EACH_TYPE
    def test_replace_stops_the_last_run(self, sql_rig, document, size):
        rig = sql_rig
        add(rig, document, overlap="replace")
        after(rig, HOUR)

        after(rig, HOUR)
        rig.run_for(5)

        old, new = submitted(rig)[:size], submitted(rig)[size:]
        assert {job.state for job in old} == {"stopped"}
        assert "stopped by the schedule hourly" in old[0].reason.message
        assert [job.state.final for job in new] == [False] * size

    def test_replace_leaves_the_last_run_if_the_new_one_is_refused(self, sql_rig):
        rig = sql_rig
        rig.client.add_org("lab", ["alice"])
        add(rig, SWEEP | {"org": "lab"}, overlap="replace")
        after(rig, HOUR)
        rig.client.change_members("lab", remove=["alice"])

        schedule = after(rig, HOUR)

        assert (schedule.last_outcome, schedule.last_run_state) == ("refused", "running")
        assert "is not a member" in schedule.last_message
        assert (len(submitted(rig)), schedule.next_at > rig.now) == (2, True)


class TestFailures:
    @pytest.mark.parametrize(
        ("change", "message", "paused"),
        [
            ({"document": {"comand": "x"}}, "comand: unknown key", False),
            ({"cron": "nonsense"}, "cron or timezone is damaged", True),
            ({"timezone": "Mars/Olympus"}, "cron or timezone is damaged", True),
        ],
    )
    def test_a_damaged_schedule_blocks_no_other(self, sql_rig, change, message, paused):
        rig = sql_rig
        add(rig, name="damaged")
        rig.client.add_schedule("hourly", JOB, cron="@hourly")
        damage(rig, "damaged", **change)

        damaged = after(rig, HOUR)

        assert (damaged.last_outcome, damaged.paused) == ("refused", paused)
        assert message in damaged.last_message
        assert len(submitted(rig)) == 1
        assert rig.run(Duty.SCHEDULES) == "nothing due"

    def test_a_bug_costs_only_that_occurrence(self, rig, caplog):
        add(rig)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(runs, "submit", lambda *_: 1 / 0)
            assert "PCM failed on it" in after(rig, HOUR).last_message

        assert "ZeroDivisionError" in caplog.text
        assert after(rig, HOUR).last_outcome == "submitted"


class TestRights:
    def origin_of(self, rig, job_id):
        with rig.db.read() as tx:
            return jobs.documents(tx, [job_id])[job_id].origin

    def test_users_have_only_their_own(self, rig, api):
        alice, bob = api.client("alice"), api.client("bob")
        add(rig, client=alice)

        assert (len(alice.schedules()), bob.schedules()) == (1, [])
        with pytest.raises(NotFound):
            bob.remove_schedule("hourly")
        with pytest.raises(Forbidden):
            bob.schedules("alice")
        with pytest.raises(Forbidden, match="may not submit a job for"):
            add(rig, client=bob, update=True)

    @pytest.mark.parametrize(
        ("caller", "alices_role", "origin"),
        [
            (("alice", "operator", None), "operator", "operator"),
            (("alice", "operator", None), "user", "user"),
            (("olga", "operator", None), "user", "user"),
            (("portal", "service", "alice"), "operator", "user"),
        ],
    )
    def test_a_run_has_its_users_present_rights(self, rig, api, caller, alices_role, origin):
        name, role, on_behalf_of = caller
        client = api.client(name, role, on_behalf_of=on_behalf_of)
        api.token("alice")
        add(rig, client=client)
        rig.direct.set_user("alice", role=alices_role)

        assert self.origin_of(rig, after(rig, HOUR).last_run) == origin

    @pytest.mark.parametrize(
        ("change", "outcome", "message"),
        [
            ({"disabled": True}, "skipped", "is disabled"),
            ({"role": "viewer"}, "refused", "may not"),
        ],
    )
    def test_nothing_runs_for_a_user_who_may_not_submit(self, rig, api, change, outcome, message):
        add(rig, client=api.client("alice"))
        rig.direct.set_user("alice", **change)

        schedule = after(rig, HOUR)

        assert (schedule.last_outcome, submitted(rig)) == (outcome, [])
        assert message in schedule.last_message

    @EACH_TYPE
    def test_an_operator_cannot_schedule_a_job_with_anothers_secrets(
        self, rig, api, document, size
    ):
        rig.direct.set_secret("API_KEY", "hunter22", user="alice")

        with pytest.raises(Forbidden, match="secrets: only"):
            add(rig, document | {"secrets": ["API_KEY"]}, client=api.client("olga", "operator"))
