"""Generates the mixed load: platforms with their specs, users in organisations, and their jobs.

The generator is seeded, so every run of one scale gets the same load.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count, islice, product
from typing import Any

from benchmarks.speed.options import Options

USERS = 2000
ORGS = 50
PLATFORMS = 30
SPECS = 2000
CARD_COUNTS = (1, 2, 4, 8)
COMMON_CARDS = ("A100", "A800", "V100", "T4", "A10", "L40")
# Each of these is on five platforms, and no platform has both.
RARE_CARDS = ("H100", "H800")

_PLATFORMS_PER_RARE_CARD = 5
_CARDS_PER_PLATFORM = 3
# The first size suits every request, so that a small catalogue can run every job too.
_CORES_PER_CARD = (16, 8, 12, 4, 24, 6)
_SPECS_PER_SIZE = 1 + _CARDS_PER_PLATFORM * len(CARD_COUNTS)
_REQUESTS_PER_USER = 4
_SHORTEST_LIMIT_SECONDS = 3600
# This is a prime, so steps of any smaller size visit each limit once before any is repeated.
_DIFFERENT_LIMITS = 169_199
_LIMIT_STEP = 104_729

Document = dict[str, Any]


@dataclass(frozen=True)
class Spec:
    card: str | None
    cards: int
    cores: int
    price: float


@dataclass(frozen=True)
class Platform:
    name: str
    cards: tuple[str, ...]
    specs: tuple[Spec, ...]

    def octopus_specs(self) -> list[dict[str, Any]]:
        """Return the specs in the form in which Octopus lists them."""
        listed = []
        for number, spec in enumerate(self.specs):
            quantity = {"cpu": str(spec.cores), "memory": f"{spec.cores * 8}Gi"}
            if spec.card:
                quantity[f"nvidia-{spec.card.lower()}"] = str(spec.cards)
            name = f"size-{number}"
            listed.append(
                {"id": name, "name": name, "price": spec.price, "resourceQuantity": quantity}
            )
        return listed


@dataclass(frozen=True)
class User:
    name: str
    org: str
    requests: tuple[Document, ...]
    """The values of `resources` that the user's jobs have."""


class MixedLoad:
    def __init__(self, options: Options) -> None:
        self._random = random.Random(1)
        self._job_numbers = count()
        specs = options.scaled(SPECS, least=PLATFORMS * _SPECS_PER_SIZE)
        self.platforms = [
            self._platform(number, len(range(number, specs, PLATFORMS)))
            for number in range(PLATFORMS)
        ]
        # The `backlog` benchmark needs an organisation for each kind of limit, and one with room.
        self.orgs = [f"org-{number}" for number in range(options.scaled(ORGS, least=8))]
        self.users = [
            self.user(f"user-{number}", self.orgs[number % len(self.orgs)])
            for number in range(options.scaled(USERS, least=2 * len(self.orgs)))
        ]

    def __str__(self) -> str:
        specs = sum(len(platform.specs) for platform in self.platforms)
        return (
            f"{len(self.users):,} users in {len(self.orgs)} organisations;"
            f" {len(self.platforms)} platforms with {specs:,} specs"
        )

    def user(
        self, name: str, org: str, cards: Sequence[str | None] = (None, *COMMON_CARDS, *RARE_CARDS)
    ) -> User:
        """Return a user who asks for a few of these card models. None stands for no card."""
        chosen = self._random.choices(cards, k=_REQUESTS_PER_USER)
        return User(name, org, tuple(map(self._request, chosen)))

    def jobs(self, how_many: int, users: Sequence[User]) -> list[Document]:
        return [self.job(self._random.choice(users)) for _ in range(how_many)]

    def job(self, user: User) -> Document:
        """Return a job with its own code, parameters and time limit, which is 1 to 48 hours.

        Octopus takes no `output`, so the job's own folder is in its `code`.
        """
        number = next(self._job_numbers)
        limit = _SHORTEST_LIMIT_SECONDS + number * _LIMIT_STEP % _DIFFERENT_LIMITS
        return {
            "user": user.name,
            "image": f"registry.example.org/{user.org}/torch:2.1",
            "code": f"algo-7f3a:V1/run-{number}",
            "script": "train.py",
            "params": {"lr": f"{self._random.uniform(1e-5, 1e-3):.2e}", "out": f"run-{number}"},
            "resources": self._random.choice(user.requests),
            "priority": self._random.choice((0, 0, 0, 0, 1, 10)),
            "max_runtime": f"{limit}s",
        }

    def _request(self, card: str | None) -> Document:
        if card is None:
            return {"cpu": self._random.choice((2, 4, 8, 16))}
        [cards] = self._random.choices(CARD_COUNTS, weights=(5, 2, 2, 1))
        extras: list[Document] = [{}, {}, {"cpu": 8 * cards}, {"memory": f"{48 * cards}Gi"}]
        return {"card": card, "cards": cards, **self._random.choice(extras)}

    def _platform(self, number: int, spec_count: int) -> Platform:
        group = number // _PLATFORMS_PER_RARE_CARD
        rare = RARE_CARDS[group : group + 1]
        common = self._random.sample(COMMON_CARDS, _CARDS_PER_PLATFORM - len(rare))
        cards = (*rare, *common)
        card_prices = {card: self._random.uniform(1, 4) for card in cards}
        core_price = self._random.uniform(0.02, 0.06)

        def spec(card: str | None, how_many: int, cores_each: int) -> Spec:
            cores = cores_each * max(how_many, 1)
            price = cores * core_price + (how_many * card_prices[card] if card else 0)
            return Spec(card, how_many, cores, round(price * self._random.uniform(0.9, 1.1), 2))

        shapes = [(None, 0), *product(cards, CARD_COUNTS)]
        specs = (spec(*shape, cores) for cores in _CORES_PER_CARD for shape in shapes)
        return Platform(f"site-{number}", cards, tuple(islice(specs, spec_count)))
