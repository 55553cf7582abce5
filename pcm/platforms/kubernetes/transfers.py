"""Sends a run's files to the work claim, and fetches what a job left in a claim."""

import secrets
from collections.abc import Iterator, Mapping
from datetime import datetime

from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.transfers.files import File, Files, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Inbound, Launch
from pcm.platforms.errors import NotReady, Rejected
from pcm.platforms.kubernetes import helper_scripts, scopes
from pcm.platforms.kubernetes.api import Api
from pcm.platforms.kubernetes.helper_manifests import Target
from pcm.platforms.kubernetes.helpers import Helpers
from pcm.platforms.kubernetes.objects import NAME_LABEL
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.status import JobWithPods
from pcm.platforms.kubernetes.work_folders import (
    CHECKPOINT,
    INPUTS,
    WORKDIR,
    WorkFolders,
)

# Kubernetes gives times in whole seconds, and notes a container's start just after it.
_MARGIN_SECONDS = 2


class Transfers:
    def __init__(self, api: Api, settings: KubernetesSettings, prefix: str) -> None:
        self._api, self._settings, self._prefix = api, settings, prefix
        self._helpers = Helpers(api, settings, prefix)

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        """Unpack the files into a folder of this try's own, and then rename that to the run's."""
        folders = WorkFolders.of(launch, self._prefix)
        if not folders:
            raise Rejected("it cannot be sent files (set its work_claim)")
        target, contents = self._replica_folder(launch, folders, "stage"), _by_folder(files)
        run = folders.run_name
        incoming = f"{run}.incoming-{secrets.token_hex(8)}"
        with self._helpers.started(target) as helper:
            # A rename would replace an empty folder, so the run's always has `WORKDIR` in it.
            is_staged = helper.run(helper_scripts.BEGIN, run, incoming, WORKDIR, *contents)
            if not is_staged:
                for folder, read in contents.items():
                    helper.send(read(), incoming, folder)
            helper.run(helper_scripts.COMMIT, run, incoming)
        return {"folder": f"{folders.claim}/{folders.replica}/{run}"}

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        namespace, period = scopes.namespace_of(job.scope, self._settings), None
        folders = WorkFolders.of(launch, self._prefix)
        if folder is Folder.OUTPUT and launch.work.output:
            claim, _, path = launch.work.output.rstrip("/").partition("/")
            if claim == self._settings.work_claim:
                raise Rejected("the job's output is in the work claim, among other jobs' files")
            if not (period := self._period_of_run(namespace, job)):
                return
        elif folders:
            claim = folders.claim
            path = folders.output if folder is Folder.OUTPUT else folders.checkpoint
        elif folder is Folder.OUTPUT:
            raise Rejected("the job named no output, and the platform had no work_claim")
        else:
            return
        helper = f"{job.name}-{folder}"
        target = Target(
            helper=helper, namespace=namespace, claim=claim, folder=path, read_only=True
        )
        with self._helpers.started(target) as started:
            yield from started.fetch(period)

    def discard(self, launch: Launch) -> None:
        if folders := WorkFolders.of(launch, self._prefix):
            target = self._replica_folder(launch, folders, "discard")
            with self._helpers.started(target, patient=True) as helper:
                helper.run(helper_scripts.DISCARD, folders.run_name)

    def _replica_folder(self, launch: Launch, folders: WorkFolders, purpose: str) -> Target:
        return Target(
            helper=f"{folders.run_name}-{purpose}",
            namespace=scopes.namespace_of(launch.scope, self._settings),
            claim=folders.claim,
            folder=folders.replica,
        )

    def _period_of_run(self, namespace: str, job: RemoteJob) -> tuple[int, int] | None:
        """Return when the job ran, in Unix time by the cluster's clock, or None if it never did."""
        found = self._api.job(namespace, job.name)
        if not found or found.metadata.uid != job.id:
            raise Rejected(
                "its Job has been deleted, so PCM cannot tell which files in its output it wrote"
            )
        pods = self._api.pods(namespace, f"{NAME_LABEL}={job.name}")
        pods = [pod for pod in pods if pod.job_id == job.id]
        seen = JobWithPods(found, pods).sighting()
        if not seen.over:
            raise NotReady("the job's pods have not all ended")
        start: datetime | None = seen.started_at
        # The start of a run that was evicted may have been lost, with its pod or its container.
        record_is_lost = any(pod.container_is_lost for pod in pods)
        if not start and (record_is_lost or not (pods or found.stop_requested)):
            start = found.metadata.creation_timestamp
        if not (start and seen.ended_at):
            return None
        end = int(seen.ended_at.timestamp())
        return int(start.timestamp()) - _MARGIN_SECONDS, end + _MARGIN_SECONDS


def _by_folder(files: Inbound) -> dict[str, Files]:
    inputs = {f"{INPUTS}/{name}": read for name, read in files.inputs.items()}
    folders = {WORKDIR: files.workdir, CHECKPOINT: files.checkpoint, **inputs}
    return {folder: read for folder, read in folders.items() if read}
