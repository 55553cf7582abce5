"""Loads an installation's settings. Arguments override variables, which override `pcm.yaml`."""

import difflib
import os
import re
import zoneinfo
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType
from typing import Annotated, TypeVar
from urllib.parse import quote, unquote

import platformdirs
from pydantic import AfterValidator, BeforeValidator

from pcm.domain.errors import InvalidInput
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.fields import (
    Duration,
    Flag,
    Form,
    Text,
    as_line,
    as_mapping,
    is_null,
    split_url,
)
from pcm.domain.parsing.validation import InputSource
from pcm.files import read_bounded
from pcm.platforms import registry
from pcm.platforms.receivers import WebhookSettings
from pcm.platforms.secrets import VARIABLE
from pcm.platforms.settings import PlatformSettings

T = TypeVar("T")

DEFAULT_FILE = "pcm.yaml"
DEFAULT_LEASE = timedelta(seconds=20)
MIN_LEASE = timedelta(seconds=1)

_PLATFORM_NAME = re.compile(r"\w[\w.-]{0,62}")
_POSTGRESQL = ("postgres", "postgresql", "postgresql+psycopg")
_SQLITE = ("sqlite", "sqlite+pysqlite")


class Retention(Form):
    """How long events, webhook deliveries and logs are kept. None means for ever."""

    events: Duration | None = None
    deliveries: Duration = timedelta(days=7)
    logs: Duration | None = None


@dataclass(frozen=True, kw_only=True)
class Config:
    path: Path | None
    """The file that was read, if any."""
    home: Path
    """The folder for PCM's own files. It may not exist yet."""
    database_url: str = field(repr=False)
    broker_url: str | None = field(repr=False)
    """None means the embedded broker."""
    lease: timedelta
    platforms: Mapping[str, PlatformSettings]
    webhooks: Mapping[str, WebhookSettings] = field(default_factory=dict)
    retention: Retention = field(default_factory=Retention)
    timezone: str | None = None
    """The time zone of billing months. None keeps the stored zone, which is UTC at first."""
    require_org: bool = False
    """Whether to refuse a job that no organisation pays for."""


def load_config(
    path: str | Path | None = None,
    *,
    database_url: str | None = None,
    broker_url: str | None = None,
) -> Config:
    """Find, read and check the configuration, or raise `InvalidInput`."""
    found = _find_file(path)
    origin = (
        InputSource(str(found), read_tree(read_bounded(found), str(found)))
        if found
        else InputSource()
    )
    folder = found.parent.resolve() if found else Path()
    try:
        file = ConfigFile.model_validate(origin.tree or {}, context={"folder": folder})
    except ValueError as error:
        raise origin.invalid_input(error) from None
    home = _home_folder()
    database = _choose_url("database_url", database_url, file.database_url, origin, folder)
    broker = _choose_url("broker_url", broker_url, file.broker_url, origin, folder)
    # The platform `local` runs commands on this host. It is implied only when there is no file and
    # no URL, because then nobody else can submit jobs.
    entries = file.platforms if found or database or broker else {"local": {"type": "local"}}
    return Config(
        path=folder / found.name if found else None,
        home=home,
        database_url=database.read(_parse_database_url)
        if database
        else _sqlite_url(home / "pcm.db"),
        broker_url=broker.read(_parse_broker_url) if broker else None,
        lease=file.lease,
        timezone=file.timezone,
        require_org=file.require_org,
        webhooks=MappingProxyType(file.webhooks),
        retention=file.retention,
        platforms=MappingProxyType(_parse_platforms(entries, origin, folder)),
    )


def intended_path(path: str | Path | None = None) -> Path:
    """Return the path at which `load_config` would look for the file, which may not exist."""
    return _find_file(path) or Path(DEFAULT_FILE)


def _check_lease(lease: timedelta) -> timedelta:
    if lease < MIN_LEASE:
        raise ValueError("must be at least 1s")
    return lease


def _check_timezone(name: str) -> str:
    with suppress(KeyError, ValueError, OSError):
        return zoneinfo.ZoneInfo(name).key
    close = difflib.get_close_matches(name.title(), zoneinfo.available_timezones(), n=1)
    advice = f"did you mean {close[0]}?" if close else "expected one such as Asia/Shanghai"
    raise ValueError(f"{quoted(name)} is not a time zone; {advice}")


def _check_webhook_names(value: object) -> Mapping[str, object]:
    entries = as_mapping(value)
    for name in entries:
        if not _PLATFORM_NAME.fullmatch(name):
            raise FieldError("a webhook's name is up to 63 letters, digits, _, - and .", name)
    return entries


class ConfigFile(Form):
    """The keys of `pcm.yaml`. Each platform's entry is checked later, by its type's settings."""

    timezone: Annotated[Text, AfterValidator(_check_timezone)] | None = None
    database_url: Text | None = None
    broker_url: Text | None = None
    lease: Annotated[Duration, AfterValidator(_check_lease)] = DEFAULT_LEASE
    platforms: Annotated[Mapping[str, object], BeforeValidator(as_mapping)] = {}
    webhooks: Annotated[Mapping[str, WebhookSettings], BeforeValidator(_check_webhook_names)] = {}
    retention: Retention = Retention()
    require_org: Flag = False


def _find_file(path: str | Path | None) -> Path | None:
    """Return the configuration file to read, or None if none is named and there is no default."""
    if named := path or os.environ.get("PCM_CONFIG"):
        return _expand_home(named)
    # A broken symbolic link counts as a file, so that reading it fails. Ignoring it would silently
    # switch to the default database.
    return Path(DEFAULT_FILE) if os.path.lexists(DEFAULT_FILE) else None


def _home_folder() -> Path:
    return _expand_home(os.environ.get("PCM_HOME") or platformdirs.user_data_dir("pcm")).absolute()


def _expand_home(path: str | Path) -> Path:
    try:
        return Path(path).expanduser()
    except (RuntimeError, ValueError):
        raise InvalidInput(f"{path}: the home folder that ~ stands for is unknown") from None


def _parse_platforms(
    entries: Mapping[str, object], origin: InputSource, folder: Path
) -> dict[str, PlatformSettings]:
    platforms = {}
    by_folded_name: dict[str, str] = {}
    for name, entry in entries.items():
        try:
            if not _PLATFORM_NAME.fullmatch(name):
                raise ValueError(
                    "a platform's name is up to 63 letters, digits, _, - and ., "
                    "and starts with neither - nor ."
                )
            # Each platform has a folder, and some file systems ignore case.
            if (first := by_folded_name.setdefault(name.casefold(), name)) != name:
                raise ValueError(f"differs from {first} only in letter case")
            platforms[name] = _parse_platform(as_mapping(entry), folder)
        except ValueError as error:
            raise origin.invalid_input(error, "platforms", name) from None
    return platforms


def _parse_platform(entry: Mapping[str, object], folder: Path) -> PlatformSettings:
    if is_null(entry.get("type")):
        raise FieldError(f"is required; expected one of {', '.join(registry.type_names())}", "type")
    try:
        type_name = as_line(entry["type"]).lower()
        settings = registry.settings_class(type_name)
    except ValueError as error:
        raise FieldError(str(error), "type") from None
    if settings is None:
        advice = suggestion(type_name, registry.type_names())
        raise FieldError(f"{quoted(type_name)} is unknown; {advice}", "type")
    return settings.model_validate({**entry, "type": type_name}, context={"folder": folder})


@dataclass(frozen=True)
class _GivenUrl:
    """A URL that has not been parsed yet, and where it was given, for error messages."""

    text: str = field(repr=False)
    name: str
    origin: InputSource = field(repr=False)
    folder: Path

    def read(self, parse: Callable[[str, Path], T]) -> T:
        try:
            return parse(
                as_line(VARIABLE.sub(_substitute_variable, as_line(self.text))), self.folder
            )
        except ValueError as error:
            raise self.origin.invalid_input(error, self.name) from None


def _choose_url(
    name: str, argument: str | None, in_file: str | None, origin: InputSource, folder: Path
) -> _GivenUrl | None:
    """Return the URL from the argument, else its variable, else the file, or None if unset."""
    variable = f"PCM_{name.upper()}"
    if argument:
        return _GivenUrl(argument, name, InputSource(), Path())
    if exported := os.environ.get(variable):
        return _GivenUrl(exported, variable, InputSource(), Path())
    return _GivenUrl(in_file, name, origin, folder) if in_file else None


def _substitute_variable(match: re.Match[str]) -> str:
    """Return the value of a `${VARIABLE}` in a URL, percent-encoded if it is the whole password."""
    value = os.environ.get(match[1], "").strip("\r\n")
    if not value:
        raise ValueError(f"the variable {match[1]} is not set")
    before, after = match.string[: match.start()], match.string[match.end() :]
    is_password = before.endswith(":") and after.startswith("@")
    return quote(as_line(value), safe="%") if is_password else value


def _parse_database_url(url: str, folder: Path) -> str:
    """Return the URL as SQLAlchemy needs it. A relative SQLite path starts from `folder`."""
    scheme, separator, rest = url.partition("://")
    if separator and scheme.lower() in _POSTGRESQL:
        _check_postgresql(rest)
        return f"postgresql+psycopg://{rest}"
    if not separator or scheme.lower() not in _SQLITE:
        raise ValueError("expected postgresql://USER@HOST/NAME or sqlite:///PATH")
    path, mark, query = rest.partition("?")
    name = unquote(path[1:])
    if path and not path.startswith("/"):
        raise ValueError("expected sqlite:///PATH, with three slashes before the path")
    if name in ("", ":memory:") or name.startswith("file:") or "mode=memory" in query:
        raise ValueError("SQLite needs the path of a file: in memory, jobs would be forgotten")
    return _sqlite_url((folder / _expand_home(name)).absolute()) + mark + query


def _check_postgresql(rest: str) -> None:
    """Refuse a URL that the driver would misread, because its error would show the password."""
    address = split_url(f"//{rest}")
    if (address.netloc + address.path).count("@") > 1:
        raise ValueError("in a user or password, write @ as %40")


def _sqlite_url(path: Path) -> str:
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def _parse_broker_url(url: str, _folder: Path) -> str | None:
    """Return a Redis URL, or None for the embedded broker."""
    parts = split_url(url)
    if parts.scheme == "memory":
        return None
    if parts.scheme not in ("redis", "rediss") or not parts.hostname:
        raise ValueError("expected redis://HOST:PORT/NUMBER, rediss://... or memory://")
    if not re.fullmatch(r"(/[0-9]{0,9})?", parts.path) or parts.fragment:
        raise ValueError("what follows the host must be a database's number, such as /0")
    return parts.scheme + url[len(parts.scheme) :]
