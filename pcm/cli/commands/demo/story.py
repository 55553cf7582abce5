"""What happens in the demo. It submits jobs and cuts a platform off; PCM does the rest."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping

from pcm.cli.cells import counted
from pcm.cli.commands.demo.sandbox import TRAINING, Sandbox
from pcm.domain.jobs.views import Job
from pcm.domain.states import JobState

_VICTIM = "octopus"
_NOTEBOOK = "scratchpad"
# Long enough to read what it did to the jobs.
_OUTAGE_SECONDS = 6

_FIRST_JOBS: Mapping[str, Mapping[str, object]] = {
    "resnet-50": {**TRAINING, "user": "alice", "platforms": _VICTIM},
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
        "platforms": _VICTIM,
        "kind": "service",
        "model": "m1:V1",
        "service": {"framework": "pytorch"},
        "resources": {"card": "A100"},
    },
    _NOTEBOOK: {
        "user": "alice",
        "platforms": "openi",
        "kind": "notebook",
        "code": "demo/master",
        "image": "img1",
        "resources": {"card": "V100"},
    },
}
_DURING_THE_OUTAGE: Mapping[str, Mapping[str, object]] = {
    "vit-large": {**TRAINING, "user": "alice", "platforms": _VICTIM},
    "yolo-v8": {**TRAINING, "user": "bob", "platforms": [_VICTIM, "c2net"], "strategy": "ordered"},
}


class Story:
    def __init__(self, box: Sandbox, say: Callable[[str], None], *, keep: bool) -> None:
        self.jobs: dict[str, Job] = {}
        """By name, as they were at the last `look`."""
        self.went_well = False
        self._client, self._emulators = box.client, box.emulators
        self._say, self._keep = say, keep

    @property
    def notebook(self) -> Job:
        return self.jobs[_NOTEBOOK]

    def look(self) -> list[Job]:
        found = self._client.get_many(job.id for job in self.jobs.values())
        self.jobs = dict(zip(self.jobs, found, strict=True))
        return found

    def scenes(self) -> Iterator[Callable[[], object]]:
        """Begins each scene, and yields the condition that ends it."""
        self._say("Starting the workers, which fetch each platform's specs.")
        yield lambda: all(each.synced_at for each in self._client.platforms())

        flaky, victim = self._emulators["cloudbrain"], self._emulators[_VICTIM]
        flaky.outcome = lambda job: "failed" if job is flaky.jobs()[0] else "succeeded"
        self._say("Submitting training jobs, a flaky benchmark, a service and a notebook.")
        self._submit(_FIRST_JOBS)
        yield lambda: all(job.ready or job.state.final for job in self.jobs.values())

        self._say(f"Outage: {_VICTIM} stops answering.")
        victim.faults.outage = True
        yield lambda: self._is_held(_VICTIM)

        self._say(f"No job fails for it. vit-large waits for {_VICTIM}; yolo-v8 goes elsewhere.")
        self._submit(_DURING_THE_OUTAGE)
        back_at = time.monotonic() + _OUTAGE_SECONDS
        yield lambda: self.jobs["yolo-v8"].attempts and time.monotonic() > back_at

        self._say(f"Recovery: {_VICTIM} is back, and the next probe will find that out.")
        victim.faults.outage = False
        yield lambda: not self._is_held(_VICTIM)

        self._say(f"PCM catches up with {_VICTIM}, and sends it the job that waited.")
        yield lambda: all(job.state.final or job.kind.has_endpoint for job in self.jobs.values())

        if not self._keep:
            self._say("Stopping the service and the notebook.")
            self._client.stop_many([job.id for job in self.jobs.values()], by="the demo")
            yield lambda: all(job.state.final for job in self.jobs.values())
        self._sum_up()

    def _submit(self, documents: Mapping[str, Mapping[str, object]]) -> None:
        jobs = self._client.submit_many({**each, "name": name} for name, each in documents.items())
        self.jobs.update(zip(documents, jobs, strict=True))

    def _is_held(self, name: str) -> bool:
        return any(each.name == name and each.held_since for each in self._client.platforms())

    def _sum_up(self) -> None:
        """Sets PCM's record against the emulators' own."""
        states = Counter(job.state for job in self.jobs.values())
        attempts = [
            x.remote_name for job in self.jobs.values() for x in job.attempts if x.remote_id
        ]
        remote = [job.name for each in self._emulators.values() for job in each.jobs()]
        self.went_well = sorted(remote) == sorted(attempts) and not states[JobState.FAILED]
        outcomes = ", ".join(f"{number} {state}" for state, number in states.most_common())
        self._say(
            f"Done: {outcomes}. PCM made {counted(len(attempts), 'attempt')};"
            f" the platforms got {counted(len(remote), 'job')}."
        )
