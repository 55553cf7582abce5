"""Defines the settings of `type: local`."""

import re
from datetime import timedelta
from typing import Annotated

from pcm.domain.parsing.fields import Amount, Duration, Flag, parsed_by
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.settings import HostPlatformSettings


def _variable_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text):
        # The text is not quoted: someone who wrote NAME=value may have put a secret in it.
        raise ValueError("expected only the name of a variable, such as HF_HOME")
    return text


class LocalSettings(HostPlatformSettings):
    auto_shelve: Flag = True
    poll_interval: Duration = timedelta(milliseconds=500)
    lookup_grace: Duration = timedelta(seconds=5)
    stop_grace: Duration = timedelta(seconds=10)
    """How long a job has between SIGTERM and SIGKILL."""
    pass_env: tuple[Annotated[str, parsed_by(_variable_name)], ...] = ()
    """The worker's variables that jobs inherit, besides the usual ones such as `PATH`."""
    price: Amount | None = None
    """The price of running one job for one hour."""

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.local.adapter import LocalAdapter

        return LocalAdapter(self, site)
