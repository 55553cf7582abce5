"""Lists the stored images, datasets and algorithms, and checks that a job may use its inputs."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from pcm.emulators.like import like
from pcm.emulators.messages import Request
from pcm.emulators.octopus.api import Page, endpoint, workspace_of
from pcm.emulators.octopus.envelope import Error, require
from pcm.emulators.routing import Route

if TYPE_CHECKING:
    from pcm.emulators.octopus.emulator import OctopusEmulator

Visibility = Literal["own", "preset", "shared"]

_IMAGE_MAKING, _IMAGE_MADE = 2, 3


@dataclass(frozen=True)
class SearchForm(Page):
    search_key: str = ""


class Library:
    def __init__(self, site: "OctopusEmulator") -> None:
        self._site = site

    def routes(self) -> list[Route]:
        lists: list[tuple[str, str, Callable[[Visibility, SearchForm, Request], object]]] = [
            ("algorithm", "my", self.algorithms),
            ("dataset", "my", self._datasets),
            ("image", "user", self._images),
        ]
        routes = []
        for noun, own_prefix, handler in lists:
            prefixes: dict[Visibility, str] = {"own": own_prefix, "preset": "pre", "shared": "comm"}
            for visibility, prefix in prefixes.items():
                path, listing = f"GET /v1/{noun}manage/{prefix}{noun}", partial(handler, visibility)
                routes.append(endpoint(f"{noun}s", path, SearchForm, listing, self._site.tokens))
        return routes

    def require_image(self, id: str) -> None:
        require(not id or id in self._site.images, Error.IMAGE_NOT_FOUND)

    def require_dataset(self, id: str, version: str) -> None:
        _require_stored(self._site.datasets, id, version)

    def require_algorithm(self, id: str, version: str) -> None:
        _require_stored(self._site.algorithms, id, version)

    def require_model(self, id: str, version: str) -> None:
        self._site.outputs.catch_up()
        _require_stored(self._site.models, id, version)

    def require_servable(self, id: str, version: str) -> None:
        """Refuse a missing model as well as a forbidden one with the code for a lack of rights."""
        site = self._site
        site.outputs.catch_up()
        is_stored = version in site.models.get(id, ())
        require(is_stored and id not in site.forbidden, Error.NO_RIGHT_TO_MODEL)

    def require_usable(self, id: str, forbidden: Error, not_ready: Error) -> None:
        require(id not in self._site.forbidden, forbidden)
        require(id not in self._site.not_ready, not_ready)

    def algorithms(self, visibility: Visibility, form: SearchForm, request: Request) -> object:
        stored, uploads = self._site.algorithms, self._site.uploaded_algorithms
        rows = [
            uploads.document(id, stored[id][-1])
            for id in self._matching_ids(stored, visibility, form, uploads.name_of)
            if stored[id] and uploads.is_in(id, workspace_of(request))
        ]
        return _page(form, "algorithms", rows)

    def _datasets(self, visibility: Visibility, form: SearchForm, request: Request) -> object:
        stored, uploads = self._site.datasets, self._site.uploaded_datasets
        rows = [
            {
                "id": id,
                "name": uploads.name_of(id),
                "desc": "",
                "typeDesc": "",
                "latestVersion": stored[id][-1],
            }
            for id in self._matching_ids(stored, visibility, form, uploads.name_of)
            if stored[id] and uploads.is_in(id, workspace_of(request))
        ]
        return _page(form, "datasets", rows)

    def _images(self, visibility: Visibility, form: SearchForm, request: Request) -> object:
        rows: list[dict[str, Any]] = [
            {
                "id": id,
                "imageName": id,
                "imageVersion": "latest",
                "imageDesc": "",
                "imageAddr": f"ml/{id}:latest",
                "imageFullAddr": f"images.example.test/ml/{id}:latest",
                "imageStatus": _IMAGE_MAKING if id in self._site.not_ready else _IMAGE_MADE,
            }
            for id in self._matching_ids(sorted(self._site.images), visibility, form)
        ]
        if visibility == "own":
            rows = [{"isShared": False, "image": row} for row in rows]
        return _page(form, "images", rows)

    def _matching_ids(
        self,
        ids: Iterable[str],
        visibility: Visibility,
        form: SearchForm,
        name_of: Callable[[str], str] = str,
    ) -> list[str]:
        matches = like(form.search_key)
        return [id for id in ids if self._visibility_of(id) == visibility and matches(name_of(id))]

    def _visibility_of(self, id: str) -> Visibility:
        if id in self._site.preset:
            return "preset"
        return "shared" if id in self._site.shared else "own"


def _page(form: Page, key: str, rows: list[dict[str, Any]]) -> object:
    form.validate()
    return {"totalSize": len(rows), key: form.of(rows) or None}


def _require_stored(versions: Mapping[str, list[str]], id: str, version: str) -> None:
    require(not id or version in versions.get(id, ()), Error.RECORD_NOT_FOUND)
