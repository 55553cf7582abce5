"""Turns names, and the starts of ids, into the full ids of jobs, sweeps and pipelines."""

from collections.abc import Iterator, Sequence

from pcm.domain.errors import NotFound
from pcm.domain.identity.policy import Action, Owners
from pcm.domain.jobs.references import (
    MOST_LISTED,
    SHORTEST_SHARED_PREFIX,
    Match,
    ambiguous,
    could_start_id,
)
from pcm.domain.names import PIPELINE_PREFIX, SWEEP_PREFIX, Noun, noun_of
from pcm.domain.parsing.field_errors import quoted
from pcm.services.shared.context import Context
from pcm.store import ownership, references
from pcm.store.database import Transaction

Only = Noun | None

_PREFIXES: dict[Noun, str] = {"sweep": SWEEP_PREFIX, "pipeline": PIPELINE_PREFIX}
_JOBS_SHOWN_BY: dict[Noun, str] = {
    "sweep": "`pcm list --sweep` and `pcm sweep best` find",
    "pipeline": "`pcm status` lists",
}


def resolve(context: Context, given: Sequence[str], only: Only, login: str) -> list[str]:
    """Return the id that each reference means. A direct caller's own jobs are those of `login`."""
    owners = context.require(Action.READ_JOBS)
    user = login if context.principal.direct else context.principal.user
    with context.db.read() as tx:
        full = ownership.of(tx, {each.lower() for each in given})
        readable = {k for k, v in full.items() if owners is None or owners.cover(v.user, v.org)}
        ids = {
            each: _only_match(tx, each, only, user, owners)
            for each in dict.fromkeys(given)
            if each.lower() not in readable
        }
    return [ids.get(each, each.lower()) for each in given]


def _only_match(tx: Transaction, text: str, only: Only, user: str, owners: Owners | None) -> str:
    for found in _searches(tx, text, only, user):
        matches = _readable(found, owners)
        if len(matches) > 1:
            raise ambiguous(text, matches, tx.now)
        if matches:
            return matches[0].id
    missing = f"there is no {only or noun_of(text.lower())} {quoted(text)}"
    if only and (others := _readable(next(_searches(tx, text, None, user)), owners)):
        other = noun_of(max(others).id)
        missing += f"; that is the name of a {other}"
        if only == "job":
            missing += f", so give one of its jobs, which {_JOBS_SHOWN_BY[other]}"
    raise NotFound(missing)


def _readable(found: list[Match], owners: Owners | None) -> list[Match]:
    return [each for each in found if owners is None or owners.cover(each.user, each.org)]


def _searches(tx: Transaction, text: str, only: Only, user: str) -> Iterator[list[Match]]:
    """Yield the matches by name, then by the start of the user's ids, then by that of any id."""
    limit = MOST_LISTED + 1
    named = references.jobs_named(tx, text, user, limit) if only in ("job", None) else []
    for noun in _PREFIXES:
        if only in (noun, None):
            named += references.groups_named(tx, noun, text, user, limit)
    yield named
    prefix = _PREFIXES.get(only or noun_of(text.lower()), "")
    if could_start_id(start := text.lower().removeprefix(prefix)):
        yield references.starting(tx, prefix + start, user, limit)
        if len(start) >= SHORTEST_SHARED_PREFIX:
            # Ids are random, so even a million jobs have only a few with one such start.
            yield references.starting(tx, prefix + start, None, None)
