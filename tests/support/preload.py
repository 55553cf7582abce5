"""Imported once by a fork server, so that no child spends seconds on its own imports.

`workers` is left out: importing it reads the configuration and makes the Celery app.
"""

import gc
from importlib import import_module
from pkgutil import walk_packages

_PACKAGES = (
    *("pcm.cli", "pcm.client", "pcm.platforms", "pcm.services", "pcm.store"),
    *("celery.app", "celery.worker"),
)
_MODULES = (
    *("celery.apps.beat", "celery.apps.worker", "celery.backends.redis", "celery.bin.celery"),
    *("celery.concurrency.thread", "celery.events.receiver", "celery.events.state"),
    *("kombu.transport.redis", "psycopg", "alembic.command", "flower.command", "pytest"),
)

for package in _PACKAGES:
    for found in walk_packages(import_module(package).__path__, f"{package}."):
        import_module(found.name)
for module in _MODULES:
    import_module(module)
# Otherwise each child's collector would visit, and so copy, all of this.
gc.freeze()
