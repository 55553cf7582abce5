import pytest

from pcm.domain import cards
from pcm.platforms import PlatformError
from pcm.platforms.slurm.specs import read_cluster

GIB = 2**30
INFINITE = {"set": False, "infinite": True, "number": 0}


def partition(name="p", state="UP", time=INFINITE, nodes=INFINITE):
    return {
        "name": name,
        "partition": {"state": [state]},
        "maximums": {"time": time, "nodes": nodes},
    }


def node(**fields):
    sizes = {"cpus": 8, "real_memory": 16384}
    return {"name": "n", "partitions": ["p"], "state": ["IDLE"], **sizes, **fields}


def offers(*nodes, of=None):
    return read_cluster([of or partition()], nodes, None).spec_list().offers


@pytest.mark.parametrize(
    ("gres", "expected"),
    [
        ("gpu:a10:2(S:0,1),mps:200", [("GPU", "A10", "gpu:a10:1"), ("GPU", "A10", "gpu:a10:2")]),
        ("gpu:1", [("GPU", None, "gpu:1")]),
        ("gpu:t4:1,npu:910b:1", [("GPU", "T4", "gpu:t4:1"), ("NPU", "ASCEND910B", "npu:910b:1")]),
        ("dcu:z100:no_consume:1", [("DCU", "Z100", "dcu:z100:1")]),
        ("bandwidth:4G,gpu:0", []),
        (None, []),
    ],
)
def test_cards_come_from_gres(gres, expected):
    plain, *others = offers(node(gres=gres))
    assert (plain.accelerator, plain.cards, plain.detail) == ("CPU", 0, {})
    assert [(each.accelerator, each.card, each.detail["gres"]) for each in others] == expected


def test_only_sizes_that_some_node_has_are_offered():
    nodes = (node(), node(real_memory=16390), node(cpus=64), node(real_memory=65536))
    assert [(each.cpu, each.memory_bytes, each.max_nodes) for each in offers(*nodes)] == [
        (8, 16 * GIB, 4),
        (8, 64 * GIB, 1),
        (64, 16 * GIB, 1),
    ]


def test_a_partitions_limits_and_state_are_honoured():
    limited = partition(time={"set": True, "number": 30}, nodes={"set": True, "number": 1})
    (offer,) = offers(node(), node(), of=limited)
    assert (offer.max_nodes, offer.detail) == (1, {"max_minutes": "30"})
    assert not offers(node(), of=partition(state="DRAIN"))


def test_an_unreadable_node_is_set_aside_without_affecting_others():
    spec_list = read_cluster(
        [partition()], [node(), node(name="odd", cpus="many")], None
    ).spec_list()
    assert (len(spec_list.offers), spec_list.set_aside) == (
        1,
        ("node 'odd': it has no valid cpus",),
    )


def test_a_misspelt_partition_is_an_error_that_names_the_real_ones():
    with pytest.raises(PlatformError, match="no partition gpus; its partitions are gpu"):
        read_cluster([partition("gpu")], [], "gpus")


def test_a_draining_node_has_no_room_to_spare():
    busy = {"gres": "gpu:a100:4", "gres_used": "gpu:a100:2(IDX:0,3)", "alloc_cpus": 3}
    nodes = [node(state=["MIXED"], **busy), node(state=["MIXED", "DRAIN"], **busy)]
    load = read_cluster([partition()], nodes, None).load()
    assert [(each.resource, each.used, each.capacity) for each in load] == [
        ("cpu", 3 + 3, 8 + 3),
        ("A100", 2 + 2, 4 + 2),
    ]


def test_slices_of_a_card_are_offered_under_names_that_mark_them_as_shares():
    gres = "gpu:a100:2,gpu:1g.10gb:4,gpu:nvidia_a100_3g.40gb:1,shard:8"
    whole = [each for each in offers(node(gres=gres)) if not cards.is_share(each.card)]
    assert [each.detail.get("gres") for each in whole] == [None, "gpu:a100:1", "gpu:a100:2"]


def test_a_request_with_no_type_avoids_every_node_that_has_slices():
    nodes = node(gres="gpu:1"), node(name="mixed", gres="gpu:2,gpu:1g.10gb:4")
    (untyped,) = (each for each in offers(*nodes) if each.cards and not each.card)
    assert (untyped.max_nodes, untyped.detail) == (1, {"gres": "gpu:1", "excluded_nodes": "mixed"})


def test_a_partitions_limits_on_a_node_do_not_resize_a_spec_and_so_unshelve_it():
    limited = partition()
    limited["maximums"] |= {"cpus_per_node": 4, "partition_memory_per_node": 2048}
    assert offers(node(), of=limited) == offers(node())


def test_a_job_in_an_exclusive_partition_gets_every_core():
    exclusive = partition() | {"defaults": {"partition_memory_per_cpu": 1024}}
    exclusive["maximums"]["shares"] = 0
    (offer,) = offers(node(), of=exclusive)
    assert (offer.default_cpu, offer.default_memory_bytes) == (8, 8 * GIB)

    exclusive["partition"]["exclusive"] = "NO"
    assert offers(node(), of=exclusive)[0].default_cpu == 1


@pytest.mark.parametrize(("flags", "order"), [([], "abc"), (["DEFAULT"], "cab")])
def test_the_default_partition_comes_first_and_otherwise_the_name_decides(flags, order):
    listed = [partition("b"), partition("c") | {"flags": flags}, partition("a")]
    assert "".join(read_cluster(listed, [], None).partitions) == order


@pytest.mark.parametrize(
    ("constraint", "cpus"),
    [("ib", [1, 2]), ("ib&amd", [2]), ("amd|arm", [2, 3]), ("[ib*1&arm*1]", [1, 2, 3])],
)
def test_only_nodes_that_may_meet_the_constraint_are_offered(constraint, cpus):
    features = (["ib"], ["ib", "amd"], ["arm"])
    nodes = [node(cpus=count, features=each) for count, each in enumerate(features, 1)]
    found = read_cluster([partition()], nodes, None, constraint).spec_list().offers
    assert [each.cpu for each in found] == cpus


def test_a_constraint_that_no_node_meets_is_an_error():
    with pytest.raises(PlatformError, match="constraint amd"):
        read_cluster([partition()], [node()], None, "amd")
