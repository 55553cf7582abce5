"""Calls to slurmrestd, in the newest version of its API that both sides speak."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, PlatformError, Unreachable
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import Reply, Request, Shape, path
from pcm.platforms.slurm import payloads, refusals
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.tokens import usable_token

# v0.0.39 is left out: each release that has it also has v0.0.38 or v0.0.40.
VERSIONS = (45, 44, 43, 42, 41, 40, 38)
# Lists are not paged, and hold every user's jobs at some 4 kB each.
MAX_LIST_BYTES = 128 * 2**20

_ERROR_STATUSES = frozenset(range(500, 512))


class _NoSuchCall(Unreachable):
    """This slurmrestd does not serve the path."""


@dataclass(frozen=True)
class _Answer:
    reply: Reply
    body: object
    codes: frozenset[int]
    words: str

    def error(self) -> PlatformError:
        error = refusals.error_for(self.codes, creating=self.reply.request.creating)
        if self.codes == {refusals.UNSPECIFIED} and not self.reply.request.creating:
            return error(f"{self.words}; slurmctld is down, or does not accept the token")
        return error(self.words or f"HTTP {self.reply.status}, with neither a result nor an error")

    def read(self, shape: type[Shape], harmless: int | None = None) -> Shape:
        """An error comes with an empty list, and even with status 200, so it is looked at first."""
        if self.codes - {harmless} or (self.reply.status != 200 and not self.codes):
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

    def submit(self, body_for: Callable[[int], object]) -> str:
        """The new job's id. `body_for` takes the version."""
        version = self._agree_version()
        request = Request("POST", "job/submit", json=body_for(version), creating=True)
        answer = self._call(request, version)
        # A job that was queued but cannot run yet comes with an error beside its id.
        if job_id := answer.reply.check(payloads.Submitted, answer.body).job_id:
            return str(job_id)
        raise answer.error()

    def job(self, job_id: str) -> list[dict[str, Any]]:
        """The controller's records under this id. There are none only if it says so."""
        answer = self._call(Request("GET", path("job/{}", job_id)))
        if answer.codes == {refusals.NO_SUCH_JOB}:
            return []
        if records := answer.read(payloads.Jobs).jobs:
            return records
        raise answer.error()

    def cancel(self, job_id: str) -> None:
        answer = self._call(Request("DELETE", path("job/{}", job_id)))
        if not answer.codes & {refusals.NO_SUCH_JOB, refusals.ALREADY_ENDED}:
            answer.read(payloads.Envelope)

    def history(self, call: str, query: Mapping[str, str]) -> list[dict[str, Any]]:
        """slurmdbd's records. There are none where there is no slurmdbd."""
        request = Request("GET", f"/slurmdb/v0.0.{self._agree_version()}/{call}", query)
        try:
            answer = self._send(request)
        except _NoSuchCall:
            return []
        if answer.codes - {refusals.NOTHING_FOUND}:
            # Whatever ails slurmdbd, the controller has just answered: the platform is well.
            raise PlatformError(f"slurmdbd cannot say how the job ended: {answer.words}")
        return answer.read(payloads.Jobs, harmless=refusals.NOTHING_FOUND).jobs

    def clean(self, text: str) -> str:
        return self._http.redactor.clean(text)

    def close(self) -> None:
        self._http.close()

    def _call(self, request: Request, version: int | None = None) -> _Answer:
        version = version or self._agree_version()
        try:
            return self._send(replace(request, path=f"/slurm/v0.0.{version}/{request.path}"))
        except _NoSuchCall as error:
            # An upgrade may have retired the version.
            self._version = None
            raise Unreachable(str(error)) from None

    def _agree_version(self) -> int:
        if known := self._version:
            return known
        for version in VERSIONS:
            try:
                self._send(Request("GET", f"/slurm/v0.0.{version}/ping"))
            except _NoSuchCall:
                continue
            self._version = version
            return version
        raise Unreachable(
            f"the url serves neither v0.0.38 nor v0.0.40 to v0.0.{VERSIONS[0]} of Slurm's API"
        )

    def _send(self, request: Request) -> _Answer:
        user = {"X-SLURM-USER-NAME": self._settings.username, "Accept": "application/json"}
        request = replace(request, headers=user, expected=_ERROR_STATUSES)
        token = usable_token(self._settings.token, submitting=request.creating)
        reply = self._http.send(request.with_secret_header("X-SLURM-USER-TOKEN", token))
        if reply.status in (401, 511):
            raise BadCredentials(f"slurmrestd rejects the username or token (HTTP {reply.status})")
        no_such_call = _NoSuchCall(f"{request.method} {request.path[:120]}: HTTP 404")
        if reply.status == 404 and b'"errors"' not in reply.body:
            raise no_such_call
        body = reply.json()
        problems = reply.check(payloads.Envelope, body).errors
        codes = frozenset(problem.code for problem in problems)
        if refusals.NO_SUCH_URL in codes:
            raise no_such_call
        texts = (text for problem in problems for text in (problem.error, problem.description))
        words = self.clean(": ".join(dict.fromkeys(filter(None, texts))))
        return _Answer(reply, body, codes, words)
