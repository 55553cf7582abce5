from contextlib import contextmanager

import pytest

from tests.clusters.kubernetes.stage import WORKS, staged
from tests.support.contract import Subject
from tests.support.http_relay import HttpRelay


@contextmanager
def relayed(folder, request):
    with (
        staged(folder, request) as stage,
        HttpRelay(stage.plane.port, stage.plane.certificate) as relay,
    ):
        stage.url, stage.faults = relay.url, relay.faults
        yield stage


SUBJECT = Subject(
    stage=relayed,
    features=frozenset({"faults", "queue", "secret", "tidy"}),
    gives_log_tails=True,
    works=WORKS,
    marks=(pytest.mark.cluster,),
)
