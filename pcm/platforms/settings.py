"""The settings that every type of platform has."""

from abc import abstractmethod
from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field, InstanceOf, ValidationInfo, model_validator

from pcm.domain import cards
from pcm.domain.jobs.job_fields import read_at
from pcm.domain.parsing.field_errors import FieldError
from pcm.domain.parsing.fields import (
    Amount,
    Count,
    Duration,
    Flag,
    Form,
    Rate,
    Text,
    as_count,
    as_label,
    as_line,
    as_text,
    is_null,
    resolve_relative_to_file,
)
from pcm.domain.platforms.state import MaxCards
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.secrets import Secret

SecretSetting = InstanceOf[Secret]
"""A setting `NAME` that may also be given as `NAME_file`."""


class FormWithSecrets(Form):
    """Settings whose secrets are not read until they are used."""

    def secrets(self) -> list[Secret]:
        """Return the secrets that are set, without reading them."""
        return [value for _, value in self if isinstance(value, Secret)]

    @classmethod
    def secret_names(cls) -> list[str]:
        """Return the names of the settings whose type is `SecretSetting`."""

        def mentions_secret(annotation: object) -> bool:
            return annotation is Secret or any(map(mentions_secret, get_args(annotation)))

        return [name for name, each in cls.model_fields.items() if mentions_secret(each.annotation)]

    @classmethod
    def key_names(cls) -> list[str]:
        return [*super().key_names(), *(f"{name}_file" for name in cls.secret_names())]

    @model_validator(mode="before")
    @classmethod
    def _wrap_secrets(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, Mapping):
            return data
        data = dict(data)
        for name in cls.secret_names():
            text, file = data.get(name), data.pop(f"{name}_file", None)
            try:
                if not is_null(file):
                    if not is_null(text):
                        raise ValueError(f"give {name} or {name}_file, not both")
                    data[name] = Secret(file=resolve_relative_to_file(as_line(file), info))
                elif not is_null(text) and not isinstance(text, Secret):
                    data[name] = Secret(_secret_text(text))
            except ValueError as error:
                raise FieldError(str(error), name if is_null(file) else f"{name}_file") from None
        return data


def _as_max_cards(value: object) -> MaxCards:
    """Read a number of cards, or a map from card to number."""
    if isinstance(value, list | tuple):
        raise ValueError("expected a number, or a map such as {A100: 64}")
    if not isinstance(value, Mapping):
        return _as_card_count(value)
    by_card: dict[str, int] = {}
    for written, count in value.items():
        card = read_at(written, as_label, written)
        if card.upper() in cards.ACCELERATORS:
            raise FieldError("expected a model of card, such as A100, and not a family", written)
        if same := next((each for each in by_card if cards.is_match(each, card)), None):
            raise FieldError(f"is the same card as {same}", written)
        by_card[cards.identify_card(card).name] = read_at(written, _as_card_count, count)
    if not by_card:
        raise ValueError("must not be empty; give a number, or a map such as {A100: 64}")
    return by_card


def _as_card_count(value: object) -> int:
    count = as_count(value)
    if count < 0:
        raise ValueError("must be 0 or more")
    return count


MaxCardsSetting = Annotated[MaxCards, BeforeValidator(_as_max_cards)]


class PlatformSettings(FormWithSecrets):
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
    max_cards: MaxCardsSetting | None = None

    @abstractmethod
    def connect(self, site: Site) -> Adapter:
        """Return the adapter for these settings, without making a call or reading a secret."""


class HostPlatformSettings(PlatformSettings):
    """The settings of a type of platform whose jobs run on the worker's own host.

    Such a job can read the worker's secrets, so by default the server's users may not run one.
    """

    open_to_users: Flag = False
    """Whether it takes jobs that users send through the server. Each can then act as the worker."""


def open_to_users(settings: PlatformSettings) -> bool | None:
    """Return the platform's `open_to_users`, or None if its jobs do not run on a worker's host."""
    return settings.open_to_users if isinstance(settings, HostPlatformSettings) else None


def _secret_text(value: object) -> str:
    text = as_text(value)
    if not text:
        raise ValueError("must not be empty; quote a value that starts with #")
    return text
