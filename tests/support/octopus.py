"""Octopus as a subject of the adapter contract, in either dialect."""

from functools import partial

from pcm.domain.kinds import BATCH_KINDS
from pcm.emulators.octopus import OctopusEmulator
from pcm.platforms import AttemptState, Kind, Work
from tests.support.contract import Subject, emulated

JOB_STATUSES = {
    "preparing": AttemptState.PENDING,
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
    "suspended": None,
    "unknown": None,
}
DEPLOYMENT_STATUSES = {
    "Preparing": AttemptState.PENDING,
    "Creating": AttemptState.PENDING,
    "Available": AttemptState.RUNNING,
    "Failed": AttemptState.FAILED,
    "Stopped": AttemptState.STOPPED,
}
WORKS = {
    **{kind: Work(kind=kind, image="img1", script="train.py") for kind in BATCH_KINDS},
    Kind.SERVICE: Work(kind=Kind.SERVICE, models=("m1:V1",), framework="PyTorch"),
    Kind.NOTEBOOK: Work(kind=Kind.NOTEBOOK, image="img1"),
}


def octopus_subject(dialect):
    return Subject(
        stage=emulated(partial(OctopusEmulator, dialect=dialect)),
        features=frozenset({"emulator", "faults", "queue", "secret", "login"}),
        works=WORKS,
        statuses={**dict.fromkeys(WORKS, JOB_STATUSES), Kind.SERVICE: DEPLOYMENT_STATUSES},
        gives_log_tails=True,
        text_logs=dialect == "gateway",
    )
