"""A job's outputs: the part of its page that lists them, and their collection and download."""

from dataclasses import dataclass

from fastapi import Response

from pcm import arguments
from pcm.domain.errors import InvalidInput, StorageUnavailable
from pcm.domain.identity.policy import Action
from pcm.domain.jobs.views import Job
from pcm.domain.transfers.listings import Outputs, why_not_ready
from pcm.domain.transfers.outputs import OutputState
from pcm.server import output_downloads, replies
from pcm.server.callers import Caller
from pcm.server.console.browser import Browser
from pcm.server.console.page import page
from pcm.server.console.paging import Paging
from pcm.server.console.visit import Visit
from pcm.services.shared.waiting import block_on
from pcm.services.transfers import output_reading

_ROWS = 20


@dataclass(frozen=True)
class OutputsSection:
    replica: int
    outputs: Outputs | None = None
    """None if they would be collected only on request, or if there is a `problem`."""
    paging: Paging | None = None
    problem: str | None = None
    """Why storage cannot give the list of files."""

    @property
    def is_collecting(self) -> bool:
        return self.outputs is not None and self.outputs.state is OutputState.COLLECTING


def section(visit: Visit, job: Job) -> OutputsSection:
    """Return the outputs of the replica that the query names. This starts no collection."""
    replica = visit.query.number("outputs_of") or 0

    def peek(part: slice) -> Outputs | None:
        return output_reading.peek_outputs(visit.context, job.id, replica, part)

    try:
        if (outputs := peek(slice(0, _ROWS))) is None:
            return OutputsSection(replica)
        paging = Paging(visit.browser, outputs.files, _ROWS, "files")
        return OutputsSection(replica, peek(paging.part) if paging.number > 1 else outputs, paging)
    except StorageUnavailable as error:
        return OutputsSection(replica, problem=str(replies.for_caller(error)))


@page("POST /jobs/{id}/collect", Action.READ_OUTPUTS)
def collect(visit: Visit, id: str) -> Response:
    job_id, replica = arguments.job_id(id), visit.form.number("replica") or 0
    # With no timeout to wait for, this returns as soon as the request is stored.
    outputs = block_on(
        output_reading.list_outputs(
            visit.context, job_id, replica, slice(0, 0), retry=True, timeout=0
        )
    )
    if outputs.state not in (OutputState.COLLECTING, OutputState.READY):
        raise why_not_ready(job_id, outputs.state, outputs.message)
    return visit.done(visit.gettext("The outputs have been asked for."))


@page("GET /jobs/{id}/output", Action.READ_OUTPUTS)
async def download(browser: Browser, caller: Caller, id: str) -> Response:
    if not (path := browser.query.exact("path")):
        raise InvalidInput("path: is required", field="path")
    replica = browser.query.number("replica") or 0
    return await output_downloads.send_outputs(caller, browser.request, replica, [path])
