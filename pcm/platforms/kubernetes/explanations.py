"""Adds to each Job why it waits or how it lost its pod, which often only events tell."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from pcm.platforms.errors import PlatformError
from pcm.platforms.kubernetes.api import Api, Forbidden
from pcm.platforms.kubernetes.objects import Event, Pod
from pcm.platforms.kubernetes.outcomes import disruption_message
from pcm.platforms.kubernetes.pod_settings import PodSettings
from pcm.platforms.kubernetes.refusals import (
    Obstacle,
    creation_obstacle,
    is_starting,
    pod_obstacle,
)
from pcm.platforms.kubernetes.status import JobWithPods

# Most pods start sooner than this, so their events are never read.
SLOW_START = timedelta(seconds=30)
_DISRUPTIONS = ("Preempted", "Preempting", "Evicted", "TaintManagerEviction")
_NO_RIGHT = Obstacle("the Job has no pod, and the account may not list the events that say why")


class Explainer:
    """Explains the Jobs of one listing.

    Anyone can write events, and they only add detail. So a failure to read them is not raised.
    """

    def __init__(self, api: Api, namespace: str, settings: PodSettings) -> None:
        self._api, self._namespace, self._settings = api, namespace, settings
        self._may_list_events = True

    def explain(self, runs: Sequence[JobWithPods]) -> list[JobWithPods]:
        without_pod = [run.job.metadata.uid for run in runs if run.awaits_pod]
        slow = [pod.metadata.uid for run in runs for pod in run.pods if self._is_slow(pod)]
        errors = {
            **self._latest_messages("involvedObject.kind=Job,reason=FailedCreate", without_pod),
            **self._latest_messages(
                "involvedObject.kind=Pod,type=Warning,reason!=FailedScheduling", slow
            ),
        }
        return [
            replace(run, obstacle=self._obstacle(run, errors), eviction=self._eviction(run))
            for run in runs
        ]

    def _obstacle(self, run: JobWithPods, errors: dict[str, str]) -> Obstacle | None:
        found: list[Obstacle | None] = []
        if run.awaits_pod and not run.job.spec.suspend:
            if error := errors.get(run.job.metadata.uid):
                found.append(creation_obstacle(error, run.job.nodes, self._settings))
            elif not self._may_list_events:
                found.append(_NO_RIGHT)
        for pod in run.unfinished:
            if warning := errors.get(pod.metadata.uid):
                found.append(Obstacle(warning))
            elif not pod.started_at:
                found.append(pod_obstacle(pod, self._api.server_time))
        return max(filter(None, found), key=lambda each: each.permanent, default=None)

    def _eviction(self, run: JobWithPods) -> str | None:
        if not run.evicted_pod or run.job.metadata.annotations.outcome:
            return None
        events = self._events(f"involvedObject.kind=Pod,involvedObject.name={run.evicted_pod}")
        causes = (each for each in events if each.reason in _DISRUPTIONS)
        return next((disruption_message(each.reason, each.message) for each in causes), None)

    def _is_slow(self, pod: Pod) -> bool:
        now, created = self._api.server_time, pod.metadata.creation_timestamp
        return is_starting(pod) and bool(now and created and now - created >= SLOW_START)

    def _latest_messages(self, fields: str, uids: Sequence[str]) -> dict[str, str]:
        """Return the message of the latest matching event about each of these objects, by uid."""
        if not uids:
            return {}
        if len(uids) == 1:
            fields += f",involvedObject.uid={uids[0]}"
        latest = {event.involved_object.uid: event.message for event in self._events(fields)}
        return {uid: latest[uid] for uid in uids if uid in latest}

    def _events(self, fields: str) -> list[Event]:
        try:
            return self._api.events(self._namespace, fields)
        except Forbidden:
            self._may_list_events = False
        except PlatformError:
            pass
        return []
