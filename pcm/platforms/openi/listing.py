"""Finds jobs through the list calls, which are newest first and have no filter by id."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pcm.domain.platforms.remote import RemoteJob, RemoteName
from pcm.platforms.errors import Unreachable
from pcm.platforms.lenient import read
from pcm.platforms.openi.payloads import Detail
from pcm.platforms.openi.tasks import Task
from pcm.platforms.openi.transport import Pager, Transport

MAX_PAGES = 1000
CLOCK_SKEW = timedelta(minutes=15)


@dataclass(frozen=True)
class _Page:
    tasks: list[Task]
    flawed: bool
    """It had an entry that could not be read, or the list shrank or broke off here."""

    def reaches_before(self, moment: datetime) -> bool:
        times = [task.created_unix for task in self.tasks if task.created_unix]
        return bool(times) and times[0] >= times[-1] < moment


@dataclass(frozen=True)
class TaskList:
    transport: Transport
    prefix: str

    def named(self, wanted: RemoteName) -> list[Task]:
        found: list[Task] = []
        flawed = False
        for pager in self.transport.lists(wanted.name, active=False):
            for page in _pages(pager):
                found += [task for task in page.tasks if task.display_job_name == wanted.name]
                flawed |= page.flawed
                if page.reaches_before(wanted.sent_at - CLOCK_SKEW):
                    break
        if flawed and not found:
            raise Unreachable(f"cannot look up {wanted.name}: a list of jobs could not be read")
        return sorted({task.id: task for task in found}.values(), key=lambda task: task.id)

    def since(self, moment: datetime) -> list[Task]:
        found: dict[int, Task] = {}
        for pager in self.transport.lists(self.prefix, active=False):
            for page in _pages(pager):
                if page.flawed:
                    raise Unreachable("a list of jobs could not be read to its end")
                found |= {task.id: task for task in page.tasks}
                if page.reaches_before(moment - CLOCK_SKEW):
                    break
        return [task for task in found.values() if task.display_job_name.startswith(self.prefix)]

    def among(self, wanted: Sequence[RemoteJob]) -> list[Task]:
        """Those of the wanted jobs that are active. Only a job's detail says why it ended."""
        ids = {job.id for job in wanted}
        return [task for task in self.active() if str(task.id) in ids] if ids else []

    def active(self, *, ours: bool = True) -> list[Task]:
        prefix = self.prefix if ours else ""
        found: dict[int, Task] = {}
        for pager in self.transport.lists(prefix, active=True):
            for page in _pages(pager):
                live = {task.id: task for task in page.tasks if not task.over}
                found |= live
                # A list that cannot be filtered is followed only until history begins.
                if not live and not self.transport.filters:
                    break
        return [task for task in found.values() if task.display_job_name.startswith(prefix)]


def _pages(pager: Pager) -> Iterator[_Page]:
    listed, stated, seen = 0, 0, set[int]()
    for number in range(1, MAX_PAGES + 1):
        page = pager(number)
        details = [read(Detail, entry) for entry in page.tasks]
        tasks = [task for each in details if each and (task := read(Task, each.task))]
        if tasks and seen.issuperset(task.id for task in tasks):
            # The server ignored the page's number.
            yield _Page([], flawed=True)
            return
        # A job that leaves the list moves another onto a page that has been read.
        shrank, stated = (page.total or 0) < stated, page.total or 0
        cut_short = not page.tasks and listed < stated
        yield _Page(tasks, flawed=shrank or cut_short or len(tasks) < len(page.tasks))
        seen.update(task.id for task in tasks)
        listed += len(page.tasks)
        if not page.tasks or listed >= stated:
            return
    raise Unreachable(f"the list of jobs goes on past {MAX_PAGES} pages")
