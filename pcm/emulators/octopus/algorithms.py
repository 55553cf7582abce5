"""Handles the calls that create, fill and delete algorithms, which are Octopus's stored code."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pcm.emulators.files import Tree
from pcm.emulators.messages import Request
from pcm.emulators.octopus.api import NoFields, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.records import TrainJob
from pcm.emulators.octopus.uploads import Status, Stored, UploadForm, Uploads, Version
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_MINE = "/v1/algorithmmanage/myalgorithm"
_VERSION = "/v1/algorithmmanage/algorithm/{id}/version/{version}"


@dataclass(frozen=True)
class AlgorithmForm:
    algorithm_name: str = ""
    model_name: str = ""
    algorithm_descript: str = ""
    is_empty: bool = False


@dataclass(frozen=True)
class CopyForm:
    ori_version: str = ""


class Algorithms(Uploads):
    def __init__(self, site: "OctopusEmulator") -> None:
        super().__init__(site, site.algorithms, "codes")

    def routes(self) -> list[Route]:
        tokens, one = self._site.tokens, f"{_MINE}/{{id}}"
        return [
            endpoint("create_algorithm", f"POST {_MINE}", AlgorithmForm, self._create, tokens),
            endpoint("create_algorithm", f"POST {one}", CopyForm, self._copy, tokens),
            endpoint("upload", f"POST {_VERSION}/upload", UploadForm, self._upload, tokens),
            endpoint("confirm", f"PUT {_VERSION}/uploadconfirm", UploadForm, self._confirm, tokens),
            endpoint("get_algorithm", f"GET {_VERSION}", NoFields, self._get, tokens),
            endpoint("delete_algorithm", f"DELETE {one}", NoFields, self._delete, tokens),
        ]

    def document(self, id: str, version: str) -> dict[str, object]:
        stored = self.records.get(id) or Stored(id, "", model_name=id, created_at=0)
        return {
            "algorithmId": id,
            "algorithmVersion": version,
            "algorithmName": stored.name,
            "algorithmDescript": stored.description,
            "modelName": stored.model_name,
            "fileStatus": self.status(id, version),
            "createdAt": stored.created_at,
        }

    def code_of(self, record: TrainJob) -> Tree:
        """Return what a job finds in `/code`.

        The job copies its algorithm there as it starts, with a wildcard that skips the top-level
        names that begin with a dot. It finds nothing if the algorithm was deleted before then.
        """
        id, version = record.algorithm
        stored, started_at = self.records.get(id), record.job.started_at
        if stored is None:
            return {}
        if stored.deleted_at and (started_at is None or stored.deleted_at < started_at):
            return {}
        files = stored.versions[version].files or {}
        return {path: file for path, file in files.items() if not path.startswith(".")}

    def _create(self, form: AlgorithmForm, request: Request) -> object:
        require(1 <= len(form.algorithm_name) <= 128 and 1 <= len(form.model_name) <= 128)
        stored = Stored(
            form.algorithm_name, workspace_of(request), form.model_name, form.algorithm_descript
        )
        id = self.add(stored, if_taken=Error.ALGORITHM_NAME_TAKEN)
        version = self.add_version(id, Version({}, 0.0) if form.is_empty else Version())
        return {"algorithmId": id, "version": version, "createdAt": stored.created_at}

    def _copy(self, form: CopyForm, request: Request) -> object:
        id = request.path_values["id"]
        original = self.version(id, form.ori_version)
        require(self.status(id, form.ori_version) is Status.READY, Error.ORIGINAL_NOT_READY)
        return {"algorithmId": id, "version": self.add_version(id, Version(original.files, 0.0))}

    def _upload(self, form: UploadForm, request: Request) -> object:
        id, version = request.path_values["id"], request.path_values["version"]
        form.validate()
        self.require(id)
        require(version == "V1", Error.UPLOAD_ONLY_TO_FIRST_VERSION)
        require(self.status(id, version) is not Status.READY, Error.ALGORITHM_FILE_EXISTS)
        return self.upload_url(id, version, form)

    def _confirm(self, form: UploadForm, request: Request) -> object:
        id, version = request.path_values["id"], request.path_values["version"]
        form.validate()
        return self.confirm(id, version, form, if_missing=Error.ALGORITHM_FILE_NOT_FOUND)

    def _get(self, form: NoFields, request: Request) -> object:
        id, version = request.path_values["id"], request.path_values["version"]
        self._site.library.require_algorithm(id, version)
        return {"algorithm": self.document(id, version), "versionAccesses": None}

    def _delete(self, form: NoFields, request: Request) -> object:
        id = request.path_values["id"]
        require(self.require(id).workspace == workspace_of(request), Error.ALGORITHM_NOT_MINE)
        # The jobs that have already ended get their models while the algorithm still exists.
        self._site.outputs.catch_up()
        return self.delete(id)
