"""Stopping jobs under an exhausted budget, where the operator chose that."""

from pcm.domain.quota import Measure
from pcm.domain.reasons import Code, Reason
from pcm.services import metering
from pcm.services.changes import changing
from pcm.services.context import Context
from pcm.store import quotas, usage


def enforce(context: Context) -> None:
    with context.db.read() as tx:
        every = quotas.every(tx)
        if not any(quota.stop_running for quota in every):
            return
        accounts = metering.accounts(tx, every, ())
        over = {
            meter.job_id: Reason(Code.BUDGET_EXHAUSTED, f"{limit.describe()} is exhausted")
            for meter in usage.meters(tx)
            for limit in accounts.limits_on(meter.use)
            if limit.measure is Measure.BUDGET
            and limit.quota.stop_running
            and accounts.against(limit).spent >= limit.amount
        }
    if over:
        with changing(context) as changes:
            for job_id, life in changes.open(over).items():
                life.halt(over[job_id])
