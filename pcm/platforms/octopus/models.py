"""Reads a job's outputs from the model version that Octopus made of its `/model`.

Octopus does not record which job a version came from. A run that has its own algorithm has its own
model, but a job with no algorithm adds its files to the account's newest model, whichever that is.
They become a later version or, while the first is being copied, a part of the first. A version's
zip, though, is made from a single job's folder. So each job first writes a marker file there.
"""

import shutil
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import IO, Annotated, Any

from pydantic import AliasPath, Field

from pcm.domain.platforms.remote import RemoteJob
from pcm.domain.transfers.files import File, Skipped, chunks
from pcm.platforms.contract import Launch, Site
from pcm.platforms.errors import NotReady, PlatformError, Rejected
from pcm.platforms.lenient import Many, read
from pcm.platforms.messages import Shape, path
from pcm.platforms.octopus import layout
from pcm.platforms.octopus.listing import pages
from pcm.platforms.octopus.payloads import Id, Listed, Payload
from pcm.platforms.octopus.settings import OctopusSettings
from pcm.platforms.octopus.transport import Route, Transport
from pcm.platforms.patience import Patience
from pcm.platforms.signed_urls import MissingFile, SignedUrls
from pcm.platforms.streams import spool
from pcm.storage.archives import read_zip

_MY_MODELS = Route("GET", "/v1/modelmanage/mymodel")
_READY, _FAILED = 2, 3
_FIRST_VERSION = "V1"
# Other jobs can add any number of versions, but a run's own are among the first.
_VERSIONS_SEARCHED = 5
_FOLDERS_CHECKED = 100
_ZIP_PATIENCE = timedelta(hours=1)
# The database and the logs may be on the disk that a zip is written to.
_BYTES_LEFT_FREE = 256 * 2**20


class _Page(Listed):
    entries: Many[Any] = Field(validation_alias="models")


class _Model(Payload):
    model_id: Id
    model_name: str


class _VersionDetail(Payload):
    version: Id = Field(validation_alias=AliasPath("versionDetail", "version"))
    status: int = Field(validation_alias=AliasPath("versionDetail", "fileStatus"))


class _VersionPage(Listed):
    entries: Many[_VersionDetail] = Field(validation_alias="modelVersions")


class _Entry(Payload):
    name: str


class _Level(Payload):
    model_info_list: Many[_Entry]


class _DownloadUrl(Payload):
    download_url: Annotated[str, Field(repr=False)]


@dataclass(frozen=True)
class _Version:
    route: str
    workspace: str
    name: str
    status: int


class Models:
    def __init__(
        self, settings: OctopusSettings, site: Site, transport: Transport, urls: SignedUrls
    ) -> None:
        self._domain = settings.site_url
        self._home = site.home
        self._transport = transport
        self._urls = urls
        self._for_model = Patience(settings.output_lag)
        self._for_zip = Patience(_ZIP_PATIENCE)

    def outputs(
        self, job: RemoteJob, launch: Launch, workspace: str, succeeded: Callable[[], bool]
    ) -> Iterator[File | Skipped]:
        if "algorithm" not in (launch.staged or {}):
            raise Rejected(
                "Octopus does not say which model version is this job's; give the job a workdir"
            )
        marker = layout.marker(job.name)
        version = self._choose(self._versions(launch.run_name, workspace), marker)
        if version is None:
            if self._for_model.lasts(job.id):
                raise NotReady("Octopus has not made a model of the job's outputs yet")
            # A job that succeeded has written its marker at least, so its model is late or lost.
            if succeeded():
                raise PlatformError("Octopus has made no model of the job's outputs")
            return
        with spool(self._home) as archive:
            zipped = self._download(version, archive)
            missing = sorted(self._listed(version) - zipped)
            if missing and marker not in zipped:
                raise Rejected(
                    f"Octopus mixed another job's files into the model {launch.run_name}"
                )
            yield from (entry for entry in read_zip(archive) if entry.path != marker)
            yield from (Skipped(name, "is not in the zip that Octopus made") for name in missing)

    def _versions(self, name: str, workspace: str) -> list[_Version]:
        """Return the first few versions of the run's model, oldest first."""
        listed = pages(self._transport, _MY_MODELS, _Page, workspace, {"searchKey": name})
        models = (read(_Model, entry) for page in listed for entry in page.entries)
        found = []
        for id in [each.model_id for each in models if each and each.model_name == name]:
            route = Route("GET", path("/v1/modelmanage/model/{}", id), about_files=True)
            found += [
                _Version(
                    route.path + path("/version/{}", x.version), workspace, x.version, x.status
                )
                for page in pages(self._transport, route, _VersionPage, workspace)
                for x in page.entries
            ]
        return sorted(found, key=lambda each: (len(each.name), each.name))[:_VERSIONS_SEARCHED]

    def _choose(self, versions: list[_Version], marker: str) -> _Version | None:
        """Return the attempt's own version, or None if it has none so far."""
        unmarked = None
        for version in versions:
            if version.status == _FAILED:
                if version.name == _FIRST_VERSION:
                    raise Rejected("Octopus failed to copy the job's outputs into its model")
            elif version.status != _READY:
                if unmarked is None:
                    raise NotReady("Octopus is copying the job's outputs into its model")
            elif marker in (names := self._level(version, "")):
                return version
            elif version.name == _FIRST_VERSION and not any(map(_is_marker, names)):
                # The job may have deleted its marker. Only this run can have begun its model.
                unmarked = version
        return unmarked

    def _download(self, version: _Version, archive: IO[bytes]) -> set[str]:
        """Write the version's zip to a file, and return the names in it."""
        url = self._get(version, "download", _DownloadUrl, domain=self._domain).download_url
        try:
            with self._urls.download(url) as reply:
                size = reply.headers.get("Content-Length", "")
                self._require_room(int(size) if size.isdecimal() else 0)
                for chunk in chunks(reply):
                    # The size may be unknown, and other transfers write to the same disk.
                    self._require_room(len(chunk))
                    archive.write(chunk)
            with zipfile.ZipFile(archive) as opened:
                return {name.rstrip("/") for name in opened.namelist()}
        except (MissingFile, zipfile.BadZipFile):
            # Octopus builds the zip beside the copy, and the version's status does not cover it.
            if self._for_zip.lasts(version.route):
                raise NotReady("Octopus is making a zip of the job's outputs") from None
            raise PlatformError("Octopus has not finished the zip of the job's outputs") from None

    def _require_room(self, size: int) -> None:
        if shutil.disk_usage(self._home).free - size < _BYTES_LEFT_FREE:
            raise PlatformError("the worker has no room in PCM_HOME for the zip of the outputs")

    def _listed(self, version: _Version) -> set[str]:
        """Return the paths of the files in the version's first folders, nearest the top first."""
        files, folders = set(), [""]
        for folder in folders:
            for name in self._level(version, folder):
                if not name.endswith("/"):
                    files.add(folder + name)
                elif len(folders) < _FOLDERS_CHECKED:
                    folders.append(folder + name)
        return files

    def _level(self, version: _Version, folder: str) -> list[str]:
        entries = self._get(version, "file", _Level, prefix=folder).model_info_list
        return [entry.name for entry in entries if entry.name.strip("/")]

    def _get(self, version: _Version, call: str, shape: type[Shape], **query: str) -> Shape:
        route = Route("GET", f"{version.route}/{call}", about_files=True)
        return self._transport.call(route, shape, workspace=version.workspace, query=query)


def _is_marker(name: str) -> bool:
    return name.startswith(layout.MARKER_PREFIX)
