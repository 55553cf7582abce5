"""Reads the health of beat and of each queue from the database."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from pcm.config import Config
from pcm.domain.duties import CONTROL, Duty, WakeUp
from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action
from pcm.domain.monitoring import health
from pcm.domain.monitoring.health import ComponentHealth
from pcm.domain.parsing.field_errors import quoted, suggestion
from pcm.services.shared import lookups, permissions
from pcm.services.shared.context import Context
from pcm.store import duties, usage
from pcm.store.database import Transaction


def check(config: Config, names: Sequence[str] = ()) -> list[ComponentHealth]:
    """Do as `of_components` does, on a connection of its own and without the broker."""
    with closing(Context.open(config, None)) as context:
        return of_components(context, names)


def of_components(context: Context, names: Sequence[str]) -> list[ComponentHealth]:
    """Return the health of the named components, or of all of them if none is named."""
    context.require(Action.READ_PLATFORMS)
    with context.db.read() as tx:
        found = {
            x.name: replace(x, detail=x.detail and permissions.conceal_text(context, tx, x.detail))
            for x in read(tx, context.config)
        }
    for name in names:
        if name not in found:
            raise NotFound(f"there is no queue {quoted(name)}; {suggestion(name, list(found))}")
    return [found[name] for name in names or found]


def read(tx: Transaction, config: Config) -> list[ComponentHealth]:
    """Return the health of beat, the control queue and each platform's queue, in that order.

    A retired platform is included only while it has live attempts, since it needs no worker after
    that.
    """
    worked_at, unanswered = duties.last_done(tx), duties.unanswered_since(tx)
    live = usage.by_platform(tx)
    control = health.of_control(duties.control_served_until(tx), worked_at.get(CONTROL), tx.now)
    beat = health.of_beat(duties.done_at(tx, WakeUp(Duty.TICK)), control, tx.now)
    queues = [
        health.of_platform(each, worked_at.get(name), unanswered.get(name), beat, tx.now)
        for name, each in lookups.known_platforms(tx, config).items()
        if live[name] or not each.retired
    ]
    return [beat, control, *queues]
