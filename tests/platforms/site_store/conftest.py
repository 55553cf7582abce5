import secrets
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from io import BytesIO
from types import SimpleNamespace

import pytest

from pcm.domain.transfers.files import File, chunks
from pcm.domain.transfers.outputs import Folder
from pcm.platforms import Inbound, Kind, NotReady, Work, patience
from tests.support import site_stores
from tests.support.contract import Rig, Subject
from tests.support.stages import EmulatedStage
from tests.support.waiting import eventually

WORK = Work(image="registry.example.test/ml/torch:2.1", command="true")


def files_of(contents):
    """Return `Files`. A name that ends in `.sh` can be run, and one in `/` is a folder."""
    return lambda: (
        File(path.rstrip("/"), BytesIO(data), len(data), path.endswith(".sh"), path.endswith("/"))
        for path, data in contents.items()
    )


class SiteRig(Rig):
    files_of = staticmethod(files_of)

    def prepare(self, workdir=None, inputs=None, checkpoint=None, after=None, **fields):
        """Return a launch and its files. With `after`, it is the run that follows that launch."""
        work = replace(WORK, workdir=workdir is not None, inputs=tuple(inputs or ()), **fields)
        launch = replace(self.launch(work), run=0, run_name=f"pcm{secrets.token_hex(12)}"[:26])
        if after:
            launch = replace(launch, job_id=after.job_id, run=after.run + 1)
        return launch, Inbound(
            workdir=None if workdir is None else files_of(workdir),
            inputs={name: files_of(each) for name, each in (inputs or {}).items()},
            checkpoint=None if checkpoint is None else files_of(checkpoint),
        )

    def staged(self, *contents, **options):
        launch, files = self.prepare(*contents, **options)
        return replace(launch, staged=self.adapter.stage(launch, files))

    def run_created(self, job):
        return site_stores.run(self.emulator, job.id)

    def run(self, launch, **variables):
        """Create the job and run its command. Return the job, and the emulator's record of it."""
        job = self.create(launch)
        return job, site_stores.run(self.emulator, job.id, **variables)

    def ended(self, launch, files):
        job = self.create(launch)
        self.emulator.write_output(job.id, files)
        self.emulator.finish(job.id)
        return job

    def collect_once(self, job, launch, folder=Folder.OUTPUT):
        return {
            each.path: b"".join(chunks(each.data)) if isinstance(each, File) else each.why
            for each in self.adapter.collect(job, launch, folder)
        }

    def collect(self, *arguments):
        def try_once():
            with suppress(NotReady):
                return [self.collect_once(*arguments)]

        return eventually(try_once)[0]

    def objects(self, folder="site/pcm"):
        """Return the files in the store, by their paths below the folder."""
        return self.emulator.store.read_folder(self.bucket, folder)


@pytest.fixture
def connect(tmp_path, object_store, bucket):
    """Return a function that builds a rig, on a new emulator or on that of the rig `beside`.

    A setting that is None is left out.
    """
    subject = Subject(stage=None, features=frozenset({"emulator"}), works={Kind.TRAIN: WORK})
    with ExitStack() as stack:

        def connect(site, beside=None, **settings):
            emulator = beside.emulator if beside else None
            if emulator is None:
                emulator = stack.enter_context(site_stores.emulator_of(site, object_store, bucket))
            folder = tmp_path / secrets.token_hex(4)
            folder.mkdir()
            settings = site_stores.store_settings(site, object_store, bucket) | settings
            stage = EmulatedStage(folder, emulator)
            entry = stage.settings() | settings
            stage.settings = lambda: {key: value for key, value in entry.items() if value}
            rig = SiteRig(subject, stage)
            rig.bucket = bucket
            return stack.enter_context(closing(rig))

        yield connect


@pytest.fixture
def clock(monkeypatch):
    """Stop the clock by which adapters wait for late files. A test moves its `now`."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(patience, "time", clock)
    return clock


@pytest.fixture(params=["c2net", "v2", "v1"])
def site(request):
    return request.param
