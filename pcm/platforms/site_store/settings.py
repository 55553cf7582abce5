"""Defines the settings that name a site's object store."""

import re
from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, field_validator, model_validator

from pcm.domain.jobs.work import Field as JobField
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Duration, FilePath, Label, Text, Url, one_of
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import SecretSetting

THROUGH_THE_STORE: tuple[JobField, ...] = ("workdir", "inputs", "resume")
"""The fields of a job that need the store. `REMEDY` says how to give a platform one."""
REMEDY = "set its storage_url, storage_endpoint and storage keys"

# The prefix reaches shell scripts that are not PCM's, so it has no character that needs quoting.
_STORAGE_URL = re.compile(
    r"(?:s3|obs)://([a-z0-9][a-z0-9.-]{1,62})((?:/\w[\w.-]{0,63}){0,8})/?", re.ASCII
)
_KEYS = ("storage_access_key", "storage_secret_key")

Addressing = Annotated[Literal["path", "virtual"], one_of({"path": "path", "virtual": "virtual"})]


class SiteStoreSettings(HttpSettings):
    """The settings of a platform that reads its jobs' files from an object store."""

    storage_url: Text | None = None
    """The bucket and prefix for jobs' files, as `s3://BUCKET/PREFIX`."""
    storage_endpoint: Label | None = None
    """The address of the site's object store. A host without a scheme is reached over HTTPS."""
    storage_access_key: SecretSetting | None = None
    storage_secret_key: SecretSetting | None = None
    storage_region: Annotated[Text, Field(pattern=r"^[A-Za-z0-9]+(-[A-Za-z0-9]+)*$")] = "us-east-1"
    storage_addressing: Addressing = "path"
    storage_ca_file: FilePath | None = None
    output_lag: Duration = timedelta(seconds=30)
    """How long PCM waits for an ended job's files before it concludes that no more will come."""

    def storage_location(self) -> tuple[str, str] | None:
        """Return the bucket and the prefix, or None if no store is set."""
        found = _STORAGE_URL.fullmatch(self.storage_url or "")
        return (found[1], found[2].lstrip("/")) if found else None

    def storage_address(self) -> str:
        endpoint = self.storage_endpoint or ""
        address = endpoint if "://" in endpoint else f"https://{endpoint}"
        return TypeAdapter(Url).validate_python(address)

    def storage_keys(self) -> tuple[Secret | None, Secret | None]:
        return self.storage_access_key, self.storage_secret_key

    @field_validator("storage_url")
    @classmethod
    def _check_storage_url(cls, url: str | None) -> str | None:
        if url and not _STORAGE_URL.fullmatch(url):
            raise ValueError(
                "expected s3://BUCKET/PREFIX, whose prefix has only letters, digits and . _ - /"
            )
        return url

    @model_validator(mode="after")
    def _check_storage(self) -> Self:
        if not self.storage_url:
            if given := [key for key in _KEYS if getattr(self, key)]:
                raise FieldError("needs a storage_url beside it, such as s3://BUCKET/pcm", given[0])
            return self
        required = (self.storage_endpoint, *self.storage_keys())
        for key, value in zip(("storage_endpoint", *_KEYS), required, strict=True):
            if not value:
                raise FieldError("is required with a storage_url", key)
        try:
            self.storage_address()
        except ValueError:
            expected = "expected a host, or an address such as https://s3.example.org"
            raise FieldError(expected, "storage_endpoint") from None
        return self
