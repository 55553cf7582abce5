"""Adds branches to a repository on OpenI, by Git's protocol over HTTP.

The requests go through `HttpClient`, so they have the platform's certificates, proxy and rate
limit, and the token is only ever in a header.
"""

import base64
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO

from dulwich.client import ReportStatusParser, read_pkt_refs_v1
from dulwich.errors import GitProtocolError, SendPackError
from dulwich.objects import ZERO_SHA
from dulwich.protocol import Protocol, pkt_line

from pcm.domain.transfers.files import File, chunks
from pcm.platforms.contract import Site
from pcm.platforms.errors import BadCredentials, PlatformError, Rejected
from pcm.platforms.http import HttpClient
from pcm.platforms.messages import MAX_REPLY_BYTES, Request, path
from pcm.platforms.openi.git_pack import Pack
from pcm.platforms.openi.settings import OpenISettings
from pcm.platforms.openi.transport import Repository
from pcm.platforms.streams import spool

_SERVICE = "git-receive-pack"


class GitRemote:
    def __init__(self, settings: OpenISettings, site: Site, repository: Repository) -> None:
        self._settings = settings
        self._home = site.home
        self.repository = repository
        self._root = path("/{}/{}.git", *repository)
        self._http = HttpClient(settings, site)

    def has_branch(self, branch: str) -> bool:
        request = Request("GET", f"{self._root}/info/refs", {"service": _SERVICE})
        reply = self._http.send(self._authorised(request))
        self._check(reply.status)
        with self._reading(reply.body) as protocol:
            if list(protocol.read_pkt_seq()) != [f"# service={_SERVICE}\n".encode()]:
                raise GitProtocolError("this is not a list of references")
            return _ref(branch) in read_pkt_refs_v1(protocol.read_pkt_seq())[0]

    def add_branch(self, branch: str, files: Iterable[File]) -> None:
        """Push a new branch of these files. An existing branch is never changed."""
        try:
            self._push(branch, files)
        except PlatformError:
            # Another worker may have pushed the same branch first, or only the reply was lost.
            if not self.has_branch(branch):
                raise

    def close(self) -> None:
        self._http.close()

    def _push(self, branch: str, files: Iterable[File]) -> None:
        headers = {"Content-Type": f"application/x-{_SERVICE}-request"}
        request = self._authorised(Request("POST", f"{self._root}/{_SERVICE}", headers=headers))
        answer = b""
        with spool(self._home) as file:
            pack = Pack(files, file)
            command = b"%s %s %s\0report-status" % (ZERO_SHA, pack.commit, _ref(branch))
            with self._http.stream(
                request, pack.after(pkt_line(command) + pkt_line(None))
            ) as reply:
                self._check(reply.status)
                for chunk in chunks(reply):
                    if len(answer := answer + chunk) > MAX_REPLY_BYTES:
                        break
        with self._reading(answer) as protocol:
            report = ReportStatusParser()
            for packet in protocol.read_pkt_seq():
                report.handle_packet(packet)
            refusal = dict(report.check()).get(_ref(branch), "it gave no result")
        if refusal:
            # A hook enforces the site's rules, such as its limits on size, so it will refuse again.
            error = Rejected if "hook declined" in refusal else PlatformError
            raise error(f"{self.repository} refused the push: {self._http.redactor.clean(refusal)}")

    def _authorised(self, request: Request) -> Request:
        token = self._settings.token.reveal()
        login = f"{self._settings.account or self._settings.username}:{token}"
        encoded = base64.b64encode(login.encode(errors="replace")).decode()
        request = replace(request, secrets=(token,))
        return request.with_secret_header("Authorization", encoded, scheme="Basic")

    def _check(self, status: int) -> None:
        if status == 401:
            raise BadCredentials("OpenI rejected the token for Git (HTTP 401)")
        if status in (403, 404):
            raise Rejected(
                f"its workdir_repository {self.repository} is missing,"
                f" or the account may not push to it (HTTP {status})"
            )
        if status == 413:
            raise Rejected("the workdir is too large for the site (HTTP 413)")
        if status != 200:
            raise PlatformError(f"OpenI answered a Git request with HTTP {status}")

    @contextmanager
    def _reading(self, body: bytes) -> Iterator[Protocol]:
        try:
            yield Protocol(BytesIO(body).read, lambda data: None)
        except SendPackError as error:
            why = self._http.redactor.clean(error.args[0].decode(errors="replace"))
            raise PlatformError(f"{self.repository} could not unpack the push: {why}") from None
        except (GitProtocolError, ValueError):
            raise PlatformError("OpenI's reply does not follow Git's protocol") from None


def _ref(branch: str) -> bytes:
    return f"refs/heads/{branch}".encode()
