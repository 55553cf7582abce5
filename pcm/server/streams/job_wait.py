"""Waits for a job to end or to be ready. The job is read again only when it has a new event."""

import asyncio
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from pcm.client.operations import MAX_WAIT_SECONDS
from pcm.domain.errors import WaitTimeout
from pcm.domain.jobs.views import Job
from pcm.server.operation_routes import CallersClient
from pcm.server.streams.feed_hub import FeedFollower, FeedHub


class WaitQuery(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    timeout: float = Field(
        default=30, ge=0, le=MAX_WAIT_SECONDS, description="How many seconds to wait at most."
    )
    until: Literal["ended", "ready"] = Field(default="ended", description="What to wait for.")

    def is_met_by(self, job: Job) -> bool:
        return job.state.final or (self.until == "ready" and job.ready)


async def wait(hub: FeedHub, follower: FeedFollower, job: Job, query: WaitQuery) -> Job:
    """Return the job once it is as the query asks, or raise `WaitTimeout`."""
    job_id = job.id
    with hub.serving(follower), suppress(TimeoutError):
        async with asyncio.timeout(query.timeout):
            while True:
                # The first reading covers whatever happened before the follower joined the hub.
                job = await hub.read_as(follower, lambda x: CallersClient(x).get(job_id))
                if query.is_met_by(job):
                    return job
                await follower.wait_for_news()
    why = f" ({job.reason.message})" if job.reason else ""
    raise WaitTimeout(f"timed out: the job {job.id} is still {job.state}{why}")
