"""What a sync keeps while some of a cluster's nodes are away."""

from dataclasses import replace
from decimal import Decimal

import pytest

from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.domain.catalogue.specs import Shelf
from pcm.platforms.kubernetes.specs import specs_from_nodes
from tests.platforms.kubernetes.test_specs import GIB, GPU, PRODUCT, node

T4 = {PRODUCT: "Tesla-T4"}
NOT_READY = {"node.kubernetes.io/not-ready": "NoSchedule"}


def catalogue_after(site, *clusters):
    """The specs on offer after one sync of each list of nodes. An operator shelves new specs."""
    known = {}
    for nodes in clusters:
        spec_list = specs_from_nodes(nodes, site)
        changes = compare_specs(
            "k8s", list(known.values()), spec_list, auto_shelve=False, price_factor=Decimal(1)
        )
        assert changes.error is None
        known |= {spec.key: replace(spec, status=Shelf.ON) for spec in changes.added}
        known |= {spec.key: spec for spec in (*changes.changed, *changes.withdrawn)}
    return [spec for spec in known.values() if spec.available and spec.status is Shelf.ON]


@pytest.mark.parametrize("left", [[], [node()]])
def test_with_autoscaling_a_size_outlasts_its_nodes(settings, left):
    specs = catalogue_after(settings(autoscaling=True), [node({GPU: "1"}, T4)], left)
    assert [spec.card for spec in specs] == [None, "T4"]


def test_without_autoscaling_a_size_goes_with_its_nodes(settings):
    specs = catalogue_after(settings(), [node({GPU: "1"}, T4)], [node()])
    assert [spec.card for spec in specs] == [None]


@pytest.mark.parametrize(
    ("later", "sizes"),
    [
        ({"cpu": "2", "memory": "4Gi"}, [(8, 32)]),
        ({"memory": f"{32 * GIB + 8192}"}, [(8, 32)]),
        ({"cpu": "64", "memory": "16Gi"}, [(8, 32), (64, 16)]),
    ],
)
def test_with_autoscaling_other_nodes_do_not_displace_a_size(settings, later, sizes):
    specs = catalogue_after(settings(autoscaling=True), [node()], [node(later)], [node(later)])
    assert [(spec.cpu, spec.memory_bytes / GIB) for spec in specs] == sizes


@pytest.mark.parametrize(
    "ailing",
    [
        node({GPU: "0"}, T4, NOT_READY),
        node({GPU: "0"}, {}, NOT_READY),
        node({GPU: "1"}, T4, capacity={GPU: "2"}),
    ],
    ids=["restarted", "restarted without labels", "one card is unhealthy"],
)
def test_cards_that_are_missing_for_a_while_stay_on_offer(settings, ailing):
    specs = catalogue_after(settings(), [node({GPU: "2"}, T4)], [ailing])
    assert [(spec.cards, spec.max_nodes) for spec in specs if spec.cards] == [(1, 2), (2, 1)]


def test_an_ailing_node_keeps_only_its_own_card_on_offer(settings):
    before = [node({GPU: "1"}, T4), node({GPU: "1"}, {PRODUCT: "NVIDIA-A10"})]
    specs = catalogue_after(settings(), before, [node({GPU: "0"}, T4, NOT_READY)])
    assert [spec.card for spec in specs] == [None, "T4"]


def test_a_cluster_whose_only_node_is_tainted_says_so(settings):
    spec_list = specs_from_nodes([node({GPU: "1"}, T4, {"team": "NoSchedule"})], settings())
    changes = compare_specs("k8s", [], spec_list, auto_shelve=True, price_factor=Decimal(1))
    assert "the taint team" in changes.error
