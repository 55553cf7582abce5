"""Reads slurmrestd's records of partitions and nodes, and the cards that they list."""

import re
from collections import Counter
from typing import NamedTuple

from pydantic import AliasChoices, AliasPath, Field

from pcm.domain import cards
from pcm.platforms.slurm.payloads import Number, Payload, StringList, Text, found_at

_CARD_GRES = re.compile(r"(gpu|npu|dcu|mlu|gcu)(?::([^:]+))?:([0-9]{1,9})")
_OUT_OF_SERVICE = {"DOWN", "DRAIN", "FAIL", "FUTURE", "NOT_RESPONDING"}
_ALL_OF_THESE = re.compile(r"[\w.=-]+([&,][\w.=-]+)*")
_ANY_OF_THESE = re.compile(r"[\w.=-]+(\|[\w.=-]+)+")


class Gres(NamedTuple):
    """A generic resource (GRES), which is how Slurm names a kind of card: `gpu` and `a100`."""

    name: str
    type: str

    def card(self) -> cards.Card | None:
        return cards.identify_card(self.type) if self.type else None

    def request(self, count: int) -> str:
        """Return the text that asks for `count` of these cards, such as `gpu:a100:2`."""
        return ":".join(filter(None, (self.name, self.type, str(count))))


class Partition(Payload):
    """Most fields moved after v0.0.38, and so have two places. Memory is in MiB."""

    name: str
    flags: StringList = Field(default_factory=list)
    state: StringList = Field(
        validation_alias=AliasChoices("state", AliasPath("partition", "state"))
    )
    qos: str | None = found_at("qos.assigned", "qos")
    max_minutes: Number = found_at("max_time_limit", "maximums.time")
    max_nodes: Number = found_at("maximum_nodes_per_job", "maximums.nodes")
    max_memory: Number = found_at("maximum_memory_per_node", "maximums.partition_memory_per_node")
    memory_per_cpu: Number = found_at("default_memory_per_cpu", "defaults.partition_memory_per_cpu")
    memory_per_node: Number = found_at(
        "default_memory_per_node", "defaults.partition_memory_per_node"
    )
    jobs_per_core: Number = found_at("maximums.shares")
    """0 means that each job gets whole nodes."""
    exclusive: str | None = found_at("partition.exclusive")
    """From v0.0.45 this says so instead, and `jobs_per_core` is always 0."""

    @property
    def gives_whole_nodes(self) -> bool:
        return self.exclusive == "NODE" if self.exclusive else self.jobs_per_core == 0


class Node(Payload):
    name: str
    partitions: StringList
    state: StringList
    state_flags: StringList = Field(default_factory=list)
    features: StringList = Field(default_factory=list)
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

    def has_shares_of(self, name: str) -> bool:
        """Return whether its gres of this name includes parts of cards, such as MIG slices."""
        return any(
            each.name == name and cards.is_share(each.type) for each in parse_gres(self.gres)
        )

    def may_meet(self, constraint: str | None) -> bool:
        """Return whether it has the features. Only Slurm judges counts, brackets and mixtures."""
        if constraint and _ALL_OF_THESE.fullmatch(constraint):
            return set(re.split("[&,]", constraint)) <= set(self.features)
        if constraint and _ANY_OF_THESE.fullmatch(constraint):
            return not set(constraint.split("|")).isdisjoint(self.features)
        return True


def parse_gres(text: str) -> Counter[Gres]:
    """Return the number of each kind of card in a text such as `gpu:a100:2(IDX:0,3),mps:200`."""
    counts = Counter[Gres]()
    for entry in re.sub(r":?\([^()]*\)|:no_consume", "", text).split(","):
        if match := _CARD_GRES.fullmatch(entry):
            counts[Gres(match[1], match[2] or "")] += int(match[3])
    return counts
