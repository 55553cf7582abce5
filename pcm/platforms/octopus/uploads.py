"""Uploads a run's files as an algorithm and a dataset that belong to it alone.

Each is created under the run's name, is sent a zip, and is told to unpack it. Every call begins by
asking Octopus how far that has come, so it can follow a call that ended at any step.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, Field

from pcm.domain.transfers.files import File, Files
from pcm.platforms.contract import Inbound, Launch, Site
from pcm.platforms.errors import NotReady, PlatformError
from pcm.platforms.lenient import read
from pcm.platforms.messages import Shape, path
from pcm.platforms.octopus import layout
from pcm.platforms.octopus.error_codes import AlreadyExists, NoSuchRecord, UploadClosed
from pcm.platforms.octopus.listing import pages
from pcm.platforms.octopus.payloads import AssetPage, Id, Payload
from pcm.platforms.octopus.settings import OctopusSettings
from pcm.platforms.octopus.transport import Route, Transport
from pcm.platforms.signed_urls import SignedUrls
from pcm.platforms.streams import spool
from pcm.storage.archives import write_zip

# Octopus takes an upload only for an algorithm's first version.
_VERSION = "V1"
_FILE_NAME = "pcm.zip"


class _Status(IntEnum):
    NEW = 1
    UNPACKING = 2
    READY = 3
    FAILED = 4


class _Created(Payload):
    id: Id = Field(validation_alias=AliasChoices("algorithmId", "id"))


class _Named(_Created):
    name: str = Field(validation_alias=AliasChoices("algorithmName", "name"))


class _Progress(Payload):
    status: int = Field(
        validation_alias=AliasChoices(
            AliasPath("algorithm", "fileStatus"), AliasPath("versions", -1, "status")
        )
    )


class _UploadUrl(Payload):
    upload_url: Annotated[str, Field(repr=False)]


@dataclass(frozen=True, eq=False)
class _Kind:
    """Algorithms or datasets, whose calls differ only in their paths and names."""

    word: str
    name_keys: tuple[str, ...]
    list_path: str
    create_path: str
    version_path: str
    status_path: str
    status_query: Mapping[str, int]


_ALGORITHM = _Kind(
    "algorithm",
    name_keys=("algorithmName", "modelName"),
    list_path="/v1/algorithmmanage/myalgorithm",
    create_path="/v1/algorithmmanage/myalgorithm",
    version_path=f"/v1/algorithmmanage/algorithm/{{}}/version/{_VERSION}",
    status_path=f"/v1/algorithmmanage/algorithm/{{}}/version/{_VERSION}",
    status_query={},
)
_DATASET = _Kind(
    "dataset",
    name_keys=("name",),
    list_path="/v1/datasetmanage/mydataset",
    create_path="/v1/datasetmanage/dataset",
    version_path=f"/v1/datasetmanage/dataset/{{}}/version/{_VERSION}",
    status_path="/v1/datasetmanage/dataset/{}/version",
    status_query={"pageIndex": 1, "pageSize": 100},
)


class Uploads:
    def __init__(
        self, settings: OctopusSettings, site: Site, transport: Transport, urls: SignedUrls
    ) -> None:
        self._domain = settings.site_url
        self._home = site.home
        self._transport = transport
        self._urls = urls

    def stage(self, launch: Launch, files: Inbound, workspace: str) -> dict[str, str]:
        """Return `id:version` under the keys `algorithm` and `dataset`, for each that was made."""
        notes, unready = {}, []
        for kind, folders in _contents(launch, files).items():
            id = self._find_or_create(kind, launch.run_name, workspace)
            notes[kind.word] = f"{id}:{_VERSION}"
            if self._fill(kind, id, folders, workspace) != _Status.READY:
                unready.append(kind.word)
        if unready:
            raise NotReady(f"Octopus is unpacking the job's {' and '.join(unready)}")
        return notes

    def discard(self, launch: Launch, workspace: str) -> None:
        """Delete the run's algorithm and dataset. Octopus keeps the algorithm's model."""
        for kind in (_ALGORITHM, _DATASET) if launch.work.inputs else (_ALGORITHM,):
            for id in self._find(kind, launch.run_name, workspace):
                with suppress(NoSuchRecord):
                    self._call("DELETE", path(kind.create_path + "/{}", id), Payload, workspace)

    def _find_or_create(self, kind: _Kind, name: str, workspace: str) -> str:
        if not (found := self._find(kind, name, workspace)):
            with suppress(AlreadyExists):
                body = dict.fromkeys(kind.name_keys, name)
                return self._call("POST", kind.create_path, _Created, workspace, body=body).id
            found = self._find(kind, name, workspace)
        if not found:
            raise NotReady(f"Octopus does not list the job's {kind.word} yet")
        # Two creates that overlap can both succeed. Every later call then chooses the same one.
        return min(found)

    def _find(self, kind: _Kind, name: str, workspace: str) -> list[str]:
        route = Route("GET", kind.list_path)
        listed = pages(self._transport, route, AssetPage, workspace, {"searchKey": name})
        entries = (read(_Named, entry) for page in listed for entry in page.entries)
        return [entry.id for entry in entries if entry and entry.name == name]

    def _fill(self, kind: _Kind, id: str, folders: Mapping[str, Files], workspace: str) -> int:
        """Send the files, unless Octopus has them. Return the version's status."""
        before = self._status(kind, id, workspace)
        if before not in (_Status.NEW, _Status.FAILED):
            return before
        version = path(kind.version_path, id)
        body = {"fileName": _FILE_NAME, "domain": self._domain}
        with spool(self._home) as archive, suppress(UploadClosed):
            write_zip(_entries(folders), archive)
            reply = self._call("POST", f"{version}/upload", _UploadUrl, workspace, body=body)
            self._urls.upload(reply.upload_url, archive)
            # If another call has got there first, confirming again would unpack the files over
            # those that a job may be reading.
            if self._status(kind, id, workspace) == before:
                self._call("PUT", f"{version}/uploadconfirm", Payload, workspace, body=body)
        after = self._status(kind, id, workspace)
        if after == _Status.NEW:
            raise PlatformError(f"Octopus did not receive the job's {kind.word}")
        # A failure must use up a try, or a zip that never unpacks would be sent for a whole day.
        if _Status.FAILED in (before, after) and after != _Status.READY:
            raise PlatformError(f"Octopus could not unpack the job's {kind.word}")
        return after

    def _status(self, kind: _Kind, id: str, workspace: str) -> int:
        route = path(kind.status_path, id)
        return self._call("GET", route, _Progress, workspace, query=kind.status_query).status

    def _call(
        self, method: str, route: str, shape: type[Shape], workspace: str, **fields: Any
    ) -> Shape:
        call = Route(method, route, about_files=True)
        return self._transport.call(call, shape, workspace=workspace, **fields)


def _contents(launch: Launch, files: Inbound) -> dict[_Kind, Mapping[str, Files]]:
    """Return the folders of each upload, by their paths in it."""
    contents: dict[_Kind, Mapping[str, Files]] = {}
    if layout.inputs_are_a_dataset(launch.work):
        contents[_DATASET] = files.inputs
    if not launch.work.code:
        # Even a job that brings no code gets an algorithm, because that gives it its own model.
        inputs = {} if _DATASET in contents else files.inputs
        contents[_ALGORITHM] = {
            layout.WORKDIR: files.workdir or (lambda: iter(())),
            **{f"{layout.INPUTS}/{name}": each for name, each in inputs.items()},
        }
    return contents


def _entries(folders: Mapping[str, Files]) -> Iterator[File]:
    for folder, files in folders.items():
        yield File(folder, is_folder=True)
        yield from (replace(file, path=f"{folder}/{file.path}") for file in files())
