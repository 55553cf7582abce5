"""Reads a cluster's address and credentials from a kubeconfig file, at the moment of use."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.domain.parsing.tree import MAX_BYTES
from pcm.domain.parsing.validation import InputSource
from pcm.platforms.errors import BadCredentials
from pcm.platforms.kubernetes.kubeconfig_format import Cluster, Context, Document, Entry, User
from pcm.platforms.secrets import Secret

Section = TypeVar("Section", bound=BaseModel)


@dataclass(frozen=True)
class Destination:
    """Where jobs go."""

    context: str
    namespace: str


@dataclass(frozen=True)
class Server:
    """Everything that a connection depends on. If any of it changes, PCM connects again."""

    url: str
    name: str | None = None
    proxy: str | None = field(default=None, repr=False)
    authorities: bytes | None = field(default=None, repr=False)
    client_certificate: bytes | None = field(default=None, repr=False)
    client_key: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Access:
    server: Server
    token: str | None = field(default=None, repr=False)


@dataclass
class Kubeconfig:
    """One context of a kubeconfig file. Its methods raise `BadCredentials` with the cause.

    The files are read for each request, so credentials can be replaced at any time. The context and
    its namespace stay as they were first read, so `kubectl config use-context` cannot move a
    running worker to a cluster where its jobs are not.
    """

    path: Path
    context: str | None
    _destination: Destination | None = field(default=None, init=False, compare=False, repr=False)
    _parsed: tuple[bytes, Cluster, User] | None = field(
        default=None, init=False, compare=False, repr=False
    )

    def destination(self) -> Destination:
        if self._destination is None:
            name, context = _File(self.path, _read(self.path)).context(self.context)
            self._destination = Destination(name, context.namespace)
        return self._destination

    def access(self) -> Access:
        cluster, user = self._cluster_and_user()
        if cluster.server.startswith("http://"):
            # Like kubectl, PCM sends no credentials in clear text. `kubectl proxy` needs none.
            return Access(Server(cluster.server, proxy=cluster.proxy_url))
        server = Server(
            cluster.server,
            cluster.tls_server_name,
            cluster.proxy_url,
            _inline_or_file(cluster.certificate_authority_data, cluster.certificate_authority),
            _inline_or_file(user.client_certificate_data, user.client_certificate),
            _inline_or_file(user.client_key_data, user.client_key),
        )
        token = Secret(file=user.token_file).reveal() if user.token_file else user.token
        return Access(server, token)

    def _cluster_and_user(self) -> tuple[Cluster, User]:
        data, parsed = _read(self.path), self._parsed
        if parsed is None or parsed[0] != data:
            file = _File(self.path, data)
            parsed = self._parsed = (data, *file.cluster_and_user(self.destination().context))
        return parsed[1:]


@dataclass(frozen=True, kw_only=True)
class KubeconfigSecret(Secret):
    """A kubeconfig among its platform's secrets.

    By it `pcm doctor` learns whether this host has the file, and a worker whose login was rejected
    learns that there is something new to try.
    """

    kubeconfig: Kubeconfig

    def reveal(self) -> str:
        """Return text that changes whenever the file does, or a credential that it points to."""
        parts: list[object] = [_read(self.kubeconfig.path)]
        # A mistake in the file is reported by the next request, and not as a missing secret.
        with suppress(BadCredentials):
            access = self.kubeconfig.access()
            parts += [access.token, *vars(access.server).values()]
        return repr(parts)


class _File:
    """A parsed kubeconfig. Its errors name the file, the line and the key."""

    def __init__(self, path: Path, data: bytes) -> None:
        try:
            tree = read_tree(data, str(path))
        except InvalidInput as error:
            raise BadCredentials(str(error)) from None
        self._path, self._source = path, InputSource(str(path), tree)
        self._document = self._check(Document, {} if tree is None else tree)

    def context(self, name: str | None) -> tuple[str, Context]:
        """Return the context with this name or else the current one, and its name."""
        contexts = self._document.contexts
        if not contexts:
            raise BadCredentials(f"{self._path} has no contexts; is it a kubeconfig file?")
        if not (name := name or self._document.current_context):
            names = ", ".join(entry.name for entry in contexts)
            raise BadCredentials(
                f"{self._path} has no current-context; set `context` to one of {names:.200}"
            )
        return name, self._find(Context, "context", contexts, name)

    def cluster_and_user(self, context_name: str) -> tuple[Cluster, User]:
        document, (_, context) = self._document, self.context(context_name)
        cluster = self._find(Cluster, "cluster", document.clusters, context.cluster)
        user = self._find(User, "user", document.users, context.user) if context.user else User()
        if cluster.server.startswith("https://") and not user.has_credentials:
            raise BadCredentials(
                f"{self._path}: the context {quoted(context_name)} has no user with a token,"
                " a tokenFile or a client certificate"
            )
        return cluster, user

    def _find(self, shape: type[Section], key: str, entries: Sequence[Entry], name: str) -> Section:
        matches = [index for index, entry in enumerate(entries) if entry.name == name]
        if len(matches) > 1:
            raise BadCredentials(f"{self._path} has several {key}s named {quoted(name)}")
        if not matches:
            names = [entry.name for entry in entries]
            advice = f"; {suggestion(name, names)}" if names else ""
            raise BadCredentials(f"{self._path} has no {key} {quoted(name)}{advice}")
        return self._check(shape, getattr(entries[matches[0]], key), f"{key}s", matches[0], key)

    def _check(self, shape: type[Section], value: object, *where: str | int) -> Section:
        try:
            return shape.model_validate(value, context={"folder": self._path.parent})
        except ValidationError as error:
            message = str(self._source.invalid_input(error, *where))
        # This is raised outside the handler, because pydantic's error holds the secrets.
        raise BadCredentials(message)


def _inline_or_file(data: bytes | None, file: Path | None) -> bytes | None:
    return data or (_read(file) if file else None)


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadCredentials(f"cannot read {path}: {error.strerror}") from None
