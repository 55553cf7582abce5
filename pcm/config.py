"""Loads an installation's settings. Arguments override variables, which override `pcm.yaml`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Annotated
from urllib.parse import unquote

from pydantic import AfterValidator, BeforeValidator, Field

from pcm.api_settings import ApiSettings
from pcm.domain.parsing.datetimes import check_timezone
from pcm.domain.parsing.documents import read_tree
from pcm.domain.parsing.field_errors import FieldError, quoted, suggestion
from pcm.domain.parsing.fields import (
    Count,
    Duration,
    Flag,
    Form,
    Size,
    Text,
    as_line,
    as_mapping,
    is_null,
)
from pcm.domain.parsing.validation import InputSource
from pcm.files import read_bounded
from pcm.home import expand_home, home_folder
from pcm.platforms import registry
from pcm.platforms.receivers import WebhookSettings
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import PlatformSettings, SecretSetting
from pcm.server_settings import EMBEDDED_BROKER, ServerSettings, ServerUrls, sqlite_url
from pcm.storage_settings import Bucket, StorageSettings, storage_location

DEFAULT_FILE = "pcm.yaml"
DEFAULT_LEASE = timedelta(seconds=20)
MIN_LEASE = timedelta(seconds=1)

_PLATFORM_NAME = re.compile(r"\w[\w.-]{0,62}")
_DEFAULT_DATABASE = "pcm.db"


class Retention(Form):
    """How long events, webhook deliveries and logs are kept. None means for ever."""

    events: Duration | None = None
    deliveries: Duration = timedelta(days=7)
    logs: Duration | None = None
    snapshots: Duration = timedelta(days=30)
    outputs: Duration = timedelta(days=90)


class SnapshotSettings(Form):
    """The most that a job's `workdir` may have."""

    max_size: Annotated[Size, Field(gt=0)] = 512 * 2**20
    max_files: Annotated[Count, Field(ge=1)] = 50_000


class OutputLimits(Form):
    """The most that is collected of one attempt's outputs, or of its checkpoint."""

    max_size: Annotated[Size, Field(gt=0)] = 200 * 2**30
    max_files: Annotated[Count, Field(ge=1)] = 100_000


@dataclass(frozen=True, kw_only=True)
class Config:
    path: Path | None
    """The file that was read, if any."""
    home: Path
    """The folder for PCM's own files. It may not exist yet."""
    database_url: str = field(repr=False)
    """It includes `database_password` and `database_pooler`, so it must never be shown."""
    broker_url: str | None = field(repr=False)
    """It includes `broker_password` and `broker_ca_file`. None means the embedded broker."""
    lease: timedelta
    platforms: Mapping[str, PlatformSettings]
    webhooks: Mapping[str, WebhookSettings] = field(default_factory=dict)
    retention: Retention = field(default_factory=Retention)
    snapshots: SnapshotSettings = field(default_factory=SnapshotSettings)
    outputs: OutputLimits = field(default_factory=OutputLimits)
    timezone: str | None = None
    """The time zone of billing months. None keeps the stored zone, which is UTC at first."""
    require_org: bool = False
    """Whether to refuse a job that no organisation pays for."""
    secret_key: Secret | None = None
    """Decrypts users' secrets. It is read only when needed, so only workers need its value."""
    api: ApiSettings = field(default_factory=ApiSettings)
    storage: Path | Bucket | None = None
    """What `storage_url` and the settings beside it say, or None if it is not set."""

    @cached_property
    def cluster_ids(self) -> frozenset[tuple[str, str]]:
        """Each platform's name, with the id by which a data service knows it."""
        return frozenset((name, each.cluster_id or name) for name, each in self.platforms.items())

    @property
    def storage_location(self) -> Path | Bucket:
        return self.storage or self.home / "storage"

    @property
    def own_files(self) -> list[Path]:
        """The files and folders with PCM's settings and data, which no snapshot may include."""
        key_file = self.secret_key.file if self.secret_key else None
        found = [x for x in (self.home, self.path, self.storage, key_file) if isinstance(x, Path)]
        if self.database_url.startswith("sqlite"):
            file = unquote(self.database_url.partition(":///")[2].partition("?")[0])
            found += (Path(file + suffix) for suffix in ("", "-wal", "-shm"))
        return found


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
    home = home_folder()
    urls = ServerUrls(file, origin, folder)
    database, broker = urls.database(database_url), urls.broker(broker_url)
    # The platform `local` runs commands on this host. It is implied only when there is no file and
    # no URL, because then nobody else can submit jobs.
    entries = file.platforms if found or database or broker else {"local": {"type": "local"}}
    return Config(
        path=folder / found.name if found else None,
        home=home,
        database_url=database or sqlite_url(home / _DEFAULT_DATABASE),
        broker_url=None if broker == EMBEDDED_BROKER else broker,
        lease=file.lease,
        timezone=file.timezone,
        require_org=file.require_org,
        secret_key=file.secret_key,
        api=file.api,
        storage=storage_location(file, origin, folder),
        webhooks=MappingProxyType(file.webhooks),
        retention=file.retention,
        snapshots=file.snapshots,
        outputs=file.outputs,
        platforms=MappingProxyType(_parse_platforms(entries, origin, folder)),
    )


def intended_path(path: str | Path | None = None) -> Path:
    """Return the path at which `load_config` would look for the file, which may not exist."""
    return _find_file(path) or Path(DEFAULT_FILE)


def implied_database(path: str | Path | None = None) -> Path | None:
    """Return the SQLite file that is used for want of a configuration, or None if there is one."""
    if _find_file(path) or os.environ.get("PCM_DATABASE_URL"):
        return None
    return home_folder() / _DEFAULT_DATABASE


def _check_lease(lease: timedelta) -> timedelta:
    if lease < MIN_LEASE:
        raise ValueError("must be at least 1s")
    return lease


def _check_webhook_names(value: object) -> Mapping[str, object]:
    entries = as_mapping(value)
    for name in entries:
        if not _PLATFORM_NAME.fullmatch(name):
            raise FieldError("a webhook's name is up to 63 letters, digits, _, - and .", name)
    return entries


class ConfigFile(StorageSettings, ServerSettings):
    """The keys of `pcm.yaml`. Each platform's entry is checked later, by its type's settings."""

    timezone: Annotated[Text, AfterValidator(check_timezone)] | None = None
    lease: Annotated[Duration, AfterValidator(_check_lease)] = DEFAULT_LEASE
    platforms: Annotated[Mapping[str, object], BeforeValidator(as_mapping)] = {}
    webhooks: Annotated[Mapping[str, WebhookSettings], BeforeValidator(_check_webhook_names)] = {}
    retention: Retention = Retention()
    snapshots: SnapshotSettings = SnapshotSettings()
    outputs: OutputLimits = OutputLimits()
    require_org: Flag = False
    secret_key: SecretSetting | None = None
    api: ApiSettings = ApiSettings()


def _find_file(path: str | Path | None) -> Path | None:
    """Return the configuration file to read, or None if none is named and there is no default."""
    if named := path or os.environ.get("PCM_CONFIG"):
        return expand_home(named)
    # A broken symbolic link counts as a file, so that reading it fails. Ignoring it would silently
    # switch to the default database.
    return Path(DEFAULT_FILE) if os.path.lexists(DEFAULT_FILE) else None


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
