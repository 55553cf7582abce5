"""The client's methods for the users of the server, and for their tokens."""

from collections.abc import Iterable
from datetime import timedelta

from pcm import arguments
from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.errors import InvalidInput
from pcm.domain.identity.policy import Action
from pcm.domain.identity.principal import Role
from pcm.domain.identity.token_text import has_token
from pcm.domain.identity.users import Identity, NewToken, Token, User

_LONGEST_SUBJECT = 600


class Users(Connection):
    @operation("GET /v1/whoami", Action.IDENTIFY_SELF)
    def whoami(self) -> Identity:
        """Return the caller's `Identity`. A direct client is an operator with the login name.

        Raises only the errors that every method can raise.
        """
        return services.users.whoami(self._context, self._actor(None))

    @operation("GET /v1/users")
    def users(self) -> list[User]:
        """Return every registered `User`, sorted by name.

        Raises only the errors that every method can raise.
        """
        return services.users.list_users(self._context)

    @operation("GET /v1/users/{name}")
    def get_user(self, name: str) -> User:
        """Return the `User` of this name.

        Raises `NotFound` if there is no such user.
        """
        return services.users.get_user(self._context, arguments.label("user", name))

    @operation("POST /v1/users", creates=True, once=True)
    def add_user(
        self, name: str, *, role: str = "user", manages: Iterable[str] = (), by: str | None = None
    ) -> User:
        """Register a user, viewer, service or operator, and return the new `User`.

        `manages` names the organisations that the user is to manage.

        Raises `Refused` if the name is taken, in any letter case, and `NotFound` if an organisation
        is unknown.
        """
        return services.users.add_user(
            self._context,
            arguments.label("user", name),
            arguments.member("role", role, Role),
            frozenset(arguments.labels("manages", manages)),
            self._actor(by),
        )

    @operation("PATCH /v1/users/{name}", once=True)
    def set_user(
        self,
        name: str,
        *,
        role: str | None = None,
        disabled: bool | None = None,
        manages: Iterable[str] | None = None,
        oidc_subject: str | None = None,
        unlink_oidc: bool = False,
        by: str | None = None,
    ) -> User:
        """Change what is given, and return the changed `User`. It holds from the next request on.

        `manages` replaces the organisations that the user manages. `oidc_subject`, written
        `ISSUER#SUBJECT`, lets that identity sign in under this name, and `unlink_oidc` forgets the
        present one. Either revokes the tokens from earlier sign-ins.

        Raises `NotFound` if the user or an organisation is unknown. Raises `Refused` if the
        identity is another user's, or if a caller of the server would leave it with no operator.
        """
        changes: dict[str, object] = {}
        if role is not None:
            changes["role"] = arguments.member("role", role, Role)
        if disabled is not None:
            if not isinstance(disabled, bool):
                raise InvalidInput("disabled: expected true or false", field="disabled")
            changes["disabled"] = disabled
        if oidc_subject is not None and unlink_oidc:
            raise InvalidInput("give either oidc_subject or unlink_oidc", field="oidc_subject")
        if oidc_subject is not None or unlink_oidc:
            changes["oidc_subject"] = None if unlink_oidc else _oidc_subject(oidc_subject)
        orgs = None if manages is None else frozenset(arguments.labels("manages", manages))
        user = arguments.label("user", name)
        return services.users.set_user(self._context, user, changes, orgs, self._actor(by))

    # This is not `once`, because the stored reply would contain the token.
    @operation("POST /v1/tokens", creates=True)
    def create_token(
        self,
        user: str,
        *,
        expires: str | timedelta = "90d",
        description: str | None = None,
        by: str | None = None,
    ) -> NewToken:
        """Make a token for a user, and return it as a `NewToken`. It is never shown again.

        It expires after `expires`, which is ten years at most. If a reply is lost and the request
        is repeated, the first token stays in the list, and nobody knows it.

        Raises `NotFound` if there is no such user, and `Refused` if the user is disabled.
        """
        lifetime = arguments.duration("expires", expires)
        text = arguments.optional_label("description", description)
        if text and has_token(text):
            raise InvalidInput("description: must not contain a token", field="description")
        name = arguments.label("user", user)
        return services.tokens.create_token(self._context, name, lifetime, text, self._actor(by))

    @operation("GET /v1/tokens", Action.REVOKE_TOKENS)
    def tokens(self, user: str | None = None) -> list[Token]:
        """Return a `Token` for each token of a user, the oldest first.

        Without `user`, an operator gets everybody's, and anybody else their own. A token is listed
        until a week after it expired or was revoked.

        Raises only the errors that every method can raise.
        """
        return services.tokens.list_tokens(self._context, arguments.optional_label("user", user))

    def revoke_token(self, token_id: str, *, by: str | None = None) -> Token:
        """Revoke the token with this id, and return its `Token`. Doing so again changes nothing.

        Raises `NotFound` if there is no such token, or if it is another user's and the caller is
        not an operator.
        """
        # The id is checked before it is sent, to keep a pasted token out of a proxy's log of URLs.
        return self._revoke_token(_token_id(token_id), by=by)

    @operation("DELETE /v1/tokens/{id}", Action.REVOKE_TOKENS)
    def _revoke_token(self, token_id: str, *, by: str | None = None) -> Token:
        """Revoke a token at once. Anybody may revoke their own, and an operator anybody's."""
        return services.tokens.revoke_token(self._context, _token_id(token_id), self._actor(by))


def location_of(client: Connection) -> str:
    """Return the server's address or, for a direct client, the database's without its password."""
    return client._remote.server.url if client._remote else str(client._context.db)


def _token_id(value: object) -> str:
    if has_token(text := arguments.label("id", value)):
        raise InvalidInput(
            "id: that is a token; give its id, which `pcm tokens list` and `pcm whoami` show",
            field="id",
        )
    return text


def _oidc_subject(value: object) -> str:
    text = arguments.reference("oidc_subject", value)
    issuer, _, subject = text.partition("#")
    if not (issuer.startswith(("http://", "https://")) and subject) or len(text) > _LONGEST_SUBJECT:
        raise InvalidInput(
            "oidc_subject: expected ISSUER#SUBJECT, as a refused sign-in shows it",
            field="oidc_subject",
        )
    return text
