"""A run's figures and violations, as text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median

from benchmarks.chaos.evidence import Evidence
from benchmarks.chaos.judge import DerivedState, Rule
from benchmarks.chaos.schedule import Kind

_EXAMPLES = 5


def report(evidence: Evidence, verdict: DerivedState) -> Iterator[str]:
    yield f"Jobs: {_tally(claim.state for claim in evidence.claims)}"
    yield f"Remote jobs: {_tally(remote.platform for remote in evidence.remotes)}"
    aimed = [blow.on_target for blow in evidence.blows if blow.fault.moment]
    yield f"Blows aimed at a create: {len(aimed)}, of which {sum(aimed)} met one"
    copies = Counter(remote.name for remote in evidence.remotes)
    for label, twins in (("Unavoidable twins", True), ("Creates after their attempt's end", False)):
        phases = (x.phase for x in verdict.unavoidable if (copies[x.name] > 1) is twins)
        yield f"{label}: {_tally(phases)}"
    peaks = (f"{quota.subject} {peak} of {quota.amount}" for quota, peak in verdict.peaks.items())
    yield f"Quotas at their fullest: {', '.join(peaks)}"
    yield ""
    yield f"{'Seconds to resume':22}{'faults':>8}{'median':>8}{'worst':>8}{'by clock':>10}"
    for kind in Kind:
        yield _row(kind, [kind], evidence, verdict)
    yield _row("all", list(Kind), evidence, verdict)
    yield ""
    for rule in Rule:
        broken = [each.detail for each in verdict.violations if each.rule is rule]
        yield f"{f'{len(broken)} AGAINST' if broken else 'ok':>12}  {rule}"
        yield from (f"{'':16}{detail}" for detail in broken[:_EXAMPLES])


def _row(label: str, kinds: list[Kind], evidence: Evidence, verdict: DerivedState) -> str:
    row = f"{label:22}{sum(blow.fault.kind in kinds for blow in evidence.blows):8}"
    if measured := [each for each in verdict.recoveries if each.blow.fault.kind in kinds]:
        seconds = [each.seconds for each in measured]
        elapsed = max(each.elapsed for each in measured)
        row += f"{median(seconds):8.1f}{max(seconds):8.1f}{elapsed:10.1f}"
    return row


def _tally(words: Iterable[str]) -> str:
    counts = Counter(words)
    parts = ", ".join(f"{count} {word}" for word, count in sorted(counts.items()))
    return f"{counts.total()} ({parts})" if counts else "0"
