"""What the adapter contract's tests know about a platform, and how they drive it.

A platform joins with one file in `tests/platforms/contract/subjects` that defines `SUBJECT`.
"""

import secrets
from collections.abc import Callable, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from pcm.domain import names
from pcm.platforms import AttemptState, Kind, Launch, NoSuchJob, RemoteJob, RemoteName, Site, Work
from pcm.platforms.registry import settings_class
from tests.support.stages import EmulatedStage
from tests.support.waiting import eventually

FEATURES = {
    "emulator": "the stage has an `emulator`, so jobs can be planted and requests counted",
    "faults": "the stage has `faults`",
    "queue": "a job waits until the stage starts it",
    "secret": "the settings hold a secret that the platform checks",
    "login": "the secret buys a token that expires",
    "log_files": "logs are read from files, with no call to the platform",
    "tidy": "the stage removes the jobs that a case leaves, so they need no stop",
    "workdir": "the stage can `run` a job, which may bring a workdir and leave outputs",
    "inputs": "such a job may also have inputs",
    "checkpoints": "such a job keeps its checkpoint, and may be given another",
    "job_secrets": "such a job may also have secrets",
}
FILE_FEATURES = frozenset({"workdir", "inputs", "checkpoints", "job_secrets"})


@dataclass(frozen=True, kw_only=True)
class Subject:
    stage: Callable
    """Takes an empty folder and pytest's `request`, and gives a context manager for a `Stage`."""
    works: Mapping[Kind, Work]
    """A job that the platform accepts, for each kind that the adapter offers."""
    features: frozenset[str] = frozenset()
    statuses: Mapping[Kind, Mapping[str, AttemptState | None]] = field(default_factory=dict)
    """Each status in the platform's protocol, and what it means."""
    unused_id: str = "k" + "0" * 31
    """A well-formed id that no job has."""
    page_size: int = 100
    """The most jobs that one list call returns."""
    lists_by_status: bool = True
    """Without that filter, finding every active job means reading each job's entry once."""
    lists_kinds: bool = True
    """A list's entries show which kind each job is."""
    text_logs: bool = False
    """Logs travel as JSON text, which has no place for bytes that are not UTF-8."""
    gives_log_tails: bool = False
    """The platform can give the end of a log without the rest."""
    trims_logs: bool = False
    """The platform drops white space from both ends of a log, until more text follows it."""
    trims_params: bool = False
    """The platform drops white space from both ends of a parameter's value."""
    refuses_duplicates: frozenset[Kind] = frozenset()
    """Kinds for which a name that is taken is refused, although the adapter does not rely on it."""
    marks: tuple = ()
    """For each of its cases, such as `pytest.mark.cluster`."""


def emulated(emulator_class):
    @contextmanager
    def stage(folder, request):
        with emulator_class(run_for=None, pending_for=None) as emulator:
            yield EmulatedStage(folder, emulator)

    return stage


class Rig:
    """An adapter connected to a stage, as a worker would use it."""

    def __init__(self, subject, stage, **settings):
        self.subject = subject
        self.stage = stage
        self.faults = stage.faults
        self.announced = []
        """The argument of each `before_request`."""
        self._installation = names.installation_id(secrets.randbits(64))
        self._created = []
        self._offers = None
        self.site = Site(
            name="east",
            prefix=names.remote_prefix(self._installation),
            home=stage.folder / "home",
            before_request=self._before_request,
        )
        self.on_request = lambda creating: None
        entry = stage.settings() | settings
        form = settings_class(entry["type"])
        self.secret = self.secret_file = None
        if name := next((name for name in form.secret_names() if name in entry), None):
            self.secret, self.secret_file = entry.pop(name), stage.folder / "secret"
            self.secret_file.write_text(self.secret)
            entry[f"{name}_file"] = str(self.secret_file)
        self.adapter = form.model_validate(entry).connect(self.site)

    @property
    def emulator(self):
        return self.stage.emulator

    def launch(self, work=None):
        work = work or self.stage.long_running(self.subject.works[Kind.TRAIN])
        self._offers = self._offers or self.adapter.specs().offers
        job_id = names.job_id(secrets.randbits(64))
        return Launch(
            name=names.remote_name(self._installation, job_id, 0, 0),
            job_id=job_id,
            replica=0,
            work=work,
            offer=next(offer for offer in self._offers if work.kind in offer.kinds),
            folder=str(self.stage.folder),
            scope=self.adapter.scope(),
        )

    def create(self, launch=None):
        launch = launch or self.launch()
        job = RemoteJob(id=self.adapter.create(launch).id, **vars(self.name_of(launch)))
        self._created.append(job)
        return job

    def running(self):
        job = self.create()
        self.stage.start(job)
        self.wait_for(job, AttemptState.RUNNING)
        return job

    def plant(self, phase, sent_at=None):
        """A job under our prefix, put straight into the emulator."""
        name = names.remote_name(self._installation, names.job_id(secrets.randbits(64)), 0, 0)
        sent_at = sent_at or datetime.now(UTC)
        record = self.emulator.add_job(name, phase, created_at=sent_at.timestamp())
        scope = self.adapter.scope()
        return RemoteJob(id=record.id, name=name, kind=Kind.TRAIN, sent_at=sent_at, scope=scope)

    def name_of(self, launch):
        kind, now = launch.work.kind, datetime.now(UTC)
        return RemoteName(name=launch.name, kind=kind, sent_at=now, scope=launch.scope)

    def poll(self, jobs):
        """Sightings by id: from the lists, and one by one for the jobs that those leave out."""
        seen = {sighting.id: sighting for sighting in self.adapter.statuses(jobs)}
        return seen | {job.id: self.adapter.status(job) for job in jobs if job.id not in seen}

    def wait_for(self, job, state):
        eventually(lambda: self.adapter.status(job).state == state)
        return self.adapter.status(job)

    def stop(self, job):
        """Repeat the stop until the job is over. Its last sighting, or None if it is gone."""

        def is_over():
            self.adapter.stop(job)
            return self.adapter.status(job).over

        with suppress(NoSuchJob):
            eventually(is_over)
            return self.adapter.status(job)

    def close(self):
        self.on_request = lambda creating: None
        try:
            if self.faults:
                self.faults.clear()
            if self.subject.features.isdisjoint({"emulator", "tidy"}):
                for job in self._created:
                    self.stop(job)
        finally:
            self.adapter.close()

    def _before_request(self, creating):
        self.announced.append(creating)
        self.on_request(creating)
