"""Reads a job's log from its pods, or from the copies that were saved before they were deleted."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from pcm.domain.platforms.remote import RemoteJob
from pcm.platforms.contract import LOG_PAGE_BYTES, LogPage, LogTail
from pcm.platforms.errors import PlatformError
from pcm.platforms.kubernetes.api import Api
from pcm.platforms.kubernetes.logs import (
    MAX_LOG_BYTES,
    LogPosition,
    SavedLogs,
    page_after,
    without_stamps,
)
from pcm.platforms.kubernetes.objects import CONTAINER, Pod

log = logging.getLogger(__name__)

_SEPARATOR = ";"
# `limitBytes` cuts off the end of a reply, so if the last lines are too long, fewer are asked for.
_TAIL_LINES = (1000, 20)


class JobLogs:
    def __init__(self, api: Api, saved: SavedLogs, platform: str) -> None:
        self._api, self._saved, self._platform = api, saved, platform

    def read(
        self,
        namespace: str,
        job: RemoteJob,
        cursor: str | None,
        list_pods: Callable[[], Sequence[Pod]],
    ) -> LogPage:
        """Return the page after `cursor`. `list_pods` is called only if the pods are needed.

        With several nodes, each node's new lines follow a heading, as with `tail` on several files.
        The cursor then has the node of the last heading, and a position for each node.
        """
        if job.nodes == 1:
            return self._node_page(namespace, job, 0, cursor, list_pods, LOG_PAGE_BYTES)
        shown, *positions = cursor.split(_SEPARATOR) if cursor else [""] * (job.nodes + 1)
        pods, share = cache(list_pods), LOG_PAGE_BYTES // job.nodes
        data, errors, more = b"", [], False
        for rank, position in enumerate(list(positions)):
            try:
                page = self._node_page(namespace, job, rank, position, pods, share)
            except PlatformError as error:
                # A node that is down must not hide the logs of the others.
                errors.append(error)
                continue
            if page.data and shown != str(rank):
                data += b"%s==> node %d <==\n" % (b"\n" if shown else b"", rank)
                shown = str(rank)
            data, more = data + page.data, more or page.more
            positions[rank] = page.cursor or ""
        if errors and not data:
            raise errors[0]
        return LogPage(data, _SEPARATOR.join([shown, *positions]), more)

    def tail(self, namespace: str, pod: Pod, size: int) -> LogTail | None:
        """Return the end of a pod's log, or None if its last lines are too long to fetch."""
        name, container = pod.metadata.name, _container(pod)
        for lines in _TAIL_LINES:
            stamped = self._api.log(namespace, name, container, None, LOG_PAGE_BYTES, lines)
            if len(stamped) < LOG_PAGE_BYTES:
                return LogTail(without_stamps(stamped)[-size:])
        return None

    def save(self, namespace: str, job: RemoteJob, pod: Pod) -> None:
        """Copy the log of a pod that is about to be deleted, because the log goes with it.

        A failure is only logged, so that the pod is still ended.
        """
        if pod.status.phase == "Pending" and not pod.started_at:
            return
        try:
            stamped = self._api.log(
                namespace, pod.metadata.name, _container(pod), None, MAX_LOG_BYTES
            )
            self._saved.save(_copy_name(job, pod.rank), stamped)
        except (PlatformError, OSError) as error:
            log.warning("%s: the log of %s was not saved: %s", self._platform, job.name, error)

    def _node_page(
        self,
        namespace: str,
        job: RemoteJob,
        rank: int,
        cursor: str | None,
        list_pods: Callable[[], Sequence[Pod]],
        size: int,
    ) -> LogPage:
        position = LogPosition.from_cursor(cursor)
        page = page_after(position, self._saved.read(_copy_name(job, rank)), size)
        if page.data or not (pod := next((x for x in list_pods() if x.rank == rank), None)):
            return replace(page, more=len(page.data) >= size)
        for limit in (position.offset + 2 * size, MAX_LOG_BYTES):
            stamped = self._api.log(
                namespace, pod.metadata.name, _container(pod), position.since, limit
            )
            page = page_after(position, stamped, size)
            # If the reply reached the limit and has nothing new, the end of an earlier long line
            # filled it. The read is then repeated with the larger limit.
            if page.data or len(stamped) < limit:
                break
        # Time stamps count toward the limit, so a reply of short lines may not fill a page.
        is_cut = bool(page.data) and len(stamped) >= limit
        return replace(page, more=is_cut or len(page.data) >= size)


def _container(pod: Pod) -> str:
    """Return the job's own container, or the init container whose failure ended the pod."""
    failed = pod.failed_init_container if pod.status.phase == "Failed" else None
    return failed.name if failed else CONTAINER


def _copy_name(job: RemoteJob, rank: int) -> str:
    return f"{job.id}.{rank}" if rank else job.id
