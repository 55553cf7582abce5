"""Reads the cluster's partitions and nodes as a spec list and as load."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from pydantic import ValidationError

from pcm.domain import cards
from pcm.domain.catalogue.offers import Feed, Offer
from pcm.domain.kinds import BATCH_KINDS
from pcm.platforms.contract import Load
from pcm.platforms.errors import PlatformError
from pcm.platforms.slurm.limits import Policy
from pcm.platforms.slurm.resources import Gres, Node, Partition, parse_gres

MIB = 2**20
MAX_CARDS_PER_NODE = 64
DEFAULT_CPUS = 1

_Entry = TypeVar("_Entry", Partition, Node)


@dataclass(frozen=True)
class Cluster:
    """Each partition with its nodes, and a message for each record that could not be read."""

    partitions: Mapping[str, tuple[Partition, list[Node]]]
    set_aside: tuple[str, ...]

    def spec_list(self, policy: Policy | None = None) -> Feed:
        offers = [
            offer
            for partition, nodes in self.partitions.values()
            if partition.state == ["UP"]
            for offer in _offers(partition, nodes, (policy or Policy()).max_minutes(partition))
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
    constraint: str | None = None,
) -> Cluster:
    set_aside: list[str] = []
    all_partitions = list(_parse_records(Partition, "partition", partitions, set_aside))
    all_nodes = list(_parse_records(Node, "node", nodes, set_aside))
    wanted = [each for each in all_partitions if only_partition in (None, each.name)]
    if only_partition and not wanted:
        names = ", ".join(each.name for each in all_partitions)
        raise PlatformError(
            f"Slurm has no partition {only_partition}; its partitions are {names:.200}"
        )
    usable = [node for node in all_nodes if node.may_meet(constraint)]
    if all_nodes and not usable:
        raise PlatformError(f"no node of Slurm has the features of the constraint {constraint}")
    # Among specs of equal rank the first one wins, so the default partition goes first. v0.0.40 to
    # v0.0.44 do not say which that is, so the name decides there.
    wanted.sort(key=lambda each: ("DEFAULT" not in map(str.upper, each.flags), each.name))
    return Cluster(
        {
            each.name: (each, [node for node in usable if each.name in node.partitions])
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


def _offers(
    partition: Partition, nodes: Sequence[Node], max_minutes: int | None
) -> Iterator[Offer]:
    """Yield, for each size of node, an offer without cards and one for each count of each card."""
    for (gres, count), sizes in _node_sizes(nodes).items():
        card = gres.card() if gres else None
        accelerator = card and card.accelerator
        detail = {
            "gres": gres and gres.request(count),
            "max_minutes": max_minutes,
            "excluded_nodes": gres and ",".join(_nodes_to_avoid(gres, nodes)),
        }
        for cpus, memory in sorted(sizes):
            fitting_nodes = sum(
                n for size, n in sizes.items() if size[0] >= cpus and size[1] >= memory
            )
            default_cpus = cpus if partition.gives_whole_nodes else DEFAULT_CPUS
            memory_per_cpu = 0 if partition.memory_per_node else partition.memory_per_cpu or 0
            default_memory = partition.memory_per_node or memory_per_cpu * default_cpus
            yield Offer(
                source_id=f"{detail['gres'] or 'cpu'}/{cpus}c/{memory}m",
                kinds=frozenset(BATCH_KINDS),
                queue=partition.name,
                accelerator=accelerator or (gres.name.upper() if gres else cards.CPU),
                card=card.name if card else None,
                cards=count,
                # A spec leaves the shelf when its size changes, so the size is the node's and does
                # not follow the partition's limits. Slurm refuses a job that is over those.
                cpu=cpus,
                memory_bytes=memory * MIB,
                card_memory_bytes=card.memory_bytes if card else None,
                max_nodes=min(fitting_nodes, partition.max_nodes or fitting_nodes),
                max_runtime=timedelta(minutes=max_minutes) if max_minutes else None,
                default_cpu=default_cpus,
                default_memory_bytes=default_memory * MIB or None,
                default_memory_per_cpu_bytes=memory_per_cpu * MIB or None,
                cpu_step=default_cpus,
                detail={key: str(value) for key, value in detail.items() if value},
            )


def _node_sizes(nodes: Sequence[Node]) -> dict[tuple[Gres | None, int], Counter[tuple[int, int]]]:
    """Count, for each number of each card, the nodes of each size that have that many."""
    sizes: dict[tuple[Gres | None, int], Counter[tuple[int, int]]] = {}
    for node in nodes:
        sizes.setdefault((None, 0), Counter())[node.size] += 1
        for gres, available in parse_gres(node.gres).items():
            if not _nodes_to_avoid(gres, [node]):
                for count in range(1, min(available, MAX_CARDS_PER_NODE) + 1):
                    sizes.setdefault((gres, count), Counter())[node.size] += 1
    return sizes


def _nodes_to_avoid(gres: Gres, nodes: Sequence[Node]) -> list[str]:
    """Return the nodes where Slurm could answer a request with no type by giving parts of cards."""
    return [] if gres.type else sorted(x.name for x in nodes if x.has_shares_of(gres.name))


def _counts_by_card(text: str) -> dict[str, int]:
    counts = Counter[str]()
    for gres, count in parse_gres(text).items():
        card = gres.card()
        counts[card.name if card else gres.name.upper()] += count
    return dict(counts)
