"""Maps Slurm's error numbers to PCM's errors.

The HTTP status that goes with a number changes between releases, so the number decides.
"""

from collections.abc import Set

from pcm.platforms.errors import (
    BadCredentials,
    NoCapacity,
    OutcomeUnknown,
    PlatformError,
    Rejected,
    Unreachable,
)

UNSPECIFIED = -1
NO_SUCH_JOB = 2017
ALREADY_ENDED = 2021
NO_SUCH_URL = 9006
NOTHING_FOUND = 9003

_NO_CONNECTION = 1800
_NOT_AUTHENTICATED = {1007, 9008}
# The exchange between slurmrestd and the controller failed, perhaps after the job was queued.
_COMMUNICATION_ERRORS = {*range(1000, 2000), 5003, 5004, 5005}
_NO_CAPACITY = {
    11: "the controller says to try again",
    2007: "the controller has as many jobs as it may",
    2016: "the nodes are busy",
    2050: "a limit of the account or QOS",
    2068: "the nodes are down or drained",
    2070: "the partition is drained or inactive",
    2101: "the partition is down",
    2105: "submissions are disabled",
}
_REJECTED = {*range(2000, 3000), 8000, *range(9000, 9300)}


def error_for(codes: Set[int], *, creating: bool) -> type[PlatformError]:
    """Return the class of error for a reply with these numbers. `creating` marks a submit."""
    if codes & _NOT_AUTHENTICATED:
        return BadCredentials
    if not creating or codes == {_NO_CONNECTION}:
        return Unreachable
    if codes & _COMMUNICATION_ERRORS:
        return OutcomeUnknown
    if codes & _NO_CAPACITY.keys():
        return NoCapacity
    return Rejected if codes & _REJECTED else OutcomeUnknown
