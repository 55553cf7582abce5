"""Explains the reasons for which Slurm accepts a job, but does not start it until someone acts."""

import re

_RESUBMIT = "Submit the job again"
# With these reasons the partition will never start the job, unless the site changes its settings.
_PERMANENT = {
    r"PartitionTimeLimit|(QOS|Assoc)MaxWallDurationPerJobLimit": (
        f"it asks for more time than is allowed. {_RESUBMIT} with a shorter max_runtime"
    ),
    r"(QOS|Assoc)Max\w+MinutesPerJob(Limit)?": (
        f"its size times its time is over a limit. {_RESUBMIT} with a shorter max_runtime or "
        "smaller resources"
    ),
    r"(QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|MaxMemPerLimit": (
        f"it is larger than one job may be. {_RESUBMIT} with smaller resources, or ask the "
        "operator for another qos"
    ),
    r"QOSMin\w+": (
        f"it is smaller than the QOS allows. {_RESUBMIT} with larger resources, or ask the "
        "operator to unshelve the spec"
    ),
    r"PartitionNodeLimit": (
        f"the partition does not allow that many nodes, or has too few in service. {_RESUBMIT} "
        "with other resources.nodes"
    ),
    r"PartitionConfig": (
        f"it is outside the partition's limits. {_RESUBMIT} with smaller resources or a shorter "
        "max_runtime, or check the platform's account and qos"
    ),
    r"BadConstraints": (
        f"no node that it may use is large enough. {_RESUBMIT} with smaller resources, or check "
        "the platform's constraint"
    ),
    r"InvalidAccount|AccountNotAllowed": (
        "its account may not run here. Correct the platform's account, and submit the job again"
    ),
    r"InvalidQOS|QOSNotAllowed": (
        "its QOS may not run here. Correct the platform's qos, and submit the job again"
    ),
}
_REMEDIES = _PERMANENT | {
    r"Reservation(Deleted|Invalid)": (
        "its reservation is gone. Correct the platform's reservation, and submit the job again"
    ),
    r"(QOS|Assoc)Grp(\w+(?<!Run)Minutes(Limit)?|WallLimit)": (
        "the allocation has too little time left for it. Ask the cluster's administrator for more"
    ),
    r"Partition(Down|Inactive)": "the partition is closed until the administrator opens it",
    r"JobHeldUser": "it is held. Run `scontrol release {id}` on the cluster, or stop it",
    r"JobHeldAdmin|JobHoldMaxRequeue|.*requeued.held.*": (
        "it is held. Ask the cluster's administrator to run `scontrol release {id}`, or stop it"
    ),
}


def is_permanent(reason: str) -> bool:
    """Return whether the reason says that the job itself does not suit its partition."""
    return any(re.fullmatch(pattern, reason) for pattern in _PERMANENT)


def explain(reason: str, job_id: int) -> str:
    """Return Slurm's reason, followed by a remedy if waiting alone will not start the job."""
    for pattern, remedy in _REMEDIES.items():
        if re.fullmatch(pattern, reason):
            return f"{reason}: {remedy.format(id=job_id)}"
    return reason
