"""Stopping jobs under an exhausted budget, where the operator chose that."""

from collections.abc import Sequence

from pcm.domain.billing.quota import Quota
from pcm.domain.reasons import Code, Reason
from pcm.services.shared import metering
from pcm.services.shared.changes import changing
from pcm.services.shared.context import Context
from pcm.services.shared.error_isolation import write_bisecting
from pcm.store import quotas, usage
from pcm.store.database import Lock, Transaction


def enforce(context: Context) -> None:
    with context.db.read() as tx:
        every = quotas.every(tx)
        over = _over_budget(tx, every)

    def halt(job_ids: Sequence[str]) -> None:
        with changing(context) as changes:
            # No job is stopped after its budget has been raised. The next tick judges afresh.
            changes.tx.lock(Lock.PLACEMENT)
            if quotas.every(changes.tx) == every:
                for job_id, lifecycle in changes.open(job_ids).items():
                    lifecycle.request_end(over[job_id])

    write_bisecting(halt, list(over))


def _over_budget(tx: Transaction, every: list[Quota]) -> dict[str, Reason]:
    if not any(quota.stop_running for quota in every):
        return {}
    quota_checker = metering.quota_checker(tx, every, ())
    return {
        meter.job_id: Reason(Code.BUDGET_EXHAUSTED, f"{limit.describe()} is exhausted")
        for meter in usage.meters(tx)
        if not meter.stopping
        for limit in quota_checker.limits_on(meter.use)
        if limit.stop_running and quota_checker.against(limit).spent >= limit.amount
    }
