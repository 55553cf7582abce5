"""Shows the account, with only the parts that the caller may use."""

from fastapi import Response

from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import Token, TokenState
from pcm.domain.names import noun_of
from pcm.server.console.page import page
from pcm.server.console.visit import Visit

MAX_TOKENS_SHOWN = 100


@page("GET /account", Action.IDENTIFY_SELF)
def show(visit: Visit) -> Response:
    client, user = visit.client, visit.principal.user
    tokens = _in_order(visit, client.tokens(user)) if visit.may(Action.REVOKE_TOKENS) else []
    return visit.render(
        "account/index.html",
        identity=client.whoami(),
        tokens=tokens[:MAX_TOKENS_SHOWN],
        unlisted_tokens=len(tokens[MAX_TOKENS_SHOWN:]),
        secrets=client.secrets() if visit.may(Action.KEEP_SECRETS) else None,
        schedules=client.schedules(user) if visit.may(Action.KEEP_SCHEDULES) else None,
        noun_of=noun_of,
    )


def _in_order(visit: Visit, tokens: list[Token]) -> list[Token]:
    """Put this session's token first, then the others that work, and within those the newest."""

    def rank(token: Token) -> tuple[object, ...]:
        is_current = token.id == visit.principal.token_id
        return is_current, token.state is TokenState.ACTIVE, token.created_at

    return sorted(tokens, key=rank, reverse=True)
