"""Decides what each caller may do. Whatever is not granted here is denied.

A role is granted an *action* with a *reach*: for the caller's own jobs, also for the jobs of the
organisations that the caller manages, or for everything.
"""

from collections.abc import Mapping
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from pcm.domain.errors import Forbidden
from pcm.domain.identity.principal import Principal, Role
from pcm.domain.kinds import Kind
from pcm.domain.parsing.field_errors import quoted

ON_BEHALF_HEADER = "PCM-On-Behalf-Of"


class Action(StrEnum):
    """Something that a caller asks to do. Each value completes the sentence "You may not ..."."""

    SUBMIT_JOBS = "submit or plan jobs"
    READ_JOBS = "read jobs"
    READ_LOGS = "read logs"
    READ_OUTPUTS = "read outputs"
    READ_FEED = "read the event feed"
    STOP_JOBS = "stop jobs"
    REFRESH_JOBS = "have a platform asked about jobs"
    RERUN_JOBS = "release, restart or resume jobs"
    OPEN_JOBS = "open services and notebooks"
    KEEP_SECRETS = "keep secrets"
    KEEP_SCHEDULES = "keep schedules"
    READ_USAGE = "read quotas and usage"
    READ_SPECS = "read specs"
    READ_PLATFORMS = "read the platforms' health"
    READ_CATALOGUE = "read organisations, scenes, queues or data"
    MONITOR = "monitor the installation"
    ACT_FOR_USERS = "act for another user"
    IDENTIFY_SELF = "ask who is calling"
    REVOKE_TOKENS = "list or revoke tokens"
    RUN_ON_WORKERS = "run commands on a worker's host"
    ADMINISTER = "do what is reserved for operators"


class Reach(Enum):
    OWN = auto()
    MANAGED = auto()
    """The caller's own, and those of the organisations that the caller manages."""
    ALL = auto()


_PLAIN_USER = {
    Action.IDENTIFY_SELF: Reach.OWN,
    Action.SUBMIT_JOBS: Reach.OWN,
    Action.READ_JOBS: Reach.OWN,
    Action.READ_LOGS: Reach.OWN,
    Action.READ_OUTPUTS: Reach.OWN,
    Action.READ_FEED: Reach.OWN,
    Action.STOP_JOBS: Reach.OWN,
    Action.REFRESH_JOBS: Reach.OWN,
    Action.RERUN_JOBS: Reach.OWN,
    Action.OPEN_JOBS: Reach.OWN,
    Action.KEEP_SECRETS: Reach.OWN,
    Action.KEEP_SCHEDULES: Reach.OWN,
    Action.READ_USAGE: Reach.OWN,
    Action.READ_SPECS: Reach.OWN,
    Action.READ_PLATFORMS: Reach.OWN,
}
_GRANTS: Mapping[Role, Mapping[Action, Reach]] = {
    Role.USER: _PLAIN_USER
    | {
        Action.READ_JOBS: Reach.MANAGED,
        Action.READ_LOGS: Reach.MANAGED,
        Action.READ_OUTPUTS: Reach.MANAGED,
        Action.READ_FEED: Reach.MANAGED,
        Action.STOP_JOBS: Reach.MANAGED,
        Action.REFRESH_JOBS: Reach.MANAGED,
        Action.READ_USAGE: Reach.MANAGED,
        Action.REVOKE_TOKENS: Reach.OWN,
    },
    Role.VIEWER: {
        Action.IDENTIFY_SELF: Reach.OWN,
        Action.READ_JOBS: Reach.ALL,
        Action.READ_FEED: Reach.ALL,
        Action.READ_USAGE: Reach.ALL,
        Action.READ_SPECS: Reach.ALL,
        Action.READ_PLATFORMS: Reach.ALL,
        Action.READ_CATALOGUE: Reach.ALL,
        Action.MONITOR: Reach.ALL,
        Action.REVOKE_TOKENS: Reach.OWN,
    },
    # A service has no jobs of its own. If it had, a portal that forgot to name the user would put
    # all of its users' jobs under one name, and show each of them the others'.
    Role.SERVICE: {
        Action.IDENTIFY_SELF: Reach.OWN,
        Action.ACT_FOR_USERS: Reach.ALL,
        Action.READ_FEED: Reach.ALL,
        Action.READ_PLATFORMS: Reach.OWN,
        Action.REVOKE_TOKENS: Reach.OWN,
    },
    Role.OPERATOR: dict.fromkeys(Action, Reach.ALL),
}


class Ownership(NamedTuple):
    """The facts about a job that decide who may see it. None of them ever changes."""

    user: str
    org: str | None
    kind: Kind
    sweep_id: str | None
    pipeline_id: str | None = None


class Owners(NamedTuple):
    """Selects the jobs that one user submitted, and those that some organisations pay for."""

    user: str
    orgs: frozenset[str] = frozenset()

    def cover(self, user: str | None, org: str | None) -> bool:
        return user == self.user or org in self.orgs


def require(principal: Principal, action: Action) -> Owners | None:
    """Return whose jobs the caller may do this with, or None for everybody's.

    Raise `Forbidden` if the caller may not do it at all.
    """
    match _reach(principal, action):
        case Reach.ALL:
            return None
        case Reach.MANAGED:
            return Owners(principal.user, principal.manages)
        case Reach.OWN:
            return Owners(principal.user)
    raise Forbidden(_denial(principal, action))


def grants(principal: Principal, action: Action) -> bool:
    """Return whether the caller may do this at all, if only with their own jobs."""
    return _reach(principal, action) is not None


def allows(
    principal: Principal, action: Action, user: str | None = None, org: str | None = None
) -> bool:
    """Return whether the caller may do this with what belongs to this user or organisation.

    With neither, return whether the caller may do it with everybody's.
    """
    if not grants(principal, action):
        return False
    owners = require(principal, action)
    return owners is None or owners.cover(user, org)


def allows_with_job(principal: Principal, action: Action, job: Ownership) -> bool:
    """Return whether the caller may do this with one job."""
    # A notebook prints its address and token, so whoever reads its log can open it.
    if action is Action.READ_LOGS and job.kind is Kind.NOTEBOOK:
        action = Action.OPEN_JOBS
    return allows(principal, action, job.user, job.org)


def may_use_secrets(principal: Principal, user: str | None) -> bool:
    """Return whether the caller may choose what runs with this user's secrets.

    Whoever chooses can have the values printed. So an operator may not, even when acting for them.
    """
    speaks_for_user = principal.on_behalf_of is None or principal.role is Role.SERVICE
    return principal.direct or (principal.user == user and speaks_for_user)


def _reach(principal: Principal, action: Action) -> Reach | None:
    return (_PLAIN_USER if principal.on_behalf_of else _GRANTS[principal.role]).get(action)


def _denial(principal: Principal, action: Action) -> str:
    name = quoted(principal.name)
    if principal.on_behalf_of:
        return f"{name} acts for {quoted(principal.on_behalf_of)}, and a user may not {action}"
    if principal.role is Role.SERVICE and action in _PLAIN_USER:
        return f"the service {name} may {action} only for a user; name one in {ON_BEHALF_HEADER}"
    return f"{name} has the role {principal.role}, which may not {action}"
