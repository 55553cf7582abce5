"""The handlers that the native and gateway dialects share. Each reads requests in its own way."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from pcm.emulators.messages import Request
from pcm.emulators.openi.catalogue import Repository
from pcm.emulators.openi.forms import CreateForm
from pcm.emulators.openi.records import Task

if TYPE_CHECKING:
    from pcm.emulators.openi.emulator import OpenIEmulator


class Dialect(ABC):
    def __init__(self, site: "OpenIEmulator") -> None:
        self._site = site

    @abstractmethod
    def create_form(self, request: Request) -> CreateForm: ...

    @abstractmethod
    def _repository(self, request: Request) -> Repository: ...

    @abstractmethod
    def _task(self, request: Request) -> Task: ...

    def _create(self, request: Request) -> object:
        form = self.create_form(request)
        return self._site.creation.create(form, self._repository(request), request)

    def _service_url(self, request: Request) -> object:
        return {"url": self._site.tasks.service_url(self._task(request))}
