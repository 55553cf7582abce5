"""Reads the settings of the database and the broker, and joins each server's into one URL.

That URL has the password and the options too, so it is all that a connection needs.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import SplitResult, parse_qsl, quote, unquote, urlencode

from pydantic import AfterValidator

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.documents import encoding_of
from pcm.domain.parsing.fields import FilePath, Flag, Text, as_flag, as_line, as_text, split_url
from pcm.domain.parsing.validation import InputSource
from pcm.files import read_bounded
from pcm.home import expand_home
from pcm.platforms.secrets import MAX_SECRET_BYTES, VARIABLE, Secret
from pcm.platforms.settings import FormWithSecrets, SecretSetting
from pcm.store import postgres_url
from pcm.store.postgres_url import POOLER_OPTION

EMBEDDED_BROKER = "memory://"

_SQLITE = ("sqlite", "sqlite+pysqlite")
_CERTIFICATE_REQUIREMENTS = (
    *("required", "optional", "none"),
    *("CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE"),
)


def check_certificates(file: Path) -> Path:
    # ssl is imported here so that an installation without TLS does not pay for it.
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
    except ssl.SSLError:
        raise ValueError(f"{file} is not a file of PEM certificates") from None
    except OSError as error:
        raise ValueError(f"cannot read {file}: {error.strerror}") from None
    return file


class ServerSettings(FormWithSecrets):
    """The keys of `pcm.yaml` that say how to reach the database and the broker."""

    database_url: Text | None = None
    database_password: SecretSetting | None = None
    database_pooler: Flag | None = None
    broker_url: Text | None = None
    broker_password: SecretSetting | None = None
    broker_ca_file: Annotated[FilePath, AfterValidator(check_certificates)] | None = None


@dataclass(frozen=True)
class _GivenUrl:
    """A URL that has not been parsed yet, and where it was given, for error messages."""

    text: str = field(repr=False)
    name: str
    origin: InputSource = field(repr=False)
    folder: Path
    overrides_file: bool

    def expanded(self) -> str:
        return as_line(VARIABLE.sub(_substitute_in_url, as_line(self.text)))


@dataclass(frozen=True)
class ServerUrls:
    """Works out each server's URL. `origin` and `folder` are those of the settings' file."""

    settings: ServerSettings = field(repr=False)
    origin: InputSource = field(repr=False)
    folder: Path

    def database(self, argument: str | None) -> str | None:
        """Return the URL as SQLAlchemy needs it, or None if no database is named."""
        given = self._choose("database_url", argument, self.settings.database_url)
        if given is None:
            self._refuse_unused("a PostgreSQL database_url", "database_password", POOLER_OPTION)
            return None
        with _blaming(given.origin, given.name):
            text = given.expanded()
            if postgres_url.is_connection_string(text):
                return self._complete_postgres(given, postgres_url.parse(text))
            url = _parse_sqlite_url(text, given.folder)
        if not given.overrides_file:
            self._refuse_unused("a PostgreSQL database_url", "database_password", POOLER_OPTION)
        return url

    def broker(self, argument: str | None) -> str | None:
        """Return a Redis URL, `EMBEDDED_BROKER` if that was asked for, or None if none is named."""
        given = self._choose("broker_url", argument, self.settings.broker_url)
        if given:
            with _blaming(given.origin, given.name):
                parts = split_url(given.expanded())
                if parts.scheme != "memory":
                    return self._complete_redis(given, _check_redis_url(parts))
        if not (given and given.overrides_file):
            self._refuse_unused("a Redis broker_url", "broker_password", "broker_ca_file")
        return EMBEDDED_BROKER if given else None

    def _choose(self, name: str, argument: str | None, in_file: str | None) -> _GivenUrl | None:
        """Return the URL from the argument, else its variable, else the file, or None if unset."""
        variable = f"PCM_{name.upper()}"
        if argument:
            return _GivenUrl(argument, name, InputSource(), Path(), overrides_file=True)
        if exported := os.environ.get(variable):
            return _GivenUrl(exported, variable, InputSource(), Path(), overrides_file=True)
        if in_file:
            return _GivenUrl(in_file, name, self.origin, self.folder, overrides_file=False)
        return None

    def _complete_postgres(self, given: _GivenUrl, parameters: dict[str, str]) -> str:
        if password := self._password("database_password", given, parameters.get("password")):
            parameters["password"] = password
        pooler = parameters.get(POOLER_OPTION, self.settings.database_pooler)
        if pooler is not None:
            parameters[POOLER_OPTION] = str(as_flag(pooler)).lower()
        return postgres_url.render(parameters)

    def _complete_redis(self, given: _GivenUrl, parts: SplitResult) -> str:
        if password := self._password("broker_password", given, parts.password):
            server = parts.netloc.rpartition("@")[2]
            login = f"{parts.username or ''}:{quote(password, safe='')}"
            parts = parts._replace(netloc=f"{login}@{server}")
        if parts.scheme != "rediss" and not given.overrides_file:
            self._refuse_unused("a broker_url that starts with rediss://", "broker_ca_file")
        if parts.scheme == "rediss" and (file := self.settings.broker_ca_file):
            options = {"ssl_ca_certs": str(file)} | dict(parse_qsl(parts.query))
            parts = parts._replace(query=urlencode(options))
        return parts.geturl()

    def _password(self, name: str, given: _GivenUrl, in_url: str | None) -> str | None:
        """Return the setting's password, or None if it is unset or does not apply.

        A URL that overrides the file keeps a password of its own.
        """
        secret: Secret | None = getattr(self.settings, name)
        if secret is None or (given.overrides_file and in_url):
            return None
        with _blaming(self.origin, self._key(name)):
            if secret.file:
                return _read_password(secret.file)
            return as_text(VARIABLE.sub(_variable_value, secret.text))

    def _refuse_unused(self, needed: str, *names: str) -> None:
        """Raise if one of these settings is given, since whoever wrote it expects an effect."""
        for name in names:
            if getattr(self.settings, name):
                raise self.origin.invalid_input(ValueError(f"needs {needed}"), self._key(name))

    def _key(self, name: str) -> str:
        """Return the key under which a setting was written."""
        value = getattr(self.settings, name)
        return f"{name}_file" if isinstance(value, Secret) and value.file else name


def sqlite_url(path: Path) -> str:
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


@contextmanager
def _blaming(origin: InputSource, name: str) -> Iterator[None]:
    """Raise a `ValueError` of the block as an `InvalidInput` that names this setting."""
    try:
        yield
    except ValueError as error:
        raise origin.invalid_input(error, name) from None


def _variable_value(match: re.Match[str]) -> str:
    value = os.environ.get(match[1], "").strip("\r\n")
    if not value:
        raise ValueError(f"the variable {match[1]} is not set")
    return value


def _substitute_in_url(match: re.Match[str]) -> str:
    """Return the value of a `${VARIABLE}` in a URL, percent-encoded if it is the whole password."""
    value = _variable_value(match)
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_password = before.endswith(":") and after.startswith("@")
    return quote(as_line(value), safe="%") if is_password else value


def _read_password(file: Path) -> str:
    """Return a file's one line. Spaces around it are kept, since a password may have them."""
    try:
        data = read_bounded(file, MAX_SECRET_BYTES)
        text = data.decode(encoding_of(data)).lstrip("\ufeff")
    except InvalidInput as error:
        raise ValueError(str(error)) from None
    except UnicodeError:
        raise ValueError(f"{file} is not UTF-8 text") from None
    lines = [line for line in re.split(r"[\r\n]", text) if line.strip()]
    if len(lines) != 1 or len(data) > MAX_SECRET_BYTES or re.search(r"[\0\x1a]", text):
        raise ValueError(f"{file} must have the password on one line, and nothing else")
    return lines[0]


def _parse_sqlite_url(url: str, folder: Path) -> str:
    """Return the URL with an absolute path. A relative one starts from `folder`."""
    scheme, separator, rest = url.partition("://")
    if not separator or scheme.lower() not in _SQLITE:
        raise ValueError("expected postgresql://USER@HOST/NAME or sqlite:///PATH")
    path, mark, query = rest.partition("?")
    name = unquote(path[1:])
    if path and not path.startswith("/"):
        raise ValueError("expected sqlite:///PATH, with three slashes before the path")
    if name in ("", ":memory:") or name.startswith("file:") or "mode=memory" in query:
        raise ValueError("SQLite needs the path of a file: in memory, jobs would be forgotten")
    return sqlite_url((folder / expand_home(name)).absolute()) + mark + query


def _check_redis_url(parts: SplitResult) -> SplitResult:
    if parts.scheme not in ("redis", "rediss") or not parts.hostname:
        raise ValueError("expected redis://HOST:PORT/NUMBER, rediss://... or memory://")
    if not re.fullmatch(r"(/[0-9]{0,9})?", parts.path) or parts.fragment:
        raise ValueError("what follows the host must be a database's number, such as /0")
    options = dict(parse_qsl(parts.query))
    if options.get("ssl_cert_reqs", "required") not in _CERTIFICATE_REQUIREMENTS:
        raise ValueError("ssl_cert_reqs must be required, optional or none")
    # kombu uses TLS for any URL with such an option, and Celery only if the scheme says so.
    if any(name.startswith("ssl_") for name in options):
        return parts._replace(scheme="rediss")
    return parts
