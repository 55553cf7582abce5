"""Maps Slurm's error numbers, from its `slurm_errno.h`, to PCM's errors.

The HTTP status that goes with a number changes between releases, so the number decides.
"""

from collections.abc import Set

from pcm.platforms.errors import (
    BadCredentials,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    QueueFull,
    QueueRejected,
    Rejected,
    Throttled,
    Unreachable,
)

UNSPECIFIED = -1
NO_SUCH_JOB = 2017
ALREADY_ENDED = 2021
OVER_A_LIMIT = 2050
NO_SUCH_URL = 9006
NOTHING_FOUND = 9003

_NOT_AUTHENTICATED = {1007, 6000, 6001, 6010, 9008}
# The controller turns these requests away unread, under its limit on each user's calls.
_RATE_LIMITED = {1804, 1805}
# No controller was reached, or only one that is standing by.
_NO_CONTROLLER = {1800, 2027, 2131}
# The exchange with the controller failed, or the controller did, perhaps after the job was queued.
_MAY_HAVE_QUEUED = {*range(1000, 2000), 2090, 5003, 5004, 5005}
_PLATFORM_FULL = {
    11: "the controller says to try again",
    2007: "the controller has as many jobs as it may",
    2019: "the controller cannot write the job to its disk",
    2020: "the controller says to try again later",
    2037: "the operation is disabled for now",
    2040: "the licences are in use",
    2056: "the reservation cannot be used now",
    2105: "submissions are disabled",
}
_QUEUE_FULL = {
    2016: "the nodes are busy",
    OVER_A_LIMIT: "a limit of the account or of a QOS, which may be the partition's",
    2059: "the ports are in use",
    2068: "the nodes are down or drained",
    2070: "the partition is drained or inactive",
    2074: "the account is under the QOS's usage threshold",
    2101: "the partition is down",
    2118: "the nodes are reserved for maintenance",
    2120: "the nodes are rebooting",
    2177: "no more nodes may be powered up",
}
_QUEUE_REJECTED = {
    2000: "there is no such partition",
    2002: "the user may not use the partition",
    2003: "the user's group may not use the partition",
    2004: "the nodes are not in the partition",
    2005: "too many cores",
    2006: "too many or too few nodes",
    2010: "the user is unknown, or is root in a partition that forbids that",
    2014: "no node is like that",
    2015: "the job is outside the partition's limits",
    2025: "the number of tasks",
    2044: "too much memory",
    2045: "the account, or the account with this partition",
    2051: "the time limit",
    2066: "the QOS, or the QOS with this partition",
    2069: "the number of cores",
    2072: "the cards",
    2115: "the resources",
    2119: "cards with and without a type",
    2167: "the user has no association with this partition",
    2178: "the topology",
    8000: "a site's plug-in wants a time limit",
}
# These are the controller's other refusals, and slurmrestd's of a request or its encoding.
_REJECTED = {*range(2000, 3000), *range(9000, 9400)}

_REMEDIES = {
    UNSPECIFIED: "A site's job_submit plug-in may have refused the job: see slurmctld's log",
    2010: "Check the platform's username",
    2029: "Check the platform's constraint",
    2045: "Check the platform's account",
    2051: "Give the job a max_runtime that the partition allows",
    2052: "Check the platform's reservation",
    2053: "Check the platform's reservation",
    2056: "Check the platform's reservation",
    2066: "Set the platform's qos to one that the user may use in this partition",
    8000: "Give the job a max_runtime",
}


def error_for(codes: Set[int], *, creating: bool) -> type[PlatformError]:
    """Return the class of error for a reply with these numbers. `creating` marks a submit."""
    if codes & _NOT_AUTHENTICATED:
        return BadCredentials
    if codes and codes <= _RATE_LIMITED:
        return Throttled
    if not creating or (codes and codes <= _NO_CONTROLLER):
        return Unreachable
    classes: tuple[tuple[Set[int], type[PlatformError]], ...] = (
        (_MAY_HAVE_QUEUED, OutcomeUnknown),
        (_PLATFORM_FULL.keys(), NoCapacity),
        (_QUEUE_FULL.keys(), QueueFull),
        (_QUEUE_REJECTED.keys(), QueueRejected),
        (_REJECTED, Rejected),
    )
    return next((error for numbers, error in classes if codes & numbers), OutcomeUnknown)


def remedy_for(codes: Set[int]) -> str | None:
    """Return what to do about a submit that failed with this one number, if PCM knows."""
    return _REMEDIES.get(min(codes)) if len(codes) == 1 else None
