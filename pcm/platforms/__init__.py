"""What an adapter is written against. Importing this loads no adapter."""

from pcm.domain.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.inquiries import Asset, Listing, Load
from pcm.domain.kinds import Kind
from pcm.domain.offers import Feed, Offer
from pcm.domain.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.states import AttemptState
from pcm.domain.work import Work
from pcm.platforms.contract import Adapter, Launch, LogPage, Site
from pcm.platforms.errors import (
    BadCredentials,
    NameTaken,
    NoCapacity,
    NoSuchJob,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Throttled,
    Unavailable,
    Unreachable,
)
from pcm.platforms.secrets import Secret
from pcm.platforms.settings import PlatformSettings, SecretSetting

__all__ = [
    "Abilities",
    "Adapter",
    "Asset",
    "AttemptState",
    "BadCredentials",
    "Feed",
    "Kind",
    "KindAbilities",
    "Launch",
    "Listing",
    "Load",
    "LogPage",
    "NameTaken",
    "NoCapacity",
    "NoSuchJob",
    "Offer",
    "OutcomeUnknown",
    "PlatformError",
    "PlatformSettings",
    "Rejected",
    "RemoteJob",
    "RemoteName",
    "Secret",
    "SecretSetting",
    "Sighting",
    "Site",
    "Syntax",
    "Throttled",
    "Unavailable",
    "Unreachable",
    "Work",
]
