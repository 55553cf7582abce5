"""Calls slurmrestd, in the newest version of its API that both sides support."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, PlatformError, QueueRejected, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import Reply, Request, Shape, path
from pcm.platforms.slurm import error_codes, payloads
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.tokens import usable_token

# v0.0.39 is left out, because each release that has it also has v0.0.38 or v0.0.40.
VERSIONS = (45, 44, 43, 42, 41, 40, 38)
# Slurm does not page its lists, and they contain every user's jobs at about 4 kB each.
MAX_LIST_BYTES = 128 * 2**20

# slurmrestd sends its own errors under these statuses, so their bodies have to be read.
_ERROR_STATUSES = frozenset(range(500, 512))


class _PathNotServed(Unreachable):
    """This slurmrestd does not serve the path."""


@dataclass(frozen=True)
class _Response:
    """A reply from slurmrestd, with the error numbers and the error text found in it."""

    reply: Reply
    body: object
    codes: frozenset[int]
    message: str

    def error(self) -> PlatformError:
        error = error_codes.error_for(self.codes, creating=self.reply.request.creating)
        if self.codes == {error_codes.UNSPECIFIED} and not self.reply.request.creating:
            return error(f"{self.message}; slurmctld is down, or does not accept the token")
        if self.reply.request.creating and (remedy := error_codes.remedy_for(self.codes)):
            return error(f"{self.message}. {remedy}")
        return error(
            self.message or f"HTTP {self.reply.status}, with neither a result nor an error"
        )

    def read(self, shape: type[Shape], ignored_code: int | None = None) -> Shape:
        """Return the body as `shape`, or raise the error that the reply reports.

        Slurm may send an error together with an empty list, and even under status 200, so errors
        are checked first.
        """
        if self.codes - {ignored_code} or (self.reply.status != 200 and not self.codes):
            raise self.error()
        return self.reply.check(shape, self.body)


class Api:
    def __init__(self, settings: SlurmSettings, site: Site) -> None:
        self._settings = settings
        self._http = HttpClient(settings, site)
        self._version: int | None = None

    def ping(self) -> None:
        if not any(each.up for each in self.get("ping", payloads.Pings).pings):
            raise Unreachable("slurmrestd answers, but slurmctld does not")

    def get(self, call: str, shape: type[Shape]) -> Shape:
        return self._call(Request("GET", call, max_bytes=MAX_LIST_BYTES)).read(shape)

    def partitions(self) -> list[dict[str, Any]]:
        response = self._call(Request("GET", "partitions", max_bytes=MAX_LIST_BYTES))
        problems = response.reply.check(payloads.Envelope, response.body).errors
        # While slurmdbd is down, slurmrestd sends the whole list together with this error, which
        # concerns a field that PCM does not read.
        harmless = (each.code for each in problems if each.source == "slurmdb_tres_get")
        partitions = response.read(payloads.Partitions, next(harmless, None)).partitions
        if problems and not partitions:
            raise response.error()
        return partitions

    def submit(
        self, body_for: Callable[[int], object], limit_broken: Callable[[], str | None]
    ) -> str:
        """Submit a job and return its id. `body_for` builds the body for a version of the API.

        Slurm has one error for too many jobs, which passes, and for too large a job, which does
        not. `limit_broken` tells them apart by returning a limit that the job breaks by itself.
        """
        version = self._negotiate_version()
        request = Request("POST", "job/submit", json=body_for(version), creating=True)
        response = self._call(request, version)
        # Slurm sends an error beside the id of a job that it queued but cannot run yet. So an id
        # means success, whatever else the reply says.
        if job_id := response.reply.check(payloads.Submitted, response.body).job_id:
            return str(job_id)
        if response.codes == {error_codes.OVER_A_LIMIT} and (limit := limit_broken()):
            raise QueueRejected(f"the account or QOS will never take this job: {limit}")
        raise response.error()

    def job(self, job_id: str) -> list[dict[str, Any]]:
        """Return the controller's records with this id.

        The list is empty only if the controller says that there is no such job.
        """
        response = self._call(Request("GET", path("job/{}", job_id)))
        if response.codes == {error_codes.NO_SUCH_JOB}:
            return []
        if records := response.read(payloads.Jobs).jobs:
            return records
        raise response.error()

    def cancel(self, job_id: str) -> None:
        response = self._call(Request("DELETE", path("job/{}", job_id)))
        if not response.codes & {error_codes.NO_SUCH_JOB, error_codes.ALREADY_ENDED}:
            response.read(payloads.Envelope)

    def accounting_records(self, call: str, query: Mapping[str, str]) -> list[dict[str, Any]]:
        """Return slurmdbd's records of jobs, or an empty list if the cluster has no slurmdbd."""
        listing = self.accounting(call, query, payloads.Jobs)
        return listing.jobs if listing else []

    def accounting(self, call: str, query: Mapping[str, str], shape: type[Shape]) -> Shape | None:
        """Return slurmdbd's answer, or None if the cluster has no slurmdbd."""
        route = f"/slurmdb/v0.0.{self._negotiate_version()}/{call}"
        try:
            response = self._send(Request("GET", route, query, max_bytes=MAX_LIST_BYTES))
        except _PathNotServed:
            return None
        if response.codes - {error_codes.NOTHING_FOUND}:
            # The controller has just answered, so the platform is up. This is therefore an error
            # about one job, and not `Unreachable`.
            raise PlatformError(f"slurmdbd cannot say how the job ended: {response.message}")
        return response.read(shape, ignored_code=error_codes.NOTHING_FOUND)

    def clean(self, text: str) -> str:
        return self._http.redactor.clean(text)

    def close(self) -> None:
        self._http.close()

    def _call(self, request: Request, version: int | None = None) -> _Response:
        version = version or self._negotiate_version()
        try:
            return self._send(replace(request, path=f"/slurm/v0.0.{version}/{request.path}"))
        except _PathNotServed as error:
            # An upgrade of Slurm may have removed this version, so the next call negotiates again.
            self._version = None
            raise Unreachable(str(error)) from None

    def _negotiate_version(self) -> int:
        if known := self._version:
            return known
        for version in VERSIONS:
            try:
                self._send(Request("GET", f"/slurm/v0.0.{version}/ping"))
            except _PathNotServed:
                continue
            self._version = version
            return version
        raise Unreachable(
            f"the url serves neither v0.0.38 nor v0.0.40 to v0.0.{VERSIONS[0]} of Slurm's API"
        )

    def _send(self, request: Request) -> _Response:
        user = {"X-SLURM-USER-NAME": self._settings.username, "Accept": "application/json"}
        request = replace(request, headers=user, expected=_ERROR_STATUSES)
        token = usable_token(self._settings.token, submitting=request.creating)
        reply = self._http.send(request.with_secret_header("X-SLURM-USER-TOKEN", token))
        if reply.status in (401, 511):
            raise BadCredentials(f"slurmrestd rejects the username or token (HTTP {reply.status})")
        not_served = _PathNotServed(f"{request.method} {request.path[:120]}: HTTP 404")
        if reply.status == 404 and b'"errors"' not in reply.body:
            raise not_served
        body = reply.json()
        problems = reply.check(payloads.Envelope, body).errors
        codes = frozenset(problem.code for problem in problems)
        if error_codes.NO_SUCH_URL in codes:
            raise not_served
        texts = (text for problem in problems for text in (problem.error, problem.description))
        message = self.clean(": ".join(dict.fromkeys(filter(None, texts))))
        return _Response(reply, body, codes, message)
