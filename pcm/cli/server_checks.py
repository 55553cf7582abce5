"""Runs the checks of `pcm doctor` that a caller of a server can make."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from pcm.client import Client
from pcm.client.logins import Server
from pcm.domain.errors import (
    DatabaseUnavailable,
    SchemaMismatch,
    ServerUnavailable,
    Unauthorized,
)
from pcm.domain.events import format_time
from pcm.domain.identity.principal import Role
from pcm.domain.identity.users import Identity
from pcm.domain.monitoring.checks import Check, Result
from pcm.domain.monitoring.health import BEAT, ComponentHealth, Condition

_ASK_AN_OPERATOR = "an operator can find the cause with `pcm doctor --config FILE`"
_NEW_TOKEN = "get a new token, and give it to `pcm login` or set PCM_TOKEN"
_EXPIRY_NOTICE = timedelta(days=7)


def diagnose(client: Client, server: Server) -> Iterator[Check]:
    """Yield the checks of the server, the caller's token and role, storage and the workers."""
    try:
        caller, components = client.whoami(), client.health()
    except Unauthorized as error:
        yield _check_address(server)
        yield Check("token", Result.FAILED, str(error), _NEW_TOKEN)
        yield from _skipped("needs a token", "role", "workers")
    except (DatabaseUnavailable, SchemaMismatch) as error:
        advice = _ASK_AN_OPERATOR
        if isinstance(error, ServerUnavailable):
            advice = "check the address in PCM_URL or the saved login, and that `pcm serve` runs"
        yield Check("server", Result.FAILED, str(error), advice)
        yield from _skipped("needs the server", "token", "role", "workers")
    else:
        yield _check_address(server)
        yield _check_token(caller)
        yield Check("role", Result.OK, f"{caller.name} has the role {caller.role}")
        if caller.role is Role.OPERATOR:
            yield client.check_storage()
        yield from map(_check_component, components)


def _check_address(server: Server) -> Check:
    if not server.exposed:
        return Check("server", Result.OK, server.url)
    detail = f"{server.url} is plain HTTP, so the token crosses the network unencrypted"
    return Check("server", Result.WARNING, detail, "use the server's https:// address")


def _check_token(caller: Identity) -> Check:
    if (token := caller.credential) is None:
        return Check("token", Result.OK, "none is needed, because a proxy names the caller")
    detail = f"{token.id} expires at {format_time(token.expires_at)}"
    # A token that was made for a short time is not worth a warning from its first day.
    notice = min(_EXPIRY_NOTICE, (token.expires_at - token.created_at) / 10)
    if token.expires_at - datetime.now(UTC) < notice:
        return Check("token", Result.WARNING, detail, _NEW_TOKEN)
    return Check("token", Result.OK, detail)


def _check_component(component: ComponentHealth) -> Check:
    name, detail = component.name, component.detail or ""
    if component.healthy and detail:
        return Check(name, Result.WARNING, f"a worker serves it, but {detail}", _ASK_AN_OPERATOR)
    if component.healthy:
        return Check(name, Result.OK, "ticking" if name == BEAT else "a worker serves it")
    if component.condition is Condition.UNKNOWN:
        return Check(name, Result.SKIPPED, detail)
    return Check(name, Result.FAILED, detail, _ASK_AN_OPERATOR)


def _skipped(why: str, *names: str) -> Iterator[Check]:
    return (Check(name, Result.SKIPPED, why) for name in names)
