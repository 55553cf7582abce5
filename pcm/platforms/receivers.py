"""The settings of a webhook's receiver, which PCM calls with the platforms' HTTP client."""

from datetime import timedelta
from typing import Annotated

from pydantic import BeforeValidator, Field

from pcm.domain.events import EventType
from pcm.domain.parsing.fields import Duration, FilePath, as_line, one_of, split_url
from pcm.platforms.settings import FormWithSecrets, SecretSetting


def _receiver_url(value: object) -> str:
    """Check the URL and return it as written, because a trailing slash or a query may matter."""
    text = as_line(value)
    parts = split_url(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in text:
        raise ValueError("expected an address that starts with http:// or https://, with no spaces")
    if "@" in parts.netloc or parts.fragment or "${" in text:
        raise ValueError("the address must have no user, password, fragment or ${VARIABLE}")
    return text


_Type = Annotated[EventType, one_of({each.value: each for each in EventType})]


class WebhookSettings(FormWithSecrets):
    url: Annotated[str, BeforeValidator(_receiver_url), Field(repr=False)]
    secret: SecretSetting
    events: Annotated[tuple[_Type, ...], Field(min_length=1)] | None = None
    """The types of event to send. By default, all are sent."""
    request_timeout: Duration = timedelta(seconds=15)
    give_up_after: Duration = timedelta(days=3)
    ca_file: FilePath | None = None
