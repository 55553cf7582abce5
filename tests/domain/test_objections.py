"""The words in which placement says why a platform does not get a job."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import get_args

import pytest

from pcm.domain.billing.quota_check import QuotaChecker
from pcm.domain.catalogue.access import Access
from pcm.domain.catalogue.specs import Shelf, Spec
from pcm.domain.jobs.document import JobSpec
from pcm.domain.jobs.work import Field, Work
from pcm.domain.kinds import Kind
from pcm.domain.placement import explanations
from pcm.domain.placement.decisions import Placement, QueuedJob
from pcm.domain.placement.fit import Request
from pcm.domain.placement.platform_capacity import PlatformCapacity
from pcm.domain.platforms.abilities import Abilities, KindAbilities, Syntax
from pcm.domain.platforms.gates import ANY_SIZE, INITIAL_WINDOW
from pcm.domain.platforms.state import PlatformRecord
from tests.support.claimants import claimant

NOW = datetime(2026, 1, 1, tzinfo=UTC)
FIELDS = frozenset(get_args(Field))
IN_A_BUCKET = Syntax(pattern="s3://.+/.+", description="s3://bucket/key")
UNSUPPORTED = {
    "image": ({"image": "torch"}, "does not run container images"),
    "code": ({"code": "src"}, "does not load code"),
    "script": ({"script": "a.py", "command": None}, "does not run a script"),
    "command": ({}, "does not run a shell command"),
    "shell": ({"shell": "bash"}, "does not let you choose a shell"),
    "dataset": ({"dataset": "d"}, "does not attach datasets"),
    "model": ({"model": "m"}, "does not attach models"),
    "output": ({"output": "o"}, "does not let you choose an output location"),
    "params": ({"params": {"lr": 1}}, "does not pass params to the program"),
    "env": ({"env": {"A": 1}}, "does not set environment variables"),
    "workdir": ({"workdir": "."}, "does not take a workdir"),
    "setup": ({"setup": "make"}, "does not run setup lines"),
    "secrets": ({"secrets": ["KEY"]}, "does not pass secrets to the job"),
    "inputs": ({"inputs": {"a": "k3f1c0de5a7b"}}, "does not take another job's outputs as inputs"),
    "resume": ({"resume": "k3f1c0de5a7b"}, "does not take another job's checkpoint"),
    "resources.nodes": ({"resources": {"nodes": 2}}, "does not run more than one node"),
    "resources.internet": ({"resources": {"internet": True}}, "does not guarantee internet access"),
    "service.port": (
        {"kind": "service", "service": {"port": 80}},
        "does not let you choose a port",
    ),
    "service.framework": (
        {"kind": "service", "service": {"framework": "triton"}},
        "does not let you choose a serving framework",
    ),
}


def spec(number=1, price=None, **size):
    unit_price = None if price is None else Decimal(price)
    fixed = {"platform": "", "source_id": "s", "kinds": frozenset({Kind.TRAIN}), "status": Shelf.ON}
    return Spec(id=number, unit_price=unit_price, **fixed, **size)


def platform(name, *specs, abilities=None, active=0):
    record = PlatformRecord(
        name=name,
        type="any",
        cluster_id=name,
        abilities=abilities,
        synced_at=NOW,
        served_until=NOW + timedelta(minutes=1),
    )
    return PlatformCapacity(record, [replace(each, platform=name) for each in specs], active=active)


def abilities_of(carries=FIELDS, **rest):
    return Abilities(kinds=dict.fromkeys(Kind, KindAbilities(carries=carries, **rest)))


def objections(*platforms, left=(), to_place=None, **fields):
    """Place one job, and return the message for each platform that got none of it."""
    by_name = {each.platform.name: each for each in platforms}
    placement = Placement(by_name, Access(), QuotaChecker([], {}, NOW), NOW)
    document = JobSpec(**{"command": "true"} | fields)
    candidates = placement.candidates(Request(document=document, user="alice", left=left))
    job = QueuedJob(claimant(), to_place or range(document.replica_count))
    found = explanations.objections(candidates, placement.admit(candidates, job))
    return [objection.message for objection in found]


@pytest.mark.parametrize("field", sorted(FIELDS))
def test_each_unsupported_field_has_a_sentence(field):
    fields, words = UNSUPPORTED[field]
    local = platform("local", abilities=abilities_of(FIELDS - {field}))

    assert objections(local, **fields) == [f"local {words}"]


def test_every_unsupported_field_is_named_with_the_kind_if_another_kind_supports_it():
    kinds = {
        Kind.TRAIN: KindAbilities(carries={"command", "env"}),
        Kind.NOTEBOOK: KindAbilities(carries={"command"}),
    }
    east = platform("east", abilities=Abilities(kinds=kinds))

    assert objections(east, kind="notebook", env={"A": 1}, image="torch") == [
        "east does not set environment variables for notebook jobs,"
        " and does not run container images"
    ]
    assert objections(east, kind="service") == ["east does not run service jobs"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"code": "."}, 'c2net: code must look like s3://bucket/key, not "."'),
        (
            {"code": "s3://b/k", "model": ["s3://b/k", "权重"]},
            'c2net: model must look like s3://bucket/key, not "权重"',
        ),
        (
            {"code": "https://me:hun/ter@2@example.org/a?token=hunter2"},
            'c2net: code must look like s3://bucket/key, not "https://...@example.org/a?..."',
        ),
        (
            {"code": "https://example.org/a?user=me@home&token=hunter2"},
            'c2net: code must look like s3://bucket/key, not "https://..."',
        ),
        *(
            ({"code": given}, f'c2net: code must look like s3://bucket/key, not "{shown}"')
            for given, shown in [
                ("oauth2:hunter2@git.example/r.git", "...@git.example/r.git"),
                ("files.example/a.zip?token=hunter2", "files.example/a.zip?..."),
                ("https://example.org/a#token=hunter2", "https://example.org/a#..."),
                ("https://me:hunter2?x@example.org/r", "https://..."),
            ]
        ),
        ({"code": "x" * 999}, f'c2net: code must look like s3://bucket/key, not "{"x" * 60}..."'),
        ({}, "c2net needs the job to set code or image"),
        ({"image": "i", "dataset": ["a", "b"]}, "c2net takes only one dataset, not 2"),
        ({"image": {"east": "i"}}, "the job gives no image for c2net"),
    ],
)
def test_a_reference_that_the_platform_cannot_use_is_explained(fields, message):
    syntax = {"code": IN_A_BUCKET, "model": IN_A_BUCKET}
    abilities = abilities_of(needs=[["code", "image"]], several={"model"}, syntax=syntax)

    assert objections(platform("c2net", abilities=abilities), **fields) == [message]


def test_an_adapter_that_does_not_know_its_name_still_gives_a_whole_sentence():
    abilities = abilities_of({"code"}, syntax={"code": IN_A_BUCKET})

    for each in (abilities, abilities.kinds[Kind.TRAIN]):
        assert each.objection(Work(image="i")) == "the platform does not run container images"
        assert each.objection(Work(code=".")) == 'code must look like s3://bucket/key, not "."'


@pytest.mark.parametrize(
    ("specs", "resources", "message"),
    [
        ([spec(max_nodes=1)], {"nodes": 2}, "hpc cannot run 2 nodes: its largest size has 1"),
        (
            [spec(max_nodes=2), spec(2, max_nodes=3)],
            {"nodes": 4},
            "hpc cannot run 4 nodes: its largest size has 3",
        ),
        (
            [spec(max_nodes=1), spec(2, card="T4", cards=1, max_nodes=8)],
            {"nodes": 2},
            "hpc cannot run 2 nodes: its largest size that fits the job has 1",
        ),
        ([], {}, "hpc has no specs for train jobs"),
        ([spec(card="T4", cards=1)], {}, "hpc has no CPU-only train spec"),
        ([spec(cpu=4)], {"cpu": 8}, "hpc has no CPU-only train spec with at least 8 CPU"),
        ([spec()], {"spec": 7}, "hpc has no train spec with the id 7"),
        (
            [spec(card="T4", cards=1)],
            {"card": "T4", "cards": 2, "memory": "8Gi"},
            "hpc has no train spec with 2 x T4 and at least 8Gi of memory",
        ),
        ([spec(card="T4", cards=1)], {"card": "A100"}, "hpc has no card A100, only T4"),
        (
            [spec(card="A100", cards=1)],
            {"card": "A1000"},
            "hpc has no card A1000; did you mean A100?",
        ),
    ],
)
def test_a_size_that_no_spec_has_is_explained(specs, resources, message):
    assert objections(platform("hpc", *specs), resources=resources) == [message]


@pytest.mark.parametrize(
    ("on_east", "on_west", "cause"),
    [
        (spec(1, 1), spec(2, 2), "east is cheaper"),
        (spec(1, 1), spec(2), "it has no price, and east's spec has one"),
        (spec(3, 1, cpu=4), spec(2, 1, cpu=8), "east's spec 3 costs the same and is a closer fit"),
        (spec(1, 1), spec(2, 1), "east's spec 1 costs the same and comes first in the catalogue"),
        (spec(1), spec(2), "east's spec 1 is also unpriced and comes first in the catalogue"),
    ],
)
def test_cheapest_says_what_decided(on_east, on_west, cause):
    found = objections(platform("east", on_east), platform("west", on_west))

    assert found == [f"west: spec 2 fits, but {cause}"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        (
            {"strategy": "ordered", "platforms": ["east", "west"]},
            "east comes earlier in the job's platforms",
        ),
        ({"strategy": "least-loaded"}, "east is less loaded"),
        (
            {"strategy": "weighted", "weights": {"east": 1, "west": 1}},
            "it is east's turn by the job's weights",
        ),
        (
            {"strategy": "weighted", "weights": {"east": 9, "west": 1}, "replicas": 2},
            "the job's weights give the replicas to east",
        ),
        (
            {"replicas": {"west": 1, "east": 1}, "to_place": [1]},
            "the replicas being placed are pinned to east",
        ),
        ({"left": ["west"]}, "the job was moved away from there"),
        (
            {"left": ["east", "west"]},
            "the job was moved away from there more recently than from east",
        ),
    ],
)
def test_a_cheaper_platform_that_lost_is_told_the_true_reason(fields, cause):
    east, west = platform("east", spec(1, 5)), platform("west", spec(2, 1), active=1)

    assert objections(east, west, **fields) == [f"west: spec 2 fits, but {cause}"]


def test_least_loaded_says_when_the_price_broke_a_tie():
    east, west = platform("east", spec(1, 1)), platform("west", spec(2, 2))

    assert objections(east, west, strategy="least-loaded") == [
        "west: spec 2 fits, but the loads are equal, and east is cheaper"
    ]


def test_a_platform_whose_replica_waits_behind_a_backlog_is_not_said_to_have_lost_by_weight():
    east, west = platform("east", spec(1, 1)), platform("west", spec(2, 1))
    west.unanswered[Kind.TRAIN, ANY_SIZE] = INITIAL_WINDOW

    found = objections(east, west, strategy="weighted", weights={"east": 1, "west": 1}, replicas=2)

    assert found == ["west: spec 2 fits, but earlier jobs are still being sent there"]
