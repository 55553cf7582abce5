"""Reads the part of the installation that a declaration covers."""

from typing import Any, NamedTuple

from pcm.domain.declaration import state
from pcm.domain.declaration.document import quota_key
from pcm.domain.declaration.spec_names import SpecNames
from pcm.domain.declaration.state import OperatorPrice, Rights, State
from pcm.domain.identity.policy import Action
from pcm.domain.identity.users import User
from pcm.services.shared import lookups
from pcm.services.shared.context import Context
from pcm.store import access, quotas, specs, users
from pcm.store.database import Transaction


class Stored(NamedTuple):
    state: State
    specs: SpecNames
    users: dict[str, User]
    """The whole record of each user, which has more than a declaration says."""


def export(context: Context) -> dict[str, Any]:
    context.require(Action.ADMINISTER)
    with context.db.read() as tx:
        stored = read(context, tx)
    return state.export(stored.state, stored.specs)


def read(context: Context, tx: Transaction) -> Stored:
    catalogue, people = specs.search(tx), {user.name: user for user in users.all_users(tx)}
    platforms = lookups.known_platforms(tx, context.config)
    current = State(
        users={name: Rights(name, user.role, user.disabled) for name, user in people.items()},
        orgs={org.name: org for org in access.all_orgs(tx)},
        quotas={quota_key(quota): quota for quota in quotas.every(tx) if not quota.temporary},
        scenes={scene.name: scene for scene in access.all_scenes(tx)},
        prices={
            spec.id: OperatorPrice(spec.id, spec.unit_price)
            for spec in catalogue
            if spec.priced_by_operator and spec.unit_price is not None
        },
    )
    retired = {name for name, platform in platforms.items() if platform.retired}
    return Stored(current, SpecNames(catalogue, platforms, retired), people)
