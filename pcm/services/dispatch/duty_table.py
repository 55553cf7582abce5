"""Every duty: what it runs, and when the tick wakes it.

The Celery tasks, their routing, the tick and the test rig all read this table.
"""

import threading
from collections import Counter

from pcm.domain.duties import Duty
from pcm.services.billing import budgets
from pcm.services.catalogue import backfilling, syncing
from pcm.services.dispatch import tick
from pcm.services.dispatch.declarations import ControlDuty, DutyTable, PlatformDuty
from pcm.services.jobs import dependencies
from pcm.services.notifications import webhook_sending
from pcm.services.placement import placing, taking_back
from pcm.services.remote import checking, inquiries, log_fetching, polling, strays, submitting
from pcm.services.schedules import occurrences
from pcm.services.shared.context import Context
from pcm.services.transfers import collecting, discarding, staging
from pcm.services.upkeep import pruning, surveying
from pcm.services.worker import platform_health
from pcm.store import backlogs, webhooks
from pcm.store.database import Transaction


def _tick(context: Context, _closing: threading.Event) -> Counter[str]:
    return tick.run(context, DUTIES)


def _place(context: Context, _closing: threading.Event) -> Counter[str]:
    return placing.place_due(context)


def _move(context: Context, _closing: threading.Event) -> Counter[str]:
    return taking_back.take_back_due(context)


def _enforce_budgets(context: Context, _closing: threading.Event) -> Counter[str]:
    return budgets.enforce(context)


def _has_webhook_work(context: Context, tx: Transaction) -> bool:
    names = list(context.config.webhooks)
    return bool(
        names
        and (webhooks.with_unread_events(tx, names) or webhooks.with_due_deliveries(tx, names))
    )


DUTIES = DutyTable(
    control={
        # The second thread goes on sending wake-ups while the first waits for a lock.
        Duty.TICK: ControlDuty(
            run=_tick, sign=backlogs.WORK_OF_THE_TICK, sent_by_beat=True, threads=2
        ),
        # Whoever queues a job or frees capacity wakes this too.
        Duty.PLACE: ControlDuty(run=_place, has_work=placing.has_work, runs_during_recovery=False),
        Duty.MOVE: ControlDuty(
            run=_move,
            sign=backlogs.JOBS_TO_TAKE_BACK,
            has_work=taking_back.has_work,
            runs_during_recovery=False,
        ),
        Duty.BUDGETS: ControlDuty(
            run=_enforce_budgets, sign=backlogs.BUDGETS_TO_CHECK, runs_during_recovery=False
        ),
        Duty.DEPENDENCIES: ControlDuty(
            run=dependencies.resolve_due,
            sign=backlogs.DEPENDENCIES_TO_CHECK,
            runs_during_recovery=False,
        ),
        Duty.SCHEDULES: ControlDuty(
            run=occurrences.run_due, sign=backlogs.SCHEDULES_TO_RUN, runs_during_recovery=False
        ),
        Duty.WEBHOOKS: ControlDuty(run=webhook_sending.notify_due, has_work=_has_webhook_work),
        # Receipts and tokens are pruned whatever the configuration says.
        Duty.PRUNE: ControlDuty(
            run=pruning.prune_due, scheduled=True, due_at_startup=lambda _: True
        ),
    },
    platform={
        Duty.SUBMIT: PlatformDuty(
            run=submitting.submit_due,
            backlog=backlogs.ATTEMPTS_TO_SUBMIT,
            runs_during_recovery=False,
        ),
        Duty.STAGE: PlatformDuty(
            run=staging.stage_due, backlog=backlogs.ATTEMPTS_TO_STAGE, runs_during_recovery=False
        ),
        Duty.COLLECT: PlatformDuty(run=collecting.collect_due, backlog=backlogs.FOLDERS_TO_COLLECT),
        Duty.DISCARD: PlatformDuty(
            run=discarding.discard_due,
            backlog=backlogs.FILES_TO_DISCARD,
            runs_during_recovery=False,
        ),
        Duty.POLL: PlatformDuty(
            run=polling.poll_due,
            backlog=backlogs.ATTEMPTS_TO_POLL,
            scheduled=True,
            due_at_startup=True,
            runs_during_recovery=False,
            routine_counts=("polled",),
        ),
        Duty.POLL_PARTS: PlatformDuty(
            run=polling.poll_due_parts,
            backlog=backlogs.PARTS_TO_POLL,
            runs_during_recovery=False,
            routine_counts=("polled",),
        ),
        Duty.CHECK: PlatformDuty(run=checking.check_due, backlog=backlogs.ATTEMPTS_TO_CHECK),
        Duty.LOGS: PlatformDuty(run=log_fetching.fetch_due, backlog=backlogs.LOGS_TO_FETCH),
        Duty.INQUIRIES: PlatformDuty(run=inquiries.answer_due, backlog=backlogs.OPEN_INQUIRIES),
        Duty.BACKFILL: PlatformDuty(
            run=backfilling.backfill_due, backlog=backlogs.JOBS_TO_BACKFILL
        ),
        # Whoever asked for a sync is waiting for its result, even if that is an error.
        Duty.SYNC: PlatformDuty(
            run=syncing.sync_due, scheduled=True, due_at_startup=True, runs_while_held=True
        ),
        # A successful probe is what ends a hold.
        Duty.PROBE: PlatformDuty(
            run=platform_health.probe_due, scheduled=True, runs_while_held=True
        ),
        Duty.STRAYS: PlatformDuty(
            run=strays.check_for_strays,
            scheduled=True,
            due_at_startup=True,
            runs_during_recovery=False,
        ),
        Duty.SURVEY: PlatformDuty(run=surveying.survey_due, scheduled=True),
    },
)
