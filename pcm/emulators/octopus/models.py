"""Handles the calls that list, download and delete the user's models."""

import time
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from pcm.emulators.files import one_level, zipped
from pcm.emulators.like import like
from pcm.emulators.messages import Request
from pcm.emulators.octopus.api import NoFields, Page, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.octopus.library import SearchForm
from pcm.emulators.octopus.outputs import CopyStatus, ModelVersion
from pcm.emulators.octopus.uploads import site_root
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

_MINE = "/v1/modelmanage/mymodel"
_MODEL = "/v1/modelmanage/model/{id}"
_VERSION = _MODEL + "/version/{version}"


@dataclass(frozen=True)
class FilesForm:
    prefix: str = ""


@dataclass(frozen=True)
class DownloadForm:
    domain: str = ""


class Models:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site
        self._outputs = site.outputs

    def routes(self) -> list[Route]:
        tokens = self._site.tokens
        return [
            endpoint("models", f"GET {_MINE}", SearchForm, self._list, tokens),
            endpoint("model_versions", f"GET {_MODEL}", Page, self._versions, tokens),
            endpoint("model_files", f"GET {_VERSION}/file", FilesForm, self._files, tokens),
            endpoint("download", f"GET {_VERSION}/download", DownloadForm, self._download, tokens),
            endpoint("delete_model", f"DELETE {_MINE}/{{id}}", NoFields, self._delete, tokens),
        ]

    def archive(self, key: str) -> bytes | None:
        """Return the zip at a key that `_download` signed. It is cut short while it is built."""
        _, id, name, _ = key.split("/", 3)
        if id not in self._site.models:
            return None
        version = self._outputs.version(id, name)
        # Octopus writes an entry for every folder, and calls the top one "/".
        folders = {
            parent for path in version.zipped_files for parent in PurePosixPath(path).parents
        }
        entries = {f"{folder}/" if folder.name else "/": b"" for folder in sorted(folders)}
        archive, began_at = zipped(entries | version.zipped_files), version.copy_began_at
        if began_at is not None and time.time() < began_at + self._site.zipping_for:
            return archive[: len(archive) // 2]
        return archive

    def _list(self, form: SearchForm, request: Request) -> object:
        form.validate()
        self._outputs.catch_up()
        site, matches = self._site, like(form.search_key)
        rows = [
            self._document(id)
            for id in reversed(site.models)
            if id not in site.preset | site.shared
            and self._outputs.model(id).workspace == workspace_of(request)
            and matches(self._outputs.model(id).name)
        ]
        return {"totalSize": len(rows), "models": form.of(rows) or None}

    def _document(self, id: str) -> dict[str, object]:
        site, model = self._site, self._outputs.model(id)
        algorithm, version = model.algorithm
        exists = algorithm in site.algorithms
        return {
            "modelId": id,
            "modelName": model.name,
            "algorithmName": site.uploaded_algorithms.name_of(algorithm) if exists else "",
            "algorithmVersion": version,
            "latestVersion": next(reversed(site.models[id]), ""),
            "createdAt": int(self._outputs.version(id, "V1").created_at),
        }

    def _versions(self, form: Page, request: Request) -> object:
        form.validate()
        id, rows = self._model_id(request), []
        for name in reversed(self._site.models[id]):
            version = self._outputs.version(id, name)
            detail = {
                "modelId": id,
                "version": name,
                "fileStatus": self._outputs.status(version, time.time()),
                "createdAt": int(version.created_at),
            }
            rows.append({"isShared": False, "versionDetail": detail})
        return {"totalSize": len(rows), "modelVersions": form.of(rows) or None}

    def _files(self, form: FilesForm, request: Request) -> object:
        version = self._ready_version(request)
        rows = [
            {
                "name": name,
                "size": len(version.files.get(form.prefix + name, b"")),
                "lastModified": int(version.copy_began_at or 0),
                "contentType": "",
            }
            for name in one_level(version.files, form.prefix)
        ]
        return {"modelInfoList": rows or None}

    def _download(self, form: DownloadForm, request: Request) -> object:
        root = site_root(form.domain)
        self._ready_version(request)
        id, name = request.path_values["id"], request.path_values["version"]
        key = f"downloads/{id}/{name}/{self._outputs.model(id).name}-{name}.zip"
        return {"downloadUrl": self._site.store.sign("GET", key, root)}

    def _delete(self, form: NoFields, request: Request) -> object:
        del self._site.models[self._model_id(request)]
        return {"deletedAt": int(time.time())}

    def _model_id(self, request: Request) -> str:
        self._outputs.catch_up()
        require(request.path_values["id"] in self._site.models, Error.RECORD_NOT_FOUND)
        return request.path_values["id"]

    def _ready_version(self, request: Request) -> ModelVersion:
        id, name = self._model_id(request), request.path_values["version"]
        require(name in self._site.models[id], Error.RECORD_NOT_FOUND)
        version = self._outputs.version(id, name)
        is_ready = self._outputs.status(version, time.time()) is CopyStatus.READY
        require(is_ready, Error.MODEL_NOT_READY)
        return version
