from pcm.domain.kinds import BATCH_KINDS
from pcm.emulators.cloudbrain import CloudBrainEmulator
from pcm.platforms import AttemptState, Kind, Work
from tests.support.contract import Subject, emulated

IMAGE = "images.example.test/ml/torch:2.1"
STATUSES = {
    "WAITING": AttemptState.PENDING,
    "RUNNING": AttemptState.RUNNING,
    "SUCCEEDED": AttemptState.SUCCEEDED,
    "FAILED": AttemptState.FAILED,
    "STOPPED": AttemptState.STOPPED,
    "UNKNOWN": None,
}

SUBJECT = Subject(
    stage=emulated(CloudBrainEmulator),
    features=frozenset({"emulator", "faults", "queue", "secret", "login"}),
    works={
        **{kind: Work(kind=kind, image=IMAGE, script="train.py") for kind in BATCH_KINDS},
        Kind.NOTEBOOK: Work(kind=Kind.NOTEBOOK, image=IMAGE),
    },
    statuses=dict.fromkeys((*BATCH_KINDS, Kind.NOTEBOOK), STATUSES),
    page_size=20,
    lists_by_status=False,
    lists_kinds=False,
    text_logs=True,
)
