"""Implements the adapter contract for Kubernetes.

Each attempt is one batch Job with one pod. A remote job's id is the Job's uid.
"""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

from pcm.domain.catalogue.offers import Feed
from pcm.domain.kinds import BATCH_KINDS
from pcm.domain.platforms.abilities import Abilities
from pcm.domain.platforms.remote import RemoteJob, RemoteName, Sighting
from pcm.platforms.contract import LOG_PAGE_BYTES, Adapter, Launch, LogPage, Site
from pcm.platforms.errors import BadCredentials, NoSuchJob, PlatformError, Rejected
from pcm.platforms.kubernetes import manifests, specs
from pcm.platforms.kubernetes.api import Api, Forbidden
from pcm.platforms.kubernetes.logs import MAX_LOG_BYTES, LogPosition, SavedLogs, page_after
from pcm.platforms.kubernetes.objects import INSTALLATION_LABEL, NAME_LABEL, Job, Pod
from pcm.platforms.kubernetes.settings import KubernetesSettings
from pcm.platforms.kubernetes.status import JobWithPods, orphan_sighting

# This many names keep a URL well under the 8 KiB that proxies allow.
NAMES_PER_SELECTOR = 200

log = logging.getLogger(__name__)


class KubernetesAdapter(Adapter):
    def __init__(self, settings: KubernetesSettings, site: Site) -> None:
        self.abilities = Abilities(
            kinds=dict.fromkeys(BATCH_KINDS, manifests.ABILITIES),
            forgets_after=settings.keep_ended,
        )
        self._settings = settings
        self._site = site
        self._api = Api(settings, site)
        self._saved_logs = SavedLogs(site.home / "logs", settings.keep_ended)

    def scope(self) -> Mapping[str, str]:
        return {"namespace": self._settings.namespace}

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
        manifest = manifests.job_manifest(launch, self._settings, self._site.prefix)
        return JobWithPods(self._api.create_job(self._namespace(launch.scope), manifest)).sighting()

    def find(self, wanted: RemoteName) -> Sequence[Sighting]:
        namespace = self._namespace(wanted.scope)
        job = self._api.job(namespace, wanted.name)
        pods = self._api.pods(namespace, f"{NAME_LABEL}={wanted.name}")
        return self._sightings(namespace, [job] if job else [], pods)

    def status(self, job: RemoteJob) -> Sighting:
        for sighting in self.find(job):
            if sighting.id == job.id:
                return sighting
        raise NoSuchJob(f"there is no Job {job.name} with the uid {job.id}, and no pod of it")

    def statuses(self, jobs: Sequence[RemoteJob]) -> Sequence[Sighting]:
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
            # failed ones are dropped below.
            jobs = self._api.jobs(namespace, selector, "status.successful=0")
            pods = self._api.pods(
                namespace, selector, "status.phase!=Succeeded,status.phase!=Failed"
            )
        return [each for each in self._sightings(namespace, jobs, pods) if not each.over]

    def history(self, since: datetime) -> Sequence[Sighting]:
        namespace, selector = self._settings.namespace, f"{INSTALLATION_LABEL}={self._site.prefix}"
        with _forbidden_as_bad_credentials():
            jobs, pods = self._api.jobs(namespace, selector), self._api.pods(namespace, selector)
        return self._sightings(namespace, jobs, pods)

    def stop(self, job: RemoteJob) -> None:
        namespace = self._namespace(job.scope)
        found = self._api.job(namespace, job.name)
        found = found if found and found.metadata.uid == job.id else None
        pods = self._pods_of(job)
        unfinished = [pod for pod in pods if not pod.finished]
        if pods and not unfinished:
            return
        for pod in unfinished:
            self._save_log(job, pod)
        if found and not found.final_condition and not found.metadata.deletion_timestamp:
            self._api.patch_job(namespace, job.name, manifests.stop_patch(found, pods))
            return
        # The Job has ended or been deleted, so its controller cannot be asked to remove these pods.
        # They are deleted directly.
        for pod in unfinished:
            if not pod.metadata.deletion_timestamp:
                self._api.delete_pod(namespace, pod.metadata.name)

    def logs(self, job: RemoteJob, cursor: str | None) -> LogPage:
        position = LogPosition.from_cursor(cursor)
        page = page_after(position, self._saved_logs.read(job.id))
        if page.data or not (pods := self._pods_of(job)):
            return page
        namespace, pod = self._namespace(job.scope), pods[0].metadata.name
        for limit in (position.offset + 2 * LOG_PAGE_BYTES, MAX_LOG_BYTES):
            stamped = self._api.log(namespace, pod, position.since, limit)
            page = page_after(position, stamped)
            # If the reply reached the limit and has nothing new, the end of an earlier long line
            # filled it. The read is then repeated with the larger limit.
            if page.data or len(stamped) < limit:
                break
        return page

    def close(self) -> None:
        self._api.close()

    def _namespace(self, scope: Mapping[str, str]) -> str:
        return scope.get("namespace", self._settings.namespace)

    def _pods_of(self, job: RemoteJob) -> list[Pod]:
        pods = self._api.pods(self._namespace(job.scope), f"{NAME_LABEL}={job.name}")
        return [pod for pod in pods if pod.job_id == job.id]

    def _sightings_by_name(self, namespace: str, names: Sequence[str]) -> list[Sighting]:
        labels = f"{NAME_LABEL} in ({','.join(names)})"
        jobs = self._api.jobs(namespace, labels)
        return self._sightings(namespace, jobs, self._api.pods(namespace, labels))

    def _sightings(
        self, namespace: str, jobs: Sequence[Job], pods: Sequence[Pod]
    ) -> list[Sighting]:
        """Return a status for each Job, and for each unfinished pod whose Job is not among them."""
        by_job = defaultdict(list)
        for pod in pods:
            by_job[pod.job_id].append(pod)
        with_pods = [JobWithPods(job, by_job.pop(job.metadata.uid, [])) for job in jobs]
        creation_errors = self._pod_creation_errors(
            namespace, [each.job for each in with_pods if each.awaits_pod]
        )
        orphans = {pod.job_id: pod for rest in by_job.values() for pod in rest if not pod.finished}
        sightings = [
            *map(orphan_sighting, orphans.values()),
            *(each.sighting(creation_errors.get(each.job.metadata.uid)) for each in with_pods),
        ]
        return [
            replace(each, message=self._api.clean(each.message)) if each.message else each
            for each in sightings
        ]

    def _pod_creation_errors(self, namespace: str, jobs: Sequence[Job]) -> dict[str, str]:
        """Return why each of these Jobs has no pod, by uid.

        Kubernetes reports a full quota or a pod policy only in events, so the latest event is used.
        """
        if not jobs:
            return {}
        fields = "involvedObject.kind=Job,reason=FailedCreate"
        if len(jobs) == 1:
            fields += f",involvedObject.uid={jobs[0].metadata.uid}"
        try:
            events = self._api.events(namespace, fields)
        except Forbidden:
            return {}
        events.sort(key=lambda each: each.last_timestamp.timestamp() if each.last_timestamp else 0)
        return {event.involved_object.uid: event.message for event in events}

    def _save_log(self, job: RemoteJob, pod: Pod) -> None:
        """Copy a pod's log before a stop, because Kubernetes deletes the log with the pod.

        A failure is only logged, so that the pod is still stopped.
        """
        if pod.status.phase == "Pending":
            return
        try:
            stamped = self._api.log(
                self._namespace(job.scope), pod.metadata.name, None, MAX_LOG_BYTES
            )
            self._saved_logs.save(job.id, stamped)
        except (PlatformError, OSError) as error:
            log.warning("%s: the log of %s was not saved: %s", self._site.name, job.name, error)


@contextmanager
def _forbidden_as_bad_credentials() -> Iterator[None]:
    """Raise `Forbidden` as `BadCredentials`, which puts the platform on hold.

    This is for calls in the configured namespace, where an account without rights can run nothing.
    """
    try:
        yield
    except Forbidden as error:
        raise BadCredentials(str(error)) from None
