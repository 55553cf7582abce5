from decimal import Decimal

import pytest

from pcm.emulators.faults import ErrorReply
from pcm.platforms import Kind, Unreachable
from pcm.platforms.openi.payloads import CreationOptions
from pcm.platforms.openi.specs import SpecGroup, read_spec_list

GIB = 2**30
SPEC = {"id": 12, "acc_cards_num": 1, "acc_card_type": "V100"}


def group(*specs, job_type="TRAIN", **creation_options):
    return SpecGroup(
        job_type, "GPU", CreationOptions(specs={"all": list(specs)}, **creation_options)
    )


def test_fractions_are_exact_and_a_size_of_zero_is_unknown():
    sizes = {"mem_gi_b": Decimal("1.5"), "gpu_mem_gi_b": 0, "unit_price": Decimal("0.1")}
    [offer] = read_spec_list([group(SPEC | sizes)]).offers
    assert (offer.memory_bytes, offer.price) == (3 * GIB // 2, Decimal("0.1"))
    assert (offer.cpu, offer.card_memory_bytes, offer.internet, offer.max_nodes) == (None,) * 4


def test_a_spec_of_two_job_types_is_one_offer():
    groups = [group(SPEC, allowed_worker_num=[1, 4]), group(SPEC, job_type="DEBUG")]
    [offer] = read_spec_list(groups).offers
    assert offer.kinds == {Kind.TRAIN, Kind.INFERENCE, Kind.BENCHMARK, Kind.NOTEBOOK}
    assert offer.max_nodes == 4


def test_a_spec_with_no_cards_is_a_cpu_spec_that_keeps_its_compute_source():
    [offer] = read_spec_list([group(SPEC | {"acc_cards_num": 0})]).offers
    assert (offer.accelerator, offer.card, offer.detail) == ("CPU", None, {"compute_source": "GPU"})


@pytest.mark.parametrize("bad", [None, {"id": 3}, SPEC | {"id": 3, "mem_gi_b": "lots"}])
def test_a_malformed_spec_is_set_aside_without_affecting_others(bad):
    spec_list = read_spec_list([group(bad, SPEC)])
    assert ([offer.source_id for offer in spec_list.offers], len(spec_list.set_aside)) == (
        ["12"],
        1,
    )


def test_a_query_that_failed_inside_openi_is_not_an_empty_list():
    with pytest.raises(Unreachable, match="TRAIN on NPU"):
        read_spec_list([group(SPEC), SpecGroup("TRAIN", "NPU", CreationOptions(specs={}))])


def test_every_compute_source_is_asked_unless_the_settings_name_some(connect):
    def accelerators(rig):
        return {offer.accelerator for offer in rig.adapter.specs().offers}

    assert accelerators(connect()) == {"GPU", "NPU", "GCU", "CPU"}
    assert accelerators(connect(compute_sources=["npu"])) == {"NPU"}


def test_one_failed_query_fails_the_spec_list(rig):
    rig.faults.inject(ErrorReply(9009), on="specs")
    with pytest.raises(Unreachable):
        rig.adapter.specs()
