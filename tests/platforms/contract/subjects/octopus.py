from pcm.domain.kinds import BATCH_KINDS
from pcm.emulators.octopus import OctopusEmulator
from pcm.platforms import AttemptState, Work
from tests.support.contract import Subject, emulated

TRAIN_JOB_STATUSES = {
    "preparing": AttemptState.PENDING,
    "pending": AttemptState.PENDING,
    "running": AttemptState.RUNNING,
    "succeeded": AttemptState.SUCCEEDED,
    "failed": AttemptState.FAILED,
    "stopped": AttemptState.STOPPED,
    "suspended": None,
    "unknown": None,
}

SUBJECT = Subject(
    stage=emulated(OctopusEmulator),
    features=frozenset({"emulator", "faults", "queue", "secret", "login"}),
    works={kind: Work(kind=kind, image="img1", script="train.py") for kind in BATCH_KINDS},
    statuses=dict.fromkeys(BATCH_KINDS, TRAIN_JOB_STATUSES),
)
