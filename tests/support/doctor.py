"""The results of `pcm doctor`, without a process."""

from pcm.services.monitoring import diagnosis


def diagnose(path):
    checks = {each.check: each for each in diagnosis.diagnose(path and str(path))}
    assert all(x.advice for x in checks.values() if x.result in ("failed", "warning"))
    return checks


def not_ok(checks):
    return {check: each.result for check, each in checks.items() if each.result != "ok"}
