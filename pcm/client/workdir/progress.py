"""Shows on a terminal's standard error how far a slow snapshot has got."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

# Quicker steps show nothing, which spares them the import of rich too.
_QUIET_SECONDS = 0.3


@contextmanager
def progress(step: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each number of bytes done. The bar is erased at the end."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda _: None
        return
    show_at, done = time.monotonic() + _QUIET_SECONDS, 0
    update: Callable[[int], None] | None = None
    with ExitStack() as stack:

        def advance(count: int) -> None:
            nonlocal done, update
            done += count
            if update:
                update(done)
            elif time.monotonic() >= show_at:
                update = stack.enter_context(_bar(step, total, done))

        yield advance


@contextmanager
def _bar(step: str, total: int, done: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (step, bars.BarColumn(), bars.DownloadColumn(True), bars.TimeRemainingColumn())
    bar = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = bar.add_task(step, total=total, completed=done)
    with bar:
        yield lambda completed: bar.update(task, completed=completed)
