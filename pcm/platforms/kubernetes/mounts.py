"""Turns the claims that a job names, and its folders in the work claim, into mounts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from pcm.domain.jobs.work import Work
from pcm.platforms.kubernetes.work_folders import WorkFolders

CODE, OUTPUT, CHECKPOINT, INPUTS = "/code", "/output", "/checkpoint", "/inputs"
_WHOLE_CLAIMS = "/pcm"


@dataclass(frozen=True)
class _Mount:
    field: str
    claim: str
    folder: str
    path: str

    @property
    def is_input(self) -> bool:
        return self.field.startswith("input_")

    @property
    def source(self) -> PurePosixPath:
        return PurePosixPath(self.claim, self.folder)


class Mounts:
    def __init__(self, work: Work, folders: WorkFolders | None = None) -> None:
        self._named = list(_named_mounts(work))
        self._mounts = [*self._named, *(_own_mounts(work, folders) if folders else ())]
        self.has_default_output = bool(folders and not work.output)
        # The kubelet never starts a pod that names a claim twice, so each claim gets one volume.
        claims = dict.fromkeys(mount.claim for mount in self._mounts)
        self._volumes = {claim: f"claim-{index}" for index, claim in enumerate(claims)}

    def variables(self) -> dict[str, str]:
        """Return the paths that the job is told of, as arguments for `Launch.environment`."""
        return {
            mount.field: mount.path if mount.is_input else f"/{mount.field}"
            for mount in self._mounts
            if mount.field != "code"
        }

    def volumes(self) -> list[dict[str, object]]:
        return [
            {"name": name, "persistentVolumeClaim": {"claimName": claim}}
            for claim, name in self._volumes.items()
        ]

    def for_job(self) -> list[dict[str, object]]:
        """Return the mounts of the job's own container, which sees only the folders it names."""
        return [
            {
                "name": self._volumes[mount.claim],
                "subPath": mount.folder,
                "mountPath": mount.path,
                "readOnly": mount.is_input or mount.field in ("dataset", "model"),
            }
            for mount in self._mounts
        ]

    def for_check(self) -> list[dict[str, object]]:
        """Return the mounts of the container that checks the folders.

        It gets whole claims, because the kubelet creates a missing folder that it is to mount. It
        runs the job's image, so it must never get the work claim.
        """
        names = dict.fromkeys(self._volumes[mount.claim] for mount in self._must_exist())
        return [
            {"name": name, "mountPath": f"{_WHOLE_CLAIMS}/{name}", "readOnly": True}
            for name in names
        ]

    def complaints(self) -> dict[str, str]:
        """Return the paths that the check looks for, each with what to say if it is missing."""
        return {
            f"{_WHOLE_CLAIMS}/{self._volumes[mount.claim]}/{mount.folder}": (
                f"{mount.field} {mount.claim}/{mount.folder} does not exist"
            )
            for mount in self._must_exist()
        }

    def _must_exist(self) -> list[_Mount]:
        """Return the inputs that name a folder.

        The output's folder is created with those above it, so a job that resumes from one of them
        may name it as an input in its first run too. So may a job whose `model` is a folder that
        it will write inside its output.
        """
        outputs = [each for each in self._named if each.field == "output"]

        def may_be_new(mount: _Mount, output: _Mount) -> bool:
            inside = bool(output.folder) and mount.source.is_relative_to(output.source)
            return output.source.is_relative_to(mount.source) or (inside and mount.field == "model")

        return [
            each
            for each in self._named
            if each.folder and not any(may_be_new(each, output) for output in outputs)
        ]


def _own_mounts(work: Work, folders: WorkFolders) -> Iterator[_Mount]:
    yield _Mount("checkpoint", folders.claim, folders.checkpoint, CHECKPOINT)
    if not work.output:
        yield _Mount("output", folders.claim, folders.output, OUTPUT)
    if work.workdir:
        yield _Mount("code", folders.claim, folders.workdir, CODE)
    for name in work.inputs:
        yield _Mount(f"input_{name}", folders.claim, folders.input(name), f"{INPUTS}/{name}")


def _named_mounts(work: Work) -> Iterator[_Mount]:
    references = work.references()
    for field in ("code", "dataset", "model", "output"):
        values = references.get(field, ())
        for index, reference in enumerate(values):
            claim, _, folder = reference.partition("/")
            path = f"/{field}/{index}" if len(values) > 1 else f"/{field}"
            yield _Mount(field, claim, folder.rstrip("/"), path)
