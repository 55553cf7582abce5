from contextlib import contextmanager

import pytest

from tests.clusters.slurm.stage import WORKS, shared_slurm, staged
from tests.support.contract import Subject
from tests.support.http_relay import HttpRelay


@contextmanager
def relayed(folder, request):
    slurm = shared_slurm(request)
    with staged(folder, slurm) as stage, HttpRelay(slurm.port) as relay:
        stage.url, stage.faults = relay.url, relay.faults
        yield stage


SUBJECT = Subject(
    stage=relayed,
    features=frozenset({"faults", "log_files", "secret", "tidy"}),
    works=WORKS,
    unused_id="999999",
    marks=(pytest.mark.cluster,),
)
