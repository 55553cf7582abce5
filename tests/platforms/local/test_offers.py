from decimal import Decimal

import pytest

from pcm.domain.cards import GIB
from pcm.domain.catalogue.spec_changes import compare_specs
from pcm.platforms import Capacity
from tests.support.nvidia import A100_40, A100_80, T4, printing, rows, uuid

LOST = "Unable to determine the device handle for GPU0000:3B:00.0: Unknown Error"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."


def sizes(feed):
    return [
        (x.card, x.card_memory_bytes and x.card_memory_bytes // GIB, x.cards)
        for x in feed.offers[1:]
    ]


def test_without_nvidia_smi_the_capacity_is_the_cores_and_memory(host, monkeypatch):
    monkeypatch.setenv("PATH", str(host.folder))
    feed = host.adapter.specs()
    [size] = feed.offers
    assert (size.source_id, feed.set_aside, feed.dormant) == ("host", (), ())
    assert feed.capacity == Capacity(cpu=size.cpu, memory_bytes=size.memory_bytes)


def test_each_model_is_offered_in_every_count_beside_the_same_cpu_size(host, smi):
    before = host.adapter.specs().offers[0]
    smi.lists(T4, A100_80, T4, A100_40)
    feed = host.adapter.specs()

    assert feed.offers[0] == before
    assert sizes(feed) == [
        ("A100", 40, 1),
        ("A100", 40, 2),
        ("A100", 80, 1),
        ("T4", 16, 1),
        ("T4", 16, 2),
    ]
    assert len({offer.key for offer in feed.offers}) == 6
    assert feed.capacity.cards == {"A100": 2, "T4": 2}


@pytest.mark.parametrize(
    ("name", "mebibytes", "size"),
    [
        ("NVIDIA H100 PCIe", 81559, ("H100", 80, 1)),
        ("NVIDIA GeForce RTX 4090", 24564, ("RTX4090", 24, 1)),
        ("NVIDIA GB10", "[N/A]", ("GB10", None, 1)),
    ],
)
def test_a_card_has_its_usual_name_and_memory(host, smi, name, mebibytes, size):
    smi.lists((name, mebibytes, "[N/A]"))
    assert sizes(host.adapter.specs()) == [size]


@pytest.mark.parametrize(
    ("setting", "cards"),
    [
        ("", {}),
        ("-1", {}),
        ("2, 0,2", {"T4": 1, "A100": 1}),
        ("0,7,1", {"T4": 1}),
        (f"{uuid(1)},GPU-0c39", {"T4": 2}),
        ("GPU-", {}),
    ],
)
def test_only_the_workers_visible_cards_are_offered(host, smi, monkeypatch, setting, cards):
    smi.lists(T4, T4, A100_40)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", setting)
    assert host.adapter.specs().capacity.cards == cards


def test_a_card_in_mig_mode_is_offered_only_as_single_slices(host, smi):
    divided = ("NVIDIA A100-SXM4-80GB", 81920, "Enabled")
    listing = [
        f"GPU 0: NVIDIA A100-SXM4-80GB (UUID: {uuid(0)})",
        "  MIG 3g.40gb     Device  0: (UUID: MIG-feb88891-0321-5fef-9c87-d4af3b54259e)",
        "  MIG 1g.10gb     Device  1: (UUID: MIG-a25704ba-3a06-5299-a795-fd7cf4d13973)",
        "  MIG 1g.10gb     Device  2: (UUID: MIG-50f1c4c9-1508-5e8d-bb06-d08145b22e01)",
        f"GPU 1: NVIDIA A100-SXM4-80GB (UUID: {uuid(1)})",
    ]
    smi.lists(divided, divided, listing=listing)
    feed = host.adapter.specs()
    assert sizes(feed) == [("A100-MIG-1G.10GB", 10, 1), ("A100-MIG-3G.40GB", 40, 1)]
    assert feed.capacity.cards == {"A100-MIG-1G.10GB": 2, "A100-MIG-3G.40GB": 1}


def test_a_driver_from_before_mig_is_asked_without_that_field(host, smi):
    refusal = printing(['Field "mig.mode.current" is not a valid field to query.'])
    smi.runs(f'case "$1" in *mig*) {refusal}; exit 2;; esac; {printing(rows([T4[:2]]))}')
    assert host.adapter.specs().capacity.cards == {"T4": 1}


def test_a_warning_about_a_working_card_is_no_failure(host, smi):
    warning = "WARNING: infoROM is corrupted at gpu 0000:00:04.0"
    smi.runs(f"{printing([*rows([T4]), warning])}; exit 14")
    assert host.adapter.specs().capacity.cards == {"T4": 1}


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"{printing([NO_DRIVER])}; exit 9", f"(exit code 9): {NO_DRIVER}"),
        (f"{printing([*rows([T4]), LOST])}; exit 15", LOST),
        ("printf '\\377 garbage'", "garbage"),
        ("true", "it gave no reason"),
        ("exec sleep 120", "did not answer in 1 s"),
    ],
    ids=["no driver", "one card lost", "garbage", "silence", "hang"],
)
def test_a_failure_is_reported_and_withdraws_no_size(host, smi, caplog, script, words):
    def sync(known, adapter):
        feed = adapter.specs()
        return compare_specs("local", known, feed, auto_shelve=True, price_factor=Decimal(1))

    smi.lists(T4, T4)
    known = sync([], host.adapter).added
    smi.runs(script)
    changes = sync(known, host.connect(request_timeout="1s"))

    assert (changes.error, changes.offered, changes.changed, changes.withdrawn) == (None, 3, [], [])
    assert words in changes.set_aside[0]
    assert words in caplog.text
