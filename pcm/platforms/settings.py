"""The settings that every type of platform has."""

from abc import abstractmethod
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, get_args

from pydantic import Field, InstanceOf, ValidationInfo, model_validator

from pcm.domain.fields import Amount, Count, Duration, Flag, Form, Rate, Text, beside_file
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.secrets import Secret

SecretSetting = InstanceOf[Secret]
"""A setting `NAME` that may also be given as `NAME_file`."""


class PlatformSettings(Form):
    """One entry of `platforms`. A type of platform is a subclass, which adds its own keys.

    Producers read settings too, so a subclass imports its adapter only inside `connect`.
    """

    type: Text
    auto_shelve: Flag = False
    price_factor: Amount = Decimal(1)
    sync_interval: Duration = timedelta(hours=1)
    cluster_id: Text | None = None
    poll_interval: Duration = timedelta(seconds=10)
    request_timeout: Duration = timedelta(seconds=30)
    lookup_grace: Duration = timedelta(seconds=60)
    rate_limit: Rate | None = None
    max_active: Annotated[Count, Field(ge=1)] | None = None

    @abstractmethod
    def connect(self, site: Site) -> Adapter:
        """Build the adapter."""

    def secrets(self) -> list[Secret]:
        return [value for _, value in self if isinstance(value, Secret)]

    @classmethod
    def secret_names(cls) -> list[str]:
        def mentions_secret(annotation: object) -> bool:
            return annotation is Secret or any(map(mentions_secret, get_args(annotation)))

        return [name for name, each in cls.model_fields.items() if mentions_secret(each.annotation)]

    @model_validator(mode="before")
    @classmethod
    def _wrap_secrets(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        data = dict(data)
        for name in cls.secret_names():
            if (file := data.pop(f"{name}_file", None)) is not None:
                if data.get(name) is not None:
                    raise ValueError(f"give {name} or {name}_file, not both")
                data[name] = Secret(file=beside_file(str(file), info))
            elif isinstance(data.get(name), str):
                data[name] = Secret(data[name])
        return data
