"""Imported once by the fork server, so that no worker spends seconds on its own imports.

`workers` is left out: importing it reads the configuration and makes the Celery app.
"""

import gc
from importlib import import_module
from pkgutil import walk_packages

from benchmarks.chaos.load import PLATFORMS

_PACKAGES = (
    *(f"pcm.platforms.{name}" for name in PLATFORMS),
    *("pcm.services", "pcm.store", "celery.app", "celery.worker", "celery.worker.consumer"),
)
_MODULES = (
    *("celery.apps.beat", "celery.apps.worker", "celery.backends.redis", "celery.bin.celery"),
    *("celery.concurrency.thread", "celery.events.receiver", "celery.events.state"),
    *("kombu.transport.redis", "psycopg", "alembic.script", "alembic.runtime.migration"),
    "flower.command",
)

for package in _PACKAGES:
    for found in walk_packages(import_module(package).__path__, f"{package}."):
        import_module(found.name)
for module in _MODULES:
    import_module(module)
# Otherwise each child's collector would visit, and so copy, all of this.
gc.freeze()
