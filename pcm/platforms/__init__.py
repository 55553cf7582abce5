"""Everything that an adapter needs from PCM. Importing this package loads no adapter."""

from typing import TYPE_CHECKING

from pcm.domain.cards import identify_card
from pcm.domain.catalogue.footprints import Footprint
from pcm.domain.catalogue.offers import Capacity, Feed, Offer
from pcm.domain.jobs.work import Work
from pcm.domain.kinds import Kind
from pcm.domain.parsing.fields import Count, Duration, Flag, Text, Url
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.platforms.inquiries import Asset, Listing, Load
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.transfers.files import File, Files, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import LOG_PAGE_BYTES, Adapter, Inbound, Launch, LogPage, LogTail, Site
from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    NotReady,
    NotSetUp,
    OutcomeUnknown,
    PlatformError,
    QueueFull,
    QueueRejected,
    Rejected,
    Throttled,
    Unavailable,
    Unreachable,
)
from pcm.platforms.http_settings import HttpSettings
from pcm.platforms.login import Login, TokenExpired
from pcm.platforms.messages import Part, Reply, Request, path
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import HostPlatformSettings, PlatformSettings, SecretSetting

if TYPE_CHECKING:
    from pcm.platforms.http import HttpClient

__all__ = [
    "LOG_PAGE_BYTES",
    "Abilities",
    "Adapter",
    "Asset",
    "AttemptState",
    "BadCredentials",
    "Capacity",
    "Count",
    "Duration",
    "Feed",
    "File",
    "Files",
    "Flag",
    "Folder",
    "Footprint",
    "HostPlatformSettings",
    "HttpClient",
    "HttpSettings",
    "Inbound",
    "Kind",
    "KindAbilities",
    "Launch",
    "Listing",
    "Load",
    "LogPage",
    "LogTail",
    "Login",
    "NameTaken",
    "NoCapacity",
    "NoSuchJob",
    "NotReady",
    "NotSetUp",
    "Offer",
    "OutcomeUnknown",
    "Part",
    "PlatformError",
    "PlatformSettings",
    "QueueFull",
    "QueueRejected",
    "Rejected",
    "RemoteJob",
    "RemoteName",
    "Reply",
    "Request",
    "Secret",
    "SecretSetting",
    "Sighting",
    "Site",
    "Skipped",
    "Syntax",
    "Text",
    "Throttled",
    "TokenExpired",
    "Unavailable",
    "Unreachable",
    "Url",
    "Work",
    "identify_card",
    "path",
]


def __getattr__(name: str) -> object:
    # `HttpClient` is loaded on first use. Producers import this package only for its settings,
    # and should not have to wait for an HTTP library to load.
    if name != "HttpClient":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pcm.platforms.http import HttpClient

    return HttpClient
