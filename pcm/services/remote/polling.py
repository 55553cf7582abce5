"""Decides how a platform is polled: whole by one worker, or in parts that its workers share.

A part is the live attempts whose job ids start with the same letter. Ids are random, so the parts
are about equal, and the names of a part's remote jobs all start alike, so a platform that can
search by name lists each part separately. Any other platform is always polled whole, because each
part would cost it a whole list.
"""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

from pcm.domain.duties import Duty
from pcm.services.remote import polling_pass
from pcm.services.worker import part_leases, task_leases
from pcm.services.worker.part_leases import PartLease
from pcm.services.worker.platform_handle import PlatformHandle
from pcm.store import attempts, platforms, poll_parts, recovery
from pcm.store.database import Transaction

# Each part's list ends in a page that is not full. With fewer live attempts than this, those pages
# would be a large share of the calls.
MIN_ATTEMPTS_TO_DIVIDE = 5000
# A worker polls this many parts at once, so that it has work while a platform prepares a page.
_PARTS_AT_ONCE = 3


def poll_due(handle: PlatformHandle) -> Counter[str]:
    """Poll the whole platform, or make its parts due."""
    every = handle.settings.poll_interval
    with task_leases.acquire(handle.context, handle.wake_up(Duty.POLL), every=every) as lease:
        if lease is None:
            return Counter()
        with handle.context.db.read() as tx:
            if platforms.is_held(tx, handle.name) or recovery.underway(tx):
                return Counter()
            stored = poll_parts.unfinished(tx, handle.name)
            can_divide = handle.adapter.lists_by_name
            sizes = attempts.count_by_part(tx, handle.name) if can_divide else {}
            # A whole pass must not overlap a part's, or the older report might be stored last.
            divide = sum(sizes.values()) >= MIN_ATTEMPTS_TO_DIVIDE or any(stored.values())
            live = [] if divide else attempts.live_on_platform(tx, handle.name)
        if divide:
            _make_parts_due(handle, lease, sizes.keys() - stored.keys())
        if not live:
            return Counter()

        def record_pass(tx: Transaction) -> None:
            if stored:
                poll_parts.remove(tx, handle.name)
            platforms.update(tx, handle.name, polled_at=lease.began_at)
            lease.release(tx)

        return polling_pass.run(handle, lease, live, record_pass)


def poll_due_parts(handle: PlatformHandle) -> Counter[str]:
    """Poll parts until none is due. The platform's other workers take parts meanwhile."""
    # Each worker that finds a part passes the wake-up on, once, so that another worker joins in.
    call_for_help = cache(partial(handle.context.wake, (handle.wake_up(Duty.POLL_PARTS),)))
    threads = min(_PARTS_AT_ONCE, handle.concurrency)
    with ThreadPoolExecutor(threads, thread_name_prefix=f"pcm-{handle.name}") as pool:
        runs = [pool.submit(_take_parts, handle, call_for_help) for _ in range(threads)]
    return sum((run.result() for run in runs), Counter())


def _make_parts_due(handle: PlatformHandle, lease: task_leases.TaskLease, new: set[str]) -> None:
    with handle.context.db.write() as tx:
        if lease.still_owned(tx):
            poll_parts.make_due(tx, handle.name, new)
    handle.context.wake([handle.wake_up(Duty.POLL_PARTS)])


def _take_parts(handle: PlatformHandle, on_taken: Callable[[], None]) -> Counter[str]:
    counts: Counter[str] = Counter()
    while not handle.closing.is_set():
        with part_leases.acquire(handle.context, handle.name) as lease:
            if lease is None:
                break
            on_taken()
            with handle.context.db.read() as tx:
                live = attempts.live_on_platform(tx, handle.name, lease.part)
            counts += polling_pass.run(handle, lease, live, partial(_record_part, lease))
    return counts


def _record_part(lease: PartLease, tx: Transaction) -> None:
    """Store the time of a part's pass. The platform's own time is that of its oldest part."""
    if oldest := poll_parts.mark_polled(tx, lease.platform, lease.part, lease.began_at):
        platforms.update(tx, lease.platform, polled_at=oldest)
