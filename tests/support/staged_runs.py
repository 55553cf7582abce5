"""Stages, runs and collects a job through the `Rig` of the adapter contract, as a worker would."""

from dataclasses import replace

from pcm.domain import names
from pcm.platforms import Folder, Inbound, Kind, NotReady
from tests.support.folder_contents import contents, files
from tests.support.waiting import eventually


class Run:
    """One run of a job. With `after`, it is the next run of the same job."""

    def __init__(
        self,
        rig,
        command,
        *,
        workdir=None,
        inputs=(),
        checkpoint=None,
        secrets=(),
        after=None,
        **work,
    ):
        self.rig = rig
        self.inbound = Inbound(
            workdir=None if workdir is None else files(workdir),
            inputs={name: files(texts) for name, texts in dict(inputs).items()},
            checkpoint=None if checkpoint is None else files(checkpoint),
        )
        brings = {
            "workdir": workdir is not None,
            "inputs": tuple(inputs),
            "secrets": tuple(secrets),
        }
        usual = replace(rig.subject.works[Kind.TRAIN], script=None, command=command, **brings)
        launch = rig.launch(replace(usual, snapshot="0" * 64 if usual.workdir else None, **work))
        job_id, run = (after.launch.job_id, after.launch.run + 1) if after else (launch.job_id, 0)
        parts = (rig.site.prefix.removeprefix("pcm"), job_id, 0, run)
        self.launch = replace(
            launch,
            name=names.remote_name(*parts),
            job_id=job_id,
            run=run,
            run_name=names.run_name(*parts),
        )
        self._secrets = dict(secrets)

    def stage(self):
        if self.inbound != Inbound():
            notes = when_ready(lambda: self.rig.adapter.stage(self.launch, self.inbound))
            self.launch = replace(self.launch, staged=notes)
        return self

    def create(self):
        self.job = self.rig.create(replace(self.stage().launch, secrets=self._secrets))
        return self

    def wait(self):
        eventually(lambda: self.rig.adapter.status(self.job).over)
        self.ending = self.rig.adapter.status(self.job)
        return self

    def to_end(self, state="succeeded"):
        self.create()
        self.rig.stage.run(self.job)
        assert self.wait().ending.state == state, self.log()
        return self

    def log(self):
        return self.rig.adapter.logs(self.job, None).data.decode()

    def collect(self, folder=Folder.OUTPUT):
        collect = self.rig.adapter.collect
        return when_ready(lambda: contents(collect(self.job, self.launch, folder)))

    def discard(self):
        when_ready(lambda: self.rig.adapter.discard(replace(self.launch, name="")))


def when_ready(call):
    """Return the result of the call, which is repeated for as long as it raises `NotReady`."""

    def attempt():
        try:
            return [call()]
        except NotReady:
            return None

    return eventually(attempt)[0]
