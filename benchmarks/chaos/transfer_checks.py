"""Checks the files that runs found and wrote against the plan, the downloads and the storage."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.chaos.evidence import Collected, Evidence, RemoteJob, StoredFile
from benchmarks.chaos.load import INPUT, KEEP_CHECKPOINTS
from benchmarks.chaos.projects import Checksums, checkpoint_of, checksums, project_files
from benchmarks.chaos.schedule import ON_WORKERS, FaultKind

_CLEAN_UP_SECONDS = 2


class RoundTrips:
    """The runs of the jobs that bring files. `known` has the remote jobs that PCM knows of."""

    def __init__(self, evidence: Evidence, known: Sequence[RemoteJob]) -> None:
        self._evidence = evidence
        self._executions = {each.name: each for each in evidence.executions}
        self._runs: defaultdict[int, list[RemoteJob]] = defaultdict(list)
        for run in sorted(known, key=lambda each: each.created_at):
            if evidence.planned_jobs[run.job_number].project:
                self._runs[run.job_number].append(run)

    def wrong_files(self) -> Iterator[str]:
        """Yield each run that did not find exactly its project, and the outputs that it reads."""
        for found in self._executions.values():
            planned = self._evidence.planned_jobs[found.job_number]
            if problem := _difference(found.code, checksums(project_files(planned.project or ""))):
                yield f"{found.name} ran, but in its working folder {problem}"
            expected = {} if planned.after is None else self._last_written(planned.after)
            if problem := _difference(found.inputs, expected):
                yield f"{found.name} ran, but in its input {INPUT} {problem}"

    def wrong_checkpoints(self) -> Iterator[str]:
        """Yield each run that did not find what the run before it saved, and only that."""
        for number, runs in self._runs.items():
            # A surplus job shares the folder, so it may have been the last to save.
            surplus = {x.name for x in self._evidence.remotes if x.job_number == number}
            surplus -= {run.name for run in runs}
            for earlier, run in zip([None, *runs], runs, strict=False):
                found = self._executions.get(run.name)
                if found is None or any(found.checkpoint == _saved_by(x) for x in surplus):
                    continue
                resumes = earlier and run.platform in KEEP_CHECKPOINTS
                expected = _saved_by(earlier.name) if earlier and resumes else {}
                if problem := _difference(found.checkpoint, expected):
                    yield f"{run.name} ran on {run.platform}, but in its checkpoint {problem}"

    def uncollected(self) -> Iterator[str]:
        """Yield each collection that never finished, or that should have begun and did not."""
        for each in self._evidence.collections:
            if each.state != "ready":
                yield f"the {each.folder} of {each.attempt} on {each.platform} is {each.state}"
        begun = {each.attempt for each in self._evidence.collections if each.folder == "output"}
        for runs in self._runs.values():
            if runs[-1].name in self._executions.keys() - begun:
                yield f"the outputs of {runs[-1].name} were never collected"

    def wrong_downloads(self) -> Iterator[str]:
        """Yield each job whose download is not exactly what its last run wrote."""
        for number, runs in self._runs.items():
            written, name = self._last_written(number), runs[-1].name
            if (download := self._evidence.downloads.get(number)) is None:
                if written:
                    yield f"the outputs of {name} could never be downloaded"
            elif download.error:
                yield f"the download of {name} failed: {download.error}"
            elif problem := _difference(download.files, written):
                yield f"in the download of {name}, {problem}"
            elif download.metrics != ({"order": number} if written else {}):
                yield f"{name} is reported with the metrics {download.metrics}"

    def _last_written(self, number: int) -> Checksums:
        runs = self._runs.get(number)
        found = self._executions.get(runs[-1].name) if runs else None
        return found.outputs if found else {}


def abandoned_files(evidence: Evidence) -> Iterator[tuple[StoredFile, Collected | None]]:
    """Yield each job's file that is not from the try that succeeded, with its collection."""
    by_location = {each.location: each for each in evidence.collections}
    for file in (each for each in evidence.stored if not each.key.startswith("snapshots/")):
        folder = file.key.rpartition("/")[0]
        collection = by_location.get(folder.rpartition("/")[0])
        if collection is None or collection.manifest != f"{folder}/manifest.json":
            yield file, collection


def leftovers(evidence: Evidence) -> Iterator[str]:
    """Yield each file that PCM should have deleted, at once or at the end of its retention."""
    for file, collection in abandoned_files(evidence):
        if collection is None:
            yield f"{file.key} belongs to no collection"
        elif not _clean_up_was_hindered(evidence, file, collection):
            yield f"{file.key} is left from a try that was abandoned"
    yield from (f"{each.key} outlived every retention" for each in evidence.stored_after_pruning)


def _clean_up_was_hindered(evidence: Evidence, file: StoredFile, collection: Collected) -> bool:
    """Return whether faults may have defeated PCM's one try at deleting an abandoned file.

    Either storage refused the deletion or, after the fault that abandoned the file, a second one
    killed the worker that was to delete it or lost that worker's claim.
    """
    if file.key.rpartition("/")[0] in evidence.refused_deletions:
        return True
    # A frozen worker may write its last file after another worker has finished the collection.
    since = file.written_at - _CLEAN_UP_SECONDS
    until = max(collection.ready_at, file.written_at) + _CLEAN_UP_SECONDS
    interruptions = [
        each.fault.kind
        for each in sorted(evidence.injected_faults, key=lambda each: each.began_at)
        if each.ended_at >= since
        and each.began_at <= until
        and (
            each.fault.kind is FaultKind.RESTART_POSTGRES
            or (each.fault.kind in ON_WORKERS and each.fault.queue == collection.platform)
        )
    ]
    return any(kind is not FaultKind.FREEZE_WORKER for kind in interruptions[1:])


def _saved_by(attempt: str) -> Checksums:
    return checksums(checkpoint_of(attempt))


def _difference(found: Checksums, expected: Checksums) -> str:
    """Return how the files differ from those expected, or nothing if they do not."""
    problems = {
        **dict.fromkeys(found.keys() - expected.keys(), "should not be there"),
        **dict.fromkeys(expected.keys() - found.keys(), "is missing"),
        **{x: "has the wrong bytes" for x in found if found[x] != expected.get(x, found[x])},
    }
    return ", ".join(f"{path} {problem}" for path, problem in sorted(problems.items()))
