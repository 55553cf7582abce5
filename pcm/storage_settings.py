"""Reads the settings that say where snapshots and outputs are kept."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from pcm.domain.errors import StorageUnavailable
from pcm.domain.parsing.fields import FilePath, Text, Url, as_line, one_of
from pcm.domain.parsing.validation import InputSource
from pcm.domain.transfers.files import path_problem
from pcm.home import expand_home
from pcm.platforms.errors import BadCredentials
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import FormWithSecrets, SecretSetting
from pcm.server_settings import check_certificates
from pcm.storage import Storage
from pcm.storage.folder import FolderStorage
from pcm.storage.s3 import Endpoint, S3Keys, S3Storage
from pcm.storage.s3_client import Addressing

_VARIABLE = "PCM_STORAGE_URL"
_BUCKET_URL = re.compile(r"s3://([A-Za-z0-9][A-Za-z0-9._-]{1,254})(?:/([^?#]*?))?/?")
_KEYS = ("storage_access_key", "storage_secret_key")


def _check_region(region: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9]+(-[A-Za-z0-9]+)*", region):
        raise ValueError("expected a region's name, such as us-east-1")
    return region


class StorageSettings(FormWithSecrets):
    """The keys of `pcm.yaml` that say how to reach storage."""

    storage_url: Text | None = None
    storage_endpoint: Url | None = None
    storage_region: Annotated[Text, AfterValidator(_check_region)] | None = None
    storage_addressing: (
        Annotated[Addressing, one_of({"path": "path", "virtual": "virtual"})] | None
    ) = None
    storage_ca_file: Annotated[FilePath, AfterValidator(check_certificates)] | None = None
    storage_access_key: SecretSetting | None = None
    storage_secret_key: SecretSetting | None = None


@dataclass(frozen=True)
class Bucket:
    name: str
    prefix: str
    endpoint: Endpoint
    access_key: Secret = field(repr=False)
    secret_key: Secret = field(repr=False)

    def keys(self) -> S3Keys:
        """Read the keys now. A process that never uses storage need not have them."""
        try:
            return S3Keys(self.access_key.reveal(), self.secret_key.reveal())
        except BadCredentials as error:
            cause = str(error).removesuffix(" for this worker")
            raise StorageUnavailable(f"cannot read the keys of the storage: {cause}") from None


def storage_at(location: Path | Bucket) -> Storage:
    """Return the storage, without touching it yet."""
    if isinstance(location, Path):
        return FolderStorage(location)
    return S3Storage(location.name, location.prefix, endpoint=location.endpoint, keys=location.keys)


def storage_location(
    settings: StorageSettings, origin: InputSource, folder: Path
) -> Path | Bucket | None:
    """Return the location that the variable or else the file names, or None if neither does.

    `origin` and `folder` are those of the file. Raise `InvalidInput` if the settings are unusable.
    """
    exported = os.environ.get(_VARIABLE)
    url = exported or settings.storage_url
    try:
        parsed = _parse(as_line(url), Path() if exported else folder) if url else None
    except ValueError as error:
        source, name = (InputSource(), _VARIABLE) if exported else (origin, "storage_url")
        raise source.invalid_input(error, name) from None
    if isinstance(parsed, tuple):
        return _bucket(*parsed, settings, origin)
    # Whoever wrote a setting for S3 expects an effect, unless the variable overrides the file.
    for name in () if exported else StorageSettings.model_fields:
        if name != "storage_url" and (value := getattr(settings, name)):
            key = f"{name}_file" if isinstance(value, Secret) and value.file else name
            raise origin.invalid_input(ValueError("needs a storage_url such as s3://BUCKET"), key)
    return parsed


def _parse(url: str, folder: Path) -> Path | tuple[str, str]:
    """Return a folder, or a bucket's name and prefix. No error quotes the URL: it may have keys."""
    if "${" in url:
        raise ValueError(f"variables are not replaced here; set {_VARIABLE} instead")
    if (found := _BUCKET_URL.fullmatch(url)) is None:
        path = url.removeprefix("file://") if url.startswith("file:///") else url
        if "://" in path or path.lower().startswith("s3:"):
            raise ValueError(
                "expected a folder, or s3://BUCKET/PREFIX; the service's address and the keys go in"
                " storage_endpoint, storage_access_key and storage_secret_key"
            )
        return (folder / expand_home(path)).absolute()
    if found[2] and (problem := path_problem(found[2])):
        raise ValueError(f"the prefix after the bucket {problem}")
    return found[1], found[2] or ""


def _bucket(name: str, prefix: str, settings: StorageSettings, origin: InputSource) -> Bucket:
    access_key, secret_key = settings.storage_access_key, settings.storage_secret_key
    if not (access_key and secret_key):
        missing = ValueError("is required with an s3:// storage_url, as it is or as a file")
        raise origin.invalid_input(missing, _KEYS[bool(access_key)])
    url, region = settings.storage_endpoint, settings.storage_region
    if not (url or region):
        # A forgotten endpoint must not send requests to Amazon.
        missing = ValueError(
            "is required with an s3:// storage_url; for Amazon, set storage_region"
        )
        raise origin.invalid_input(missing, "storage_endpoint")
    addressing = settings.storage_addressing or ("path" if url else "virtual")
    endpoint = Endpoint(url, region or Endpoint.region, settings.storage_ca_file, addressing)
    return Bucket(name, prefix, endpoint, access_key, secret_key)
