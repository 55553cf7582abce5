from tests.support.rig import build, east, rig  # noqa: F401
