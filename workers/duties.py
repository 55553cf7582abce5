"""The tasks that do whatever is due. Anyone may send them, at any time and any number of times."""

from collections import Counter
from collections.abc import Callable

from pcm.domain.duties import Duty, WakeUp
from pcm.services.catalogue import backfilling, syncing
from pcm.services.dispatch import tick
from pcm.services.notifications import webhook_sending
from pcm.services.placement import placing
from pcm.services.remote import checking, inquiries, log_fetching, polling, strays, submitting
from pcm.services.upkeep import pruning, surveying
from pcm.services.worker import platform_health
from pcm.services.worker.platform_handle import PlatformHandle
from workers.app import app
from workers.event_filter import DutyTask
from workers.process import runtime


@app.task(name=Duty.TICK.value, base=DutyTask)
def run_tick() -> str:
    return runtime().perform(WakeUp(Duty.TICK), lambda: tick.tick(runtime().context))


@app.task(name=Duty.PLACE.value, base=DutyTask)
def place() -> str:
    return runtime().perform(WakeUp(Duty.PLACE), lambda: placing.place_due(runtime().context))


@app.task(name=Duty.WEBHOOKS.value, base=DutyTask)
def send_webhooks() -> str:
    here = runtime()
    return here.perform(
        WakeUp(Duty.WEBHOOKS), lambda: webhook_sending.notify_due(here.context, here.closing)
    )


@app.task(name=Duty.PRUNE.value, base=DutyTask)
def prune() -> str:
    here = runtime()
    return here.perform(WakeUp(Duty.PRUNE), lambda: pruning.prune_due(here.context, here.closing))


@app.task(name=Duty.SURVEY.value, base=DutyTask)
def survey(platform: str) -> str:
    return _on(platform, Duty.SURVEY, surveying.survey_due)


@app.task(name=Duty.SUBMIT.value, base=DutyTask)
def submit(platform: str) -> str:
    return _on(platform, Duty.SUBMIT, submitting.submit_due)


@app.task(name=Duty.POLL.value, base=DutyTask)
def poll(platform: str) -> str:
    return _on(platform, Duty.POLL, polling.poll_due)


@app.task(name=Duty.CHECK.value, base=DutyTask)
def check_jobs(platform: str) -> str:
    return _on(platform, Duty.CHECK, checking.check_due)


@app.task(name=Duty.SYNC.value, base=DutyTask)
def sync_specs(platform: str) -> str:
    return _on(platform, Duty.SYNC, syncing.sync_due)


@app.task(name=Duty.LOGS.value, base=DutyTask)
def fetch_logs(platform: str) -> str:
    return _on(platform, Duty.LOGS, log_fetching.fetch_due)


@app.task(name=Duty.INQUIRIES.value, base=DutyTask)
def answer_inquiries(platform: str) -> str:
    return _on(platform, Duty.INQUIRIES, inquiries.answer_due)


@app.task(name=Duty.PROBE.value, base=DutyTask)
def probe(platform: str) -> str:
    return _on(platform, Duty.PROBE, platform_health.probe_due)


@app.task(name=Duty.STRAYS.value, base=DutyTask)
def sweep_strays(platform: str) -> str:
    return _on(platform, Duty.STRAYS, strays.check_for_strays)


@app.task(name=Duty.BACKFILL.value, base=DutyTask)
def backfill_specs(platform: str) -> str:
    return _on(platform, Duty.BACKFILL, backfilling.backfill_due)


def _on(platform: object, duty: Duty, do: Callable[[PlatformHandle], Counter[str]]) -> str:
    handle = runtime().handles.get(str(platform))
    if handle is None:
        return "this worker does not serve that platform"
    return runtime().perform(handle.wake_up(duty), lambda: do(handle))
