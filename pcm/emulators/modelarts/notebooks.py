"""Handles the calls about notebooks, which are the same with either training API."""

import hmac
import re
import secrets
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pcm.emulators.binding import SnakeCase, from_query, parse_json
from pcm.emulators.jobs import Job
from pcm.emulators.like import like
from pcm.emulators.messages import Request
from pcm.emulators.modelarts.errors import Error, require
from pcm.emulators.modelarts.flavors import describe_notebook_flavor
from pcm.emulators.modelarts.gateway import Gateway, read_body
from pcm.emulators.routing import Route
from pcm.emulators.times import milliseconds

if TYPE_CHECKING:
    from pcm.emulators.modelarts.emulator import ModelArtsEmulator

_NOTEBOOKS = "/v1/{p}/notebooks"
_HOUR = 3_600_000


@dataclass(frozen=True)
class _Volume:
    category: str = ""
    ownership: str = ""
    capacity: int = 0


@dataclass(frozen=True)
class _NotebookForm(SnakeCase):
    name: str = ""
    flavor: str = ""
    image_id: str = ""
    volume: _Volume = _Volume()
    pool_id: str = ""
    workspace_id: str = "0"
    feature: str = "NOTEBOOK"
    duration: int = _HOUR

    def validate(self) -> None:
        require(re.fullmatch(r"[A-Za-z0-9_\u4e00-\u9fff-]{1,128}", self.name))
        require(self.volume.category in ("EVS", "EFS", "OBS", "OBSFS"))
        require(self.volume.ownership in ("MANAGED", "DEDICATED"))
        require(self.feature == "NOTEBOOK" and _HOUR <= self.duration <= 72 * _HOUR)


@dataclass(frozen=True)
class _Search(SnakeCase):
    name: str = ""
    status: str = ""
    id: str = ""
    offset: int = 0
    limit: int = 10
    sort_dir: str = "ASC"


class Notebooks:
    def __init__(self, site: "ModelArtsEmulator") -> None:
        self._site = site
        self._key = secrets.token_bytes()

    def routes(self, gateway: Gateway) -> list[Route]:
        one, route = _NOTEBOOKS + "/{id}", gateway.route
        return [
            route("create", f"POST {_NOTEBOOKS}", self._create),
            route("specs", f"GET {_NOTEBOOKS}/flavors", self._flavors),
            route("get", f"GET {one}", lambda request: self._describe(self._find(request))),
            route("list", f"GET {_NOTEBOOKS}", self._list),
            route("stop", f"POST {one}/stop", self._stop),
            route("delete", f"DELETE {one}", self._delete),
        ]

    def token(self, id: str) -> str:
        return hmac.digest(self._key, id.encode(), "sha256").hex()

    def _create(self, request: Request) -> object:
        site, form = self._site, read_body(_NotebookForm, request)
        form.validate()
        site.require_workspace_and_balance(form.workspace_id)
        flavors = set(site.notebook_flavors)
        if site.older_site:
            flavors.update(spec.get("flavor_id") or spec["spec_code"] for spec in site.specs)
        require(form.flavor in flavors, Error.NOTEBOOK_FLAVOR_NOT_SUPPORTED)
        require(form.flavor not in site.sold_out, Error.FLAVOR_SOLD_OUT)
        require(form.image_id in site.notebook_images, Error.IMAGE_LOOKUP_FAILED)
        require(not form.pool_id or form.pool_id in site.pools)
        job = site.create_job(
            form.name,
            kind="notebook",
            spec_id=form.flavor,
            request=parse_json(request.body),
            time_limit=form.duration / 1000,
        )
        return self._describe(job)

    def _flavors(self, request: Request) -> object:
        site = self._site
        require(not site.older_site, Error.NO_SUCH_API)
        require(request.query.get("type") in (None, "MANAGED", "DEDICATED"))
        codes = sorted(site.notebook_flavors)
        data = [describe_notebook_flavor(code, code in site.sold_out) for code in codes]
        return {"current": 1, "pages": 1, "size": len(data), "total": len(data), "data": data}

    def _list(self, request: Request) -> object:
        form = from_query(_Search, request.query)
        require(
            form.offset >= 0 and form.limit in (10, 20, 50) and form.sort_dir in ("ASC", "DESC")
        )
        matches = like(form.name)
        workspace = request.query.get("workspaceId" if self._site.older_site else "workspace_id")
        jobs = [
            job
            for job in self._site.listing()
            if job.kind == "notebook"
            and job.request.get("workspace_id", "0") == (workspace or "0")
            and matches(job.name)
            and form.id in ("", job.id)
            and (not form.status or form.status == self._status(job))
        ]
        if form.sort_dir == "DESC":
            jobs.reverse()
        page = jobs[form.offset : form.offset + form.limit]
        return {
            "total": len(jobs),
            "current": form.offset // form.limit,
            "pages": -(-len(jobs) // form.limit),
            "size": form.limit,
            "data": [self._describe(job) for job in page] or None,
        }

    def _stop(self, request: Request) -> object:
        site, job = self._site, self._find(request)
        job.stop_requests += 1
        busy = job.stopping or job.being_created(site.creating_for)
        require(job.active and not busy, Error.NOTEBOOK_BUSY)
        job.stop(takes=site.stopping_for)
        return self._describe(job)

    def _delete(self, request: Request) -> object:
        job = self._find(request)
        require(not job.active, Error.NOTEBOOK_BUSY)
        job.deleted = True
        return self._describe(job) | {"status": "DELETED"}

    def _find(self, request: Request) -> Job:
        missing = Error.NO_SUCH_NOTEBOOK if self._site.api == "v2" else Error.NOTEBOOK_NOT_FOUND
        return self._site.require_job(request, "notebook", missing)

    def _status(self, job: Job) -> str:
        if job.raw_status is not None:
            return job.raw_status
        if job.stopping:
            return "STOPPING"
        if job.phase == "pending":
            return "CREATING" if job.being_created(self._site.creating_for) else "CREATE_QUEUING"
        if job.phase == "failed":
            return "ERROR" if job.started_at else "CREATE_FAILED"
        return "RUNNING" if job.active else "STOPPED"

    def _describe(self, job: Job) -> dict[str, Any]:
        return {
            "id": job.id,
            "name": job.name,
            "status": self._status(job),
            "flavor": job.spec_id,
            "url": f"https://nb.example.test/{job.id}/lab",
            "token": self.token(job.id),
            "fail_reason": job.message or "",
            "lease": {
                "create_at": milliseconds(job.created_at),
                "update_at": milliseconds(job.history[-1].at),
                "duration": job.request.get("duration", _HOUR),
            },
        }
