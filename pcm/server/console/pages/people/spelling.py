"""Points out names that may be misspelt. They are allowed, as users need not be registered."""

from collections.abc import Iterable

from pcm.server.console.visit import Visit


def with_unregistered(visit: Visit, notice: str, names: Iterable[str]) -> str:
    """Return the notice, followed by those of the names that no registered user has."""
    unknown = sorted({name.strip() for name in names} - {x.name for x in visit.client.users()})
    if not unknown:
        return notice
    warning = visit.ngettext(
        "This name is not registered, so check its spelling: %(names)s",
        "These names are not registered, so check their spelling: %(names)s",
        len(unknown),
        names=", ".join(f"“{name}”" for name in unknown),
    )
    return f"{notice} {warning}"
