"""The tasks that do whatever is due. Anyone may send them, at any time and any number of times."""

from collections import Counter
from collections.abc import Callable

from pcm.domain.duties import Duty, WakeUp
from pcm.services import ticking
from pcm.services.catalogue import backfilling, syncing
from pcm.services.notifications import notifying
from pcm.services.placement import placing
from pcm.services.remote import answering, checking, log_fetching, polling, submitting, sweeping
from pcm.services.upkeep import pruning, surveying
from pcm.services.worker import health
from pcm.services.worker.link import Link
from workers.app import app
from workers.outcomes import DutyTask
from workers.process import station


@app.task(name=Duty.TICK.value, base=DutyTask)
def tick() -> str:
    return station().perform(WakeUp(Duty.TICK), lambda: ticking.tick(station().context))


@app.task(name=Duty.PLACE.value, base=DutyTask)
def place() -> str:
    return station().perform(WakeUp(Duty.PLACE), lambda: placing.place_due(station().context))


@app.task(name=Duty.NOTIFY.value, base=DutyTask)
def send_webhooks() -> str:
    here = station()
    return here.perform(
        WakeUp(Duty.NOTIFY), lambda: notifying.notify_due(here.context, here.closing)
    )


@app.task(name=Duty.PRUNE.value, base=DutyTask)
def prune() -> str:
    here = station()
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


@app.task(name=Duty.ANSWER.value, base=DutyTask)
def answer_inquiries(platform: str) -> str:
    return _on(platform, Duty.ANSWER, answering.answer_due)


@app.task(name=Duty.PROBE.value, base=DutyTask)
def probe(platform: str) -> str:
    return _on(platform, Duty.PROBE, health.probe_due)


@app.task(name=Duty.SWEEP.value, base=DutyTask)
def sweep_strays(platform: str) -> str:
    return _on(platform, Duty.SWEEP, sweeping.sweep_due)


@app.task(name=Duty.BACKFILL.value, base=DutyTask)
def backfill_specs(platform: str) -> str:
    return _on(platform, Duty.BACKFILL, backfilling.backfill_due)


def _on(platform: object, duty: Duty, do: Callable[[Link], Counter[str]]) -> str:
    link = station().links.get(str(platform))
    if link is None:
        return "this worker does not serve that platform"
    return station().perform(link.work(duty), lambda: do(link))
