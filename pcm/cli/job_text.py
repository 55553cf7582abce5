"""Describes a job's state, one of its attempts, or what it gets, in one line."""

from typing import TYPE_CHECKING

from pcm.cli.formatting import format_count
from pcm.domain.quantities import format_size

if TYPE_CHECKING:
    from pcm.domain.catalogue.specs import Allocation, Spec
    from pcm.domain.jobs.views import Attempt
    from pcm.domain.transfers.outputs import OutputSummary

# The platform types whose names are not simply capitalised.
_TYPE_NAMES = {
    "c2net": "C2Net",
    "cloudbrain": "CloudBrain",
    "local": "local",
    "modelarts": "ModelArts",
    "openi": "OpenI",
}


def describe_state(state: str, where: str, reason: str | None) -> str:
    """Return text such as "pending on east: no free node". `where` is "" or like " on east".

    A reason that begins with the state, such as "failed on east: exit code 2", is returned alone.
    One that begins with the platform, such as "east: no free node", loses that prefix.
    """
    if not reason:
        return f"{state}{where}"
    if reason.startswith(f"{state} "):
        return reason
    platform = where.removeprefix(" on ")
    return f"{state}{where}: {reason.removeprefix(f'{platform}: ')}"


def describe_attempt(attempt: "Attempt", platform_type: str | None) -> str:
    """Return text such as "failed on hpc (Slurm job 2, FAILED): exit code 2; 4 CPU, 8Gi".

    `platform_type` is None for a platform that is no longer registered.
    """
    system = (
        _TYPE_NAMES.get(platform_type, platform_type.capitalize()) if platform_type else "remote"
    )
    # Until the platform has answered a create, the remote job has only the name that PCM chose.
    remote = (
        f"{system} job {attempt.remote_id}" if attempt.remote_id else f"named {attempt.remote_name}"
    )
    if attempt.remote_state not in (None, attempt.state):
        remote += f", {attempt.remote_state}"
    state = f"{attempt.state} on {attempt.platform}"
    text = f"{state} ({remote})"
    if attempt.reason and attempt.reason.message != state:
        detail = attempt.reason.message.removeprefix(f"{state}: ")
        text += ": " + detail.removeprefix(f"{attempt.platform}: ")
    if attempt.spec is None:
        return text
    return f"{text}; {describe_allocation(attempt.spec, attempt.allocation, platform_type)}"


def describe_outputs(outputs: "OutputSummary") -> str:
    """Return text such as "ready: 3 files, 1.5 GiB" or "failed: hpc: permission denied"."""
    size = f"{format_count(outputs.files, 'file')}, {format_size(outputs.bytes)}"
    details = "; ".join(filter(None, (size if outputs.state == "ready" else "", outputs.message)))
    return f"{outputs.state}: {details}" if details else outputs.state


def describe_allocation(
    spec: "Spec", allocation: "Allocation | None", platform_type: str | None
) -> str:
    """Return text such as "1 x A100, 4 CPU, 8Gi, partition gpu"."""
    spec = spec.given(allocation)
    queue = "partition" if platform_type == "slurm" else "queue"
    return f"{spec.describe()}, {queue} {spec.queue}" if spec.queue else spec.describe()
