"""The client's methods for users' secrets."""

from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.identity.policy import Action
from pcm.domain.secrets.values import StoredSecret, check_name, check_value


class Secrets(Connection):
    # A name is checked before it is sent, to keep a pasted value out of a proxy's log of URLs.

    def set_secret(
        self, name: str, value: str, *, user: str | None = None, by: str | None = None
    ) -> StoredSecret:
        """Store a value exactly as given, and return its `StoredSecret`. It is never shown again.

        Jobs that list `name` in `secrets` get the value as a variable, from their next attempt on.
        `user` defaults to the caller, and only a direct client may name another.

        Raises `Refused` if the user has too many secrets, or if no worker has a `secret_key`.
        """
        return self._set_secret(check_name(name), check_value(value), user=user, by=by)

    @operation("GET /v1/secrets", Action.KEEP_SECRETS)
    def secrets(self, user: str | None = None) -> list[StoredSecret]:
        """Return a `StoredSecret` for each of a user's secrets, sorted by name.

        `user` defaults to the caller, and only an operator may name another.

        Raises only the errors that every method can raise.
        """
        return services.user_secrets.list_secrets(self._context, self._user(user))

    def remove_secret(self, name: str, *, user: str | None = None, by: str | None = None) -> None:
        """Remove a secret. A job that names it fails if it has yet to be sent. Returns None.

        `user` is as for `secrets`.

        Raises `NotFound` if the user has no such secret.
        """
        self._remove_secret(check_name(name), user=user, by=by)

    # This is not `once`, because a guess at the value could be tested against a receipt's digest.
    @operation("PUT /v1/secrets/{name}", Action.KEEP_SECRETS)
    def _set_secret(
        self, name: str, value: str, *, user: str | None = None, by: str | None = None
    ) -> StoredSecret:
        """Store one of the caller's secrets. Its value is never shown again."""
        return services.user_secrets.set_secret(
            self._context, self._user(user), check_name(name), check_value(value), self._actor(by)
        )

    @operation("DELETE /v1/secrets/{name}", Action.KEEP_SECRETS, once=True)
    def _remove_secret(self, name: str, *, user: str | None = None, by: str | None = None) -> None:
        """Remove one of the caller's secrets. An operator may remove another user's."""
        services.user_secrets.remove_secret(
            self._context, self._user(user), check_name(name), self._actor(by)
        )
