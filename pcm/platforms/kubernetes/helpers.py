"""Starts a helper pod for one transfer, runs scripts in it, and ends it."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, cast

from pcm.domain.transfers.files import File, Skipped
from pcm.platforms.errors import NameTaken, NoCapacity, NotReady, NotSetUp, PlatformError, Rejected
from pcm.platforms.kubernetes import commands, helper_scripts, manifests
from pcm.platforms.kubernetes.api import Api, Forbidden
from pcm.platforms.kubernetes.explanations import Explainer
from pcm.platforms.kubernetes.helper_manifests import Target, helper_job
from pcm.platforms.kubernetes.objects import NAME_LABEL, Job
from pcm.platforms.kubernetes.outcomes import job_outcome
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.status import JobWithPods
from pcm.storage.archives import DamagedArchive, read_tar, write_tar

# Most helpers start within these pauses. A slower one is left for the next call to find.
START_PAUSES = (0.5, *[0.25] * 6, *[0.5] * 6, *[1.0] * 15)
_FURTHER_PAUSES = (5.0,) * 20
# The reasons why a pod does not start are worded for a job's pod.
_REWORDING = {
    "`image`": "`helper_image`",
    "the job's `resources`": "`helper_cpu` and `helper_memory`",
    "the job needs": "it needs",
    "the job fails": "the transfer fails",
}


@dataclass(frozen=True)
class Helper:
    """A helper pod that is running."""

    api: Api
    namespace: str
    pod: str

    def run(self, script: str, *arguments: str) -> bytes:
        """Run one of `helper_scripts`, and return what it printed."""
        with self._running(script, *arguments) as command:
            return _finish(command)

    def send(self, files: Iterable[File], incoming: str, folder: str) -> None:
        last = _unique_name()
        with self._running(helper_scripts.UNPACK, incoming, folder, last) as command:
            write_tar(chain(files, [File(last, size=0)]), cast(IO[bytes], command))
            _finish(command)

    def fetch(self, written_between: tuple[int, int] | None) -> Iterator[File | Skipped]:
        """Yield the folder's files. Raise unless the helper proves that it sent all of them."""
        last, times = _unique_name(), map(str, written_between or ())
        with self._running(helper_scripts.PACK, last, *times) as command:
            with suppress(DamagedArchive):
                for entry in read_tar(command, concatenated=True):
                    if entry.path == last:
                        _finish(command)
                        return
                    yield entry
            raise PlatformError("the files from the helper pod were cut short")

    def _running(self, script: str, *arguments: str) -> AbstractContextManager[commands.Command]:
        command = helper_scripts.command(script, *arguments)
        return commands.running(self.api, self.namespace, self.pod, command)


class Helpers:
    def __init__(self, api: Api, settings: KubernetesSettings, prefix: str) -> None:
        self._api, self._settings, self._prefix = api, settings, prefix

    @contextmanager
    def started(self, target: Target, *, patient: bool = False) -> Iterator[Helper]:
        """Give a helper for this folder, which is ended when the block is.

        A call that will not be repeated before an idle helper ends must be `patient`.

        Raises:
            NotReady: The pod has not started yet. The next call goes on waiting for the same pod.
            NotSetUp: The pod cannot start, or the account may not run commands in it.
        """
        job, pod = self._await_pod(target, (*START_PAUSES, *(_FURTHER_PAUSES if patient else ())))
        try:
            yield Helper(self._api, target.namespace, pod)
        except Forbidden:
            raise NotSetUp(
                f"moving files needs the rights get and create on pods/exec in {target.namespace};"
                " apply deploy/kubernetes/job-runner-role.yaml"
            ) from None
        finally:
            self._end(target, job)

    def _await_pod(self, target: Target, pauses: Sequence[float]) -> tuple[Job, str]:
        created, waiting_for = self._create(target), None
        for pause in pauses:
            time.sleep(pause)
            run = self._find(target)
            outcome = run and job_outcome(run.pods, 1)
            if run and not (outcome or run.is_ending):
                if running := [pod for pod in run.pods if pod.container.running]:
                    return run.job, running[0].metadata.name
                waiting_for = self._obstacle(target, run)
                continue
            if run:
                self._end(target, run.job)
            if created:
                why = outcome.message if outcome else None
                raise PlatformError(_in_words("ended early", why or "check `helper_image`"))
            # That was an earlier call's helper, which holds the name until it is gone.
            created = not run and self._create(target)
        raise NotReady(_in_words("has not started", waiting_for))

    def _create(self, target: Target) -> bool:
        """Create the helper's Job, and return False if there is one already."""
        try:
            self._api.create_helper(
                target.namespace, helper_job(target, self._settings, self._prefix)
            )
        except NameTaken:
            return False
        except NoCapacity as error:
            raise NotReady(_in_words("has not started", str(error))) from None
        except Rejected as error:
            raise NotSetUp(_in_words("cannot start", str(error))) from None
        return True

    def _find(self, target: Target) -> JobWithPods | None:
        if not (job := self._api.job(target.namespace, target.helper)):
            return None
        pods = self._api.pods(target.namespace, f"{NAME_LABEL}={target.helper}")
        return JobWithPods(job, [pod for pod in pods if pod.job_id == job.metadata.uid])

    def _obstacle(self, target: Target, run: JobWithPods) -> str | None:
        """Return what the pod waits for. Raise `NotSetUp` if waiting cannot help."""
        (run,) = Explainer(self._api, target.namespace, self._settings).explain([run])
        message = self._api.clean(run.obstacle.message) if run.obstacle else None
        if run.obstacle and run.obstacle.permanent:
            self._end(target, run.job)
            raise NotSetUp(_in_words("cannot start", message))
        return message

    def _end(self, target: Target, job: Job) -> None:
        if not job.stop_requested:
            # If this fails, the pod ends by itself once it has been idle for a while.
            with suppress(PlatformError):
                patch = manifests.stop_patch(job, (), None)
                self._api.patch_job(target.namespace, target.helper, patch)


def _finish(command: commands.Command) -> bytes:
    output = command.finish()
    if not output.endswith(helper_scripts.DONE):
        raise PlatformError("the helper pod did not finish its work")
    return output.removesuffix(helper_scripts.DONE)


def _unique_name() -> str:
    return f".pcm-{secrets.token_hex(16)}"


def _in_words(what: str, why: str | None) -> str:
    message = ": ".join(filter(None, (f"the helper pod that moves files {what}", why)))
    for old, new in _REWORDING.items():
        message = message.replace(old, new)
    return message
