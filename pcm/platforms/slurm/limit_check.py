"""Finds out whether a job that was just submitted breaks a limit, and so would never start.

By default Slurm does not refuse such a job. It queues the job, and its scheduler gives the reason a
few seconds later. PCM then cancels the job, so that the job can go to another partition.
"""

import time
from contextlib import suppress

from pcm.platforms.contract import Launch
from pcm.platforms.errors import PlatformError
from pcm.platforms.slurm.api import Api
from pcm.platforms.slurm.jobs import Job, read_job, remote_name
from pcm.platforms.slurm.limits import Associations, Policy, QosList
from pcm.platforms.slurm.resources import Partition
from pcm.platforms.slurm.settings import SlurmSettings
from pcm.platforms.slurm.specs import read_cluster
from pcm.platforms.slurm.submission import demand_of
from pcm.platforms.slurm.waiting_reasons import explain, is_permanent

# Slurm's scheduler looks at a new job within its batch_sched_delay, which is 3 s by default.
_SECONDS_TO_WAIT_FOR_REASON = 10
_SECONDS_BETWEEN_LOOKS = 0.25
_SECONDS_TO_KEEP_LIMITS = 60


class LimitCheck:
    def __init__(self, api: Api, settings: SlurmSettings) -> None:
        self._api = api
        self._settings = settings
        self._policy = Policy()
        self._partitions: dict[str, Partition] = {}
        self._stale_at = time.monotonic()

    def read_policy(self) -> Policy:
        """Return slurmdbd's limits. Jobs run without slurmdbd, so its last answer will also do."""
        username = self._settings.username
        with suppress(PlatformError):
            if qos := self._api.accounting("qos", {}, QosList):
                listed = self._api.accounting("associations", {"user": username}, Associations)
                associations = listed.associations if listed else []
                self._policy = Policy(
                    all_qos=qos.qos,
                    associations=[x for x in associations if x.user.lower() == username.lower()],
                    account=self._settings.account,
                    qos=self._settings.qos,
                )
        return self._policy

    def account_limit_broken_by(self, launch: Launch) -> str | None:
        """Return a limit of the account or QOS that the job breaks by itself, or None."""
        self._read_limits()
        partition = self._partitions.get(launch.offer.queue)
        return self._policy.objection(partition, demand_of(launch)) if partition else None

    def withdraw_if_over_limit(self, launch: Launch, job_id: str) -> str | None:
        """Cancel the job if Slurm says that it will never start, and return why.

        Return None unless Slurm has confirmed that the job is cancelled and never had a node. The
        caller then follows the job like any other.
        """
        with suppress(PlatformError):
            if why := self._why_never(launch, job_id):
                # The cancel may have worked even if its reply is lost, so the record decides.
                with suppress(PlatformError):
                    self._api.cancel(job_id)
                job = self._job(launch, job_id)
                if job.state_words == ["CANCELLED"] and job.never_ran:
                    return self._api.clean(why)
        return None

    def _why_never(self, launch: Launch, job_id: str) -> str | None:
        reason = self._waiting_reason(launch, job_id)
        # A wait for every job would slow a sweep down, so only a suspect job is waited for.
        if reason == "None" and self._seems_over_limit(launch):
            deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_REASON
            while reason == "None" and time.monotonic() < deadline:
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                reason = self._waiting_reason(launch, job_id)
        if is_permanent(reason):
            return explain(reason, int(job_id))
        # A limit on all of a user's jobs has one reason for too many jobs and for too large a job.
        if reason.startswith(("QOS", "Assoc")) and self._seems_over_limit(launch):
            limit = self.account_limit_broken_by(launch)
            return limit and f"{reason}: {limit}"
        return None

    def _seems_over_limit(self, launch: Launch) -> bool:
        """Judge by recently read limits. Only Slurm knows which of them it enforces."""
        if time.monotonic() >= self._stale_at:
            self._read_limits()
        partition, demand = self._partitions.get(launch.offer.queue), demand_of(launch)
        if partition is None:
            return False
        pairs = (
            (demand.minutes, partition.max_minutes),
            (demand.per_node.get("mem"), partition.max_memory),
        )
        over_partition = any(asked and most and asked > most for asked, most in pairs)
        return over_partition or self._policy.objection(partition, demand) is not None

    def _read_limits(self) -> None:
        with suppress(PlatformError):
            found = read_cluster(self._api.partitions(), (), None).partitions
            self._partitions = {name: partition for name, (partition, _) in found.items()}
        self.read_policy()
        self._stale_at = time.monotonic() + _SECONDS_TO_KEEP_LIMITS

    def _waiting_reason(self, launch: Launch, job_id: str) -> str:
        """Return nothing unless the job is pending. Slurm says `None` until it has a reason."""
        job = self._job(launch, job_id)
        return job.reason or "None" if job.state_words == ["PENDING"] else ""

    def _job(self, launch: Launch, job_id: str) -> Job:
        for record in self._api.job(job_id):
            if remote_name(record) == launch.name:
                return read_job(record, launch.name)
        raise PlatformError(f"Slurm has no job {job_id} named {launch.name}")
