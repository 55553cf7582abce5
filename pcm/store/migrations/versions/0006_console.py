"""What the console stores, and the indexes that its pages read."""

import pkgutil
from importlib import import_module

from pcm.store.migrations import parts

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    for part in pkgutil.iter_modules(parts.__path__):
        import_module(f"{parts.__name__}.{part.name}").upgrade()
