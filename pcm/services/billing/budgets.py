"""Stops running jobs when a budget that has `stop_running` set is exhausted."""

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
    """Request the end of every job that an exhausted `stop_running` budget applies to."""
    with context.db.read() as tx:
        all_quotas = quotas.every(tx)
        stop_reasons = _jobs_over_budget(tx, all_quotas)

    def request_stops(job_ids: Sequence[str]) -> None:
        with changing(context) as changes:
            # Quotas change only under this lock, so no job is stopped after its budget was raised.
            # If they have changed since they were read, the next tick checks again.
            changes.tx.lock(Lock.PLACEMENT)
            if quotas.every(changes.tx) == all_quotas:
                for job_id, lifecycle in changes.open(job_ids).items():
                    lifecycle.request_end(stop_reasons[job_id])

    write_bisecting(request_stops, list(stop_reasons))


def _jobs_over_budget(tx: Transaction, all_quotas: list[Quota]) -> dict[str, Reason]:
    """Return the reason to stop each job that is over such a budget and not yet stopping."""
    if not any(quota.stop_running for quota in all_quotas):
        return {}
    quota_checker = metering.quota_checker(tx, all_quotas, ())
    return {
        meter.job_id: Reason(Code.BUDGET_EXHAUSTED, f"{limit.describe()} is exhausted")
        for meter in usage.priced_attempts(tx)
        if not meter.stopping
        for limit in quota_checker.limits_on(meter.use)
        if limit.stop_running and quota_checker.usage_against(limit).spent >= limit.amount
    }
