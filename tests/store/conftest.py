from tests.support.rig import build, east, rig, sql_rig, west  # noqa: F401
