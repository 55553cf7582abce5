"""Lists and serves the files that a job wrote, once the site has moved them from its centre."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

from pcm.emulators.files import one_level, zipped
from pcm.emulators.messages import Response
from pcm.emulators.openi.codes import Code, require
from pcm.emulators.openi.records import FINAL, Task

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator

Move = Literal["unrecorded", "waiting", "moving", "failed", "cleared"]
"""Why an ended job's files are not at the site. With `unrecorded`, no move has been noted yet."""

_STATUSES: dict[Move | None, int] = {"moving": 1, "failed": 2, "waiting": 3}
_READY = 0


class Outputs:
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site
        self._written: dict[str, dict[str, bytes]] = {}
        self._rescheduled_at: dict[str, float] = {}

    def write(self, id: str, files: Mapping[str, bytes]) -> None:
        self._written.setdefault(id, {}).update(files)

    def move(self, task: Task) -> Move | None:
        """Return how far the job's files have come, or None if they have arrived."""
        site, job = self._site, task.job
        if task.status not in FINAL:
            return "waiting"
        if job.id in site.moves:
            return site.moves[job.id]
        began_at = self._rescheduled_at.get(job.id, job.ended_at or 0)
        return "moving" if time.time() < began_at + site.moving_for else None

    def one_level(self, task: Task, folder: str) -> dict[str, object]:
        move, files = self.move(task), self._arrived(task)
        prefix = f"{folder.strip('/')}/".lstrip("/")
        names = one_level(files, prefix)[: self._site.max_listed]
        return {
            "status": _STATUSES.get(move, _READY),
            "path": folder,
            "file_list": [_entry(task, name, prefix, files) for name in names],
            "is_task_terminal": task.status in FINAL,
            "can_download": True,
            "can_reschedule": move != "cleared",
        }

    def every_level(self, task: Task, suffixes: str) -> dict[str, object]:
        files = self._arrived(task)
        paths = [path for path in sorted(files) if path.endswith(tuple(suffixes.split("|")))]
        return {"file_list": [_entry(task, path, "", files) for path in paths]}

    def redirect(self, task: Task, folder: str, name: str) -> Response:
        """Redirect to a signed URL. The site signs it without looking for the file."""
        require(task.on_cluster, Code.NOT_FOUND)
        path = "/".join(part for part in f"{folder}/{name}".split("/") if part)
        url = self._site.store.sign("GET", _key(task, path), self._site.url)
        return Response(307, headers={"Location": url})

    def archive(self, task: Task) -> Response:
        require(task.on_cluster, Code.NOT_FOUND)
        content = zipped(self._arrived(task))
        return Response(200, content, {"Content-Type": "application/octet-stream"})

    def reschedule(self, task: Task) -> None:
        move = self.move(task)
        require(move in ("failed", "unrecorded"), Code.FAILED)
        if move == "failed":
            del self._site.moves[task.job.id]
            self._rescheduled_at[task.job.id] = time.time()

    def read(self, key: str) -> bytes | None:
        """Return the file at a key that `redirect` signed, or None if it is not at the site."""
        id, _, path = key.removeprefix("jobs/").partition("/output/")
        return self._arrived(self._site.tasks.records[id]).get(path)

    def _arrived(self, task: Task) -> dict[str, bytes]:
        job = task.job
        has_arrived = self.move(task) is None and job.started_at is not None and not job.deleted
        return self._written.get(job.id, {}) if has_arrived else {}


def _key(task: Task, path: str) -> str:
    return f"jobs/{task.job.id}/output/{path}"


def _entry(task: Task, name: str, prefix: str, files: Mapping[str, bytes]) -> dict[str, object]:
    """Return a row of a list. Despite its name, `RelativePath` is the object's whole key."""
    is_folder = name.endswith("/")
    changed = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(task.job.ended_at))
    return {
        "FileName": name.rstrip("/"),
        "IsDir": is_folder,
        "Size": len(files.get(prefix + name, b"")),
        "ModTime": "" if is_folder else changed,
        "ParenDir": "",
        "RelativePath": "" if is_folder else _key(task, prefix + name),
    }
