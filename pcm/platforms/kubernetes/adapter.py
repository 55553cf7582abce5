"""Implements the adapter contract for Kubernetes.

Each attempt is one batch Job with a pod for each node. A remote job's id is the Job's uid.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime

from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.domain.transfers.files import File, Skipped
from pcm.domain.transfers.outputs import Folder
from pcm.platforms.contract import Adapter, Inbound, Launch, LogPage, LogTail, Site
from pcm.platforms.errors import BadCredentials, NoSuchJob, PlatformError, Rejected
from pcm.platforms.kubernetes import job_secrets, manifests, scopes, specs
from pcm.platforms.kubernetes.api import Api, Forbidden
from pcm.platforms.kubernetes.explanations import Explainer
from pcm.platforms.kubernetes.job_logs import JobLogs
from pcm.platforms.kubernetes.logs import SavedLogs
from pcm.platforms.kubernetes.objects import INSTALLATION_LABEL, NAME_LABEL, NODES_SERVICE, Job, Pod
from pcm.platforms.kubernetes.outcomes import job_outcome
from pcm.platforms.kubernetes.refusals import trial_refusal
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.status import JobWithPods, orphan_sighting
from pcm.platforms.kubernetes.transfers import Transfers

# This many names keep a URL well under the 8 KiB that proxies allow.
NAMES_PER_SELECTOR = 200


class KubernetesAdapter(Adapter):
    lists_by_name = True

    def __init__(self, settings: KubernetesSettings, site: Site) -> None:
        claim = settings.work_claim
        for_each_kind = manifests.abilities_with(claim) if claim else manifests.ABILITIES
        self.abilities = Abilities(
            kinds=dict.fromkeys(BATCH_KINDS, for_each_kind),
            forgets_after=settings.keep_ended,
            collects=frozenset(Folder if claim else {Folder.OUTPUT}),
            keeps_checkpoints=bool(claim),
        )
        self._settings = settings
        self._site = site
        self._api = Api(settings, site)
        saved_logs = SavedLogs(site.home / "logs", settings.keep_ended)
        self._logs = JobLogs(self._api, saved_logs, site.name)
        self._transfers = Transfers(self._api, settings, site.prefix)

    def scope(self) -> Mapping[str, str]:
        return scopes.for_new_jobs(self._settings)

    def probe(self) -> None:
        with _forbidden_as_bad_credentials():
            self._api.probe(self._settings.namespace)

    def specs(self) -> Feed:
        settings = self._settings
        if settings.specs:
            return specs.configured_specs(settings)
        labels = ",".join(f"{key}={value}" for key, value in settings.node_selector.items())
        try:
            return specs.specs_from_nodes(self._api.nodes(labels), settings)
        except Forbidden:
            message = (
                "the account may not list nodes; grant it that right, or list sizes under `specs`"
            )
            raise PlatformError(message) from None

    def create(self, launch: Launch) -> Sighting:
        if objection := self.abilities.objection(launch.work):
            raise Rejected(objection)
        namespace = self._namespace(launch.scope)
        manifest = manifests.job_manifest(launch, self._settings, self._site.prefix)
        if launch.work.nodes > 1:
            self._require_nodes_service(namespace)
        # The server accepts a Job even if it will refuse every pod of it. That would cost the job a
        # failed attempt, where a rejection lets PCM try other platforms.
        error = self._api.try_pod(namespace, manifests.trial_pod(manifest))
        if refusal := trial_refusal(error, launch.work.nodes, self._settings):
            raise Rejected(self._api.clean(refusal))
        if launch.secrets:
            job = job_secrets.create_with_secret(self._api, namespace, launch, manifest)
        else:
            job = self._api.create_job(namespace, manifest)
        return JobWithPods(job).sighting()

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        namespace = self._namespace(wanted.scope)
        job = self._api.job(namespace, wanted.name)
        pods = self._api.pods(namespace, f"{NAME_LABEL}={wanted.name}")
        runs, orphans = _with_pods([job] if job and not job.awaits_secret else [], pods)
        self._remove_secrets(namespace, runs)
        return self._sightings(self._explained(namespace, runs), orphans)

    def status(self, job: RemoteJob) -> Sighting:
        """Return the status, and end the Job if its outcome is decided but it would not end.

        That is so when an injected container outlives the job's own, when one of several nodes has
        failed, and when the cluster will never start the pod. The status is final only once the
        pods are gone, so their cards are free by then.
        """
        namespace = self._namespace(job.scope)
        found, pods = self._job_and_pods(job)
        runs, orphans = _with_pods([found] if found else [], pods)
        runs = self._explained(namespace, runs)
        self._remove_secrets(namespace, runs)
        if any(run.outcome_to_enforce for run in runs):
            self._end(job, runs[0])
        elif orphans and job_outcome(pods, job.nodes):
            self._delete_pods(job, orphans)
        if sightings := self._sightings(runs, orphans):
            return sightings[0]
        raise NoSuchJob(f"there is no Job {job.name} with the uid {job.id}, and no pod of it")

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
        """Return the statuses, except of jobs that have to be ended, which `status` does."""
        names = defaultdict(list)
        for job in jobs:
            names[self._namespace(job.scope)].append(job.name)
        ids = {job.id for job in jobs}
        return [
            sighting
            for namespace, wanted in names.items()
            for start in range(0, len(wanted), NAMES_PER_SELECTOR)
            for sighting in self._sightings_by_name(
                namespace, wanted[start : start + NAMES_PER_SELECTOR]
            )
            if sighting.id in ids
        ]

    def active(self) -> Sequence[Sighting]:
        namespace, selector = self._settings.namespace, f"{INSTALLATION_LABEL}={self._site.prefix}"
        with _forbidden_as_bad_credentials():
            # A field selector can leave out the Jobs that succeeded, but not those that failed. The
            # failed ones are dropped below. It also leaves out a Job of which only some nodes have
            # succeeded, but that one is found by its other pods.
            jobs = self._api.jobs(namespace, selector, "status.successful=0")
            pods = self._api.pods(
                namespace, selector, "status.phase!=Succeeded,status.phase!=Failed"
            )
        return [each for each in self._sightings(*_with_pods(jobs, pods)) if not each.over]

    def history(self, since: datetime) -> Sequence[Sighting]:
        namespace, selector = self._settings.namespace, f"{INSTALLATION_LABEL}={self._site.prefix}"
        with _forbidden_as_bad_credentials():
            jobs, pods = self._api.jobs(namespace, selector), self._api.pods(namespace, selector)
        return self._sightings(*_with_pods([job for job in jobs if not job.awaits_secret], pods))

    def stop(self, job: RemoteJob) -> None:
        found, pods = self._job_and_pods(job)
        if found is None:
            self._delete_pods(job, [pod for pod in pods if not pod.finished])
            return
        run = JobWithPods(found, pods)
        if run.unfinished or not job_outcome(pods, found.nodes):
            self._end(job, run)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        return self._logs.read(self._namespace(job.scope), job, cursor, lambda: self._pods_of(job))

    def log_tail(self, job: RemoteJob, size: int) -> LogTail | None:
        # The log of several nodes is put together as it is read, so it has no end to ask for.
        pods = self._pods_of(job) if job.nodes == 1 else ()
        return self._logs.tail(self._namespace(job.scope), pods[0], size) if pods else None

    def stage(self, launch: Launch, files: Inbound) -> Mapping[str, str]:
        return self._transfers.stage(launch, files)

    def collect(self, job: RemoteJob, launch: Launch, folder: Folder) -> Iterator[File | Skipped]:
        return self._transfers.collect(job, launch, folder)

    def discard(self, launch: Launch) -> None:
        self._transfers.discard(launch)

    def close(self) -> None:
        self._api.close()

    def _namespace(self, scope: Mapping[str, str]) -> str:
        return scopes.namespace_of(scope, self._settings)

    def _require_nodes_service(self, namespace: str) -> None:
        """Raise `Rejected` unless the Service exists through which a job's pods find each other.

        All jobs share it, so a create makes only the Job, and a crash can leave nothing behind.
        """
        with suppress(Forbidden):
            if self._api.has_service(namespace, NODES_SERVICE):
                return
        raise Rejected(
            f"a job with several nodes needs the Service {NODES_SERVICE} in {namespace} and the"
            " right to read it; apply deploy/kubernetes/job-runner-role.yaml"
        )

    def _job_and_pods(self, job: RemoteJob) -> tuple[Job | None, list[Pod]]:
        found = self._api.job(self._namespace(job.scope), job.name)
        return found if found and found.metadata.uid == job.id else None, self._pods_of(job)

    def _pods_of(self, job: RemoteJob) -> list[Pod]:
        pods = self._api.pods(self._namespace(job.scope), f"{NAME_LABEL}={job.name}")
        return [pod for pod in pods if pod.job_id == job.id]

    def _end(self, job: RemoteJob, run: JobWithPods) -> None:
        """Save the logs of the unfinished pods, and have those pods deleted."""
        if run.job.final_condition or run.job.metadata.deletion_timestamp:
            # The Job's controller can no longer be asked to remove the pods.
            self._delete_pods(job, run.unfinished)
            return
        namespace = self._namespace(job.scope)
        for pod in run.unfinished:
            self._logs.save(namespace, job, pod)
        patch = manifests.stop_patch(run.job, run.pods, run.outcome_to_enforce)
        self._api.patch_job(namespace, job.name, patch)
        job_secrets.remove_secret(self._api, namespace, run.job)

    def _remove_secrets(self, namespace: str, runs: Sequence[JobWithPods]) -> None:
        """Delete the Secrets of ended Jobs before their end is reported. PCM then stops asking."""
        for run in runs:
            if run.job.final_condition:
                job_secrets.remove_secret(self._api, namespace, run.job)

    def _delete_pods(self, job: RemoteJob, pods: Sequence[Pod]) -> None:
        namespace = self._namespace(job.scope)
        for pod in pods:
            self._logs.save(namespace, job, pod)
            if not pod.metadata.deletion_timestamp:
                self._api.delete_pod(namespace, pod.metadata.name)

    def _sightings_by_name(self, namespace: str, names: Sequence[str]) -> list[Sighting]:
        labels = f"{NAME_LABEL} in ({','.join(names)})"
        jobs = self._api.jobs(namespace, labels)
        runs, orphans = _with_pods(jobs, self._api.pods(namespace, labels))
        self._remove_secrets(namespace, runs)
        return self._sightings(
            [run for run in self._explained(namespace, runs) if not run.outcome_to_enforce],
            [pod for pod in orphans if not pod.held_open],
        )

    def _explained(self, namespace: str, runs: Sequence[JobWithPods]) -> list[JobWithPods]:
        return Explainer(self._api, namespace, self._settings).explain(runs)

    def _sightings(self, runs: Sequence[JobWithPods], orphans: Sequence[Pod]) -> list[Sighting]:
        """Return a status for each Job, and for each deleted Job that has left pods."""
        sightings = [
            *map(orphan_sighting, _by_job(orphans).values()),
            *(run.sighting() for run in runs),
        ]
        return [
            replace(each, message=self._api.clean(each.message)) if each.message else each
            for each in sightings
        ]


def _with_pods(jobs: Sequence[Job], pods: Sequence[Pod]) -> tuple[list[JobWithPods], list[Pod]]:
    """Return each Job with its pods, and the unfinished pods whose Job is not among them."""
    by_job = _by_job(pods)
    runs = [JobWithPods(job, by_job.pop(job.metadata.uid, [])) for job in jobs]
    return runs, [pod for rest in by_job.values() for pod in rest if not pod.finished]


def _by_job(pods: Sequence[Pod]) -> dict[str, list[Pod]]:
    by_job = defaultdict(list)
    for pod in pods:
        by_job[pod.job_id].append(pod)
    return by_job


@contextmanager
def _forbidden_as_bad_credentials() -> Iterator[None]:
    """Raise `Forbidden` as `BadCredentials`, which puts the platform on hold.

    This is for calls in the configured namespace, where an account without rights can run nothing.
    """
    try:
        yield
    except Forbidden as error:
        raise BadCredentials(str(error)) from None
