"""Sends a month's figures as the files that `pcm usage --csv` and `pcm ledger list --csv` print."""

from collections.abc import Generator
from contextlib import ExitStack
from http import HTTPStatus

from fastapi import Response

from pcm import arguments
from pcm.client.billing_arguments import as_month
from pcm.domain.billing.chargeback import Grouping
from pcm.domain.billing.invoice_columns import LINE_COLUMNS, total_columns
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.paging import MAX_PAGE_SIZE
from pcm.domain.spreadsheet import csv_header, csv_lines
from pcm.server.callers import Caller
from pcm.server.console.browser import HEADERS, Browser
from pcm.server.console.page import page
from pcm.server.console.visit import Visit
from pcm.server.downloads import Download, in_thread
from pcm.services.billing import bookkeeping
from pcm.services.shared.context import Context


@page("GET /usage/totals.csv", Action.READ_USAGE)
def totals(visit: Visit) -> Response:
    month = _month(visit.browser)
    by = arguments.member("by", visit.query.text("by") or "user", Grouping)
    if by is Grouping.JOB:
        # These totals are as many as the month's jobs, and could not be sent piece by piece.
        raise InvalidInput("by: for each job's cost, download the ledger's lines", field="by")
    columns, found = total_columns(by), bookkeeping.totals(visit.context, month, by)
    text = csv_header(columns) + csv_lines([read(x) for read in columns.values()] for x in found)
    return Response(text, headers=_headers(f"usage-{month}-by-{by}.csv"))


@page("GET /usage/ledger.csv", Action.READ_USAGE)
async def ledger(browser: Browser, caller: Caller) -> Response:
    month = _month(browser)
    with ExitStack() as held:
        held.enter_context(caller.runtime.limits.download(caller.allowance))
        pieces = await caller.run(lambda context: _ledger_pieces(context, month))
        held.callback(pieces.close)
        headers, first = _headers(f"ledger-{month}.csv"), csv_header(LINE_COLUMNS).encode()
        return Download(HTTPStatus.OK, headers, first, in_thread(pieces), caller, held.pop_all())


def _ledger_pieces(context: Context, month: str) -> Generator[bytes, None, None]:
    """Yield the lines a page at a time. No transaction stays open while the browser reads one."""
    after = None
    while lines := bookkeeping.lines(context, None, month, MAX_PAGE_SIZE, after).items:
        yield csv_lines([read(x) for read in LINE_COLUMNS.values()] for x in lines).encode()
        after = lines[-1].id


def _month(browser: Browser) -> str:
    if month := as_month(browser.query.optional("month")):
        return month
    raise InvalidInput("month: expected a month such as 2026-12", field="month")


def _headers(file_name: str) -> dict[str, str]:
    return HEADERS | {
        "Content-Type": "text/csv; charset=utf-8",
        "Content-Disposition": f'attachment; filename="{file_name}"',
    }
