"""What uploaded algorithms and datasets have in common: a zip is sent, confirmed and unpacked."""

import re
import time
import uuid
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pcm.emulators.files import Tree, unzipped
from pcm.emulators.octopus.envelope import Error, require

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator


class Status(IntEnum):
    NEW = 1
    UNPACKING = 2
    READY = 3
    FAILED = 4


@dataclass(frozen=True)
class UploadForm:
    file_name: str = ""
    domain: str = ""

    def validate(self) -> None:
        require(self.file_name.endswith(".zip"))


@dataclass
class Version:
    files: Tree | None = None
    """None until an archive is confirmed, and if it cannot be unpacked."""
    confirmed_at: float | None = None


@dataclass
class Stored:
    """An algorithm or a dataset that a client created."""

    name: str
    workspace: str
    model_name: str = ""
    description: str = ""
    versions: dict[str, Version] = field(default_factory=dict)
    created_at: int = field(default_factory=lambda: int(time.time()))
    deleted_at: float | None = None


class Uploads:
    """Keeps the uploads of one kind. `index` is the site's map of ids to their versions' names."""

    def __init__(self, site: "OctopusEmulator", index: dict[str, list[str]], folder: str) -> None:
        self._site = site
        self._index = index
        self._folder = folder
        self.records: dict[str, Stored] = {}

    def add(self, stored: Stored, if_taken: Error) -> str:
        """Store a new record with no versions, and return its id."""
        names = (each.name.lower() for each in self._in(stored.workspace))
        require(stored.name.lower() not in names, if_taken)
        id = uuid.uuid4().hex
        self.records[id], self._index[id] = stored, []
        return id

    def add_version(self, id: str, version: Version) -> str:
        versions = self.require(id).versions
        name = f"V{len(versions) + 1}"
        versions[name] = version
        self._index[id].append(name)
        return name

    def require(self, id: str) -> Stored:
        require(id in self.records and id in self._index, Error.RECORD_NOT_FOUND)
        return self.records[id]

    def version(self, id: str, name: str) -> Version:
        versions = self.require(id).versions
        require(name in versions, Error.RECORD_NOT_FOUND)
        return versions[name]

    def status(self, id: str, name: str) -> Status:
        """Return a version's status. One that a test listed, and nobody uploaded, is ready."""
        if id not in self.records:
            return Status.UNPACKING if id in self._site.not_ready else Status.READY
        version = self.version(id, name)
        if version.confirmed_at is None:
            return Status.NEW
        if time.time() < version.confirmed_at + self._site.unpacking_for:
            return Status.UNPACKING
        return Status.FAILED if version.files is None else Status.READY

    def name_of(self, id: str) -> str:
        return self.records[id].name if id in self.records else id

    def is_in(self, id: str, workspace: str) -> bool:
        return id not in self.records or self.records[id].workspace == workspace

    def upload_url(self, id: str, version: str, form: UploadForm) -> object:
        key = self._key(id, version, form)
        return {"uploadUrl": self._site.store.sign("PUT", key, site_root(form.domain))}

    def confirm(self, id: str, name: str, form: UploadForm, if_missing: Error) -> object:
        """Begin to unpack the uploaded archive, which the site then removes."""
        site, version, key = self._site, self.version(id, name), self._key(id, name, form)
        require(key in site.store.uploaded, if_missing)
        files = unzipped(site.store.uploaded.pop(key))
        version.files = None if site.unpacking_fails else files
        version.confirmed_at = time.time()
        return {"updatedAt": int(version.confirmed_at)}

    def delete(self, id: str) -> object:
        self.require(id).deleted_at = time.time()
        del self._index[id]
        return {"deletedAt": int(time.time())}

    def _in(self, workspace: str) -> list[Stored]:
        return [r for r in self.records.values() if r.workspace == workspace and not r.deleted_at]

    def _key(self, id: str, version: str, form: UploadForm) -> str:
        return f"uploads/{self._folder}/{id}/{version}/{form.file_name}"


def site_root(domain: str) -> str:
    """Return the scheme and host of a request's `domain`. Octopus ignores its path."""
    require(re.match(r"https?://[\w.:-]+(/|$)", domain))
    parts = urlsplit(domain)
    return f"{parts.scheme}://{parts.netloc}"
