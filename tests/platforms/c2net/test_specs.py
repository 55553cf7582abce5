import pytest

from pcm.platforms.c2net.specs import read_spec_list

GIB = 2**30


def spec(id="s1", centers=({"id": "east"},), **info):
    size = {"accDeviceKind": "nvidia.com/gpu", "accDeviceModel": "v100", "accDeviceNum": 1}
    return {"id": id, "specInfo": size | info, "centers": list(centers)}


def offer(**info):
    (only,) = read_spec_list([spec(**info)]).offers
    return only


def test_a_spec_is_offered_at_each_centre_and_pool():
    pools = [{"id": "17", "isNetAccess": "1"}, {"id": "18", "isNetAccess": "2"}, {"id": "19"}]
    centres = [{"id": "east", "resourceSpec": pools}, {"id": "west", "resourceSpec": None}]
    offers = read_spec_list([spec(centers=centres)]).offers
    assert [(each.centre, each.queue, each.internet) for each in offers] == [
        ("east", "17", True),
        ("east", "18", False),
        ("east", "19", None),
        ("west", "", None),
    ]


@pytest.mark.parametrize(
    ("text", "size"),
    [("1048576Ki", GIB), ("1Pi", 2**50), ("1.5Gi", 3 * 2**29), ("512M", 512_000_000), ("", None)],
)
def test_sizes_are_exact(text, size):
    assert offer(memorySize=text).memory_bytes == size


def test_a_cards_memory_is_binary_and_the_price_is_unknown():
    found = offer(accDeviceMemory="32G")
    assert (found.card, found.card_memory_bytes, found.price) == ("V100", 32 * GIB, None)


@pytest.mark.parametrize(
    ("kind", "accelerator", "cards"),
    [
        ("npu.huawei.com/NPU", "NPU", 1),
        ("ac.sugon.com/dcu", "DCU", 1),
        ("iluvatar.com/iluvatar-gpgpu", "ILUVATAR-GPGPU", 1),
        ("biren.tech.com/biren-gpu", "BIREN-GPU", 1),
        ("hpc/cpu", "CPU", 0),
    ],
)
def test_the_device_kind_names_the_accelerator(kind, accelerator, cards):
    found = offer(accDeviceKind=kind)
    assert (found.accelerator, found.cards) == (accelerator, cards)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (spec("s2", memorySize="32"), "needs a unit"),
        (spec("s2", accDeviceKind="gpu"), "not a device kind"),
        (spec("s2", accDeviceNum=-1), "specInfo.accDeviceNum"),
        (spec("s1", accDeviceNum=2), "same id"),
        (None, "entry 2"),
    ],
)
def test_a_bad_spec_is_set_aside_without_affecting_others(bad, reason):
    spec_list = read_spec_list([spec(), bad, spec("s3")])
    assert [(each.source_id, each.cards) for each in spec_list.offers] == [("s1", 1), ("s3", 1)]
    (why,) = spec_list.set_aside
    assert reason in why
