"""The client's methods for listing and downloading what jobs left in `PCM_OUTPUT`."""

import time
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urlencode

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.paging import DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE
from pcm.domain.transfers.listings import Download, Outputs, select, why_not_ready
from pcm.domain.transfers.outputs import OutputState

BYTES_PATH = "/v1/jobs/{id}/output-bytes"


class JobOutputs(Connection):
    def outputs(
        self, job_id: str, *, replica: int = 0, retry: bool = False, timeout: float | None = None
    ) -> Outputs:
        """Return the `Outputs` of one replica of a job, with all of their files in `items`.

        If nobody has asked for the outputs before, their collection starts now. With `retry`, so
        does another try at a collection that has failed. The call waits up to `timeout` seconds
        for the collection. Check the result's `state`: unless it is `ready`, `message` says why.

        Raises `NotFound` if there is no such job or replica, and `StorageUnavailable`.
        """
        seconds = arguments.seconds("timeout", timeout)
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        while True:
            # A proxy may close a request that is silent for a minute.
            patience = min(max(deadline - time.monotonic(), 0), 30)
            first = page = self._outputs(job_id, replica, retry, patience, MAX_PAGE_SIZE)
            if page.state is not OutputState.COLLECTING or time.monotonic() >= deadline:
                break
            retry = False
        items = list(first.items)
        while page.next is not None:
            page = self._outputs(job_id, replica, False, 0, MAX_PAGE_SIZE, page.next)
            if (page.state, page.files, page.bytes) != (first.state, first.files, first.bytes):
                # The outputs have expired meanwhile, or the job has run again.
                return self.outputs(job_id, replica=replica, timeout=timeout)
            items += page.items
        return replace(first, items=tuple(items), next=None)

    def download(
        self,
        job_id: str,
        paths: str | Iterable[str] = (),
        *,
        to: str | Path,
        replica: int = 0,
        timeout: float | None = None,
        watch: Callable[[int, int], None] | None = None,
    ) -> Download:
        """Copy the outputs of one replica of a job into the folder `to`, and return a `Download`.

        `paths` chooses files and folders among the outputs, and the default is all. A file gets
        its name only once its SHA-256 is right, and then replaces any other of that name. Calling
        again skips complete files and resumes the rest. `watch` is called now and then, in this
        thread, with the bytes that are done and their total.

        The call waits up to `timeout` seconds for the outputs to be collected, and then raises
        `WaitTimeout`. A collection that had failed is tried again.

        Raises `NotFound` if there is no such job, replica or path, and `Refused` if the outputs
        cannot be had. Raises `DownloadFailed` if a file cannot be written or arrives damaged, and
        `StorageUnavailable`.
        """
        from pcm.client.downloading import Downloader
        from pcm.client.target_folder import TargetFolder

        if not str(to) or "\0" in str(to):
            raise InvalidInput("to: expected the path of a folder", field="to")
        outputs = self.outputs(job_id, replica=replica, retry=True, timeout=timeout)
        if outputs.state is not OutputState.READY:
            raise why_not_ready(outputs.job_id, outputs.state, outputs.message)
        files = select(outputs, [paths] if isinstance(paths, str) else map(str, paths))

        def fetch(wanted: Sequence[str], offset: int) -> Generator[bytes, None, None]:
            return self._output_bytes(arguments.job_id(job_id), replica, wanted, offset)

        folder = TargetFolder(Path(to))
        downloader = Downloader(folder, files, fetch)
        downloader.run(watch or (lambda *_: None))
        return Download(
            job_id=outputs.job_id,
            replica=outputs.replica,
            folder=str(folder.path),
            items=tuple(files),
            skipped=downloader.skipped,
            transferred=downloader.transferred,
            message=outputs.message,
        )

    @operation("GET /v1/jobs/{id}/outputs", Action.READ_OUTPUTS)
    def _outputs(
        self,
        job_id: str,
        replica: int = 0,
        retry: bool = False,
        timeout: float = 10,
        limit: int = DEFAULT_PAGE_SIZE,
        cursor: str | None = None,
    ) -> Outputs:
        """Return the state of a replica's outputs and, if that is `ready`, a page of their files.

        If nobody has asked for the outputs before, their collection starts now. With `retry`, so
        does another try at a collection that has failed. The reply waits up to `timeout` seconds
        while the state is `collecting`.
        """
        start = arguments.numeric_cursor(cursor) or 0
        listing = services.output_reading.list_outputs(
            self._context,
            arguments.job_id(job_id),
            arguments.count("replica", replica),
            slice(start, start + arguments.page_size(limit)),
            retry=retry,
            timeout=arguments.seconds("timeout", timeout),
        )
        return self._wait_for(listing)

    def _output_bytes(
        self, job_id: str, replica: int, paths: Sequence[str], offset: int
    ) -> Generator[bytes, None, None]:
        """Yield the bytes of these files, one after another, leaving out the first `offset`."""
        if self._remote:
            query = urlencode({"replica": replica, "path": paths}, doseq=True)
            route = BYTES_PATH.format(id=quote(job_id, safe=""))
            return self._remote.download(f"{route}?{query}", offset)
        reading, context = services.output_reading, self._context
        files = reading.find_files(context, job_id, replica, paths)
        return reading.read_files(context.storage, files, range(offset, sum(x.size for x in files)))
