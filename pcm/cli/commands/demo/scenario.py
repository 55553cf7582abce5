"""The demo's scenario, which submits jobs and makes one platform unreachable for a while."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from pcm.cli.commands.demo.sandbox import TRAINING, Sandbox
from pcm.cli.formatting import format_count
from pcm.domain.jobs.views import Job
from pcm.domain.states import JobState

_OUTAGE_PLATFORM = "octopus"
# The outage lasts long enough for the viewer to read its effect on the jobs.
_OUTAGE_SECONDS = 6

_FIRST_JOBS: Mapping[str, Mapping[str, object]] = {
    "resnet-50": {**TRAINING, "user": "alice", "platforms": _OUTAGE_PLATFORM},
    "bert-base": {**TRAINING, "user": "bob", "platforms": "openi"},
    "pangu-tune": {
        **TRAINING,
        "user": "bob",
        "platforms": "modelarts",
        "resources": {"accelerator": "NPU"},
    },
    "flaky-eval": {
        **TRAINING,
        "user": "alice",
        "platforms": "cloudbrain",
        "kind": "benchmark",
        "retries": 1,
    },
    "chat-api": {
        "user": "bob",
        "platforms": _OUTAGE_PLATFORM,
        "kind": "service",
        "model": "m1:V1",
        "service": {"framework": "pytorch"},
        "resources": {"card": "A100"},
    },
    "scratchpad": {
        "user": "alice",
        "platforms": "openi",
        "kind": "notebook",
        "code": "demo/master",
        "image": "img1",
        "resources": {"card": "V100"},
    },
}
_OUTAGE_JOBS: Mapping[str, Mapping[str, object]] = {
    "vit-large": {**TRAINING, "user": "alice", "platforms": _OUTAGE_PLATFORM},
    "yolo-v8": {
        **TRAINING,
        "user": "bob",
        "platforms": [_OUTAGE_PLATFORM, "c2net"],
        "strategy": "ordered",
    },
}


class Scenario:
    def __init__(self, sandbox: Sandbox, caption: Callable[[str], None]) -> None:
        self.jobs: dict[str, Job] = {}
        """The jobs by name, as of the last `refresh_jobs`."""
        self.succeeded = False
        self._client, self._emulators = sandbox.client, sandbox.emulators
        self._caption = caption

    def refresh_jobs(self) -> list[Job]:
        found = self._client.get_many(job.id for job in self.jobs.values())
        self.jobs = dict(zip(self.jobs, found, strict=True))
        return found

    def steps(self) -> Iterator[Callable[[], object]]:
        """Begin each step in turn, and yield a function that says whether the step is over."""
        self._caption("Starting the workers, which fetch each platform's specs.")
        yield lambda: all(each.synced_at for each in self._client.platforms())

        flaky, unreliable = self._emulators["cloudbrain"], self._emulators[_OUTAGE_PLATFORM]
        flaky.outcome = lambda job: "failed" if job is flaky.jobs()[0] else "succeeded"
        self._caption("Submitting training jobs, a flaky benchmark, a service and a notebook.")
        self._submit(_FIRST_JOBS)
        yield lambda: all(job.ready or job.state.final for job in self.jobs.values())

        self._caption(f"Outage: {_OUTAGE_PLATFORM} stops answering.")
        unreliable.faults.outage = True
        yield lambda: self._is_held(_OUTAGE_PLATFORM)

        self._caption(
            f"No job fails. vit-large waits for {_OUTAGE_PLATFORM}; yolo-v8 goes elsewhere."
        )
        self._submit(_OUTAGE_JOBS)
        back_at = time.monotonic() + _OUTAGE_SECONDS
        yield lambda: self.jobs["yolo-v8"].attempts and time.monotonic() > back_at

        self._caption(
            f"Recovery: {_OUTAGE_PLATFORM} is back, and the next probe will find that out."
        )
        unreliable.faults.outage = False
        yield lambda: not self._is_held(_OUTAGE_PLATFORM)

        self._caption(f"PCM catches up with {_OUTAGE_PLATFORM}, and sends it the job that waited.")
        yield lambda: all(job.state.final or job.kind.has_endpoint for job in self.jobs.values())

        self._caption("Stopping the service and the notebook.")
        self._client.stop_many([job.id for job in self.jobs.values()], by="the demo")
        yield lambda: all(job.state.final for job in self.jobs.values())
        self._summarise()

    def _submit(self, documents: Mapping[str, Mapping[str, object]]) -> None:
        jobs = self._client.submit_many({**each, "name": name} for name, each in documents.items())
        self.jobs.update(zip(documents, jobs, strict=True))

    def _is_held(self, name: str) -> bool:
        return any(each.name == name and each.held_since for each in self._client.platforms())

    def _summarise(self) -> None:
        """Check that PCM's attempts match the jobs that the emulators got, and show a summary."""
        states = Counter(job.state for job in self.jobs.values())
        attempts = [
            attempt.remote_name
            for job in self.jobs.values()
            for attempt in job.attempts
            if attempt.remote_id
        ]
        remote = [job.name for each in self._emulators.values() for job in each.jobs()]
        self.succeeded = sorted(remote) == sorted(attempts) and not states[JobState.FAILED]
        outcomes = ", ".join(f"{number} {state}" for state, number in states.most_common())
        self._caption(
            f"Done: {outcomes}. PCM made {format_count(len(attempts), 'attempt')};"
            f" the platforms got {format_count(len(remote), 'job')}."
        )
