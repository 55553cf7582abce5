"""Reads the cluster's partitions and nodes as a spec list and as load."""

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
from pcm.platforms.slurm.payloads import Number, Payload, StringList, Text

MIB = 2**20
MAX_CARDS_PER_NODE = 64

_CARD_GRES = re.compile(r"(gpu|npu|dcu|mlu|gcu)(?::([^:]+))?:([0-9]{1,9})")
_OUT_OF_SERVICE = {"DOWN", "DRAIN", "FAIL", "FUTURE", "NOT_RESPONDING"}

_Entry = TypeVar("_Entry", "_Partition", "_Node")


class _Gres(NamedTuple):
    """A generic resource (GRES), which is how Slurm names a kind of card: `gpu` and `a100`."""

    name: str
    type: str

    def card(self) -> cards.Card | None:
        return cards.identify_card(self.type) if self.type else None

    def request(self, count: int) -> str:
        """Return the text that asks for `count` of these cards, such as `gpu:a100:2`."""
        return ":".join(filter(None, (self.name, self.type, str(count))))


class _Partition(Payload):
    name: str
    flags: StringList = Field(default_factory=list)
    state: StringList = Field(
        validation_alias=AliasChoices("state", AliasPath("partition", "state"))
    )
    max_minutes: Number = Field(
        None, validation_alias=AliasChoices("max_time_limit", AliasPath("maximums", "time"))
    )
    max_nodes: Number = Field(
        None, validation_alias=AliasChoices("maximum_nodes_per_job", AliasPath("maximums", "nodes"))
    )


class _Node(Payload):
    partitions: StringList
    state: StringList
    state_flags: StringList = Field(default_factory=list)
    cpus: int = Field(ge=1, validation_alias=AliasChoices("effective_cpus", "cpus"))
    alloc_cpus: int = 0
    real_memory: int = Field(ge=0)
    specialized_memory: Number = None
    gres: Text = ""
    gres_used: Text = ""

    @property
    def size(self) -> tuple[int, int]:
        """The node's cores and MiB of memory.

        Nodes of one type differ by a few MiB, so the memory is rounded down to whole GiB.
        """
        memory = max(0, self.real_memory - (self.specialized_memory or 0))
        return self.cpus, memory - memory % 1024 or memory

    @property
    def in_service(self) -> bool:
        return _OUT_OF_SERVICE.isdisjoint(map(str.upper, self.state + self.state_flags))


@dataclass(frozen=True)
class Cluster:
    """Each partition with its nodes, and a message for each record that could not be read."""

    partitions: Mapping[str, tuple[_Partition, list[_Node]]]
    set_aside: tuple[str, ...]

    def spec_list(self) -> Feed:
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
                busy = _counts_by_card(node.gres_used) | {"cpu": node.alloc_cpus}
                used.update(busy)
                # A node that is out of service has no spare room, so its capacity is what still
                # runs on it.
                capacity.update(
                    _counts_by_card(node.gres) | {"cpu": node.cpus} if node.in_service else busy
                )
            loads += [
                Load(queue=queue, resource=resource, capacity=amount, used=used[resource])
                for resource, amount in capacity.items()
            ]
        return loads


def read_cluster(
    partitions: Sequence[Mapping[str, Any]],
    nodes: Sequence[Mapping[str, Any]],
    only_partition: str | None,
) -> Cluster:
    set_aside: list[str] = []
    all_partitions = list(_parse_records(_Partition, "partition", partitions, set_aside))
    all_nodes = list(_parse_records(_Node, "node", nodes, set_aside))
    wanted = [each for each in all_partitions if only_partition in (None, each.name)]
    if only_partition and not wanted:
        names = ", ".join(each.name for each in all_partitions)
        raise PlatformError(
            f"Slurm has no partition {only_partition}; its partitions are {names:.200}"
        )
    # Among specs of equal rank the first one wins, so the default partition goes first.
    wanted.sort(key=lambda each: "DEFAULT" not in map(str.upper, each.flags))
    return Cluster(
        {
            each.name: (each, [node for node in all_nodes if each.name in node.partitions])
            for each in wanted
        },
        tuple(set_aside),
    )


def _parse_records(
    shape: type[_Entry], what: str, records: Sequence[Mapping[str, Any]], set_aside: list[str]
) -> Iterator[_Entry]:
    """Yield each valid record. For each other one, append a message to `set_aside`."""
    for record in records:
        try:
            yield shape.model_validate(record)
        except ValidationError as error:
            field = error.errors()[0]["loc"][0]
            set_aside.append(f"{what} {record.get('name')!r:.60}: it has no valid {field}")


def _offers(partition: _Partition, nodes: Sequence[_Node]) -> Iterator[Offer]:
    """Yield, for each size of node, an offer without cards and one for each count of each card."""
    node_sizes: dict[tuple[_Gres | None, int], Counter[tuple[int, int]]] = {}
    for node in nodes:
        node_sizes.setdefault((None, 0), Counter())[node.size] += 1
        for gres, available in _parse_gres(node.gres).items():
            for count in range(1, min(available, MAX_CARDS_PER_NODE) + 1):
                node_sizes.setdefault((gres, count), Counter())[node.size] += 1
    for (card_gres, count), sizes in node_sizes.items():
        for cpus, memory in sorted(sizes):
            fitting_nodes = sum(
                n for size, n in sizes.items() if size[0] >= cpus and size[1] >= memory
            )
            card = card_gres.card() if card_gres else None
            accelerator = card and card.accelerator
            detail = {
                "gres": card_gres and card_gres.request(count),
                "max_minutes": partition.max_minutes,
            }
            yield Offer(
                source_id=f"{detail['gres'] or 'cpu'}/{cpus}c/{memory}m",
                kinds=frozenset(BATCH_KINDS),
                queue=partition.name,
                accelerator=accelerator or (card_gres.name.upper() if card_gres else cards.CPU),
                card=card.name if card else None,
                cards=count,
                cpu=cpus,
                memory_bytes=memory * MIB,
                card_memory_bytes=card.memory_bytes if card else None,
                max_nodes=min(fitting_nodes, partition.max_nodes or fitting_nodes),
                detail={key: str(value) for key, value in detail.items() if value},
            )


def _parse_gres(text: str) -> Counter[_Gres]:
    """Return the number of each kind of card in a text such as `gpu:a100:2(IDX:0,3),mps:200`."""
    counts = Counter[_Gres]()
    for entry in re.sub(r":?\([^()]*\)|:no_consume", "", text).split(","):
        if match := _CARD_GRES.fullmatch(entry):
            counts[_Gres(match[1], match[2] or "")] += int(match[3])
    return counts


def _counts_by_card(text: str) -> dict[str, int]:
    counts = Counter[str]()
    for gres, count in _parse_gres(text).items():
        card = gres.card()
        counts[card.name if card else gres.name.upper()] += count
    return dict(counts)
