"""Waiting jobs for tests of placement that need no database."""

from datetime import UTC, datetime

from pcm.domain.placement.fairness import Claimant, Payer


def claimant(job_id="job", **fields):
    usual = Claimant(
        job_id, 0, Payer(None, "alice"), 0, False, datetime.max.replace(tzinfo=UTC), None
    )
    return usual._replace(**fields)
