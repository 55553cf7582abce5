"""The client's methods for keeping an installation's rules in one file."""

from collections.abc import Mapping
from typing import Any

from pcm.client.connection import Connection, services
from pcm.client.operations import operation
from pcm.domain.declaration.document import Declaration
from pcm.domain.declaration.report import ApplyReport
from pcm.domain.errors import InvalidInput


class Declarations(Connection):
    @operation("GET /v1/declaration")
    def export(self) -> dict[str, Any]:
        """Return the users, organisations, permanent quotas, scenes and operators' prices.

        The result is JSON, in the form that `apply` takes. Raises only the errors that every method
        can raise.
        """
        return services.exporting.export(self._context)

    def apply(
        self,
        declaration: Declaration | Mapping[str, Any],
        *,
        dry_run: bool = False,
        prune: bool = False,
        by: str | None = None,
    ) -> ApplyReport:
        """Make the installation agree with a `Declaration`, and return an `ApplyReport`.

        Either all of the changes are stored or none is. `dry_run` makes the same checks and stores
        nothing. With `prune`, what a section does not list is removed, or for a user disabled.

        Raises `InvalidInput` if the declaration is malformed or names something unknown. Raises
        `Refused` if it would lock out the caller or the last operator, or remove an organisation
        that is in use.
        """
        for name, value in (("dry_run", dry_run), ("prune", prune)):
            if not isinstance(value, bool):
                raise InvalidInput(f"{name}: expected true or false", field=name)
        if not isinstance(declaration, Declaration):
            declaration = Declaration.from_mapping(declaration)
        try:
            return self._apply(declaration, dry_run, prune, by)
        except InvalidInput as error:
            # A server is sent the values and not the file, so it cannot know the line.
            raise declaration.located(error) from None

    # This is not `once`: a repeat changes nothing anyway, and a receipt would be a write in a call
    # that promises to make none.
    @operation("PATCH /v1/declaration", body="declaration")
    def _apply(
        self,
        declaration: Declaration,
        dry_run: bool = False,
        prune: bool = False,
        by: str | None = None,
    ) -> ApplyReport:
        """Make the installation agree with the declaration in the body, which may be YAML.

        Either all of the changes are stored or none is. `dry_run` makes the same checks and stores
        nothing. With `prune`, what a section does not list is removed, or for a user disabled.
        """
        actor = self._actor(by)
        return services.applying.apply(
            self._context, declaration, actor, dry_run=dry_run, prune=prune
        )
