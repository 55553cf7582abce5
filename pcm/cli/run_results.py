"""Ends a `pcm run`: waits for the jobs' outputs to be collected, and says what they are."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from pcm.cli.embedded_worker import EmbeddedWorker
from pcm.cli.formatting import format_count, format_metric
from pcm.cli.invocation import Invocation
from pcm.cli.job_text import describe_outputs
from pcm.cli.outages import Outage
from pcm.cli.output import Output
from pcm.domain.errors import PcmError

if TYPE_CHECKING:
    from pcm.domain.jobs.views import Job

PATIENCE_SECONDS = 30
"""How long to wait for a collection that has met an error, or that would go on without us."""

_PAUSE_SECONDS = 0.25
_JOBS_IN_A_REQUEST = 100
_METRICS_SHOWN = 10


def await_outputs(pcm: Invocation, workers: EmbeddedWorker, ended: Sequence["Job"]) -> list["Job"]:
    """Return the jobs once their outputs are collected, or once waiting is of no more use.

    Embedded workers end with the command, so it waits for them however long the copying takes.
    Ctrl-C ends the wait, and nothing else.
    """
    jobs, outage, hopeful_at = {job.id: job for job in ended}, Outage(pcm), time.monotonic()
    if not any(map(_is_collecting, ended)):
        return list(ended)
    try:
        with pcm.output.progress("collecting outputs"):
            while awaited := [job for job in jobs.values() if _is_collecting(job)]:
                # Those that have met an error go last, so that they keep no other from being read.
                awaited.sort(key=_has_met_error)
                if workers.needed and not _has_met_error(awaited[0]):
                    hopeful_at = time.monotonic()
                elif time.monotonic() - hopeful_at > PATIENCE_SECONDS:
                    break
                time.sleep(_PAUSE_SECONDS)
                try:
                    workers.start_if_needed()
                    read = pcm.client.get_many(job.id for job in awaited[:_JOBS_IN_A_REQUEST])
                    jobs |= {job.id: job for job in read}
                    outage.end()
                except PcmError as error:
                    outage.endure(error)
    except KeyboardInterrupt:
        pcm.output.note("exited before the outputs were collected")
    except PcmError as error:
        # The jobs have ended, so their outcome is still the command's.
        pcm.output.note(f"could not wait for the outputs: {error}")
    return list(jobs.values())


def print_results(output: Output, jobs: Sequence["Job"]) -> None:
    """Say on standard error what metrics and outputs the jobs have, and how to get them."""
    with_results = [job for job in jobs if _has_results(job)]
    if with_results and (sweep_id := with_results[0].sweep_id):
        _print_sweep_results(output, sweep_id, with_results)
        return
    for job in with_results:
        prefix = f"[{job.step}] " if job.step else ""
        if job.metrics:
            values = [f"{name}={format_metric(value)}" for name, value in job.metrics.items()]
            output.note(f"{prefix}metrics: {_first_few(values)}")
        if job.outputs:
            can_fetch = job.outputs.files or job.outputs.state in ("collecting", "failed")
            advice = f"; fetch them with `pcm download {job.id}`" if can_fetch else ""
            output.note(f"{prefix}outputs {describe_outputs(job.outputs)}{advice}")


def _print_sweep_results(output: Output, sweep_id: str, jobs: Sequence["Job"]) -> None:
    if names := list(dict.fromkeys(name for job in jobs for name in job.metrics)):
        output.note(
            f"metrics: {_first_few(names)}; compare them with `pcm sweep export {sweep_id}`,"
            f" or `pcm sweep best {sweep_id}` with --max NAME or --min NAME"
        )
    unready = sum(job.outputs.state != "ready" for job in jobs if job.outputs)
    caveat = f", {unready:,} of them not ready" if unready else ""
    output.note(
        f"outputs of {format_count(len(jobs), 'job')}{caveat}; fetch one's with `pcm download JOB`"
    )


def _is_collecting(job: "Job") -> bool:
    return job.outputs is not None and job.outputs.state == "collecting"


def _has_met_error(job: "Job") -> bool:
    return job.outputs is not None and job.outputs.message is not None


def _has_results(job: "Job") -> bool:
    outputs = job.outputs
    return bool(outputs and (outputs.files or outputs.message or outputs.state != "ready"))


def _first_few(texts: Sequence[str]) -> str:
    more = len(texts) - _METRICS_SHOWN
    return ", ".join(texts[:_METRICS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
