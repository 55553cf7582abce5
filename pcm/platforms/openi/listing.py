"""Finds jobs through OpenI's lists, which are newest first and have no filter by id."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from pcm.domain.platforms.remote import RemoteJob, RemoteName
from pcm.platforms.contract import MAX_CLOCK_SKEW
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import name_in, read
from pcm.platforms.openi.payloads import Detail
from pcm.platforms.openi.tasks import Task
from pcm.platforms.openi.transport import PageFetcher, Transport

MAX_PAGES = 1000


@dataclass(frozen=True)
class _Page:
    tasks: list[Task]
    incomplete: bool
    """A job may be missing, because the list shrank or ended early here."""
    unreadable: Sequence[str | None] = ()
    """The name in each entry that could not be read, or None where that is unknown too."""

    def may_hide(self, is_wanted: Callable[[str], bool]) -> bool:
        """Return whether a job with a wanted name may be missing from `tasks`."""
        return self.incomplete or any(name is None or is_wanted(name) for name in self.unreadable)

    def reaches_before(self, cutoff: datetime) -> bool:
        """Return whether the page is newest first and ends before `cutoff`."""
        times = [task.created_unix for task in self.tasks if task.created_unix]
        return bool(times) and times[0] >= times[-1] < cutoff


@dataclass(frozen=True)
class TaskList:
    transport: Transport
    prefix: str

    def named(self, wanted: RemoteName) -> list[Task]:
        """Return the jobs with this name, oldest first.

        Raises if none is found but one may be missed.
        """
        found: list[Task] = []
        incomplete = False
        for fetch_page in self.transport.lists(wanted.name, active=False):
            for page in _pages(fetch_page):
                found += [task for task in page.tasks if task.display_job_name == wanted.name]
                incomplete |= page.may_hide(lambda name: name == wanted.name)
                if page.reaches_before(wanted.sent_at - MAX_CLOCK_SKEW):
                    break
        if incomplete and not found:
            raise Unreachable(f"cannot look up {wanted.name}: a list of jobs could not be read")
        return sorted({task.id: task for task in found}.values(), key=lambda task: task.id)

    def since(self, cutoff: datetime) -> list[Task]:
        """Return the jobs under the prefix back to `cutoff`. Raises if one may have been missed."""
        found: dict[int, Task] = {}
        for fetch_page in self.transport.lists(self.prefix, active=False):
            for page in _pages(fetch_page):
                if page.may_hide(lambda name: name.startswith(self.prefix)):
                    raise Unreachable("a list of jobs could not be read to its end")
                found |= {task.id: task for task in page.tasks}
                if page.reaches_before(cutoff - MAX_CLOCK_SKEW):
                    break
        return [task for task in found.values() if task.display_job_name.startswith(self.prefix)]

    def find_active(self, wanted: Sequence[RemoteJob]) -> list[Task]:
        """Return those of the wanted jobs that are active.

        Ended jobs are left to be asked for by id, because only a job's detail says why it ended.
        """
        ids = {job.id for job in wanted}
        return [task for task in self.active() if str(task.id) in ids] if ids else []

    def active(self, *, ours: bool = True) -> list[Task]:
        """Return the active jobs under the prefix, or all of the account's if `ours` is false."""
        prefix = self.prefix if ours else ""
        found: dict[int, Task] = {}
        for fetch_page in self.transport.lists(prefix, active=True):
            for page in _pages(fetch_page):
                active_tasks = {task.id: task for task in page.tasks if not task.over}
                found |= active_tasks
                # Without a filter the list includes every old job, so reading stops at the first
                # page that has no active job.
                if not active_tasks and not self.transport.supports_filters:
                    break
        return [task for task in found.values() if task.display_job_name.startswith(prefix)]


def _pages(fetch_page: PageFetcher) -> Iterator[_Page]:
    listed, stated_total, seen = 0, 0, set[int]()
    for number in range(1, MAX_PAGES + 1):
        page = fetch_page(number)
        tasks, unreadable = [], []
        for entry in page.tasks:
            if (detail := read(Detail, entry)) and (task := read(Task, detail.task)):
                tasks.append(task)
            else:
                unreadable.append(name_in(entry, "task", "display_job_name"))
        if tasks and seen.issuperset(task.id for task in tasks):
            # This page repeats earlier ones, so the server ignored the page number.
            yield _Page([], incomplete=True)
            return
        # When a job leaves the list, another one moves onto a page that has already been read, and
        # is missed.
        shrank, stated_total = (page.total or 0) < stated_total, page.total or 0
        cut_short = not page.tasks and listed < stated_total
        yield _Page(tasks, incomplete=shrank or cut_short, unreadable=unreadable)
        seen.update(task.id for task in tasks)
        listed += len(page.tasks)
        if not page.tasks or listed >= stated_total:
            return
    raise Unreachable(f"the list of jobs goes on past {MAX_PAGES} pages")
