"""The sections in the bar at the top of each page, and what a caller needs to be offered one."""

from typing import NamedTuple

from pcm.domain.identity.policy import Action
from pcm.server.console.languages import translatable


class Section(NamedTuple):
    name: str
    path: str
    title: str
    needs: Action


SECTIONS = (
    Section("jobs", "/", translatable("Jobs"), Action.READ_JOBS),
    Section("new_job", "/jobs/new", translatable("New job"), Action.SUBMIT_JOBS),
    Section("usage", "/usage", translatable("Usage"), Action.READ_USAGE),
    Section("platforms", "/platforms", translatable("Platforms"), Action.READ_PLATFORMS),
    Section("catalogue", "/catalogue", translatable("Catalogue"), Action.READ_CATALOGUE),
    Section("people", "/people", translatable("People"), Action.READ_CATALOGUE),
    Section("account", "/account", translatable("Account"), Action.IDENTIFY_SELF),
)
