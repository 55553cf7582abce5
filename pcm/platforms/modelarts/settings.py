"""Defines the settings of `type: modelarts`."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import Count, Label, Size, Text, Url, one_of
from pcm.platforms.configured_specs import ConfiguredSpec
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.modelarts import obs_paths
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import SecretSetting
from pcm.platforms.site_store.settings import Addressing, SiteStoreSettings

DEFAULT_WORKSPACE = "0"

_PASSWORD_KEYS = ("iam_url", "username", "password", "domain", "project_name")
_SIGNING_KEYS = ("access_key", "secret_key")


def _choice(*words: str) -> object:
    return one_of({word: word for word in words})


Identifier = Annotated[Text, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]


class NotebookFlavor(ConfiguredSpec):
    flavor: Identifier
    queue: Label = ""
    """The id of a dedicated pool. Without one, the public pool is used."""


class ModelArtsSettings(SiteStoreSettings):
    project_id: Identifier
    api: Annotated[Literal["v2", "v1"], _choice("v2", "v1")] = "v2"
    workspace: Identifier = DEFAULT_WORKSPACE

    iam_url: Url | None = None
    username: Text | None = None
    password: SecretSetting | None = None
    domain: Text | None = None
    project_name: Text | None = None

    access_key: Identifier | None = None
    secret_key: SecretSetting | None = None
    security_token: SecretSetting | None = None

    storage_addressing: Addressing = "virtual"

    pool: Identifier | None = None
    pool_card: Label | None = None
    notebook_flavors: tuple[NotebookFlavor, ...] = ()
    notebook_volume: Annotated[Literal["EVS", "EFS"], _choice("EVS", "EFS")] = "EVS"
    notebook_volume_gb: Annotated[Count, Field(ge=1)] = 50

    token_header: Annotated[
        Literal["X-Auth-Token", "Authorization"], _choice("X-Auth-Token", "Authorization")
    ] = "X-Auth-Token"
    code_root: Annotated[Text, Field(pattern=r"^/")] | None = None
    """The folder in the container under which ModelArts puts the code's folder."""
    v1_placeholder: Text | None = None
    """A file in OBS to name as the boot file of a v1 job that has no code. It is never run."""
    v1_run_train: (
        Annotated[Literal["boot_file", "command"], _choice("boot_file", "command")] | None
    ) = None
    """What the images' `run_train.sh` takes. By default, a boot file on NPUs and else a command."""
    v1_code_fetch: Text | None = None
    """A shell line that downloads the code, for images that have no `run_train.sh`."""
    v1_max_code_size: Size = 128 * 10**6
    v1_log_forward: Annotated[Literal["desc", "asc"], _choice("desc", "asc")] = "desc"
    """The `order` that pages towards newer lines."""
    v1_workspace_key: Identifier = "workspace_id"
    notebook_workspace_key: Identifier = "workspaceId"
    """A key for the workspace in the list of notebooks, which is sent beside `workspace_id`."""

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.modelarts.adapter import ModelArtsAdapter

        return ModelArtsAdapter(self, site)

    def storage_keys(self) -> tuple[Secret | None, Secret | None]:
        """Return the keys for OBS. By default they are the account's own, unless those expire."""
        own = super().storage_keys()
        if any(own) or not self.access_key or self.security_token:
            return own
        return Secret(self.access_key), self.secret_key

    @field_validator("v1_placeholder")
    @classmethod
    def _check_placeholder(cls, file: str | None) -> str | None:
        if file and (
            not re.fullmatch(obs_paths.PATTERN, file) or obs_paths.obs_path(file)[-1] == "/"
        ):
            raise ValueError("must be a file in OBS, such as obs://bucket/pcm/empty.py")
        return file

    @model_validator(mode="after")
    def _check_credentials_and_pool(self) -> Self:
        given = {name for name, value in self if value is not None}
        uses_signing = not given.isdisjoint((*_SIGNING_KEYS, "security_token"))
        if uses_signing and self.password:
            raise FieldError("give a password, or access_key and secret_key, not both", "password")
        required = _SIGNING_KEYS if uses_signing else _PASSWORD_KEYS
        if missing := [key for key in required if key not in given]:
            purpose = "signing" if uses_signing else "a login; or give access_key and secret_key"
            raise FieldError(f"is required for {purpose}", missing[0])
        if self.pool_card and not self.pool:
            raise FieldError("needs a pool beside it", "pool_card")
        return self
