"""What Kubernetes and Volcano do with the containers that Octopus asks for."""

from pcm.emulators.jobs import Job

MAX_RUNS = 3
"""Volcano fails a job when it would restart it for the third time."""


def volcano_variables(job_id: str, role: int, replica: int, counts: list[int]) -> dict[str, str]:
    """Return the variables that Volcano adds to a replica. `counts` has each role's replicas."""
    variables = {"VC_TASK_INDEX": str(replica), "VC_TASK_NAME": f"task{role}"}
    for index, count in enumerate(counts):
        hosts = (f"{job_id}-task{index}-{each}.{job_id}" for each in range(count))
        variables[f"VC_TASK{index}_HOSTS"] = ",".join(hosts)
        variables[f"VC_TASK{index}_NUM"] = str(count)
    return variables


def fail_pod(job: Job, *, of_main_role: bool) -> None:
    """Fail one of a running job's pods. Unless that is the main role's, the job starts again."""
    runs = sum(change.phase == "running" for change in job.history)
    if of_main_role or runs >= MAX_RUNS:
        job.finish("failed")
    else:
        job.requeue()
