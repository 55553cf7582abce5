"""Makes a Celery task of each row in the table of duties.

Anyone may send these tasks, at any time and any number of times. A task returns a summary of
what it did, or None if the run was idle.
"""

import logging

from pcm.domain.duties import CONTROL, Duty
from pcm.services.dispatch.duty_table import DUTIES
from workers.app import app
from workers.celery_hooks import DutyTask
from workers.lifecycle import runtime

log = logging.getLogger(__name__)


def _run(duty: Duty, platform: str) -> str | None:
    result = runtime().run_duty(duty, platform)
    if result.idle:
        log.debug("%s was idle: %s", duty, result.summary, extra={"platform": platform})
        return None
    return result.summary


def _register_control_task(duty: Duty) -> None:
    @app.task(name=duty.value, base=DutyTask)
    def task() -> str | None:
        return _run(duty, CONTROL)


def _register_platform_task(duty: Duty) -> None:
    @app.task(name=duty.value, base=DutyTask)
    def task(platform: object) -> str | None:
        return _run(duty, str(platform))


for _duty in DUTIES.control:
    _register_control_task(_duty)
for _duty in DUTIES.platform:
    _register_platform_task(_duty)
