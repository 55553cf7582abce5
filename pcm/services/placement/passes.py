"""Runs the scheduler on the stored queue, for real or as a dry run. Neither stores a decision."""

from dataclasses import dataclass

from pcm.domain.placement.fairness import Use
from pcm.domain.placement.lanes import Agenda
from pcm.domain.placement.queue_source import WaitingJob
from pcm.domain.placement.scheduler import Schedule, Scheduler
from pcm.domain.placement.waiting_list import WaitingList
from pcm.services.placement import agenda, catalogue_cache
from pcm.services.placement.agenda import News
from pcm.services.placement.snapshot import Snapshot
from pcm.services.placement.stored_queue import DryRunJob, StoredQueue
from pcm.services.shared.context import Context
from pcm.store import lanes, queue
from pcm.store.database import Transaction

_CHANGED_LANES_PER_PASS = 200
_LANES_IN_A_DRY_RUN = 100


@dataclass(frozen=True)
class PassResult:
    news: News
    snapshot: Snapshot
    scheduler: Scheduler
    schedule: Schedule
    use: Use
    lanes_for_later: list[str]
    """The lanes under new rules that did not fit into this pass, in their turn."""


def run(context: Context, tx: Transaction) -> PassResult | None:
    """Return the next pass's decisions, or None during a recovery.

    The caller must own `Lock.PLACEMENT` and the lock of `context.scheduler_memory`.
    """
    news = agenda.read_news(tx, _CHANGED_LANES_PER_PASS, with_review=True)
    if news.situation.recovering:
        return None
    if news.situation.first_lane == queue.NO_LANE:
        news.agenda.lanes += queue.give_missing_lanes(tx)
    waiting = context.scheduler_memory.waiting_list(tx, news.state.passes - 1)
    # A lane has no record before its first pass, as after an upgrade.
    unknown = [x for x in queue.lane_ids(tx) if x not in waiting.lanes] if news.all_rules else []
    return _run(context, tx, news, waiting, unknown, _CHANGED_LANES_PER_PASS)


def dry_run(
    context: Context, tx: Transaction, job: WaitingJob, planned: DryRunJob | None = None
) -> PassResult:
    """Run the next pass with the job's lane added to it, for `plan` and `why`.

    Workers keep every lane in memory, and a caller cannot read them all in time. So if changes are
    waiting for a pass, only some lanes compete here for the room that those have made.
    """
    news = agenda.read_news(tx, _LANES_IN_A_DRY_RUN, with_review=False)
    unknown = queue.lanes_after(tx, "", _LANES_IN_A_DRY_RUN) if news.all_rules else []
    waiting = WaitingList(lanes.get(tx, [job.lane, *news.agenda.lanes, *unknown]))
    if news.agenda.freed or news.new_rules:
        waiting.update(lanes.some(tx, _LANES_IN_A_DRY_RUN))
    return _run(context, tx, news, waiting, unknown, _LANES_IN_A_DRY_RUN, job, planned)


def _run(
    context: Context,
    tx: Transaction,
    news: News,
    waiting: WaitingList,
    unknown_lanes: list[str],
    max_lanes: int,
    asked_about: WaitingJob | None = None,
    planned: DryRunJob | None = None,
) -> PassResult:
    use = context.scheduler_memory.recent_use(tx)
    affected = [*news.lanes_under_new_rules(waiting, use), *unknown_lanes]
    lane_ids = [*news.agenda.lanes, *news.lanes_with_old_reasons(waiting), *affected[:max_lanes]]
    catalogue = catalogue_cache.catalogue(tx, news.situation.catalogue_revision)
    snapshot = Snapshot(tx, context.config, news.stored_platforms, catalogue, news.gates)
    source = StoredQueue(tx, snapshot, use, planned)
    scheduler = Scheduler(snapshot.placement, source, waiting, news.state.passes, asked_about)
    schedule = scheduler.run(Agenda(lane_ids, news.agenda.freed))
    return PassResult(news, snapshot, scheduler, schedule, use, affected[max_lanes:])
