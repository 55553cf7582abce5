"""Runs notebooks. Their API is the same whichever training API the site has."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from pydantic import Field

from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.kinds import Kind
from pcm.domain.platforms.remote import RemoteJob, Sighting
from pcm.domain.states import AttemptState
from pcm.platforms import job_lists
from pcm.platforms.contract import Launch, LogPage
from pcm.platforms.job_lists import ActiveJobTracker, Page, Row
from pcm.platforms.lenient import Identifier, Many, Maybe, Milliseconds, name_in, read
from pcm.platforms.messages import Request
from pcm.platforms.modelarts import creation, statuses
from pcm.platforms.modelarts.api import Api
from pcm.platforms.modelarts.error_codes import ABOUT_NOTEBOOK, WrongState
from pcm.platforms.modelarts.job_api import current_statuses
from pcm.platforms.modelarts.payloads import Payload, StatusText, to_seconds
from pcm.platforms.modelarts.settings import DEFAULT_WORKSPACE, ModelArtsSettings
from pcm.platforms.redaction import public_address

PAGE_SIZE = 50


class _Lease(Payload):
    create_at: Milliseconds = None


class _Created(Payload):
    id: Identifier


class _Notebook(_Created):
    name: str
    status: StatusText
    url: Maybe[str] = Field(None, repr=False)
    token: Maybe[str] = Field(None, repr=False)
    fail_reason: Maybe[str] = None
    lease: Maybe[_Lease] = None
    flavor: Maybe[Identifier] = None


class _Listing(Payload):
    total: int
    data: Many[Any] = Field(default_factory=list)


class Notebooks:
    def __init__(self, api: Api, settings: ModelArtsSettings, prefix: str, workspace: str) -> None:
        self._api = api
        self._settings = settings
        self._prefix = prefix
        self._workspace = workspace
        self._tracker = ActiveJobTracker(
            prefix, lambda whole: self._pages(name=prefix), partial(current_statuses, self.status)
        )

    def create(self, launch: Launch) -> str:
        body = creation.notebook_body(launch, self._settings, self._workspace)
        request = Request("POST", self._api.path("v1", "/notebooks"), json=body, creating=True)
        return self._api.send(request).parse(_Created).id

    def named(self, name: str) -> Sequence[Sighting]:
        return job_lists.jobs_named(name, list(self._pages(name=name)), newest_first=True)

    def status(self, job_id: str) -> Sighting:
        return self._sighting(self._get(job_id))

    def footprint(self, job_id: str) -> Footprint:
        return Footprint(source_id=self._get(job_id).flavor)

    def find_listed(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        pages = self._pages(name=self._prefix, status="RUNNING")
        return [row.sighting for page in pages for row in page.rows]

    def active(self) -> Sequence[Sighting]:
        return self._tracker.active()

    def history(self) -> Sequence[Sighting]:
        return self._tracker.history()

    def stop(self, job_id: str) -> None:
        request = Request("POST", self._api.path("v1", "/notebooks/{}/stop", job_id))
        with suppress(WrongState):
            self._api.send(request, ABOUT_NOTEBOOK).json()

    def logs(self, job_id: str, cursor: str | None) -> LogPage:
        """Return an empty page, because ModelArts keeps no log for a notebook."""
        return LogPage(b"", cursor)

    def token(self, job_id: str) -> str | None:
        token = self._get(job_id).token
        return urlencode({"token": token}) if token else None

    def _get(self, job_id: str) -> _Notebook:
        request = Request("GET", self._api.path("v1", "/notebooks/{}", job_id))
        return self._api.send(request, ABOUT_NOTEBOOK).parse(_Notebook)

    def _pages(self, **filters: str) -> Iterator[Page]:
        if self._workspace != DEFAULT_WORKSPACE:
            # Huawei's SDK and the reference spell this key differently, so both are sent.
            for key in ("workspace_id", self._settings.notebook_workspace_key):
                filters[key] = self._workspace
        path = self._api.path("v1", "/notebooks")

        def fetch(number: int, listed: int) -> Page:
            paging = {"offset": listed, "limit": PAGE_SIZE}
            request = Request("GET", path, {**filters, **paging, "sort_dir": "DESC"})
            reply = self._api.send(request).parse(_Listing)
            names = [name_in(entry, "name") for entry in reply.data]
            return Page([self._row(entry) for entry in reply.data], reply.total, names)

        return job_lists.walk(fetch)

    def _row(self, entry: object) -> Row | None:
        notebook = read(_Notebook, entry)
        if notebook is None:
            return None
        created = to_seconds(notebook.lease.create_at) if notebook.lease else None
        return Row(self._sighting(notebook), created)

    def _sighting(self, notebook: _Notebook) -> Sighting:
        state, reason = statuses.NOTEBOOK.get(notebook.status), notebook.fail_reason
        if reason and notebook.token:
            reason = reason.replace(notebook.token, "***")
        return Sighting(
            id=notebook.id,
            name=notebook.name,
            kind=Kind.NOTEBOOK,
            state=state,
            word=notebook.status,
            message=self._api.clean(reason),
            endpoint=public_address(notebook.url or "") if state is AttemptState.RUNNING else None,
        )
