"""What the institute's operator has done: its people, its catalogue and its limits."""

from collections.abc import Mapping
from dataclasses import replace
from decimal import Decimal
from functools import partial

from pcm.cli.commands.demo.institute.replay import Replay
from pcm.client import Client
from pcm.domain import names
from pcm.domain.identity.principal import DIRECT
from pcm.emulators.base import Emulator
from pcm.emulators.openi import OpenIEmulator
from pcm.server.operation_routes import CallersClient

OPERATOR, MANAGER, RESEARCHER = "ada", "lin", "mei"
MEMBERS = {
    "vision": [MANAGER, RESEARCHER, "omar"],
    "speech": ["sofia", "chen"],
    "language": ["jonas", "priya", "tom"],
}
"""Each organisation's members, of whom the first manages it."""
CARDS = {"openi": 12, "octopus": 16, "c2net": 16, "cloudbrain": 8, "modelarts": 24}

_ROLES = {OPERATOR: "operator", "vera": "viewer", "portal": "service"}
_PRICE_OF_A_CARD = {"A100": Decimal("3.5"), "V100": Decimal("2.2")}
_PRICE_OF_ANOTHER_CARD, _PRICE_OF_NO_CARD = Decimal("1.8"), Decimal("0.4")
_NEVER_REVIEWED = {"bi-v100-1", "t20-1"}


def set_up(replay: Replay) -> None:
    """Install PCM at the start of the replay, and add the operator's later changes to it."""
    _enlarge(replay.emulators)
    replay.sync_specs()
    installer = replace(replay.context, principal=replace(DIRECT, name="root"))
    CallersClient(installer).add_user(OPERATOR, role="operator")
    operator = replay.client(OPERATOR)
    operator.apply(_declaration())
    _review_specs(operator)
    operator.create_token("portal", description="the institute's portal", expires="365d")
    operator.create_token(RESEARCHER, description="laptop")
    lost = operator.create_token(RESEARCHER, description="old workstation")

    (small,) = operator.specs(platform="cloudbrain", card="T4")
    replay.ago(210, partial(operator.unshelve, small.id, reason="the T4 nodes are being retired"))
    replay.ago(100, partial(replay.client(RESEARCHER).revoke_token, lost.id))
    replay.ago(75, partial(operator.set_user, "tom", disabled=True))
    replay.ago(50, partial(_find_new_specs, replay))
    replay.ago(30, partial(operator.set_quota, user="jonas", cards=24, expires="7d"))
    replay.ago(3, partial(operator.cordon, "cloudbrain", reason="driver upgrade", duration="2d"))
    replay.ago(1, partial(_leave_a_stray, replay))


def set_budgets(operator: Client, headroom: Mapping[str, int]) -> None:
    """Give budgets that are partly used on any day of the month, by going from what is spent.

    `headroom` says how much each of some users has left.
    """
    for org, used_share in zip(MEMBERS, ("0.62", "0.88", "0.35"), strict=True):
        account = operator.account(org=org)
        needed = (account.spent + account.reserved) / Decimal(used_share)
        operator.set_quota(org=org, budget=int(round(needed, -2)) + 200)
    for user, left in headroom.items():
        account = operator.account(user=user)
        operator.set_quota(
            user=user, budget=int(round(account.spent + account.reserved, -1)) + left
        )


def _declaration() -> dict[str, object]:
    roles = {name: "user" for members in MEMBERS.values() for name in members} | _ROLES
    return {
        "users": [{"name": name, "role": role} for name, role in roles.items()],
        "orgs": [{"name": org, "managers": x[:1], "members": x} for org, x in MEMBERS.items()],
        "quotas": [
            {"each": "user", "jobs": 12, "cards": 16},
            {"each": "user", "kinds": ["notebook"], "jobs": 2},
            {"org": "vision", "cards": 32},
            {"org": "speech", "cards": 16},
            {"org": "language", "cards": 32},
            {"user": "omar", "cards": 2},
        ],
    }


def _review_specs(operator: Client) -> None:
    specs = operator.specs()
    for spec in (each for each in specs if each.source_id not in _NEVER_REVIEWED):
        card = _PRICE_OF_A_CARD.get(spec.card or "", _PRICE_OF_ANOTHER_CARD)
        price = None if spec.unit_price else card * spec.cards or _PRICE_OF_NO_CARD
        operator.shelve(spec.id, price=price, reason="first review")
    large = [each.id for each in specs if each.source_id in ("a100-8", "modelarts.example.8npu")]
    operator.add_scene("large-models", kind="train", specs=large, orgs=["vision", "language"])


def _enlarge(emulators: Mapping[str, Emulator]) -> None:
    emulators["octopus"].specs += [_octopus_spec("a100", cards, price=2) for cards in (4, 8)]
    for name, emulator in emulators.items():
        emulator.balance = 2_415 * CARDS[name]
        if isinstance(emulator, OpenIEmulator):
            emulator.limit = CARDS["openi"]


def _find_new_specs(replay: Replay) -> None:
    replay.emulators["octopus"].specs += [_octopus_spec("h800", n, price=5) for n in (1, 4, 8)]
    replay.sync_specs()


def _octopus_spec(card: str, cards: int, price: int) -> dict[str, object]:
    size = {"cpu": str(8 * cards), "memory": f"{64 * cards}Gi", f"nvidia-{card}": str(cards)}
    named = {"id": f"{card}-{cards}", "name": f"{cards}x{card.upper()}"}
    return named | {"price": price * cards, "resourceQuantity": size}


def _leave_a_stray(replay: Replay) -> None:
    name = names.remote_name(replay.context.installation, names.job_id(2**61), 0, 1)
    replay.emulators["c2net"].add_job(name)
