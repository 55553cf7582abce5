"""Defines the settings of `type: c2net`."""

from itertools import combinations
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pcm.domain.parsing.fields import Count, Duration, Text, one_of
from pcm.platforms.contract import Adapter, Site
from pcm.platforms.settings import SecretSetting
from pcm.platforms.site_store.settings import SiteStoreSettings

ScriptForm = Annotated[
    Literal["boot_file", "command"], one_of({"boot_file": "boot_file", "command": "command"})
]
StopRoute = Annotated[
    Literal["trainjob", "notebook"], one_of({"trainjob": "trainjob", "notebook": "notebook"})
]

_CREATE_CODES = ("rejected_codes", "no_capacity_codes", "queue_rejected_codes", "queue_full_codes")


class C2NetSettings(SiteStoreSettings):
    username: Text
    password: SecretSetting
    script_as: ScriptForm = "boot_file"
    service_stop_route: StopRoute = "trainjob"
    ids_per_call: Annotated[Count, Field(ge=1, le=100)] = 20
    disk_capacity: Annotated[Count, Field(ge=1)] = 100
    notebook_idle_limit: Duration | None = None
    unknown_job_codes: frozenset[Count] = frozenset()
    rejected_codes: frozenset[Count] = frozenset()
    no_capacity_codes: frozenset[Count] = frozenset()
    queue_rejected_codes: frozenset[Count] = frozenset()
    queue_full_codes: frozenset[Count] = frozenset()

    def connect(self, site: Site) -> Adapter:
        from pcm.platforms.c2net.adapter import C2NetAdapter

        return C2NetAdapter(self, site)

    @model_validator(mode="after")
    def _check_codes_are_distinct(self) -> Self:
        for one, other in combinations(_CREATE_CODES, 2):
            if both := getattr(self, one) & getattr(self, other):
                raise ValueError(f"{min(both)} is in both {one} and {other}")
        return self
