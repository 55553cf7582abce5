"""Calls one ModelArts project, with an IAM token or an AK/SK signature."""

from dataclasses import replace
from datetime import UTC, datetime

from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials
from pcm.platforms.http import HttpClient
from pcm.platforms.login import Login, TokenExpired
from pcm.platforms.messages import Prepared, Reply, Request, path
from pcm.platforms.modelarts import error_codes, signing
from pcm.platforms.modelarts.settings import ModelArtsSettings
from pcm.platforms.redaction import Redactor


class Api:
    def __init__(self, settings: ModelArtsSettings, site: Site) -> None:
        self.redactor = Redactor()
        self._settings = settings
        self._http = HttpClient(settings, site, sign=self._sign, redactor=self.redactor)
        self._iam = HttpClient(settings, site, url=settings.iam_url, redactor=self.redactor)
        self._login = Login(settings.password, self._log_in) if settings.password else None

    def path(self, version: str, template: str, *segments: str) -> str:
        return path(f"/{version}/{{}}{template}", self._settings.project_id, *segments)

    def send(self, request: Request, about_job: error_codes.ErrorTable | None = None) -> Reply:
        """Return the reply if it is a success, or else raise its error.

        `about_job` gives the meaning of the error codes that concern a single job.
        """
        if self._login:
            return self._login.call(
                lambda token: self._send_and_check(self._with_token(request, token), about_job)
            )
        try:
            return self._send_and_check(self._for_signing(request), about_job)
        except TokenExpired as error:
            hint = "check the keys and this machine's clock"
            raise BadCredentials(f"the signature was refused; {hint}: {error}") from None

    def clean(self, text: str | None) -> str | None:
        """Return the platform's text with secrets removed, or None if it is empty."""
        return self.redactor.clean(text or "") or None

    def close(self) -> None:
        self._http.close()
        self._iam.close()

    def _send_and_check(self, request: Request, about_job: error_codes.ErrorTable | None) -> Reply:
        reply = self._http.send(request)
        # v1 may report a failure in the body of an HTTP 200.
        if reply.status >= 400 or error_codes.reports_failure(reply):
            raise error_codes.error_for(reply, about_job, self.redactor.clean)
        return reply

    def _with_token(self, request: Request, token: str) -> Request:
        if self._settings.token_header == "Authorization":
            return request.with_bearer(token)
        return request.with_secret_header(self._settings.token_header, token)

    def _for_signing(self, request: Request) -> Request:
        request = replace(request, headers={"X-Project-Id": self._settings.project_id})
        if token := self._settings.security_token:
            return request.with_secret_header("X-Security-Token", token.reveal())
        return request

    def _sign(self, request: Prepared) -> dict[str, str]:
        if not (self._settings.access_key and self._settings.secret_key):
            return {}
        secret_key = self._settings.secret_key.reveal()
        self.redactor.conceal(secret_key)
        return signing.sign(request, self._settings.access_key, secret_key, datetime.now(UTC))

    def _log_in(self, password: str) -> str:
        settings = self._settings
        user = {
            "name": settings.username,
            "password": password,
            "domain": {"name": settings.domain},
        }
        auth = {
            "identity": {"methods": ["password"], "password": {"user": user}},
            "scope": {"project": {"name": settings.project_name}},
        }
        request = Request("POST", "/v3/auth/tokens", json={"auth": auth}, secrets=(password,))
        reply = self._iam.send(request)
        if reply.status < 300 and (token := reply.headers.get("X-Subject-Token")):
            return token
        message = self.redactor.clean(error_codes.describe(reply))
        if reply.status == 401 or (
            reply.status in (400, 403) and error_codes.read_error_detail(reply)
        ):
            raise BadCredentials(f"cannot log in as {settings.username}: {message}")
        raise reply.garbled(f"{message} and no token; check iam_url")
