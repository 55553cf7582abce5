"""Handles the calls that create, fill and delete datasets."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from pcm.emulators.files import Tree, one_level
from pcm.emulators.messages import Request
from pcm.emulators.octopus.api import NoFields, Page, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.records import TrainJob
from pcm.emulators.octopus.uploads import Status, Stored, UploadForm, Uploads, Version
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_ALL = "/v1/datasetmanage/dataset"
_VERSIONS = _ALL + "/{id}/version"
_VERSION = _VERSIONS + "/{version}"


@dataclass(frozen=True)
class DatasetForm:
    name: str = ""
    desc: str = ""


@dataclass(frozen=True)
class FilesForm:
    path: str = ""


class Datasets(Uploads):
    def __init__(self, site: "OctopusEmulator") -> None:
        super().__init__(site, site.datasets, "datasets")

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("create_dataset", f"POST {_ALL}", DatasetForm, self._create, tokens),
            endpoint("create_dataset", f"POST {_VERSIONS}", NoFields, self._add_version, tokens),
            endpoint("upload", f"POST {_VERSION}/upload", UploadForm, self._upload, tokens),
            endpoint("confirm", f"PUT {_VERSION}/uploadconfirm", UploadForm, self._confirm, tokens),
            endpoint("get_dataset", f"GET {_VERSIONS}", Page, self._versions, tokens),
            endpoint("dataset_files", f"GET {_VERSION}/file", FilesForm, self._files, tokens),
            endpoint("delete_dataset", f"DELETE {_ALL}/{{id}}", NoFields, self._delete, tokens),
        ]

    def mounted_in(self, record: TrainJob) -> Tree:
        """Return what a job finds in `/dataset`."""
        stored = self.records.get(record.form.data_set_id)
        return (stored and stored.versions[record.form.data_set_version].files) or {}

    def _create(self, form: DatasetForm, request: Request) -> object:
        require(1 <= len(form.name) <= 30 and len(form.desc) <= 300)
        stored = Stored(form.name, workspace_of(request), description=form.desc)
        id = self.add(stored, if_taken=Error.DATASET_NAME_TAKEN)
        return {"id": id, "version": self.add_version(id, Version())}

    def _add_version(self, form: NoFields, request: Request) -> object:
        id = request.path_values["id"]
        return {"datasetId": id, "version": self.add_version(id, Version())}

    def _upload(self, form: UploadForm, request: Request) -> object:
        return self.upload_url(*self._open_version(form, request), form)

    def _confirm(self, form: UploadForm, request: Request) -> object:
        id, version = self._open_version(form, request)
        return self.confirm(id, version, form, if_missing=Error.DATASET_FILE_NOT_FOUND)

    def _open_version(self, form: UploadForm, request: Request) -> tuple[str, str]:
        """Return the id and version in the path, and refuse a version that takes no upload."""
        id, version = request.path_values["id"], request.path_values["version"]
        form.validate()
        self.require(id)
        is_open = self.status(id, version) in (Status.NEW, Status.FAILED)
        require(is_open, Error.DATASET_IN_WRONG_STATE)
        return id, version

    def _versions(self, form: Page, request: Request) -> object:
        form.validate()
        id = request.path_values["id"]
        rows = [
            {"datasetId": id, "version": version, "status": self.status(id, version)}
            for version in reversed(self._site.datasets.get(id, []))
        ]
        return {"totalSize": len(rows), "versions": form.of(rows) or None}

    def _files(self, form: FilesForm, request: Request) -> object:
        files = self.version(request.path_values["id"], request.path_values["version"]).files
        rows = [
            {
                "name": name.rstrip("/"),
                "type": "directory" if name.endswith("/") else "file",
                "path": form.path + name,
            }
            for name in one_level(files or {}, form.path)
        ]
        return {"files": rows or None}

    def _delete(self, form: NoFields, request: Request) -> object:
        return self.delete(request.path_values["id"])
