"""Reads partitions and nodes as offers, and their use as load."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from pydantic import AliasChoices, AliasPath, Field, ValidationError

from pcm.domain import cards
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.contract import Load
from pcm.platforms.errors import PlatformError
from pcm.platforms.slurm.payloads import Number, Payload, Text, Words

MIB = 2**20
MAX_CARDS_PER_NODE = 64

_CARD_GRES = re.compile(r"(gpu|npu|dcu|mlu|gcu)(?::([^:]+))?:([0-9]{1,9})")
_OUT_OF_SERVICE = {"DOWN", "DRAIN", "FAIL", "FUTURE", "NOT_RESPONDING"}

_Entry = TypeVar("_Entry", "_Partition", "_Node")


class _Gres(NamedTuple):
    """A kind of card as Slurm names it: `gpu` and `a100`."""

    name: str
    type: str

    def card(self) -> cards.Card | None:
        return cards.identify_card(self.type) if self.type else None

    def request(self, count: int) -> str:
        return ":".join(filter(None, (self.name, self.type, str(count))))


class _Partition(Payload):
    name: str
    flags: Words = Field(default_factory=list)
    state: Words = Field(validation_alias=AliasChoices("state", AliasPath("partition", "state")))
    max_minutes: Number = Field(
        None, validation_alias=AliasChoices("max_time_limit", AliasPath("maximums", "time"))
    )
    max_nodes: Number = Field(
        None, validation_alias=AliasChoices("maximum_nodes_per_job", AliasPath("maximums", "nodes"))
    )


class _Node(Payload):
    partitions: Words
    state: Words
    state_flags: Words = Field(default_factory=list)
    cpus: int = Field(ge=1, validation_alias=AliasChoices("effective_cpus", "cpus"))
    alloc_cpus: int = 0
    real_memory: int = Field(ge=0)
    specialized_memory: Number = None
    gres: Text = ""
    gres_used: Text = ""

    @property
    def size(self) -> tuple[int, int]:
        """Cores and MiB. Like nodes differ by a few MiB, so memory counts in whole GiB."""
        memory = max(0, self.real_memory - (self.specialized_memory or 0))
        return self.cpus, memory - memory % 1024 or memory

    @property
    def in_service(self) -> bool:
        return _OUT_OF_SERVICE.isdisjoint(map(str.upper, self.state + self.state_flags))


@dataclass(frozen=True)
class Machines:
    partitions: Mapping[str, tuple[_Partition, list[_Node]]]
    set_aside: tuple[str, ...]

    def feed(self) -> Feed:
        offers = [
            offer
            for partition, nodes in self.partitions.values()
            if partition.state == ["UP"]
            for offer in _offers(partition, nodes)
        ]
        return Feed(tuple(offers), self.set_aside)

    def load(self) -> list[Load]:
        loads = []
        for queue, (_, nodes) in self.partitions.items():
            capacity, used = Counter({"cpu": 0}), Counter[str]()
            for node in nodes:
                busy = _by_card(node.gres_used) | {"cpu": node.alloc_cpus}
                used.update(busy)
                # A node that is draining counts only for what still runs on it.
                capacity.update(
                    _by_card(node.gres) | {"cpu": node.cpus} if node.in_service else busy
                )
            loads += [
                Load(queue=queue, resource=resource, capacity=amount, used=used[resource])
                for resource, amount in capacity.items()
            ]
        return loads


def read_machines(
    partitions: Sequence[Mapping[str, Any]], nodes: Sequence[Mapping[str, Any]], only: str | None
) -> Machines:
    set_aside: list[str] = []
    known = list(_readable(_Partition, "partition", partitions, set_aside))
    members = list(_readable(_Node, "node", nodes, set_aside))
    wanted = [each for each in known if only in (None, each.name)]
    if only and not wanted:
        names = ", ".join(each.name for each in known)
        raise PlatformError(f"Slurm has no partition {only}; its partitions are {names:.200}")
    # Of specs that rank the same the first wins, and that should be the default partition's.
    wanted.sort(key=lambda each: "DEFAULT" not in map(str.upper, each.flags))
    return Machines(
        {
            each.name: (each, [node for node in members if each.name in node.partitions])
            for each in wanted
        },
        tuple(set_aside),
    )


def _readable(
    shape: type[_Entry], what: str, records: Sequence[Mapping[str, Any]], set_aside: list[str]
) -> Iterator[_Entry]:
    for record in records:
        try:
            yield shape.model_validate(record)
        except ValidationError as error:
            where = error.errors()[0]["loc"][0]
            set_aside.append(f"{what} {record.get('name')!r:.60}: it has no valid {where}")


def _offers(partition: _Partition, nodes: Sequence[_Node]) -> Iterator[Offer]:
    """For no cards and for each count of each card, one offer for each size of node."""
    hosts: dict[tuple[_Gres | None, int], Counter[tuple[int, int]]] = {}
    for node in nodes:
        hosts.setdefault((None, 0), Counter())[node.size] += 1
        for gres, most in _cards(node.gres).items():
            for count in range(1, min(most, MAX_CARDS_PER_NODE) + 1):
                hosts.setdefault((gres, count), Counter())[node.size] += 1
    for (kind, count), sizes in hosts.items():
        for cpus, memory in sorted(sizes):
            able = sum(n for size, n in sizes.items() if size[0] >= cpus and size[1] >= memory)
            card = kind.card() if kind else None
            accelerator = card and card.accelerator
            detail = {"gres": kind and kind.request(count), "max_minutes": partition.max_minutes}
            yield Offer(
                source_id=f"{detail['gres'] or 'cpu'}/{cpus}c/{memory}m",
                kinds=frozenset(BATCH_KINDS),
                queue=partition.name,
                accelerator=accelerator or (kind.name.upper() if kind else cards.CPU),
                card=card.name if card else None,
                cards=count,
                cpu=cpus,
                memory_bytes=memory * MIB,
                card_memory_bytes=card.memory_bytes if card else None,
                max_nodes=min(able, partition.max_nodes or able),
                detail={key: str(value) for key, value in detail.items() if value},
            )


def _cards(text: str) -> Counter[_Gres]:
    """The cards in `gpu:a100:2(IDX:0,3),mps:200`."""
    counts = Counter[_Gres]()
    for entry in re.sub(r":?\([^()]*\)|:no_consume", "", text).split(","):
        if match := _CARD_GRES.fullmatch(entry):
            counts[_Gres(match[1], match[2] or "")] += int(match[3])
    return counts


def _by_card(text: str) -> dict[str, int]:
    counts = Counter[str]()
    for gres, count in _cards(text).items():
        card = gres.card()
        counts[card.name if card else gres.name.upper()] += count
    return dict(counts)
