"""Formats a run's figures and violations as lines of text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from statistics import median

from benchmarks.chaos.checker import CheckResult, Rule
from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.limits import Setting
from benchmarks.chaos.load import THROUGH_SERVERS
from benchmarks.chaos.schedule import IN_TRANSFERS, ON_SERVERS, ON_WORKERS, FaultKind, Moment
from benchmarks.chaos.transfer_checks import abandoned_files

_EXAMPLES = 5


def report(evidence: Evidence, result: CheckResult) -> Iterator[str]:
    yield f"Jobs: {_count_by_value(reported.state for reported in evidence.reported_jobs)}"
    yield f"Remote jobs: {_count_by_value(remote.platform for remote in evidence.remotes)}"
    aimed = [
        x for x in evidence.injected_faults if x.fault.moment not in (Moment.ANY, *IN_TRANSFERS)
    ]
    for target, kinds in (("a create", ON_WORKERS), ("a request", ON_SERVERS)):
        hits = [x.hit for x in aimed if x.fault.kind in kinds]
        yield f"Faults aimed at {target}: {len(hits)}, of which {sum(hits)} hit one"
    yield from _servers(evidence)
    yield from _transfers(evidence)
    copies = Counter(remote.name for remote in evidence.remotes)
    for label, duplicates in (
        ("Unavoidable duplicates", True),
        ("Creates after their attempt's end", False),
    ):
        phases = (x.phase for x in result.unavoidable if (copies[x.name] > 1) is duplicates)
        yield f"{label}: {_count_by_value(phases)}"
    failed = (x.reason or "" for x in evidence.reported_jobs if x.state == "failed")
    yield f"Failed jobs: {_count_by_value(failed)}"
    yield from _limits(result)
    yield f"Longest wait without a cause: {result.longest_idle_wait:.1f} s"
    yield ""
    yield f"{'Seconds to resume':22}{'faults':>8}{'median':>8}{'worst':>8}{'by clock':>10}"
    for kind in FaultKind:
        yield _row(kind, [kind], evidence, result)
    yield _row("all", list(FaultKind), evidence, result)
    yield ""
    for rule in Rule:
        broken = [each.detail for each in result.violations if each.rule is rule]
        yield f"{f'{len(broken)} FAILED' if broken else 'ok':>12}  {rule}"
        yield from (f"{'':16}{detail}" for detail in broken[:_EXAMPLES])


def _servers(evidence: Evidence) -> Iterator[str]:
    """Yield what the servers' callers went through, since a run with no repeats proves little."""
    jobs = [each for each in evidence.planned_jobs if each.channel in THROUGH_SERVERS]
    keyless = sum(not each.has_key for each in jobs)
    yield f"Jobs sent through the servers: {len(jobs)}, of which {keyless} had no key"
    calls = evidence.server_calls
    yield f"Calls to the servers: {_count_by_value(each.action for each in calls)}"
    causes = (f"after {status or 'no reply'}" for each in calls for status in each.statuses[:-1])
    yield f"Requests that the client repeated: {_count_by_value(causes)}"
    failures = (str(x.last_status or "no reply") for x in calls if not x.acknowledged)
    yield f"Calls that ended in an error: {_count_by_value(failures)}"
    lost = sum(x.hit and x.fault.moment is Moment.AFTER_COMMIT for x in evidence.injected_faults)
    yield f"Kills between the commit and the reply of a submit with no key: {lost}"
    followed = evidence.followed
    streams = followed.statuses.count(HTTPStatus.OK)
    yield f"Events followed: {len(followed.event_ids)}, over {streams} connections"


def _transfers(evidence: Evidence) -> Iterator[str]:
    """Yield how many files moved, and how many transfers were really interrupted."""
    planned, runs = evidence.planned_jobs, evidence.executions
    jobs = [each for each in planned if each.project]
    remote = sum(each.channel in THROUGH_SERVERS for each in jobs)
    yield f"Jobs with files: {len(jobs)}, of which {remote} went through the servers"
    yield f"Runs with files: {len(runs)}, of which {sum(bool(x.inputs) for x in runs)} had inputs"
    resumed = (planned[each.job_number] for each in runs if each.checkpoint)
    places = ("on another platform" if each.moves else "on the same platform" for each in resumed)
    yield f"Retries that found a checkpoint: {_count_by_value(places)}"
    yield f"Collections: {_count_by_value(each.folder for each in evidence.collections)}"
    yield f"Downloads: {len(evidence.downloads)}"
    yield f"Runs of the schedule: {len(evidence.scheduled.submitted_at)}"
    aimed = [each for each in evidence.injected_faults if each.fault.moment in IN_TRANSFERS]
    hits = _count_by_value(each.fault.moment.name.lower() for each in aimed if each.hit)
    yield f"Faults aimed at a transfer: {len(aimed)}, of which {hits} hit one"
    abandoned = len(list(abandoned_files(evidence)))
    yield f"Files in storage: {len(evidence.stored)}, of which {abandoned} are from abandoned tries"


def _limits(result: CheckResult) -> Iterator[str]:
    """Yield how near the load came to each limit, since one that it never reached proves little."""
    sweeps = []
    for limit, peak in result.peaks.items():
        if limit.setting is Setting.MAX_PARALLEL:
            sweeps.append(peak >= limit.amount)
        else:
            unit = "cards" if limit.of_cards else "jobs"
            yield f"Peak use of {limit.describe()}: {peak} of {limit.amount} {unit}"
    yield f"Sweeps that reached their max_parallel: {sum(sweeps)} of {len(sweeps)}"
    stopping = []
    for budget, used in result.spending.items():
        if budget.stop_running:
            stopping.append(used >= budget.amount)
        else:
            yield f"Peak use of {budget.subject}'s budget: {used:.2f} of {budget.amount:.2f}"
    yield f"Budgets with stop_running that ran out: {sum(stopping)} of {len(stopping)}"


def _row(label: str, kinds: list[FaultKind], evidence: Evidence, result: CheckResult) -> str:
    row = (
        f"{label:22}{sum(injected.fault.kind in kinds for injected in evidence.injected_faults):8}"
    )
    if measured := [each for each in result.recoveries if each.injected.fault.kind in kinds]:
        seconds = [each.seconds for each in measured]
        elapsed = max(each.elapsed for each in measured)
        row += f"{median(seconds):8.1f}{max(seconds):8.1f}{elapsed:10.1f}"
    return row


def _count_by_value(words: Iterable[str]) -> str:
    counts = Counter(words)
    parts = ", ".join(f"{count} {word}" for word, count in sorted(counts.items()))
    return f"{counts.total()} ({parts})" if counts else "0"
